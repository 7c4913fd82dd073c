//! How cooperative matrices are held.
//!
//! Every lane has registers for a whole matrix, row after row, whatever the size of a subgroup. An
//! operation on each element is then like one on a vector, and a trace shows the whole matrix. Which
//! lane holds an element matters only to a shader that reads or writes single elements. Each lane
//! changes only those that it holds, and an operation on the whole takes each from its holder.

use crate::ir::spirv::CooperativeMatrixUse;

/// All that a device may go by when it shares a matrix's elements out among the lanes.
#[derive(Clone, Copy, Debug)]
pub struct MatrixType {
    pub rows: u32,
    pub columns: u32,
    pub usage: CooperativeMatrixUse,
    /// Of an element, in bits.
    pub width: u8,
}

impl MatrixType {
    pub fn elements(self) -> usize {
        self.rows as usize * self.columns as usize
    }
}

/// How the rows, or the columns, of a matrix lie in memory. The unit is that of a pointer's offset.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    /// What a stride of one stands for.
    pub step: u32,
    pub length: u32,
    /// What the pointer and the stride must be multiples of.
    pub alignment: u32,
    /// Whether the stride may be 0, as that of a load may.
    pub may_coincide: bool,
}
