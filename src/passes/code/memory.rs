//! Which variable each pointer may lead into, and what each instruction does to memory.

use std::collections::BTreeSet;

use petgraph::unionfind::UnionFind;

use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{CallGraph, Id, IdMap, Index, Instruction, Module};

/// Memory whose parts are not told apart: a variable, with every parameter that it is passed as.
pub type Region = usize;

pub struct Memory {
    pointers: IdMap<Region>,
    /// All that no variable stands for, and all that a pointer escapes from.
    pub outside: Region,
    /// The regions that can be seen from outside the shader.
    pub visible: Vec<Region>,
    pub count: usize,
}

/// What an instruction does besides giving its result.
#[derive(Default)]
pub struct Access {
    pub reads: Vec<Region>,
    pub writes: Vec<Region>,
}

fn derives_pointer(instruction: &Instruction) -> bool {
    instruction.is_chain()
        || matches!(
            instruction.op(),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::CopyObject
        )
}

impl Memory {
    pub fn of(module: &Module, index: &Index, graph: &CallGraph) -> Self {
        let globals = &module.globals;
        let is_pointer = |it: &&Instruction| {
            !it.is(Op::Function)
                && it.result_type().and_then(|it| globals.storage_class(it)).is_some()
        };
        let pointers = module.instructions().filter(is_pointer).filter_map(Instruction::result);
        let numbers: IdMap<usize> = pointers.zip(1..).collect();
        let count = numbers.values().max().map_or(1, |last| last + 1);
        let (mut sets, mut visible) = (UnionFind::<usize>::new(count), vec![0]);
        // Whatever is not a pointer stands for the outside.
        let mut join = |first: Id, second: Id| {
            let [first, second] = [first, second].map(|id| numbers.get(&id).copied().unwrap_or(0));
            sets.union(first, second);
        };
        for function in graph.roots().into_iter().filter_map(|id| graph.function(id)) {
            function
                .parameters()
                .filter_map(Instruction::result)
                .for_each(|id| join(id, Id::INVALID));
        }
        for instruction in module.instructions().filter(|it| !it.is_non_semantic()) {
            let own = instruction.result_id();
            match instruction.op() {
                Op::Variable => {
                    let is_private = matches!(
                        StorageClass::from_u32(instruction.arg(0)),
                        Some(
                            StorageClass::Function
                                | StorageClass::Private
                                | StorageClass::Workgroup
                        )
                    );
                    let is_shared = [Decoration::LinkageAttributes, Decoration::Aliased]
                        .into_iter()
                        .any(|it| globals.decoration(own, it).is_some());
                    join(own, if is_shared { Id::INVALID } else { own });
                    if !is_private {
                        visible.extend(numbers.get(&own));
                    }
                    join(instruction.id(1), Id::INVALID);
                }
                Op::FunctionParameter => {}
                Op::Store => join(instruction.id(1), Id::INVALID),
                Op::Load => join(own, Id::INVALID),
                Op::FunctionCall => {
                    let callee = graph.function(instruction.id(0)).filter(|it| it.has_body());
                    let mut parameters = callee.into_iter().flat_map(|it| it.parameters());
                    for &argument in instruction.ids_from(1) {
                        join(
                            argument,
                            parameters.next().and_then(Instruction::result).unwrap_or(Id::INVALID),
                        );
                    }
                    join(own, Id::INVALID);
                }
                _ if derives_pointer(instruction) => join(own, instruction.id(0)),
                op if numbers.contains_key(&own)
                    || matches!(op, Op::ReturnValue | Op::ConvertPtrToU | Op::Bitcast)
                    || globals.type_contains(index.type_of(own), false, |it| {
                        globals.storage_class(it).is_some() && op != Op::Function
                    }) =>
                {
                    join(own, Id::INVALID);
                    instruction.for_each_possible_use(|id| join(id, Id::INVALID));
                }
                _ => {}
            }
        }
        let pointers = numbers.iter().map(|(&id, &number)| (id, sets.find_mut(number))).collect();
        let visible: BTreeSet<Region> = visible.into_iter().map(|it| sets.find(it)).collect();
        Self { pointers, outside: sets.find(0), visible: visible.into_iter().collect(), count }
    }

    pub fn region(&self, pointer: Id) -> Option<Region> {
        self.pointers.get(&pointer).copied()
    }

    /// A call's own accesses are those of its callee's instructions, and are left out.
    pub fn access(&self, instruction: &Instruction) -> Access {
        let region = |operand| vec![self.region(instruction.id(operand)).unwrap_or(self.outside)];
        let gives_pointer = instruction.result().is_some_and(|id| self.region(id).is_some());
        match instruction.op() {
            Op::Load | Op::AtomicLoad | Op::ArrayLength => {
                Access { reads: region(0), writes: Vec::new() }
            }
            Op::Store => Access { reads: Vec::new(), writes: region(0) },
            Op::CopyMemory => Access { reads: region(1), writes: region(0) },
            Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::FunctionCall => {
                Access::default()
            }
            Op::ImageRead | Op::ImageSparseRead => {
                Access { reads: vec![self.outside], writes: Vec::new() }
            }
            _ if instruction.ends_invocation() => {
                Access { reads: Vec::new(), writes: vec![self.outside] }
            }
            _ if gives_pointer
                || instruction.is_terminator()
                || instruction.is_merge()
                || instruction.is_non_semantic() =>
            {
                Access::default()
            }
            _ => {
                let effects = instruction.effects();
                let mut reads = Vec::new();
                instruction.for_each_possible_use(|id| reads.extend(self.region(id)));
                let mut writes = if effects.writes_memory { reads.clone() } else { Vec::new() };
                // An atomic is seen only by those that see the memory which it points to.
                if effects.is_visible_outside && !instruction.is_atomic() {
                    writes.push(self.outside);
                }
                Access { reads, writes }
            }
        }
    }
}
