//! The course of a hunt in one module. A phase is a function from findings to findings.

mod announcement;
mod call_site;
mod course;
mod culprit;
mod cures;
#[cfg(test)]
mod fake;
mod functions;
mod instruction;
mod interim;
mod invalid;
mod minimal_passes;
mod needed;
mod pass;
mod reduce;
mod reproduce;
mod reproducer;
mod stubs;
mod workaround;

pub use course::{ALL_PHASES, PASS_ONLY, PhaseFn, THROUGH_APPLICATION, TWO_BUILDS, investigate};
pub use stubs::stub_every_function;
