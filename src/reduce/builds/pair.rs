//! The best pair of builds so far, and the checks that another must pass to take its place.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::outputs::{OutputScalar, Outputs, Written};
use crate::ir::{Id, Module};
use crate::judge::Result;
use crate::reduce::agreement::Computed;
use crate::reduce::behaviour::Path;
use crate::reduce::candidate::Candidate;
use crate::reduce::inputs::Loaded;
use crate::reduce::reducer::{Change, Reducer, Trial};
use crate::session::{CodeEdit, Spared};
use crate::workload::{Inputs, RunSettings};

/// The good build comes first in every array of two.
pub struct Pair<'a> {
    pub reducer: Reducer<'a>,
    pub inputs: Inputs,
    pub outputs: Rc<[Outputs; 2]>,
    /// A place at which the builds differ, and the invocation that writes it.
    pub wrong_place: OutputScalar,
    pub invocation: [u32; 3],
}

/// A pair that has yet to be tidied and checked.
pub struct Proposal {
    pub builds: [Candidate; 2],
    pub settings: Option<RunSettings>,
    pub loaded: Option<Loaded>,
    /// Whether it writes other values on purpose.
    pub shows_other_values: bool,
}

impl Proposal {
    pub fn of(builds: [Candidate; 2]) -> Self {
        Self { builds, settings: None, loaded: None, shows_other_values: false }
    }
}

/// `None` unless both are there.
pub fn both<T>([good, bad]: [Option<T>; 2]) -> Option<[T; 2]> {
    Some([good?, bad?])
}

/// What the two builds write wherever they differ.
fn wrong_values([good, bad]: &[Outputs; 2]) -> FxHashSet<[Option<Written>; 2]> {
    let places = good.places_differing_from(bad).into_iter();
    places.map(|place| [good.at(place), bad.at(place)]).collect()
}

/// The place that is likeliest to show the fault, and the invocation that writes it.
fn focus([good, bad]: &[Outputs; 2], blamed: Option<[u32; 3]>) -> Option<(OutputScalar, [u32; 3])> {
    let writer = |place| bad.writer(place).or_else(|| good.writer(place));
    let is_mere_rounding = |place| match (good.at(place), bad.at(place)) {
        (Some(expected), Some(found)) if !expected.is_undefined && !found.is_undefined => {
            good.allowed(place, expected.scalar).permits(found.bits)
        }
        _ => false,
    };
    let places = good.places_differing_from(bad).into_iter();
    let place = places.min_by_key(|&place| (is_mere_rounding(place), writer(place) != blamed))?;
    Some((place, writer(place)?))
}

impl<'a> Pair<'a> {
    /// `None` unless the interpreter runs both builds and sees them differ.
    pub fn new(reducer: Reducer<'a>) -> Result<Option<Self>> {
        let (task, best) = (reducer.task, &reducer.best);
        let (Some(inputs), Some(bad)) = (best.inputs.clone(), &best.candidate.twin) else {
            return Ok(None);
        };
        let run = |module| Outputs::of(module, &inputs, None, task.limits);
        let Some(outputs) = both([run(&best.candidate.module)?, run(bad)?]) else {
            return Ok(None);
        };
        let Some((wrong_place, invocation)) = focus(&outputs, task.invocation) else {
            return Ok(None);
        };
        Ok(Some(Self { reducer, inputs, outputs: Rc::new(outputs), wrong_place, invocation }))
    }

    /// Each build as a candidate by itself. Only the good one's steps are kept.
    pub fn builds(&self) -> [Candidate; 2] {
        let best = &self.reducer.best.candidate;
        let bad = best.twin.as_ref().unwrap_or(&best.module);
        [Candidate { twin: None, ..best.clone() }, Candidate::of(bad.clone())]
    }

    pub fn modules(&self) -> [Module; 2] {
        self.builds().map(|build| build.module)
    }

    /// The instruction that is blamed in a build, for as long as that has it.
    pub fn anchor(&self, side: usize, module: &Module) -> Option<Id> {
        let id = self.reducer.task.blamed[side]?;
        module.site_of(id)?.function.map(|_| id)
    }

    /// What the wrong invocation does in a module.
    pub fn path_in(&self, module: &Module) -> Result<Path> {
        Path::of(module, &self.inputs, self.invocation, self.reducer.task.limits)
    }

    /// Each build's path, and what the other build computes.
    pub fn survey(&self) -> Result<([Path; 2], [Computed; 2])> {
        let [good, bad] = self.modules();
        let paths = [self.path_in(&good)?, self.path_in(&bad)?];
        let others = [Computed::of(&bad, &paths[1]), Computed::of(&good, &paths[0])];
        Ok((paths, others))
    }

    /// What an edited form of one build writes.
    pub fn run(&self, side: usize, module: &Module) -> Result<Option<Outputs>> {
        Outputs::of(module, &self.inputs, Some(&self.outputs[side]), self.reducer.task.limits)
    }

    pub fn tidied(&self, build: Candidate) -> Option<Candidate> {
        let keeps_interface = !self.reducer.owns_interface();
        build.then(CodeEdit::Tidy(Spared { keeps_interface, keep: Vec::new() }))
    }

    /// Goes on from a proposal if the judge sees the bug in it, and it has no wrong value that the
    /// best pair lacks. Says whether it does.
    pub fn attempt(&mut self, proposal: Proposal) -> Result<bool> {
        let Proposal { builds, settings, loaded, shows_other_values } = proposal;
        let Some([good, bad]) = both(builds.map(|build| self.tidied(build))) else {
            return Ok(false);
        };
        let modules = [good.module.clone(), bad.module.clone()];
        let change = Change {
            candidate: Candidate { twin: Some(bad.module), ..good },
            settings,
            loaded,
            forgets_inputs: false,
            spared: None,
            may_grow: true,
        };
        let Trial::Shows(state) = self.reducer.try_out(Some(change))? else { return Ok(false) };
        let Some(inputs) = state.inputs.clone() else { return Ok(false) };
        let task = self.reducer.task;
        let run = |side: usize| Outputs::of(&modules[side], &inputs, None, task.limits);
        let Some(outputs) = both([run(0)?, run(1)?]) else { return Ok(false) };
        if !shows_other_values && !wrong_values(&outputs).is_subset(&wrong_values(&self.outputs)) {
            return Ok(false);
        }
        let Some(focus) = focus(&outputs, Some(self.invocation)) else { return Ok(false) };
        (self.wrong_place, self.invocation) = focus;
        self.inputs = inputs;
        self.outputs = Rc::new(outputs);
        // It is not saved yet, since loading shared values may make the pair larger again.
        self.reducer.best = *state;
        Ok(true)
    }
}
