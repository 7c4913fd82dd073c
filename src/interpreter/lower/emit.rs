//! Registers, constants and scalar operations, and what each id stands for.

use std::rc::Rc;

use super::{Lowered, Lowering, Result, malformed};
use crate::interpreter::arithmetic::{FloatOp, IntegerOp, Operation, Relation};
use crate::interpreter::program::{Action, Op, Register, Registers};
use crate::interpreter::value::{Domain, Reason, Value, encode, mask};
use crate::ir::{Id, Instruction};
use crate::workload::{Kind, Scalar};

impl Lowering<'_> {
    pub(super) fn fresh(&mut self, count: usize) -> Registers {
        let start = self.known.len();
        self.known.resize(start + count, None);
        self.size += count;
        (start as Register..self.known.len() as Register).collect()
    }

    pub(super) fn constant(&mut self, value: Value) -> Register {
        let is_plain = value == Value::exact(value.bits);
        if is_plain && let Some(&register) = self.exact_constants.get(&value.bits) {
            return register;
        }
        let register = self.known.len() as Register;
        self.known.push(Some(value));
        self.size += 1;
        if is_plain {
            self.exact_constants.insert(value.bits, register);
        }
        register
    }

    pub(super) fn bits(&mut self, bits: u64) -> Register {
        self.constant(Value::exact(bits))
    }

    /// A float of the instruction's width.
    pub(super) fn number(&mut self, number: f64) -> Register {
        self.bits(encode(self.precision.width, number))
    }

    pub(super) fn exact_value(&self, register: Register) -> Option<u64> {
        self.known[register as usize].filter(Value::is_exact).map(|value| value.bits)
    }

    pub(super) fn push(&mut self, action: Action, results: &[Register], operands: &[Register]) {
        self.size += 8 + results.len() + operands.len();
        let (results, operands) = (results.into(), operands.into());
        self.program.ops.push(Op { action, results, operands, site: self.site });
    }

    pub(super) fn emit(
        &mut self,
        action: Action,
        count: usize,
        operands: &[Register],
    ) -> Registers {
        let results = self.fresh(count);
        self.push(action, &results, operands);
        results
    }

    pub(super) fn emit_one(&mut self, action: Action, operands: &[Register]) -> Register {
        self.emit(action, 1, operands)[0]
    }

    /// Folds an operation on constants, which is also how specialisation constants get values.
    fn fold_or_emit(
        &mut self,
        operation: Operation,
        action: Action,
        operands: &[Register],
    ) -> Register {
        let operands = [0, 1, 2].map(|position: usize| operands[position.min(operands.len() - 1)]);
        match operands.map(|register| self.known[register as usize]) {
            [Some(a), Some(b), Some(c)] => {
                self.constant(operation.evaluate([&a, &b, &c], self.site))
            }
            _ => self.emit_one(action, &operands),
        }
    }

    pub(super) fn compute(&mut self, operation: Operation, operands: &[Register]) -> Register {
        self.fold_or_emit(operation, Action::Compute(operation), operands)
    }

    /// A comparison that the module itself makes.
    pub(super) fn compare(
        &mut self,
        operation: Operation,
        kind: Kind,
        bits: u8,
        operands: &[Register],
    ) -> Register {
        self.fold_or_emit(operation, Action::Compare(operation, Scalar { kind, bits }), operands)
    }

    pub(super) fn integer(&mut self, op: IntegerOp, width: u8, operands: &[Register]) -> Register {
        self.compute(Operation::Integer(op, width), operands)
    }

    /// With a constant as the second operand.
    pub(super) fn integer_with(
        &mut self,
        op: IntegerOp,
        width: u8,
        a: Register,
        b: u64,
    ) -> Register {
        let b = self.bits(b & mask(width));
        self.integer(op, width, &[a, b])
    }

    pub(super) fn resize(&mut self, a: Register, from: u8, to: u8, signed: bool) -> Register {
        if from == to { a } else { self.compute(Operation::Resize { from, to, signed }, &[a]) }
    }

    pub(super) fn float(&mut self, op: FloatOp, operands: &[Register]) -> Register {
        self.compute(Operation::Float(op, self.precision), operands)
    }

    pub(super) fn add(&mut self, a: Register, b: Register) -> Register {
        self.float(FloatOp::Add, &[a, b])
    }

    pub(super) fn subtract(&mut self, a: Register, b: Register) -> Register {
        self.float(FloatOp::Subtract, &[a, b])
    }

    pub(super) fn multiply(&mut self, a: Register, b: Register) -> Register {
        self.float(FloatOp::Multiply, &[a, b])
    }

    pub(super) fn divide(&mut self, a: Register, b: Register) -> Register {
        self.float(FloatOp::Divide, &[a, b])
    }

    pub(super) fn relate(&mut self, a: Register, relation: Relation, b: Register) -> Register {
        self.float(FloatOp::Compare(relation, false), &[a, b])
    }

    pub(super) fn choose(&mut self, condition: Register, yes: Register, no: Register) -> Register {
        self.compute(Operation::Select(Domain::Float(self.precision.width)), &[condition, yes, no])
    }

    pub(super) fn require(
        &mut self,
        reason: Reason,
        condition: Register,
        value: Register,
    ) -> Register {
        if self.exact_value(condition) == Some(1) {
            return value;
        }
        self.compute(Operation::Require(reason), &[condition, value])
    }

    /// Allows a scalar to have been held in 16 bits.
    pub(super) fn relax(&mut self, register: Register, component: (Domain, bool)) -> Register {
        let relaxed = match component {
            _ if self.relaxed.contains(&register) => register,
            (Domain::Float(32), _) => self.float(FloatOp::Relax, &[register]),
            (Domain::Integer(32), signed) => {
                let raised =
                    self.integer_with(IntegerOp::Add, 32, register, u64::from(signed) << 15);
                let fits = self.integer_with(IntegerOp::ULess, 32, raised, 1 << 16);
                self.require(Reason::RelaxedPrecision, fits, register)
            }
            _ => return register,
        };
        self.relaxed.insert(relaxed);
        relaxed
    }

    pub(super) fn relax_all(&mut self, registers: &[Register], type_id: Id) -> Registers {
        match self.component(type_id) {
            Ok(component) => registers.iter().map(|&it| self.relax(it, component)).collect(),
            Err(_) => registers.into(),
        }
    }

    pub(super) fn type_of_value(&self, id: Id) -> Result<Id> {
        self.values.get(&id).map(|&(type_id, _)| type_id).ok_or_else(|| self.missing(id))
    }

    pub(super) fn value(&mut self, id: Id) -> Result<Rc<[Register]>> {
        match self.values.get(&id) {
            Some((_, Lowered::Registers(registers))) => Ok(registers.clone()),
            Some(&(_, Lowered::Pointer(pointer))) => Ok(Rc::new([self.pointer_register(pointer)])),
            Some(&(type_id, Lowered::Undefined(origin))) => {
                let register = self.constant(
                    Value::because(0, Reason::UndefinedValue, self.site).with_origin(origin),
                );
                Ok(vec![register; self.scalars(type_id)?].into())
            }
            None => Err(self.missing(id)),
        }
    }

    /// An operand that must have so many scalars.
    pub(super) fn sized(&mut self, id: Id, count: usize) -> Result<Rc<[Register]>> {
        let registers = self.value(id)?;
        if registers.len() != count {
            return Err(malformed(format!("%{id} has {} scalars, not {count}", registers.len())));
        }
        Ok(registers)
    }

    pub(super) fn scalar(&mut self, id: Id) -> Result<Register> {
        Ok(self.sized(id, 1)?[0])
    }

    pub(super) fn width_of(&self, id: Id) -> Result<u8> {
        Ok(self.component(self.type_of_value(id)?)?.0.width())
    }

    /// An integer scalar in 32 bits. A greater one becomes the greatest.
    pub(super) fn word(&mut self, id: Id) -> Result<Register> {
        let (register, width) = (self.scalar(id)?, self.width_of(id)?);
        Ok(self.saturate(register, width, 32))
    }

    pub(super) fn saturate(&mut self, register: Register, from: u8, to: u8) -> Register {
        let small = if from > to {
            self.integer_with(IntegerOp::UMin, from, register, mask(to))
        } else {
            register
        };
        self.resize(small, from, to, false)
    }

    /// The value of an integer constant.
    pub(super) fn literal(&mut self, id: Id) -> Result<u64> {
        let register = self.scalar(id)?;
        self.exact_value(register).ok_or_else(|| malformed(format!("%{id} is no defined constant")))
    }

    /// An operand of a float instruction, at the instruction's precision.
    pub(super) fn floats(&mut self, id: Id) -> Result<Registers> {
        let registers = self.value(id)?;
        self.spend(registers.len())?;
        let type_id = self.type_of_value(id)?;
        if !matches!(self.component(type_id)?.0, Domain::Float(_)) {
            return Err(malformed(format!("%{id} is no float")));
        }
        Ok(if self.precision.is_relaxed {
            self.relax_all(&registers, type_id)
        } else {
            (*registers).into()
        })
    }

    pub(super) fn define(
        &mut self,
        instruction: &Instruction,
        registers: &[Register],
    ) -> Result<()> {
        let (Some(type_id), Some(id)) = (instruction.result_type(), instruction.result()) else {
            return Err(malformed("it has no result"));
        };
        if registers.len() != self.scalars(type_id)? {
            return Err(malformed("its operands do not fit its result type"));
        }
        self.spend(registers.len())?;
        let registers = if self.is_relaxed(instruction) {
            self.relax_all(registers, type_id).as_slice().into()
        } else {
            registers.into()
        };
        self.values.insert(id, (type_id, Lowered::Registers(registers)));
        Ok(())
    }

    /// Applies `each` to the operands' components in turn. A scalar stands for every component.
    pub(super) fn componentwise(
        &mut self,
        operands: &[Registers],
        mut each: impl FnMut(&mut Self, &[Register]) -> Register,
    ) -> Result<Registers> {
        let count = operands.iter().map(|operand| operand.len()).max().unwrap_or(0);
        if operands.iter().any(|operand| operand.len() != count && operand.len() != 1) {
            return Err(malformed("its operands differ in size"));
        }
        let mut results = Registers::new();
        for component in 0..count {
            let own: Registers =
                operands.iter().map(|it| it[component.min(it.len() - 1)]).collect();
            results.push(each(self, &own));
        }
        Ok(results)
    }

    /// The first so many of some ids.
    pub(super) fn operands(&mut self, ids: &[Id], count: usize) -> Result<Vec<Registers>> {
        let ids = ids.get(..count).ok_or_else(|| malformed("it has too few operands"))?;
        ids.iter()
            .map(|&id| match self.component(self.type_of_value(id)?)?.0 {
                Domain::Float(_) => self.floats(id),
                _ => Ok((*self.value(id)?).into()),
            })
            .collect()
    }
}
