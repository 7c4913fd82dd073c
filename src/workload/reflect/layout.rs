//! Reads the shape of a block from its types and their layout decorations.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{NESTING_LIMIT, scalar_type, stated_size};
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Globals, Id, Instruction, MatrixLayout, MemberLayout};
use crate::workload::data::{Member, Scalar, Shape};
use crate::workload::error::{Result, refused};

pub struct Layouts<'a> {
    globals: &'a Globals,
    member_names: FxHashMap<(Id, u32), &'a Instruction>,
    /// Each shape with the depth that it was found at; a deeper use is checked anew.
    known: FxHashMap<(Id, MatrixLayout, usize), Arc<Shape>>,
}

impl<'a> Layouts<'a> {
    pub fn new(globals: &'a Globals) -> Self {
        let namings = globals.instructions().iter().filter(|it| it.is(Op::MemberName));
        let member_names = namings.map(|it| ((it.id(0), it.arg(1)), it)).collect();
        Self { globals, member_names, known: FxHashMap::default() }
    }

    pub fn of(&mut self, type_id: Id) -> Result<Arc<Shape>> {
        self.shape(type_id, MatrixLayout::default(), 0)
    }

    /// What a device address leads to: an array, if the pointer is made for stepping through one.
    pub fn behind(&mut self, pointer_type: Id) -> Result<Arc<Shape>> {
        let Some(pointee) = self.globals.pointee(pointer_type) else {
            return Ok(Shape::array(Shape::scalar(Scalar::WORD), None, 32));
        };
        let shape = self.of(pointee)?;
        Ok(match self.array_stride(pointer_type) {
            Some(stride) if shape.open_stride().is_none() => Shape::array(shape, None, stride),
            _ => shape,
        })
    }

    fn array_stride(&self, type_id: Id) -> Option<u64> {
        let stride = self.globals.decoration(type_id, Decoration::ArrayStride)?.first()?;
        Some(u64::from(*stride) * 8)
    }

    fn shape(&mut self, type_id: Id, matrix: MatrixLayout, depth: usize) -> Result<Arc<Shape>> {
        if depth > NESTING_LIMIT {
            return Err(refused(format!("its types nest more than {NESTING_LIMIT} deep")));
        }
        if let Some(shape) = self.known.get(&(type_id, matrix, depth)) {
            return Ok(shape.clone());
        }
        let shape = self.build(type_id, matrix, depth + 1)?;
        self.known.insert((type_id, matrix, depth), shape.clone());
        Ok(shape)
    }

    fn build(&mut self, type_id: Id, matrix: MatrixLayout, depth: usize) -> Result<Arc<Shape>> {
        let unfit = || refused(format!("a buffer holds the type %{type_id}, which has no layout"));
        let globals = self.globals;
        let definition = globals.definition(type_id).ok_or_else(unfit)?;
        let (part, count) = (definition.id(0), u64::from(definition.arg(1)));
        Ok(match definition.op() {
            Op::TypePointer | Op::TypeUntypedPointerKHR => Shape::address(type_id),
            Op::TypeBufferEXT => Shape::array(Shape::scalar(Scalar::WORD), None, 32),
            Op::TypeVector => {
                let scalar = scalar_type(globals, part).ok_or_else(unfit)?;
                Shape::array(Shape::scalar(scalar), Some(count), scalar.bits.into())
            }
            Op::TypeMatrix => {
                let column = globals.definition(part).ok_or_else(unfit)?;
                let scalar = scalar_type(globals, column.id(0)).ok_or_else(unfit)?;
                let (down, across) = match (u64::from(matrix.stride) * 8, u64::from(scalar.bits)) {
                    (0, _) => return Err(unfit()),
                    (stride, packed) if matrix.is_row_major => (stride, packed),
                    (stride, packed) => (packed, stride),
                };
                let rows = Some(column.arg(1).into());
                Shape::matrix(Shape::array(Shape::scalar(scalar), rows, down), count, across)
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let length = definition.ids().get(1).map(|&id| stated_size(self.globals, id));
                let stride = self.array_stride(type_id).ok_or_else(unfit)?;
                let element = self.shape(part, matrix, depth)?;
                if element.open_stride().is_some() || stride < element.bits {
                    return Err(unfit());
                }
                Shape::array(element, length.transpose()?, stride)
            }
            Op::TypeStruct => self.structure(type_id, definition.ids(), depth)?,
            _ => Shape::scalar(scalar_type(globals, type_id).ok_or_else(unfit)?),
        })
    }

    fn structure(&mut self, type_id: Id, types: &[Id], depth: usize) -> Result<Arc<Shape>> {
        let layouts = self.globals.member_layouts(type_id);
        let mut members: Vec<Member> = Vec::new();
        for ((index, &member_type), MemberLayout { offset, matrix }) in
            (0..).zip(types).zip(layouts)
        {
            let follows_open = members.last().is_some_and(|it| it.shape.open_stride().is_some());
            let offset = match offset {
                Some(bytes) if !follows_open => u64::from(bytes) * 8,
                _ => {
                    return Err(refused(format!(
                        "member {index} of the block %{type_id} has no valid Offset"
                    )));
                }
            };
            let name = self.member_names.get(&(type_id, index)).map(|it| it.string_arg(2).0);
            let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| index.to_string());
            members.push(Member { name, offset, shape: self.shape(member_type, matrix, depth)? });
        }
        Ok(Shape::structure(members))
    }
}
