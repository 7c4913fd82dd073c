//! How a step stands, and what there is to say about it.

use super::ShaderScreen;
use super::engine::Counts;
use crate::passes::{Note, NoteKind};
use crate::session::{Step, StepError, Validity};
use crate::tui::overlay::{Remark, Tone};

#[derive(Clone, Copy, Debug)]
pub enum Status<'a> {
    Input,
    Off,
    Pending,
    /// A command that the user has not allowed.
    NotAllowed(&'a str),
    /// It comes after a step that failed or is not allowed.
    Unreached,
    Working,
    Done(Counts),
    Failed(&'a StepError),
}

impl Status<'_> {
    /// Whether there is, or soon will be, a module after the step.
    pub fn has_module(self) -> bool {
        matches!(self, Self::Input | Self::Done(_) | Self::Working)
    }
}

pub fn remark_of(note: &Note) -> Remark {
    match note.kind {
        NoteKind::Changed => Tone::Quiet.says(&note.text),
        NoteKind::Left => Tone::Plain.says(&note.text),
        NoteKind::Warning => Tone::Warning.says(format!("warning: {}", note.text)),
    }
}

impl ShaderScreen {
    /// For a place of the history's cursor.
    pub fn status(&self, cursor: usize) -> Status<'_> {
        let Some(slot) = self.history.slots().get(cursor.wrapping_sub(1)) else {
            return Status::Input;
        };
        let count = self.progress.chain.count_at(cursor);
        match (self.progress.counts(count), &*slot.step) {
            _ if !slot.is_on => Status::Off,
            _ if cursor > self.history.pending_start() => Status::Pending,
            _ if count > self.progress.reach() + 1 => Status::Unreached,
            (_, Step::Command(line)) if count > self.progress.chain.allowed => {
                Status::NotAllowed(line)
            }
            (Some(Ok(counts)), _) => Status::Done(*counts),
            (Some(Err(error)), _) => Status::Failed(error),
            (None, _) => Status::Working,
        }
    }

    /// The notes, the failure and the validity of the selected step.
    pub fn remarks(&self) -> Vec<Remark> {
        let cursor = self.history.cursor();
        let only = |tone: Tone, text: &str| vec![tone.says(text)];
        let mut remarks: Vec<Remark> = match self.status(cursor) {
            Status::Input => {
                let fault = self.real.iter().flat_map(|real| &real.fault);
                let outputs = self.real.iter().flat_map(|real| &real.outputs);
                let own = outputs.chain(&self.opening_remarks).cloned();
                fault.map(|fault| Tone::Bad.says(&fault.message)).chain(own).collect()
            }
            Status::Off => return only(Tone::Plain, "Switched off. Space switches it on."),
            Status::Pending => {
                return only(
                    Tone::Plain,
                    "Pending. s runs the next step, and Enter all up to here.",
                );
            }
            Status::NotAllowed(line) => {
                let text = "This step runs a command. Enter asks whether to allow it.";
                return vec![Tone::Warning.says(text), Tone::Plain.says(line)];
            }
            Status::Unreached => {
                let number = self.progress.reach() + 1;
                return only(Tone::Warning, &format!("Not reached: step {number} gave no module."));
            }
            Status::Failed(error) => {
                let text = "Space switches this step off, x removes it, and u undoes.";
                return vec![Tone::Bad.says(error), Tone::Quiet.says(text)];
            }
            Status::Working | Status::Done(_) => match &self.progress.scene {
                Some(scene) if self.is_current() => scene.notes.iter().map(remark_of).collect(),
                _ => Vec::new(),
            },
        };
        let count = self.progress.chain.count_at(cursor);
        let earlier = count.checked_sub(1).and_then(|it| self.progress.validity(it));
        let verdict = match self.progress.validity(count) {
            Some(Validity::Invalid { message }) => Some(Tone::Bad.says(match earlier {
                Some(Validity::Valid { .. }) => {
                    format!("This step made the module invalid: {message}")
                }
                Some(Validity::Invalid { .. }) => {
                    format!("Invalid, as before this step: {message}")
                }
                _ => format!("Invalid: {message}"),
            })),
            Some(Validity::Unchecked { reason })
                if count == 0 || earlier.is_some_and(Validity::is_valid) =>
            {
                Some(Tone::Warning.says(format!("Unchecked: {reason}")))
            }
            _ => None,
        };
        let offer = "Only the debug info is at fault. Y strips it.";
        let offer = (count == 0 && self.offers_to_strip()).then(|| Tone::Warning.says(offer));
        remarks.splice(..0, offer.into_iter().chain(verdict));
        remarks
    }
}
