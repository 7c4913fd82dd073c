//! What a run's values come to: what another run may give, and what to tell the user.
//!
//! An `Interpretation` holds the outputs of a finished run, and says for each scalar which values
//! Vulkan allows. `report` turns the reasons that reached an output, an address or a branch into
//! messages with a line.
//!
//! Undefined behaviour that reaches none of those is not reported. Comparing with a device is left
//! to `run`.

mod alternatives;
mod coverage;
mod distributions;
mod interpretation;
mod report;
mod stopped;

pub use alternatives::{Alternatives, agree};
pub use coverage::{Coverage, OneWay};
pub use distributions::open_where_different;
pub use interpretation::Interpretation;
pub use report::{Explanation, InstructionLocation, Reporter, Undefined};
pub use stopped::{StopReason, Stopped};
