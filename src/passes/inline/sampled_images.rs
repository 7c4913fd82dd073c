//! An `OpSampledImage` may be used only in its own block, which inlining can split.

use crate::ir::spirv::Op;
use crate::ir::{Editor, Id, IdMap, Instruction};

/// Makes each combined image and sampler again in every other block that uses it.
pub fn recreate(code: Vec<Instruction>, editor: &mut Editor) -> Vec<Instruction> {
    if !code.iter().any(|it| it.is(Op::SampledImage)) {
        return code;
    }
    let mut mended = Vec::with_capacity(code.len());
    // A copy of a combination is bound by the same rule.
    let mut combinations = IdMap::<Instruction>::default();
    let mut in_this_block = IdMap::<Id>::default();
    for mut instruction in code {
        if instruction.is(Op::Label) {
            in_this_block.clear();
        }
        let model = match instruction.op() {
            Op::SampledImage => Some(instruction.clone()),
            Op::CopyObject => combinations.get(&instruction.id(0)).cloned(),
            _ => None,
        };
        if !instruction.is(Op::Phi) {
            instruction.map_ids(|id| {
                let Some(combination) = combinations.get(&id) else { return id };
                *in_this_block.entry(id).or_insert_with(|| {
                    let fresh = editor.fresh_id();
                    editor.copy_decorations(id, fresh);
                    let mut again = combination.clone();
                    again.set_result(fresh);
                    mended.push(again);
                    fresh
                })
            });
        }
        if let Some((id, model)) = instruction.result().zip(model) {
            combinations.insert(id, model);
            in_this_block.insert(id, id);
        }
        mended.push(instruction);
    }
    mended
}
