//! Judges that start an application under the Vulkan layer, once for each candidate.
//!
//! `starter` puts the candidate's shaders in the place of the application's own, runs it, and
//! collects its output, a file, a frame or its status. Each judge then decides from that.
//!
//! A run that never created a changed shader says nothing, and is a skip. These judges assume that
//! the application repeats itself.

mod choice;
mod comparing;
mod difference;
mod ending;
mod person;
mod starter;

pub use choice::{KINDS, choose};
pub use difference::{absence, between};
pub use starter::{Start, Starter};
