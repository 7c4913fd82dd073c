//! The parts of a listing that can be folded: constructs, and runs of variables.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::ir::{Function, Id, Instruction, Outline};

/// A shorter run is not worth a fold.
const FEWEST_VARIABLES: usize = 4;

/// At first only variables are folded.
#[derive(Clone, Debug, Default)]
pub struct Folds {
    /// What all are set to, if the user has opened or closed all.
    pub are_closed: Option<bool>,
    /// Those that are the other way, by their function and their start.
    toggled: FxHashSet<(Id, usize)>,
}

impl Folds {
    pub fn set_all(&mut self, are_closed: bool) {
        *self = Self { are_closed: Some(are_closed), ..Self::default() };
    }

    /// Positions mean nothing in another module.
    pub fn forget_places(&mut self) {
        self.toggled.clear();
    }

    pub fn toggle(&mut self, function: Id, start: usize) {
        if !self.toggled.remove(&(function, start)) {
            self.toggled.insert((function, start));
        }
    }

    /// By rising start.
    pub fn closed(&self, function: &Function, outline: &Outline) -> Vec<Range<usize>> {
        let is_closed = |(range, at_first): &(Range<usize>, bool)| {
            self.are_closed.unwrap_or(*at_first)
                != self.toggled.contains(&(function.id(), range.start))
        };
        let constructs = outline.constructs.iter().map(|it| (it.clone(), false));
        let all = variables(function).map(|it| (it, true)).into_iter().chain(constructs);
        all.filter(is_closed).map(|(range, _)| range).collect()
    }
}

/// The variables at the start of a function, with the debug instructions among them.
fn variables(function: &Function) -> Option<Range<usize>> {
    let first = function.signature().len() + 1;
    let belongs = |it: &&Instruction| it.is_variable() || it.is_non_semantic();
    let run = function.code().iter().skip(first).take_while(belongs);
    let places: Vec<_> =
        (first..).zip(run).filter(|it| it.1.is_variable()).map(|it| it.0).collect();
    (places.len() >= FEWEST_VARIABLES).then(|| places[0]..places[places.len() - 1] + 1)
}

/// What folding at an instruction hides: the construct that it opens, or else the one around it.
pub fn fold_at(function: &Function, outline: &Outline, position: usize) -> Option<Range<usize>> {
    let code = function.code();
    let next_block = (position..code.len()).find(|&at| code[at].is_terminator()).map(|it| it + 1);
    let opens = code.get(position).is_some_and(|it| it.is_merge() || it.is_terminator());
    let opened = outline.constructs.iter().find(|it| opens && Some(it.start) == next_block);
    let around = || outline.constructs.iter().rfind(|it| it.contains(&position));
    variables(function).filter(|it| it.contains(&position)).or(opened.or_else(around).cloned())
}
