//! All that the panes show about one module. It is made by a job, and only one is kept.

use std::sync::{Arc, OnceLock};

use super::chain::{Chain, StepsKey};
use super::engine::Engine;
use crate::diff::{Diff, Entry, Side, Subject};
use crate::ir::{CallGraph, Id, IdMap, Module, Printer};
use crate::passes::Note;
use crate::session::{FunctionTable, Selector, Step, StepFailure};

/// What steps have done to a function, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Keep,
    DontInline,
    Inline,
    Nop,
}

/// Which module to show, and what to compare it with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SceneKey {
    pub key: StepsKey,
    pub count: usize,
    pub is_total: bool,
}

pub struct Scene {
    pub scene_key: SceneKey,
    pub module: Module,
    pub notes: Vec<Note>,
    pub table: FunctionTable,
    pub roots: Vec<Id>,
    pub marks: IdMap<Mark>,
    /// Absent for the input.
    pub diff: Option<Diff>,
    /// For each function that differs, its section of the diff.
    pub sections: IdMap<usize>,
    printer: OnceLock<Printer>,
    input: Module,
}

impl Scene {
    pub fn new(
        engine: &Engine,
        chain: &Chain,
        scene_key: SceneKey,
    ) -> Result<Arc<Self>, StepFailure> {
        let steps = &chain.steps[..scene_key.count];
        let outcome = engine.snapshots.after(steps)?;
        let module = outcome.module.clone();
        let diff = match steps.split_last() {
            None => None,
            Some((last, earlier)) if !scene_key.is_total => {
                Some(last.diff(&engine.snapshots.after(earlier)?.module, &module))
            }
            Some((last, _)) => Some(
                steps
                    .iter()
                    .find(|it| it.is_outside())
                    .unwrap_or(last)
                    .diff(&engine.input, &module),
            ),
        };
        let diff = diff.map(|diff| diff.with_input(&engine.input));
        let sections = diff.iter().flat_map(|diff| diff.sections().iter().enumerate());
        let sections = sections.filter_map(|(position, section)| match section.subject {
            Subject::Function { after, .. } => Some((after?, position)),
            _ => None,
        });
        let table = FunctionTable::of(&module);
        let scene = Self {
            scene_key,
            notes: outcome.notes.clone(),
            roots: CallGraph::of(&module).roots(),
            marks: marks(steps, &table),
            sections: sections.collect(),
            printer: OnceLock::new(),
            input: engine.input.clone(),
            module,
            table,
            diff,
        };
        scene.warm_up();
        Ok(Arc::new(scene))
    }

    pub fn has_printer(&self) -> bool {
        self.printer.get().is_some()
    }

    pub fn printer(&self) -> &Printer {
        self.printer.get_or_init(|| Printer::new(&self.module))
    }

    /// The function that code was inlined from may have been removed since.
    pub fn origin_name(&self, function: Id) -> String {
        let known = self.table.get(function).map(|it| it.name.clone());
        known.unwrap_or_else(|| self.input.globals.function_name(function))
    }

    /// Printing the first line names every id, which is too slow for the thread that draws.
    fn warm_up(&self) {
        let Some(diff) = &self.diff else {
            self.printer();
            return;
        };
        let view = diff.view(&Default::default());
        if let Some(&Entry::Line(row, _)) = view.hunks.first().map(|&at| &view.entries[at]) {
            diff.line(row, Side::Before);
            diff.line(row, Side::After);
        }
    }
}

fn marks(steps: &[Step], table: &FunctionTable) -> IdMap<Mark> {
    let mut marks = IdMap::default();
    for step in steps {
        let (selectors, mark): (&[Selector], _) = match step {
            Step::Nop { functions, .. } => (functions, Mark::Nop),
            Step::Inline(target) => (&target.callees, Mark::Inline),
            Step::DontInline(functions) => (functions, Mark::DontInline),
            Step::FinalizeLinkage { keep } => (keep, Mark::Keep),
            _ => continue,
        };
        let ids = selectors.iter().flat_map(|selector| table.matches(selector).ids);
        for id in ids.filter(|&id| table.get(id).is_some_and(|it| it.has_body)) {
            let known = marks.entry(id).or_insert(mark);
            *known = mark.max(*known);
        }
    }
    marks
}
