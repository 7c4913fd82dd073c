//! Sends each instruction of a block to the code for its family.

use super::pointer::Space;
use super::{Lowering, Result, refuse};
use crate::interpreter::arithmetic::IntegerOp;
use crate::interpreter::program::{Action, Event};
use crate::interpreter::value::{Reason, Value};
use crate::ir::spirv::Op;
use crate::ir::{ExtSet, Instruction};

impl Lowering<'_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let (first, op) = (instruction.id(0), instruction.op());
        let is_between = |first, last| instruction.is_within(first, last);
        match op {
            Nop if instruction.opcode() != 0 => Err(refuse(instruction.name())),
            Nop | AssumeTrueKHR | UntypedPrefetchKHR => Ok(()),
            // No two fragments of a run share a pixel.
            BeginInvocationInterlockEXT | EndInvocationInterlockEXT => Ok(()),
            Undef => self.undefined(instruction),
            Variable | UntypedVariableKHR => self.variable(instruction, false),
            Load => {
                let loaded = self.load(first, instruction.type_id())?;
                if self.pointer(first)?.space == Space::Descriptors {
                    self.inherit_roots(instruction, first);
                }
                self.define(instruction, &loaded)
            }
            Store => {
                let (value, type_id) =
                    (self.value(instruction.id(1))?, self.type_of_value(instruction.id(1))?);
                self.store(first, type_id, &value)
            }
            CopyMemory => self.copy_memory(instruction),
            AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR => self.access_chain(instruction),
            ArrayLength | UntypedArrayLengthKHR => self.array_length(instruction),
            BufferPointerEXT => self.buffer_pointer(instruction),
            PtrDiff => self.pointer_difference(instruction),
            PtrEqual | PtrNotEqual => {
                let op = if op == PtrEqual { IntegerOp::Equal } else { IntegerOp::NotEqual };
                let operands = [self.scalar(first)?, self.scalar(instruction.id(1))?];
                let answer = self.integer(op, 64, &operands);
                self.define(instruction, &[answer])
            }
            CopyObject | CopyLogical | ExpectKHR => self.copy(instruction),
            CompositeConstruct => self.construct(instruction),
            CompositeConstructReplicateEXT => self.replicate(instruction),
            CompositeExtract | CompositeInsert => self.extract_or_insert(instruction),
            VectorShuffle => self.shuffle(instruction),
            VectorExtractDynamic | VectorInsertDynamic => self.dynamic_component(instruction),
            Select => self.select(instruction),
            Bitcast | ConvertPtrToU | ConvertUToPtr => self.bitcast(instruction),
            Transpose | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
            | OuterProduct | Dot => self.linear_algebra(instruction),
            CooperativeMatrixLoadKHR => self.matrix_load(instruction),
            CooperativeMatrixStoreKHR => self.matrix_store(instruction),
            CooperativeMatrixMulAddKHR => self.matrix_multiply_add(instruction),
            CooperativeMatrixLengthKHR => self.matrix_length(instruction),
            ExtInst => match instruction.extension() {
                Some((ExtSet::GLSL, number)) => self.glsl(instruction, number),
                Some((ExtSet::TRINARY_MINMAX, number)) => self.trinary(instruction, number),
                _ => Err(refuse(instruction.name())),
            },
            ImageTexelPointer | UntypedImageTexelPointerEXT | ImageSparseRead => {
                self.image(instruction)
            }
            _ if is_between(SampledImage, ImageQuerySamples)
                || is_between(ImageSparseSampleImplicitLod, ImageSparseTexelsResident) =>
            {
                self.image(instruction)
            }
            _ if is_between(DPdx, FwidthCoarse) => self.derivative(instruction),
            ControlBarrier | MemoryBarrier => self.barrier(instruction),
            AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => self.atomic(instruction),
            _ if is_between(AtomicLoad, AtomicXor) => self.atomic(instruction),
            SubgroupBallotKHR
            | SubgroupFirstInvocationKHR
            | GroupNonUniformQuadAllKHR
            | GroupNonUniformQuadAnyKHR => self.subgroup(instruction),
            _ if is_between(GroupNonUniformElect, GroupNonUniformQuadSwap)
                || is_between(SubgroupAllKHR, SubgroupReadInvocationKHR) =>
            {
                self.subgroup(instruction)
            }
            _ if is_between(RayQueryInitializeKHR, RayQueryGetIntersectionTypeKHR)
                || is_between(RayQueryGetRayTMinKHR, RayQueryGetIntersectionWorldToObjectKHR) =>
            {
                self.ray_query(instruction)
            }
            EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive
            | SetMeshOutputsEXT => self.emission(instruction),
            DemoteToHelperInvocation => {
                self.push(Action::Demote, &[], &[]);
                Ok(())
            }
            IsHelperInvocationEXT => {
                let answer = self.emit_one(Action::IsHelper, &[]);
                self.define(instruction, &[answer])
            }
            ReadClockKHR => {
                let time = self.constant(Value::because(0, Reason::DeviceChoice, self.site));
                let count = self.scalars(instruction.type_id())?;
                self.define(instruction, &vec![time; count])
            }
            _ => self.arithmetic(instruction),
        }
    }

    fn emission(&mut self, instruction: &Instruction) -> Result<()> {
        let zero = self.bits(0);
        let mut operands = [zero; 3];
        for (operand, &id) in operands.iter_mut().zip(instruction.ids()) {
            *operand = self.word(id)?;
        }
        let event = match instruction.op() {
            Op::EmitVertex | Op::EmitStreamVertex => Event::EmitVertex,
            Op::SetMeshOutputsEXT => Event::SetMeshOutputs,
            _ => Event::EndPrimitive,
        };
        self.push(Action::Pause(event), &[], &operands);
        // Emitting a vertex leaves the outputs unset.
        self.forwarded.clear();
        Ok(())
    }
}
