//! Derivatives, and interpolation away from a fragment's centre.

use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::{FloatOp, IntegerOp};
use crate::interpreter::program::{Action, Axis, Difference, Register, Registers};
use crate::interpreter::value::{Domain, Reason};
use crate::ir::Instruction;
use crate::ir::spirv::GlslStd450Op::{self, InterpolateAtCentroid, InterpolateAtSample};
use crate::ir::spirv::Op;
use crate::workload::Launch;

/// The coarsest grid to which a device may snap an interpolation's offset.
const OFFSET_STEP: f64 = 1.0 / 16.0;

impl Lowering<'_> {
    fn need_quads(&self, instruction: &Instruction) -> Result<()> {
        let has_quads = self.modes.has_square_quads || self.modes.has_linear_quads;
        if has_quads || matches!(self.work.launch, Launch::Fragment { .. }) {
            return Ok(());
        }
        Err(refuse(format!("{} in a stage without quads", instruction.name())))
    }

    pub(super) fn derivative(&mut self, instruction: &Instruction) -> Result<()> {
        self.need_quads(instruction)?;
        // The opcodes go by x, y and width, in three rounds: plain, fine and coarse.
        let number = instruction.opcode() - Op::DPdx as u16;
        let difference = match (number / 3, self.modes.agreed.derivatives) {
            (1, _) | (0, true) => Difference::Fine,
            (_, true) => Difference::Coarse,
            (round, false) => Difference::Either { is_fine: round == 0 },
        };
        let results = self.float_instruction(instruction, 1, |it, x| {
            let mut along =
                |axis| it.emit_one(Action::Derivative(axis, difference, it.precision), x);
            match number % 3 {
                0 => along(Axis::X),
                1 => along(Axis::Y),
                _ => {
                    let [across, down] =
                        [Axis::X, Axis::Y].map(along).map(|slope| it.float(FloatOp::Abs, &[slope]));
                    it.add(across, down)
                }
            }
        })?;
        self.define(instruction, &results)
    }

    /// A fragment has one sample, at its centre, and is wholly covered.
    pub(super) fn interpolate(
        &mut self,
        instruction: &Instruction,
        op: GlslStd450Op,
    ) -> Result<Registers> {
        let (input, type_id) = (instruction.id(2), instruction.type_id());
        let centre = self.load(input, type_id)?;
        if op == InterpolateAtCentroid {
            return Ok(centre);
        }
        if op == InterpolateAtSample {
            let sample = self.word(instruction.id(3))?;
            let is_first = self.integer_with(IntegerOp::Equal, 32, sample, 0);
            return Ok(centre
                .iter()
                .map(|&it| self.require(Reason::SampleOutOfRange, is_first, it))
                .collect());
        }
        self.need_quads(instruction)?;
        let pointer = self.pointer(input)?;
        let own = self.variable_registers(pointer, centre.len());
        let own = own.ok_or_else(|| refuse("InterpolateAtOffset through a computed index"))?;
        let Domain::Float(width) = self.component(self.type_of_value(instruction.id(3))?)?.0 else {
            return Err(malformed("it needs floats"));
        };
        let (offset, step) = (self.sized(instruction.id(3), 2)?, self.number(OFFSET_STEP));
        let offset = [offset[0], offset[1]].map(|along| {
            let along = self.in_own_width(along, width);
            self.float(FloatOp::Widen(Reason::Interpolation), &[along, step])
        });
        let moved = |(centre, input): (Register, Register)| {
            [Axis::X, Axis::Y].into_iter().zip(offset).fold(centre, |sum, (axis, along)| {
                let slope = self.emit_one(
                    Action::Derivative(axis, Difference::Slope, self.precision),
                    &[input],
                );
                self.multiply_add(slope, along, sum)
            })
        };
        Ok(centre.into_iter().zip(own).map(moved).collect())
    }
}
