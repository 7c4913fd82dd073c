//! Builds a constant of any type from the bits of its scalars.

use super::Editor;
use crate::ir::spirv::Op;
use crate::ir::{Globals, Id, ScalarKind, words};

/// The most constituents that fit in one instruction.
const PART_LIMIT: usize = 65_532;

impl Globals {
    /// Whether a type is made of Booleans and numbers of which the module may declare constants.
    /// An array whose length is a specialisation constant is taken to have its default length.
    pub fn can_have_constant(&self, type_id: Id) -> bool {
        let has_no_constituents = |part: Id| match self.flat_types().parts(part) {
            Some(parts) => !(1..=PART_LIMIT).contains(&parts.len()),
            None => self.scalar_kind(part) == ScalarKind::Opaque,
        };
        !self.type_contains(type_id, false, has_no_constituents) && !self.is_storage_only(type_id)
    }
}

impl Editor<'_> {
    /// A constant of one of the input's types, with bits for each of its [`Globals::scalars`].
    /// `None` unless the type [can have one](Globals::can_have_constant) and the count is right.
    pub fn constant(&mut self, type_id: Id, bits: &[u64]) -> Option<Id> {
        let (op, operands) = self.constant_definition(type_id, bits)?;
        Some(self.intern(op, Some(type_id), &operands))
    }

    /// The same, for a cooperative matrix too. That has a constant only if all its bits are alike.
    pub fn constant_or_matrix(&mut self, type_id: Id, bits: &[u64]) -> Option<Id> {
        let Some(matrix) = self.globals.cooperative_matrix(type_id) else {
            return self.constant(type_id, bits);
        };
        let (&first, rest) = bits.split_first()?;
        if rest.iter().any(|&other| other != first) {
            return None;
        }
        let element = self.constant(matrix.component, &[first])?;
        Some(self.intern(Op::ConstantComposite, Some(type_id), &words![element]))
    }

    /// The opcode and operands of such a constant, for declaring it under an id of the caller's.
    pub fn constant_definition(&mut self, type_id: Id, bits: &[u64]) -> Option<(Op, Vec<u32>)> {
        if bits.len() != self.globals.scalar_count(type_id)
            || !self.globals.can_have_constant(type_id)
        {
            return None;
        }
        self.constituents(type_id, &mut bits.iter().copied())
    }

    fn constituents(
        &mut self,
        type_id: Id,
        bits: &mut impl Iterator<Item = u64>,
    ) -> Option<(Op, Vec<u32>)> {
        let globals = self.globals;
        let Some(parts) = globals.flat_types().parts(type_id) else {
            return globals.scalar_kind(type_id).encode(bits.next()?);
        };
        let mut constituents = Vec::with_capacity(parts.len());
        for part in parts {
            let (op, operands) = self.constituents(part, bits)?;
            constituents.push(self.intern(op, Some(part), &operands));
        }
        Some((Op::ConstantComposite, constituents.into_iter().map(Id::word).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::spirv::Capability;
    use crate::ir::{Instruction, Module};

    #[test]
    fn a_struct_gets_each_of_its_scalars_in_its_own_encoding() {
        let empty = Module::empty(3);
        let mut editor = Editor::new(&empty);
        editor.declare(Instruction::new(Op::Capability, &words![Capability::Int16 as u32]));
        let boolean = editor.intern(Op::TypeBool, None, &[]);
        let short = editor.intern(Op::TypeInt, None, &words![16, 1]);
        let long = editor.uint_type(64);
        let pair = editor.intern(Op::TypeVector, None, &words![short, 2]);
        let record = editor.intern(Op::TypeStruct, None, &words![boolean, pair, long]);
        let sampler = editor.intern(Op::TypeSampler, None, &[]);
        let half = editor.intern(Op::TypeFloat, None, &words![16]);
        let module = editor.finish().unwrap();

        let mut editor = Editor::new(&module);
        assert_eq!(editor.constant(record, &[1]), None);
        assert_eq!(editor.constant(sampler, &[1]), None);
        assert_eq!(editor.constant(half, &[1]), None, "it lacks the capability Float16");
        let bits = [1, 0xfffe, 0x1_0007, 1 << 32];
        let id = editor.constant(record, &bits).unwrap();
        assert_eq!(editor.constant(record, &bits), Some(id));
        let globals = editor.finish().unwrap().globals;
        let at = |path: &[usize]| {
            let whole = globals.definition(id).unwrap();
            path.iter().fold(whole, |outer, &index| globals.definition(outer.id(index)).unwrap())
        };
        assert!(at(&[0]).is(Op::ConstantTrue));
        assert_eq!(at(&[1, 0]).args(), [0xffff_fffe]);
        assert_eq!(at(&[1, 1]).args(), [7]);
        assert_eq!(at(&[2]).args(), [0, 1]);
    }
}
