//! Shrinks the run of two builds to the one invocation that goes wrong.

use super::pair::{Pair, Proposal, both};
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Index, Instruction};
use crate::judge::Result;
use crate::reduce::agreement::Computed;
use crate::reduce::behaviour::Path;
use crate::reduce::candidate::Candidate;
use crate::reduce::inputs::least_launch;
use crate::reduce::task::Interface;
use crate::session::CodeEdit;
use crate::workload::Launch;

pub fn keep_one_invocation(pair: &mut Pair) -> Result<()> {
    if pair.reducer.task.interface != Interface::Runner || pair.reducer.has_one_invocation() {
        return Ok(());
    }
    // The first invocation may be able to keep its own inputs.
    if pair.invocation == [0; 3] && launch_alone(pair, pair.builds())? {
        return Ok(());
    }
    let (paths, others) = pair.survey()?;
    let builds = [0, 1].map(|side| with_constant_inputs(pair, side, &paths[side], &others[side]));
    both(builds).map_or(Ok(()), |builds| launch_alone(pair, builds).map(drop))
}

fn launch_alone(pair: &mut Pair, mut builds: [Candidate; 2]) -> Result<bool> {
    if let Launch::GLCompute { .. } = pair.inputs.work().launch {
        match both(builds.map(|build| build.then(CodeEdit::SetWorkgroupSize([1; 3])))) {
            Some(resized) => builds = resized,
            None => return Ok(false),
        }
    }
    let settings = least_launch(&pair.reducer.best.settings, &pair.inputs, 1);
    pair.attempt(Proposal { settings: Some(settings), ..Proposal::of(builds) })
}

/// A build in which all that tells invocations apart has the value that it had in the wrong one.
/// A value that the other build lacks is left, since a constant would hide how it came about.
fn with_constant_inputs(
    pair: &Pair,
    side: usize,
    path: &Path,
    other: &Computed,
) -> Option<Candidate> {
    let build = pair.builds()[side].clone();
    let module = &build.module;
    let index = Index::of(module);
    let anchor = pair.anchor(side, module);
    let constant = |instruction: &Instruction| {
        let id = instruction.result()?;
        let value = path.value(id)?;
        let mut is_shared = value.iter().map(|&scalar| other.has_scalar(scalar));
        let class = module.globals.storage_class(index.type_of(instruction.id(0)));
        let may_be_constant = match (instruction.op(), class) {
            _ if anchor == Some(id) => false,
            // The other build may load only the components that it uses.
            (Op::Load, Some(StorageClass::Input)) => is_shared.any(|is_shared| is_shared),
            (Op::Load, Some(StorageClass::Workgroup)) => is_shared.all(|is_shared| is_shared),
            _ => instruction.effects().exchanges_values && is_shared.all(|is_shared| is_shared),
        };
        if may_be_constant { Some((id, value.to_vec())) } else { None }
    };
    let code = module.functions.iter().flat_map(|function| function.code());
    let values = code.filter_map(constant).collect();
    build.clone().then(CodeEdit::SetValue(values))
}
