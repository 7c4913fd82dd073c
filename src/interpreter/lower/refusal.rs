//! Why a module cannot be lowered.

use crate::interpreter::program::Position;

#[derive(Clone, Debug)]
pub enum Problem {
    /// Words that follow "the interpreter lacks".
    Lacks(String),
    Malformed(String),
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub problem: Problem,
    pub position: Option<Position>,
}

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

pub fn refuse(what: impl Into<String>) -> Refusal {
    Refusal { problem: Problem::Lacks(what.into()), position: None }
}

pub fn malformed(why: impl Into<String>) -> Refusal {
    Refusal { problem: Problem::Malformed(why.into()), position: None }
}
