//! What there is to say about the selected step.

use super::status::Status;
use super::step_list::StepList;
use crate::passes::{Note, NoteKind};
use crate::session::Validity;
use crate::tui::overlay::{Remark, Tone};
use crate::tui::real_inputs::RealInputs;

pub fn remark_of(note: &Note) -> Remark {
    match note.kind {
        NoteKind::Changed => Tone::Quiet.says(&note.text),
        NoteKind::Left => Tone::Plain.says(&note.text),
        NoteKind::Warning => Tone::Warning.says(format!("warning: {}", note.text)),
    }
}

/// The notes, the failure and the validity of the selected step.
pub fn remarks(steps: &StepList, real: Option<&RealInputs>, opening: &[Remark]) -> Vec<Remark> {
    let cursor = steps.history.cursor();
    let only = |tone: Tone, text: &str| vec![tone.says(text)];
    let mut remarks: Vec<Remark> = match steps.status(cursor) {
        Status::Input => {
            let fault = real.iter().flat_map(|real| &real.fault);
            let outputs = real.iter().flat_map(|real| &real.outputs);
            let own = outputs.chain(opening).cloned();
            fault.map(|fault| Tone::Bad.says(&fault.message)).chain(own).collect()
        }
        Status::Off => return only(Tone::Plain, "Switched off. Space switches it on."),
        Status::Pending => {
            return only(Tone::Plain, "Pending. s runs the next step, and Enter all up to here.");
        }
        Status::NotAllowed(line) => {
            let text = "This step runs a command. Enter asks whether to allow it.";
            return vec![Tone::Warning.says(text), Tone::Plain.says(line)];
        }
        Status::Unreached => {
            let number = steps.progress.reach() + 1;
            return only(Tone::Warning, &format!("Not reached: step {number} gave no module."));
        }
        Status::Failed(error) => {
            let text = "Space switches this step off, x removes it, and u undoes.";
            return vec![Tone::Bad.says(error), Tone::Quiet.says(text)];
        }
        Status::Working | Status::Done(_) => match &steps.progress.scene {
            Some(scene) if steps.is_current() => scene.notes.iter().map(remark_of).collect(),
            _ => Vec::new(),
        },
    };
    let count = steps.progress.chain.count_at(cursor);
    let earlier = count.checked_sub(1).and_then(|it| steps.progress.validity(it));
    let verdict = match steps.progress.validity(count) {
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
    let offer = (count == 0 && steps.offers_to_strip()).then(|| Tone::Warning.says(offer));
    remarks.splice(..0, offer.into_iter().chain(verdict));
    remarks
}
