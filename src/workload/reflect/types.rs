//! Small questions about types.

use crate::ir::spirv::Op;
use crate::ir::{Globals, Id, Instruction, ScalarKind};
use crate::workload::data::{Kind, Scalar};

/// How deep types may nest, which also stops at a type that contains itself.
pub const NESTING_LIMIT: usize = 64;

/// Booleans count as words, and floats in an encoding other than IEEE's as their bits.
pub fn scalar_type(globals: &Globals, type_id: Id) -> Option<Scalar> {
    let definition = globals.definition(type_id)?;
    let (kind, bits) = match (ScalarKind::of(definition), definition.args()) {
        (ScalarKind::Bool, _) => return Some(Scalar::WORD),
        (ScalarKind::Float { width }, _) => (Kind::Float, width),
        (ScalarKind::Integer { width, is_signed: true }, _) => (Kind::Signed, width),
        (ScalarKind::Integer { width, .. }, _) => (Kind::Unsigned, width),
        (_, &[width @ ..=64, _]) if definition.is(Op::TypeFloat) => (Kind::Unsigned, width as u8),
        _ => return None,
    };
    matches!(bits, 8 | 16 | 32 | 64).then_some(Scalar { kind, bits })
}

pub fn array_type(globals: &Globals, type_id: Id) -> Option<&Instruction> {
    globals.definition(type_id).filter(|it| it.is(Op::TypeArray) || it.is(Op::TypeRuntimeArray))
}
