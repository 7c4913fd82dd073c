//! Cuts to functions, types, declarations and inputs, which pay once the code is small.

use super::reducer::{Change, Reducer};
use super::sweep::sweep_over;
use super::task::Interface;
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{CallGraph, Id, Module};
use crate::judge::Result;
use crate::passes::code::{DeclarationKind, declarations_of, promotable};
use crate::session::{
    CodeEdit, ExternalTools, FunctionTable, InlineTarget, Narrowing, Step, ToolSettings, apply_all,
};
use crate::workload::RunSettings;

/// Decorations that only inform or permit. spirv-val does not miss every other one that is needed.
const OPTIONAL_DECORATIONS: [&str; 10] = [
    "RelaxedPrecision",
    "Restrict",
    "NonReadable",
    "NonWritable",
    "NoSignedWrap",
    "NoUnsignedWrap",
    "UserSemantic",
    "UserTypeGOOGLE",
    "FuncParamAttr",
    "FPFastMathMode",
];

/// Without these, a wrong result may become a legal one, which only the interpreter would notice.
const FORBIDDING_DECORATIONS: [&str; 2] = ["NoContraction", "Invariant"];

/// Modes that spirv-val does not ask for, and on which no other instruction's meaning rests.
const OPTIONAL_MODES: [&str; 5] =
    ["EarlyFragmentTests", "DepthReplacing", "DepthGreater", "DepthLess", "DepthUnchanged"];

fn declared(module: &Module, op: Op) -> Vec<Id> {
    let all = module.globals.instructions().iter();
    all.filter(|it| it.is(op)).filter_map(|it| it.result()).collect()
}

pub fn variables(reducer: &mut Reducer) -> Result<()> {
    sweep_over(reducer, false, |reducer| {
        let all = promotable(&reducer.best.candidate.module);
        Ok(all.into_iter().map(|id| CodeEdit::PromoteVariables(vec![id])).collect())
    })
}

pub fn functions(reducer: &mut Reducer) -> Result<()> {
    let module = reducer.best.candidate.module.clone();
    let (graph, mut all) = (CallGraph::of(&module), reducer.change([]));
    let called = Vec::from_iter(
        graph.bottom_up().0.into_iter().filter(|&it| !graph.sites_of(it).is_empty()),
    );
    for &function in &called {
        all = all.map(|change| {
            match change.candidate.clone().then(CodeEdit::InlineInPlace(function)) {
                Some(candidate) => Change { candidate, ..change },
                None => change,
            }
        });
    }
    if called.len() > 1 {
        reducer.attempt(all)?;
    }
    for function in called {
        let edit = CodeEdit::InlineInPlace(function);
        if !reducer.attempt_edit(edit.clone())? && !reducer.refuted.contains(&edit) {
            let progress = reducer.progress;
            reducer.attempt(copying(reducer, function))?;
            if reducer.progress == progress && reducer.anchor.is_none() {
                reducer.refuted.insert(edit);
            }
        }
    }
    reducer.attempt_edit(CodeEdit::RemoveParameters).map(drop)
}

/// Inlines a function that has early returns or several calls.
fn copying(reducer: &Reducer, function: Id) -> Option<Change> {
    let mut change = reducer.change([]).filter(|it| it.candidate.twin.is_none())?;
    let module = &mut change.candidate.module;
    module.function(function)?;
    let callees = vec![FunctionTable::of(module).selector_for(function)];
    let step = Step::Inline(InlineTarget { callees, ..InlineTarget::default() });
    *module = apply_all(
        std::slice::from_ref(&step),
        module,
        &ExternalTools::new(ToolSettings::default()),
    )
    .ok()?
    .module;
    change.candidate.steps.push(step);
    Some(change)
}

pub fn types(reducer: &mut Reducer) -> Result<()> {
    if !reducer.may_change_results() {
        return Ok(());
    }
    sweep_over(reducer, true, |reducer| {
        let structures = private_types(reducer, Op::TypeStruct).into_iter();
        Ok(structures.map(|id| CodeEdit::RemoveMembers(vec![id])).collect())
    })?;
    sweep_over(reducer, true, |reducer| {
        let arrays = [Op::TypeArray, Op::TypeRuntimeArray].map(|op| private_types(reducer, op));
        Ok(arrays.concat().into_iter().map(|id| CodeEdit::RemoveMembers(vec![id])).collect())
    })?;
    for width in [4, 3, 2] {
        let globals = reducer.best.candidate.module.globals.clone();
        let mut types = private_types(reducer, Op::TypeVector);
        types.retain(|&id| globals.definition(id).is_some_and(|it| it.arg(1) == width));
        let choices = (0..width).map(|it| vec![it]).chain((width > 2).then(|| vec![0, 1]));
        if !types.is_empty() {
            for components in choices {
                let edit = CodeEdit::NarrowVectors(Narrowing { types: types.clone(), components });
                let change = if !reducer.refuted.contains(&edit) {
                    reducer.change([edit.clone()])
                } else {
                    None
                };
                if reducer.attempt(change.map(|it| it.with_own_run(reducer)))? {
                    break;
                }
                reducer.refuted.insert(edit);
            }
        }
    }
    Ok(())
}

/// The types of one kind that are no part of an interface that must stay.
fn private_types(reducer: &Reducer, op: Op) -> Vec<Id> {
    let module = &reducer.best.candidate.module;
    let is_private =
        |class| [StorageClass::Private as u32, StorageClass::Workgroup as u32].contains(&class);
    let variables = module
        .globals
        .instructions()
        .iter()
        .filter(|it| it.is_variable() && !is_private(it.arg(0)));
    let fixed: Vec<Id> = if reducer.owns_interface() {
        Vec::new()
    } else {
        variables.filter_map(|it| it.result_type()).collect()
    };
    let mut types = declared(module, op);
    types.retain(|&id| {
        !fixed.iter().any(|&it| module.globals.type_contains(it, true, |part| part == id))
    });
    types
}

fn is_optional(reducer: &Reducer, kind: DeclarationKind, name: &str) -> bool {
    let module = &reducer.best.candidate.module;
    let has = |test: &dyn Fn(Op) -> bool| module.instructions().any(|it| test(it.op()));
    match kind {
        DeclarationKind::EntryPoint => {
            let used = reducer.best.inputs.as_ref().map(|it| it.work().entry_point.as_str());
            reducer.owns_interface()
                && (used != Some(name) || reducer.task.interface == Interface::Unused)
        }
        DeclarationKind::Mode => reducer.owns_interface() && OPTIONAL_MODES.contains(&name),
        DeclarationKind::Decoration if FORBIDDING_DECORATIONS.contains(&name) => {
            reducer.may_change_results()
        }
        DeclarationKind::Decoration => OPTIONAL_DECORATIONS.contains(&name),
        // These say what a device must offer for images and descriptor arrays, unchecked.
        DeclarationKind::Capability if name.contains("Image") || name.contains("Indexing") => {
            !has(&|op| matches!(op, Op::TypeImage | Op::TypeArray))
        }
        DeclarationKind::Capability | DeclarationKind::Extension => reducer.task.is_validated,
    }
}

pub fn declarations(reducer: &mut Reducer) -> Result<()> {
    if reducer.owns_interface() && reducer.has_one_invocation() {
        // This drops the constant that states the size once more.
        reducer.attempt_edit(CodeEdit::SetWorkgroupSize([1; 3]))?;
    }
    // What spirv-val lets go is gathered first, so that one probe can serve for all.
    let mut spare = Vec::new();
    for declaration in declarations_of(&reducer.best.candidate.module) {
        if is_optional(reducer, declaration.0, &declaration.1) {
            spare.push(declaration);
            if !reducer.is_valid(reducer.change([CodeEdit::RemoveDeclarations(spare.clone())]))? {
                spare.pop();
            }
        }
    }
    sweep_over(reducer, true, |reducer| {
        let present = declarations_of(&reducer.best.candidate.module).into_iter();
        Ok(present
            .filter(|it| spare.contains(it))
            .map(|it| CodeEdit::RemoveDeclarations(vec![it]))
            .collect())
    })
}

/// Made-up values in place of given ones, and the smallest buffers and images.
pub fn inputs(reducer: &mut Reducer) -> Result<()> {
    if reducer.task.interface != Interface::Runner {
        return Ok(());
    }
    let with = |reducer: &Reducer, settings: RunSettings, forgets_inputs| {
        let is_same = reducer.best.candidate.run
            == Some(RunSettings { after_steps: true, ..settings.clone() });
        if is_same {
            return None;
        }
        let change = reducer.change([])?.growing();
        Some(Change { settings: Some(settings), forgets_inputs, ..change })
    };
    let may_shrink = reducer.may_change_results()
        && !declared(&reducer.best.candidate.module, Op::TypeRuntimeArray).is_empty();
    if may_shrink {
        for words in [1, 4, 16, 64, 256] {
            let settings =
                RunSettings { buffer_words: Some(words), ..reducer.best.settings.clone() };
            if reducer.attempt(with(reducer, settings, false))? {
                break;
            }
        }
    }
    let bare = RunSettings { bindings: Vec::new(), ..reducer.best.settings.clone() };
    let has_entries = bare != reducer.best.settings;
    if reducer.may_change_results()
        && !reducer.attempt(with(reducer, bare.clone(), true))?
        && has_entries
    {
        reducer.attempt(with(reducer, bare, false))?;
    }
    Ok(())
}
