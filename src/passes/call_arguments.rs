//! `fix-call-args`, after SPIRV-Tools' FixFuncCallArguments.
//!
//! A shader may pass only whole variables by pointer. A part of a local goes through a temporary;
//! where a copy could change the result, the call is inlined instead.

use super::inline::{self, Selection};
use super::pointers::{Accesses, base_pointer};
use super::variables::{add_variables, local_variable};
use super::{Note, Notes, Outcome, PassError};
use crate::host::wording::counted;
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{
    CallGraph, CallSite, Editor, Function, Globals, Id, IdMap, IdSet, Index, Instruction, Module,
    words,
};

enum Remedy {
    /// For each argument that needs a temporary: its index, and whether to write it back.
    Copy(Vec<(usize, bool)>),
    Inline {
        reason: &'static str,
        arguments: Vec<Id>,
    },
}

pub fn fix_call_args(input: &Module) -> Result<Outcome, PassError> {
    let mut outcome = Outcome { module: input.clone(), notes: Vec::new() };
    let mut tried = IdSet::default();
    let mut inlined_callees = IdSet::default();
    // Inlining can bring in calls that need fixing themselves.
    let remedies = loop {
        let remedies = diagnose(&outcome.module);
        let (mut sites, mut pointers) = (Vec::new(), IdSet::default());
        for (site, remedy) in &remedies {
            if let Remedy::Inline { reason, arguments } = remedy
                && tried.insert(site.call)
            {
                let name = |id| input.globals.function_name(id);
                outcome.notes.push(Note::changed(format!(
                    "the call %{} of {} in {} needs inlining: {reason}",
                    site.call,
                    name(site.callee),
                    name(site.caller)
                )));
                sites.push(*site);
                pointers.extend(arguments);
            }
        }
        if sites.is_empty() {
            break remedies;
        }
        inlined_callees.extend(sites.iter().map(|site| site.callee));
        let next = inline::inline(
            &outcome.module,
            &Selection::Passing { sites: &sites, pointers: &pointers },
        )?;
        outcome.module = next.module;
        outcome.notes.extend(next.notes);
    };
    let mut editor = Editor::new(&outcome.module);
    let mut notes = Notes::on(&outcome.module);
    notes.extend(outcome.notes);
    add_temporaries(&mut editor, &mut notes, remedies);
    remove_spent_callees(&mut editor, &mut notes, inlined_callees);
    notes.finish(editor)
}

fn diagnose(module: &Module) -> Vec<(CallSite, Remedy)> {
    let graph = CallGraph::of(module);
    let accesses =
        Accesses::below(&module.globals, &graph, module.functions.iter().map(|it| it.id()));
    let mut remedies = Vec::new();
    for function in module.functions.iter().filter(|it| !it.calls().is_empty()) {
        let caller = Caller::of(&module.globals, function);
        for call in function.body().iter().filter(|it| it.is(Op::FunctionCall)) {
            let site =
                CallSite { caller: function.id(), callee: call.id(0), call: call.result_id() };
            remedies.extend(caller.remedy(call, &accesses).map(|remedy| (site, remedy)));
        }
    }
    remedies
}

/// The function whose calls are examined.
struct Caller<'a> {
    globals: &'a Globals,
    index: Index<'a>,
    length: usize,
}

impl<'a> Caller<'a> {
    fn of(globals: &'a Globals, function: &'a Function) -> Self {
        Self {
            globals,
            index: Index::of_function(globals, function),
            length: function.code().len(),
        }
    }

    fn is_legal(&self, argument: Id) -> bool {
        use StorageClass::*;
        let pointer_type = self.index.type_of(argument);
        let is_whole = || {
            self.index
                .definition(argument)
                .is_some_and(|it| it.is_variable() || it.is(Op::FunctionParameter))
        };
        match self.globals.storage_class(pointer_type) {
            _ if !self.globals.is_logical_pointer(pointer_type)
                || self.globals.is_variable_pointer(pointer_type) =>
            {
                true
            }
            Some(UniformConstant) => true,
            Some(Function | Private | Workgroup | AtomicCounter | TileAttachmentQCOM) => is_whole(),
            _ => false,
        }
    }

    fn remedy(&self, call: &Instruction, accesses: &Accesses) -> Option<Remedy> {
        let arguments = call.ids_from(1);
        let access = |index| accesses.parameter(call.id(0), index);
        let illegal: Vec<usize> =
            (0..arguments.len()).filter(|&index| !self.is_legal(arguments[index])).collect();
        let obstacle = |&index: &usize| {
            let pointer_type = self.index.type_of(arguments[index]);
            let conflicts = |other: usize| {
                other != index
                    && (access(index).written || access(other).written)
                    && self.may_overlap(arguments[index], arguments[other])
            };
            if self.globals.storage_class(pointer_type) != Some(StorageClass::Function) {
                Some(
                    "an argument points outside the function's own memory, which a copy cannot \
                     stand for",
                )
            } else if self
                .globals
                .pointee(pointer_type)
                .is_none_or(|pointee| self.globals.is_opaque(pointee))
            {
                Some("an argument points to something that cannot be copied")
            } else if access(index).needs_address {
                Some("the callee depends on an argument's address")
            } else {
                (0..arguments.len())
                    .any(conflicts)
                    .then_some("two arguments may overlap, and one is written")
            }
        };
        match illegal.iter().find_map(obstacle) {
            _ if illegal.is_empty() => None,
            Some(reason) => Some(Remedy::Inline {
                reason,
                arguments: illegal.iter().map(|&index| arguments[index]).collect(),
            }),
            None => Some(Remedy::Copy(
                illegal.into_iter().map(|index| (index, access(index).written)).collect(),
            )),
        }
    }

    /// The pointer that a chain starts from, and its indices from there, if they can be followed.
    fn path(&self, mut pointer: Id) -> Option<(&'a Instruction, Vec<Id>)> {
        let mut indices = Vec::new();
        // Bounded, because an invalid module can define a pointer from itself.
        for _ in 0..=self.length {
            let definition = self.index.definition(pointer)?;
            match definition.op() {
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                    indices.extend(definition.ids_from(1).iter().rev())
                }
                Op::Variable | Op::FunctionParameter => {
                    return Some((definition, indices.into_iter().rev().collect()));
                }
                _ => return None,
            }
            pointer = base_pointer(definition)?;
        }
        None
    }

    fn may_overlap(&self, first: Id, second: Id) -> bool {
        if self.globals.storage_class(self.index.type_of(second)) != Some(StorageClass::Function) {
            return false;
        }
        let (Some((first_root, first_path)), Some((second_root, second_path))) =
            (self.path(first), self.path(second))
        else {
            return true;
        };
        if first_root != second_root {
            // Our own caller may have passed one variable twice.
            return first_root.is(Op::FunctionParameter) && second_root.is(Op::FunctionParameter);
        }
        let constant = |&index: &Id| {
            if self.globals.op_of(index) != Op::SpecConstant {
                self.globals.integer_value(index)
            } else {
                None
            }
        };
        !first_path
            .iter()
            .map(constant)
            .zip(second_path.iter().map(constant))
            .any(|pair| matches!(pair, (Some(a), Some(b)) if a != b))
    }
}

fn add_temporaries(editor: &mut Editor, notes: &mut Notes, remedies: Vec<(CallSite, Remedy)>) {
    let copies: IdMap<Vec<(usize, bool)>> = remedies
        .into_iter()
        .filter_map(|(site, remedy)| {
            if let Remedy::Copy(arguments) = remedy { Some((site.call, arguments)) } else { None }
        })
        .collect();
    for (position, function) in editor.input.functions.iter().enumerate() {
        if !function.calls().iter().any(|call| copies.contains_key(&call.id)) {
            continue;
        }
        let caller = Caller::of(editor.globals, function);
        let (mut code, mut temporaries) = (Vec::new(), Vec::new());
        for instruction in function.code() {
            let (mut call, mut write_backs) = (instruction.clone(), Vec::new());
            for &(index, is_written) in
                instruction.result().and_then(|id| copies.get(&id)).into_iter().flatten()
            {
                let argument = call.id(index + 1);
                let (pointer_type, temporary) = (caller.index.type_of(argument), editor.fresh_id());
                let pointee = editor.globals.pointee(pointer_type).unwrap_or(Id::INVALID);
                let mut copy = |from, to| {
                    let value = editor.fresh_id();
                    [
                        Instruction::new(Op::Load, &words![pointee, value, from]),
                        Instruction::new(Op::Store, &words![to, value]),
                    ]
                };
                code.extend(copy(argument, temporary));
                if is_written {
                    write_backs.extend(copy(temporary, argument));
                }
                temporaries.push(local_variable(pointer_type, temporary));
                call.set_id(index + 1, temporary);
            }
            code.push(call);
            code.extend(write_backs);
        }
        let name = editor.globals.function_name(function.id());
        notes.push(Note::changed(format!(
            "passed {} through a temporary in {name}",
            counted(temporaries.len(), "argument")
        )));
        add_variables(&mut code, temporaries);
        editor.set_code(position, code);
    }
}

/// A callee's parameter types can be illegal in themselves, so it goes with its last call.
fn remove_spent_callees(editor: &mut Editor, notes: &mut Notes, inlined: IdSet) {
    let graph = CallGraph::of(editor.input);
    let candidates = graph.reachable(inlined);
    let ids = || editor.input.functions.iter().map(|it| it.id());
    let needed = graph.reachable(ids().filter(|id| !candidates.contains(id)).chain(graph.roots()));
    let spent: Vec<Id> = ids().filter(|id| !needed.contains(id)).collect();
    for &id in spent.iter() {
        editor.remove(id);
    }
    notes.about(Note::changed, "removed callees that are no longer called", &spent);
}
