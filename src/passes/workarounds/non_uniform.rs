//! `non-uniform`: every dynamic index into an array of descriptors may differ between invocations.
//!
//! Vulkan wants the decoration on what the access consumes, and some drivers look for it on the
//! index. So the index gets it, and every pointer and handle that follows from it.

use std::collections::BTreeSet;

use super::definition::Definition;
use super::shader::{Shader, decorate};
use super::target::Target;
use crate::ir::spirv::{Capability, Decoration, Dim, Op, StorageClass};
use crate::ir::{Editor, Id, Instruction, Module, OutOfIds};

pub const DEFINITION: Definition = Definition {
    key: "non-uniform",
    summary: "Mark descriptor indices NonUniform",
    example: "non-uniform",
    noun: "indexed descriptor",
    verb: "marked NonUniform",
    advice: "wrap this descriptor index in nonuniformEXT, or NonUniformResourceIndex in HLSL",
    targets,
    apply,
};

/// For a chain that picks a descriptor by a dynamic index: the capability that lets that diverge.
fn capability_for(shader: &Shader, chain: &Instruction) -> Option<Capability> {
    use Capability::*;
    let (globals, variable) = (shader.globals, chain.id(0));
    let is_dynamic = chain.args().len() > 1 && globals.definition(chain.id(1)).is_none();
    if !chain.is_chain() || !is_dynamic || !shader.has(variable, Decoration::Binding) {
        return None;
    }
    let array = globals.definition(shader.pointee_of(variable)?)?;
    if !matches!(array.op(), Op::TypeArray | Op::TypeRuntimeArray) {
        return None;
    }
    let mut element = globals.definition(array.id(0))?;
    if element.is(Op::TypeSampledImage) {
        element = globals.definition(element.id(0))?;
    }
    let is_storage = shader.class_of(variable) == Some(StorageClass::StorageBuffer)
        || shader.has(array.id(0), Decoration::BufferBlock);
    Some(match element.op() {
        Op::TypeStruct if is_storage => StorageBufferArrayNonUniformIndexing,
        Op::TypeStruct => UniformBufferArrayNonUniformIndexing,
        Op::TypeSampler => SampledImageArrayNonUniformIndexing,
        Op::TypeImage => match (Dim::from_u32(element.arg(1))?, element.arg(5) == 2) {
            (Dim::DimSubpassData, _) => InputAttachmentArrayNonUniformIndexing,
            (Dim::DimBuffer, true) => StorageTexelBufferArrayNonUniformIndexing,
            (Dim::DimBuffer, false) => UniformTexelBufferArrayNonUniformIndexing,
            (_, true) => StorageImageArrayNonUniformIndexing,
            (_, false) => SampledImageArrayNonUniformIndexing,
        },
        _ => ShaderNonUniform,
    })
}

/// The index, the chain, and the pointers and handles that are made from it.
fn undecorated(shader: &Shader, chain: &Instruction) -> BTreeSet<Id> {
    let (mut ids, mut pending) = (BTreeSet::from([chain.id(1)]), Vec::from_iter(chain.result()));
    while let Some(id) = pending.pop() {
        if !ids.insert(id) {
            continue;
        }
        for user in shader.index.users(id) {
            if user.is(Op::FunctionCall) {
                let callee = shader.graph.function(user.id(0));
                let pairs = callee.into_iter().flat_map(|it| it.parameters()).zip(user.ids_from(1));
                pending
                    .extend(pairs.filter(|(_, it)| **it == id).filter_map(|(it, _)| it.result()));
            } else if let Some(type_id) = user.result_type()
                && (shader.globals.is_handle(type_id) || shader.globals.is_logical_pointer(type_id))
            {
                pending.extend(user.result());
            }
        }
    }
    ids.retain(|&id| !shader.has(id, Decoration::NonUniform));
    ids
}

fn targets(shader: &Shader) -> Vec<Target> {
    shader.results(|it| capability_for(shader, it).is_some() && !undecorated(shader, it).is_empty())
}

fn apply(shader: &Shader, targets: &[Target]) -> Result<Module, OutOfIds> {
    let mut capabilities = BTreeSet::from([Capability::ShaderNonUniform]);
    let (mut ids, mut editor) = (BTreeSet::new(), Editor::new(shader.module));
    for chain in targets.iter().filter_map(|target| shader.module.at(target.site)) {
        capabilities.extend(capability_for(shader, chain));
        ids.extend(undecorated(shader, chain));
    }
    for capability in capabilities {
        editor.require(capability);
    }
    if shader.module.version() < (1, 5) {
        editor.require_extension("SPV_EXT_descriptor_indexing");
    }
    for id in ids {
        decorate(&mut editor, id, Decoration::NonUniform);
    }
    editor.finish()
}
