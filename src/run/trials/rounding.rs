//! Makes float arithmetic round a little differently, as it does when a compiler reassociates or
//! fuses it. What then moves past the tolerance, as hash noise does, cannot be judged.

use crate::ir::spirv::{Decoration, GlslStd450Op, Op};
use crate::ir::{Editor, ExtSet, Globals, Id, Instruction, Module, words};

/// A result moves by as many units in the last place as its two lowest groups of this many bits
/// say. So a round one, such as a small whole number, 0 or infinity, stays as it is. The two
/// directions differ in size, so that a value which returns by chance does not do so in both.
const GROUP_BITS_UP: u32 = 5;
const GROUP_BITS_DOWN: u32 = 4;

/// Moves results away from 0 if `up`, else towards it. `None` if nothing rounds.
pub fn nudged(module: &Module, up: bool) -> Option<Module> {
    let globals = &module.globals;
    let (group, step) = if up { (GROUP_BITS_UP, Op::IAdd) } else { (GROUP_BITS_DOWN, Op::ISub) };
    Editor::new(module).rewrite(|editor, instruction, code| {
        let mut instruction = instruction.clone();
        if let Some(lanes) = rounded_lanes(globals, &instruction) {
            let (float, result) = (instruction.result_type()?, instruction.result()?);
            let scalar = editor.intern(Op::TypeInt, None, &words![32, 0]);
            let mut word = scalar;
            let mut constants = [group, (1 << group) - 1]
                .map(|it| editor.intern(Op::Constant, Some(scalar), &words![it]));
            if lanes > 1 {
                word = editor.intern(Op::TypeVector, None, &words![scalar, lanes]);
                let splat = |it: Id| {
                    editor.intern(
                        Op::ConstantComposite,
                        Some(word),
                        &words![vec![it; lanes as usize]],
                    )
                };
                constants = constants.map(splat);
            }
            let [shift, mask] = constants;
            let [own, bits, shifted, both, low, moved] = [(); 6].map(|()| editor.fresh_id());
            instruction.set_result(own);
            code.extend([
                instruction,
                Instruction::new(Op::Bitcast, &words![word, bits, own]),
                Instruction::new(Op::ShiftRightLogical, &words![word, shifted, bits, shift]),
                Instruction::new(Op::BitwiseOr, &words![word, both, bits, shifted]),
                Instruction::new(Op::BitwiseAnd, &words![word, low, both, mask]),
                Instruction::new(step, &words![word, moved, bits, low]),
            ]);
            instruction = Instruction::new(Op::Bitcast, &words![float, result, moved]);
        }
        code.push(instruction);
        Some(())
    })
}

/// How many 32-bit floats an instruction gives, if a compiler may change how they round.
fn rounded_lanes(globals: &Globals, instruction: &Instruction) -> Option<u32> {
    use GlslStd450Op::{Distance, FMix, Fma, InverseSqrt, Length, Normalize, Radians};
    let rounds = match instruction.extension() {
        Some((ExtSet::GLSL, number)) => {
            (Radians as u32..=InverseSqrt as u32).contains(&number)
                || [FMix, Fma, Length, Distance, Normalize].iter().any(|&it| it as u32 == number)
        }
        _ => matches!(
            instruction.op(),
            Op::FAdd
                | Op::FSub
                | Op::FMul
                | Op::FDiv
                | Op::Dot
                | Op::VectorTimesScalar
                | Op::VectorTimesMatrix
                | Op::MatrixTimesVector
        ),
    };
    if !rounds || globals.decoration(instruction.result()?, Decoration::NoContraction).is_some() {
        return None;
    }
    let result_type = globals.definition(instruction.result_type()?)?;
    let (scalar, lanes) = match result_type.op() {
        Op::TypeVector => (globals.definition(result_type.id(0))?, result_type.arg(1)),
        _ => (result_type, 1),
    };
    (scalar.is(Op::TypeFloat) && scalar.args() == [32] && lanes <= 4).then_some(lanes)
}
