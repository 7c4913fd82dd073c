//! All that the panes show about one module. It is made by a job, and only one is kept.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::chain::{Chain, SceneKey};
use super::engine::Engine;
use crate::diff::{Diff, Entry, SectionSubject, Side};
use crate::ir::{
    CallGraph, Function, FunctionSummary, Id, IdMap, InlinedCode, Module, Printer, Site,
    SourceListing, SourceMap,
};
use crate::passes::Note;
use crate::session::{FunctionTable, Keep, Selector, Step, StepFailure, Stubs};

/// How far back an instruction without an id looks for one.
const ID_REACH: usize = 32;

/// What steps have done to a function, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Keep,
    DontInline,
    Inline,
    Nop,
}

/// An instruction of the module that is shown, or of the one that it is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub side: Side,
    pub site: Site,
}

impl Spot {
    pub fn before(site: Site) -> Self {
        Self { side: Side::Before, site }
    }

    pub fn after(site: Site) -> Self {
        Self { side: Side::After, site }
    }
}

pub struct Scene {
    pub scene_key: SceneKey,
    pub module: Module,
    pub notes: Vec<Note>,
    pub table: FunctionTable,
    pub roots: Vec<Id>,
    pub marks: IdMap<Mark>,
    /// What it is compared with, and after how many steps that comes; the good build after none.
    pub before: Option<(Module, Option<usize>)>,
    /// Whether an id means the same on both sides.
    pub shares_ids: bool,
    /// Absent for the input, unless there is a good build.
    pub diff: Option<Diff>,
    /// For each function that differs, its section of the diff.
    pub sections: IdMap<usize>,
    /// For each function, what was inlined into it.
    pub inlined: IdMap<Vec<InlinedCode>>,
    /// The parameters of each function that shares its name.
    signatures: IdMap<String>,
    printer: OnceLock<Printer>,
    sources: OnceLock<SourceMap>,
    listings: [OnceLock<Option<SourceListing>>; 2],
    pub added_ids: Range<Id>,
    replayed: Option<Module>,
    /// For each function, where its label first differs from the one that is most like it.
    pub differs_at: IdMap<usize>,
    pub longest_label: usize,
    /// On each side, where each id of the diff's numbering is defined.
    definitions: OnceLock<[IdMap<Site>; 2]>,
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
        let count = scene_key.count;
        let earlier = count.checked_sub(1).map(|it| if scene_key.is_total { 0 } else { it });
        let before = match (engine.good_for(scene_key), earlier) {
            (Some(good), _) => Some((good.clone(), None)),
            (None, Some(it)) => {
                Some((engine.snapshots.after(&steps[..it])?.module.clone(), Some(it)))
            }
            (None, None) => None,
        };
        let between = before.as_ref().and_then(|(_, earlier)| Some(&steps[(*earlier)?..]));
        let renumbers = |it: &&Step| it.is_outside() || it.may_renumber();
        let telling = between.and_then(|steps| steps.iter().find(renumbers).or(steps.last()));
        let diff = before.as_ref().map(|(before, _)| match telling {
            Some(step) => step.diff(before, &module),
            None => Diff::between(before, &module),
        });
        let diff = diff.map(|diff| diff.with_input(&engine.input).readable());
        let inlined =
            module.functions.iter().map(|it| (it.id(), InlinedCode::all_in(it, &module.globals)));
        let inlined = inlined.filter(|(_, all)| !all.is_empty()).collect();
        let sections = diff.iter().flat_map(|diff| diff.sections().iter().enumerate());
        let sections = sections.filter_map(|(position, section)| match section.subject {
            SectionSubject::Function { after, .. } => Some((after?, position)),
            _ => None,
        });
        let table = FunctionTable::of(&module);
        let mut scene = Self {
            scene_key,
            notes: outcome.notes.clone(),
            roots: CallGraph::of(&module).roots(),
            marks: marks(steps, &table),
            sections: sections.collect(),
            shares_ids: between.is_some_and(|steps| !steps.iter().any(Step::may_renumber)),
            before,
            inlined,
            signatures: IdMap::default(),
            printer: OnceLock::new(),
            sources: OnceLock::new(),
            listings: Default::default(),
            added_ids: engine.added_ids(),
            replayed: engine.replayed.clone(),
            differs_at: IdMap::default(),
            longest_label: 0,
            definitions: OnceLock::new(),
            input: engine.input.clone(),
            module,
            table,
            diff,
        };
        scene.signatures = scene.signatures_of_overloads();
        scene.compare_labels();
        scene.warm_up();
        Ok(Arc::new(scene))
    }

    pub fn has_printer(&self) -> bool {
        self.printer.get().is_some()
    }

    pub fn printer(&self) -> &Printer {
        self.printer.get_or_init(|| Printer::new(&self.module).readable())
    }

    pub fn sources(&self) -> &SourceMap {
        self.sources.get_or_init(|| SourceMap::of(&self.module))
    }

    pub fn listing(&self, side: Side) -> Option<&SourceListing> {
        if side == Side::Before && self.before.is_none() {
            return None;
        }
        let make = || SourceListing::of(self.module_on(side), &self.added_ids);
        self.listings[side as usize].get_or_init(make).as_ref()
    }

    /// The source that is shown. A step may have stripped it, and a bad build may have none.
    pub fn source(&self) -> Option<(Side, &SourceListing)> {
        let is_good_build = self.before.as_ref().is_some_and(|(_, steps)| steps.is_none());
        let own = self.listing(Side::After).map(|listing| (Side::After, listing));
        own.or_else(|| Some((Side::Before, is_good_build.then(|| self.listing(Side::Before))??)))
    }

    /// The line of [`Self::source`] that an instruction of either side belongs to.
    pub fn source_line(&self, spot: Spot) -> Option<usize> {
        let (side, listing) = self.source()?;
        match self.listing(spot.side) {
            _ if spot.side == side => listing.nearest_line(spot.site),
            Some(other) => listing.same_line(other, other.nearest_line(spot.site)?),
            None => listing.nearest_line(self.twin(spot)?),
        }
    }

    /// Whether a replay takes an instruction's value from its log.
    pub fn is_logged(&self, Spot { side, site }: Spot) -> bool {
        self.module_on(side).at(site).is_some_and(|it| it.copies_from(&self.added_ids))
    }

    /// What the source calls an instruction. A replay has lost the names of what it reads.
    pub fn label_of(&self, Spot { side, site }: Spot) -> String {
        let module = self.module_on(side);
        let Some(instruction) = module.at(site) else { return String::new() };
        let original = self.replayed.as_ref().and_then(|shader| {
            Some(shader.label_of(shader.at(shader.site_of(instruction.result()?)?)?))
        });
        original.unwrap_or_else(|| module.label_of(instruction))
    }

    /// With its own ids.
    pub fn module_on(&self, side: Side) -> &Module {
        match &self.before {
            Some((before, _)) if side == Side::Before => before,
            _ => &self.module,
        }
    }

    /// With the ids of the later side.
    fn renumbered(&self, side: Side) -> &Module {
        self.diff.as_ref().map_or(&self.module, |diff| diff.module(side))
    }

    pub fn text_of(&self, Spot { side, site }: Spot) -> Option<String> {
        Some(self.printer().line(self.renumbered(side).at(site)?).text)
    }

    /// The function that holds an instruction, if the later side still has it.
    pub fn subject_of(&self, Spot { side, site }: Spot) -> Option<Id> {
        let function = self.renumbered(side).function_at(site)?.id();
        self.table.get(function).map(|_| function)
    }

    pub fn index_ids(&self) -> &[IdMap<Site>; 2] {
        self.definitions.get_or_init(|| {
            Side::BOTH.map(|side| {
                let sites = self.diff.iter().flat_map(|_| self.renumbered(side).sites());
                sites.filter_map(|(site, it)| Some((it.result()?, site))).collect()
            })
        })
    }

    /// The same instruction on the other side. One without an id must follow the same id.
    pub fn twin(&self, Spot { side, site }: Spot) -> Option<Site> {
        let (own, other) = (self.renumbered(side), self.renumbered(side.other()));
        let (index, id) = (0..=site.index).rev().take(ID_REACH).find_map(|index| {
            Some((
                index,
                own.at(Site { index, ..site }).filter(|it| !it.is_non_semantic())?.result()?,
            ))
        })?;
        let anchor = *self.index_ids()[side.other() as usize].get(&id)?;
        let twin = Site { index: anchor.index + site.index - index, ..anchor };
        (index == site.index || own.at(site)?.op() == other.at(twin)?.op()).then_some(twin)
    }

    /// For what a step has removed, the nearest instruction before it that is left.
    pub fn nearest_after(&self, spot: Spot) -> Option<Spot> {
        if spot.side == Side::After {
            return Some(spot);
        }
        let mut earlier =
            (0..=spot.site.index).rev().map(|index| Spot::before(Site { index, ..spot.site }));
        earlier.find_map(|it| self.twin(it)).map(Spot::after)
    }

    /// With the types of its parameters, if another function has its name.
    pub fn function_label(&self, function: &FunctionSummary) -> String {
        function.name.clone() + self.signatures.get(&function.id).map_or("", String::as_str)
    }

    fn compare_labels(&mut self) {
        let functions = self.table.functions().iter();
        let mut labels = Vec::from_iter(functions.map(|it| (self.function_label(it), it.id)));
        labels.sort_unstable();
        self.longest_label = labels.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
        for pair in labels.windows(2) {
            let shared =
                pair[0].0.bytes().zip(pair[1].0.bytes()).take_while(|(a, b)| a == b).count();
            for (_, id) in pair {
                let known = self.differs_at.entry(*id).or_default();
                *known = shared.max(*known);
            }
        }
    }

    fn signatures_of_overloads(&self) -> IdMap<String> {
        let mut counts = FxHashMap::<&str, usize>::default();
        for it in self.table.functions().iter() {
            *counts.entry(&it.name).or_default() += 1;
        }
        let is_overload = |id| self.table.get(id).is_some_and(|it| counts[&*it.name] > 1);
        let overloads = self.module.functions.iter().filter(|it| is_overload(it.id()));
        let name =
            |type_id| self.printer().name(self.module.globals.pointee(type_id).unwrap_or(type_id));
        let signature = |function: &Arc<Function>| {
            let types: Vec<_> =
                function.parameters().filter_map(|it| it.result_type()).map(name).collect();
            (function.id(), format!("({})", types.join(", ")))
        };
        overloads.map(signature).collect()
    }

    /// The function that code was inlined from may have been removed since.
    pub fn origin_name(&self, function: Id) -> String {
        let known = self.table.get(function).map(|it| it.name.clone());
        known.unwrap_or_else(|| self.input.globals.function_name(function))
    }

    /// Printing the first line names every id, which is too slow for the thread that draws.
    fn warm_up(&self) {
        self.source();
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
            Step::Nop(Stubs { functions, .. }) => (functions, Mark::Nop),
            Step::Inline(target) => (&target.callees, Mark::Inline),
            Step::DontInline(functions) => (functions, Mark::DontInline),
            Step::FinalizeLinkage(Keep(keep)) => (keep, Mark::Keep),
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
