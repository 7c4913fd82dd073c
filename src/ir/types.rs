//! Questions about types and constants.

use rspirv::spirv::{Capability, Op, StorageClass};

use super::{Globals, Id, IdSet, Instruction, ScalarKind, ScalarType};

impl Globals {
    /// The scalars of a type, in declaration order. `OpTypeVoid` has none. A pointer, a handle, a
    /// runtime array or a composite too large to list is one opaque scalar.
    pub fn scalars(&self, type_id: Id) -> &[ScalarType] {
        self.flat_types().scalars(type_id)
    }

    /// The length of [`Self::scalars`], without listing them.
    pub fn scalar_count(&self, type_id: Id) -> usize {
        self.flat_types().scalar_count(type_id)
    }

    /// How many scalars come before the part that some indices select, and the type of that part.
    /// `None` if an index is out of range or leads into an opaque scalar.
    pub fn scalar_offset(&self, type_id: Id, indices: &[u32]) -> Option<(usize, Id)> {
        self.flat_types().scalar_offset(type_id, indices)
    }

    /// The indices that select a type's scalar at an offset, and the type of that scalar. For an
    /// element of a cooperative matrix, they select the matrix.
    pub fn scalar_path(&self, type_id: Id, offset: usize) -> Option<(Vec<u32>, Id)> {
        self.flat_types().scalar_path(type_id, offset)
    }

    /// `Opaque` for a composite too.
    pub fn scalar_kind(&self, type_id: Id) -> ScalarKind {
        self.definition(type_id).map_or(ScalarKind::Opaque, ScalarKind::of)
    }

    /// The bits of an integer or Boolean constant, even one that `OpSpecConstantOp` computes.
    /// Specialisation constants have their defaults.
    pub fn evaluate(&self, id: Id) -> Option<u64> {
        self.constant_values().get(id)
    }
}

impl Globals {
    /// The operation that defines a module-scope id, or `Nop` if none does.
    pub fn op_of(&self, id: Id) -> Op {
        self.definition(id).map_or(Op::Nop, |it| it.op())
    }

    /// The value of an integer constant, or the default of an integer specialisation constant.
    pub fn integer_value(&self, id: Id) -> Option<u64> {
        let constant = self.definition(id)?;
        let is_integer = self.op_of(constant.result_type()?) == Op::TypeInt;
        match constant.op() {
            Op::Constant | Op::SpecConstant if is_integer => {
                Some(u64::from(constant.arg(1)) << 32 | u64::from(constant.arg(0)))
            }
            Op::ConstantNull if is_integer => Some(0),
            _ => None,
        }
    }

    /// The type of each part of a composite whose size is fixed. An array may have at most so many.
    /// A cooperative matrix is made from one part, which all its elements get.
    pub fn part_types(&self, composite: &Instruction, most: u64) -> Option<Vec<Id>> {
        let count = match composite.op() {
            Op::TypeStruct => return Some(composite.ids().to_vec()),
            Op::TypeVector | Op::TypeMatrix => composite.arg(1).into(),
            Op::TypeCooperativeMatrixKHR => 1,
            Op::TypeArray if self.op_of(composite.id(1)) == Op::Constant => {
                self.integer_value(composite.id(1))?
            }
            _ => return None,
        };
        (count <= most).then(|| vec![composite.id(0); count as usize])
    }

    /// The storage class of a typed or untyped pointer type.
    pub fn storage_class(&self, pointer_type: Id) -> Option<StorageClass> {
        let pointer = self
            .definition(pointer_type)
            .filter(|it| it.is(Op::TypePointer) || it.is(Op::TypeUntypedPointerKHR))?;
        StorageClass::from_u32(pointer.arg(0))
    }

    /// Whether the module's capabilities let pointers of this type be selected, stored and passed.
    pub fn is_variable_pointer(&self, pointer_type: Id) -> bool {
        match self.storage_class(pointer_type) {
            Some(StorageClass::StorageBuffer)
                if self.declares(Capability::VariablePointersStorageBuffer) =>
            {
                true
            }
            Some(StorageClass::StorageBuffer | StorageClass::Workgroup) => {
                self.declares(Capability::VariablePointers)
            }
            _ => false,
        }
    }

    /// Whether a type is a pointer that is an address, and so a value like any other.
    pub fn is_physical_pointer(&self, type_id: Id) -> bool {
        self.storage_class(type_id).is_some_and(|class| {
            class == StorageClass::PhysicalStorageBuffer || self.declares(Capability::Addresses)
        })
    }

    pub fn is_logical_pointer(&self, type_id: Id) -> bool {
        self.storage_class(type_id).is_some() && !self.is_physical_pointer(type_id)
    }

    pub fn pointee(&self, pointer_type: Id) -> Option<Id> {
        self.definition(pointer_type).filter(|it| it.is(Op::TypePointer)).map(|it| it.id(1))
    }

    /// Whether a type, or any that it holds, passes a test. Pointees count if `through_pointers`.
    pub fn type_contains(
        &self,
        root: Id,
        through_pointers: bool,
        test: impl Fn(Id) -> bool,
    ) -> bool {
        let mut seen = IdSet::default();
        let mut pending = smallvec::SmallVec::<[Id; 8]>::from_slice(&[root]);
        while let Some(id) = pending.pop() {
            if test(id) {
                return true;
            }
            let Some(definition) = self.definition(id) else { continue };
            let parts = match definition.op() {
                Op::TypeStruct => definition.ids(),
                Op::TypeArray | Op::TypeRuntimeArray | Op::TypeVector | Op::TypeMatrix => {
                    definition.ids().get(..1).unwrap_or_default()
                }
                Op::TypePointer if through_pointers => definition.ids_from(1),
                _ => &[],
            };
            // Buffer references can make a type refer to itself.
            pending.extend(parts.iter().copied().filter(|&part| seen.insert(part)));
        }
        false
    }

    /// Whether a type is itself an image, a sampler or another handle with no bit pattern.
    pub fn is_handle(&self, type_id: Id) -> bool {
        use Op::*;
        matches!(
            self.op_of(type_id),
            TypeImage
                | TypeSampler
                | TypeSampledImage
                | TypeAccelerationStructureKHR
                | TypeRayQueryKHR
                | TypeHitObjectNV
                | TypeHitObjectEXT
                | TypeTensorARM
        )
    }

    /// Whether a type holds an 8- or 16-bit number that the module may load, store and convert,
    /// but may not compute with or make a constant of.
    pub fn is_storage_only(&self, type_id: Id) -> bool {
        use Capability::{DotProductInput4x8Bit, Float16, Int8, Int16, Kernel};
        self.type_contains(type_id, false, |part| {
            let needs_one_of: &[_] = match self.definition(part).map(|it| (it.op(), it.args())) {
                Some((Op::TypeInt, [8, _])) => &[Int8, DotProductInput4x8Bit, Kernel],
                Some((Op::TypeInt, [16, _])) => &[Int16, Kernel],
                Some((Op::TypeFloat, [16])) => &[Float16, Kernel],
                _ => return false,
            };
            !needs_one_of.iter().any(|&capability| self.declares(capability))
        })
    }

    /// Whether a type holds or points to a handle.
    pub fn is_opaque(&self, type_id: Id) -> bool {
        self.type_contains(type_id, true, |part| self.is_handle(part))
    }
}
