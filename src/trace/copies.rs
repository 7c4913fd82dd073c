//! Says where each scalar comes from, for the instructions that only move scalars about.

use std::ops::Range;

use super::recording::{Cell, Moment, Recording};
use crate::ir::spirv::Op;
use crate::ir::{Instruction, words};

/// The source of one scalar of a step, given the steps of its operands. Loads are not answered
/// here, since their source is a store and no operand.
pub fn source_of(
    recording: &Recording,
    instruction: &Instruction,
    operands: &[Moment],
    lane: usize,
) -> Option<Cell> {
    let operand = |position: usize| match operands.get(position) {
        Some(&moment) => recording.cells(moment),
        None => 0..0,
    };
    let joined = |lane: usize| {
        let mut rest = lane;
        for mut cells in operands.iter().map(|&moment| recording.cells(moment)) {
            if rest < cells.len() {
                return cells.nth(rest);
            }
            rest -= cells.len();
        }
        None
    };
    let literal_offset = |composite: usize| {
        let type_id = recording.instruction(*operands.get(composite)?)?.result_type()?;
        let indices = instruction.ids_from(composite + 1);
        Some(recording.module.globals.scalar_offset(type_id, &words![indices])?.0)
    };
    let bits = |mut cells: Range<Cell>, lane: usize| Some(recording.value(cells.nth(lane)?).bits);
    let inserted = |mut whole: Range<Cell>, mut part: Range<Cell>, offset: usize| {
        lane.checked_sub(offset).and_then(|within| part.nth(within)).or_else(|| whole.nth(lane))
    };
    match instruction.op() {
        Op::CopyObject
        | Op::CopyLogical
        | Op::ExpectKHR
        | Op::Phi
        | Op::FunctionParameter
        | Op::FunctionCall
        | Op::ReturnValue
        | Op::BranchConditional
        | Op::Switch => operand(0).nth(lane),
        Op::Store => recording.cells(*operands.last()?).nth(lane),
        Op::CooperativeMatrixStoreKHR => operand(1).nth(lane),
        // All elements of a cooperative matrix are made from one scalar.
        Op::CompositeConstruct if operands.len() == 1 && operand(0).len() == 1 => operand(0).next(),
        Op::CompositeConstruct => joined(lane),
        Op::VectorShuffle => joined(instruction.arg(2 + lane) as usize),
        Op::CompositeExtract => operand(0).nth(literal_offset(0)? + lane),
        Op::CompositeInsert => inserted(operand(1), operand(0), literal_offset(1)?),
        Op::VectorExtractDynamic => operand(0).nth(bits(operand(1), 0)? as usize),
        Op::VectorInsertDynamic => inserted(operand(0), operand(1), bits(operand(2), 0)? as usize),
        Op::Select => {
            let condition = bits(operand(0), lane).or_else(|| bits(operand(0), 0))?;
            operand(if condition != 0 { 1 } else { 2 }).nth(lane)
        }
        _ => None,
    }
}
