//! An instruction apart from its numbering.

use smallvec::SmallVec;

use crate::diff::align::key_of;
use crate::ir::{Id, Instruction};

/// The ids that an instruction uses, and a key for all the rest of it but its result.
pub fn split(instruction: &Instruction) -> (u64, SmallVec<[Id; 8]>) {
    // Most instructions hold nothing but ids, and need no copy.
    let mut ids = SmallVec::new();
    instruction.for_each_use(|id| ids.push(id));
    let length = instruction.words().len();
    if ids.len() + usize::from(instruction.result().is_some()) == length {
        return (key_of((instruction.opcode(), length)), ids);
    }
    let mut blank = instruction.clone();
    blank.map_ids(|_| Id::INVALID);
    (key_of(&blank), ids)
}

/// Folds more keys into one. Their order matters.
pub fn combine(first: u64, rest: impl IntoIterator<Item = u64>) -> u64 {
    rest.into_iter().fold(first, |sum, key| key_of((sum, key)))
}

/// The key of an id that is paired, from the number that both sides know it by.
pub fn paired(shared: Id) -> u64 {
    key_of((u64::MAX, shared))
}
