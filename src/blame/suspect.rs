//! An instruction under suspicion, and what was seen of it.

use serde::Serialize;

use crate::ir::Site;

/// On what grounds an instruction is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grounds {
    WrongValue,
    WrongBranch,
    LostStore,
    /// Its value is defined on the good side, and not on the bad one.
    MadeUndefined,
    /// The bug follows the change that was made to it.
    Changed,
    /// The validator names it, or what a pass made of it.
    Invalid,
    /// The bug goes if it is removed.
    Needed,
}

impl Grounds {
    pub fn label(self) -> &'static str {
        match self {
            Self::WrongValue => "First wrong value",
            Self::WrongBranch => "Wrong branch",
            Self::LostStore => "Lost store",
            Self::MadeUndefined => "Made undefined",
            Self::Changed => "Guilty change",
            Self::Invalid => "Made invalid",
            Self::Needed => "Needed for the bug",
        }
    }
}

/// One execution that went wrong.
#[derive(Clone, Debug)]
pub struct Sighting {
    pub invocation: [u32; 3],
    pub expected: String,
    pub got: String,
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
    pub sighting: Option<Sighting>,
    /// A slip in it that makes the good build store what the bad one does.
    pub acts_as: Option<String>,
}

impl Suspect {
    /// With nothing known of it yet.
    pub(super) fn on(grounds: Grounds) -> Self {
        Self { good: None, bad: None, constant: None, grounds, sighting: None, acts_as: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Suspects {
    /// Likeliest first.
    pub list: Vec<Suspect>,
    /// Whether the first stands out from the others.
    pub is_decided: bool,
}
