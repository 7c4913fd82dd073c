//! The judges that there are, and the one that the user chose.

use std::sync::Arc;

use super::interface::{Judge, JudgeOptions, Kind, SoughtFault};
use super::placeholders::Filling;
use super::{application, compare, compile, interesting, manual, runner, shader_fault, test};
use crate::workload::RunSettings;

/// The command line, the interface and saved findings all take their judges from here.
pub static KINDS: &[&Kind] = &[
    &test::KIND,
    &compare::KIND,
    &interesting::KIND,
    &manual::KIND,
    &compile::KIND,
    &runner::KIND,
];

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
        let mut kinds =
            KINDS.iter().copied().chain(application::KINDS).chain([&shader_fault::KIND]);
        let kind = kinds.find(|kind| kind.name == name)?;
        Some(Self { kind, options })
    }

    /// The judge that has the interpreter look for one fault of the shader's own.
    pub fn seeking(fault: SoughtFault) -> Self {
        let options = JudgeOptions { fault: Some(fault), ..JudgeOptions::default() };
        Self { kind: &shader_fault::KIND, options }
    }

    pub fn build(&self, run: &RunSettings) -> Arc<dyn Judge> {
        (self.kind.build)(&self.options.filled(&Filling::default()), run)
    }

    /// Whether spvsect itself hands the shader to the driver.
    pub fn uses_runner(&self) -> bool {
        *self.kind == runner::KIND || *self.kind == compile::KIND
    }

    /// The shell line that it would run.
    pub fn command(&self) -> Option<&str> {
        self.kind.prompt.map(|_| self.options.command.as_str())
    }
}
