//! Puts a stand-in where a result, a call or an import was, to see what a bug depends on.

use super::{Outcome, PassError, Stub, nop};
use crate::ir::spirv::{FunctionControl, Op};
use crate::ir::{Editor, Id, IdMap, IdSet, Instruction, Module, words};

/// Sends a function's result through a call that cannot be inlined, which hides it from an
/// optimiser and changes nothing else. `None` if there is no plain result to hide.
pub fn hide_result(module: &Module, function: Id) -> Result<Option<Module>, PassError> {
    let mut editor = Editor::new(module);
    let Some(position) = module.functions.iter().position(|it| it.id() == function) else {
        return Ok(None);
    };
    let (original, globals) = (&module.functions[position], editor.globals);
    let type_id = original.return_type();
    if !original.has_body()
        || globals.op_of(type_id) == Op::TypeVoid
        || globals.is_opaque(type_id)
        || globals.is_logical_pointer(type_id)
    {
        return Ok(None);
    }
    let signature = editor.intern(Op::TypeFunction, None, &words![type_id, type_id]);
    let [identity, parameter, label] = [(); 3].map(|()| editor.fresh_id());
    editor.add_function(vec![
        Instruction::new(
            Op::Function,
            &words![type_id, identity, FunctionControl::DONT_INLINE.bits(), signature],
        ),
        Instruction::new(Op::FunctionParameter, &words![type_id, parameter]),
        Instruction::new(Op::Label, &words![label]),
        Instruction::new(Op::ReturnValue, &words![parameter]),
        Instruction::new(Op::FunctionEnd, &[]),
    ]);
    let mut code = Vec::new();
    for mut instruction in original.code().iter().cloned() {
        if instruction.is(Op::ReturnValue) {
            let hidden = editor.fresh_id();
            code.push(Instruction::new(
                Op::FunctionCall,
                &words![type_id, hidden, identity, instruction.id(0)],
            ));
            instruction.set_id(0, hidden);
        }
        code.push(instruction);
    }
    editor.set_code(position, code);
    Ok(Some(editor.finish()?))
}

/// Makes some calls of a function go to a stub, while its other calls stay.
pub fn stub_calls(
    module: &Module,
    callee: Id,
    calls: &IdSet,
    stub: Stub,
) -> Result<Outcome, PassError> {
    let mut editor = Editor::new(module);
    if calls.is_empty() {
        return Ok(Outcome { module: module.clone(), notes: Vec::new() });
    }
    let Some(original) = module.function(callee) else {
        return Ok(Outcome { module: module.clone(), notes: Vec::new() });
    };
    // The twin starts as a full copy, from which `nop` learns what it writes.
    let semantic = || original.code().iter().filter(|it| !it.is_non_semantic());
    let ids: IdMap<Id> =
        semantic().filter_map(Instruction::result).map(|id| (id, editor.fresh_id())).collect();
    let mut code: Vec<Instruction> = semantic().cloned().collect();
    for instruction in code.iter_mut() {
        instruction.map_ids(|id| ids.get(&id).copied().unwrap_or(id));
    }
    for parameter in original.parameters().filter_map(Instruction::result) {
        editor.copy_decorations(parameter, ids[&parameter]);
    }
    editor.add_function(code);
    let twin = ids.get(&callee).copied().unwrap_or(callee);
    let is_chosen = |id| calls.contains(&id);
    for (position, caller) in module
        .functions
        .iter()
        .enumerate()
        .filter(|(_, it)| it.calls().iter().any(|call| is_chosen(call.id)))
    {
        let mut code = caller.code().to_vec();
        code.iter_mut()
            .filter(|it| it.result().is_some_and(is_chosen))
            .for_each(|call| call.set_id(0, twin));
        editor.set_code(position, code);
    }
    nop(&editor.finish()?, &IdSet::from_iter([twin]), stub)
}

/// Turns imported functions into stubs that the module defines itself.
pub fn define_imports(module: &Module, imports: &IdSet, stub: Stub) -> Result<Outcome, PassError> {
    let mut editor = Editor::new(module);
    for (position, _) in module.globals.linked().filter(|(_, id)| imports.contains(id)) {
        editor.set_global(position, Vec::new());
    }
    for (position, import) in
        module.functions.iter().enumerate().filter(|(_, it)| imports.contains(&it.id()))
    {
        let body = [
            Instruction::new(Op::Label, &words![editor.fresh_id()]),
            Instruction::new(Op::Unreachable, &[]),
            Instruction::new(Op::FunctionEnd, &[]),
        ];
        editor.set_code(position, [import.signature(), &body].concat());
    }
    let mut defined = nop(&editor.finish()?, imports, stub)?;
    // Declarations must come before definitions.
    defined.module.functions.sort_by_key(|function| function.has_body());
    Ok(defined)
}
