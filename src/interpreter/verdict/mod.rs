//! What a run's values come to: what another run may give, and what to tell the user.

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
