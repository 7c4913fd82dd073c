//! The branch by which a loop is left, and how to give that loop another number of rounds.

use super::term::insert_before;
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Editor, Id, Instruction, Module, Site, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopExit {
    pub branch: Site,
    merge_block: Id,
    /// The value of the condition on which the loop is left.
    pub leaves_on: bool,
}

impl LoopExit {
    /// `None` unless the instruction is a conditional branch to a loop's merge block.
    pub fn at(module: &Module, branch: Site) -> Option<Self> {
        let instruction = module.at(branch).filter(|own| own.is(Op::BranchConditional))?;
        let earlier = module.function_at(branch)?.code()[..branch.index as usize].iter();
        let mut merge_blocks = earlier.filter(|own| own.is(Op::LoopMerge)).map(|own| own.id(0));
        let merge_block = merge_blocks.rfind(|block| instruction.successors().contains(block))?;
        Some(Self { branch, merge_block, leaves_on: instruction.id(1) == merge_block })
    }

    /// Makes the branch stay in the loop `rounds` times, each time that the loop is entered.
    pub(super) fn count_rounds(
        self,
        editor: &mut Editor,
        code: &mut Vec<Instruction>,
        rounds: u32,
    ) -> Option<()> {
        let uint = editor.uint_type(32);
        let boolean = editor.intern(Op::TypeBool, None, &[]);
        let class = StorageClass::Function as u32;
        let pointer = editor.intern(Op::TypePointer, None, &words![class, uint]);
        let [zero, one, bound] = [0, 1, rounds].map(|value| editor.uint(value));
        let counter = editor.fresh_id();

        let mut test = Vec::new();
        let count = editor.emit(&mut test, Op::Load, uint, &words![counter]);
        let next = editor.emit(&mut test, Op::IAdd, uint, &words![count, one]);
        test.push(Instruction::new(Op::Store, &words![counter, next]));
        let comparison = if self.leaves_on { Op::UGreaterThanEqual } else { Op::ULessThan };
        let condition = editor.emit(&mut test, comparison, boolean, &words![count, bound]);
        let index = self.branch.index as usize;
        code[index].set_id(0, condition);
        insert_before(code, index, test);

        let merge = code.iter().position(|label| label.result() == Some(self.merge_block))?;
        let end = merge + code[merge..].iter().position(Instruction::is_terminator)?;
        insert_before(code, end, vec![Instruction::new(Op::Store, &words![counter, zero])]);
        let entry = code.iter().position(|label| label.is(Op::Label))?;
        code.insert(
            entry + 1,
            Instruction::new(Op::Variable, &words![pointer, counter, class, zero]),
        );
        Some(())
    }
}
