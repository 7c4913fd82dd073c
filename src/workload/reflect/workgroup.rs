//! The size and the shared memory of a compute shader's workgroup.

use super::variable::number;
use super::{Variable, scalar_type, stated_size};
use crate::ir::spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use crate::ir::{Globals, Id, IdMap, IdSet};
use crate::workload::error::{Result, refused};

pub fn workgroup_size(globals: &Globals, entry: Id) -> Result<[u32; 3]> {
    let from_ids = |ids: &[Id]| -> Result<Vec<u32>> {
        ids.iter().map(|&id| Ok(stated_size(globals, id)? as u32)).collect()
    };
    let is_built_in =
        |id| number(globals, id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
    let mut size = Vec::new();
    for instruction in globals.instructions() {
        let sets = |mode| instruction.id(0) == entry && instruction.arg(1) == mode as u32;
        // Constants come after execution modes, so the built-in wins, as it must.
        size = match instruction.op() {
            Op::ExecutionMode if sets(ExecutionMode::LocalSize) => {
                instruction.args_from(2).to_vec()
            }
            Op::ExecutionModeId if sets(ExecutionMode::LocalSizeId) => {
                from_ids(instruction.ids_from(2))?
            }
            Op::ConstantComposite | Op::SpecConstantComposite
                if instruction.result().is_some_and(is_built_in) =>
            {
                from_ids(instruction.ids())?
            }
            _ => continue,
        };
    }
    let size = <[u32; 3]>::try_from(size).ok().filter(|size| !size.contains(&0));
    size.ok_or_else(|| refused("its workgroup size is missing or 0"))
}

/// Without padding, which each driver adds in its own way.
pub fn shared_bytes(globals: &Globals, used: &IdSet) -> u64 {
    let mut sizes = IdMap::<u64>::default();
    for definition in globals.instructions() {
        let Some(id) = definition.result() else { continue };
        let size_of = |part: &Id| sizes.get(part).copied().unwrap_or(0);
        let repeated = |count| size_of(&definition.id(0)).saturating_mul(count);
        let size = match definition.op() {
            Op::TypeVector | Op::TypeMatrix => repeated(definition.arg(1).into()),
            Op::TypeArray => repeated(globals.evaluate(definition.id(1)).unwrap_or(1)),
            Op::TypeStruct => definition.ids().iter().map(size_of).fold(0, u64::saturating_add),
            _ => scalar_type(globals, id).map_or(0, |scalar| u64::from(scalar.bits) / 8),
        };
        sizes.insert(id, size);
    }
    let is_shared = |it: &Variable| it.class == StorageClass::Workgroup && used.contains(&it.id);
    Variable::all(globals).filter(is_shared).fold(0, |total, variable| {
        let size = sizes.get(&variable.type_id).copied().unwrap_or(0);
        // Blocks alias one another.
        match globals.decoration(variable.type_id, Decoration::Block) {
            Some(_) => total.max(size),
            None => total.saturating_add(size),
        }
    })
}
