//! What the lists show during and after a bisect.

use super::panes::Panes;
use super::step_list::StepList;
use super::traces::{Goal, Problem};
use crate::bisect::{Progress, Report};
use crate::ir::IdSet;
use crate::session::{Plan, Slot};
use crate::trace::Invocation;
use crate::tui::keys::Pane;
use crate::tui::overlay::Dialog;
use crate::tui::project::Project;

/// What a bisect still suspects or, once it has ended, blames. It holds until the steps change.
#[derive(Default)]
pub struct Suspects {
    pub is_final: bool,
    /// Places of the history's cursor, rising.
    pub steps: Option<Vec<usize>>,
    /// Ids of the module that the pipeline starts from.
    pub functions: Option<IdSet>,
}

#[derive(Default)]
pub struct Trial {
    pub suspects: Option<Suspects>,
    /// The steps that the last bisect's verdict is about.
    judged: Option<Vec<Slot>>,
}

impl Trial {
    /// Selects the module that the pipeline starts from, and gives every step as a plan.
    /// Gives nothing while a command has yet to be allowed.
    pub fn begin(
        &mut self,
        steps: &mut StepList,
        panes: &mut Panes,
        project: &Project,
        dialog: &mut Dialog,
    ) -> Option<Plan> {
        if steps.ask_to_allow(steps.history.slots().len(), project, dialog) {
            return None;
        }
        let start = steps.history.pipeline_start();
        if steps.history.pending_start() < start {
            steps.history.run_until(start);
            steps.note_change();
        }
        steps.history.select(start);
        (panes.focus, panes.is_zoomed) = (Pane::Functions, false);
        // What is on trial is the good build against all the steps.
        steps.is_total |= steps.progress.engine.good.is_some();
        self.suspects = Some(Suspects::default());
        Some(steps.history.plan(steps.progress.engine.input.clone()))
    }

    pub fn suspect(&mut self, steps: &StepList, panes: &mut Panes, progress: &Progress) {
        let suspected =
            progress.passes.as_ref().map(|passes| places(steps, passes.iter().copied()));
        let functions = progress.functions.as_ref().map(|ids| ids.iter().copied().collect());
        self.set_suspects(panes, Some(Suspects { is_final: false, steps: suspected, functions }));
    }

    fn set_suspects(&mut self, panes: &mut Panes, suspects: Option<Suspects>) {
        let first = suspects.as_ref().filter(|it| !it.is_final).and_then(|it| it.functions.clone());
        self.suspects = suspects;
        if first != panes.functions.first {
            panes.functions.first = first;
            if let Some(scene) = panes.scene.clone() {
                panes.functions.rebuild(&scene);
            }
        }
    }

    /// Selects the first bad pass and the culprit.
    pub fn end(&mut self, steps: &mut StepList, panes: &mut Panes, report: Option<&Report>) {
        let range = report
            .and_then(|it| it.first_bad_pass.as_ref())
            .map(|it| it.range.unwrap_or([it.index; 2]));
        let blamed = range.map(|[first, last]| places(steps, first - 1..last));
        let functions = report.map(|it| it.culprit_ids.iter().copied().collect());
        if let Some((&culprit, scene)) =
            report.and_then(|it| it.culprit_ids.first()).zip(steps.scene())
        {
            panes.functions.select(culprit, &scene);
            panes.viewer.follow(culprit);
        }
        if let Some(&last) = blamed.iter().flatten().last() {
            steps.history.run_until(last);
            steps.note_change();
        }
        if let Some(report) = report {
            seek_guilty_line(steps, panes, report);
        }
        self.set_suspects(panes, Some(Suspects { is_final: true, steps: blamed, functions }));
        self.judged = Some(steps.history.slots().to_vec());
    }

    /// Drops a verdict that is about other steps.
    pub fn expire(&mut self, steps: &StepList) {
        if self.judged.take_if(|slots| slots != steps.history.slots()).is_some() {
            self.suspects.take_if(|it| it.is_final);
        }
    }

    /// During a bisect, the step list scrolls to the middle of the suspects.
    pub fn step_in_sight(&self) -> Option<usize> {
        let steps = self.suspects.as_ref().filter(|suspects| !suspects.is_final)?.steps.as_ref()?;
        steps.get(steps.len() / 2).copied()
    }
}

/// The places of the passes at some positions among those on trial.
fn places(steps: &StepList, passes: impl Iterator<Item = usize>) -> Vec<usize> {
    let chain = &steps.progress.chain;
    let preparing = chain.numbers[steps.history.pipeline_start()];
    let mut places: Vec<_> = passes.map(|it| chain.cursor_of(preparing + it + 1)).collect();
    places.sort_unstable();
    places
}

/// Across a pass or two builds, the search for the first wrong value leads to the changed line
/// itself, whatever id that has come to have there.
fn seek_guilty_line(steps: &StepList, panes: &mut Panes, report: &Report) {
    let Some(guilty) = report.instructions.first() else {
        if !report.undefined.is_empty() {
            panes.viewer.values.seek(Goal::Problem { first: Problem::Undefined, is_chosen: false });
        }
        return;
    };
    let Some(invocation) = guilty.invocation else {
        panes.wanted_instruction = guilty.id;
        return;
    };
    let has_two_sides = report.first_bad_pass.is_some()
        || steps.progress.engine.good_for(steps.scene_key()).is_some();
    panes.viewer.values.choose(Invocation(invocation));
    panes.viewer.values.seek(match guilty.id {
        Some(id) if !has_two_sides => Goal::Blamed { id, expected: guilty.expected.clone() },
        _ => Goal::Problem { first: Problem::Wrong, is_chosen: true },
    });
}

/// Whether the function list has the ids that a bisect speaks of.
pub fn has_ids_on_trial(steps: &StepList) -> bool {
    let (chain, shown) =
        (&steps.progress.chain, steps.progress.scene.as_ref().map(|it| it.scene_key.count));
    let start = chain.count_at(steps.history.pipeline_start());
    let between = shown.and_then(|shown| chain.steps.get(start.min(shown)..start.max(shown)));
    between.is_some_and(|steps| !steps.iter().any(|step| step.may_renumber()))
}
