//! What a check believes it has seen, before anything has tried to show it again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::app::Variant;
use crate::app::protocol::{Names, UseReport};
use crate::host::scratch::Scratch;
use crate::interpreter::{InstructionLocation, Reason};
use crate::ir::spirv::ExecutionModel;
use crate::ir::{Id, Module, Site};
use crate::workload::RunSettings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// An invocation in the terms of its stage, such as `pixel (181, 97)`.
    pub fn name_of(&self, [x, y, z]: [u32; 3]) -> String {
        use ExecutionModel::*;
        if self.variant.is(Fragment) {
            format!("pixel ({x}, {y})")
        } else if self.variant.is(Vertex) {
            format!("vertex {x} of instance {y}")
        } else if self.variant.is(TessellationEvaluation) {
            format!("patch {x}")
        } else if self.variant.is(TessellationControl) || self.variant.is(Geometry) {
            format!("invocation {y} of primitive {x}")
        } else {
            format!("invocation ({x}, {y}, {z})")
        }
    }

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

/// A value that left an invocation on the device.
pub struct DeviceOutput {
    pub name: String,
    pub got: String,
    /// What the specification allows for the invocation's inputs.
    pub allowed: String,
    pub is_allowed: bool,
}

pub struct Replayed {
    /// The replay's own code has higher ids than any of this.
    pub shader: Module,
    /// Those that are not allowed come first.
    pub outputs: Vec<DeviceOutput>,
}

/// What a replay does in place of a faulty instruction that it does not have.
#[derive(Clone, Copy)]
pub enum StandIn {
    /// It overruns its own results, in place of an array.
    Overrun,
    /// An instruction of its own takes this `OpUndef`.
    TakesUndefined(Id),
}

/// A module and inputs that need no application.
pub struct Reproducer {
    pub module: Module,
    pub run: RunSettings,
    /// If it replays one invocation's log. If not, it is the shader, with a whole dispatch.
    pub replayed: Option<Replayed>,
    pub stand_in: Option<StandIn>,
    /// Holds the files that `run` names.
    pub files: Arc<Scratch>,
}

pub struct Suspicion {
    pub kind: FindingKind,
    pub occasion: Occasion,
    pub invocation: [u32; 3],
    /// The shader, with its own ids, lines and source text.
    pub module: Module,
    /// For a wrong value this is only where it left the shader.
    pub site: Option<Site>,
    /// For a fault of the shader's own: its kind, and the variable that was never set or the other
    /// side of a race.
    pub reason: Option<Reason>,
    pub origin: Option<InstructionLocation>,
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
            reason: (kind == FindingKind::NotFinite).then_some(Reason::NotFinite),
            origin: None,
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
