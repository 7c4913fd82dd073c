//! `hoist-variables`, after DXC's HLPreprocess.

use super::variables::{
    add_variables, end_of_variables, is_variable_length_array, split_initializer,
};
use super::{Note, Notes, Outcome, PassError};
use crate::host::wording::counted;
use crate::ir::spirv::Op;
use crate::ir::{Editor, Function, Globals, IdSet, Index, Instruction, Module};

/// Moves variables to the start of their function, and drops stack saves and restores.
pub fn hoist_variables(module: &Module) -> Result<Outcome, PassError> {
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
    for (position, function) in module.functions.iter().enumerate() {
        let mut code = function.code().to_vec();
        let moved = move_variables(&module.globals, &mut notes, function, &mut code);
        if drop_stack_marks(&mut editor, &mut notes, function, &mut code) || moved {
            editor.set_code(position, code);
        }
    }
    notes.finish(editor)
}

fn move_variables(
    globals: &Globals,
    notes: &mut Notes,
    function: &Function,
    code: &mut Vec<Instruction>,
) -> bool {
    let mut variables = Vec::new();
    for instruction in code.split_off(end_of_variables(code)) {
        if instruction.is_variable() {
            let (variable, store) = split_initializer(globals, &instruction);
            variables.push(variable);
            code.extend(store);
        } else {
            code.push(instruction);
        }
    }
    let count = variables.len();
    if count > 0 {
        add_variables(code, variables);
        let name = globals.function_name(function.id());
        notes.push(Note::changed(format!(
            "moved {} to the entry block of {name}",
            counted(count, "variable")
        )));
    }
    count > 0
}

fn drop_stack_marks(
    editor: &mut Editor,
    notes: &mut Notes,
    function: &Function,
    code: &mut Vec<Instruction>,
) -> bool {
    let globals = editor.globals;
    let name = || globals.function_name(function.id());
    if code.iter().any(is_variable_length_array) {
        let reason = "it cannot move above its length, and without its stack saves and restores a \
                      loop would leak stack";
        notes.push(Note::left(format!("left a variable-length array in {}: {reason}", name())));
        return false;
    }
    let length = code.len();
    let index = std::cell::LazyCell::new(|| Index::of_function(globals, function));
    let is_restore = |it: &Instruction| it.is(Op::RestoreMemoryINTEL);
    let saved = code.iter().filter(|it| it.is(Op::SaveMemoryINTEL)).filter_map(Instruction::result);
    let saves = saved.clone().count();
    let unused: IdSet =
        saved.filter(|&id| index.users(id).iter().all(|it| is_restore(it))).collect();
    code.retain(|it| !is_restore(it) && it.result().is_none_or(|id| !unused.contains(&id)));
    if unused.len() < saves {
        let text = format!(
            "left {} in {}: the saved pointer is still used",
            counted(saves - unused.len(), "stack save"),
            name()
        );
        notes.push(Note::left(text));
    }
    if code.len() < length {
        notes.push(Note::changed(format!(
            "removed {} stack saves and restores from {}",
            length - code.len(),
            name()
        )));
    }
    for id in unused {
        editor.remove(id);
    }
    code.len() < length
}
