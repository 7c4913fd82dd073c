//! The value that a stub gives back, for any type.

use super::number::StubValue;
use crate::ir::spirv::{Capability, Op, StorageClass};
use crate::ir::{Editor, Globals, Id, IdMap, Instruction, Words, words};

/// SPIR-V's own limit on nested structures.
const DEEPEST_TYPE: usize = 255;
/// The most parts that fit in one instruction.
const MOST_PARTS: u64 = 65_532;

/// Builds values in a stub's code; most are constants and add none.
pub struct Values<'a, 'm> {
    pub editor: &'a mut Editor<'m>,
    pub code: Vec<Instruction>,
    /// Whether some value validates but may not be used.
    pub made_unusable: bool,
    fill: StubValue,
    made: IdMap<Id>,
}

fn is_buffer_reference(globals: &Globals, type_id: Id) -> bool {
    globals.storage_class(type_id) == Some(StorageClass::PhysicalStorageBuffer)
}

/// Whether `OpConstantNull` accepts a type.
pub fn has_null(globals: &Globals, type_id: Id) -> bool {
    use Op::*;
    !globals.is_storage_only(type_id)
        && !globals.type_contains(type_id, false, |part| match globals.op_of(part) {
            TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix | TypeArray | TypeStruct => {
                false
            }
            TypeEvent | TypeDeviceEvent | TypeReserveId | TypeQueue => false,
            TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV | TypeVectorIdEXT => false,
            TypePointer | TypeUntypedPointerKHR => {
                is_buffer_reference(globals, part)
                    || globals.is_logical_pointer(part) && !globals.is_variable_pointer(part)
            }
            _ => true,
        })
}

impl<'a, 'm> Values<'a, 'm> {
    pub fn new(editor: &'a mut Editor<'m>, code: Vec<Instruction>, fill: StubValue) -> Self {
        Self { editor, code, made_unusable: false, fill, made: IdMap::default() }
    }

    pub fn returning(&mut self, return_type: Id) -> Instruction {
        if self.editor.globals.op_of(return_type) == Op::TypeVoid {
            return Instruction::new(Op::Return, &[]);
        }
        Instruction::new(Op::ReturnValue, &words![self.of(return_type)])
    }

    pub fn of(&mut self, type_id: Id) -> Id {
        self.nested(type_id, 0)
    }

    fn nested(&mut self, type_id: Id, depth: usize) -> Id {
        if let Some(&value) = self.made.get(&type_id) {
            return value;
        }
        let globals = self.editor.globals;
        let is_nullable = has_null(globals, type_id);
        let needs_building = (self.fill != StubValue::ZERO || !is_nullable)
            && depth <= DEEPEST_TYPE
            && !globals.is_opaque(type_id);
        let built = match globals.definition(type_id) {
            Some(definition) if needs_building => self.build(type_id, definition, depth),
            _ => None,
        };
        let value = built.unwrap_or_else(|| {
            self.made_unusable |= !is_nullable || globals.is_logical_pointer(type_id);
            if is_nullable { self.editor.null(type_id) } else { self.editor.undef(type_id) }
        });
        self.made.insert(type_id, value);
        value
    }

    fn build(&mut self, type_id: Id, definition: &Instruction, depth: usize) -> Option<Id> {
        let globals = self.editor.globals;
        let part_types = match definition.op() {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => {
                let kind = globals.scalar_kind(type_id);
                let (op, operands) = kind.encode(self.fill.bits(kind)?)?;
                return Some(self.editor.intern(op, Some(type_id), &operands));
            }
            _ if is_buffer_reference(globals, type_id) => return Some(self.address_zero(type_id)),
            _ => globals.part_types(definition, MOST_PARTS)?,
        };
        let parts: Vec<Id> =
            part_types.into_iter().map(|part| self.nested(part, depth + 1)).collect();
        if has_null(globals, type_id) {
            return Some(self.editor.intern(
                Op::ConstantComposite,
                Some(type_id),
                parts.as_words(),
            ));
        }
        Some(self.compute(
            Op::CompositeConstruct,
            type_id,
            parts.get(..parts.len().min(MOST_PARTS as usize))?,
        ))
    }

    /// Stores zero through a pointer to a storage-only type, which has no constants: each scalar
    /// or vector is narrowed from 32 bits. `None` if the type has no fixed size, or is too large.
    pub fn store_narrow_zero(&mut self, pointer: Id, type_id: Id, class: u32) -> Option<()> {
        let globals = self.editor.globals;
        let mut pending = vec![(pointer, type_id)];
        while let Some((pointer, type_id)) = pending.pop() {
            let definition = globals.definition(type_id)?;
            let parts = match definition.op() {
                _ if !globals.is_storage_only(type_id) => Vec::new(),
                Op::TypeStruct | Op::TypeArray | Op::TypeMatrix => {
                    globals.part_types(definition, MOST_PARTS)?
                }
                _ => Vec::new(),
            };
            if parts.is_empty() {
                let zero = self.narrow_zero(type_id)?;
                self.code.push(Instruction::new(Op::Store, &words![pointer, zero]));
            } else if self.code.len() + parts.len() > MOST_PARTS as usize {
                return None;
            }
            for (index, part) in (0..).zip(parts) {
                let part_pointer = self.editor.intern(Op::TypePointer, None, &words![class, part]);
                let index = self.editor.uint(index);
                pending
                    .push((self.compute(Op::AccessChain, part_pointer, &[pointer, index]), part));
            }
        }
        Some(())
    }

    fn narrow_zero(&mut self, type_id: Id) -> Option<Id> {
        let globals = self.editor.globals;
        if !globals.is_storage_only(type_id) {
            return Some(self.editor.null(type_id));
        }
        let vector = globals.definition(type_id).filter(|it| it.is(Op::TypeVector));
        let scalar = globals.definition(vector.map_or(type_id, |it| it.id(0)))?;
        let (cast, mut wide) = match scalar.op() {
            Op::TypeFloat => (Op::FConvert, self.editor.intern(Op::TypeFloat, None, &words![32])),
            Op::TypeInt if scalar.arg(1) == 0 => (Op::UConvert, self.editor.uint_type(32)),
            Op::TypeInt => (Op::SConvert, self.editor.uint_type(32)),
            _ => return None,
        };
        if let Some(vector) = vector {
            wide = self.editor.intern(Op::TypeVector, None, &words![wide, vector.id(1)]);
        }
        let zero = self.editor.null(wide);
        Some(self.compute(cast, type_id, &[zero]))
    }

    /// Buffer references have no null constant, so address zero comes from a cast.
    fn address_zero(&mut self, pointer_type: Id) -> Id {
        let (cast, source_type) = if self.editor.globals.declares(Capability::Int64) {
            (Op::ConvertUToPtr, self.editor.uint_type(64))
        } else {
            let uint = self.editor.uint_type(32);
            (Op::Bitcast, self.editor.intern(Op::TypeVector, None, &words![uint, 2]))
        };
        let zero = self.editor.null(source_type);
        self.compute(cast, pointer_type, &[zero])
    }

    fn compute(&mut self, op: Op, type_id: Id, operands: &[Id]) -> Id {
        self.editor.emit(&mut self.code, op, type_id, &words![operands])
    }
}
