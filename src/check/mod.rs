//! Compares what an application's shaders really computed with the interpreter.
//!
//! The `checker` chooses which uses to sample, and the `examiner` works through their `queue`
//! beside the application. `logs` runs the interpreter beside the logs of single invocations, and
//! `origin` finds where a bad value of one began. `copies` runs a dispatch on copies of its
//! resources, which shows what a single invocation cannot: races, overruns and wrong stores.
//! `picked` judges the one pixel or invocation that the user asks about.
//!
//! What comes out is a `suspicion` with a module that should show it again. Running that module,
//! and writing a finding's folder, is left to `bisect::check`. Only samples are checked, so a rare
//! fault can be missed, unless it makes a NaN, divides by zero or the like, which every invocation
//! reports by itself.

mod checker;
mod copies;
mod coverage;
mod devices;
mod examiner;
mod logs;
mod origin;
mod picked;
mod queue;
mod records;
mod shader;
mod suspicion;

pub use checker::{Checker, Focus};
pub use coverage::Coverage;
pub use devices::device_of;
pub use picked::examine_picked;
pub use suspicion::{DeviceOutput, FindingKind, Occasion, Reproducer, StandIn, Suspicion};
