//! The local variables of a function, which must open its first block.

use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Globals, Id, Instruction, words};

pub fn local_variable(pointer_type: Id, id: Id) -> Instruction {
    Instruction::new(Op::Variable, &words![pointer_type, id, StorageClass::Function as u32])
}

/// The position after the variables that open the first block of a function's code.
pub fn end_of_variables(code: &[Instruction]) -> usize {
    let start = code.iter().position(|it| it.is(Op::Label)).map_or(code.len(), |label| label + 1);
    let opening =
        code[start..].iter().take_while(|it| it.is_variable() || it.is_non_semantic()).count();
    code[start..start + opening]
        .iter()
        .rposition(Instruction::is_variable)
        .map_or(start, |last| start + last + 1)
}

/// Adds variables to a function's code, after those that it has.
pub fn add_variables(code: &mut Vec<Instruction>, variables: Vec<Instruction>) {
    let position = end_of_variables(code);
    code.splice(position..position, variables);
}

/// A variable as it must be declared once moved, and the store that stands in its old place.
pub fn split_initializer(
    globals: &Globals,
    variable: &Instruction,
) -> (Instruction, Option<Instruction>) {
    let id = variable.result_id();
    let initializer = if variable.is(Op::Variable) { 1 } else { 2 };
    match variable.ids_from(initializer) {
        // A read-only variable may not be stored to, and one initialisation serves it for good.
        &[value] if globals.decoration(id, Decoration::NonWritable).is_none() => {
            let bare = variable.with_words(&variable.words()[..variable.words().len() - 1]);
            (bare, Some(Instruction::new(Op::Store, &words![id, value])))
        }
        _ => (variable.clone(), None),
    }
}

pub fn is_variable_length_array(instruction: &Instruction) -> bool {
    instruction.is(Op::VariableLengthArrayINTEL)
        || instruction.is(Op::UntypedVariableLengthArrayINTEL)
}
