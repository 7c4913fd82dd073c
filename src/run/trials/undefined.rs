//! Gives a value to everything that a shader leaves undefined: variables and outputs without an
//! initialiser, and `OpUndef`. Any value is legal there; drivers mostly pick 0, so this does not.

use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Editor, Globals, Id, Instruction, Module, ScalarType, words};

/// Larger values are left alone, as their constants would be slow to compile.
const SCALAR_LIMIT: usize = 16 * 1024;

/// `None` if nothing is left undefined.
pub fn preset(module: &Module) -> Option<Module> {
    let mut editor = Editor::new(module);
    for (position, instruction) in module.globals.instructions().iter().enumerate() {
        let define = |editor: &mut Editor| define(editor, instruction, true);
        if let Some(defined) = editor.before_global(position, define) {
            editor.set_global(position, vec![defined]);
        }
    }
    editor.rewrite(|editor, instruction, code| {
        code.push(define(editor, instruction, false).unwrap_or_else(|| instruction.clone()));
        Some(())
    })
}

/// What takes the place of an instruction that leaves something undefined.
fn define(editor: &mut Editor, instruction: &Instruction, is_global: bool) -> Option<Instruction> {
    use StorageClass::{Function, Output, Private};
    let globals = editor.globals;
    let (type_id, id) = (instruction.result_type()?, instruction.result()?);
    match (instruction.op(), instruction.args()) {
        (Op::Variable, &[class])
            if matches!(StorageClass::from_u32(class), Some(Function | Private | Output)) =>
        {
            let pointee = globals.pointee(type_id)?;
            let value = editor.constant(pointee, &preset_bits(globals, pointee)?)?;
            Some(Instruction::new(Op::Variable, &words![type_id, id, class, value]))
        }
        (Op::Undef, _) if is_global => {
            let bits = preset_bits(globals, type_id)?;
            let (op, operands) = editor.constant_definition(type_id, &bits)?;
            Some(Instruction::new(op, &words![type_id, id, operands]))
        }
        (Op::Undef, _) => {
            let value = editor.constant(type_id, &preset_bits(globals, type_id)?)?;
            Some(Instruction::new(Op::CopyObject, &words![type_id, id, value]))
        }
        _ => None,
    }
}

/// Floats get 0.75, integers 1, and Booleans true.
fn preset_bits(globals: &Globals, type_id: Id) -> Option<Vec<u64>> {
    if globals.scalar_count(type_id) > SCALAR_LIMIT {
        return None;
    }
    let bits = |scalar: &ScalarType| scalar.kind.nearest_float(0.75).unwrap_or(1);
    Some(globals.scalars(type_id).iter().map(bits).collect())
}
