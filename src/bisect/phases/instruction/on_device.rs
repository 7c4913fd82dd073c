//! Looks for a driver's first wrong value in a log that the shader writes on the device.

use super::naming::Comparison;
use super::refusal::unless_refused;
use crate::bisect::findings::Findings;
use crate::bisect::prober::Prober;
use crate::blame::{Confirmation, Logged, Suspects, WrongRun, first_forbidden_value};
use crate::judge::{Result, RunRecord, Signature};

pub fn log_on_device(
    prober: &Prober,
    findings: &mut Findings,
    sides: &Comparison,
    record: &RunRecord,
) -> Result<Suspects> {
    let (Signature::WrongAt(ranges), Some(device)) =
        (&findings.bug.failure.signature, &record.driver)
    else {
        return Ok(Suspects::default());
    };
    let RunRecord { inputs, settings, .. } = record;
    let (module, whole, places) =
        (&sides.builds.bad, prober.module_for(settings), ranges.as_flattened());
    let wrong = WrongRun { module, whole, inputs, settings, device, places };
    let note = match unless_refused(first_forbidden_value(&wrong, prober.context.limits()))? {
        Ok(Logged::Found(suspects, confirmation)) => {
            let commentary = &mut findings.commentary;
            if confirmation.upholds() {
                commentary.evidence.push(
                    "In a log of one invocation on the device, that is the first result that its \
                     own operands do not allow."
                        .to_owned(),
                );
                commentary.evidence.push(describe(confirmation).to_owned());
            } else {
                commentary.notes.push(describe(confirmation).to_owned());
            }
            if !findings.passes.is_empty() {
                let exposed = "the pass only exposes a fault of the driver's: its output is right";
                commentary.notes.push(exposed.to_owned());
            }
            return Ok(suspects);
        }
        Ok(Logged::BugIsHidden) => "logging values on the device hides the bug".to_owned(),
        Ok(Logged::ValuesAreRight) => {
            "every value that was logged on the device is right, so a store or an output may be at fault".to_owned()
        }
        Err(error) => format!("no values could be logged on the device: {error}"),
    };
    findings.commentary.notes.push(note);
    Ok(Suspects::default())
}

fn describe(confirmation: Confirmation) -> &'static str {
    match confirmation {
        Confirmation::ValueSpoilsOutput => {
            "Without the log the device gives the same wrong output, and the interpreter goes \
             wrong there too when it is given the results of that one instruction."
        }
        Confirmation::BranchIsNeeded => {
            "Without the log, the device gives the right output once that branch is removed."
        }
        Confirmation::Inconclusive => {
            "a log on the device showed a wrong result, but that could not be confirmed without \
             the log"
        }
        Confirmation::LogChangesBug => {
            "logging values on the device changes the wrong output, so the log was only a hint"
        }
    }
}
