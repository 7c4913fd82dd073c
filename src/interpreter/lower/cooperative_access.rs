//! Loads and stores of cooperative matrices, which go line by line. A line is a row or a column,
//! whichever has its elements next to each other in memory.

use super::lowering::Access;
use super::pointer::{Pointer, Space};
use super::shape::{TypeShape, size_of_scalar};
use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::program::{Action, Lines, MatrixOp, MatrixType, Part, Register, Registers};
use crate::interpreter::value::Domain;
use crate::ir::spirv::CooperativeMatrixLayout;
use crate::ir::{Id, Instruction};

/// Vulkan asks that lines start at a multiple of their size, or of this many bytes if that is less.
const MOST_ALIGNMENT: u32 = 16;

/// Where a matrix lies in memory.
struct Placement {
    pointer: Pointer,
    matrix: MatrixType,
    is_row_major: bool,
    /// A pointer to each line.
    starts: Registers,
    /// The scalars that memory has in one line. Without a layout it keeps those of its own type,
    /// which may be wider or narrower than the elements.
    parts: Box<[Part]>,
}

impl Placement {
    fn line_length(&self) -> usize {
        self.matrix.elements() / self.starts.len()
    }

    fn part_width(&self) -> u8 {
        self.parts[0].domain.width()
    }

    /// For each element, row after row: its line, and its index there.
    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        let columns = self.matrix.columns as usize;
        (0..self.matrix.elements()).map(move |position| {
            let (row, column) = (position / columns, position % columns);
            if self.is_row_major { (row, column) } else { (column, row) }
        })
    }

    /// For a tracer.
    fn access(&self, stored: Registers) -> Access {
        let part_of = |index: usize| index * self.parts.len() / self.line_length();
        let places = self.places().map(|(line, index)| (line, self.parts[part_of(index)].offset));
        Access::Lines { starts: self.starts.clone(), places: places.collect(), stored }
    }
}

impl Lowering<'_> {
    pub(super) fn matrix_load(&mut self, instruction: &Instruction) -> Result<()> {
        let type_id = instruction.type_id();
        let placement =
            self.placement(instruction.id(0), type_id, instruction.ids_from(1), true)?;
        let is_physical = placement.pointer.is_physical();
        let mut lines = Vec::new();
        for &start in &placement.starts {
            let load = MatrixOp::Load { parts: placement.parts.clone(), is_physical };
            let loaded = self.emit(Action::Matrix(load), placement.parts.len(), &[start]);
            lines.push(self.regroup(&loaded, placement.part_width(), placement.matrix.width));
        }
        let elements = Vec::from_iter(placement.places().map(|(line, index)| lines[line][index]));
        self.last_access = Some(placement.access(Registers::new()));
        self.define(instruction, &elements)
    }

    pub(super) fn matrix_store(&mut self, instruction: &Instruction) -> Result<()> {
        let (target, object) = (instruction.id(0), instruction.id(1));
        let type_id = self.type_of_value(object)?;
        let placement = self.placement(target, type_id, instruction.ids_from(2), false)?;
        let (pointer, matrix) = (placement.pointer, placement.matrix);
        let own = self.sized(object, matrix.elements())?;
        let elements = self.emit(Action::Matrix(MatrixOp::Gather(matrix)), own.len(), &own);
        let mut lines = vec![Vec::new(); placement.starts.len()];
        for ((line, _), &element) in placement.places().zip(&elements) {
            lines[line].push(element);
        }
        for (line, &start) in lines.iter().zip(&placement.starts) {
            let mut operands = self.regroup(line, matrix.width, placement.part_width());
            operands.insert(0, start);
            let (parts, is_physical) = (placement.parts.clone(), pointer.is_physical());
            self.push(Action::Matrix(MatrixOp::Store { parts, is_physical }), &[], &operands);
        }
        self.note_write(target, pointer.class, pointer.space);
        self.last_access = Some(placement.access(elements));
        Ok(())
    }

    /// `operands` start with the layout and the stride.
    fn placement(
        &mut self,
        pointer_id: Id,
        type_id: Id,
        operands: &[Id],
        is_load: bool,
    ) -> Result<Placement> {
        let (pointer, matrix) = (self.pointer(pointer_id)?, self.matrix_type(type_id)?);
        self.spend(matrix.elements())?;
        let layout = self.literal(operands.first().copied().unwrap_or(Id::INVALID))?;
        let is_row_major = layout == CooperativeMatrixLayout::RowMajorKHR as u64;
        if !is_row_major && layout != CooperativeMatrixLayout::ColumnMajorKHR as u64 {
            return Err(refuse(format!("the cooperative matrix layout {layout}")));
        }
        let stride = self.word(*operands.get(1).ok_or_else(|| malformed("it has no stride"))?)?;
        let (count, length) = if is_row_major {
            (matrix.rows, matrix.columns)
        } else {
            (matrix.columns, matrix.rows)
        };
        let line_bytes = length * u32::from(matrix.width / 8);

        let (pointee, scalars) = self.stride_unit(pointer_id)?;
        let pointee_bytes = u32::from(size_of_scalar(pointee));
        // An offset counts bytes where memory has a layout, and else the pointee's scalars.
        let (domain, unit_bytes) = match pointer.space {
            Space::Bytes => (self.component(type_id)?.0, 1),
            Space::Cells if line_bytes.is_multiple_of(pointee_bytes) => (pointee, pointee_bytes),
            Space::Cells => return Err(refuse("matrices whose lines end within a shared scalar")),
            _ => return Err(malformed("its pointer leads to no buffer and no shared memory")),
        };
        let size = u32::from(size_of_scalar(domain)) / unit_bytes;
        if pointer.space == Space::Bytes {
            self.program.granule = self.program.granule.min(size as u8);
        }
        let lines = Lines {
            step: scalars * pointee_bytes / unit_bytes,
            length: line_bytes / unit_bytes,
            alignment: line_bytes.min(MOST_ALIGNMENT) / unit_bytes,
            may_coincide: is_load,
        };
        let offsets = (0..lines.length).step_by(size as usize);
        let parts = offsets.map(|offset| Part { offset, size: size as u8, domain }).collect();
        let operands: [Register; 2] = [self.pointer_register(pointer), stride];
        let starts = self.emit(Action::Matrix(MatrixOp::Lines(lines)), count as usize, &operands);
        Ok(Placement { pointer, matrix, is_row_major, starts, parts })
    }

    /// What a stride counts: so many scalars of some type. Through an untyped pointer, it is bytes.
    fn stride_unit(&self, pointer: Id) -> Result<(Domain, u32)> {
        let Some(pointee) = self.globals.pointee(self.type_of_value(pointer)?) else {
            return Ok((Domain::Integer(8), 1));
        };
        let scalars = match self.shape(pointee)? {
            TypeShape::Scalar(..) => 1,
            TypeShape::Vector(_, count) => count,
            _ => 0,
        };
        match self.component(pointee) {
            Ok((domain, _)) if scalars != 0 && domain != Domain::BOOLEAN => Ok((domain, scalars)),
            _ => Err(malformed("its pointer leads to no number and no vector of numbers")),
        }
    }
}
