//! Runs a warp, one operation at a time.

use super::record::{Halt, Outcomes};
use super::state::Machine;
use super::warp::{Mask, Warp, lanes};
use crate::interpreter::arithmetic::{self, FloatOp, IntegerOp, Operation, Precision};
use crate::interpreter::program::{Action, Event, Op};
use crate::interpreter::value::{Reason, Value};
use crate::workload::Scalar;

impl<'a> Machine<'a> {
    /// Returns the operation at which the warp paused, or `None` once it has ended.
    pub fn run(&mut self, warp: &mut Warp) -> Result<Option<(Event, &'a Op)>, Halt> {
        let program = self.setting.program;
        let follows_loads = self.memory.causality.is_some();
        let pinning = self.setting.pinning;
        while warp.active != 0 {
            let op = &program.ops[warp.op];
            warp.op += 1;
            if follows_loads {
                self.follow_loads(warp, op);
            }
            match &op.action {
                &Action::Compute(operation) => compute(warp, op, operation),
                &Action::Compare(operation, scalar) => {
                    compute(warp, op, operation);
                    self.note_outcomes(warp, op, scalar);
                }
                Action::Copy => copy(warp, op),
                Action::Read => read(warp, op),
                &Action::Reset(variable) => {
                    let variable = &program.variables[variable];
                    for register in variable.registers.clone() {
                        lanes(warp.active)
                            .for_each(|lane| warp.set(register, lane, Value::unset(variable.site)));
                    }
                }
                &Action::Offset(offset) => self.offset(warp, op, offset),
                &Action::Index { width, stride, length } => {
                    self.index(warp, op, width, stride, length)
                }
                &Action::Advance { width, stride } => self.advance(warp, op, width, stride),
                &Action::Bind { must_be_uniform } => self.bind(warp, op, must_be_uniform),
                &Action::Length { stride } => self.length(warp, op, stride),
                Action::LoadLocal(parts) => self.load_local(warp, op, parts),
                Action::StoreLocal(parts) => self.store_local(warp, op, parts),
                Action::Load { parts, is_physical } => self.load(warp, op, parts, *is_physical)?,
                Action::Store { parts, is_physical } => {
                    self.store(warp, op, parts, *is_physical)?
                }
                &Action::Atomic { atomic, part, is_physical } => {
                    self.atomic(warp, op, atomic, part, is_physical)?
                }
                &Action::Image(image_op) => self.image(warp, op, image_op),
                &Action::Subgroup(subgroup_op) => self.subgroup(warp, op, subgroup_op),
                Action::Matrix(matrix_op) => self.cooperative(warp, op, matrix_op)?,
                &Action::Derivative(axis, difference, precision) => {
                    super::quads::derivative(warp, op, axis, difference, precision);
                }
                Action::Demote => warp.helpers |= warp.active,
                Action::IsHelper => {
                    for lane in lanes(warp.active) {
                        let answer =
                            Value::exact(warp.helpers >> lane & 1).depending_on(&warp.fates[lane]);
                        warp.set(op.results[0], lane, answer);
                    }
                }
                Action::Fence(_) | Action::SubgroupBarrier if self.speculation.is_some() => {}
                &Action::Fence(fence) => {
                    for lane in lanes(warp.active) {
                        self.memory.visibility.fence(warp.place_of(lane).1, fence);
                    }
                }
                Action::SubgroupBarrier => {
                    warp.subgroup_epoch = warp.subgroup_epoch.wrapping_add(1);
                    for lane in lanes(warp.active) {
                        self.memory.visibility.subgroup_barrier(warp.place_of(lane).1);
                    }
                }
                &Action::Pause(event) => return Ok(Some((event, op))),
                Action::Trace(watch) => self.trace(warp, op, watch)?,
                &Action::Call(function) => self.call(warp, function)?,
                &Action::Jump(block) => self.jump(warp, block)?,
                &Action::Branch(yes, no) => self.branch(warp, op, yes, no)?,
                Action::Switch(scalar, default, cases) => {
                    self.switch(warp, op, *scalar, *default, cases)?
                }
                Action::Return => self.leave(warp)?,
                Action::Kill => self.kill(warp)?,
                Action::Unreachable => self.unreachable(warp, op)?,
            }
            if let Some(pinning) = pinning {
                self.pin_undefined(warp, op, pinning);
            }
        }
        Ok(None)
    }

    #[inline]
    fn note_outcomes(&mut self, warp: &Warp, op: &Op, scalar: Scalar) {
        let outcomes = self.record.outcomes[warp.op - 1].get_or_insert_with(|| {
            let lane = warp.active.trailing_zeros() as usize;
            Outcomes {
                seen: 0,
                scalar,
                operands: [0, 1].map(|it| warp.get(op.operands[it], lane).bits),
            }
        });
        if outcomes.seen != 3 {
            lanes(warp.active)
                .for_each(|lane| outcomes.seen |= 1 << (warp.get(op.results[0], lane).bits & 1));
        }
    }
}

#[inline(always)]
fn copy(warp: &mut Warp, op: &Op) {
    let (width, active, is_whole) = (warp.width, warp.active, warp.is_whole());
    let registers = &mut warp.registers[..];
    for (&to, &from) in op.results.iter().zip(&op.operands) {
        let (to, from) = (to as usize * width, from as usize * width);
        if is_whole {
            registers.copy_within(from..from + width, to);
        } else {
            lanes(active).for_each(|lane| registers[to + lane] = registers[from + lane]);
        }
    }
}

#[inline(always)]
fn read(warp: &mut Warp, op: &Op) {
    let (width, active) = (warp.width, warp.active);
    let registers = &mut warp.registers[..];
    for (&to, &from) in op.results.iter().zip(&op.operands) {
        let (to, from) = (to as usize * width, from as usize * width);
        for lane in lanes(active) {
            registers[to + lane] = registers[from + lane];
            if registers[from + lane].is_unset() {
                registers[to + lane] = registers[from + lane].loaded(op.site);
            }
        }
    }
}

#[inline(never)]
fn each_lane(warp: &mut Warp, op: &Op, mask: Mask, evaluate: impl Fn([&Value; 3]) -> Value) {
    let (&[result], &[a, b, c]) = (&op.results[..], &op.operands[..]) else { return };
    let [result, a, b, c] = [result, a, b, c].map(|register| register as usize * warp.width);
    let registers = &mut warp.registers[..];
    for lane in lanes(mask) {
        registers[result + lane] =
            evaluate([&registers[a + lane], &registers[b + lane], &registers[c + lane]]);
    }
}

/// Returns the lanes that it leaves undone, as their result is not exact.
#[inline(always)]
fn each_exact_lane(
    warp: &mut Warp,
    op: &Op,
    apply: impl Fn(u64, u64) -> (u64, Option<Reason>),
) -> Mask {
    let (&[result], &[a, b, _]) = (&op.results[..], &op.operands[..]) else { return 0 };
    let [result, a, b] = [result, a, b].map(|register| register as usize * warp.width);
    let (registers, mut doubtful) = (&mut warp.registers[..], 0);
    for lane in lanes(warp.active) {
        let (a, b) = (&registers[a + lane], &registers[b + lane]);
        let (bits, fault) = apply(a.bits, b.bits);
        if fault.is_some() || !a.is_exact() || !b.is_exact() {
            doubtful |= 1 << lane;
        }
        registers[result + lane] = Value::exact(bits);
    }
    doubtful
}

/// The commonest operations each get a loop of their own, compiled for 32 bits.
#[inline(always)]
fn compute(warp: &mut Warp, op: &Op, operation: Operation) {
    const PLAIN: Precision = Precision::of(32);
    macro_rules! specialised {
        ($($integer:ident)*; $($float:ident $function:ident)*) => {
            match operation {
                $(Operation::Integer(IntegerOp::$integer, 32) => {
                    let doubtful = each_exact_lane(warp, op, |a, b| IntegerOp::$integer.apply(32, a, b));
                    if doubtful != 0 {
                        each_lane(warp, op, doubtful, |operands| operation.evaluate(operands, op.site));
                    }
                })*
                $(Operation::Float(FloatOp::$float, PLAIN) => {
                    each_lane(warp, op, warp.active, #[inline(always)] |[a, b, _]| arithmetic::$function(PLAIN, a, b, op.site))
                })*
                _ => each_lane(warp, op, warp.active, |operands| operation.evaluate(operands, op.site)),
            }
        };
    }
    specialised! {
        Add Subtract Multiply UDivide URemainder ShiftLeft ShiftRight ShiftRightArithmetic And Or Xor
        Equal NotEqual ULess ULessOrEqual SLess SLessOrEqual;
        Add add Subtract subtract Multiply multiply
    }
}
