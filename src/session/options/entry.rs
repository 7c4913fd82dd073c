//! One step of an options file.

use crate::session::Step;

/// Where in its file something stands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum FilePosition {
    #[default]
    Nowhere,
    Line(usize),
    /// The position within each list or mapping, from the outside in.
    Path(Vec<usize>),
}

/// A step as a file states it, before spirv-opt has been asked what its flags stand for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Step(Step),
    SpirvOpt(Vec<String>),
}

impl Request {
    pub fn is_outside(&self) -> bool {
        !matches!(self, Self::Step(step) if !step.is_outside())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<S> {
    pub step: S,
    pub is_on: bool,
    pub place: FilePosition,
}

impl<S> Entry<S> {
    pub fn new(step: S) -> Self {
        Self { step, is_on: true, place: FilePosition::Nowhere }
    }
}
