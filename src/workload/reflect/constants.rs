//! The values of integer constants, with specialisation constants at their defaults.
//! Array lengths and workgroup sizes are often computed from those.

use super::scalar_type;
use super::variable::number;
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Globals, Id, IdMap, Instruction};
use crate::workload::data::Scalar;
use crate::workload::error::{Result, refused};

/// The number by which a pipeline sets a constant.
pub fn spec_id(globals: &Globals, constant: &Instruction) -> Option<u32> {
    number(globals, constant.result()?, Decoration::SpecId)
}

pub struct Constants<'a> {
    globals: &'a Globals,
    values: IdMap<(u64, Scalar)>,
}

impl<'a> Constants<'a> {
    pub fn of(globals: &'a Globals) -> Self {
        let mut constants = Self { globals, values: IdMap::default() };
        for instruction in globals.instructions() {
            if let (Some(id), Some(type_id)) = (instruction.result(), instruction.result_type())
                && let Some(scalar) = scalar_type(globals, type_id).filter(|it| it.is_integer())
                && let Some(value) = constants.evaluate(instruction)
            {
                constants.values.insert(id, (scalar.load(&value.to_le_bytes(), 0), scalar));
            }
        }
        constants
    }

    pub fn value(&self, id: Id) -> Result<u64> {
        let value = self.values.get(&id).map(|&(value, _)| value);
        value.ok_or_else(|| refused(format!("the size %{id} cannot be worked out")))
    }

    fn evaluate(&self, instruction: &Instruction) -> Option<u64> {
        match instruction.op() {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::Constant | Op::SpecConstant => self.globals.integer_value(instruction.result()?),
            Op::SpecConstantOp => {
                self.operation(Op::from_u32(instruction.arg(0))?, instruction.args_from(1))
            }
            _ => None,
        }
    }

    fn operation(&self, op: Op, operands: &[u32]) -> Option<u64> {
        let operand = |index: usize| self.values.get(operands.get(index)?).copied();
        if op == Op::CompositeExtract {
            let (&composite, indices) = operands.split_first()?;
            let part = indices.iter().try_fold(composite, |id, &index| {
                let composite = self.globals.definition(id)?;
                (composite.is(Op::ConstantComposite) || composite.is(Op::SpecConstantComposite))
                    .then(|| composite.arg(index as usize))
            });
            return self.value(part?).ok();
        }
        let (left, scalar) = operand(0)?;
        let right = operand(1).map(|(value, _)| value);
        let signed = |value| scalar.sign_extended(value);
        Some(match op {
            Op::UConvert => left,
            Op::SConvert => signed(left) as u64,
            Op::SNegate => left.wrapping_neg(),
            Op::Not => !left,
            Op::LogicalNot => (left == 0).into(),
            Op::Select => operand(if left != 0 { 1 } else { 2 })?.0,
            Op::IAdd => left.wrapping_add(right?),
            Op::ISub => left.wrapping_sub(right?),
            Op::IMul => left.wrapping_mul(right?),
            Op::UDiv => left.checked_div(right?)?,
            Op::UMod => left.checked_rem(right?)?,
            Op::SDiv => signed(left).checked_div(signed(right?))? as u64,
            Op::SRem => signed(left).checked_rem(signed(right?))? as u64,
            Op::SMod => {
                // It takes the divisor's sign.
                let (divisor, rest) =
                    (signed(right?), signed(left).checked_rem_euclid(signed(right?))?);
                (if divisor < 0 && rest != 0 { rest + divisor } else { rest }) as u64
            }
            Op::ShiftLeftLogical => left.checked_shl(right? as u32)?,
            Op::ShiftRightLogical => left.checked_shr(right? as u32)?,
            Op::ShiftRightArithmetic => signed(left).checked_shr(right? as u32)? as u64,
            Op::BitwiseAnd | Op::LogicalAnd => left & right?,
            Op::BitwiseOr | Op::LogicalOr => left | right?,
            Op::BitwiseXor => left ^ right?,
            Op::IEqual | Op::LogicalEqual => (left == right?).into(),
            Op::INotEqual | Op::LogicalNotEqual => (left != right?).into(),
            Op::ULessThan => (left < right?).into(),
            Op::ULessThanEqual => (left <= right?).into(),
            Op::UGreaterThan => (left > right?).into(),
            Op::UGreaterThanEqual => (left >= right?).into(),
            Op::SLessThan => (signed(left) < signed(right?)).into(),
            Op::SLessThanEqual => (signed(left) <= signed(right?)).into(),
            Op::SGreaterThan => (signed(left) > signed(right?)).into(),
            Op::SGreaterThanEqual => (signed(left) >= signed(right?)).into(),
            _ => return None,
        })
    }
}
