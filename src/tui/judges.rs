//! Choosing the judge of a bisect.

use super::app::App;
use super::field::Field;
use super::overlay::{Purpose, Question, Tone};
use crate::judge::{JudgeChoice, JudgeOptions, KINDS, Kind};

impl App {
    pub(super) fn bisect(&mut self) {
        if !self.shader.as_ref().is_some_and(|shader| shader.offers_to_strip()) {
            return self.bisect_as_it_is();
        }
        let text =
            "The module is invalid, so tools may refuse it, but only its debug info is at fault.";
        self.dialog.confirm(Question::StripDebug, vec![Tone::Plain.says(text)]);
    }

    /// Starts with the command line's judge, and asks for one only if that has nothing to judge.
    pub(super) fn bisect_as_it_is(&mut self) {
        let launch = &self.project.launch;
        let has_pipeline = match &self.shader {
            Some(shader) => shader.history.parts().1.iter().any(|entry| entry.is_on),
            None => !launch.opt.is_empty() || launch.options.has_pipeline(),
        };
        let judge = launch.hunt.judge.clone();
        let has_device = judge.options.device.is_some() || judge.options.reference_device.is_some();
        if has_pipeline
            || self.lists_application()
            || has_device
            || launch.good.is_some()
            || judge.kind != JudgeChoice::default().kind
        {
            return self.start_hunt(judge);
        }
        self.ask_for_judge(
            "No pipeline is on trial (p adds spirv-opt's passes), so the bisect looks for the \
             function behind a bug in a driver.",
        );
    }

    /// There the application takes the place of the built-in runner.
    pub(super) fn lists_application(&self) -> bool {
        let options = &self.project.launch.hunt.judge.options;
        let has_device = options.device.is_some() || options.reference_device.is_some();
        self.application.is_some() && self.shader.is_none() && !has_device
    }

    /// The key and the label of each judge on offer.
    pub(super) fn judges(&self) -> Vec<(&'static str, &'static str)> {
        let label = |kind: &'static Kind| match kind == JudgeChoice::default().kind {
            true if self.lists_application() => "the application",
            _ => kind.label,
        };
        self.kinds_on_offer().map(|kind| (kind.key, label(kind))).collect()
    }

    /// Only a single shader can be compiled by itself.
    fn kinds_on_offer(&self) -> impl Iterator<Item = &'static Kind> {
        KINDS.iter().copied().filter(|kind| self.shader.is_some() || kind.name != "compile")
    }

    pub(super) fn ask_for_judge(&mut self, why: &str) {
        self.dialog.confirm(Question::Judge, vec![Tone::Plain.says(why)]);
    }

    /// Says whether the key names a judge.
    pub(super) fn choose_judge(&mut self, key: &str) -> bool {
        let Some(kind) = self.kinds_on_offer().find(|kind| kind.key == key) else { return false };
        let line = self.project.launch.hunt.judge.options.command.clone();
        match kind.prompt {
            Some(_) => self.dialog.prompt(Purpose::Judge(kind), Field::suggesting(&line)),
            None => self.start_hunt_with(kind, line),
        }
        true
    }

    pub(super) fn start_hunt_with(&mut self, kind: &'static Kind, command: String) {
        let options = JudgeOptions { command, ..self.project.launch.hunt.judge.options.clone() };
        self.start_hunt(JudgeChoice { kind, options });
    }
}
