//! `flush-nans`: a NaN that arithmetic gives becomes zero.
//!
//! Loads and casts are left alone, since an integer may travel as a float's bits. So are the widths
//! for which the shader asks that NaNs be preserved: those NaNs are part of its defined result.

use super::contraction::is_arithmetic;
use super::definition::Definition;
use super::shader::{Shader, vector_of, with_operands};
use super::target::Target;
use crate::ir::spirv::{Decoration, ExecutionMode, FPFastMathMode, Op};
use crate::ir::{Editor, ExtSet, Id, IdMap, Instruction, Module, OutOfIds, Words, words};

pub const DEFINITION: Definition = Definition {
    key: "flush-nans",
    summary: "Turn the NaNs of arithmetic into zeros",
    example: "flush-nans",
    noun: "floating-point result",
    verb: "flushed",
    advice: "keep this from making a NaN: clamp its operands, or skip it for those that are outside its domain",
    targets,
    apply,
};

/// The widths for which the module's execution modes keep NaNs.
fn preserved_widths(shader: &Shader) -> Vec<u32> {
    let globals = shader.globals;
    let modes = globals.instructions().iter();
    let modes = modes.filter(|it| it.is(Op::ExecutionMode) || it.is(Op::ExecutionModeId));
    let width = |mode: &Instruction| match ExecutionMode::from_u32(mode.arg(1))? {
        ExecutionMode::SignedZeroInfNanPreserve => Some(mode.arg(2)),
        ExecutionMode::FPFastMathDefault if keeps_nans(globals.evaluate(mode.id(3))? as u32) => {
            Some(shader.floats_in(mode.id(2))?.0)
        }
        _ => None,
    };
    modes.filter_map(width).collect()
}

fn keeps_nans(fast_math_mode: u32) -> bool {
    fast_math_mode & FPFastMathMode::NOT_NAN.bits() == 0
}

fn targets(shader: &Shader) -> Vec<Target> {
    let preserved = preserved_widths(shader);
    shader.results(|instruction| {
        let (Some(type_id), Some(id)) = (instruction.result_type(), instruction.result()) else {
            return false;
        };
        let Some((width, _)) = shader.floats_in(type_id) else { return false };
        let is_preserved = match shader.globals.decoration(id, Decoration::FPFastMathMode) {
            Some(&[mode]) => keeps_nans(mode),
            _ => preserved.contains(&width),
        };
        let is_function = matches!(instruction.extension(), Some((ExtSet::GLSL, _)));
        (is_arithmetic(instruction) || is_function)
            && !is_preserved
            && !shader.globals.is_storage_only(type_id)
    })
}

/// The instruction keeps its id, and so its decorations. Its users get the flushed value.
fn apply(shader: &Shader, targets: &[Target]) -> Result<Module, OutOfIds> {
    let mut editor = Editor::new(shader.module);
    let flushed: IdMap<Id> = targets.iter().map(|it| (it.name.id, editor.fresh_id())).collect();
    shader.rewrite(&mut editor, |editor, _, instruction, code| {
        code.push(with_operands(instruction, |id| flushed.get(&id).copied().unwrap_or(id)));
        if let Some((type_id, id)) = instruction.result_type().zip(instruction.result())
            && let Some((&replacement, (_, count))) =
                flushed.get(&id).zip(shader.floats_in(type_id))
        {
            let boolean = editor.intern(Op::TypeBool, None, &[]);
            let booleans = vector_of(editor, boolean, count);
            let is_nan = editor.emit(code, Op::IsNan, booleans, &words![id]);
            let words = [type_id, replacement, is_nan, editor.null(type_id), id];
            code.push(Instruction::new(Op::Select, words.as_words()));
        }
    });
    editor.finish()
}
