//! The one record of what an invocation computed. The screen, blame and the reducer all read it.
//!
//! A [`Recording`] lists the steps of one invocation on the interpreter, and is also their
//! dependence graph. A step here is one execution of an instruction, and has nothing to do with the
//! steps of an options file. A step knows the steps that gave its operands, and the branch without
//! which it would not have run. A scalar that was only moved, as by a load, a phi or a shuffle,
//! knows the scalar that it is a copy of.
//!
//! Other invocations are not recorded. What they store or exchange arrives without a source.

mod control;
mod copies;
mod invocation;
mod made_up;
mod missed_stores;
mod moments;
mod origin;
mod reading;
mod recorder;
mod recording;
mod rounds;
mod run;
mod searches;
#[cfg(test)]
mod tests;
mod value;

pub use invocation::Invocation;
pub use made_up::name_inputs;
pub use origin::Origin;
pub use reading::Reading;
pub use recorder::{record, record_with};
pub use recording::{Cell, Moment, Recording};
pub use run::run_traced;
pub use searches::{first_nan, last_writer, pixel_writer, store_to, writer};
pub use value::Value;
