//! Pairs the steps of two recordings of one invocation. A step here is one execution of an
//! instruction. This is the only guessing in `blame`.
//!
//! Ids, blocks and calls say little once an optimiser has been at work, so steps are paired by
//! value numbering: two steps are a pair if they do the same to the same values. Copies are looked
//! through, which makes inlining, unrolling and the promotion of variables invisible. Each round of
//! a loop and each call has operands of its own, and so is paired by itself.
//!
//! A step that an optimiser rewrote stays unpaired, but its result is a known value again, so the
//! steps after it pair up. After a fault they do not. The bad run's *departures* are its unpaired
//! steps whose operands are all known. One of them is normally the fault, or the first use of it.

mod counterparts;
mod numbering;
mod remainder;
mod slice;
mod steps;

pub use counterparts::Departure;
pub use numbering::{Alignment, NumberedRun};
pub use remainder::Remainder;
pub use slice::Slice;
pub use steps::{Role, role_of};
