//! What every invocation notices by itself, whether it logs or not.
//!
//! An alarm is no finding. It only draws logs to the place, and the interpreter then judges those.

use super::boundary::{Boundary, Destination, Role};
use crate::app::protocol::log_layout::DOMAIN_ALARMS;
use crate::ir::spirv::{GlslStd450Op, Op};
use crate::ir::{ExtSet, Id, Index, Instruction, Module, ScalarKind, Site, Words, words};
use crate::passes::words::{Emitter, words_of};

/// What puts an operand outside an instruction's domain, or at a pole.
#[derive(Clone, Copy)]
enum Danger {
    Zero(Id),
    BothZero(Id, Id),
    ZeroVector(Id),
    Negative(Id),
    NotPositive(Id),
    BeyondOne(Id),
}

fn danger(module: &Module, instruction: &Instruction) -> Option<Danger> {
    use GlslStd450Op::*;
    let danger = match instruction.extension() {
        Some((ExtSet::GLSL, number)) => {
            let first = instruction.id(2);
            match GlslStd450Op::from_u32(number)? {
                Sqrt | Pow => Danger::Negative(first),
                InverseSqrt | Log | Log2 => Danger::NotPositive(first),
                Asin | Acos => Danger::BeyondOne(first),
                Atan2 => Danger::BothZero(first, instruction.id(3)),
                Normalize => Danger::ZeroVector(first),
                _ => return None,
            }
        }
        _ if instruction.is_within(Op::UDiv, Op::FMod) => Danger::Zero(instruction.id(1)),
        _ => return None,
    };
    let (Danger::Zero(id) | Danger::Negative(id) | Danger::NotPositive(id)) = danger else {
        return Some(danger);
    };
    module.globals.definition(id).is_none().then_some(danger)
}

/// Instructions share the few bits that there are.
pub fn alarm_bit(site: Site) -> u32 {
    let position = site.index.wrapping_add(site.function.unwrap_or(0).wrapping_mul(7));
    1 << ((position.wrapping_mul(0x9e37_79b1) >> 16) % DOMAIN_ALARMS)
}

impl Boundary {
    /// The instructions whose operands may have raised some alarms, in the order of the code.
    pub fn alarm_sites(&self, alarms: u32) -> Vec<Site> {
        let sites = self.module.sites().filter(|(site, instruction)| {
            alarm_bit(*site) & alarms != 0 && danger(&self.module, instruction).is_some()
        });
        sites.map(|(site, _)| site).collect()
    }

    /// Whether it has a NaN or an infinity as a constant, and so may give one out on purpose.
    pub fn has_constant_that_is_not_finite(&self) -> bool {
        let globals = &self.module.globals;
        globals.instructions().iter().any(|constant| {
            let kind = globals.scalar_kind(constant.type_id());
            let is_number = constant.is(Op::Constant) || constant.is(Op::SpecConstant);
            let (word, exponent) = match kind {
                ScalarKind::Float { width: 16 } => (constant.arg(0), 0x7c00),
                ScalarKind::Float { width: 32 } => (constant.arg(0), 0x7f80_0000),
                ScalarKind::Float { .. } => (constant.arg(1), 0x7ff0_0000),
                _ => return false,
            };
            is_number && word & exponent == exponent
        })
    }
}

/// Emits a test of whether an instruction's operands are dangerous, if it has any that can be.
pub fn domain_test(out: &mut Emitter, index: &Index, instruction: &Instruction) -> Option<Id> {
    let globals = out.editor.globals;
    let danger = danger(out.editor.input, instruction)?;
    let (Danger::Zero(operand)
    | Danger::BothZero(operand, _)
    | Danger::ZeroVector(operand)
    | Danger::Negative(operand)
    | Danger::NotPositive(operand)
    | Danger::BeyondOne(operand)) = danger;
    let type_id = index.type_of(operand);
    let scalars = globals.scalars(type_id);
    let kind = scalars.first()?.kind;
    if scalars.len() > 1 && globals.op_of(type_id) != Op::TypeVector || kind == ScalarKind::Opaque {
        return None;
    }
    let (count, zero) = (scalars.len() as u32, out.editor.null(type_id));
    let booleans = out.vector_type(out.boolean, count);
    let equals = if let ScalarKind::Float { .. } = kind { Op::FOrdEqual } else { Op::IEqual };
    let mut fold = Op::Any;
    let each = match danger {
        Danger::Zero(_) => out.emit(equals, booleans, &words![operand, zero]),
        Danger::ZeroVector(_) => {
            fold = Op::All;
            out.emit(equals, booleans, &words![operand, zero])
        }
        Danger::BothZero(_, other) => {
            let both = [operand, other].map(|it| out.emit(equals, booleans, &words![it, zero]));
            out.emit(Op::LogicalAnd, booleans, both.as_words())
        }
        Danger::Negative(_) => out.emit(Op::FOrdLessThan, booleans, &words![operand, zero]),
        Danger::NotPositive(_) => out.emit(Op::FOrdLessThanEqual, booleans, &words![operand, zero]),
        Danger::BeyondOne(_) => {
            let [above, below] =
                [(1.0, Op::FOrdGreaterThan), (-1.0, Op::FOrdLessThan)].map(|(end, op)| {
                    let end = out
                        .editor
                        .constant(type_id, &vec![kind.nearest_float(end)?; scalars.len()])?;
                    Some(out.emit(op, booleans, &words![operand, end]))
                });
            out.emit(Op::LogicalOr, booleans, &words![above?, below?])
        }
    };
    Some(if count == 1 { each } else { out.test(fold, &[each]) })
}

/// Gives words whose highest bit is set for each float of a value that is not finite. The test is
/// on the bits, since a compiler may assume that a float is never a NaN.
pub fn not_finite_words(out: &mut Emitter, type_id: Id, words: &[Id]) -> Vec<Id> {
    let (mut results, mut position) = (Vec::new(), 0);
    for scalar in out.editor.globals.scalars(type_id) {
        position += words_of(scalar.kind);
        let exponent: u32 = match scalar.kind {
            ScalarKind::Float { width: 64 } => 0x7ff0_0000,
            ScalarKind::Float { .. } => 0x7f80_0000,
            _ => continue,
        };
        let Some(&word) = words.get(position - 1) else { break };
        let masked = out.with_constant(Op::BitwiseAnd, word, exponent);
        results.push(out.with_constant(Op::IAdd, masked, 1 << exponent.trailing_zeros()));
    }
    results
}

/// Some front ends keep floats in buffers of integers. A float that is made from bits therefore
/// counts as incoming, and one that is turned into bits as an output. Gives that float.
pub fn float_in_disguise(index: &Index, instruction: &Instruction) -> Option<(Id, Role)> {
    use GlslStd450Op::{PackHalf2x16, UnpackHalf2x16};
    let has_floats = |id: Id| {
        let scalars = index.globals().scalars(index.type_of(id));
        matches!(scalars.first().map(|scalar| scalar.kind), Some(ScalarKind::Float { .. }))
    };
    let is_glsl = |op: GlslStd450Op| instruction.extension() == Some((ExtSet::GLSL, op as u32));
    let operand = match instruction.op() {
        Op::Bitcast => instruction.id(0),
        _ if is_glsl(PackHalf2x16) || is_glsl(UnpackHalf2x16) => instruction.id(2),
        _ => return None,
    };
    let output = Destination::Output { is_sure_to_be_read: true };
    match (has_floats(operand), has_floats(instruction.result()?)) {
        (false, true) => Some((instruction.result()?, Role::Incoming)),
        (true, false) => Some((operand, Role::Outgoing(output))),
        _ => None,
    }
}
