//! What one invocation computed, instruction by instruction, for a person to look through.

mod invocation;
mod origin;
mod reading;
mod recorder;
mod recording;

pub use invocation::Invocation;
pub use origin::Origin;
pub use reading::Reading;
pub use recorder::{first_nan, record, writer};
pub use recording::{Moment, Recording};
