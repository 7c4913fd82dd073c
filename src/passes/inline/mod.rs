//! `inline`, `inline-all` and `inline-opaque`.
//!
//! A callee is first reshaped into a [`template`] with one exit. Copies of it are then spliced
//! into the caller from the top down, so the work is in proportion to the result.
//!
//! A call that cannot be inlined legally stays, with a note that says why. Nothing is optimised
//! afterwards.

mod debug;
mod dominance;
mod draft;
mod inliner;
mod refusal;
mod sampled_images;
mod single_exit;
mod splice;
mod template;

use std::collections::VecDeque;

use super::{Outcome, PassError};
use crate::ir::{CallGraph, CallSite, Editor, Id, IdMap, IdSet, Module};
use inliner::Inliner;
pub use inliner::Selection;
use refusal::Refusals;
use template::Templates;

/// The most instructions that are spent on functions that nothing calls any more.
const DEAD_CODE_ALLOWANCE: u64 = 200_000;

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
    let mut changed = expand_callers(&mut inliner, callers, is_bulk, &sizes, &mut visited)?;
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
        changed.extend(expand_callers(
            &mut inliner,
            std::mem::take(&mut passed_over),
            false,
            &sizes,
            &mut visited,
        )?);
    }
    inliner.finish(&changed, &passed_over)
}

/// Returns the callers that changed. With `follow`, functions that stay called are done too.
fn expand_callers(
    inliner: &mut Inliner,
    callers: Vec<Id>,
    follow: bool,
    sizes: &IdMap<u64>,
    visited: &mut IdSet,
) -> Result<Vec<Id>, PassError> {
    let mut pending = VecDeque::from(callers);
    let mut changed = Vec::new();
    while let Some(caller) = pending.pop_front() {
        if !visited.insert(caller) {
            continue;
        }
        let Some(position) = inliner.graph.position(caller) else {
            continue;
        };
        inliner.check_growth(caller, inliner.growth_of(caller, false, sizes))?;
        let input = inliner.editor.input;
        if let Some(code) = splice::expand(inliner, &input.functions[position])? {
            inliner.editor.set_code(position, code);
            changed.push(caller);
        }
        if follow {
            pending.extend(inliner.editor.function(position).references());
        }
    }
    Ok(changed)
}
