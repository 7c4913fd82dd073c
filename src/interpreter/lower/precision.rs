//! The precision of one instruction's floats.

use super::Lowering;
use super::modes::{apply_flags, position};
use crate::interpreter::arithmetic::Rounding;
use crate::ir::Instruction;
use crate::ir::spirv::{Decoration, FPRoundingMode, Op};

impl Lowering<'_> {
    pub(super) fn is_relaxed(&self, instruction: &Instruction) -> bool {
        instruction
            .result()
            .is_some_and(|id| self.globals.decoration(id, Decoration::RelaxedPrecision).is_some())
    }

    /// Sets the precision of the float operations that an instruction becomes.
    pub(super) fn set_precision(&mut self, instruction: &Instruction, width: u8) {
        let mut precision = self.modes.defaults[position(width.into())];
        for decorated in self.globals.decorations(instruction.result_id()) {
            let parameter = decorated.parameters.first().copied().unwrap_or(0);
            match Decoration::from_u32(decorated.decoration) {
                Some(Decoration::RelaxedPrecision) => precision.is_relaxed = width == 32,
                Some(Decoration::NoContraction) => precision.is_precise = true,
                Some(Decoration::FPFastMathMode) => apply_flags(&mut precision, parameter),
                Some(Decoration::FPRoundingMode) => {
                    precision.rounding = match FPRoundingMode::from_u32(parameter) {
                        Some(FPRoundingMode::RTE) => Rounding::Nearest,
                        Some(FPRoundingMode::RTZ) => Rounding::Zero,
                        Some(FPRoundingMode::RTP) => Rounding::Up,
                        Some(FPRoundingMode::RTN) => Rounding::Down,
                        None => Rounding::Unstated,
                    }
                }
                _ => {}
            }
        }
        // The steps of a formula may be rearranged whatever its decorations say.
        let is_one_step = matches!(
            instruction.op(),
            Op::FAdd
                | Op::FSub
                | Op::FMul
                | Op::FmaKHR
                | Op::FNegate
                | Op::VectorTimesScalar
                | Op::MatrixTimesScalar
                | Op::OuterProduct
        );
        precision.is_precise &= is_one_step && !precision.is_relaxed;
        if precision.is_precise
            && precision.rounding == Rounding::Unstated
            && self.modes.agreed.rounding
        {
            precision.rounding = Rounding::Nearest;
        }
        self.precision = precision;
    }
}
