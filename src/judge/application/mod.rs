//! Judges that start an application under the Vulkan layer, once for each candidate.

mod choice;
mod comparing;
mod difference;
mod ending;
mod person;
mod starter;

pub use choice::{KINDS, choose};
pub use difference::{absence, between};
pub use starter::{Start, Starter};
