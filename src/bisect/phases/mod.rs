//! The course of a hunt in one module. A phase is a function from findings to findings.
//!
//! `course` lists the phases in their order: show the bug, find the first bad pass, the
//! instruction, the functions and the call, and reduce. The searches for a cure stand between them.
//!
//! A phase must give the same probes for the same verdicts. When a confirmation overturns a
//! verdict, all the phases start again, and run from the journal up to that point.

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
