//! What is logged, and where it stands in the buffer.
//!
//! The log is a stream of words: each block's label, then the values that it computes. The buffer
//! has room for one window of the stream. So that a longer one can be searched, each loop round
//! also leaves a running hash in the checkpoint of the window that it falls in.

use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{IdSet, Index, Instruction, Module};

pub const WINDOW: u32 = 1 << 16;
pub const CHECKPOINTS: u32 = 1 << 12;
/// Takes the words of other invocations and other windows, so that logging adds no branch.
pub const DISCARD: u32 = WINDOW + CHECKPOINTS;
pub const HASH_FACTOR: u32 = 0x9e37_79b1;

#[derive(Clone, Default)]
pub struct LogPlan {
    pub invocation: [u32; 3],
    /// The labels and the values that are logged.
    pub logged: IdSet,
    /// Those of them that can have only one value, and so go into the hash.
    pub hashed: IdSet,
    /// The loop headers that leave checkpoints.
    pub checkpoints: IdSet,
    /// The window's first word.
    pub start: u32,
}

/// Values that are only moved about are checked where they are used.
pub fn is_worth_logging(instruction: &Instruction, module: &Module, index: &Index) -> bool {
    use Op::*;
    let is_own = |pointer| {
        let class = module.globals.storage_class(index.type_of(pointer));
        matches!(class, Some(StorageClass::Function | StorageClass::Private))
    };
    match instruction.op() {
        Load => !is_own(instruction.id(0)),
        Phi | CopyObject | CopyLogical | CompositeConstruct | CompositeExtract
        | CompositeInsert | VectorShuffle | Function | FunctionParameter | FunctionCall | Undef => {
            false
        }
        _ => !instruction.is_non_semantic(),
    }
}
