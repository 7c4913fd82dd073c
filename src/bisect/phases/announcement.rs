//! Tells the user of an instruction as soon as it is known, and of how far to trust it.

use crate::bisect::findings::Findings;
use crate::bisect::input_source::InputSource;
use crate::bisect::prober::Prober;

/// Marks the values that were seen with the source of the inputs that gave them.
pub fn label_inputs(prober: &Prober, findings: &mut Findings) {
    let bug = findings.guide.as_ref().unwrap_or(&findings.bug);
    let record = bug.judge.as_ref().and_then(|judge| judge.run_record());
    let settings = record.as_ref().map_or(&prober.context.settings.run, |record| &record.settings);
    for instruction in &mut findings.instructions {
        if instruction.expected.is_some() || instruction.got.is_some() {
            instruction.input_source = Some(InputSource::of(prober.module_for(settings), settings));
        }
    }
}

pub fn announce_instruction(prober: &Prober, findings: &Findings) {
    let Some(first) = findings.instructions.first() else { return };
    let hedge = if findings.is_instruction_decided { "" } else { "probably " };
    let text = format!("instruction: {hedge}{}; {}", first.place(), first.behaviour());
    prober.context.progress.announce(&text);
}
