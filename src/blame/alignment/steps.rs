//! What a step does, and which scalars each of its own scalars is computed from.

use smallvec::SmallVec;

use crate::interpreter::Location;
use crate::ir::spirv::{GlslStd450Op, Op, StorageClass};
use crate::ir::{ExtSet, Instruction, OperandClass};
use crate::trace::{Cell, Moment, Recording};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is declared at module scope.
    Constant,
    /// It only moves scalars, makes a pointer or a handle, or passes control on.
    Routing,
    /// It reads what is outside the invocation.
    Input,
    /// It stores outside the invocation.
    Output,
    /// A conditional branch, a switch or a select.
    Decision,
    /// It is seen outside the invocation and has no result, as an image write or a barrier.
    Effect,
    Computation,
}

/// Whether other invocations or the host can reach a place.
fn is_outside(recording: &Recording, location: Location) -> bool {
    match location {
        Location::Resource { .. } => true,
        Location::Variable { id, .. } => {
            let variable = recording.module.globals.definition(id);
            variable.is_some_and(|variable| variable.arg(0) != StorageClass::Private as u32)
        }
        Location::Nowhere => false,
    }
}

pub fn role_of(recording: &Recording, moment: Moment) -> Role {
    let (Some(site), Some(instruction)) = (recording.site(moment), recording.instruction(moment))
    else {
        return Role::Routing;
    };
    if site.function.is_none() || instruction.is(Op::Undef) {
        return Role::Constant;
    }
    let first_cell = recording.cells(moment).next();
    let location = first_cell.and_then(|cell| recording.location(cell));
    let goes_outside = location.is_some_and(|location| is_outside(recording, location));
    match instruction.op() {
        Op::Load | Op::CooperativeMatrixLoadKHR if goes_outside => Role::Input,
        Op::Store | Op::CopyMemory | Op::CooperativeMatrixStoreKHR if goes_outside => Role::Output,
        Op::BranchConditional | Op::Switch | Op::Select => Role::Decision,
        Op::Load | Op::Store | Op::CopyMemory | Op::Phi | Op::ReturnValue => Role::Routing,
        Op::FunctionCall | Op::FunctionParameter | Op::CopyLogical | Op::ExpectKHR => Role::Routing,
        _ if instruction.is_within(Op::VectorExtractDynamic, Op::CopyObject) => Role::Routing,
        _ if first_cell.is_some() => Role::Computation,
        _ if instruction.effects().is_visible_outside => Role::Effect,
        _ => Role::Routing,
    }
}

/// What a step does, apart from its operands: the opcode and the literals.
pub fn operation_of(instruction: &Instruction) -> SmallVec<[u32; 4]> {
    // If-conversion turns a branch into a select, and the two decide alike.
    if instruction.is(Op::Select) || instruction.is(Op::BranchConditional) {
        return SmallVec::from_slice(&[Op::BranchConditional as u32]);
    }
    let mut words = SmallVec::from_slice(&[instruction.opcode().into()]);
    if !instruction.is(Op::Load) && !instruction.is(Op::Store) {
        instruction.for_each_operand(|operand| {
            if !matches!(operand.class, OperandClass::Id | OperandClass::Result) {
                words.extend_from_slice(&instruction.words()[operand.words]);
            }
        });
    }
    words
}

pub fn is_commutative(instruction: &Instruction) -> bool {
    use Op::*;
    matches!(instruction.op(), FAdd | FMul | IAdd | IMul | BitwiseAnd | BitwiseOr | BitwiseXor)
}

/// Whether each scalar of a result comes only from the same scalar of each operand.
pub fn works_by_component(recording: &Recording, moment: Moment) -> bool {
    use GlslStd450Op::{Cross, FaceForward, MatrixInverse, Normalize, Reflect, Refract};
    let Some(instruction) = recording.instruction(moment) else { return false };
    let is_geometric = [Normalize, Cross, Reflect, Refract, FaceForward, MatrixInverse]
        .iter()
        .any(|&function| instruction.extension() == Some((ExtSet::GLSL, function as u32)));
    let mixes = is_geometric
        || instruction.is(Op::MatrixTimesMatrix)
        || instruction.is(Op::CooperativeMatrixMulAddKHR)
        || instruction.is(Op::Transpose)
        || instruction.effects().reads_memory;
    let count = recording.cells(moment).len();
    let mut sizes = recording.operands(moment).iter().map(|&step| recording.cells(step).len());
    !mixes && count > 0 && sizes.all(|size| size <= 1 || size == count)
}

/// The scalars that one scalar of a step is computed from, stores or decides on.
pub fn inputs_of(recording: &Recording, moment: Moment, lane: usize) -> SmallVec<[Cell; 4]> {
    if let Some(inputs) = inputs_of_product(recording, moment, lane) {
        return inputs;
    }
    let mut operands = recording.operands(moment);
    if recording.instruction(moment).is_some_and(|instruction| instruction.is(Op::Select)) {
        operands = &operands[..operands.len().min(1)];
    }
    let operands = operands.iter().map(|&operand| recording.cells(operand));
    if works_by_component(recording, moment) {
        operands.filter_map(|cells| cells.clone().nth(lane).or(cells.last())).collect()
    } else {
        operands.flatten().collect()
    }
}

/// For a multiply-add of cooperative matrices: a row of A, a column of B and an element of C.
fn inputs_of_product(
    recording: &Recording,
    moment: Moment,
    lane: usize,
) -> Option<SmallVec<[Cell; 4]>> {
    let instruction = recording.instruction(moment)?;
    if !instruction.is(Op::CooperativeMatrixMulAddKHR) {
        return None;
    }
    let result = recording.module.globals.cooperative_matrix(instruction.result_type()?)?;
    let operands: [Moment; 3] = recording.operands(moment).try_into().ok()?;
    let [a, b, mut c] = operands.map(|operand| recording.cells(operand));
    let columns = result.columns as usize;
    let depth = b.len().checked_div(columns)?;
    let row = a.skip(lane / columns * depth).take(depth);
    Some(row.chain(b.skip(lane % columns).step_by(columns)).chain(c.nth(lane)).collect())
}
