//! `full-precision`: `RelaxedPrecision` goes, and halves are computed with 32 bits.

use super::definition::Definition;
use super::halves::{self, can_widen};
use super::shader::{Shader, ids_of};
use super::target::Target;
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Editor, Id, IdSet, Instruction, Module, OutOfIds};

pub const DEFINITION: Definition = Definition {
    key: "full-precision",
    summary: "Compute mediump values and halves with 32 bits",
    example: "full-precision",
    noun: "low-precision value",
    verb: "widened",
    advice: "compute this with 32 bits: declare its operands and its result highp in place of \
             mediump, or float in place of a half",
    targets,
    apply,
};

fn is_relaxed(shader: &Shader, id: Id) -> bool {
    shader.globals.decorations(id).any(|it| it.decoration == Decoration::RelaxedPrecision as u32)
}

fn targets(shader: &Shader) -> Vec<Target> {
    // A variable, or a structure with relaxed members, counts where it is first used.
    let named_by = |instruction: &Instruction| {
        let mut ids = Vec::new();
        if !instruction.is_variable() {
            instruction
                .for_each_use(|id| ids.extend([id].into_iter().chain(shader.pointee_of(id))));
            // A loop's phi names results that come later, and those count where they are made.
            if instruction.is(Op::Phi) {
                ids.retain(|&id| shader.globals.definition(id).is_some());
            }
            ids.extend(instruction.result());
        }
        ids
    };
    shader.first_mentions(named_by, |id| is_relaxed(shader, id) || can_widen(shader, id))
}

fn apply(shader: &Shader, targets: &[Target]) -> Result<Module, OutOfIds> {
    let (chosen, mut editor) = (ids_of(targets), Editor::new(shader.module));
    let relaxed = Decoration::RelaxedPrecision as u32;
    let decorations = chosen.iter().flat_map(|&id| shader.globals.decorations(id));
    // A decoration that is given through a group goes for the whole group.
    let holders: IdSet =
        decorations.filter(|it| it.decoration == relaxed).map(|it| it.instruction.id(0)).collect();
    for (position, global) in shader.globals.instructions().iter().enumerate() {
        let is_relaxing = match global.op() {
            Op::Decorate => global.arg(1) == relaxed,
            Op::MemberDecorate => global.arg(2) == relaxed,
            _ => false,
        };
        if is_relaxing && holders.contains(&global.id(0)) {
            editor.set_global(position, Vec::new());
        }
    }
    let module = editor.finish()?;
    let widened = targets.iter().map(|target| target.name.id).filter(|&id| can_widen(shader, id));
    halves::widen(&Shader::of(&module), &Vec::from_iter(widened))
}
