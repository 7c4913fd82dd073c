//! The values of integer and Boolean constants, with specialisation constants at their defaults.
//! Array lengths and workgroup sizes are often computed from those.

use rspirv::spirv::Op;

use super::{Id, IdMap, Instruction, ScalarKind};

/// Each constant's bits, without any above its width, and that width.
#[derive(Debug, Default)]
pub(super) struct ConstantValues(IdMap<(u64, u8)>);

type Definitions<'a> = IdMap<&'a Instruction>;

impl ConstantValues {
    pub(super) fn get(&self, id: Id) -> Option<u64> {
        self.0.get(&id).map(|&(bits, _)| bits)
    }

    pub(super) fn of(globals: &[Instruction]) -> Self {
        let mut definitions = Definitions::default();
        let mut values = Self::default();
        for instruction in globals {
            let Some(id) = instruction.result() else { continue };
            definitions.insert(id, instruction);
            let Some(own_type) = instruction.result_type().and_then(|id| definitions.get(&id))
            else {
                continue;
            };
            let width = match ScalarKind::of(own_type) {
                ScalarKind::Bool => 1,
                ScalarKind::Integer { width, .. } => width,
                _ => continue,
            };
            if let Some(bits) = values.constant(&definitions, instruction) {
                values.0.insert(id, (bits & u64::MAX >> (64 - width), width));
            }
        }
        values
    }

    fn constant(&self, definitions: &Definitions, instruction: &Instruction) -> Option<u64> {
        match instruction.op() {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::Constant | Op::SpecConstant => {
                Some(u64::from(instruction.arg(1)) << 32 | u64::from(instruction.arg(0)))
            }
            Op::SpecConstantOp => self.operation(
                definitions,
                Op::from_u32(instruction.arg(0))?,
                instruction.args_from(1),
            ),
            _ => None,
        }
    }

    fn operation(&self, definitions: &Definitions, op: Op, operands: &[u32]) -> Option<u64> {
        let operand = |index: usize| self.0.get(Id::slice(operands).get(index)?).copied();
        if op == Op::CompositeExtract {
            let (&composite, indices) = operands.split_first()?;
            let part = indices.iter().try_fold(Id(composite), |id, &index| {
                let composite = definitions.get(&id)?;
                match composite.op() {
                    Op::ConstantComposite | Op::SpecConstantComposite => {
                        Some(composite.id(index as usize))
                    }
                    _ => None,
                }
            });
            return self.get(part?);
        }
        let (left, width) = operand(0)?;
        let right = operand(1).map(|(value, _)| value);
        let signed = |value| ScalarKind::Integer { width, is_signed: true }.extend(value) as i64;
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
