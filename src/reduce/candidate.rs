//! A smaller module, with the steps that make it and the run that it needs.

use super::twin;
use crate::ir::spirv::Op;
use crate::ir::{Instruction, Module};
use crate::session::{CodeEdit, Step};
use crate::workload::RunSettings;

#[derive(Clone)]
pub struct Candidate {
    /// From the module that the reduction began with.
    pub steps: Vec<Step>,
    pub module: Module,
    pub twin: Option<Module>,
    /// `None` while the inputs of the original module serve.
    pub run: Option<RunSettings>,
    /// Whether a wrong value has been sent to another place on purpose.
    pub has_moved: bool,
}

impl Candidate {
    pub(super) fn of(module: Module) -> Self {
        Self { steps: Vec::new(), module, twin: None, run: None, has_moved: false }
    }

    /// `None` if the edit is refused. One that changes nothing leaves no step.
    pub(super) fn then(mut self, edit: CodeEdit) -> Option<Self> {
        let module = edit.edited(&self.module).ok()?;
        if let Some(other) = &self.twin {
            self.twin = Some(twin::align(&edit.edited(other).ok()?, &module));
        }
        self.has_moved |= matches!(edit, CodeEdit::OutputValue(_));
        if module != self.module {
            self.steps.push(Step::Code(edit));
        }
        Some(Self { module, ..self })
    }

    /// Smaller is better.
    pub(super) fn cost(&self) -> (usize, usize) {
        let counted = self.module.instructions().filter(|it| counts(it));
        counted.fold((0, 0), |(count, words), it| (count + 1, words + it.words().len()))
    }
}

fn counts(instruction: &Instruction) -> bool {
    !instruction.is_line() && !matches!(instruction.op(), Op::Name | Op::MemberName | Op::String)
}

/// How many instructions a module has besides names and lines.
pub fn size(module: &Module) -> usize {
    module.instructions().filter(|it| counts(it)).count()
}
