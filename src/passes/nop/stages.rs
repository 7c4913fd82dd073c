//! What task and mesh shaders must still do when stubbed. spirv-val does not check it.

use crate::ir::spirv::{ExecutionModel, Op, StorageClass};
use crate::ir::{CallGraph, Editor, Flow, Function, Id, IdMap, IdSet, Instruction, Module, words};

pub struct StageDuties {
    /// The functions that end a task shader, each with its entry point's payload.
    launchers: IdMap<Option<Id>>,
    mesh_entry_points: IdSet,
}

impl StageDuties {
    pub fn of(module: &Module, graph: &CallGraph) -> Self {
        let globals = &module.globals;
        let of_stage = |model| globals.entry_points().iter().filter(move |entry| entry.is(model));
        let mut launchers = IdMap::default();
        if of_stage(ExecutionModel::TaskEXT).next().is_some() {
            for function in graph.bottom_up().0.into_iter().filter_map(|id| graph.function(id)) {
                launchers.extend(
                    always_launches(function, &launchers).map(|payload| (function.id(), payload)),
                );
            }
        }
        let is_payload = |id: &Id| {
            globals
                .definition(*id)
                .is_some_and(|it| it.arg(0) == StorageClass::TaskPayloadWorkgroupEXT as u32)
        };
        launchers.extend(
            of_stage(ExecutionModel::TaskEXT)
                .map(|entry| (entry.function, entry.interface.iter().copied().find(is_payload))),
        );
        Self {
            launchers,
            mesh_entry_points: of_stage(ExecutionModel::MeshEXT)
                .map(|entry| entry.function)
                .collect(),
        }
    }

    /// How a stub must end, if a plain return will not do.
    pub fn ending(&self, editor: &mut Editor, function: Id) -> Option<Vec<Instruction>> {
        if let Some(payload) = self.launchers.get(&function) {
            let counts = [editor.uint(0); 3];
            return Some(vec![Instruction::new(Op::EmitMeshTasksEXT, &words![counts, payload])]);
        }
        self.mesh_entry_points.contains(&function).then(|| {
            vec![
                Instruction::new(Op::SetMeshOutputsEXT, &words![[editor.uint(0); 2]]),
                Instruction::new(Op::Return, &[]),
            ]
        })
    }
}

/// The payload, if every way through a function ends in `OpEmitMeshTasksEXT`.
fn always_launches(function: &Function, launchers: &IdMap<Option<Id>>) -> Option<Option<Id>> {
    let body = function.body();
    let launch_in = |code: &[Instruction]| {
        code.iter().find_map(|instruction| match instruction.op() {
            Op::EmitMeshTasksEXT => Some(instruction.ids().get(3).copied()),
            Op::FunctionCall => launchers.get(&instruction.id(0)).copied(),
            _ => None,
        })
    };
    let flow = Flow::of(body);
    let reached = flow.reachable(|block| launch_in(&body[block.code.clone()]).is_some());
    let mut launch = None;
    for (block, _) in flow.blocks.iter().zip(reached).filter(|&(_, is_reached)| is_reached) {
        match launch_in(&body[block.code.clone()]) {
            None if body[block.code.end - 1].is_return() => return None,
            found => launch = launch.or(found),
        }
    }
    launch
}
