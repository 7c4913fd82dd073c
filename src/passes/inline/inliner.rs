//! Which calls one pass inlines, and how far the module may grow.

use super::refusal::{Refusal, Refusals};
use super::template::Templates;
use crate::host::wording::counted;
use crate::ir::spirv::{FunctionControl, Op};
use crate::ir::{CallGraph, CallSite, Editor, Id, IdMap, IdSet, Instruction};
use crate::passes::{GROWTH_LIMIT, Note, Notes, Outcome, PassError, name_list};

/// Which calls to inline.
pub enum Selection<'a> {
    /// These calls, whatever the callee's inline control, but none of the calls that they bring in.
    Sites(&'a [CallSite]),
    /// These calls, and the calls that they bring in if those pass on one of the pointers.
    Passing {
        sites: &'a [CallSite],
        pointers: &'a IdSet,
    },
    /// Every call of these functions, whatever their inline control.
    Callees(&'a IdSet),
    All,
    Opaque,
}

/// The state of one pass, across its callers.
pub struct Inliner<'a> {
    pub editor: Editor<'a>,
    pub graph: CallGraph<'a>,
    pub selection: &'a Selection<'a>,
    pub named_calls: IdSet,
    pub opaque_functions: IdSet,
    pub recursive: IdSet,
    pub templates: Templates,
    pub refusals: Refusals,
    pub inlined_calls: usize,
    pub growth: u64,
}

impl<'a> Inliner<'a> {
    pub fn calls_in(&self, function: Id) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.graph
            .function(function)
            .into_iter()
            .flat_map(|it| it.body())
            .filter(|it| it.is(Op::FunctionCall))
    }

    /// `is_nested` says that the call came in with another inlined call.
    pub fn is_selected(&self, call: &Instruction, is_nested: bool) -> bool {
        match self.selection {
            Selection::Passing { pointers, .. } if is_nested => {
                call.ids_from(1).iter().any(|id| pointers.contains(id))
            }
            Selection::Sites(_) | Selection::Passing { .. } => {
                !is_nested && call.result().is_some_and(|id| self.named_calls.contains(&id))
            }
            Selection::Callees(callees) => callees.contains(&call.id(0)),
            Selection::All => true,
            Selection::Opaque => self.opaque_functions.contains(&call.id(0)),
        }
    }

    /// The reasons that do not depend on the callee's code or on the place of the call.
    pub fn check_policy(&self, callee: Id) -> Result<(), Refusal> {
        let function =
            self.graph.function(callee).filter(|it| it.has_body()).ok_or(Refusal::NoBody)?;
        let honours_control = matches!(self.selection, Selection::All | Selection::Opaque);
        if self.recursive.contains(&callee) {
            Err(Refusal::Recursive)
        } else if honours_control && function.control().contains(FunctionControl::DONT_INLINE) {
            Err(Refusal::DontInline)
        } else {
            Ok(())
        }
    }

    pub fn growth_of(&self, function: Id, is_nested: bool, sizes: &IdMap<u64>) -> u64 {
        let calls = self.calls_in(function).filter(|call| {
            self.is_selected(call, is_nested) && self.check_policy(call.id(0)).is_ok()
        });
        let size = |callee| {
            sizes
                .get(&callee)
                .copied()
                .or_else(|| Some(self.graph.function(callee)?.code().len() as u64))
        };
        calls.filter_map(|call| size(call.id(0))).fold(0, u64::saturating_add)
    }

    /// How many instructions a copy of each function brings, with the calls inside it inlined too.
    pub fn expanded_sizes(&self, bottom_up: &[Id]) -> IdMap<u64> {
        let mut sizes = IdMap::default();
        for function in bottom_up.iter().filter_map(|&id| self.graph.function(id)) {
            let size = self
                .growth_of(function.id(), true, &sizes)
                .saturating_add(function.code().len() as u64);
            sizes.insert(function.id(), size);
        }
        sizes
    }

    pub fn check_growth(&self, caller: Id, more: u64) -> Result<(), PassError> {
        if self.growth.saturating_add(more) > GROWTH_LIMIT {
            return Err(PassError::TooMuchGrowth(self.editor.globals.function_name(caller)));
        }
        Ok(self.editor.check_ids()?)
    }

    pub fn finish(self, changed: &[Id], passed_over: &[Id]) -> Result<Outcome, PassError> {
        let module = self.editor.input;
        let mut notes = Notes::on(module);
        if !changed.is_empty() {
            let text = format!(
                "inlined {} into {}",
                counted(self.inlined_calls, "call"),
                name_list(module, changed)
            );
            notes.push(Note::changed(text));
        }
        notes.extend(self.refusals.notes(module));
        let text = "left the calls inside dead functions, which remove-dead-functions deletes";
        notes.about(Note::left, text, passed_over);
        notes.finish(self.editor)
    }
}
