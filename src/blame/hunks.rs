//! Splits the change to one function into hunks that can be made one by one.
//!
//! A value that only one side computes does no harm on the other, so every mixture has it. What is
//! left to choose is which operands an instruction takes, and which effects and blocks there are.
//! Changes that are invalid or senseless apart form one hunk.

use petgraph::unionfind::UnionFind;
use similar::{Algorithm, ChangeTag};

use crate::ir::spirv::Op;
use crate::ir::{Function, Id, IdMap, IdSet, Instruction};

/// What makes two instructions one and the same, changed or not.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Identity {
    Result(Id),
    Merge { block: Id },
    Terminator { block: Id },
    Effect { opcode: u16, target: Id },
}

/// An instruction, with its index in its function's code.
type Placed<'a> = (u32, &'a Instruction);

/// An instruction of either side, or of both.
struct Row<'a> {
    good: Option<Placed<'a>>,
    bad: Option<Placed<'a>>,
    /// The blocks that hold it on each side.
    blocks: [Id; 2],
    /// `None` if it is the same in every mixture.
    hunk: Option<usize>,
}

impl<'a> Row<'a> {
    fn versions(&self) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.good.into_iter().chain(self.bad).map(|(_, instruction)| instruction)
    }

    fn change(&self) -> Change {
        Change { good: self.good.map(|it| it.0), bad: self.bad.map(|it| it.0) }
    }

    fn is_one_sided(&self) -> bool {
        self.good.is_none() || self.bad.is_none()
    }

    fn is_changed(&self) -> bool {
        self.good.map(|it| it.1) != self.bad.map(|it| it.1)
    }

    fn changes_control(&self) -> bool {
        let targets = |it: Placed| match it.1.op() {
            Op::Phi => it.1.ids().iter().skip(1).step_by(2).copied().collect(),
            Op::SelectionMerge | Op::LoopMerge => it.1.ids().to_vec(),
            _ => it.1.successors().to_vec(),
        };
        let is_frame = |it: &Instruction| it.is(Op::Label) || it.is_merge() || it.is_terminator();
        match self.good.zip(self.bad) {
            Some((good, bad)) => {
                targets(good) != targets(bad) || is_frame(good.1) && !good.1.is(bad.1.op())
            }
            None => self.versions().any(is_frame),
        }
    }
}

fn has_effect(instruction: &Instruction) -> bool {
    let is_atomic = instruction.is_atomic();
    instruction.result().is_none()
        || is_atomic
        || matches!(instruction.op(), Op::FunctionCall | Op::AtomicFAddEXT)
}

fn identified(function: &Function) -> (Vec<Placed<'_>>, Vec<Identity>) {
    let code: Vec<Placed> =
        (0..).zip(function.code()).filter(|(_, it)| !it.is_non_semantic()).collect();
    let mut block = Id::INVALID;
    let identify = |&(_, instruction): &Placed| match instruction.result() {
        Some(id) => {
            block = if instruction.is(Op::Label) { id } else { block };
            Identity::Result(id)
        }
        None if instruction.is_merge() => Identity::Merge { block },
        None if instruction.is_terminator() => Identity::Terminator { block },
        None => Identity::Effect { opcode: instruction.opcode(), target: instruction.id(0) },
    };
    let identities = code.iter().map(identify).collect();
    (code, identities)
}

/// One changed instruction, by its index in the code of each side that has it.
#[derive(Clone, Copy)]
pub struct Change {
    pub good: Option<u32>,
    pub bad: Option<u32>,
}

pub struct Hunks<'a> {
    rows: Vec<Row<'a>>,
    count: usize,
}

impl<'a> Hunks<'a> {
    /// Both functions must be in one numbering. Hunks that only take an effect away come last,
    /// since the others may be what makes it needless.
    pub fn between(good: &'a Function, bad: &'a Function) -> Self {
        let mut hunks = Self { rows: align(good, bad), count: 0 };
        let groups = hunks.group();
        let mut removes_only = vec![true; hunks.rows.len()];
        for (row, group) in hunks.rows.iter().zip(&groups) {
            if let Some(group) = *group {
                removes_only[group] &= row.bad.is_none();
            }
        }
        let mut numbers = vec![None; hunks.rows.len()];
        for is_late in [false, true] {
            for (row, group) in hunks.rows.iter_mut().zip(&groups) {
                if let Some(group) = group.filter(|&group| removes_only[group] == is_late) {
                    row.hunk = Some(*numbers[group].get_or_insert(hunks.count));
                    hunks.count += usize::from(row.hunk == Some(hunks.count));
                }
            }
        }
        hunks
    }

    /// For each row that is a matter of choice, a row that stands for its hunk.
    fn group(&self) -> Vec<Option<usize>> {
        let (rows, mut groups) = (&self.rows, UnionFind::new(self.rows.len()));
        let changed = || rows.iter().enumerate().filter(|(_, row)| row.is_changed());
        let reshaped: IdSet = changed()
            .filter(|(_, it)| it.changes_control())
            .flat_map(|(_, it)| it.blocks)
            .collect();
        // The rows that have to do with one id: a block, a variable, or a value that moved.
        let mut first_about = IdMap::<usize>::default();
        let mut is_chosen = vec![false; rows.len()];
        let (mut users, mut definitions) =
            (IdMap::<Vec<usize>>::default(), IdMap::<Vec<usize>>::default());
        for (at, row) in changed() {
            let mut join = |id: Id| _ = groups.union(*first_about.entry(id).or_insert(at), at);
            let in_reshaped = row.blocks.iter().filter(|block| reshaped.contains(block));
            in_reshaped.clone().for_each(|&block| join(block));
            is_chosen[at] =
                !row.is_one_sided() || row.versions().any(has_effect) || in_reshaped.count() > 0;
            for instruction in row.versions() {
                if row.changes_control() {
                    instruction
                        .successors()
                        .into_iter()
                        .filter(|it| reshaped.contains(it))
                        .for_each(&mut join);
                }
                instruction.for_each_use(|id| users.entry(id).or_default().push(at));
                if row.is_one_sided()
                    && let Some(id) = instruction.result()
                {
                    definitions.entry(id).or_default().push(at);
                }
            }
        }

        for (id, rows_of_id) in &definitions {
            let is_variable = rows[rows_of_id[0]].versions().any(Instruction::is_variable);
            if let [first, second] = rows_of_id[..] {
                groups.union(first, second);
                (is_chosen[first], is_chosen[second]) = (true, true);
            } else if is_variable && rows[rows_of_id[0]].good.is_none() {
                // A new temporary's stores must come with its loads.
                is_chosen[rows_of_id[0]] |= users.contains_key(id);
            }
        }
        // Whatever uses a value that may be missing comes and goes with it.
        let mut pending: Vec<usize> =
            (0..rows.len()).filter(|&at| is_chosen[at] && rows[at].is_one_sided()).collect();
        while let Some(at) = pending.pop() {
            let ids = rows[at].versions().filter_map(Instruction::result);
            for &user in ids.flat_map(|id| users.get(&id)).flatten() {
                groups.union(at, user);
                if !std::mem::replace(&mut is_chosen[user], true) {
                    pending.push(user);
                }
            }
        }
        (0..rows.len()).map(|at| is_chosen[at].then(|| groups.find(at))).collect()
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn changes(&self, hunk: usize) -> impl Iterator<Item = Change> {
        let rows = self.rows.iter().filter(move |row| row.hunk == Some(hunk));
        rows.map(Row::change)
    }

    /// The first hunk with such a change.
    pub fn find(&self, is_wanted: impl Fn(Change) -> bool) -> Option<usize> {
        self.rows.iter().filter(|row| is_wanted(row.change())).find_map(|row| row.hunk)
    }

    /// The instructions of a hunk that have moved up, in their new order. Each has its operands
    /// before it, so the first so many can move without the rest.
    pub fn hoisted(&self, hunk: usize) -> Vec<(&'a Instruction, Change)> {
        let (mut arrived, mut hoisted) = (IdMap::<Placed<'a>>::default(), Vec::new());
        for row in self.rows.iter().filter(|row| row.hunk == Some(hunk)) {
            match (row.good, row.bad) {
                (None, Some(bad)) => arrived.extend(bad.1.result().map(|id| (id, bad))),
                (Some((good, old)), None) => {
                    if let Some(&(bad, new)) = old.result().and_then(|id| arrived.get(&id)) {
                        hoisted.push((new, Change { good: Some(good), bad: Some(bad) }));
                    }
                }
                _ => {}
            }
        }
        hoisted.sort_by_key(|(_, change)| change.bad);
        hoisted
    }

    /// The function with the bad side of some hunks, and the good side of the rest.
    pub fn mixed(&self, is_bad: impl Fn(usize) -> bool) -> Vec<Instruction> {
        self.mixed_except(is_bad, &IdSet::default())
    }

    /// The same, but the values in `kept` are as on the good side.
    pub fn mixed_except(&self, is_bad: impl Fn(usize) -> bool, kept: &IdSet) -> Vec<Instruction> {
        let is_kept =
            |row: &Row| row.versions().any(|it| it.result().is_some_and(|id| kept.contains(&id)));
        let choose = |row: &Row<'a>| match row.hunk {
            Some(_) if is_kept(row) => row.good,
            Some(hunk) if is_bad(hunk) => row.bad,
            Some(_) => row.good,
            None => row.good.or(row.bad),
        };
        let mut code: Vec<Instruction> =
            self.rows.iter().filter_map(choose).map(|it| it.1.clone()).collect();
        // Phis and variables must lead their block, whichever side they are from.
        for block in code.split_mut(|it| it.is(Op::Label)).skip(1) {
            block.sort_by_key(|it| !it.is(Op::Phi) && !it.is_variable());
        }
        code
    }
}

fn align<'a>(good: &'a Function, bad: &'a Function) -> Vec<Row<'a>> {
    let ((good, good_keys), (bad, bad_keys)) = (identified(good), identified(bad));
    let (mut rows, mut blocks) = (Vec::new(), [Id::INVALID; 2]);
    for step in similar::capture_diff_slices(Algorithm::Patience, &good_keys, &bad_keys) {
        for change in step.iter_changes(&good_keys, &bad_keys) {
            let sides =
                [change.old_index().map(|at| good[at]), change.new_index().map(|at| bad[at])];
            for (block, side) in blocks.iter_mut().zip(sides) {
                *block = side
                    .filter(|it| it.1.is(Op::Label))
                    .and_then(|it| it.1.result())
                    .unwrap_or(*block);
            }
            let own = match change.tag() {
                ChangeTag::Equal => blocks,
                ChangeTag::Delete => [blocks[0]; 2],
                ChangeTag::Insert => [blocks[1]; 2],
            };
            rows.push(Row { good: sides[0], bad: sides[1], blocks: own, hunk: None });
        }
    }
    rows
}
