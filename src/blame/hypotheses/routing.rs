//! A right value may be taken from the wrong place. These are the other places that an instruction
//! which only moves scalars could take them from, or put them in.

use super::edit::Edit;
use super::hypothesis::Hypothesis;
use super::supply::{Proposer, operand_words};
use super::term::Term;
use crate::blame::alignment::{Role, role_of};
use crate::blame::suspect::Grounds;
use crate::ir::spirv::Op;
use crate::ir::{Id, Instruction, Site, words};
use crate::trace::{Cell, Moment};

/// How far from its own an index is moved. It covers every component of a vector or a matrix.
const REACH: u32 = 3;

fn neighbours(index: u32, count: usize) -> impl Iterator<Item = u32> {
    let near = index.saturating_sub(REACH)..=index.saturating_add(REACH);
    near.filter(move |&other| other != index && (other as usize) < count)
}

impl Proposer<'_> {
    /// `wanted` is a scalar of the bad run, with the position in the step's result that should get it.
    pub(super) fn other_routes(
        &self,
        step: Moment,
        wanted: Option<(usize, Cell)>,
    ) -> Vec<Hypothesis> {
        let mut edits = self.rewritten(step, wanted).unwrap_or_default();
        for chain in self.runs.good.chains_of(step) {
            edits.extend(self.other_elements(chain).unwrap_or_default());
        }
        edits.extend(self.call_of(step).and_then(|call| self.swapped(call)).unwrap_or_default());
        let hypothesis = |(site, edit)| Hypothesis::new(edit, site, Grounds::WrongSource);
        edits.into_iter().map(hypothesis).collect()
    }

    fn type_of(&self, step: Moment) -> Option<Id> {
        self.good.instruction(step)?.result_type()
    }

    /// The other parts of a composite that have the type of one part.
    fn other_parts(&self, composite: Id, index: u32) -> Vec<u32> {
        let globals = &self.good.module.globals;
        let part = |index: u32| globals.scalar_offset(composite, &[index]).map(|(_, part)| part);
        let others = neighbours(index, globals.scalar_count(composite));
        others.filter(|&other| part(other).is_some() && part(other) == part(index)).collect()
    }

    /// Other literal indices, and operands in another order.
    fn rewritten(&self, step: Moment, wanted: Option<(usize, Cell)>) -> Option<Vec<(Site, Edit)>> {
        let (site, own) = (self.good.site(step)?, self.good.instruction(step)?);
        let operands = self.good.operands(step);
        let within_reach =
            Vec::from_iter(operands.iter().flat_map(|&operand| self.good.cells(operand)));
        let is_wanted =
            |cell: &Cell| wanted.is_none_or(|(_, bad_cell)| self.runs.are_same(*cell, bad_cell));
        if !within_reach.iter().any(is_wanted) {
            return None;
        }
        let with_arg = |position: usize, word: u32| {
            let mut changed = own.clone();
            changed.set_arg(position, word);
            (site, Edit::Rewrite(site, changed))
        };
        let mut edits = Vec::new();
        match own.op() {
            Op::CompositeExtract | Op::CompositeInsert => {
                let whole = self.type_of(*operands.last()?)?;
                for position in operands.len()..own.args().len() {
                    let outer = &own.args()[operands.len()..position];
                    let (_, composite) =
                        self.good.module.globals.scalar_offset(whole, &words![outer])?;
                    let others = self.other_parts(composite, own.arg(position));
                    edits.extend(others.into_iter().map(|other| with_arg(position, other)));
                }
            }
            Op::VectorShuffle => {
                let sizes = operands.iter().map(|&operand| self.good.cells(operand).len());
                let count = if own.id(0) == own.id(1) { sizes.max()? } else { sizes.sum() };
                let positions = wanted.map_or(2..own.args().len(), |(lane, _)| lane + 2..lane + 3);
                for position in positions {
                    let others = (0..count as u32).filter(|&other| {
                        other != own.arg(position) && is_wanted(&within_reach[other as usize])
                    });
                    edits.extend(others.map(|other| with_arg(position, other)));
                }
                edits.extend(exchanges(
                    site,
                    own,
                    &Vec::from_iter(4..own.words().len()),
                    |_, _| true,
                ));
            }
            Op::CompositeConstruct | Op::Select => edits.extend(self.swapped(step)?),
            _ => {}
        }
        Some(edits)
    }

    /// An access chain with another constant index.
    fn other_elements(&self, chain: Moment) -> Option<Vec<(Site, Edit)>> {
        let (site, globals) = (self.good.site(chain)?, &self.good.module.globals);
        let operands = operand_words(self.good, chain);
        let (&(_, base), indices) = operands.split_first()?;
        let mut composite = globals.pointee(self.type_of(base)?)?;
        let mut choices = vec![vec![site], self.equal_chains(site)?];
        choices.dedup();
        let mut edits = Vec::new();
        for &(word, index) in indices {
            let value = self.good.value(self.good.cells(index).next()?).bits as u32;
            if role_of(self.good, index) == Role::Constant {
                for other in self.other_parts(composite, value) {
                    for chains in &choices {
                        let words = Vec::from_iter(chains.iter().map(|&chain| (chain, word)));
                        let term = Term::Index(other);
                        edits.push((site, Edit::Operands { words, before: chains[0], term }));
                    }
                }
            }
            let declaration = globals.definition(composite)?;
            let member = if declaration.is(Op::TypeStruct) { value as usize } else { 0 };
            composite = declaration.id(member);
        }
        Some(edits)
    }

    /// The chains of one statement that lead to the same place. A compiler writes the place in
    /// `v.x -= 1` twice, for the load and for the store, so one slip in the source changes both.
    fn equal_chains(&self, site: Site) -> Option<Vec<Site>> {
        let code = self.good.module.function_at(site)?.code();
        let (before, after) = code.split_at(site.index as usize);
        let ends_statement = |own: &Instruction| own.is(Op::Store) || own.is_terminator();
        let start = before.iter().rposition(ends_statement).map_or(0, |index| index + 1);
        let end = before.len() + after.iter().position(ends_statement)?;
        let is_equal =
            |&index: &usize| code[index].is_chain() && code[index].ids() == after[0].ids();
        Some(
            (start..end)
                .filter(is_equal)
                .map(|index| Site { index: index as u32, ..site })
                .collect(),
        )
    }

    /// The call that a parameter, or a load through a parameter, got its argument from.
    fn call_of(&self, step: Moment) -> Option<Moment> {
        let pointer = self.runs.good.chains_of(step).first().copied().unwrap_or(step);
        let is_parameter = |&candidate: &Moment| {
            self.good.instruction(candidate).is_some_and(|own| own.is(Op::FunctionParameter))
        };
        let base = self.good.operands(pointer).first().copied();
        let parameter = [step].into_iter().chain(base).find(is_parameter)?;
        let callee = self.good.module.function_at(self.good.site(parameter)?)?.id();
        (parameter..self.good.span().end).find(|&later| {
            let instruction = self.good.instruction(later);
            instruction.is_some_and(|call| call.is(Op::FunctionCall) && call.id(0) == callee)
        })
    }

    /// An instruction with two of its operands of one type exchanged.
    fn swapped(&self, step: Moment) -> Option<Vec<(Site, Edit)>> {
        let (site, own) = (self.good.site(step)?, self.good.instruction(step)?);
        let module = &self.good.module;
        let index = crate::ir::Index::of_function(&module.globals, module.function_at(site)?);
        let words = Vec::from_iter(2 + usize::from(own.is(Op::FunctionCall))..own.words().len());
        Some(exchanges(site, own, &words, |one, other| {
            index.type_of(Id(one)) == index.type_of(Id(other))
        }))
    }
}

fn exchanges(
    site: Site,
    own: &Instruction,
    words: &[usize],
    are_alike: impl Fn(u32, u32) -> bool,
) -> Vec<(Site, Edit)> {
    let mut edits = Vec::new();
    for (position, &first) in words.iter().enumerate() {
        for &second in words[position + 1..].iter().take(REACH as usize) {
            let (one, other) = (own.words()[first], own.words()[second]);
            if one != other && are_alike(one, other) {
                let mut changed = own.clone();
                changed.words_mut().swap(first, second);
                edits.push((site, Edit::Rewrite(site, changed)));
            }
        }
    }
    edits
}
