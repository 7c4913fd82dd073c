//! What each instruction does besides computing a result from its operands.
//!
//! The table goes by opcode alone. Whether a store is seen outside the invocation depends on its
//! pointer, and what a call does depends on its callee; neither is answered here.

use rspirv::spirv::{GlslStd450Op, Op};

use super::{ExtSet, Id, Instruction};

/// An instruction that the table does not know is taken to read, to write and to be visible.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// It reads through a pointer, from an image, or from state such as a ray query or a clock.
    pub reads_memory: bool,
    /// It writes through a pointer, to an image, or to such state.
    pub writes_memory: bool,
    /// That it ran is seen outside the invocation, whatever its operands are: an image write, an
    /// atomic that writes, a barrier, an emitted vertex, a kill.
    pub is_visible_outside: bool,
    /// Its result depends on other invocations: a subgroup operation, a derivative, or sampling
    /// with an implicit level of detail.
    pub exchanges_values: bool,
    /// It is a call, a label, a merge, a terminator, or the start or the end of a function.
    pub is_control_flow: bool,
}

impl Effects {
    const PURE: Self = Self {
        reads_memory: false,
        writes_memory: false,
        is_visible_outside: false,
        exchanges_values: false,
        is_control_flow: false,
    };
    const READ: Self = Self { reads_memory: true, ..Self::PURE };
    const WRITE: Self = Self { writes_memory: true, ..Self::PURE };
    const UPDATE: Self = Self { writes_memory: true, ..Self::READ };
    const VISIBLE: Self = Self { is_visible_outside: true, ..Self::PURE };
    const VISIBLE_WRITE: Self = Self { is_visible_outside: true, ..Self::WRITE };
    const VISIBLE_UPDATE: Self = Self { is_visible_outside: true, ..Self::UPDATE };
    const EXCHANGE: Self = Self { exchanges_values: true, ..Self::PURE };
    const CONTROL: Self = Self { is_control_flow: true, ..Self::PURE };

    /// Whether it does nothing but give a result that follows from its operands.
    pub fn is_pure(self) -> bool {
        self == Self::PURE
    }

    /// Whether it may matter even if nothing uses its result.
    pub fn has_side_effect(self) -> bool {
        self.writes_memory || self.is_visible_outside || self.is_control_flow
    }
}

impl Instruction {
    pub fn effects(&self) -> Effects {
        use Op::*;
        let within = |first, last| self.is_within(first, last);
        if self.is_non_semantic() {
            return Effects::PURE;
        }
        if let Some((set, number)) = self.extension() {
            return extended_effects(set, number);
        }
        match self.op() {
            _ if self.ends_invocation() => Effects { is_visible_outside: true, ..Effects::CONTROL },
            _ if within(LoopMerge, Unreachable) => Effects::CONTROL,
            Function | FunctionEnd | FunctionCall => Effects::CONTROL,

            Load | AtomicLoad | ImageSparseRead | IsHelperInvocationEXT | ReadClockKHR => {
                Effects::READ
            }
            Store | LifetimeStart | LifetimeStop | CooperativeVectorStoreNV => Effects::WRITE,
            CopyMemory | CopyMemorySized => Effects::UPDATE,
            ImageWrite | AtomicStore | AtomicFlagClear => Effects::VISIBLE_WRITE,
            AtomicFlagTestAndSet => Effects::VISIBLE_UPDATE,
            _ if self.is_atomic() => Effects::VISIBLE_UPDATE,
            _ if within(RayQueryInitializeKHR, RayQueryConfirmIntersectionKHR) => Effects::UPDATE,
            RayQueryProceedKHR => Effects::UPDATE,

            // Emitting a vertex reads the output variables.
            EmitVertex | EmitStreamVertex => Effects { reads_memory: true, ..Effects::VISIBLE },
            EndPrimitive
            | EndStreamPrimitive
            | SetMeshOutputsEXT
            | DemoteToHelperInvocation
            | ControlBarrier
            | MemoryBarrier
            | BeginInvocationInterlockEXT
            | EndInvocationInterlockEXT => Effects::VISIBLE,

            ImageSampleImplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSparseSampleImplicitLod
            | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleProjImplicitLod
            | ImageSparseSampleProjDrefImplicitLod
            | CooperativeMatrixLoadKHR
            | CooperativeMatrixLoadNV => Effects { reads_memory: true, ..Effects::EXCHANGE },
            CooperativeMatrixStoreKHR | CooperativeMatrixStoreNV => {
                Effects { writes_memory: true, ..Effects::EXCHANGE }
            }
            _ if within(ImageSampleExplicitLod, ImageRead)
                || within(ImageSparseSampleExplicitLod, ImageSparseDrefGather)
                || within(ColorAttachmentReadEXT, StencilAttachmentReadEXT)
                || within(FragmentMaskFetchAMD, FragmentFetchAMD) =>
            {
                Effects::READ
            }
            _ if self.is_group_operation() || within(DPdx, FwidthCoarse) => Effects::EXCHANGE,
            ImageQueryLod | CooperativeMatrixMulAddKHR | CooperativeMatrixMulAddNV => {
                Effects::EXCHANGE
            }

            _ if self.only_computes() => Effects::PURE,
            _ if self.syntax().is_some_and(|syntax| is_getter(syntax.name)) => Effects::READ,
            _ => Effects::VISIBLE_UPDATE,
        }
    }

    /// The pointer or the image that it writes to, if the table knows of exactly one.
    pub fn write_target(&self) -> Option<Id> {
        use Op::*;
        if !self.effects().writes_memory {
            return None;
        }
        match self.op() {
            Store | CopyMemory | CopyMemorySized | ImageWrite => Some(self.id(0)),
            CooperativeMatrixStoreKHR | CooperativeMatrixStoreNV | CooperativeVectorStoreNV => {
                Some(self.id(0))
            }
            _ if self.is_atomic() => Some(self.id(0)),
            // Modf and Frexp give their second result through a pointer.
            _ if matches!(self.extension(), Some((ExtSet::GLSL, _))) => Some(self.id(3)),
            _ => None,
        }
    }

    /// Whether no value of its operands makes it undefined. Pointers are taken to be valid.
    pub fn is_defined_for_all_operands(&self) -> bool {
        use Op::*;
        let within = |first, last| self.is_within(first, last);
        within(VectorShuffle, Transpose)
            || within(ConvertSToF, QuantizeToF16)
            || within(SNegate, FMul)
            || within(VectorTimesScalar, SMulExtended)
            || within(Any, FUnordGreaterThanEqual)
            || within(BitwiseOr, Not)
            || within(Function, FunctionCall)
            || within(Phi, Branch)
            || self.is_non_semantic()
            || self.is_variable()
            || self.is_return()
            || matches!(self.op(), Bitcast | FDiv | Load | Store)
    }

    /// Whether it combines values across a quad, a subgroup or a workgroup.
    pub fn is_group_operation(&self) -> bool {
        use Op::*;
        [
            (GroupAll, GroupSMax),
            (GroupNonUniformElect, GroupNonUniformQuadSwap),
            (SubgroupBallotKHR, SubgroupFirstInvocationKHR),
            (SubgroupAllKHR, SubgroupReadInvocationKHR),
            (GroupIAddNonUniformAMD, GroupSMaxNonUniformAMD),
            (GroupNonUniformQuadAllKHR, GroupNonUniformQuadAnyKHR),
            (GroupNonUniformPartitionEXT, GroupNonUniformPartitionEXT),
            (SubgroupShuffleINTEL, SubgroupShuffleXorINTEL),
            (GroupIMulKHR, GroupLogicalXorKHR),
        ]
        .into_iter()
        .any(|(first, last)| self.is_within(first, last))
    }

    /// Declarations, arithmetic, and instructions that make a pointer or a handle.
    fn only_computes(&self) -> bool {
        use Op::*;
        let op = self.op();
        let is_declaration =
            op.is_type() || op.is_constant() || op.is_annotation() || op.is_debug();
        let is_in_family = [
            (Variable, ImageTexelPointer),
            (AccessChain, InBoundsPtrAccessChain),
            (VectorExtractDynamic, SampledImage),
            (Image, BitCount),
            (CopyLogical, PtrDiff),
            (UntypedVariableKHR, UntypedInBoundsAccessChainKHR),
            (UntypedPtrAccessChainKHR, FmaKHR),
            (SDot, SUDotAccSat),
            (CooperativeMatrixLengthKHR, CompositeConstructReplicateEXT),
            (ConvertUToImageNV, ConvertSampledImageToUNV),
            (UCountLeadingZerosINTEL, UMul32x16INTEL),
        ]
        .into_iter()
        .any(|(first, last)| self.is_within(first, last));
        is_declaration
            || is_in_family
            // An opcode that rspirv lacks also reads as `Nop`.
            || self.is(Nop)
            || matches!(
                op,
                Undef
                    | Phi
                    | FunctionParameter
                    | SizeOf
                    | ImageSparseTexelsResident
                    | ConvertUToAccelerationStructureKHR
                    | BufferPointerEXT
                    | UntypedImageTexelPointerEXT
                    | RawAccessChainNV
                    | ExpectKHR
            )
    }
}

/// Ray queries and hit objects have dozens of these, whose numbers are scattered.
fn is_getter(name: &str) -> bool {
    ["RayQueryGet", "RayQueryIs", "HitObjectIs"].iter().any(|prefix| name.starts_with(prefix))
}

fn extended_effects(set: ExtSet, number: u32) -> Effects {
    use GlslStd450Op::*;
    let Some(syntax) = set.syntax(number) else { return Effects::VISIBLE_UPDATE };
    match set {
        ExtSet::GLSL => match GlslStd450Op::from_u32(number) {
            Some(Modf | Frexp) => Effects::WRITE,
            Some(InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset) => {
                Effects::READ
            }
            _ => Effects::PURE,
        },
        ExtSet::OPENCL => match syntax.name {
            "printf" => Effects { reads_memory: true, ..Effects::VISIBLE },
            "fract" | "frexp" | "lgamma_r" | "modf" | "remquo" | "sincos" => Effects::WRITE,
            name if name.starts_with("vstore") => Effects::WRITE,
            name if name.starts_with("vload") => Effects::READ,
            _ => Effects::PURE,
        },
        ExtSet::AMD_BALLOT => Effects::EXCHANGE,
        ExtSet::TRINARY_MINMAX => Effects::PURE,
        _ => Effects::READ,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::words;

    fn effects(op: Op) -> Effects {
        Instruction::new(op, &words![1, 2, 3, 4]).effects()
    }

    fn extended(set: ExtSet, number: u32) -> Instruction {
        Instruction::new(Op::ExtInst, &words![1, 2, 3, number, 5, 6]).with_context(set.0)
    }

    #[test]
    fn each_family_has_its_effects() {
        for op in [Op::FAdd, Op::Phi, Op::AccessChain, Op::Constant, Op::SDot, Op::ImageQuerySize] {
            assert!(effects(op).is_pure(), "{op:?}");
        }
        for op in [Op::Load, Op::AtomicLoad, Op::ImageFetch, Op::RayQueryGetRayTMinKHR] {
            assert_eq!(effects(op), Effects::READ, "{op:?}");
        }
        for op in [Op::ImageWrite, Op::AtomicFAddEXT, Op::ControlBarrier, Op::EmitVertex, Op::Kill]
        {
            assert!(effects(op).is_visible_outside, "{op:?}");
        }
        for op in [Op::DPdx, Op::ImageQueryLod, Op::ImageSampleImplicitLod, Op::SubgroupAllKHR] {
            assert!(effects(op).exchanges_values && !effects(op).has_side_effect(), "{op:?}");
        }
        assert_eq!(effects(Op::Store), Effects::WRITE);
        assert_eq!(effects(Op::FunctionCall), Effects::CONTROL);
    }

    #[test]
    fn an_extended_instruction_may_write_through_a_pointer() {
        assert_eq!(extended(ExtSet::GLSL, GlslStd450Op::Modf as u32).write_target(), Some(Id(6)));
        assert!(extended(ExtSet::GLSL, GlslStd450Op::ModfStruct as u32).effects().is_pure());
        let vstoren = 172;
        assert!(extended(ExtSet::named("OpenCL.std"), vstoren).effects().writes_memory);
    }

    #[test]
    fn an_unknown_instruction_may_do_anything() {
        assert_eq!(Instruction::from_opcode(65_000, &[]).effects(), Effects::VISIBLE_UPDATE);
        assert_eq!(extended(ExtSet::UNKNOWN, 1).effects(), Effects::VISIBLE_UPDATE);
    }
}
