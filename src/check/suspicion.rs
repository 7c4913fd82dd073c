//! What a check believes it has seen, before anything has tried to show it again.

use std::sync::Arc;

use serde::Serialize;

use crate::app::Variant;
use crate::app::protocol::{Names, UseReport};
use crate::host::scratch::Scratch;
use crate::ir::{Module, Site};
use crate::workload::RunSettings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    WrongValue,
    Undefined,
    NotFinite,
}

/// One use of a shader.
#[derive(Clone)]
pub struct Occasion {
    pub variant: Arc<Variant>,
    /// Its position among the uses of all shaders, and among those of its own.
    pub order: u64,
    pub number: u64,
    pub frame: u64,
    pub names: Names,
}

impl Occasion {
    pub fn of(variant: &Arc<Variant>, report: &UseReport) -> Self {
        Self {
            variant: variant.clone(),
            order: report.sampling.order,
            number: report.sampling.number,
            frame: report.frame,
            names: report.about.names.clone(),
        }
    }
}

/// A module and inputs that need no application.
pub struct Reproducer {
    pub module: Module,
    pub run: RunSettings,
    /// Whether it replays one invocation's log. If not, it is the shader, with a whole dispatch.
    pub is_replay: bool,
    /// Whether it overruns its own results, in place of an array that it does not have.
    pub shows_overrun: bool,
    /// Holds the files that `run` names.
    pub _files: Arc<Scratch>,
}

pub struct Suspicion {
    pub kind: FindingKind,
    pub occasion: Occasion,
    pub invocation: [u32; 3],
    /// The shader, with its own ids, lines and source text.
    pub module: Module,
    /// For a wrong value this is only where it left the shader.
    pub site: Option<Site>,
    pub expected: Option<String>,
    pub got: Option<String>,
    pub operands: Vec<String>,
    pub message: String,
    /// Whether what the device did is evidence enough, even if the reproducer shows nothing.
    pub stands_alone: bool,
    /// Whether the interpreter is sure that this instruction is the cause.
    pub is_decided: bool,
    pub reproducer: Option<Reproducer>,
}

impl Suspicion {
    pub fn new(kind: FindingKind, occasion: &Occasion, module: &Module, message: String) -> Self {
        Self {
            kind,
            occasion: occasion.clone(),
            invocation: [0; 3],
            module: module.clone(),
            site: None,
            expected: None,
            got: None,
            operands: Vec::new(),
            message,
            stands_alone: true,
            is_decided: false,
            reproducer: None,
        }
    }
}
