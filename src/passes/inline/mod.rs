//! `inline`, `inline-all` and `inline-opaque`.
//!
//! A callee is first reshaped into a [`template`] with one exit. Copies of it are then spliced
//! into the caller from the top down, so the work is in proportion to the result.

mod debug;
mod dominance;
mod refusal;
mod sampled_images;
mod single_exit;
mod splice;
mod template;

use std::collections::VecDeque;

use super::{GROWTH_LIMIT, Note, Notes, Outcome, PassError, name_list};
use crate::host::wording::counted;
use crate::ir::spirv::{FunctionControl, Op};
use crate::ir::{CallGraph, CallSite, Editor, Id, IdMap, IdSet, Instruction, Module};
use refusal::{Refusal, Refusals};
use template::Templates;

/// The most instructions that are spent on functions that nothing calls any more.
const DEAD_CODE_ALLOWANCE: u64 = 200_000;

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

pub fn inline_sites(module: &Module, sites: &[CallSite]) -> Result<Outcome, PassError> {
    inline(module, &Selection::Sites(sites))
}

/// Inlines the calls of many functions in one sweep. One that ends up dead keeps its own calls.
pub fn inline_callees(module: &Module, callees: &IdSet) -> Result<Outcome, PassError> {
    inline(module, &Selection::Callees(callees))
}

/// Inlines every call that an entry point or an export can reach.
pub fn inline_all(module: &Module) -> Result<Outcome, PassError> {
    inline(module, &Selection::All)
}

/// Inlines the calls that pass or return an image, a sampler or another handle.
pub fn inline_opaque(module: &Module) -> Result<Outcome, PassError> {
    inline(module, &Selection::Opaque)
}

/// The state of one pass, across its callers.
struct Inliner<'a> {
    editor: Editor<'a>,
    graph: CallGraph<'a>,
    selection: &'a Selection<'a>,
    named_calls: IdSet,
    opaque_functions: IdSet,
    recursive: IdSet,
    templates: Templates,
    refusals: Refusals,
    inlined_calls: usize,
    growth: u64,
}

pub fn inline(module: &Module, selection: &Selection) -> Result<Outcome, PassError> {
    let graph = CallGraph::of(module);
    let (sites, is_bulk) = match selection {
        Selection::Sites(sites) | Selection::Passing { sites, .. } => (*sites, false),
        Selection::Callees(_) | Selection::All | Selection::Opaque => (&[][..], true),
    };
    let (bottom_up, recursive) = if matches!(selection, Selection::Sites(_)) {
        Default::default()
    } else {
        graph.bottom_up()
    };
    let is_opaque =
        |id: &Id| graph.function(*id).is_some_and(|it| module.globals.has_opaque_signature(it));
    let opaque_functions = bottom_up.iter().copied().filter(is_opaque).collect();
    let mut callers =
        if is_bulk { graph.roots() } else { sites.iter().map(|site| site.caller).collect() };
    if let Selection::Callees(callees) = selection {
        callers
            .extend(module.functions.iter().map(|it| it.id()).filter(|id| !callees.contains(id)));
    }
    let mut inliner = Inliner {
        editor: Editor::new(module),
        graph,
        selection,
        named_calls: sites.iter().map(|site| site.call).collect(),
        opaque_functions,
        recursive,
        templates: Templates::new(&module.globals),
        refusals: Refusals::default(),
        inlined_calls: 0,
        growth: 0,
    };
    let sizes = inliner.expanded_sizes(&bottom_up);
    let mut visited = IdSet::default();
    let mut changed = inliner.expand_callers(callers, is_bulk, &sizes, &mut visited)?;
    let mut passed_over = Vec::new();
    if is_bulk {
        let has_work = |id: &Id| {
            !visited.contains(id)
                && inliner.calls_in(*id).any(|call| inliner.is_selected(call, false))
        };
        passed_over = module.functions.iter().map(|it| it.id()).filter(has_work).collect();
    }
    // Legalisation wants no opaque call anywhere, which is cheap to grant unless the chains are
    // deep.
    let dead_growth = passed_over
        .iter()
        .map(|&id| inliner.growth_of(id, false, &sizes))
        .fold(0, u64::saturating_add);
    if matches!(selection, Selection::Opaque) && dead_growth <= DEAD_CODE_ALLOWANCE {
        changed.extend(inliner.expand_callers(
            std::mem::take(&mut passed_over),
            false,
            &sizes,
            &mut visited,
        )?);
    }
    inliner.finish(&changed, &passed_over)
}

impl<'a> Inliner<'a> {
    fn calls_in(&self, function: Id) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.graph
            .function(function)
            .into_iter()
            .flat_map(|it| it.body())
            .filter(|it| it.is(Op::FunctionCall))
    }

    /// `is_nested` says that the call came in with another inlined call.
    fn is_selected(&self, call: &Instruction, is_nested: bool) -> bool {
        match self.selection {
            Selection::Passing { pointers, .. } if is_nested => {
                call.args_from(1).iter().any(|id| pointers.contains(id))
            }
            Selection::Sites(_) | Selection::Passing { .. } => {
                !is_nested && call.result().is_some_and(|id| self.named_calls.contains(&id))
            }
            Selection::Callees(callees) => callees.contains(&call.arg(0)),
            Selection::All => true,
            Selection::Opaque => self.opaque_functions.contains(&call.arg(0)),
        }
    }

    /// The reasons that do not depend on the callee's code or on the place of the call.
    fn check_policy(&self, callee: Id) -> Result<(), Refusal> {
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

    fn growth_of(&self, function: Id, is_nested: bool, sizes: &IdMap<u64>) -> u64 {
        let calls = self.calls_in(function).filter(|call| {
            self.is_selected(call, is_nested) && self.check_policy(call.arg(0)).is_ok()
        });
        let size = |callee| {
            sizes
                .get(&callee)
                .copied()
                .or_else(|| Some(self.graph.function(callee)?.code().len() as u64))
        };
        calls.filter_map(|call| size(call.arg(0))).fold(0, u64::saturating_add)
    }

    /// How many instructions a copy of each function brings, with the calls inside it inlined too.
    fn expanded_sizes(&self, bottom_up: &[Id]) -> IdMap<u64> {
        let mut sizes = IdMap::default();
        for function in bottom_up.iter().filter_map(|&id| self.graph.function(id)) {
            let size = self
                .growth_of(function.id(), true, &sizes)
                .saturating_add(function.code().len() as u64);
            sizes.insert(function.id(), size);
        }
        sizes
    }

    fn check_growth(&self, caller: Id, more: u64) -> Result<(), PassError> {
        if self.growth.saturating_add(more) > GROWTH_LIMIT {
            return Err(PassError::TooMuchGrowth(self.editor.globals.function_name(caller)));
        }
        Ok(self.editor.check_ids()?)
    }

    /// Returns the callers that changed. With `follow`, functions that stay called are done too.
    fn expand_callers(
        &mut self,
        callers: Vec<Id>,
        follow: bool,
        sizes: &IdMap<u64>,
        visited: &mut IdSet,
    ) -> Result<Vec<Id>, PassError> {
        let mut pending = VecDeque::from(callers);
        let mut changed = Vec::new();
        while let Some(caller) = pending.pop_front() {
            let Some(position) = self.graph.position(caller).filter(|_| visited.insert(caller))
            else {
                continue;
            };
            self.check_growth(caller, self.growth_of(caller, false, sizes))?;
            let input = self.editor.input;
            if let Some(code) = splice::expand(self, &input.functions[position])? {
                self.editor.set_code(position, code);
                changed.push(caller);
            }
            if follow {
                pending.extend(self.editor.function(position).references());
            }
        }
        Ok(changed)
    }

    fn finish(self, changed: &[Id], passed_over: &[Id]) -> Result<Outcome, PassError> {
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
