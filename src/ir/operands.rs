//! Says what each word of an instruction is.

use std::ops::Range;

use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::{Id, Instruction, enumerants, grammar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandClass {
    Result,
    /// A use of an id, the result type included.
    Id,
    Integer,
    Float,
    /// A constant's value or a case label, whose type is given elsewhere.
    TypedNumber,
    String,
    Enumerant(OperandKind),
    ExtInstNumber,
    SpecConstantOpcode,
    /// Words that the grammar does not explain. Any of them may be an id.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Operand {
    pub class: OperandClass,
    /// Positions in [`Instruction::words`]; never empty.
    pub words: Range<usize>,
}

struct Walk<'a, F> {
    instruction: &'a Instruction,
    position: usize,
    visit: F,
}

impl<F: FnMut(Operand)> Walk<'_, F> {
    fn rest(&self) -> &[u32] {
        &self.instruction.words()[self.position..]
    }

    fn take(&mut self, class: OperandClass, count: usize) {
        let words = self.position..self.position + count.min(self.rest().len());
        self.position = words.end;
        if !words.is_empty() {
            (self.visit)(Operand { class, words });
        }
    }

    fn take_rest(&mut self, class: OperandClass) {
        self.take(class, self.rest().len());
    }

    fn list(&mut self, operands: &[LogicalOperand]) {
        for operand in operands {
            while let Some(&word) = self.rest().first() {
                self.operand(operand.kind, word);
                if operand.quantifier != OperandQuantifier::ZeroOrMore {
                    break;
                }
            }
        }
    }

    fn operand(&mut self, kind: OperandKind, word: u32) {
        use OperandClass as Class;
        match kind {
            OperandKind::IdResult => self.take(Class::Result, 1),
            _ if grammar::is_id(kind) => self.take(Class::Id, 1),
            OperandKind::LiteralInteger => self.take(Class::Integer, 1),
            OperandKind::LiteralFloat => self.take(Class::Float, 1),
            OperandKind::LiteralContextDependentNumber => self.take_rest(Class::TypedNumber),
            OperandKind::LiteralString => {
                match self.rest().iter().position(|word| word.to_le_bytes().contains(&0)) {
                    Some(last) => self.take(Class::String, last + 1),
                    None => self.take_rest(Class::Unknown),
                }
            }
            OperandKind::PairLiteralIntegerIdRef => {
                self.take(Class::TypedNumber, self.instruction.case_literal_words().max(1));
                self.take(Class::Id, 1);
            }
            OperandKind::PairIdRefLiteralInteger => {
                self.take(Class::Id, 1);
                self.take(Class::Integer, 1);
            }
            OperandKind::LiteralExtInstInteger => self.extended(),
            OperandKind::LiteralSpecConstantOpInteger => self.spec_constant_operation(word),
            _ => {
                self.take(Class::Enumerant(kind), 1);
                match &enumerants::lookup(kind, word).parameters {
                    Some(parameters) => self.list(parameters),
                    None => self.take_rest(Class::Unknown),
                }
            }
        }
    }

    fn extended(&mut self) {
        self.take(OperandClass::ExtInstNumber, 1);
        match self.instruction.extension() {
            // The core grammar goes on with "any number of ids", which is right for these sets.
            Some((set, _)) if set.is_non_semantic() => return,
            Some((set, number)) => {
                self.list(set.syntax(number).map_or(&[], |syntax| syntax.operands))
            }
            None => {}
        }
        self.take_rest(OperandClass::Unknown);
    }

    fn spec_constant_operation(&mut self, opcode: u32) {
        let syntax = grammar::core(opcode).filter(|syntax| {
            syntax.has(OperandKind::IdResultType) && opcode != Op::SpecConstantOp as u32
        });
        if let Some(syntax) = syntax {
            self.take(OperandClass::SpecConstantOpcode, 1);
            self.list(syntax.operands.get(2..).unwrap_or_default());
        }
        self.take_rest(OperandClass::Unknown);
    }
}

impl Instruction {
    /// Visits the operands in order; together they cover every word exactly once.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        if self.has_only_ids() {
            let result = self.result().map(|_| usize::from(self.result_type().is_some()));
            let class =
                |at| if Some(at) == result { OperandClass::Result } else { OperandClass::Id };
            return (0..self.words().len())
                .for_each(|at| visit(Operand { class: class(at), words: at..at + 1 }));
        }
        let mut walk = Walk { instruction: self, position: 0, visit };
        walk.list(self.syntax().map_or(&[], |syntax| syntax.operands));
        walk.take_rest(OperandClass::Unknown);
    }

    /// Visits every id that this instruction uses, its result type included.
    pub fn for_each_use(&self, mut visit: impl FnMut(Id)) {
        if self.has_only_ids() {
            self.result_type().into_iter().chain(self.ids().iter().copied()).for_each(visit);
            return;
        }
        self.for_each_operand(|operand| {
            if operand.class == OperandClass::Id {
                visit(Id(self.words()[operand.words.start]));
            }
        });
    }

    /// Like [`Self::for_each_use`], but also visits the words that merely might be ids.
    pub fn for_each_possible_use(&self, mut visit: impl FnMut(Id)) {
        self.for_each_use(&mut visit);
        self.unknown_words().iter().copied().map(Id).for_each(visit);
    }

    /// Rewrites every id, the result included. [`Self::unknown_words`] stay as they are.
    pub fn map_ids(&mut self, mut map: impl FnMut(Id) -> Id) {
        if self.has_only_ids() {
            for word in self.words_mut().iter_mut() {
                *word = map(Id(*word)).word();
            }
            return;
        }
        let mut positions = SmallVec::<[usize; 8]>::new();
        self.for_each_operand(|operand| {
            if matches!(operand.class, OperandClass::Id | OperandClass::Result) {
                positions.push(operand.words.start);
            }
        });
        let words = self.words_mut();
        for position in positions {
            words[position] = map(Id(words[position])).word();
        }
    }

    /// The trailing words that the grammar does not explain.
    pub fn unknown_words(&self) -> &[u32] {
        let mut unknown = 0..0;
        if !self.has_only_ids() {
            self.for_each_operand(|operand| {
                if operand.class == OperandClass::Unknown {
                    unknown = operand.words;
                }
            });
        }
        &self.words()[unknown]
    }

    /// The labels that a terminator branches to, repeats included.
    pub fn successors(&self) -> SmallVec<[Id; 2]> {
        match self.op() {
            Op::Branch => self.ids().iter().take(1).copied().collect(),
            Op::BranchConditional => self.ids_from(1).iter().take(2).copied().collect(),
            Op::Switch => {
                self.ids_from(1).iter().step_by(self.case_literal_words() + 1).copied().collect()
            }
            _ => SmallVec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{ExtSet, words};

    fn uses(instruction: &Instruction) -> Vec<Id> {
        let mut ids = Vec::new();
        instruction.for_each_use(|id| ids.push(id));
        ids
    }

    #[test]
    fn mask_parameters_follow_bit_order() {
        let aligned_and_visible = 0x2 | 0x10;
        let load = Instruction::new(Op::Load, &words![1, 2, 3, aligned_and_visible, 16, 9]);
        assert_eq!(uses(&load), [1, 3, 9].map(Id));
    }

    #[test]
    fn literal_operands_of_extended_instructions_are_not_ids() {
        let vloadn = Instruction::new(Op::ExtInst, &words![1, 2, 3, 171, 5, 6, 4])
            .with_context(ExtSet::named("OpenCL.std").0);
        assert_eq!(uses(&vloadn), [1, 3, 5, 6].map(Id));
    }

    #[test]
    fn wide_case_literals_are_skipped() {
        let switch = Instruction::new(Op::Switch, &words![1, 2, 7, 7, 3]).with_context(2);
        assert_eq!(uses(&switch), [1, 2, 3].map(Id));
        assert_eq!(switch.successors().as_slice(), [2, 3].map(Id));
    }

    #[test]
    fn an_unknown_opcode_has_only_unknown_words() {
        let future = Instruction::from_opcode(60_000, &[4, 5]);
        assert_eq!(future.unknown_words(), [4, 5]);
        assert!(uses(&future).is_empty());
    }
}
