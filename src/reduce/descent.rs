//! Finds the earliest value that shows the bug when it is sent straight to the output.
//!
//! Along a chain of dependences, the values after the fault show it and those before do not. So
//! the longest chain is bisected, and then the longest that branches off where it ends.

use super::reducer::{Change, Reducer, State, Trial};
use super::safety::{self, Safety};
use super::task::Interface;
use crate::ir::spirv::Op;
use crate::ir::{Id, Index, Instruction, Module};
use crate::judge::Result;
use crate::passes::code::{CodeRef, Dependence, Node, components};
use crate::session::{CodeEdit, OutputValue};

/// A load is followed to at most this many of the stores that may feed it.
const MOST_STORES: usize = 4;
/// The search settles for what it has after this many candidates have been judged.
const MOST_TRIALS: usize = 60;

struct Descent<'a> {
    module: &'a Module,
    index: Index<'a>,
    dependence: &'a Dependence<'a>,
    /// The store that takes the values, and its own value's type.
    store: (CodeRef, Id),
    /// The values that can be sent there, and have not been ruled out.
    is_open: Vec<bool>,
    /// What values that do not show the bug depend on.
    is_cleared: Vec<bool>,
    found: Option<(Id, Box<State>)>,
    trials: usize,
}

fn stored_value(store: &Instruction) -> Id {
    store.id(if store.is(Op::ImageWrite) { 2 } else { 1 })
}

pub fn descend(reducer: &mut Reducer) -> Result<()> {
    let module = &reducer.best.candidate.module.clone();
    let (dependence, index) = (&Dependence::of(module), Index::of(module));
    let safety = Safety::of(reducer, dependence);
    let value_of = |store: Node| stored_value(dependence.instructions[store].1);
    let is_number = |id| components(&module.globals, index.type_of(id)).is_some();
    let stores = safety::outputs(reducer, module, dependence).into_iter().map(|(node, _)| node);
    let stores = stores.filter(|&it| safety.may_change(it) && is_number(value_of(it)));
    let Some((store, root)) =
        stores.rev().find_map(|it| Some((it, dependence.node(value_of(it))?)))
    else {
        return Ok(());
    };
    let path = reducer.path()?;
    let is_open = dependence.instructions.iter().map(|(_, it)| {
        let has_run = |id| path.values.is_empty() || path.values.contains_key(&id);
        !it.is(Op::Function) && it.result().is_some_and(|id| is_number(id) && has_run(id))
    });
    let reference = CodeRef::by_site(module)[&dependence.instructions[store].0];
    let mut descent = Descent {
        is_open: is_open.collect(),
        is_cleared: vec![false; dependence.instructions.len()],
        store: (reference, index.type_of(value_of(store))),
        module,
        index,
        dependence,
        found: None,
        trials: 0,
    };
    let suspect = reducer.task.suspect.and_then(|id| dependence.node(id));
    let suspect = suspect.filter(|&it| descent.is_open[it] && it != root);
    if suspect.map(|it| descent.show(reducer, it)).transpose()?.flatten() != Some(true) {
        descent.search(reducer, root)?;
    }
    let anchor = descent.found.as_ref().map_or(value_of(store), |(id, _)| *id);
    if let Some((_, state)) = descent.found {
        reducer.accept(*state)?;
    }
    // A value that only passes another on may be replaced by that.
    let passes_on = |it: &Instruction| {
        matches!(
            it.op(),
            Op::Load | Op::Phi | Op::FunctionCall | Op::FunctionParameter | Op::CopyObject
        )
    };
    let module = &reducer.best.candidate.module;
    let definition = module.site_of(anchor).and_then(|it| module.at(it));
    reducer.anchor = definition.filter(|it| !passes_on(it)).map(|_| anchor);
    Ok(())
}

impl Descent<'_> {
    fn search(&mut self, reducer: &mut Reducer, mut last: Node) -> Result<()> {
        let mut is_side_chain = false;
        while self.trials < MOST_TRIALS && !reducer.is_out_of_budget() {
            self.is_open[last] = false;
            let mut chain = self.longest_chain(last);
            if chain.is_empty() {
                break;
            }
            while !chain.is_empty() && self.trials < MOST_TRIALS {
                // Most side chains are innocent, which their first value shows.
                let middle = if std::mem::take(&mut is_side_chain) { 0 } else { chain.len() / 2 };
                match self.show(reducer, chain[middle])? {
                    Some(true) => {
                        last = chain[middle];
                        chain.drain(..=middle).for_each(|it| self.is_open[it] = false);
                    }
                    Some(false) => {
                        self.clear(chain[middle], last);
                        chain.truncate(middle);
                    }
                    None => self.is_open[chain.remove(middle)] = false,
                }
            }
            is_side_chain = true;
        }
        Ok(())
    }

    /// Whether a value shows the bug; `None` if it cannot be judged.
    fn show(&mut self, reducer: &mut Reducer, node: Node) -> Result<Option<bool>> {
        let id = self.dependence.instructions[node].1.result_id();
        let change = self.sending(reducer, id).map(Change::growing);
        let trial = reducer.try_out(change)?;
        self.trials += usize::from(!matches!(trial, Trial::Unfit));
        Ok(match trial {
            Trial::Shows(state) => Some(self.found.replace((id, state))).map(|_| true),
            Trial::Lost => Some(false),
            Trial::Unfit => None,
        })
    }

    fn sending(&self, reducer: &Reducer, id: Id) -> Option<Change> {
        let (store, stored_type) = self.store;
        let is_float =
            |type_id| components(&self.module.globals, type_id).map(|(it, _)| it.is(Op::TypeFloat));
        // Between integers and floats a conversion would blur the value, or make it undefined.
        let needs_buffer = is_float(self.index.type_of(id)) != is_float(stored_type)
            && reducer.task.interface == Interface::Runner
            && reducer.has_one_invocation();
        if !needs_buffer {
            return reducer.change([CodeEdit::OutputValue(OutputValue { id, store: Some(store) })]);
        }
        let edits = [
            CodeEdit::RemoveCode(vec![store]),
            CodeEdit::OutputValue(OutputValue { id, store: None }),
        ];
        reducer.change(edits).map(|it| it.with_own_run(reducer))
    }

    /// What an instruction's value or effect comes from.
    fn causes(&self, node: Node) -> Vec<Node> {
        let (dependence, instruction) = (self.dependence, self.dependence.instructions[node].1);
        let mut causes = dependence.inputs(node).to_vec();
        if instruction.result().is_none() {
            causes.extend(dependence.controls(node));
        }
        for stores in dependence.sources(node) {
            let (before, after) = stores.split_at(stores.partition_point(|&it| it < node));
            let nearest = before.iter().rev().take(MOST_STORES).chain(after).take(MOST_STORES);
            causes.extend(nearest);
        }
        causes
    }

    fn clear(&mut self, node: Node, spared: Node) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if node != spared && !std::mem::replace(&mut self.is_cleared[node], true) {
                pending.extend(self.causes(node));
            }
        }
    }

    /// The open values on the path from `start` that has the most, nearest first.
    fn longest_chain(&self, start: Node) -> Vec<Node> {
        // For each finished instruction, the length of its chain and the next on that.
        let mut chains: Vec<Option<(usize, Option<Node>)>> = vec![None; self.is_open.len()];
        let (mut is_seen, mut pending) = (self.is_cleared.clone(), vec![(start, false)]);
        is_seen[start] = false;
        while let Some((node, is_finished)) = pending.pop() {
            if is_finished {
                let next =
                    self.causes(node).into_iter().filter_map(|it| Some((chains[it]?.0, it))).max();
                let length = next.map_or(0, |(length, _)| length) + usize::from(self.is_open[node]);
                chains[node] = Some((length, next.map(|(_, it)| it)));
            } else if !std::mem::replace(&mut is_seen[node], true) {
                pending.push((node, true));
                pending.extend(self.causes(node).into_iter().map(|it| (it, false)));
            }
        }
        let chain = std::iter::successors(Some(start), |&it| chains[it]?.1);
        chain.filter(|&it| self.is_open[it]).collect()
    }
}
