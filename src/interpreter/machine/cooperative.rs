//! Operations on cooperative matrices, one subgroup at a time.

use super::record::Halt;
use super::state::Machine;
use super::warp::{Mask, Warp, around, lanes};
use crate::interpreter::program::{Lines, MatrixOp, MatrixType, Op, Register, pointer_parts};
use crate::interpreter::value::{Reason, Site, Value};

/// The lanes that hold a matrix together.
#[derive(Clone, Copy)]
struct Subgroup {
    launched: Mask,
    active: Mask,
}

impl Subgroup {
    fn size(self) -> usize {
        self.launched.count_ones() as usize
    }

    fn first_active(self) -> usize {
        self.active.trailing_zeros() as usize
    }

    /// Gives each active lane the same results.
    fn give(self, warp: &mut Warp, op: &Op, values: impl IntoIterator<Item = Value>) {
        for (&result, value) in op.results.iter().zip(values) {
            lanes(self.active).for_each(|lane| warp.set(result, lane, value));
        }
    }
}

impl Machine<'_> {
    pub(super) fn cooperative(
        &mut self,
        warp: &mut Warp,
        op: &Op,
        matrix_op: &MatrixOp,
    ) -> Result<(), Halt> {
        let active = warp.active;
        let mut rest = active;
        while rest != 0 {
            let members =
                around(rest.trailing_zeros() as usize, self.setting.formation.lanes as usize);
            rest &= !members;
            let subgroup = Subgroup { launched: warp.launched & members, active: active & members };
            let ended = self.in_subgroup(warp, op, matrix_op, subgroup);
            warp.active = active;
            ended?;
        }
        Ok(())
    }

    /// It may leave other lanes active.
    fn in_subgroup(
        &mut self,
        warp: &mut Warp,
        op: &Op,
        matrix_op: &MatrixOp,
        subgroup: Subgroup,
    ) -> Result<(), Halt> {
        let first = subgroup.first_active();
        match matrix_op {
            &MatrixOp::Length(matrix) => {
                let length = self.setting.distribution.length(matrix, subgroup.size());
                subgroup.give(warp, op, [Value::exact(length as u64)]);
            }
            &MatrixOp::Position(matrix) => self.positions(warp, op, matrix, subgroup),
            &MatrixOp::Lines(lines) => {
                let pointers = self.line_pointers(warp, op, lines, subgroup);
                subgroup.give(warp, op, pointers);
            }
            // The device chooses which lanes access memory. With one lane doing it all, a subgroup
            // that stores a matrix where it has loaded one does not race with itself.
            MatrixOp::Load { parts, is_physical } => {
                warp.active = 1 << first;
                self.load(warp, op, parts, *is_physical)?;
                let loaded = Vec::from_iter(op.results.iter().map(|&own| *warp.get(own, first)));
                subgroup.give(warp, op, loaded);
            }
            MatrixOp::Store { parts, is_physical } => {
                warp.active = 1 << first;
                self.store(warp, op, parts, *is_physical)?;
            }
            &MatrixOp::Gather(matrix) => {
                let elements = self.gather(warp, &op.operands, matrix, subgroup, op.site);
                subgroup.give(warp, op, elements);
            }
            &MatrixOp::Show(matrix) => {
                for (position, holder) in self.holders(matrix, subgroup).into_iter().enumerate() {
                    let is_current = subgroup.active >> holder & 1 != 0;
                    for lane in lanes(subgroup.active) {
                        let from = if is_current { holder } else { lane };
                        warp.set(
                            op.results[position],
                            lane,
                            *warp.get(op.operands[position], from),
                        );
                    }
                }
            }
            MatrixOp::MultiplyAdd(operation) => {
                let (types, product) = **operation;
                let mut operands = &op.operands[..];
                let [a, b, c] = types.map(|matrix| {
                    let (own, later) = operands.split_at(matrix.elements());
                    operands = later;
                    self.gather(warp, own, matrix, subgroup, op.site)
                });
                let elements = product.evaluate([&a, &b, &c], types[0].columns as usize, op.site);
                subgroup.give(warp, op, elements);
            }
        }
        Ok(())
    }

    fn positions(&self, warp: &mut Warp, op: &Op, matrix: MatrixType, subgroup: Subgroup) {
        let (distribution, size) = (self.setting.distribution, subgroup.size());
        for (rank, lane) in lanes(subgroup.launched).enumerate() {
            if subgroup.active >> lane & 1 == 0 {
                continue;
            }
            let index = *warp.get(op.operands[0], lane);
            let position = if index.bits < distribution.length(matrix, size) as u64 {
                Value::exact(distribution.position(matrix, size, rank, index.bits as usize) as u64)
            } else if index.bits < matrix.elements() as u64 || !index.is_exact() {
                // A lane of another device may hold that many.
                Value::because(0, Reason::DeviceChoice, op.site)
            } else {
                Value::because(0, Reason::IndexOutOfRange, op.site)
            };
            warp.set(op.results[0], lane, position.depending_on(&index));
        }
    }

    /// For each element, a lane that holds it.
    fn holders(&self, matrix: MatrixType, subgroup: Subgroup) -> Vec<usize> {
        let members = Vec::from_iter(lanes(subgroup.launched));
        let ranks = self.setting.distribution.ranks(matrix, members.len());
        ranks.into_iter().map(|rank| members[rank]).collect()
    }

    /// The doubt for lanes that break a rule together, if they are known to be one subgroup.
    fn fault_of_subgroup(&self, reason: Reason, site: Site) -> Value {
        Value::because(
            0,
            if self.setting.formation.is_known() { reason } else { Reason::Subgroup },
            site,
        )
    }

    /// What follows if not all of the subgroup is sure to run an operation. It is exact if all is.
    fn attendance(&self, warp: &Warp, subgroup: Subgroup, site: Site) -> Value {
        match warp.doubt_among(subgroup.launched) {
            Some(doubt) => doubt,
            None if subgroup.active == subgroup.launched => Value::ZERO,
            None => self.fault_of_subgroup(Reason::InactiveInvocation, site),
        }
    }

    /// An operand that must be the same in all lanes.
    fn uniform(&self, warp: &Warp, register: Register, subgroup: Subgroup, site: Site) -> Value {
        let first = warp.get(register, subgroup.first_active());
        let (mut vaguest, mut differs) = (first, false);
        for lane in lanes(subgroup.active) {
            let own = warp.get(register, lane);
            vaguest = vaguest.vaguest(own);
            differs |= own.bits != first.bits;
        }
        if !differs {
            *vaguest
        } else if vaguest.is_exact() {
            first.depending_on(&self.fault_of_subgroup(Reason::DivergentOperand, site))
        } else {
            vaguest.spread(first.bits)
        }
    }

    fn gather(
        &self,
        warp: &Warp,
        registers: &[Register],
        matrix: MatrixType,
        subgroup: Subgroup,
        site: Site,
    ) -> Vec<Value> {
        let attendance = self.attendance(warp, subgroup, site);
        // Unless the shader handles single elements, the lanes' copies have no right to differ.
        let may_differ = self.setting.program.traits.matrix_element_site.is_some();
        let mut elements = Vec::with_capacity(registers.len());
        for (&register, holder) in registers.iter().zip(self.holders(matrix, subgroup)) {
            let element = if may_differ && subgroup.active >> holder & 1 != 0 {
                warp.get(register, holder).leaving(warp.ids[holder])
            } else if attendance.is_exact() {
                self.uniform(warp, register, subgroup, site)
            } else {
                *warp.get(register, subgroup.first_active())
            };
            elements.push(element.depending_on(&attendance));
        }
        elements
    }

    fn line_pointers(&self, warp: &Warp, op: &Op, lines: Lines, subgroup: Subgroup) -> Vec<Value> {
        let [start, stride] =
            [0, 1].map(|at| self.uniform(warp, op.operands[at], subgroup, op.site));
        let attendance = self.attendance(warp, subgroup, op.site);
        let doubt = attendance.vaguest(&start).vaguest(&stride);
        let (object, offset) = pointer_parts(start.bits);
        let size = self.memory.objects.get(object).map_or(0, |object| object.size);
        let distance = stride.bits.saturating_mul(lines.step.into());
        let is_aligned = offset.is_multiple_of(lines.alignment)
            && distance.is_multiple_of(lines.alignment.into());
        let pointer_to = |line: u64| {
            let own = distance.saturating_mul(line).saturating_add(offset.into());
            let bits = start.bits >> 32 << 32 | own.min(u32::MAX.into());
            if !doubt.is_exact() {
                doubt.spread(bits)
            } else if own.saturating_add(lines.length.into()) > size.into() {
                // Robust buffer access does not cover cooperative matrices on every device.
                Value::because(bits, Reason::OutOfBounds, op.site)
            } else if !is_aligned {
                Value::because(bits, Reason::Misaligned, op.site)
            } else if distance == 0 && !lines.may_coincide {
                Value::because(bits, Reason::OutsideDomain, op.site)
            } else {
                Value::exact(bits)
            }
        };
        (0..op.results.len() as u64).map(pointer_to).collect()
    }
}
