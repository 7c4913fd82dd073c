//! Vectors and matrices, by the formulas that Vulkan takes their precision from.

use super::shape::TypeShape;
use super::{Lowering, Result, malformed};
use crate::interpreter::arithmetic::{Elementary, FloatOp, Relation};
use crate::interpreter::program::{Register, Registers};
use crate::interpreter::value::Reason;
use crate::ir::spirv::{GlslStd450Op, Op};
use crate::ir::{Id, Instruction};

/// Column after column.
struct Matrix {
    cells: Registers,
    rows: usize,
}

impl Matrix {
    fn columns(&self) -> std::slice::Chunks<'_, Register> {
        self.cells.chunks(self.rows)
    }

    fn transposed(&self) -> Self {
        let cells = (0..self.rows).flat_map(|row| self.columns().map(move |column| column[row]));
        Self { cells: cells.collect(), rows: self.columns().len() }
    }

    fn minor(&self, column: usize, row: usize) -> Self {
        let kept = self
            .cells
            .iter()
            .enumerate()
            .filter(|(at, _)| at / self.rows != column && at % self.rows != row);
        Self { cells: kept.map(|(_, &cell)| cell).collect(), rows: self.rows - 1 }
    }
}

impl Lowering<'_> {
    /// A vector is one column.
    fn matrix(&mut self, id: Id) -> Result<Matrix> {
        let cells = self.floats(id)?;
        let rows = match self.shape(self.type_of_value(id)?)? {
            TypeShape::Matrix(_, columns) => cells.len() / columns as usize,
            _ => cells.len(),
        };
        Ok(Matrix { cells, rows })
    }

    pub(super) fn linear_algebra(&mut self, instruction: &Instruction) -> Result<()> {
        self.follow_float(instruction, instruction.type_id())?;
        let left = self.matrix(instruction.id(0))?;
        if instruction.is(Op::Transpose) {
            return self.define(instruction, &left.transposed().cells);
        }
        let right = self.matrix(instruction.id(1))?;
        // Each result is the product of a column of the one and a column of the other.
        let (left, right) = match instruction.op() {
            Op::Dot | Op::VectorTimesMatrix => (left, right),
            Op::OuterProduct => (left.transposed(), right.transposed()),
            _ => (left.transposed(), right),
        };
        if left.rows != right.rows {
            return Err(malformed("its operands differ in size"));
        }
        self.spend(left.cells.len() * right.columns().len())?;
        let pairs = right.columns().flat_map(|column| left.columns().map(move |row| (row, column)));
        let results: Registers = pairs.map(|(row, column)| self.dot(row, column)).collect();
        self.define(instruction, &results)
    }

    pub(super) fn dot(&mut self, a: &[Register], b: &[Register]) -> Register {
        let first = self.multiply(a[0], b[0]);
        a.iter().zip(b).skip(1).fold(first, |sum, (&a, &b)| self.multiply_add(a, b, sum))
    }

    pub(super) fn cross(&mut self, a: &[Register], b: &[Register]) -> [Register; 3] {
        [(1, 2), (2, 0), (0, 1)].map(|(next, last)| {
            let (plus, minus) = (self.multiply(a[next], b[last]), self.multiply(a[last], b[next]));
            self.subtract(plus, minus)
        })
    }

    fn length(&mut self, vector: &[Register]) -> Register {
        let square = self.dot(vector, vector);
        self.float(FloatOp::Elementary(Elementary::Sqrt), &[square])
    }

    fn determinant(&mut self, matrix: &Matrix) -> Register {
        if matrix.rows == 1 {
            return matrix.cells[0];
        }
        let cofactors: Registers =
            (0..matrix.rows).map(|row| self.cofactor(matrix, 0, row)).collect();
        self.dot(&matrix.cells[..matrix.rows], &cofactors)
    }

    fn cofactor(&mut self, matrix: &Matrix, column: usize, row: usize) -> Register {
        let minor = self.determinant(&matrix.minor(column, row));
        if (column + row).is_multiple_of(2) { minor } else { self.float(FloatOp::Negate, &[minor]) }
    }

    pub(super) fn square_matrix(&mut self, op: GlslStd450Op, id: Id) -> Result<Registers> {
        let matrix = self.matrix(id)?;
        let size = matrix.rows;
        if !(2..=4).contains(&size) || matrix.cells.len() != size * size {
            return Err(malformed("it needs a square matrix"));
        }
        let determinant = self.determinant(&matrix);
        if op == GlslStd450Op::Determinant {
            return Ok([determinant][..].into());
        }
        let zero = self.number(0.0);
        let is_regular = self.relate(determinant, Relation::NotEqual, zero);
        let cell = |at: usize| {
            let cofactor = self.cofactor(&matrix, at % size, at / size);
            let quotient = self.divide(cofactor, determinant);
            self.require(Reason::OutsideDomain, is_regular, quotient)
        };
        Ok((0..size * size).map(cell).collect())
    }

    pub(super) fn vector_function(&mut self, op: GlslStd450Op, ids: &[Id]) -> Result<Registers> {
        use GlslStd450Op::*;
        let count = match op {
            Length | Normalize => 1,
            Distance | Cross | Reflect => 2,
            _ => 3,
        };
        let x = self.operands(ids, count)?;
        let size = x[0].len();
        let vectors = if op == Refract { &x[..2] } else { &x[..] };
        if vectors.iter().any(|it| it.len() != size) || op == Cross && size != 3 {
            return Err(malformed("its operands differ in size"));
        }
        let zero = self.number(0.0);
        Ok(match op {
            Length => [self.length(&x[0])][..].into(),
            Distance => {
                let between = self.componentwise(&x, |it, x| it.subtract(x[0], x[1]))?;
                [self.length(&between)][..].into()
            }
            Cross => self.cross(&x[0], &x[1])[..].into(),
            Normalize => {
                let square = self.dot(&x[0], &x[0]);
                let factor = self.float(FloatOp::Elementary(Elementary::InverseSqrt), &[square]);
                x[0].iter().map(|&it| self.multiply(it, factor)).collect()
            }
            FaceForward => {
                let facing = self.dot(&x[2], &x[1]);
                let is_away = self.relate(facing, Relation::Less, zero);
                self.componentwise(&x[..1], |it, x| {
                    let flipped = it.float(FloatOp::Negate, x);
                    it.choose(is_away, x[0], flipped)
                })?
            }
            Reflect => {
                let (along, minus_two) = (self.dot(&x[1], &x[0]), self.number(-2.0));
                let factor = self.multiply(along, minus_two);
                self.componentwise(&x, |it, x| it.multiply_add(factor, x[1], x[0]))?
            }
            _ => {
                let eta = self.in_own_width(x[2][0], self.width_of(ids[2])?);
                self.refract(&x[0], &x[1], eta)
            }
        })
    }

    fn refract(&mut self, incident: &[Register], normal: &[Register], eta: Register) -> Registers {
        let [zero, one] = [0.0, 1.0].map(|it| self.number(it));
        let along = self.dot(normal, incident);
        let [cosine, ratio] = [along, eta].map(|it| self.multiply(it, it));
        let sine = self.subtract(one, cosine);
        let bent = self.multiply(ratio, sine);
        let k = self.subtract(one, bent);
        let is_reflected = self.relate(k, Relation::Less, zero);
        let root = self.root(k);
        let factor = self.multiply_add(eta, along, root);
        let component = |(&incident, &normal): (&Register, &Register)| {
            let (through, back) = (self.multiply(eta, incident), self.multiply(factor, normal));
            let refracted = self.subtract(through, back);
            self.choose(is_reflected, zero, refracted)
        };
        incident.iter().zip(normal).map(component).collect()
    }

    /// The square root of what a formula knows not to be negative.
    pub(super) fn root(&mut self, square: Register) -> Register {
        let zero = self.number(0.0);
        let square = self.float(FloatOp::Max, &[square, zero]);
        self.float(FloatOp::Elementary(Elementary::Sqrt), &[square])
    }
}
