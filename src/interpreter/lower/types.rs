//! The module's types, as lists of scalars with or without a layout.

use std::rc::Rc;

use super::shape::{Elements, MatrixLayout, Member, RAY_QUERY, Type, TypeShape, size_of_scalar};
use super::{Lowering, Refusal, Result, malformed, refuse};
use crate::interpreter::program::Part;
use crate::interpreter::value::{Domain, Value};
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Id, Instruction, MemberLayout, SCALAR_LIMIT, ScalarKind};
use crate::workload::NESTING_LIMIT;

impl Lowering<'_> {
    pub(super) fn declare_type(&mut self, instruction: &Instruction) -> Result<Type> {
        let (first, second) = (instruction.id(0), instruction.arg(1));
        let shape = match (instruction.op(), instruction.args()) {
            (Op::TypeVoid, _) => TypeShape::Void,
            (Op::TypeBool | Op::TypeInt | Op::TypeFloat, _) => match ScalarKind::of(instruction) {
                ScalarKind::Bool => TypeShape::Scalar(Domain::BOOLEAN, false),
                ScalarKind::Integer { width: width @ (8 | 16 | 32 | 64), is_signed } => {
                    TypeShape::Scalar(Domain::Integer(width), is_signed)
                }
                ScalarKind::Float { width } => TypeShape::Scalar(Domain::Float(width), true),
                _ => {
                    let name = instruction.name();
                    return Err(refuse(format!("{name} of {first} bits in that encoding")));
                }
            },
            (Op::TypeVector, [_, 1..=1024]) => TypeShape::Vector(first, second),
            (Op::TypeMatrix, [_, 2..=4]) => TypeShape::Matrix(first, second),
            (Op::TypeCooperativeMatrixKHR, _) => self.cooperative_shape(instruction)?,
            (Op::TypeArray, _) => {
                // A length may be a remainder of negative constants, whose bits all devices agree on.
                let register = self.scalar(instruction.id(1))?;
                let Some(Value { bits: length, .. }) = self.known[register as usize] else {
                    return Err(refuse("arrays whose length the device chooses"));
                };
                TypeShape::Array(first, Some(length.try_into().unwrap_or(u32::MAX)))
            }
            (Op::TypeRuntimeArray, _) => TypeShape::Array(first, None),
            (Op::TypeStruct, _) => TypeShape::Struct(self.members(instruction)?),
            (Op::TypePointer | Op::TypeUntypedPointerKHR, _) => TypeShape::Pointer,
            (
                Op::TypeImage
                | Op::TypeSampler
                | Op::TypeAccelerationStructureKHR
                | Op::TypeBufferEXT,
                _,
            ) => TypeShape::Handle(&[Domain::Opaque]),
            (Op::TypeSampledImage, _) => TypeShape::Handle(&[Domain::Opaque; 2]),
            (Op::TypeRayQueryKHR, _) => TypeShape::Handle(&RAY_QUERY),
            _ => return Err(refuse(instruction.name())),
        };
        self.measure(shape)
    }

    pub(super) fn measure(&self, shape: TypeShape) -> Result<Type> {
        let repeated = |element: Id, count: u32| {
            self.type_of(element).map(|it| {
                (it.scalars.saturating_mul(count), it.nodes.saturating_mul(count), it.depth)
            })
        };
        let (scalars, nodes, depth) = match &shape {
            TypeShape::Void => (0, 0, 0),
            TypeShape::Scalar(..) | TypeShape::Pointer => (1, 0, 0),
            TypeShape::Handle(domains) => (domains.len() as u32, 0, 0),
            &TypeShape::Vector(element, count) | &TypeShape::Matrix(element, count) => {
                repeated(element, count)?
            }
            &TypeShape::Cooperative(element, matrix) => {
                repeated(element, matrix.elements() as u32)?
            }
            &TypeShape::Array(element, length) => repeated(element, length.unwrap_or(0))?,
            TypeShape::Struct(members) => {
                members.iter().try_fold((0u32, 0u32, 0), |sum, member| {
                    let own = self.type_of(member.type_id)?;
                    Ok::<_, Refusal>((
                        sum.0.saturating_add(own.scalars),
                        sum.1.saturating_add(own.nodes),
                        own.depth.max(sum.2),
                    ))
                })?
            }
        };
        if depth == NESTING_LIMIT {
            return Err(refuse(format!("types that nest more than {NESTING_LIMIT} deep")));
        }
        Ok(Type { shape, scalars, nodes: nodes.saturating_add(1), depth: depth + 1 })
    }

    fn members(&self, instruction: &Instruction) -> Result<Rc<[Member]>> {
        let mut members = Vec::new();
        let mut first = 0u32;
        let layouts = self.globals.member_layouts(instruction.result().unwrap_or(Id::INVALID));
        let layouts = layouts.into_iter().chain(std::iter::repeat(MemberLayout::default()));
        for (&type_id, MemberLayout { offset, matrix }) in instruction.ids().iter().zip(layouts) {
            members.push(Member { type_id, first, offset, matrix, ..Member::default() });
            first = first.saturating_add(self.type_of(type_id)?.scalars);
        }
        for decorated in self.globals.decorations(instruction.result().unwrap_or(Id::INVALID)) {
            let Some(member) = decorated.member.and_then(|it| members.get_mut(it as usize)) else {
                continue;
            };
            match Decoration::from_u32(decorated.decoration) {
                Some(Decoration::RelaxedPrecision) => member.is_relaxed = true,
                Some(Decoration::Flat) => member.is_flat = true,
                _ => {}
            }
        }
        Ok(members.into())
    }

    pub(super) fn type_of(&self, type_id: Id) -> Result<&Type> {
        self.types.get(&type_id).ok_or_else(|| self.missing(type_id))
    }

    pub(super) fn shape(&self, type_id: Id) -> Result<TypeShape> {
        Ok(self.type_of(type_id)?.shape.clone())
    }

    /// The number of registers that a value of a type takes.
    pub(super) fn scalars(&self, type_id: Id) -> Result<usize> {
        let own = self.type_of(type_id)?;
        if own.scalars as usize > SCALAR_LIMIT || own.nodes as usize > 4 * SCALAR_LIMIT {
            return Err(refuse(format!("a value of more than {SCALAR_LIMIT} scalars")));
        }
        Ok(own.scalars as usize)
    }

    /// Of a scalar, or of the scalars of a vector or a matrix.
    pub(super) fn component(&self, type_id: Id) -> Result<(Domain, bool)> {
        match self.type_of(type_id)?.shape {
            TypeShape::Scalar(domain, signed) => Ok((domain, signed)),
            TypeShape::Pointer => Ok((Domain::Opaque, false)),
            TypeShape::Vector(element, _)
            | TypeShape::Matrix(element, _)
            | TypeShape::Cooperative(element, _) => self.component(element),
            _ => Err(malformed("it needs a scalar, a vector or a matrix")),
        }
    }

    pub(super) fn decorated_number(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.globals.decoration(id, decoration)?.first().copied()
    }

    /// Strides are in bytes with a layout, and else in scalars.
    pub(super) fn elements(&self, type_id: Id, layout: Option<MatrixLayout>) -> Result<Elements> {
        let shape = self.shape(type_id)?;
        let (element, length) = match shape {
            TypeShape::Vector(element, count) | TypeShape::Matrix(element, count) => {
                (element, Some(count))
            }
            TypeShape::Cooperative(element, matrix) => (element, Some(matrix.elements() as u32)),
            TypeShape::Array(element, length) => (element, length),
            _ => return Err(malformed("it indexes what has no elements")),
        };
        let Some(matrix) = layout else {
            let stride = self.type_of(element)?.scalars;
            return Ok(Elements {
                type_id: element,
                length,
                stride,
                matrix: MatrixLayout::default(),
            });
        };
        let packed = || Ok::<_, Refusal>(size_of_scalar(self.component(element)?.0).into());
        let stride = match shape {
            TypeShape::Array(..) => {
                self.decorated_number(type_id, Decoration::ArrayStride).unwrap_or(0)
            }
            // A column of a row-major matrix is a vector whose components lie apart.
            TypeShape::Vector(..) if matrix.is_row_major => matrix.stride,
            TypeShape::Matrix(..) if !matrix.is_row_major || matrix.stride == 0 => matrix.stride,
            _ => packed()?,
        };
        if stride == 0 {
            return Err(refuse(format!(
                "the type %{type_id} in a buffer, as no stride is known for it"
            )));
        }
        Ok(Elements { type_id: element, length, stride, matrix })
    }

    /// Every scalar of a type, from `offset` on.
    pub(super) fn parts(
        &mut self,
        type_id: Id,
        offset: u32,
        layout: Option<MatrixLayout>,
    ) -> Result<Vec<Part>> {
        let count = self.scalars(type_id)?;
        self.spend(count.max(self.type_of(type_id)?.nodes as usize))?;
        let mut parts = Vec::with_capacity(count);
        self.add_parts(type_id, offset, layout, &mut parts)?;
        Ok(parts)
    }

    fn add_parts(
        &self,
        type_id: Id,
        offset: u32,
        layout: Option<MatrixLayout>,
        parts: &mut Vec<Part>,
    ) -> Result<()> {
        let part = |offset, domain| Part {
            offset,
            size: layout.map_or(1, |_| size_of_scalar(domain)),
            domain,
        };
        match &self.type_of(type_id)?.shape {
            TypeShape::Void => {}
            TypeShape::Scalar(domain, _) => parts.push(part(offset, *domain)),
            TypeShape::Pointer => parts.push(part(offset, Domain::Opaque)),
            TypeShape::Handle(domains) => {
                parts.extend(
                    (0..)
                        .zip(*domains)
                        .map(|(at, &domain)| part(offset.saturating_add(at), domain)),
                );
            }
            TypeShape::Struct(members) => {
                for member in members.iter() {
                    let start = offset.saturating_add(member.start(layout.is_some())?);
                    self.add_parts(member.type_id, start, layout.map(|_| member.matrix), parts)?;
                }
            }
            _ => {
                let elements = self.elements(type_id, layout)?;
                for index in 0..elements.length.unwrap_or(0) {
                    let start = offset.saturating_add(elements.stride.saturating_mul(index));
                    self.add_parts(
                        elements.type_id,
                        start,
                        layout.map(|_| elements.matrix),
                        parts,
                    )?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn domains(&mut self, type_id: Id) -> Result<Vec<Domain>> {
        Ok(self.parts(type_id, 0, None)?.into_iter().map(|part| part.domain).collect())
    }
}
