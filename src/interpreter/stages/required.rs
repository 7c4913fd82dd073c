//! The outputs that whatever comes after a stage is sure to read.
//!
//! A shader may leave any other unset. The next shader need not read a varying, and an attachment
//! need not have more than one channel.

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
