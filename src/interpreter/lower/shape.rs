//! What lowering knows of a type.

use std::rc::Rc;

use super::refusal::{Result, malformed};
use crate::interpreter::program::MatrixType;
use crate::interpreter::value::Domain;
use crate::ir::Id;
pub use crate::ir::MatrixLayout;

/// The closest hit: whether there is one, its distance, barycentrics, primitive and side. Then the
/// ray: its flags, least distance, origin and direction.
pub const RAY_QUERY: [Domain; 15] = {
    let (b, i, f) = (Domain::BOOLEAN, Domain::Integer(32), Domain::Float(32));
    [b, f, f, f, i, b, i, f, f, f, f, f, f, f, b]
};

#[derive(Clone, Debug)]
pub enum TypeShape {
    Void,
    /// With whether an integer is declared as signed.
    Scalar(Domain, bool),
    Vector(Id, u32),
    Matrix(Id, u32),
    /// With the type of its elements.
    Cooperative(Id, MatrixType),
    Array(Id, Option<u32>),
    Struct(Rc<[Member]>),
    Pointer,
    /// An image, a sampler, both, or a ray query, with the domains of its registers.
    Handle(&'static [Domain]),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Member {
    pub type_id: Id,
    /// Among the struct's scalars.
    pub first: u32,
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
    pub is_relaxed: bool,
    pub is_flat: bool,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub shape: TypeShape,
    /// Saturating, and without the elements of a runtime array.
    pub scalars: u32,
    /// The same, with composites and empty structs counted too.
    pub nodes: u32,
    pub depth: usize,
}

/// The way from a composite to its elements.
pub struct Elements {
    pub type_id: Id,
    pub length: Option<u32>,
    pub stride: u32,
    pub matrix: MatrixLayout,
}

impl Member {
    pub fn start(&self, has_layout: bool) -> Result<u32> {
        if has_layout {
            self.offset.ok_or_else(|| malformed("a member in a buffer has no Offset"))
        } else {
            Ok(self.first)
        }
    }
}

pub fn size_of_scalar(domain: Domain) -> u8 {
    if domain == Domain::BOOLEAN { 4 } else { domain.width() / 8 }
}
