//! The function list: its order, its filter and its call tree.

use std::cmp::Reverse;

use super::scene::Scene;
use crate::ir::{CallSite, FunctionSummary, Id, IdMap, IdSet};
use crate::tui::cursor::{Cursor, Motion};
use crate::tui::field;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    File,
    Name,
    Size,
    Uses,
}

impl Order {
    pub fn next(self) -> Self {
        match self {
            Self::File => Self::Name,
            Self::Name => Self::Size,
            Self::Size => Self::Uses,
            Self::Uses => Self::File,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionRow {
    pub function: Id,
    /// In the tree, the call that the row stands for.
    pub site: Option<CallSite>,
    pub depth: usize,
    /// In the tree, for a function that makes calls.
    pub is_open: Option<bool>,
    /// Which of the functions that were inlined into this one the row stands for.
    pub inlined: Option<usize>,
}

impl FunctionRow {
    fn id(&self) -> Id {
        self.site.map_or(self.function, |site| site.call)
    }
}

#[derive(Default)]
pub struct FunctionList {
    pub rows: Vec<FunctionRow>,
    pub cursor: Cursor,
    pub order: Order,
    pub is_tree: bool,
    /// While it is being typed, only its matches are listed.
    pub query: String,
    /// The query that was accepted, among whose matches `n` goes until the search is ended.
    pub found: String,
    /// The functions to list before all others.
    pub first: Option<IdSet>,
    /// The rows of the tree that the user has opened or closed.
    toggled: IdMap<bool>,
    /// The user's choice, which comes back after a search or a step that lacks the function.
    chosen: Option<(FunctionRow, String)>,
}

impl FunctionList {
    pub fn selected(&self) -> Option<FunctionRow> {
        self.rows.get(self.cursor.row).copied()
    }

    pub fn go(&mut self, motion: Motion, scene: &Scene) {
        self.cursor.go(motion, self.rows.len());
        if self.query.is_empty() {
            self.choose(scene);
        }
    }

    pub fn choose(&mut self, scene: &Scene) {
        let named =
            |row: FunctionRow| Some((row, scene.table.get(row.function)?.full_name.clone()));
        self.chosen = self.selected().and_then(named).or(self.chosen.take());
    }

    pub fn select(&mut self, function: Id, scene: &Scene) {
        if let Some(row) = self.rows.iter().position(|row| row.function == function) {
            self.cursor.row = row;
            self.choose(scene);
        }
    }

    /// Wraps around at either end.
    pub fn go_to_match(&mut self, is_forward: bool, scene: &Scene) {
        let count = self.rows.len();
        let step = if is_forward { 1 } else { count.saturating_sub(1) };
        let is_match = |&at: &usize| {
            let function = scene.table.get(self.rows[at].function);
            self.rows[at].inlined.is_none()
                && function.is_some_and(|it| rank(it, &self.found).is_some())
        };
        if let Some(row) =
            (1..=count).map(|it| (self.cursor.row + it * step) % count).find(is_match)
        {
            self.cursor.row = row;
            self.choose(scene);
        }
    }

    pub fn set_open(&mut self, is_open: bool, scene: &Scene) {
        if !self.is_tree {
            return;
        }
        let Some(row) = self.selected() else { return };
        if row.is_open == Some(!is_open) {
            self.toggled.insert(row.id(), is_open);
        } else if !is_open {
            let parent = self.rows[..self.cursor.row].iter().rposition(|it| it.depth < row.depth);
            self.cursor.row = parent.unwrap_or(self.cursor.row);
        }
        self.choose(scene);
        self.rebuild(scene);
    }

    pub fn rebuild(&mut self, scene: &Scene) {
        let mut functions: Vec<&FunctionSummary> = scene.table.functions().iter().collect();
        match self.order {
            Order::File => {}
            Order::Name => functions.sort_by_cached_key(|it| it.name.to_lowercase()),
            Order::Size => functions.sort_by_key(|it| Reverse(it.instructions)),
            Order::Uses => functions.sort_by_key(|it| Reverse(it.call_sites)),
        }
        if let Some(first) = &self.first {
            functions.sort_by_key(|it| !first.contains(&it.id));
        }
        let plain = |it: &FunctionSummary| FunctionRow { function: it.id, ..Default::default() };
        let inlined = |it: &FunctionSummary| {
            let (row, all) = (plain(it), scene.inlined.get(&it.id).into_iter().flatten());
            all.enumerate().map(move |(at, code)| (FunctionRow { inlined: Some(at), ..row }, code))
        };
        if !self.query.is_empty() {
            let all = functions.iter().flat_map(|it| inlined(it));
            let inside: Vec<_> = all
                .filter(|(_, it)| field::matches(&it.name, &self.query))
                .map(|it| it.0)
                .collect();
            functions.retain(|it| rank(it, &self.query).is_some());
            functions.sort_by_key(|it| rank(it, &self.query));
            self.rows = functions.into_iter().map(plain).chain(inside).collect();
            self.cursor.row = 0;
            return;
        }
        self.rows = if self.is_tree {
            self.tree(scene, &functions)
        } else {
            functions
                .into_iter()
                .flat_map(|it| [plain(it)].into_iter().chain(inlined(it).map(|it| it.0)))
                .collect()
        };
        let last = self.rows.len().saturating_sub(1);
        let row = if self.first.is_some() { Some(0) } else { self.chosen_row(scene) };
        self.cursor.row = row.unwrap_or(self.cursor.row.min(last));
    }

    /// Outside tools may renumber functions, so the name counts for more than the id.
    fn chosen_row(&self, scene: &Scene) -> Option<usize> {
        let (chosen, name) = self.chosen.as_ref()?;
        let likeness = |row: &FunctionRow| {
            let has_same_name = scene.table.get(row.function)?.full_name == *name;
            has_same_name.then_some((
                row.inlined != chosen.inlined,
                row.id() != chosen.id(),
                row.function != chosen.function,
            ))
        };
        let alike = self.rows.iter().enumerate().filter_map(|(at, row)| Some((likeness(row)?, at)));
        alike.min().map(|(_, at)| at)
    }

    /// A function's calls are listed where it first appears, so the tree cannot explode.
    fn tree(&self, scene: &Scene, functions: &[&FunctionSummary]) -> Vec<FunctionRow> {
        let calls: IdMap<_> =
            scene.module.functions.iter().map(|it| (it.id(), it.calls())).collect();
        let uncalled = functions.iter().filter(|it| it.call_sites == 0).map(|it| it.id);
        // Dead functions that only call each other have no top of their own.
        let dead = functions.iter().filter(|it| it.dead).map(|it| it.id);
        let tops = scene.roots.iter().copied().chain(uncalled).chain(dead);
        let (mut rows, mut listed, mut opened) = (Vec::new(), IdSet::default(), IdSet::default());
        for top in tops {
            let row = FunctionRow { function: top, ..FunctionRow::default() };
            let mut stack = Vec::from_iter((!listed.contains(&top)).then_some(row));
            while let Some(mut row) = stack.pop() {
                let Some(calls) = calls.get(&row.function) else { continue };
                let is_first = listed.insert(row.function);
                let is_open = self.toggled.get(&row.id()).map_or(is_first, |&it| it);
                let is_open = is_open && opened.insert(row.id());
                row.is_open = (!calls.is_empty()).then_some(is_open);
                rows.push(row);
                let listed = if is_open { &calls[..] } else { &[] };
                stack.extend(listed.iter().rev().map(|call| FunctionRow {
                    function: call.callee,
                    site: Some(CallSite {
                        caller: row.function,
                        callee: call.callee,
                        call: call.id,
                    }),
                    depth: row.depth + 1,
                    ..FunctionRow::default()
                }));
            }
        }
        rows
    }
}

/// How well a function answers to a query; lower is better.
fn rank(function: &FunctionSummary, query: &str) -> Option<u8> {
    let others = function.entry_points.iter().map(|entry| &entry.name);
    let mut others = others.chain([&function.full_name]).chain(&function.linkage_name);
    match field::find_all(&function.name, query).next() {
        Some(0) if function.name.len() == query.len() => Some(0),
        _ if query.strip_prefix('%').is_some_and(|id| id.parse() == Ok(function.id)) => Some(0),
        Some(0) => Some(1),
        Some(_) => Some(2),
        None => others.any(|name| field::matches(name, query)).then_some(3),
    }
}
