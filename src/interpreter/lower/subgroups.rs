//! Operations across a subgroup or a quad.

use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::{FloatOp, IntegerOp, Operation, Relation};
use crate::interpreter::program::{
    Action, LaneChoice, Register, Registers, Scan, SubgroupOp, Target,
};
use crate::interpreter::value::{Domain, Reason, encode, mask};
use crate::ir::spirv::{BuiltIn, Decoration, GroupOperation, Op};
use crate::ir::{Id, Instruction};

impl Lowering<'_> {
    fn across(&mut self, op: SubgroupOp, operands: &[Register]) -> Register {
        self.emit_one(Action::Subgroup(op), operands)
    }

    /// Makes the load of a built-in input that tells of the subgroup an operation across it, so that
    /// what depends on the subgroups can be traced to that load.
    pub(super) fn through_subgroup_built_in(
        &mut self,
        pointer: Id,
        loaded: Registers,
    ) -> Registers {
        use BuiltIn::*;
        let Some(&[Target::Variable(number)]) = self.roots.get(&pointer).map(|roots| &**roots)
        else {
            return loaded;
        };
        let decoration =
            self.globals.decoration(self.program.variables[number].id, Decoration::BuiltIn);
        let built_in = decoration.and_then(|words| BuiltIn::from_u32(*words.first()?));
        let sees_size = match built_in {
            Some(SubgroupSize | SubgroupGeMask | SubgroupGtMask) => true,
            Some(
                SubgroupLocalInvocationId
                | NumSubgroups
                | SubgroupId
                | SubgroupEqMask
                | SubgroupLeMask
                | SubgroupLtMask,
            ) => false,
            _ => return loaded,
        };
        self.program.traits.subgroup_site.get_or_insert(self.site);
        self.program.traits.sees_stated_size |= sees_size;
        let op = SubgroupOp::BuiltIn { is_size: built_in == Some(SubgroupSize) };
        loaded.iter().map(|&register| self.across(op, &[register])).collect()
    }

    fn vote(&mut self, op: IntegerOp, scan: Scan, condition: Register) -> Register {
        let identity = self.bits((op == IntegerOp::And).into());
        self.across(SubgroupOp::Reduce(Operation::Integer(op, 1), scan), &[condition, identity])
    }

    pub(super) fn subgroup(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let op = instruction.op();
        let has_scope =
            op == GroupNonUniformRotateKHR || op as u32 <= GroupNonUniformQuadSwap as u32;
        let operand = |position: usize| instruction.id(position + usize::from(has_scope));
        self.program.traits.subgroup_site.get_or_insert(self.site);
        let one = |register| Registers::from_elem(register, 1);
        let results = match op {
            GroupNonUniformElect => one(self.across(SubgroupOp::Elect, &[])),
            GroupNonUniformAll
            | SubgroupAllKHR
            | GroupNonUniformQuadAllKHR
            | GroupNonUniformAny
            | SubgroupAnyKHR
            | GroupNonUniformQuadAnyKHR => {
                let is_all =
                    matches!(op, GroupNonUniformAll | SubgroupAllKHR | GroupNonUniformQuadAllKHR);
                let is_quad = matches!(op, GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR);
                let condition = self.scalar(operand(0))?;
                let op = if is_all { IntegerOp::And } else { IntegerOp::Or };
                one(self.vote(op, if is_quad { Scan::Quad } else { Scan::Whole }, condition))
            }
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                one(self.all_equal(instruction, operand(0))?)
            }
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let condition = self.scalar(operand(0))?;
                let ballot = self.across(SubgroupOp::Ballot, &[condition]);
                let mut words = self.split(ballot, 64, 32);
                words.resize(4, self.bits(0));
                words
            }
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotBitCount
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => one(self.read_ballot(instruction)?),
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
                self.shuffled(LaneChoice::First, operand(0), None)?
            }
            GroupNonUniformBroadcast | SubgroupReadInvocationKHR => {
                self.shuffled(LaneChoice::Broadcast, operand(0), Some(operand(1)))?
            }
            GroupNonUniformShuffle => {
                self.shuffled(LaneChoice::Lane, operand(0), Some(operand(1)))?
            }
            GroupNonUniformShuffleXor => {
                self.shuffled(LaneChoice::Xor, operand(0), Some(operand(1)))?
            }
            GroupNonUniformShuffleUp => {
                self.shuffled(LaneChoice::Up, operand(0), Some(operand(1)))?
            }
            GroupNonUniformShuffleDown => {
                self.shuffled(LaneChoice::Down, operand(0), Some(operand(1)))?
            }
            GroupNonUniformQuadBroadcast => {
                self.shuffled(LaneChoice::QuadLane, operand(0), Some(operand(1)))?
            }
            GroupNonUniformQuadSwap => {
                self.shuffled(LaneChoice::QuadSwap, operand(0), Some(operand(1)))?
            }
            GroupNonUniformRotateKHR => {
                let cluster =
                    (operand(2) != Id::INVALID).then(|| self.cluster(operand(2))).transpose()?;
                self.shuffled(LaneChoice::Rotate { cluster }, operand(0), Some(operand(1)))?
            }
            _ => self.reduction(instruction)?,
        };
        self.define(instruction, &results)
    }

    fn cluster(&mut self, id: Id) -> Result<u32> {
        let size = u32::try_from(self.literal(id)?).ok().filter(|it| it.is_power_of_two());
        size.ok_or_else(|| malformed("its cluster size is no power of two"))
    }

    fn shuffled(
        &mut self,
        source: LaneChoice,
        value: Id,
        operand: Option<Id>,
    ) -> Result<Registers> {
        let operand = match operand {
            Some(id) => self.word(id)?,
            None => self.bits(0),
        };
        let value = self.value(value)?;
        Ok(value
            .iter()
            .map(|&it| self.across(SubgroupOp::Shuffle(source), &[it, operand]))
            .collect())
    }

    fn all_equal(&mut self, instruction: &Instruction, id: Id) -> Result<Register> {
        let type_id = self.type_of_value(id)?;
        let equal = match self.component(type_id)?.0 {
            Domain::Float(width) => {
                self.set_precision(instruction, width);
                Operation::Float(FloatOp::Compare(Relation::Equal, false), self.precision)
            }
            domain => Operation::Integer(IntegerOp::Equal, domain.width()),
        };
        let (own, firsts) = (self.value(id)?, self.shuffled(LaneChoice::First, id, None)?);
        let mut all = self.bits(1);
        for (&own, first) in own.iter().zip(firsts) {
            let same = self.compute(equal, &[own, first]);
            all = self.integer(IntegerOp::And, 1, &[all, same]);
        }
        Ok(self.vote(IntegerOp::And, Scan::Whole, all))
    }

    fn read_ballot(&mut self, instruction: &Instruction) -> Result<Register> {
        use IntegerOp::*;
        let op = instruction.op();
        let words = self
            .sized(instruction.id(1 + usize::from(op == Op::GroupNonUniformBallotBitCount)), 4)?;
        let ballot = self.regroup(&words[..2], 32, 64)[0];
        let [size, lane] = [SubgroupOp::Size, SubgroupOp::Lane].map(|op| {
            let word = self.across(op, &[]);
            self.resize(word, 32, 64, false)
        });
        let end = match GroupOperation::from_u32(instruction.arg(1)) {
            _ if op != Op::GroupNonUniformBallotBitCount => size,
            Some(GroupOperation::InclusiveScan) => self.integer_with(Add, 64, lane, 1),
            Some(GroupOperation::ExclusiveScan) => lane,
            _ => size,
        };
        let counted = self.integer(Mask, 64, &[end]);
        let bits = self.integer(And, 64, &[ballot, counted]);
        let result = match op {
            Op::GroupNonUniformBallotBitCount => self.integer(Count, 64, &[bits]),
            Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
                let found = self.integer(
                    if op == Op::GroupNonUniformBallotFindLSB { Lowest } else { Highest },
                    64,
                    &[bits],
                );
                let has_any = self.integer_with(NotEqual, 64, bits, 0);
                self.require(Reason::OutsideDomain, has_any, found)
            }
            _ => {
                let index = match op {
                    Op::GroupNonUniformInverseBallot => lane,
                    _ => {
                        self.word(instruction.id(2)).map(|word| self.resize(word, 32, 64, false))?
                    }
                };
                let (shifted, is_within) = (
                    self.integer(ShiftRight, 64, &[bits, index]),
                    self.integer(ULess, 64, &[index, size]),
                );
                let bit = self.integer_with(And, 64, shifted, 1);
                self.require(Reason::IndexOutOfRange, is_within, bit)
            }
        };
        let width = self.component(instruction.type_id())?.0.width();
        Ok(self.resize(result, 64, width, false))
    }

    fn reduction(&mut self, instruction: &Instruction) -> Result<Registers> {
        use Op::*;
        let type_id = instruction.type_id();
        let width = self.component(type_id)?.0.width();
        self.set_precision(instruction, width);
        let precision = self.precision;
        let integer = |op, identity: u64| (Operation::Integer(op, width), identity & mask(width));
        let float =
            |op, identity| (Operation::Float(op, precision), encode(precision.width, identity));
        let (operation, identity) = match instruction.op() {
            GroupNonUniformIAdd => integer(IntegerOp::Add, 0),
            GroupNonUniformIMul => integer(IntegerOp::Multiply, 1),
            GroupNonUniformSMin => integer(IntegerOp::SMin, mask(width) >> 1),
            GroupNonUniformUMin => integer(IntegerOp::UMin, u64::MAX),
            GroupNonUniformSMax => integer(IntegerOp::SMax, 1 << (width - 1)),
            GroupNonUniformUMax => integer(IntegerOp::UMax, 0),
            GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => {
                integer(IntegerOp::And, u64::MAX)
            }
            GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => integer(IntegerOp::Or, 0),
            GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => integer(IntegerOp::Xor, 0),
            GroupNonUniformFAdd => float(FloatOp::Add, 0.0),
            GroupNonUniformFMul => float(FloatOp::Multiply, 1.0),
            GroupNonUniformFMin => float(FloatOp::Min, f64::INFINITY),
            GroupNonUniformFMax => float(FloatOp::Max, f64::NEG_INFINITY),
            _ => return Err(refuse(instruction.name())),
        };
        let scan = match GroupOperation::from_u32(instruction.arg(1)) {
            Some(GroupOperation::Reduce) => Scan::Whole,
            Some(GroupOperation::InclusiveScan) => Scan::Inclusive,
            Some(GroupOperation::ExclusiveScan) => Scan::Exclusive,
            Some(GroupOperation::ClusteredReduce) => {
                Scan::Cluster(self.cluster(instruction.id(3))?)
            }
            _ => return Err(refuse("partitioned subgroup operations")),
        };
        let (operands, identity) =
            (self.operands(instruction.ids_from(2), 1)?, self.bits(identity));
        self.componentwise(&operands, |it, x| {
            it.across(SubgroupOp::Reduce(operation, scan), &[x[0], identity])
        })
    }
}
