//! The steps of one invocation, kept small and found by their instruction.

use std::ops::Range;

use super::invocation::Invocation;
use super::reading::{Component, Reading, ScalarReading};
use crate::interpreter::{Determinacy, Location, Undefined};
use crate::ir::{Id, IdMap, Module, Outline, Site};

/// A position among the steps of a recording.
pub type Moment = u32;

/// Numbers every instruction of a module, the module scope's first.
pub(super) struct Slots(Vec<u32>);

impl Slots {
    pub fn of(module: &Module) -> Self {
        let mut starts = vec![0, module.globals.instructions().len() as u32];
        for function in &module.functions {
            starts.push(starts[starts.len() - 1] + function.code().len() as u32);
        }
        Self(starts)
    }

    pub fn slot(&self, site: Site) -> Option<usize> {
        let part = site.function.map_or(0, |it| it as usize + 1);
        let slot = self.0.get(part)?.checked_add(site.index)?;
        (slot < *self.0.get(part + 1)?).then_some(slot as usize)
    }

    fn site(&self, slot: u32) -> Site {
        let part = self.0.partition_point(|&start| start <= slot) - 1;
        Site { function: (part as u32).checked_sub(1), index: slot - self.0[part] }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Execution {
    pub slot: u32,
    pub first_scalar: u32,
}

/// What a load read.
#[derive(Clone, Copy)]
pub(super) enum Loaded {
    Stored(Moment),
    /// The invocation did not store it.
    Given(Location),
}

pub struct Recording {
    pub module: Module,
    pub invocation: Invocation,
    /// Of the whole run, in any invocation.
    pub undefined: Vec<Undefined>,
    /// Why the steps end before the invocation does.
    pub cut_short: Option<String>,
    pub(super) slots: Slots,
    /// For each slot, the type of what it shows.
    pub(super) types: Vec<Id>,
    pub(super) components: IdMap<Vec<Component>>,
    pub(super) steps: Vec<Execution>,
    pub(super) bits: Vec<u64>,
    pub(super) determinacies: Vec<Determinacy>,
    /// By rising moment.
    pub(super) loads: Vec<(Moment, Loaded)>,
    /// The moments of each slot in turn, and where those of each start.
    pub(super) moments: Vec<Moment>,
    pub(super) moment_starts: Vec<u32>,
    pub(super) outlines: Vec<Outline>,
}

impl Recording {
    /// Sorts the moments by their instruction, once all are known.
    pub(super) fn index(&mut self) {
        let mut starts = vec![0; self.types.len() + 2];
        self.steps.iter().for_each(|step| starts[step.slot as usize + 2] += 1);
        (2..starts.len()).for_each(|slot| starts[slot] += starts[slot - 1]);
        self.moments = vec![0; self.steps.len()];
        for (moment, step) in (0..).zip(&self.steps) {
            let next: &mut u32 = &mut starts[step.slot as usize + 1];
            self.moments[*next as usize] = moment;
            *next += 1;
        }
        self.moment_starts = starts;
    }

    /// The steps in functions. Before them come the constants.
    pub fn span(&self) -> Range<Moment> {
        let is_constant = |step: &Execution| self.slots.site(step.slot).function.is_none();
        self.steps.partition_point(is_constant) as Moment..self.steps.len() as Moment
    }

    pub fn site(&self, moment: Moment) -> Option<Site> {
        self.steps.get(moment as usize).map(|step| self.slots.site(step.slot))
    }

    /// When an instruction ran.
    pub fn moments(&self, site: Site) -> &[Moment] {
        let starts = self.slots.slot(site).map(|slot| &self.moment_starts[slot..]);
        starts.map_or(&[], |it| &self.moments[it[0] as usize..it[1] as usize])
    }

    /// Which of its instruction's executions a moment is, from 0, and how many there are.
    pub fn round(&self, moment: Moment) -> (usize, usize) {
        let all = self.site(moment).map_or(&[][..], |site| self.moments(site));
        (all.partition_point(|&it| it < moment), all.len())
    }

    /// `None` for a label, a pointer, a handle and the like.
    pub fn reading(&self, moment: Moment) -> Option<Reading> {
        let step = self.steps.get(moment as usize)?;
        let next = self.steps.get(moment as usize + 1);
        let kept =
            step.first_scalar as usize..next.map_or(self.bits.len(), |it| it.first_scalar as _);
        let components = self.components.get(&self.types[step.slot as usize])?;
        let scalars = kept.clone().zip(components).map(|(at, &component)| ScalarReading {
            component,
            bits: self.bits[at],
            determinacy: self.determinacies[at],
        });
        let has_more = components.len() > kept.len();
        (!kept.is_empty()).then(|| Reading { scalars: scalars.collect(), has_more })
    }

    pub(super) fn outline(&self, site: Site) -> Option<&Outline> {
        self.outlines.get(site.function? as usize)
    }

    /// The execution of an instruction that belongs with a moment: in the same call and the same
    /// round of the loops around both, and there the nearest.
    pub fn execution_near(&self, site: Site, now: Moment) -> Option<Moment> {
        let (here, window) = (self.site(now)?, self.window(site, now));
        let all = self.moments(site);
        let (earlier, later) = all.split_at(all.partition_point(|&it| it <= now));
        let mut nearest = [earlier.last(), later.first()];
        if here.function == site.function && site.index > here.index {
            nearest.reverse();
        }
        nearest.into_iter().flatten().copied().find(|moment| window.contains(moment))
    }

    fn window(&self, site: Site, now: Moment) -> Range<Moment> {
        let mut window = 0..Moment::MAX;
        let here = self.site(now).filter(|here| here.function == site.function);
        let Some((here, outline)) = here.zip(self.outline(site)) else { return window };
        let moments_at = |index: usize| self.moments(Site { index: index as u32, ..site });
        let first_label = self.module.function_at(site).map_or(0, |it| it.signature().len());
        let entry = (1..=first_label).find(|&index| !moments_at(index).is_empty());
        let loops = outline.loops(here.index as usize).into_iter();
        let shared = loops.zip(outline.loops(site.index as usize)).take_while(|it| it.0 == it.1);
        for starts in entry.into_iter().chain(shared.map(|it| it.0)).map(moments_at) {
            let (earlier, later) = starts.split_at(starts.partition_point(|&it| it <= now));
            window.start = earlier.last().map_or(window.start, |&it| it.max(window.start));
            window.end = later.first().map_or(window.end, |&it| it.min(window.end));
        }
        window
    }

    /// Whether an instruction's block belongs with a moment, as [`Self::execution_near`] has it.
    pub fn has_run_near(&self, site: Site, now: Moment) -> bool {
        let Some((outline, function)) = self.outline(site).zip(self.module.function_at(site))
        else {
            return true;
        };
        let label = outline.label(site.index as usize).unwrap_or(function.signature().len());
        self.execution_near(Site { index: label as u32, ..site }, now).is_some()
    }

    pub fn first_where(&self, holds: impl Fn(&Reading) -> bool) -> Option<Moment> {
        self.span().find(|&moment| self.reading(moment).is_some_and(|it| holds(&it)))
    }
}
