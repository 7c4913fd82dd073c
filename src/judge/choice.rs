//! The judges that there are, and the one that the user chose.

use std::sync::Arc;

use super::interface::{Judge, JudgeOptions, Kind};
use super::{application, compare, interesting, manual, runner, test};
use crate::workload::RunSettings;

/// The command line, the interface and saved findings all take their judges from here.
pub static KINDS: &[&Kind] =
    &[&test::KIND, &compare::KIND, &interesting::KIND, &manual::KIND, &runner::KIND];

#[derive(Clone, Debug)]
pub struct JudgeChoice {
    pub kind: &'static Kind,
    pub options: JudgeOptions,
}

impl Default for JudgeChoice {
    fn default() -> Self {
        Self { kind: &runner::KIND, options: JudgeOptions::default() }
    }
}

impl JudgeChoice {
    pub fn named(name: &str, options: JudgeOptions) -> Option<Self> {
        let kind = KINDS.iter().chain(&application::KINDS).find(|kind| kind.name == name)?;
        Some(Self { kind, options })
    }

    pub fn build(&self, run: &RunSettings) -> Arc<dyn Judge> {
        (self.kind.build)(&self.options, run)
    }

    /// The shell line that it would run.
    pub fn command(&self) -> Option<&str> {
        self.kind.prompt.map(|_| self.options.command.as_str())
    }
}
