//! Composites, which are only lists of registers.

use super::shape::TypeShape;
use super::{Lowered, Lowering, Result, malformed};
use crate::interpreter::arithmetic::{IntegerOp, Operation};
use crate::interpreter::program::{MatrixType, Register, Registers};
use crate::interpreter::value::{Domain, Reason, Value};
use crate::ir::Instruction;
use crate::ir::spirv::Op;

impl Lowering<'_> {
    pub(super) fn copy(&mut self, instruction: &Instruction) -> Result<()> {
        let source = instruction.id(0);
        if self.non_uniform.contains(&source) {
            self.non_uniform.extend(instruction.result());
        }
        if let Some(&(_, Lowered::Pointer(pointer))) = self.values.get(&source) {
            self.define_pointer(instruction, pointer, source);
            return Ok(());
        }
        self.inherit_roots(instruction, source);
        let value = self.value(source)?;
        self.define(instruction, &value)
    }

    pub(super) fn construct(&mut self, instruction: &Instruction) -> Result<()> {
        if self.as_matrix(instruction.type_id()).is_some() {
            return self.replicate(instruction);
        }
        let mut registers = Registers::new();
        for &part in instruction.ids() {
            let value = self.value(part)?;
            self.spend(value.len())?;
            registers.extend_from_slice(&value);
        }
        self.define(instruction, &registers)
    }

    pub(super) fn replicate(&mut self, instruction: &Instruction) -> Result<()> {
        let (part, count) = (self.value(instruction.id(0))?, self.scalars(instruction.type_id())?);
        let registers: Registers = part.iter().copied().cycle().take(count).collect();
        self.define(instruction, &registers)
    }

    pub(super) fn extract_or_insert(&mut self, instruction: &Instruction) -> Result<()> {
        let skipped = usize::from(instruction.is(Op::CompositeInsert));
        let composite = instruction.id(skipped);
        let (whole, mut type_id, mut start) =
            (self.value(composite)?, self.type_of_value(composite)?, 0);
        let beyond = || malformed("its index is out of range");
        for &index in instruction.args_from(skipped + 1) {
            if let TypeShape::Struct(members) = self.shape(type_id)? {
                let member = members.get(index as usize).ok_or_else(beyond)?;
                (type_id, start) = (member.type_id, start + member.first as usize);
            } else if let Some(matrix) = self.as_matrix(type_id) {
                return self.matrix_element(instruction, &whole, (start, matrix), index);
            } else {
                let elements = self.elements(type_id, None)?;
                elements.length.filter(|&length| index < length).ok_or_else(beyond)?;
                (type_id, start) =
                    (elements.type_id, start + index as usize * elements.stride as usize);
            }
        }
        let range = start..start + self.scalars(type_id)?;
        let part = whole.get(range.clone()).ok_or_else(beyond)?;
        if skipped == 0 {
            return self.define(instruction, part);
        }
        let mut changed = whole.to_vec();
        changed[range].copy_from_slice(&self.sized(instruction.id(0), part.len())?);
        self.define(instruction, &changed)
    }

    /// Extracts or inserts an element of the cooperative matrix at `start` in a composite.
    fn matrix_element(
        &mut self,
        instruction: &Instruction,
        whole: &[Register],
        (start, matrix): (usize, MatrixType),
        index: u32,
    ) -> Result<()> {
        let range = start..start + matrix.elements();
        let elements =
            whole.get(range.clone()).ok_or_else(|| malformed("it has too few scalars"))?;
        self.spend(elements.len())?;
        let index = self.bits(index.into());
        let position = self.element_position(matrix, index);
        if instruction.is(Op::CompositeExtract) {
            let domain = self.component(instruction.type_id())?.0;
            let element = self.component_at(elements, domain, position, None);
            return self.define(instruction, &element);
        }
        let domain = self.component(self.type_of_value(instruction.id(0))?)?.0;
        let inserted = self.scalar(instruction.id(0))?;
        let mut changed = whole.to_vec();
        changed[range].copy_from_slice(&self.component_at(
            elements,
            domain,
            position,
            Some(inserted),
        ));
        self.define(instruction, &changed)
    }

    pub(super) fn shuffle(&mut self, instruction: &Instruction) -> Result<()> {
        let (first, second) = (self.value(instruction.id(0))?, self.value(instruction.id(1))?);
        let mut registers = Registers::new();
        for &index in instruction.args_from(2) {
            registers.push(match first.iter().chain(second.iter()).nth(index as usize) {
                Some(&register) => register,
                None if index == u32::MAX => {
                    self.constant(Value::because(0, Reason::UndefinedValue, self.site))
                }
                None => return Err(malformed("its index is out of range")),
            });
        }
        self.define(instruction, &registers)
    }

    pub(super) fn dynamic_component(&mut self, instruction: &Instruction) -> Result<()> {
        let inserts = instruction.is(Op::VectorInsertDynamic);
        let vector = self.value(instruction.id(0))?;
        let domain = self.component(self.type_of_value(instruction.id(0))?)?.0;
        let index = self.word(instruction.id(1 + usize::from(inserts)))?;
        let inserted = if inserts { Some(self.scalar(instruction.id(1))?) } else { None };
        let results = self.component_at(&vector, domain, index, inserted);
        self.define(instruction, &results)
    }

    /// The component at a computed index, or all of them with another one inserted there.
    fn component_at(
        &mut self,
        vector: &[Register],
        domain: Domain,
        index: Register,
        inserted: Option<Register>,
    ) -> Registers {
        let (select, inserts) = (Operation::Select(domain), inserted.is_some());
        let mut chosen = inserted.unwrap_or(vector[0]);
        let mut results = Registers::new();
        for (position, &component) in (0..).zip(vector.iter()) {
            let is_this = self.integer_with(IntegerOp::Equal, 32, index, position);
            if inserts {
                results.push(self.compute(select, &[is_this, chosen, component]));
            } else {
                chosen = self.compute(select, &[is_this, component, chosen]);
            }
        }
        if !inserts {
            results.push(chosen);
        }
        let is_within = self.integer_with(IntegerOp::ULess, 32, index, vector.len() as u64);
        results.iter().map(|&it| self.require(Reason::IndexOutOfRange, is_within, it)).collect()
    }

    pub(super) fn select(&mut self, instruction: &Instruction) -> Result<()> {
        let domains: Vec<Domain> = self.domains(instruction.type_id())?;
        let conditions = self.value(instruction.id(0))?;
        let (yes, no) = (
            self.sized(instruction.id(1), domains.len())?,
            self.sized(instruction.id(2), domains.len())?,
        );
        let scalars = domains.into_iter().zip(conditions.iter().cycle()).enumerate();
        let results: Registers = scalars
            .map(|(at, (domain, &condition))| {
                self.compute(Operation::Select(domain), &[condition, yes[at], no[at]])
            })
            .collect();
        self.define(instruction, &results)
    }
}
