//! The lists during and after a bisect.

use super::screen::{ShaderScreen, Suspects};
use super::traces::{Goal, Problem};
use crate::bisect::{Progress, Report};
use crate::session::Plan;
use crate::trace::Invocation;
use crate::tui::keys::Pane;
use crate::tui::overlay::Dialog;
use crate::tui::project::Project;

impl ShaderScreen {
    /// Selects the module that the pipeline starts from, and gives every step as a plan.
    /// Gives nothing while a command has yet to be allowed.
    pub fn begin_hunt(&mut self, project: &Project, dialog: &mut Dialog) -> Option<Plan> {
        if self.ask_to_allow(self.history.slots().len(), project, dialog) {
            return None;
        }
        let start = self.history.pipeline_start();
        if self.history.pending_start() < start {
            self.history.run_until(start);
            self.steps_changed();
        }
        self.history.select(start);
        (self.focus, self.is_zoomed) = (Pane::Functions, false);
        // What is on trial is the good build against all the steps.
        self.viewer.is_total |= self.progress.engine.good.is_some();
        self.suspects = Some(Suspects::default());
        Some(self.history.plan(self.progress.engine.input.clone()))
    }

    /// The places of the passes at some positions among those on trial.
    fn places(&self, passes: impl Iterator<Item = usize>) -> Vec<usize> {
        let chain = &self.progress.chain;
        let preparing = chain.numbers[self.history.pipeline_start()];
        let mut places: Vec<_> = passes.map(|it| chain.cursor_of(preparing + it + 1)).collect();
        places.sort_unstable();
        places
    }

    pub fn suspect(&mut self, progress: &Progress) {
        let steps = progress.passes.as_ref().map(|passes| self.places(passes.iter().copied()));
        let functions = progress.functions.as_ref().map(|ids| ids.iter().copied().collect());
        self.set_suspects(Some(Suspects { is_final: false, steps, functions }));
    }

    fn set_suspects(&mut self, suspects: Option<Suspects>) {
        let first = suspects.as_ref().filter(|it| !it.is_final).and_then(|it| it.functions.clone());
        self.suspects = suspects;
        if first != self.functions.first {
            self.functions.first = first;
            for scene in self.scene() {
                self.functions.rebuild(&scene);
            }
        }
    }

    /// Selects the first bad pass and the culprit.
    pub fn end_hunt(&mut self, report: Option<&Report>) {
        let range = report
            .and_then(|it| it.first_bad_pass.as_ref())
            .map(|it| it.range.unwrap_or([it.index; 2]));
        let steps = range.map(|[first, last]| self.places(first - 1..last));
        let functions = report.map(|it| it.culprit_ids.iter().copied().collect());
        if let Some((&culprit, scene)) =
            report.and_then(|it| it.culprit_ids.first()).zip(self.scene())
        {
            self.functions.select(culprit, &scene);
            self.viewer.follow(culprit);
        }
        if let Some(&last) = steps.iter().flatten().last() {
            self.history.run_until(last);
            self.steps_changed();
        }
        if let Some(report) = report {
            self.seek_guilty_line(report);
        }
        self.set_suspects(Some(Suspects { is_final: true, steps, functions }));
        self.judged = Some(self.history.slots().to_vec());
    }

    /// Across a pass or two builds, the search for the first wrong value leads to the changed line
    /// itself, whatever id that has come to have there.
    fn seek_guilty_line(&mut self, report: &Report) {
        let Some(guilty) = report.instructions.first() else {
            if !report.undefined.is_empty() {
                self.viewer
                    .values
                    .seek(Goal::Problem { first: Problem::Undefined, is_chosen: false });
            }
            return;
        };
        let Some(invocation) = guilty.invocation else {
            self.wanted_instruction = guilty.id;
            return;
        };
        let has_two_sides = report.first_bad_pass.is_some()
            || self.progress.engine.good_for(self.scene_key()).is_some();
        self.viewer.values.choose(Invocation(invocation));
        self.viewer.values.seek(match guilty.id {
            Some(id) if !has_two_sides => Goal::Blamed { id, expected: guilty.expected.clone() },
            _ => Goal::Problem { first: Problem::Wrong, is_chosen: true },
        });
    }

    /// Drops a verdict that is about other steps.
    pub(super) fn expire_suspects(&mut self) {
        if self.judged.take_if(|slots| slots != self.history.slots()).is_some() {
            self.suspects.take_if(|it| it.is_final);
        }
    }

    /// Whether the function list has the ids that a bisect speaks of.
    pub fn has_ids_on_trial(&self) -> bool {
        let (chain, shown) =
            (&self.progress.chain, self.progress.scene.as_ref().map(|it| it.scene_key.count));
        let start = chain.count_at(self.history.pipeline_start());
        let between = shown.and_then(|shown| chain.steps.get(start.min(shown)..start.max(shown)));
        between.is_some_and(|steps| !steps.iter().any(|step| step.may_renumber()))
    }
}
