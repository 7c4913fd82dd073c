//! Choosing the judge of a bisect.

use super::app::App;
use super::field::Field;
use super::overlay::{Purpose, Question, Tone};
use crate::isolate::JudgeChoice;

impl App {
    /// Starts with the command line's judge, and asks for one only if that has nothing to judge.
    pub(super) fn bisect(&mut self) {
        let launch = &self.project.launch;
        let has_pipeline = match &self.shader {
            Some(shader) => shader.history.parts().1.iter().any(|entry| entry.is_on),
            None => !launch.opt.is_empty() || launch.options.has_pipeline(),
        };
        match launch.hunt.judge.clone() {
            JudgeChoice::Runner { device: None, reference_device: None } if !has_pipeline => {
                self.ask_for_judge(
                    "No pipeline is on trial (p adds spirv-opt's passes), so the bisect looks for \
                     the function behind a bug in a driver.",
                );
            }
            judge => self.start_hunt(judge),
        }
    }

    pub(super) fn ask_for_judge(&mut self, why: &str) {
        self.dialog.confirm(Question::Judge, vec![Tone::Plain.says(why)]);
    }

    /// Says whether the key names a judge.
    pub(super) fn choose_judge(&mut self, key: &str) -> bool {
        let known = self.project.launch.hunt.judge.clone();
        let line = match &known {
            JudgeChoice::Test(line) | JudgeChoice::Compare(line, _) => line.as_str(),
            _ => "",
        };
        match key {
            "m" => self.start_hunt(JudgeChoice::Manual),
            "t" => self.dialog.prompt(Purpose::Test, Field::suggesting(line)),
            "c" => self.dialog.prompt(Purpose::Compare, Field::suggesting(line)),
            "r" if matches!(known, JudgeChoice::Runner { .. }) => self.start_hunt(known),
            "r" => self.start_hunt(JudgeChoice::Runner { device: None, reference_device: None }),
            _ => return false,
        }
        true
    }
}
