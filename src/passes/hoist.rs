//! `hoist-variables`, after DXC's HLPreprocess.

use super::editor::Editor;
use super::variables::{
    add_variables, end_of_variables, is_variable_length_array, split_initializer,
};
use super::{Note, Outcome, PassError};
use crate::host::wording::counted;
use crate::ir::spirv::Op;
use crate::ir::{Function, IdSet, Instruction, Module};

/// Moves variables to the start of their function, and drops stack saves and restores.
pub fn hoist_variables(module: &Module) -> Result<Outcome, PassError> {
    let mut editor = Editor::new(module);
    for (position, function) in module.functions.iter().enumerate() {
        let mut code = function.code().to_vec();
        let moved = move_variables(&mut editor, function, &mut code);
        if drop_stack_marks(&mut editor, function, &mut code) || moved {
            editor.set_code(position, code);
        }
    }
    editor.finish()
}

fn move_variables(editor: &mut Editor, function: &Function, code: &mut Vec<Instruction>) -> bool {
    let mut variables = Vec::new();
    for instruction in code.split_off(end_of_variables(code)) {
        if instruction.is_variable() {
            let (variable, store) = split_initializer(editor.globals, &instruction);
            variables.push(variable);
            code.extend(store);
        } else {
            code.push(instruction);
        }
    }
    let count = variables.len();
    if count > 0 {
        add_variables(code, variables);
        let name = editor.globals.function_name(function.id());
        editor.notes.push(Note::changed(format!(
            "moved {} to the entry block of {name}",
            counted(count, "variable")
        )));
    }
    count > 0
}

fn drop_stack_marks(editor: &mut Editor, function: &Function, code: &mut Vec<Instruction>) -> bool {
    let name = || editor.globals.function_name(function.id());
    if code.iter().any(is_variable_length_array) {
        let reason = "it cannot move above its length, and without its stack saves and restores a \
                      loop would leak stack";
        editor
            .notes
            .push(Note::left(format!("left a variable-length array in {}: {reason}", name())));
        return false;
    }
    let length = code.len();
    code.retain(|it| !it.is(Op::RestoreMemoryINTEL));
    let mut unused: IdSet = code
        .iter()
        .filter(|it| it.is(Op::SaveMemoryINTEL))
        .filter_map(Instruction::result)
        .collect();
    let saves = unused.len();
    if saves > 0 {
        code.iter()
            .for_each(|instruction| instruction.for_each_possible_use(|id| _ = unused.remove(&id)));
        code.retain(|it| it.result().is_none_or(|id| !unused.contains(&id)));
    }
    if unused.len() < saves {
        let text = format!(
            "left {} in {}: the saved pointer is still used",
            counted(saves - unused.len(), "stack save"),
            name()
        );
        editor.notes.push(Note::left(text));
    }
    if code.len() < length {
        editor.notes.push(Note::changed(format!(
            "removed {} stack saves and restores from {}",
            length - code.len(),
            name()
        )));
    }
    unused.into_iter().for_each(|id| editor.remove(id));
    code.len() < length
}
