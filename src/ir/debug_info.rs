//! The debug-info instructions that an edit has to understand.
//!
//! The three debug-info sets number these alike; those above 100 are in the shader set only.

use super::Instruction;

pub const INFO_NONE: u32 = 0;
pub const SCOPE: u32 = 23;
pub const NO_SCOPE: u32 = 24;
pub const INLINED_AT: u32 = 25;
pub const DECLARE: u32 = 28;
pub const FUNCTION_DEFINITION: u32 = 101;
pub const LINE: u32 = 103;
pub const NO_LINE: u32 = 104;

/// The argument at which an extended instruction's own operands start, after set and number.
pub const OPERANDS: usize = 2;

impl Instruction {
    /// Which debug-info instruction this is, if any.
    pub fn debug_info(&self) -> Option<u32> {
        self.extension().filter(|(set, _)| set.is_debug_info()).map(|(_, number)| number)
    }
}
