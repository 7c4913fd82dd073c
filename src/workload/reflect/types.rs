//! Small questions about types.

use crate::ir::spirv::Op;
use crate::ir::{Globals, Id, Instruction};
use crate::workload::data::{Kind, Scalar};

/// How deep types may nest, which also stops at a type that contains itself.
pub const NESTING_LIMIT: usize = 64;

/// Booleans count as words, and floats in an encoding other than IEEE's as their bits.
pub fn scalar_type(globals: &Globals, type_id: Id) -> Option<Scalar> {
    let definition = globals.definition(type_id)?;
    let kind = match (definition.op(), definition.args()) {
        (Op::TypeBool, _) => return Some(Scalar::WORD),
        (Op::TypeFloat, [16 | 32 | 64]) => Kind::Float,
        (Op::TypeInt, [8 | 16 | 32 | 64, 1]) => Kind::Signed,
        (Op::TypeInt | Op::TypeFloat, [8 | 16 | 32 | 64, _]) => Kind::Unsigned,
        _ => return None,
    };
    Some(Scalar { kind, bits: definition.arg(0) as u8 })
}

pub fn array_type(globals: &Globals, type_id: Id) -> Option<&Instruction> {
    globals.definition(type_id).filter(|it| it.is(Op::TypeArray) || it.is(Op::TypeRuntimeArray))
}
