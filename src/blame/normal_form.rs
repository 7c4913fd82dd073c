//! Brings a build to the form in which builds are compared: each fused multiply-add is split.
//!
//! An optimiser fuses a product with a sum, and either of the two may be the fault. Whatever else
//! an optimiser commonly does is undone by the recording, which looks through copies and calls.

use super::builds::Builds;
use crate::ir::spirv::{GlslStd450Op, Op};
use crate::ir::{Editor, ExtSet, Id, Instruction, Module, Site, words};

pub struct NormalForm {
    pub module: Module,
    /// For each function, the index that each of its instructions had before.
    origins: Vec<Vec<u32>>,
}

/// Both builds in that form, and in one numbering.
pub struct NormalBuilds {
    pub good: NormalForm,
    pub bad: NormalForm,
    /// Ids below this are known to mean the same in both.
    shared_ids: Id,
}

impl NormalBuilds {
    pub fn of(builds: &Builds) -> Self {
        Self {
            good: NormalForm::of(&builds.good),
            bad: NormalForm::of(&builds.renumbered),
            shared_ids: Id(if builds.shares_ids { builds.good.header.bound } else { 0 }),
        }
    }

    /// Whether a pass is known to have made the bad instruction out of the good one.
    pub fn are_one_instruction(&self, good: &Instruction, bad: &Instruction) -> bool {
        good.result().is_some_and(|id| id < self.shared_ids && bad.result() == Some(id))
    }
}

fn fused_operands(instruction: &Instruction) -> Option<[Id; 3]> {
    if instruction.extension() == Some((ExtSet::GLSL, GlslStd450Op::Fma as u32)) {
        instruction.ids_from(2).try_into().ok()
    } else {
        None
    }
}

impl NormalForm {
    pub fn of(module: &Module) -> Self {
        let mut editor = Editor::new(module);
        let mut origins = Vec::new();
        for (position, function) in module.functions.iter().enumerate() {
            let mut code = Vec::with_capacity(function.code().len());
            let mut indices = Vec::with_capacity(function.code().len());
            for (index, instruction) in (0..).zip(function.code()) {
                match (fused_operands(instruction), Id::slice(instruction.words())) {
                    (Some(operands), &[type_id, id, ..]) => {
                        split(&mut editor, &mut code, type_id, id, operands);
                    }
                    _ => code.push(instruction.clone()),
                }
                indices.resize(code.len(), index);
            }
            if code.len() != function.code().len() {
                editor.set_code(position, code);
            }
            origins.push(indices);
        }
        match editor.finish() {
            Ok(module) => Self { module, origins },
            Err(_) => Self { module: module.clone(), origins: Vec::new() },
        }
    }

    /// The site in the build itself.
    pub fn original(&self, site: Site) -> Site {
        let indices = site.function.and_then(|position| self.origins.get(position as usize));
        let index = indices.and_then(|indices| indices.get(site.index as usize));
        Site { index: index.copied().unwrap_or(site.index), ..site }
    }
}

/// To fuse a difference, an optimiser negates one operand just before. That is undone too.
fn split(
    editor: &mut Editor,
    code: &mut Vec<Instruction>,
    type_id: Id,
    id: Id,
    [left, right, addend]: [Id; 3],
) {
    let previous = code.iter().rfind(|earlier| !earlier.is_non_semantic());
    let negation = previous.filter(|earlier| earlier.is(Op::FNegate));
    let negated = negation.and_then(|negation| Some((negation.result()?, negation.id(0))));
    let mut product = |left| editor.emit(code, Op::FMul, type_id, &words![left, right]);
    let (op, operands) = match negated {
        Some((result, operand)) if result == addend => (Op::FSub, [product(left), operand]),
        Some((result, operand)) if result == left => (Op::FSub, [addend, product(operand)]),
        _ => (Op::FAdd, [product(left), addend]),
    };
    code.push(Instruction::new(op, &words![type_id, id, operands[0], operands[1]]));
}
