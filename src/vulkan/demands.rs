//! What single instructions demand of a device, beyond the module's capabilities: a feature for
//! each width and storage class, a stage that has subgroups, an offset within the limits.

use ash::vk;
use rspirv::grammar::OperandKind;

use super::features::Features;
use super::requirements::{self, Atomic, Need};
use crate::ir::spirv::{ExecutionMode, ImageOperands, Op, Scope, StorageClass};
use crate::ir::{CallGraph, Globals, Id, Index, Instruction, Module, OperandClass, enumerant_name};
use crate::workload::{Kind, Result, Scalar, refused, scalar_type};

pub fn require(
    features: &mut Features<'_>,
    module: &Module,
    entry_point: &str,
    limits: &vk::PhysicalDeviceLimits,
) -> Result<()> {
    let (globals, index, graph) = (&*module.globals, Index::of(module), CallGraph::of(module));
    // A feature is needed for all of a module, but a stage matters only to the code that it runs.
    for instruction in module.instructions() {
        if let Some((need, user)) = need_of(globals, &index, instruction) {
            features.meet(need, &user)?;
        }
        check_offsets(globals, instruction, limits)?;
    }
    let entries = globals.entry_points().iter().filter(|it| it.name == entry_point);
    let reached = graph.reachable(entries.map(|it| it.function));
    for instruction in
        reached.into_iter().filter_map(|id| graph.function(id)).flat_map(|it| it.code())
    {
        if is_subgroup_operation(instruction) {
            let is_quad = instruction.is(Op::GroupNonUniformQuadBroadcast)
                || instruction.is(Op::GroupNonUniformQuadSwap);
            features.meet(Need::SubgroupsInStage { is_quad }, &instruction.name())?;
        }
    }
    Ok(())
}

fn is_subgroup_operation(instruction: &Instruction) -> bool {
    (Op::GroupNonUniformElect as u16..=Op::GroupNonUniformQuadSwap as u16)
        .contains(&instruction.opcode())
        || instruction.is(Op::GroupNonUniformRotateKHR)
}

fn component_of(globals: &Globals, type_id: Id) -> Option<Scalar> {
    let vector = globals.definition(type_id).filter(|it| it.is(Op::TypeVector));
    scalar_type(globals, vector.map_or(type_id, |it| it.id(0)))
}

/// With the words that complete "which ... needs".
pub fn need_of(
    globals: &Globals,
    index: &Index<'_>,
    instruction: &Instruction,
) -> Option<(Need, String)> {
    let feature = |flag| Some((Need::Feature(vec![flag]), instruction.name()));
    let atomic = match instruction.op() {
        Op::AtomicFAddEXT => Atomic::Add,
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => Atomic::MinMax,
        _ if instruction.is_within(Op::AtomicLoad, Op::AtomicXor) => Atomic::Other,
        Op::ExecutionMode | Op::ExecutionModeId => {
            let (mode, bits) = (ExecutionMode::from_u32(instruction.arg(1))?, instruction.arg(2));
            return Some((
                requirements::of_mode(mode, bits),
                format!("the execution mode {mode:?}"),
            ));
        }
        Op::FmaKHR => {
            let bits = component_of(globals, instruction.result_type()?)?.bits;
            return feature(*requirements::fused_multiply_add().get(usize::from(bits / 32))?);
        }
        Op::ReadClockKHR => {
            let is_device = globals.integer_value(instruction.id(0)) == Some(Scope::Device as u64);
            return feature(requirements::CLOCKS[usize::from(is_device)]);
        }
        Op::Variable
            if instruction.arg(0) == StorageClass::Workgroup as u32 && instruction.arg(1) != 0 =>
        {
            return feature(requirements::ZEROED_WORKGROUP_MEMORY);
        }
        _ if is_subgroup_operation(instruction) => {
            let types = [instruction.result_type()?, index.type_of(instruction.id(1))];
            let is_extended = |it: Scalar| it.bits < 32 || it.bits > 32 && it.kind != Kind::Float;
            types
                .into_iter()
                .filter_map(|it| component_of(globals, it))
                .find(|&it| is_extended(it))?;
            return feature(requirements::SUBGROUP_EXTENDED_TYPES);
        }
        _ => return None,
    };
    let class = globals.storage_class(index.type_of(instruction.id(0)))?;
    let scalar = scalar_type(
        globals,
        instruction.result_type().unwrap_or(index.type_of(instruction.id(3))),
    )?;
    let place = enumerant_name(OperandKind::StorageClass, class as u32)?;
    let user = format!("{} on {} bits of {place}", instruction.name(), scalar.bits);
    Some((requirements::of_atomic(atomic, scalar, class), user))
}

fn check_offsets(
    globals: &Globals,
    instruction: &Instruction,
    limits: &vk::PhysicalDeviceLimits,
) -> Result<()> {
    let mut offsets = Vec::new();
    instruction.for_each_operand(|operand| {
        if operand.class == OperandClass::Enumerant(OperandKind::ImageOperands) {
            let words = &instruction.words()[operand.words.start..];
            let mask = ImageOperands::from_bits_retain(words[0]);
            // Operands follow in the order of their bits, and `Grad` has two.
            let earlier =
                (mask.bits() & 7).count_ones() + u32::from(mask.contains(ImageOperands::GRAD));
            let has_offset = mask.intersects(
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS,
            );
            if has_offset {
                offsets.extend(words.get(1 + earlier as usize).copied().map(Id));
            }
        }
    });
    // Offsets are at most an array of vectors.
    for _ in 0..2 {
        let parts = |id: &Id| match globals.definition(*id) {
            Some(composite) if composite.is(Op::ConstantComposite) => {
                composite.ids().iter().take(4).copied().collect()
            }
            _ => vec![*id],
        };
        offsets = offsets.iter().flat_map(parts).collect();
    }
    let (low, high, name) = match instruction.op() {
        Op::ImageGather
        | Op::ImageDrefGather
        | Op::ImageSparseGather
        | Op::ImageSparseDrefGather => {
            (limits.min_texel_gather_offset, limits.max_texel_gather_offset, "TexelGatherOffset")
        }
        _ => (limits.min_texel_offset, limits.max_texel_offset, "TexelOffset"),
    };
    let mut values =
        offsets.into_iter().filter_map(|id| globals.integer_value(id)).map(|it| it as i32);
    match values.find(|it| !(low..=high as i32).contains(it)) {
        Some(offset) => Err(refused(format!(
            "it has a texel offset of {offset}, where min{name} is {low} and max{name} {high}"
        ))),
        None => Ok(()),
    }
}
