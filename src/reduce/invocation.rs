//! Shrinks the run to the one invocation that goes wrong.

use super::inputs::{Loaded, least_launch};
use super::reducer::{Change, Reducer};
use super::task::Interface;
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Id, Index, Instruction, Module};
use crate::judge::Result;
use crate::passes::code::{Literal, components, free_binding, scalar_types};
use crate::session::{CodeEdit, LoadedValues};
use crate::workload::Launch;

/// Makes some values come from a buffer, which holds what they were in the wrong invocation.
pub fn loading(reducer: &Reducer, ids: Vec<Id>) -> Result<Option<Change>> {
    let (module, path) = (&reducer.best.candidate.module, reducer.path()?);
    let (index, mut values) = (Index::of(module), Vec::new());
    for &id in &ids {
        let count = scalar_types(&module.globals, index.type_of(id)).map_or(1, |it| it.len());
        values.extend(path.value(id).map_or(vec![Literal::ONE; count], <[_]>::to_vec));
    }
    // A binding that was the user's until lately may still have their entry in the settings.
    let is_named =
        |binding| reducer.best.settings.bindings.iter().any(|it| it.binding == Some(binding));
    let fresh = free_binding(&module.globals, is_named);
    let load = |binding| {
        let change =
            reducer.change([CodeEdit::LoadValue(LoadedValues { ids: ids.clone(), binding })])?;
        Some(Change { loaded: Some(Loaded { binding, values: values.clone() }), ..change })
    };
    Ok(reducer.best.buffer.and_then(load).or_else(|| load(fresh)))
}

/// Whether a result depends on which invocation computes it, or on the others.
fn tells_invocations_apart(module: &Module, index: &Index, instruction: &Instruction) -> bool {
    let class = module.globals.storage_class(index.type_of(instruction.id(0)));
    instruction.is(Op::Load) && matches!(class, Some(StorageClass::Input | StorageClass::Workgroup))
        || instruction.effects().exchanges_values && !instruction.effects().reads_memory
}

/// Adds a launch of `side` invocations, or of that many pixels each way.
fn launching(reducer: &Reducer, mut change: Change, side: u32) -> Option<Change> {
    let inputs = reducer.best.inputs.as_ref()?;
    let launch = inputs.work_for(&change.candidate.module).ok()?.launch;
    let is_run = reducer.task.interface == Interface::Runner;
    if let Launch::GLCompute { .. } = launch {
        change.candidate = change.candidate.then(CodeEdit::SetWorkgroupSize([side, 1, 1]))?;
    }
    let settings = is_run.then(|| least_launch(&reducer.best.settings, inputs, side));
    (launch.invocations() > u64::from(side * side)).then(|| Change { settings, ..change.growing() })
}

pub fn keep_one(reducer: &mut Reducer) -> Result<()> {
    let module = reducer.best.candidate.module.clone();
    let is_shared =
        |it: &Instruction| it.is_variable() && it.arg(0) == StorageClass::Workgroup as u32;
    if !reducer.owns_interface()
        || reducer.has_one_invocation()
        || !reducer.may_change_results() && module.globals.instructions().iter().any(is_shared)
    {
        return Ok(());
    }
    let plain = |reducer: &Reducer, side| launching(reducer, reducer.change([])?, side);
    // The first invocation is the simplest to keep, since its inputs can stay as they are.
    let is_first = reducer.invocation() == [0; 3];
    if (is_first || reducer.task.interface == Interface::Unused)
        && reducer.attempt(plain(reducer, 1))?
    {
        return Ok(());
    }
    let (index, path) = (Index::of(&module), reducer.path()?);
    let code = module.functions.iter().flat_map(|it| it.code());
    let own = code.filter(|it| tells_invocations_apart(&module, &index, it)).filter_map(|it| {
        components(&module.globals, it.result_type()?)?;
        it.result().filter(|&id| path.value(id).is_some())
    });
    let own: Vec<Id> = own.collect();
    if !own.is_empty() {
        let pinned = loading(reducer, own)?.and_then(|change| launching(reducer, change, 1));
        if reducer.attempt(pinned)? {
            return Ok(());
        }
    }
    for side in [1, 2, 8].into_iter().skip(is_first.into()) {
        if reducer.attempt(plain(reducer, side))? {
            break;
        }
    }
    Ok(())
}
