//! An instruction under suspicion, and what was seen of it.

use serde::Serialize;

use crate::ir::{Module, Site};

/// On what grounds an instruction is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grounds {
    WrongValue,
    WrongBranch,
    /// It takes a right value from the wrong place, or puts one there.
    WrongSource,
    /// A loop runs another number of rounds.
    LoopBound,
    LostStore,
    LostBarrier,
    /// A decoration, an execution mode or a specialisation constant has changed.
    Declaration,
    /// Its value is defined on the good side, and not on the bad one.
    MadeUndefined,
    /// The bug follows the change that was made to it.
    Changed,
    /// The validator names it, or what a pass made of it.
    Invalid,
    /// The bug goes if it is removed.
    Needed,
    /// The shader itself does something undefined there.
    Undefined,
    /// It makes a NaN or an infinity from finite operands.
    NotFinite,
}

impl Grounds {
    /// Whether the bad build lacks the instruction, unless something is known to stand in its place.
    pub fn is_loss(self) -> bool {
        matches!(self, Self::LostStore | Self::LostBarrier)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::WrongValue => "First wrong value",
            Self::WrongBranch => "Wrong branch",
            Self::WrongSource => "Wrong source",
            Self::LoopBound => "Wrong loop bound",
            Self::LostStore => "Lost store",
            Self::LostBarrier => "Lost barrier",
            Self::Declaration => "Wrong declaration",
            Self::MadeUndefined => "Made undefined",
            Self::Changed => "Guilty change",
            Self::Invalid => "Made invalid",
            Self::Needed => "Needed for the bug",
            Self::Undefined => "Undefined",
            Self::NotFinite => "First NaN or Inf",
        }
    }
}

/// One execution that went wrong.
#[derive(Clone, Debug)]
pub struct WrongExecution {
    pub invocation: [u32; 3],
    pub expected: String,
    pub got: String,
}

impl WrongExecution {
    /// What was expected and what was got. Where only the way that a branch leads has changed, the
    /// two are the same, and would tell the reader nothing.
    pub fn values(&self) -> Option<(String, String)> {
        if self.expected == self.got {
            None
        } else {
            Some((self.expected.clone(), self.got.clone()))
        }
    }
}

/// At least one side has it.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub good: Option<Site>,
    /// What stands in its place, or uses the constant that does.
    pub bad: Option<Site>,
    /// A constant that the bad build has for its value.
    pub constant: Option<Site>,
    pub grounds: Grounds,
    pub sighting: Option<WrongExecution>,
    /// Which execution of each of the two instructions the sighting is of, from 0.
    pub rounds: [Option<usize>; 2],
    /// What the bad build does in its place, if it has no one instruction for that.
    pub acts_as: Option<String>,
    /// For a declaration, the first instruction of the good build whose value it changes.
    pub first_affected: Option<Site>,
    pub imitation: Option<Imitation>,
}

/// The good build with only a suspect changed, which acts as the bad build does on the interpreter.
#[derive(Clone, Debug)]
pub struct Imitation {
    /// It may be invalid.
    pub module: Module,
    /// What that shows, in sentences.
    pub evidence: String,
}

impl Suspect {
    /// With nothing known of it yet.
    pub(super) fn on(grounds: Grounds) -> Self {
        Self {
            good: None,
            bad: None,
            constant: None,
            grounds,
            sighting: None,
            rounds: [None; 2],
            acts_as: None,
            first_affected: None,
            imitation: None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Suspects {
    /// Likeliest first.
    pub list: Vec<Suspect>,
    /// Whether an experiment upheld the first, and no other.
    pub is_decided: bool,
}

/// A line of disassembly without its `%id = `.
pub fn without_result(line: &str) -> String {
    line.split_once(" = ").map_or(line, |(_, operation)| operation).trim().to_owned()
}
