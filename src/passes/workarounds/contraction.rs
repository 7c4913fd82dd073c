//! `no-contraction`: the driver may neither fuse nor reorder floating-point arithmetic.

use super::definition::Definition;
use super::shader::{Shader, decorate, ids_of};
use super::target::Target;
use crate::ir::spirv::{Capability, Decoration, FPFastMathMode, GlslStd450Op, Op};
use crate::ir::{Editor, ExtSet, Id, Instruction, Module, OutOfIds, words};

pub const DEFINITION: Definition = Definition {
    key: "no-contraction",
    summary: "Forbid fusing and reordering arithmetic",
    example: "no-contraction: {ids: [\"%52\"]}",
    noun: "floating-point operation",
    verb: "made precise",
    advice: "mark the result of this arithmetic `precise`, so that it is neither fused nor reordered",
    targets,
    apply,
};

const LIBERTIES: u32 = FPFastMathMode::ALLOW_CONTRACT.bits()
    | FPFastMathMode::ALLOW_REASSOC.bits()
    | FPFastMathMode::ALLOW_TRANSFORM.bits()
    | FPFastMathMode::FAST.bits();

pub fn is_arithmetic(instruction: &Instruction) -> bool {
    use Op::*;
    matches!(instruction.op(), FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod)
        || instruction.is_within(VectorTimesScalar, Dot)
}

fn is_precise(shader: &Shader, id: Id) -> bool {
    match shader.globals.decoration(id, Decoration::FPFastMathMode) {
        Some(&[mode]) => mode & LIBERTIES == 0,
        _ => shader.has(id, Decoration::NoContraction),
    }
}

fn targets(shader: &Shader) -> Vec<Target> {
    shader.results(|instruction| {
        let is_fma = instruction.extension() == Some((ExtSet::GLSL, GlslStd450Op::Fma as u32));
        (is_arithmetic(instruction) || is_fma)
            && instruction.result().is_some_and(|id| !is_precise(shader, id))
    })
}

/// A module that has SPV_KHR_float_controls2 says the same with its fast-math modes.
fn apply(shader: &Shader, targets: &[Target]) -> Result<Module, OutOfIds> {
    let (chosen, mut editor) = (ids_of(targets), Editor::new(shader.module));
    let fast_math = Decoration::FPFastMathMode;
    for (position, global) in shader.globals.instructions().iter().enumerate() {
        if global.is(Op::Decorate)
            && chosen.contains(&global.id(0))
            && global.arg(1) == fast_math as u32
        {
            let mut strict = global.clone();
            strict.set_arg(2, global.arg(2) & !LIBERTIES);
            editor.set_global(position, vec![strict]);
        }
    }
    for id in targets.iter().map(|target| target.name.id).filter(|&id| !shader.has(id, fast_math)) {
        if shader.globals.declares(Capability::FloatControls2) {
            editor.declare(Instruction::new(Op::Decorate, &words![id, fast_math as u32, 0]));
        } else {
            decorate(&mut editor, id, Decoration::NoContraction);
        }
    }
    editor.finish()
}
