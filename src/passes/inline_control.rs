//! `dont-inline`.

use super::{Note, Notes, Outcome, PassError};
use crate::ir::spirv::FunctionControl;
use crate::ir::{Editor, IdSet, Module};

/// Marks functions `DontInline`, which `inline-all` and spirv-opt honour.
pub fn dont_inline(module: &Module, functions: &IdSet) -> Result<Outcome, PassError> {
    let (mut editor, mut notes) = (Editor::new(module), Notes::on(module));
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
    notes.about(Note::changed, "marked DontInline", &marked);
    notes.finish(editor)
}
