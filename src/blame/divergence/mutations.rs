//! The slips that compilers make in one instruction: a sign, a direction, a bound, an order.

use crate::ir::spirv::{GlslStd450Op, Op};
use crate::ir::{ExtSet, Instruction};

/// Those of a group take and give the same types.
const CONFUSED_OPERATIONS: [&[Op]; 16] = {
    use Op::*;
    [
        &[FAdd, FSub, FMul, FDiv],
        &[FMod, FRem],
        &[IAdd, ISub, IMul],
        &[UDiv, SDiv, UMod, SMod, SRem],
        &[BitwiseAnd, BitwiseOr, BitwiseXor],
        &[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic],
        &[BitFieldSExtract, BitFieldUExtract],
        &[ConvertSToF, ConvertUToF],
        &[ConvertFToS, ConvertFToU],
        &[SConvert, UConvert],
        &[LogicalAnd, LogicalOr, LogicalEqual, LogicalNotEqual],
        &[Any, All],
        &[DPdx, DPdy],
        &[
            FOrdEqual,
            FUnordNotEqual,
            FOrdLessThan,
            FOrdLessThanEqual,
            FOrdGreaterThan,
            FOrdGreaterThanEqual,
        ],
        &[IEqual, INotEqual, ULessThan, ULessThanEqual, UGreaterThan, UGreaterThanEqual],
        &[ULessThan, SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual, UGreaterThan],
    ]
};

const CONFUSED_FUNCTIONS: [&[GlslStd450Op]; 7] = {
    use GlslStd450Op::*;
    [
        &[FMin, FMax],
        &[UMin, UMax, SMin, SMax],
        &[Floor, Ceil, Trunc, RoundEven, Fract],
        &[Sqrt, InverseSqrt],
        &[Sin, Cos],
        &[Exp, Exp2],
        &[Log, Log2],
    ]
};

/// An instruction that has gone wrong, with the same result id.
pub struct Mutation {
    pub instruction: Instruction,
    /// Completes "code that acts as".
    pub description: String,
}

pub fn mutations_of(own: &Instruction) -> Vec<Mutation> {
    let with_op = |op| Instruction::new(op, own.words());
    let with_args = |changes: &[(usize, u32)]| {
        let mut changed = own.clone();
        changes.iter().for_each(|&(index, word)| changed.set_arg(index, word));
        changed
    };
    let mut others = Vec::from_iter(rivals(&CONFUSED_OPERATIONS, own.op()).map(with_op));
    if let Some((ExtSet::GLSL, number)) = own.extension()
        && let Some(function) = GlslStd450Op::from_u32(number)
    {
        others.extend(rivals(&CONFUSED_FUNCTIONS, function).map(|it| with_args(&[(1, it as u32)])));
    }
    let named =
        |instruction: Instruction| Mutation { description: instruction.name(), instruction };
    let mut all = Vec::from_iter(others.into_iter().map(named));
    let mut add = |instruction, description: &str| {
        all.push(Mutation { instruction, description: description.to_owned() });
    };
    match own.op() {
        Op::FNegate | Op::SNegate | Op::Not | Op::LogicalNot => {
            add(with_op(Op::CopyObject), "if it were left out");
        }
        Op::FSub | Op::FDiv | Op::ISub | Op::UDiv | Op::SDiv => {
            add(with_args(&[(0, own.arg(1)), (1, own.arg(0))]), "if its operands were swapped");
        }
        Op::Select => {
            add(with_args(&[(2, own.arg(1))]), "if its condition were true");
            add(with_args(&[(1, own.arg(2))]), "if its condition were false");
        }
        _ => {}
    }
    all
}

fn rivals<T: Copy + PartialEq>(groups: &[&[T]], own: T) -> impl Iterator<Item = T> {
    let holding = groups.iter().filter(move |group| group.contains(&own));
    holding.flat_map(|group| group.iter().copied()).filter(move |other| *other != own)
}
