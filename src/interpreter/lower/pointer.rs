//! What lowering knows of a pointer.

use super::shape::MatrixLayout;
use crate::interpreter::program::Register;
use crate::ir::Id;
use crate::ir::spirv::StorageClass;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// An invocation's own variables, by scalar.
    Local,
    /// Shared memory without a layout, and images, by scalar.
    Cells,
    Bytes,
    /// The elements of a descriptor slot.
    Descriptors,
}

#[derive(Clone, Copy, Debug)]
pub enum Base {
    Static(u64),
    Computed(Register),
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub base: Base,
    /// Still to be added.
    pub offset: u32,
    /// 0 for an untyped pointer.
    pub pointee: Id,
    pub class: StorageClass,
    pub space: Space,
    pub matrix: MatrixLayout,
    pub is_relaxed: bool,
}

impl Pointer {
    pub fn layout(&self) -> Option<MatrixLayout> {
        (self.space == Space::Bytes).then_some(self.matrix)
    }

    pub fn is_physical(&self) -> bool {
        self.class == StorageClass::PhysicalStorageBuffer
    }
}
