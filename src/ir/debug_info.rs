//! The debug-info instructions that edits and diffs have to understand.
//!
//! The three debug-info sets number these alike; those above 100 are in the shader set only.

use rspirv::spirv::Op;

use super::Instruction;

pub const INFO_NONE: u32 = 0;
pub const FUNCTION: u32 = 20;
pub const LEXICAL_BLOCK: u32 = 21;
pub const LEXICAL_BLOCK_DISCRIMINATOR: u32 = 22;
pub const SCOPE: u32 = 23;
pub const NO_SCOPE: u32 = 24;
pub const INLINED_AT: u32 = 25;
pub const DECLARE: u32 = 28;
pub const SOURCE: u32 = 35;
pub const FUNCTION_DEFINITION: u32 = 101;
pub const SOURCE_CONTINUED: u32 = 102;
pub const LINE: u32 = 103;
pub const NO_LINE: u32 = 104;

/// The argument at which an extended instruction's own operands start, after set and number.
pub const OPERANDS: usize = 2;

/// What a marker sets, until the next of its kind or the end of the block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Marker {
    Line,
    DebugLine,
    Scope,
}

impl Instruction {
    /// A marker's kind and operands. One that clears its kind has none.
    pub fn marker(&self) -> Option<(Marker, Option<&[u32]>)> {
        Some(match self.debug_info() {
            Some(LINE) => (Marker::DebugLine, Some(self.args())),
            Some(NO_LINE) => (Marker::DebugLine, None),
            Some(SCOPE) => (Marker::Scope, Some(self.args())),
            Some(NO_SCOPE) => (Marker::Scope, None),
            _ if self.is(Op::Line) => (Marker::Line, Some(self.args())),
            _ if self.is(Op::NoLine) => (Marker::Line, None),
            _ => return None,
        })
    }

    /// Which debug-info instruction this is, if any.
    pub fn debug_info(&self) -> Option<u32> {
        self.extension().filter(|(set, _)| set.is_debug_info()).map(|(_, number)| number)
    }
}
