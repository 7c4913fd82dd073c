//! How a step stands.

use super::engine::Counts;
use crate::session::StepError;

#[derive(Clone, Copy, Debug)]
pub enum Status<'a> {
    Input,
    Off,
    Pending,
    /// A command that the user has not allowed.
    NotAllowed(&'a str),
    /// It comes after a step that failed or is not allowed.
    Unreached,
    Working,
    Done(Counts),
    Failed(&'a StepError),
}

impl Status<'_> {
    /// Whether there is, or soon will be, a module after the step.
    pub fn has_module(self) -> bool {
        matches!(self, Self::Input | Self::Done(_) | Self::Working)
    }
}
