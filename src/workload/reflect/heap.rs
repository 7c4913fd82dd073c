//! Descriptor heaps, as an open array of descriptors for each kind of thing that is taken from them.

use super::usage::Usage;
use super::variable::number;
use super::{Variable, scalar_type};
use crate::ir::spirv::{BuiltIn, Decoration, Op, StorageClass};
use crate::ir::{Globals, Id};
use crate::workload::data::HEAP_SET;
use crate::workload::error::{Result, refused};

pub(super) fn is_heap(globals: &Globals, id: Id) -> bool {
    let built_in = number(globals, id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
    matches!(built_in, Some(BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT))
}

/// The number of a kind. It is made of no ids, so that every variant of a module agrees on it.
pub fn heap_binding(globals: &Globals, element_type: Id) -> Option<u32> {
    let definition = globals.definition(element_type)?;
    match (definition.op(), definition.args()) {
        (Op::TypeSampler, _) => Some(0),
        (Op::TypeAccelerationStructureKHR, _) => Some(1),
        (Op::TypeBufferEXT, &[class]) => {
            Some(2 + u32::from(class == StorageClass::StorageBuffer as u32))
        }
        (Op::TypeImage, &[texel, dim, _, arrayed, multisampled, sampled, format, ..]) => {
            let kind = scalar_type(globals, Id(texel))?.kind as u32;
            let digits = [
                (format, 64),
                (kind, 4),
                (sampled / 2, 2),
                (multisampled, 2),
                (arrayed, 2),
                (dim, 8),
            ];
            Some(
                4 + digits
                    .into_iter()
                    .fold(0, |number, (digit, base)| number * base + digit % base),
            )
        }
        _ => None,
    }
}

/// A stand-in variable for each place that takes an element from a heap.
pub(super) fn heap_variables(globals: &Globals, usage: &Usage) -> Result<Vec<Variable>> {
    let chains = usage.untyped_chains.iter().filter(|chain| is_heap(globals, chain.id(1)));
    let variables = chains.map(|chain| {
        let id = chain.result_id();
        let element = globals.definition(chain.id(0)).map_or(Id::INVALID, |array| array.id(0));
        let binding = heap_binding(globals, element).ok_or_else(|| {
            refused(format!("%{id} takes something other than a descriptor from a heap"))
        })?;
        let buffer = globals.definition(element).filter(|it| it.is(Op::TypeBufferEXT));
        let pointer = usage.buffer_pointers.get(&id);
        let block = pointer.and_then(|pointer| {
            let into = usage.untyped_chains.iter().find(|it| Some(it.id(1)) == pointer.result());
            globals.pointee(pointer.result_type()?).or(into.map(|it| it.id(0)))
        });
        let class = buffer.and_then(|buffer| StorageClass::from_u32(buffer.arg(0)));
        Ok(Variable {
            id,
            class: class.unwrap_or(StorageClass::UniformConstant),
            type_id: block.filter(|&it| globals.op_of(it) == Op::TypeStruct).unwrap_or(element),
            names: vec![globals.name(chain.id(1)).unwrap_or_else(|| "heap".to_owned())],
            set: Some(HEAP_SET),
            binding: Some(binding),
        })
    });
    variables.collect()
}
