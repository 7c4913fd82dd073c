//! Which edits are safe by construction, for a module that the interpreter cannot check.

use super::agreement::Difference;
use super::reducer::Reducer;
use crate::ir::spirv::StorageClass;
use crate::ir::{Index, Module};
use crate::passes::code::{Dependence, Node, is_output};

/// Says what may be edited in the best module so far.
pub struct Safety {
    /// For each instruction, whether another result or effect could make something undefined, or
    /// hide how two builds differ. `None` if the interpreter would notice the former.
    is_relied_on: Option<Vec<bool>>,
}

impl Safety {
    pub fn of(reducer: &Reducer, dependence: &Dependence) -> Self {
        let all = 0..dependence.instructions.len();
        let is_relied_on = if reducer.task.must_compute_the_same {
            Some(vec![true; all.len()])
        } else if let Some(other) = reducer.task.other_build {
            let module = &reducer.best.candidate.module;
            let differing = |path| Difference::of(module, dependence, path, other).is_differing;
            Some(reducer.path().map_or_else(|_| vec![true; all.len()], differing))
        } else {
            let partial =
                all.filter(|&node| !dependence.instructions[node].1.is_defined_for_all_operands());
            let operands = partial.flat_map(|node| dependence.inputs(node)).copied();
            (!reducer.may_change_results()).then(|| dependence.slice(operands))
        };
        Self { is_relied_on }
    }

    /// Whether a result may be replaced by any other of its type.
    pub fn may_change(&self, node: Node) -> bool {
        self.is_relied_on.as_ref().is_none_or(|it| !it[node])
    }
}

/// The stores to outputs, each with whether it may go. An output variable that stays in the
/// interface must still be written, and so must every part of one that cannot be checked.
pub fn outputs(reducer: &Reducer, module: &Module, dependence: &Dependence) -> Vec<(Node, bool)> {
    let (safety, index) = (Safety::of(reducer, dependence), Index::of(module));
    let may_go = |node: Node| {
        let pointer = dependence.instructions[node].1.id(0);
        let is_staged =
            module.globals.storage_class(index.type_of(pointer)) == Some(StorageClass::Output);
        let is_sole = module.globals.definition(pointer).is_some()
            && dependence.writers_of(pointer).len() == 1;
        safety.may_change(node)
            && (!is_staged || reducer.owns_interface() && (reducer.may_change_results() || is_sole))
    };
    let stores =
        dependence.effects().into_iter().filter(|&it| is_output(dependence.instructions[it].1));
    stores.map(|node| (node, may_go(node))).collect()
}
