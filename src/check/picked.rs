//! Judges the invocations that the user has picked, whether or not anything is wrong with them.

use super::logs::{Progress, judge};
use super::origin::Witness;
use super::shader::IsolatedShader;
use super::suspicion::{Occasion, Reproducer, Suspicion};
use crate::app::Picked;
use crate::app::log::Emphasis;
use crate::host::process::Cancel;
use crate::host::wording::counted;

/// More than this are no list to choose from.
const MOST_INVOCATIONS: usize = 64;

pub struct PickedInvocation {
    pub occasion: Occasion,
    pub reproducer: Reproducer,
    /// Whether the interpreter followed its log to the end.
    pub is_whole: bool,
    pub suspicion: Option<Suspicion>,
}

/// The invocations in the order of their uses, and a note on each use that is not all there.
pub fn examine_picked(mut picked: Picked, cancel: &Cancel) -> (Vec<PickedInvocation>, Vec<String>) {
    let (mut invocations, mut notes) = (Vec::new(), Vec::new());
    picked.uses.sort_by_key(|(_, report)| report.sampling.order);
    for (variant, report) in &picked.uses {
        let (before, occasion) = (invocations.len(), Occasion::of(variant, report));
        let mut attempt = || {
            if !report.about.has_log {
                return Err(variant.no_log_reason().to_owned());
            }
            let claims = report.claims.ok_or("the log buffer had no room for it")? as usize;
            if claims == 0 {
                return Ok(());
            }
            let shader = &IsolatedShader::of(variant)?;
            let logs = report.logs.iter().take(MOST_INVOCATIONS.saturating_sub(before));
            for lane in &judge(shader, logs, cancel)?.lanes {
                let witness = Witness { shader, occasion: &occasion, lane, cancel };
                invocations.push(PickedInvocation {
                    occasion: occasion.clone(),
                    reproducer: witness
                        .reproducer(&Emphasis::default())
                        .ok_or("its log cannot be replayed")?,
                    is_whole: lane.progress == Progress::Ended,
                    suspicion: (0..lane.anomalies.len()).find_map(|it| witness.examine(it)),
                });
            }
            match claims.saturating_sub(invocations.len() - before) {
                0 => Ok(()),
                missing => Err(format!("it ran {} there", counted(missing, "more time"))),
            }
        };
        if let Err(reason) = attempt() {
            notes.push(format!("not all of shader {} is listed: {reason}", variant.shader()));
        }
    }
    (invocations, notes)
}
