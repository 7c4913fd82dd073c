//! Choosing the judge of a bisect.

use super::field::Field;
use super::overlay::{Dialog, Purpose, Question, Tone};
use super::screens::Screens;
use crate::judge::{JudgeChoice, JudgeOptions, KINDS, Kind};

/// The command line's judge, unless that has nothing to judge.
pub fn given(screens: &Screens) -> Option<JudgeChoice> {
    let launch = &screens.project.launch;
    let has_pipeline = match &screens.shader {
        Some(shader) => shader.steps.history.parts().1.iter().any(|entry| entry.is_on),
        None => !launch.opt.is_empty() || launch.options.has_pipeline(),
    };
    let judge = &launch.hunt.judge;
    let has_device = judge.options.device.is_some() || judge.options.reference_device.is_some();
    let has_work = has_pipeline
        || screens.lists_application()
        || has_device
        || launch.good.is_some()
        || judge.kind != JudgeChoice::default().kind;
    has_work.then(|| judge.clone())
}

/// Only a single shader can be compiled by itself.
fn kinds_on_offer(screens: &Screens) -> impl Iterator<Item = &'static Kind> {
    KINDS.iter().copied().filter(|kind| screens.shader.is_some() || kind.name != "compile")
}

/// The key and the label of each judge on offer.
pub fn menu(screens: &Screens) -> Vec<(&'static str, &'static str)> {
    let label = |kind: &'static Kind| {
        if kind == JudgeChoice::default().kind && screens.lists_application() {
            "the application"
        } else {
            kind.label
        }
    };
    kinds_on_offer(screens).map(|kind| (kind.key, label(kind))).collect()
}

pub fn ask(why: &str, dialog: &mut Dialog) {
    dialog.confirm(Question::Judge, vec![Tone::Plain.says(why)]);
}

pub fn with_key(screens: &Screens, key: &str) -> Option<&'static Kind> {
    kinds_on_offer(screens).find(|kind| kind.key == key)
}

/// Gives the judge at once, or else asks for its command first.
pub fn choose(screens: &Screens, kind: &'static Kind, dialog: &mut Dialog) -> Option<JudgeChoice> {
    let line = &screens.project.launch.hunt.judge.options.command;
    if kind.prompt.is_some() {
        dialog.prompt(Purpose::Judge(kind), Field::suggesting(line));
        return None;
    }
    Some(with_command(screens, kind, line))
}

pub fn with_command(screens: &Screens, kind: &'static Kind, command: &str) -> JudgeChoice {
    let known = screens.project.launch.hunt.judge.options.clone();
    JudgeChoice { kind, options: JudgeOptions { command: command.to_owned(), ..known } }
}
