//! Looks for the switch or the workaround that cures one module.

use std::sync::Arc;

use crate::bisect::cures::{CureSubject, Hint, Platform, Subjects, Variations, seek};
use crate::bisect::findings::Findings;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::remarks::undefined_on_made_up_inputs;
use crate::ir::DriverSettings;
use crate::judge::{Contrast, Judge, JudgeOptions, Observation, Result};
use crate::run::list_devices;

/// The judge that saw the bug, on the same inputs but under other options.
fn judge_for(
    prober: &Prober,
    findings: &Findings,
    options: &JudgeOptions,
) -> Result<Arc<dyn Judge>> {
    let settings = prober.context.settings;
    let record = findings.bug.judge.as_ref().and_then(|judge| judge.run_record());
    let run = record.map_or_else(|| settings.run.clone(), |record| record.settings);
    let judge = (settings.judge.kind.build)(options, &run);
    Ok(judge.with_inputs_for(prober.module_for(&run), None)?.pop().unwrap_or(judge))
}

/// Searches `{limit}` and `{switches}`. From then on, a candidate has the bug only if they cure it.
pub fn find_switches(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    let (context, options) = (prober.context, &prober.context.settings.judge.options);
    if !options.varies() {
        return Ok(findings);
    }
    let Some(plain) = findings.bug.judge.clone() else {
        return Ok(findings);
    };
    let whole = Probe::new(&[], &findings.pipeline);
    let observe = |options: &JudgeOptions, certainty| -> Result<Observation> {
        prober.observe(&whole, Some(&*judge_for(prober, &findings, options)?), certainty)
    };
    let logged = prober.log().len();
    let cure = Variations { context, bug: &findings.bug, observe: &observe }.search()?;
    // The log of probes knows modules, and would take these for the plain one.
    prober.forget_probes_after(logged);
    prober.is_bad(&whole, &findings.bug)?;
    if let Some(filling) = cure {
        let switched = judge_for(prober, &findings, &options.filled(&filling))?;
        findings.bug.judge = Some(Arc::new(Contrast { plain, switched }));
    }
    Ok(findings)
}

/// Only for a bug in a driver or in the shader itself. A pipeline's is worked around in the pipeline.
pub fn find_workarounds(prober: &Prober, findings: Findings) -> Result<Findings> {
    let (context, choice) = (prober.context, &prober.context.settings.judge);
    let is_sought = context.remedies.lock().failure.is_some();
    if is_sought || !findings.pipeline.is_empty() || prober.surroundings.is_some() {
        return Ok(findings);
    }
    let Some(judge) = findings.bug.judge.clone() else {
        return Ok(findings);
    };
    let subjects = Subjects::new(context, vec![CureSubject::alone(prober.prepared)], judge)?;
    let devices = choice.uses_runner().then(|| list_devices(&choice.options.device_on_trial()));
    let device = devices.and_then(|devices| devices.ok()?.into_iter().next());
    let platform = Platform {
        compiler: device.as_ref().map_or(&choice.options.command, |it| &it.name).clone(),
        driver_settings: device.map_or_else(Vec::new, |it| {
            DriverSettings::worth_trying(
                Some([it.subgroup_sizes.least, it.subgroup_sizes.most]),
                false,
            )
        }),
        judge_for: &|options| judge_for(prober, &findings, options),
    };
    let undefined = undefined_on_made_up_inputs(context, prober.module())?;
    let hints =
        Vec::from_iter(undefined.iter().map(|it| Hint::of_undefined(subjects.list[0].hash, it)));
    seek(&subjects, &findings.bug, &platform, &hints, &|_| Ok(Vec::new()))?;
    Ok(findings)
}
