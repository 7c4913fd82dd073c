//! Specialisation constants, and the sizes that are computed from their defaults.

use super::variable::number;
use crate::ir::spirv::Decoration;
use crate::ir::{Globals, Id, Instruction};
use crate::workload::error::{Result, refused};

/// The number by which a pipeline sets a constant.
pub fn spec_id(globals: &Globals, constant: &Instruction) -> Option<u32> {
    number(globals, constant.result()?, Decoration::SpecId)
}

/// The value of a constant that gives an array's length or a workgroup's size.
pub fn stated_size(globals: &Globals, id: Id) -> Result<u64> {
    globals.evaluate(id).ok_or_else(|| refused(format!("the size %{id} cannot be worked out")))
}
