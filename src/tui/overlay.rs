//! What can lie over the screen and take the keys, and the notice below it.

use std::path::PathBuf;
use std::sync::Arc;

use super::cursor::Cursor;
use super::field::{self, Field};
use super::input_place::InputPlace;
use super::keys::Action;
use crate::diff::Side;
use crate::ir::{Id, ShaderHash, Site};
use crate::judge::Kind;
use crate::session::Step;
use crate::trace::Moment;

/// The error is a refusal, in words for the user.
pub type Attempt = Result<(), String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Quiet,
    Good,
    Warning,
    Bad,
}

/// The text is escaped when it is drawn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub tone: Tone,
    pub text: String,
    /// It stands in a column of its own, beside the text.
    pub label: Option<String>,
}

impl Tone {
    pub fn says(self, text: impl ToString) -> Remark {
        Remark { tone: self, text: text.to_string(), label: None }
    }

    pub fn labels(self, label: &str, text: impl ToString) -> Remark {
        Remark { label: Some(label.to_owned()), ..self.says(text) }
    }
}

/// What to do once the options file is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    Stay,
    Edit,
    Quit,
}

/// What a line of text is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Search,
    Save(Then),
    Write {
        is_final: bool,
    },
    OptFlags,
    Command,
    Judge(&'static Kind),
    Invocation,
    SetValue(Id),
    Input,
    GoodBuild,
    /// A pixel of the application, or an invocation of one of its shaders.
    Pick(Option<ShaderHash>),
    HoldAt,
}

/// Where a hunt's small reproducer or its cure is, and the function to open.
#[derive(Clone, Debug)]
pub struct Finding {
    pub module: PathBuf,
    pub options: PathBuf,
    pub culprit: Option<String>,
    pub is_cure: bool,
}

#[derive(Clone, Debug)]
pub enum Question {
    Quit,
    Save(PathBuf, Then),
    Write { path: PathBuf, is_final: bool },
    Allow(String),
    Judge,
    OpenFinding(Arc<Finding>),
    EditAgain,
    Reload,
    StripDebug,
}

/// What choosing a row of a list does.
#[derive(Clone, Debug)]
pub enum Pick {
    Action(Action),
    /// A pass, by its name.
    Pass(&'static str),
    /// A step for the instruction under the cursor.
    Step(Step),
    /// A step for the shader, or for the marked shaders.
    NewStep(Step),
    Instruction(Side, Site),
    /// A value that a line of source reads.
    Ingredient(Side, Moment),
    Input(Box<InputPlace>),
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub name: String,
    pub detail: String,
    pub pick: Pick,
}

/// The choices that hold every word of the query. Those whose name fits it best come first.
pub fn choices_matching<'a>(choices: &'a [Choice], query: &str) -> Vec<&'a Choice> {
    let holds =
        |it: &Choice, word| field::matches(&it.name, word) || field::matches(&it.detail, word);
    let mut found: Vec<_> =
        choices.iter().filter(|it| query.split_whitespace().all(|word| holds(it, word))).collect();
    found.sort_by_key(|choice| {
        let name = &choice.name;
        (name != query, !name.starts_with(query), !field::matches(name, query))
    });
    found
}

pub enum Overlay {
    Help { top: usize },
    Text { title: String, remarks: Vec<Remark>, top: usize },
    Confirm { question: Question, remarks: Vec<Remark>, top: usize },
    Prompt { purpose: Purpose, field: Field },
    Choices { title: String, choices: Vec<Choice>, field: Field, cursor: Cursor },
}

/// How a screen speaks to the user.
#[derive(Default)]
pub struct Dialog {
    pub overlay: Option<Overlay>,
    /// Stays until the next key.
    pub notice: Option<Remark>,
}

impl Dialog {
    pub fn say(&mut self, tone: Tone, text: impl ToString) {
        self.notice = Some(tone.says(text));
    }

    pub fn show(&mut self, title: impl Into<String>, remarks: Vec<Remark>) {
        self.overlay = Some(Overlay::Text { title: title.into(), remarks, top: 0 });
    }

    pub fn confirm(&mut self, question: Question, remarks: Vec<Remark>) {
        self.overlay = Some(Overlay::Confirm { question, remarks, top: 0 });
    }

    pub fn offer(&mut self, title: impl Into<String>, choices: Vec<Choice>) {
        let (field, cursor) = (Field::default(), Cursor::default());
        self.overlay = Some(Overlay::Choices { title: title.into(), choices, field, cursor });
    }

    pub fn refuse(&mut self, attempt: Attempt) {
        attempt.unwrap_or_else(|refusal| self.say(Tone::Warning, refusal));
    }

    pub fn prompt(&mut self, purpose: Purpose, field: Field) {
        self.overlay = Some(Overlay::Prompt { purpose, field });
    }
}
