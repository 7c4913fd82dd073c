//! What each function does through the pointers that it is given.

use crate::ir::spirv::Op;
use crate::ir::{CallGraph, Function, Globals, Id, IdMap, IdSet, Instruction, OperandClass};

#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    pub written: bool,
    /// Whether the first access, in the order of the code, reads.
    pub read_first: bool,
    /// Whether the address itself matters: it is kept, compared or used atomically.
    pub needs_address: bool,
}

impl Access {
    const READ: Self = Self { written: false, read_first: true, needs_address: false };
    const WRITE: Self = Self { written: true, read_first: false, needs_address: false };
    const UNKNOWN: Self = Self { written: true, read_first: true, needs_address: false };
    const ADDRESS: Self = Self { needs_address: true, ..Self::UNKNOWN };

    fn then(&mut self, next: Self) {
        self.read_first |= next.read_first && !self.written;
        self.written |= next.written;
        self.needs_address |= next.needs_address;
    }

    /// Whether the caller relies on the callee to give the memory a value.
    pub fn is_output(self) -> bool {
        self.written && !self.read_first
    }
}

/// The pointer that an instruction narrows or copies, if that is what it does.
pub fn base_pointer(instruction: &Instruction) -> Option<Id> {
    use Op::*;
    match instruction.op() {
        AccessChain
        | InBoundsAccessChain
        | PtrAccessChain
        | InBoundsPtrAccessChain
        | CopyObject
        | Bitcast
        | PtrCastToGeneric => Some(instruction.id(0)),
        UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => Some(instruction.id(1)),
        _ => None,
    }
}

/// The accesses of some functions and of everything below them.
#[derive(Default)]
pub struct Accesses {
    parameters: IdMap<Vec<Access>>,
    /// The module-scope variables that any of those functions writes.
    pub written_globals: IdSet,
}

impl Accesses {
    pub fn below(
        globals: &Globals,
        graph: &CallGraph,
        functions: impl IntoIterator<Item = Id>,
    ) -> Self {
        let wanted = graph.reachable(functions);
        let mut accesses = Self::default();
        for function in graph
            .bottom_up()
            .0
            .into_iter()
            .filter(|id| wanted.contains(id))
            .filter_map(|id| graph.function(id))
        {
            if function.has_body() {
                accesses.add(globals, function);
            }
        }
        accesses
    }

    /// Imports and functions on a cycle are assumed to read and write.
    pub fn parameter(&self, function: Id, index: usize) -> Access {
        self.parameters
            .get(&function)
            .and_then(|all| all.get(index))
            .copied()
            .unwrap_or(Access::UNKNOWN)
    }

    fn add(&mut self, globals: &Globals, function: &Function) {
        let parameters = || function.parameters().map(|it| it.result_id());
        let mut roots: IdMap<Id> = parameters().map(|id| (id, id)).collect();
        let mut accesses = IdMap::<Access>::default();
        for instruction in function.body().iter().filter(|it| !it.is_non_semantic()) {
            let root_of = |id| {
                roots
                    .get(&id)
                    .copied()
                    .or_else(|| globals.definition(id).filter(|it| it.is_variable()).map(|_| id))
            };
            if let Some(base) = base_pointer(instruction) {
                roots.extend(instruction.result().zip(root_of(base)));
                continue;
            }
            for_each_pointer_candidate(instruction, |index, id| {
                if !instruction.is(Op::Variable)
                    && let Some(root) = root_of(id)
                {
                    accesses.entry(root).or_default().then(self.access_by(instruction, index));
                }
            });
        }
        let own = parameters().map(|id| accesses.remove(&id).unwrap_or_default()).collect();
        self.parameters.insert(function.id(), own);
        self.written_globals
            .extend(accesses.into_iter().filter(|(_, access)| access.written).map(|(id, _)| id));
    }

    fn access_by(&self, instruction: &Instruction, argument: usize) -> Access {
        match (instruction.op(), argument) {
            (Op::Load | Op::ArrayLength, _) | (Op::CopyMemory | Op::CopyMemorySized, 1) => {
                Access::READ
            }
            (Op::Store | Op::CopyMemory | Op::CopyMemorySized, 0) => Access::WRITE,
            // modf, frexp and their kin return a second value through a pointer.
            (Op::ExtInst, 2..) if instruction.effects().writes_memory => Access::WRITE,
            (Op::ExtInst, 2..) => Access::READ,
            (Op::FunctionCall, 1..) => self.parameter(instruction.id(0), argument - 1),
            (Op::ExtInst | Op::LifetimeStart | Op::LifetimeStop, _) => Access::default(),
            _ => Access::ADDRESS,
        }
    }
}

/// Visits the arguments that could be pointers, with their positions. A literal may equal any id.
fn for_each_pointer_candidate(instruction: &Instruction, mut visit: impl FnMut(usize, Id)) {
    let first = instruction.words().len() - instruction.args().len();
    instruction.for_each_operand(|operand| {
        if matches!(operand.class, OperandClass::Id | OperandClass::Unknown) {
            let arguments = operand.words.filter_map(|at| at.checked_sub(first));
            arguments.for_each(|index| visit(index, instruction.id(index)));
        }
    });
}
