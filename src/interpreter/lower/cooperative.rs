//! Cooperative matrices (SPV_KHR_cooperative_matrix): their types, their elements and their product.
//!
//! Arithmetic and conversions on each element need nothing from here.

use super::shape::TypeShape;
use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::program::{
    Action, Integers, MatrixOp, MatrixProduct, MatrixType, Register,
};
use crate::interpreter::value::Domain;
use crate::ir::spirv::{CooperativeMatrixOperands, Scope};
use crate::ir::{Id, Instruction, SCALAR_LIMIT};
use crate::workload::Launch;

impl Lowering<'_> {
    pub(super) fn cooperative_shape(&self, declaration: &Instruction) -> Result<TypeShape> {
        let Some(matrix) = self.globals.cooperative_matrix(declaration.result_id()) else {
            return Err(malformed("its scope, size or use is no valid constant"));
        };
        let TypeShape::Scalar(domain, _) = self.shape(matrix.component)? else {
            return Err(malformed("its elements are no scalars"));
        };
        let (rows, columns) = (matrix.rows, matrix.columns);
        if rows == 0 || columns == 0 || domain == Domain::BOOLEAN {
            return Err(malformed("it holds no numbers"));
        }
        if u64::from(rows) * u64::from(columns) > SCALAR_LIMIT as u64 {
            return Err(refuse(format!("a value of more than {SCALAR_LIMIT} scalars")));
        }
        if matrix.scope != Scope::Subgroup {
            return Err(refuse(format!("cooperative matrices of the scope {:?}", matrix.scope)));
        }
        use Launch::{GLCompute, Mesh, Task};
        if !matches!(self.work.launch, GLCompute { .. } | Mesh { .. } | Task { .. }) {
            return Err(refuse("cooperative matrices in a stage without workgroups"));
        }
        let own = MatrixType { rows, columns, usage: matrix.usage, width: domain.width() };
        Ok(TypeShape::Cooperative(matrix.component, own))
    }

    /// `None` unless the type is a cooperative matrix.
    pub(super) fn as_matrix(&self, type_id: Id) -> Option<MatrixType> {
        match self.types.get(&type_id)?.shape {
            TypeShape::Cooperative(_, matrix) => Some(matrix),
            _ => None,
        }
    }

    pub(super) fn matrix_type(&self, type_id: Id) -> Result<MatrixType> {
        self.type_of(type_id)?;
        self.as_matrix(type_id).ok_or_else(|| malformed("it needs a cooperative matrix"))
    }

    pub(super) fn matrix_length(&mut self, instruction: &Instruction) -> Result<()> {
        let matrix = self.matrix_type(instruction.id(0))?;
        self.program.traits.matrix_element_site.get_or_insert(self.site);
        let length = self.emit_one(Action::Matrix(MatrixOp::Length(matrix)), &[]);
        self.define(instruction, &[length])
    }

    /// Where among a matrix's registers an invocation's element of some index is.
    pub(super) fn element_position(&mut self, matrix: MatrixType, index: Register) -> Register {
        self.program.traits.matrix_element_site.get_or_insert(self.site);
        self.emit_one(Action::Matrix(MatrixOp::Position(matrix)), &[index])
    }

    pub(super) fn matrix_multiply_add(&mut self, instruction: &Instruction) -> Result<()> {
        let result_type = instruction.type_id();
        let type_of = |position| self.type_of_value(instruction.id(position));
        let type_ids = [type_of(0)?, type_of(1)?, type_of(2)?, result_type];
        let [a, b, c, result] = type_ids.map(|type_id| self.matrix_type(type_id));
        let [a, b, c, result] = [a?, b?, c?, result?];
        let fits = |sum: MatrixType| sum.rows == a.rows && sum.columns == b.columns;
        if a.columns != b.rows || !fits(c) || !fits(result) {
            return Err(malformed("its operands differ in size"));
        }
        let is_float = type_ids.map(|id| matches!(self.component(id), Ok((Domain::Float(_), _))));
        let product = match is_float {
            [true, true, true, true] => self.float_product(instruction, [a, b, c], result),
            [false, false, false, false] => integer_product(instruction, [a, b, c], result),
            _ => return Err(refuse("products of matrices that mix integers and floats")),
        };
        let operands = Vec::from_iter(self.operands(instruction.ids(), 3)?.into_iter().flatten());
        // The machine looks at the clock only between blocks.
        self.spend(operands.len() + a.elements() * b.columns as usize / 16)?;
        let action = Action::Matrix(MatrixOp::MultiplyAdd(Box::new(([a, b, c], product))));
        let elements = self.emit(action, result.elements(), &operands);
        self.define(instruction, &elements)
    }

    fn float_product(
        &mut self,
        instruction: &Instruction,
        [a, b, c]: [MatrixType; 3],
        result: MatrixType,
    ) -> MatrixProduct {
        let narrowest = a.width.min(b.width);
        self.set_precision(instruction, narrowest);
        // Where the interpreter runs both sides, they have one internal precision.
        let may_be_narrow = narrowest < result.width && !self.modes.agreed.subgroups;
        let factors = may_be_narrow.then_some(self.precision);
        self.set_precision(instruction, result.width);
        MatrixProduct::Floats {
            widths: [a.width, b.width, c.width],
            result: self.precision,
            factors,
        }
    }
}

/// The instruction's operands say which integers are signed, whatever their types do.
fn integer_product(
    instruction: &Instruction,
    [a, b, c]: [MatrixType; 3],
    result: MatrixType,
) -> MatrixProduct {
    use CooperativeMatrixOperands as Flags;
    let flags = Flags::from_bits_retain(instruction.arg(3));
    let integers =
        |matrix: MatrixType, flag| Integers { width: matrix.width, signed: flags.contains(flag) };
    MatrixProduct::Integers {
        operands: [
            integers(a, Flags::MATRIX_A_SIGNED_COMPONENTS_KHR),
            integers(b, Flags::MATRIX_B_SIGNED_COMPONENTS_KHR),
            integers(c, Flags::MATRIX_C_SIGNED_COMPONENTS_KHR),
        ],
        result: integers(result, Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR),
        saturates: flags.contains(Flags::SATURATING_ACCUMULATION_KHR),
    }
}
