//! Which variables an entry point uses, and how, found by following pointers and handles back
//! from the instructions that use them.

use rustc_hash::FxHashSet;

use super::scalar_type;
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{CallGraph, Function, Globals, Id, IdMap, IdSet, Instruction, Module};

#[derive(Default)]
pub struct Usage {
    /// The module-scope variables that some reachable instruction names.
    pub used: IdSet,
    pub written: IdSet,
    /// The images and samplers of depth comparisons.
    pub compared: IdSet,
    /// The samplers of integer images, which must not filter.
    pub unfiltered: IdSet,
    /// Whether a device address is made from an integer.
    pub forges_addresses: bool,
    pub untyped_chains: Vec<Instruction>,
    /// Each `OpBufferPointerEXT`, by the descriptor that it opens.
    pub buffer_pointers: IdMap<Instruction>,
    /// For each use of a variable, the first two indices if it is an access chain.
    chains: IdMap<FxHashSet<[Id; 2]>>,
    /// For each pointer or handle, those that it may be derived from.
    sources: IdMap<Vec<Id>>,
}

impl Usage {
    pub fn of(module: &Module, entry: Id) -> Self {
        let graph = CallGraph::of(module);
        let mut usage = Self::default();
        for function in graph.reachable([entry]).into_iter().filter_map(|id| graph.function(id)) {
            for instruction in function.code().iter().filter(|it| !it.is_non_semantic()) {
                usage.note_sources(&module.globals, &graph, function, instruction);
                usage.note_use(&module.globals, instruction);
            }
        }
        for set in [&mut usage.written, &mut usage.compared, &mut usage.unfiltered] {
            let mut pending: Vec<Id> = set.iter().copied().collect();
            while let Some(id) = pending.pop() {
                let sources = usage.sources.get(&id).into_iter().flatten();
                pending.extend(sources.filter(|&&source| set.insert(source)));
            }
        }
        usage
    }

    /// Whether the code may reach a member of a block, which may be the element of an array.
    pub fn uses_member(
        &self,
        globals: &Globals,
        variable: Id,
        is_array: bool,
        member: u32,
    ) -> bool {
        self.chains.get(&variable).into_iter().flatten().any(|indices| {
            let index = globals.integer_value(indices[usize::from(is_array)]);
            index.is_none_or(|index| index == u64::from(member))
        })
    }

    fn note_sources(
        &mut self,
        globals: &Globals,
        graph: &CallGraph<'_>,
        function: &Function,
        instruction: &Instruction,
    ) {
        let is_reference = |id| globals.storage_class(id).is_some() || globals.is_handle(id);
        if let Some(result) = instruction.result()
            && instruction.result_type().is_some_and(is_reference)
        {
            let sources = self.sources.entry(result).or_default();
            instruction.for_each_use(|id| sources.push(id));
        }
        let mut derive = |id, source| self.sources.entry(id).or_default().push(source);
        if instruction.is(Op::ReturnValue) {
            derive(function.id(), instruction.arg(0));
        } else if instruction.is(Op::FunctionCall)
            && let Some(callee) = graph.function(instruction.arg(0))
        {
            for (parameter, &argument) in callee.parameters().zip(instruction.args_from(1)) {
                if parameter.result_type().is_some_and(is_reference) {
                    derive(parameter.result().unwrap_or(0), argument);
                }
            }
        }
    }

    fn note_use(&mut self, globals: &Globals, instruction: &Instruction) {
        use Op::*;
        instruction.for_each_possible_use(|id| {
            if globals.definition(id).is_some_and(Instruction::is_variable) {
                self.used.insert(id);
                let is_chain = instruction.is(AccessChain) || instruction.is(InBoundsAccessChain);
                let indices = [1, 2].map(|it| if is_chain { instruction.arg(it) } else { 0 });
                self.chains.entry(id).or_default().insert(indices);
            }
        });
        let first = instruction.arg(0);
        let result_type = instruction.result_type().unwrap_or(0);
        let is_atomic_write =
            (AtomicStore as u16..=AtomicXor as u16).contains(&instruction.opcode());
        match instruction.op() {
            Store if self.sources.contains_key(&instruction.arg(1)) => {
                self.sources.entry(first).or_default().push(instruction.arg(1));
            }
            Store
            | CopyMemory
            | CopyMemorySized
            | ImageWrite
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT
            | CooperativeMatrixStoreKHR => self.written.extend([first]),
            _ if is_atomic_write => self.written.extend([first]),
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather
            | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleDrefExplicitLod
            | ImageSparseDrefGather => self.compared.extend([first]),
            SampledImage => {
                let part = |id| globals.definition(id).map_or(0, |it| it.arg(0));
                if scalar_type(globals, part(part(result_type))).is_some_and(|it| it.is_integer()) {
                    self.unfiltered.insert(instruction.arg(1));
                }
            }
            UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => {
                self.untyped_chains.push(instruction.clone())
            }
            BufferPointerEXT => drop(self.buffer_pointers.insert(first, instruction.clone())),
            ConvertUToPtr => self.forges_addresses = true,
            Bitcast if !self.sources.contains_key(&first) => {
                self.forges_addresses |=
                    globals.storage_class(result_type) == Some(StorageClass::PhysicalStorageBuffer);
            }
            _ => {}
        }
    }
}
