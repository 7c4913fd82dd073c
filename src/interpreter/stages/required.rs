//! The outputs that whatever comes after a stage is sure to read.
//!
//! A shader may leave any other unset. The next shader need not read a varying, and an attachment
//! need not have more than one channel.

use super::ports::Ports;
use crate::interpreter::machine::{Machine, Warp};
use crate::interpreter::value::decode;
use crate::ir::spirv::{BuiltIn, ExecutionMode};
use crate::workload::{Cell, Launch, Role, Work};

/// `modes` are the entry point's. Either tessellation stage may name the kind of patch, and isolines
/// use the fewest levels.
pub fn is_required(work: &Work, modes: &[ExecutionMode], cell: Cell) -> bool {
    let Role::Output(attribute) = work.resources[cell.resource].role else { return true };
    let (outer_levels, inner_levels) = if modes.contains(&ExecutionMode::Quads) {
        (4, 2)
    } else if modes.contains(&ExecutionMode::Triangles) {
        (3, 1)
    } else {
        (2, 0)
    };
    let level = cell.offset / size_of::<f32>();
    if matches!(work.launch, Launch::TessellationControl { .. }) {
        return attribute.is(BuiltIn::TessLevelOuter) && level < outer_levels
            || attribute.is(BuiltIn::TessLevelInner) && level < inner_levels;
    }
    [
        BuiltIn::Position,
        BuiltIn::PrimitivePointIndicesEXT,
        BuiltIn::PrimitiveLineIndicesEXT,
        BuiltIn::PrimitiveTriangleIndicesEXT,
    ]
    .into_iter()
    .any(|built_in| attribute.is(built_in))
}

/// An outer level that is not positive discards a patch, and then nothing reads the other levels.
pub fn is_patch_discarded(ports: &Ports<'_>, machine: &Machine<'_>, warp: &Warp) -> bool {
    ports.used_output(BuiltIn::TessLevelOuter).is_some_and(|outer| {
        let levels = (0..outer.port.domains.len()).map(|level| outer.get(machine, warp, 0, level));
        levels.filter(|level| !level.is_unbounded()).any(|level| decode(32, level.bits) <= 0.0)
    })
}
