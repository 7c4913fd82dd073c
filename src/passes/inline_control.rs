//! `dont-inline`.

use super::editor::Editor;
use super::{Note, Outcome, PassError};
use crate::ir::spirv::FunctionControl;
use crate::ir::{IdSet, Module};

/// Marks functions `DontInline`, which `inline-all` and spirv-opt honour.
pub fn dont_inline(module: &Module, functions: &IdSet) -> Result<Outcome, PassError> {
    let mut editor = Editor::new(module);
    let mut marked = Vec::new();
    for (position, function) in module.functions.iter().enumerate() {
        let control =
            function.control().difference(FunctionControl::INLINE) | FunctionControl::DONT_INLINE;
        if functions.contains(&function.id()) && control != function.control() {
            let mut code = function.code().to_vec();
            code[0].set_arg(0, control.bits());
            editor.set_code(position, code);
            marked.push(function.id());
        }
    }
    editor.note_about(Note::changed, "marked DontInline", &marked);
    editor.finish()
}
