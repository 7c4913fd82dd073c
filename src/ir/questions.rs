//! What a person may ask about the instruction under a cursor.

use super::spirv::Op;
use super::{Id, Index, Instruction, Module, Site};

impl Module {
    /// The instructions that use an id, without its names, decorations and debug info.
    pub(crate) fn uses_of(&self, id: Id) -> impl Iterator<Item = Site> {
        self.sites().filter_map(move |(site, instruction)| {
            let mut is_used = false;
            instruction.for_each_use(|used| is_used |= used == id);
            let is_code = instruction.annotated_id().is_none() && !instruction.is_non_semantic();
            (is_used && is_code).then_some(site)
        })
    }

    /// The value that an instruction stands for: what it stores, returns or branches on, or else
    /// its result. A constant does not count as the former.
    pub(crate) fn value_at(&self, site: Site) -> Option<Id> {
        let instruction = self.at(site)?;
        let passed_on = match instruction.op() {
            Op::Store => Some(instruction.id(1)),
            Op::ReturnValue | Op::BranchConditional => Some(instruction.id(0)),
            _ => None,
        };
        if let Some(id) = passed_on
            && self.globals.definition(id).is_none()
        {
            return Some(id);
        }
        if instruction.result_type().is_none() || instruction.is(Op::Function) {
            return None;
        }
        instruction.result()
    }

    /// The label of the block that holds a site, and each block that it may branch to, with a name
    /// such as `true` or `case 3`. `None` if the block has no choice.
    pub(crate) fn ways_out(&self, site: Site) -> Option<(Id, Vec<(String, Id)>)> {
        let (before, after) =
            self.function_at(site)?.code().split_at_checked(site.index as usize)?;
        let label = before.iter().chain(after.first()).rfind(|it| it.is(Op::Label))?.result()?;
        let branch = after.iter().find(|instruction| instruction.is_terminator())?;
        let successors = branch.successors();
        if successors.len() < 2 {
            return None;
        }
        let names = if branch.is(Op::Switch) {
            self.case_names(branch)
        } else {
            vec!["true".to_owned(), "false".to_owned()]
        };
        Some((label, names.into_iter().zip(successors).collect()))
    }

    fn case_names(&self, switch: &Instruction) -> Vec<String> {
        let selector_type = self.globals.definition(Index::of(self).type_of(switch.id(0)));
        let is_signed = selector_type.is_some_and(|integer| integer.arg(1) == 1);
        let mut names = vec!["default".to_owned()];
        for case in switch.args_from(2).chunks_exact(switch.case_literal_words() + 1) {
            let literal = &case[..case.len() - 1];
            let bits = literal.iter().rfold(0_u64, |bits, &word| bits << 32 | u64::from(word));
            names.push(match literal.len() {
                _ if !is_signed => format!("case {bits}"),
                1 => format!("case {}", bits as i32),
                _ => format!("case {}", bits as i64),
            });
        }
        names
    }
}

impl Instruction {
    /// Whether running it computes nothing and decides nothing, so that stepping may pass over it.
    pub fn is_idle(&self) -> bool {
        self.is_variable() || matches!(self.op(), Op::Label | Op::Branch)
    }
}
