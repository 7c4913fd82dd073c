//! Which variables an entry point uses, and how, found by following pointers and handles back
//! from the instructions that use them.

use std::collections::BTreeSet;

use rspirv::grammar::OperandKind;
use rustc_hash::FxHashSet;

use super::scalar_type;
use crate::ir::spirv::{ImageOperands, Op, StorageClass};
use crate::ir::{
    CallGraph, Function, Globals, Id, IdMap, IdSet, Instruction, Module, OperandClass,
};

#[derive(Default)]
pub struct Usage {
    /// The module-scope variables that some reachable instruction names.
    pub used: IdSet,
    pub written: IdSet,
    /// The images and samplers of depth comparisons.
    pub compared: IdSet,
    /// The samplers of integer and depth images, which a device need not be able to filter.
    pub unfiltered: IdSet,
    /// The images of which the code chooses a level, or asks about them.
    pub leveled: IdSet,
    /// The variables of each image and sampler that are combined in the code.
    pub sampled_through: BTreeSet<[Id; 2]>,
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
        for set in
            [&mut usage.written, &mut usage.compared, &mut usage.unfiltered, &mut usage.leveled]
        {
            let mut pending: Vec<Id> = set.iter().copied().collect();
            while let Some(id) = pending.pop() {
                let sources = usage.sources.get(&id).into_iter().flatten();
                pending.extend(sources.filter(|&&source| set.insert(source)));
            }
        }
        let mut variables = IdMap::default();
        for pair in std::mem::take(&mut usage.sampled_through) {
            let [images, samplers] = pair.map(|id| {
                variables.entry(id).or_insert_with(|| usage.variables_behind(id)).clone()
            });
            let pairs =
                images.iter().flat_map(|&image| samplers.iter().map(move |&it| [image, it]));
            usage.sampled_through.extend(pairs);
        }
        let of_depth =
            usage.sampled_through.iter().filter(|[image, _]| usage.compared.contains(image));
        usage.unfiltered.extend(of_depth.map(|&[_, sampler]| sampler));
        usage
    }

    fn variables_behind(&self, handle: Id) -> Vec<Id> {
        let (mut seen, mut pending) = (IdSet::from_iter([handle]), vec![handle]);
        while let Some(id) = pending.pop() {
            pending
                .extend(self.sources.get(&id).into_iter().flatten().filter(|&&it| seen.insert(it)));
        }
        seen.into_iter().filter(|id| self.used.contains(id)).collect()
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
            derive(function.id(), instruction.id(0));
        } else if instruction.is(Op::FunctionCall)
            && let Some(callee) = graph.function(instruction.id(0))
        {
            for (parameter, &argument) in callee.parameters().zip(instruction.ids_from(1)) {
                if parameter.result_type().is_some_and(is_reference) {
                    derive(parameter.result_id(), argument);
                }
            }
        }
    }

    fn note_use(&mut self, globals: &Globals, instruction: &Instruction) {
        use Op::*;
        instruction.for_each_possible_use(|id| {
            if globals.definition(id).is_some_and(Instruction::is_variable) {
                self.used.insert(id);
                let is_chain = instruction.is_chain();
                let indices =
                    [1, 2].map(|it| if is_chain { instruction.id(it) } else { Id::INVALID });
                self.chains.entry(id).or_default().insert(indices);
            }
        });
        let first = instruction.id(0);
        let result_type = instruction.type_id();
        if chooses_level(globals, instruction) {
            self.leveled.insert(first);
        }
        match instruction.op() {
            Store if self.sources.contains_key(&instruction.id(1)) => {
                self.sources.entry(first).or_default().push(instruction.id(1));
            }
            _ if instruction.write_target().is_some() => {
                self.written.extend(instruction.write_target())
            }
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather
            | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleDrefExplicitLod
            | ImageSparseDrefGather => self.compared.extend([first]),
            SampledImage => {
                self.sampled_through.insert([first, instruction.id(1)]);
                let part = |id| globals.definition(id).map_or(Id::INVALID, |it| it.id(0));
                if scalar_type(globals, part(part(result_type))).is_some_and(|it| it.is_integer()) {
                    self.unfiltered.insert(instruction.id(1));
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

/// Whether an image instruction tells levels apart. An implicit level would be the first, since
/// made-up coordinates span a texture about once.
fn chooses_level(globals: &Globals, instruction: &Instruction) -> bool {
    let is_zero = |id| {
        globals
            .definition(id)
            .is_some_and(|it| it.is(Op::ConstantNull) || it.is(Op::Constant) && it.arg(0) == 0)
    };
    let mut chooses = match instruction.op() {
        Op::ImageQueryLevels | Op::ImageQueryLod => true,
        Op::ImageQuerySizeLod => !is_zero(instruction.id(1)),
        _ => false,
    };
    instruction.for_each_operand(|operand| {
        if operand.class == OperandClass::Enumerant(OperandKind::ImageOperands)
            && let &[mask, first, ..] = &instruction.words()[operand.words.start..]
        {
            let mask = ImageOperands::from_bits_retain(mask);
            chooses |= mask.intersects(ImageOperands::GRAD | ImageOperands::MIN_LOD)
                || mask.intersects(ImageOperands::BIAS | ImageOperands::LOD) && !is_zero(Id(first));
        }
    });
    chooses
}
