//! DXC declares some capabilities in every module, and trims them only when it optimises.

use rspirv::grammar::OperandKind;

use crate::ir::spirv::{
    Capability, Dim, ExecutionMode, GlslStd450Op, GroupOperation, ImageFormat, ImageOperands, Op,
};
use crate::ir::{ExtSet, Globals, Instruction, Module, OperandClass};

/// The extension that brings them, the capabilities, and whether an instruction needs one.
type Family = (&'static [&'static str], &'static [Capability], fn(&Instruction) -> bool);

#[rustfmt::skip]
const FAMILIES: [Family; 8] = [
    (&[], &[Capability::MinLod], |it| has(it, OperandKind::ImageOperands, |mask| mask & ImageOperands::MIN_LOD.bits() != 0)),
    (&[], &[Capability::StorageImageReadWithoutFormat, Capability::StorageImageWriteWithoutFormat], |it| {
        let is_storage = it.arg(5) == 2 && it.arg(1) != Dim::DimSubpassData as u32;
        it.is(Op::TypeImage) && is_storage && it.arg(6) == ImageFormat::Unknown as u32
    }),
    (&[], &[Capability::InterpolationFunction], |it| {
        let range = GlslStd450Op::InterpolateAtCentroid as u32..=GlslStd450Op::InterpolateAtOffset as u32;
        it.extension().is_some_and(|(set, number)| set == ExtSet::GLSL && range.contains(&number))
    }),
    (&["SPV_EXT_fragment_shader_interlock"], &[Capability::FragmentShaderSampleInterlockEXT, Capability::FragmentShaderPixelInterlockEXT, Capability::FragmentShaderShadingRateInterlockEXT],
        |it| it.is(Op::BeginInvocationInterlockEXT) || has_mode(it, ExecutionMode::PixelInterlockOrderedEXT, ExecutionMode::ShadingRateInterlockUnorderedEXT)),
    (&["SPV_KHR_compute_shader_derivatives", "SPV_NV_compute_shader_derivatives"], &[Capability::ComputeDerivativeGroupQuadsKHR, Capability::ComputeDerivativeGroupLinearKHR],
        |it| has_mode(it, ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR)),
    (&["SPV_KHR_ray_query"], &[Capability::RayQueryKHR], |it| it.is(Op::TypeRayQueryKHR) || it.is(Op::TypeAccelerationStructureKHR)),
    (&["SPV_NV_shader_subgroup_partitioned", "SPV_EXT_shader_subgroup_partitioned"], &[Capability::GroupNonUniformPartitionedEXT],
        |it| it.is(Op::GroupNonUniformPartitionEXT) || has(it, OperandKind::GroupOperation, |word| word > GroupOperation::ClusteredReduce as u32)),
    (&["SPV_KHR_quad_control"], &[Capability::QuadControlKHR],
        |it| it.is(Op::GroupNonUniformQuadAllKHR) || it.is(Op::GroupNonUniformQuadAnyKHR) || has_mode(it, ExecutionMode::QuadDerivativesKHR, ExecutionMode::RequireFullQuadsKHR)),
];

fn has(instruction: &Instruction, kind: OperandKind, test: impl Fn(u32) -> bool) -> bool {
    let mut found = false;
    instruction.for_each_operand(|it| {
        found |=
            it.class == OperandClass::Enumerant(kind) && test(instruction.words()[it.words.start]);
    });
    found
}

fn has_mode(instruction: &Instruction, first: ExecutionMode, last: ExecutionMode) -> bool {
    instruction.is(Op::ExecutionMode) && (first as u32..=last as u32).contains(&instruction.arg(1))
}

/// The module without those that nothing in it uses, and without their extensions.
pub fn without(module: &Module) -> Module {
    let idle =
        Vec::from_iter(FAMILIES.iter().filter(|(.., needs)| !module.instructions().any(needs)));
    let is_idle = |it: &&Instruction| {
        idle.iter().any(|(extensions, capabilities, _)| match it.op() {
            Op::Capability => capabilities.iter().any(|&capability| capability as u32 == it.arg(0)),
            Op::Extension => extensions.contains(&&*it.string_arg(0).0),
            _ => false,
        })
    };
    let kept = module.globals.instructions().iter().filter(|it| !is_idle(it));
    Module { globals: Globals::new(kept.cloned().collect()).into(), ..module.clone() }
}
