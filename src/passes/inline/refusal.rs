//! Why a call stays a call.

use std::collections::BTreeMap;

use crate::host::wording::counted;
use crate::ir::{Id, Module};
use crate::passes::{Note, name_list};

/// SPIR-V's limit on nested control flow.
pub const NESTING_LIMIT: u32 = 1023;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Refusal {
    #[error("it is an import, with no body in this module")]
    NoBody,
    #[error("it is recursive; `inline` can still unroll one call at a time")]
    Recursive,
    #[error("it is marked DontInline; `inline` with its name overrides that")]
    DontInline,
    #[error(
        "it can end the invocation (as OpKill does), which may not happen inside a loop's \
         continue construct"
    )]
    EndsInvocationInContinue,
    #[error(
        "it returns different images, samplers or pointers on different paths, and a shader \
         cannot merge those"
    )]
    UnmergeableResults,
    #[error(
        "%{0} is used after a loop or switch that holds a return, and can be neither merged nor \
         recomputed there"
    )]
    UnmovableValue(Id),
    #[error(
        "it holds an instruction (opcode {0}) with operands that spvsect does not know, so its \
         ids cannot be renumbered"
    )]
    UnknownInstruction(u16),
    #[error(
        "its control flow is malformed: a block has no terminator, or a label is missing or \
         repeated"
    )]
    Malformed,
    #[error("the call's arguments do not match its parameters")]
    ArgumentMismatch,
    #[error("a ByVal parameter is not a typed pointer to Function memory, so it cannot be copied")]
    UncopyableParameter,
    #[error("it allocates a variable-length array that only its return frees")]
    UnfreedStack,
    #[error("control flow would nest deeper than SPIR-V's limit of {NESTING_LIMIT}")]
    TooDeep,
    #[error("it has more returns than one OpPhi can merge")]
    TooManyExits,
}

/// For each callee and reason, the caller of every refused call.
#[derive(Default)]
pub struct Refusals(BTreeMap<(Id, Refusal), Vec<Id>>);

impl Refusals {
    pub fn add(&mut self, caller: Id, callee: Id, reason: Refusal) {
        self.0.entry((callee, reason)).or_default().push(caller);
    }

    pub fn notes(self, module: &Module) -> impl Iterator<Item = Note> {
        self.0.into_iter().map(|((callee, reason), mut callers)| {
            let calls = counted(callers.len(), "call");
            callers.dedup();
            let name = module.globals.function_name(callee);
            Note::left(format!(
                "left {calls} of {name} in {}: {reason}",
                name_list(module, &callers)
            ))
        })
    }
}
