//! Workarounds: edits that cure a common fault of a shader, and leave a defined shader's results
//! within what Vulkan allows.
//!
//! They zero variables, clamp indices, add barriers, mark indices as non-uniform, forbid
//! contraction, make the position invariant, compute at full precision, and flush NaNs. The file of
//! each offers two functions. `targets` lists the places where its workaround can act, in the order
//! in which the shader first reaches them, and `apply` acts on some of those. A hunt can so narrow
//! a cure down to one place. They are for Vulkan's shaders; a kernel has no targets.

mod barriers;
mod contraction;
mod definition;
mod halves;
mod indices;
mod nans;
mod non_uniform;
mod position;
mod precision;
mod shader;
mod target;
mod uniformity;
mod zeroing;

use super::{Note, Outcome, PassError};
use crate::host::wording::counted;
use crate::ir::Module;
use crate::ir::spirv::Capability;
use definition::Definition;
use shader::Shader;
pub use target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Workaround {
    ZeroVariables,
    ClampIndices,
    AddBarriers,
    NonUniform,
    NoContraction,
    InvariantPosition,
    FullPrecision,
    FlushNans,
}

impl Workaround {
    /// Those that disturb a compiler least come first, since their cure says the most.
    pub const ALL: [Self; 8] = [
        Self::ZeroVariables,
        Self::NonUniform,
        Self::InvariantPosition,
        Self::ClampIndices,
        Self::AddBarriers,
        Self::NoContraction,
        Self::FullPrecision,
        Self::FlushNans,
    ];

    const fn definition(self) -> &'static Definition {
        match self {
            Self::ZeroVariables => &zeroing::DEFINITION,
            Self::ClampIndices => &indices::DEFINITION,
            Self::AddBarriers => &barriers::DEFINITION,
            Self::NonUniform => &non_uniform::DEFINITION,
            Self::NoContraction => &contraction::DEFINITION,
            Self::InvariantPosition => &position::DEFINITION,
            Self::FullPrecision => &precision::DEFINITION,
            Self::FlushNans => &nans::DEFINITION,
        }
    }

    /// Its name as a step.
    pub const fn key(self) -> &'static str {
        self.definition().key
    }

    pub fn summary_and_example(self) -> (&'static str, &'static str) {
        (self.definition().summary, self.definition().example)
    }

    pub fn advice(self) -> &'static str {
        self.definition().advice
    }

    pub fn noun(self) -> &'static str {
        self.definition().noun
    }

    pub fn targets(self, module: &Module) -> Vec<Target> {
        if !module.globals.declares(Capability::Shader) {
            return Vec::new();
        }
        (self.definition().targets)(&Shader::of(module))
    }

    /// `targets` are some of those that [`Self::targets`] gave for this module.
    pub fn apply(self, module: &Module, targets: &[Target]) -> Result<Outcome, PassError> {
        let Definition { noun, verb, apply, .. } = self.definition();
        if targets.is_empty() {
            let note = Note::left(format!("there is no {noun} to be {verb}"));
            return Ok(Outcome { module: module.clone(), notes: vec![note] });
        }
        let note = Note::changed(format!("{verb}: {}", counted(targets.len(), noun)));
        Ok(Outcome { module: apply(&Shader::of(module), targets)?, notes: vec![note] })
    }
}
