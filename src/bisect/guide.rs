//! The interpreter as a stand-in for a slow judge, where it sees a bug in the same pass.
//!
//! It has inputs of its own, so it may have met another bug. Whatever it suggests is therefore put
//! to the real judge, and its own runs are no probes.

use std::sync::Arc;

use super::findings::{Bug, Findings};
use super::probe::Probe;
use super::prober::Prober;
use super::progress::Phase;
use super::remarks::add_undefined;
use crate::judge::{
    Answer, Attempt, Candidate, Content, Judge, JudgeChoice, JudgeError, Observation, Result,
    Shader,
};
use crate::run::Device;
use crate::search::{Needed, Reduction};

/// Looks for a bug that the interpreter sees after the bad pass, and not before. If all that it
/// sees change is undetermined, that is likely to be what the judge has seen too.
pub fn consult(
    prober: &Prober,
    findings: &mut Findings,
    [before, after]: &[Probe; 2],
) -> Result<()> {
    let mut choice = JudgeChoice::default();
    choice.options.device = Some(Device::interpreter());
    let limits = prober.context.limits();
    let interpreter = choice.build(&prober.context.settings.run);
    // The search for inputs runs only if the plain ones show nothing.
    let judges = [None, Some(limits)].into_iter().flat_map(|search| {
        interpreter.with_inputs_for(&prober.prepared.input, search).unwrap_or_default()
    });
    let mut allowance = None;
    for judge in judges {
        let seen = observe(prober, &judge, after)?;
        if seen.is_good() || !observe(prober, &judge, before)?.is_good() {
            continue;
        }
        match seen {
            Observation::Bad(failure) => {
                findings.guide = Some(Bug { failure, judge: Some(judge) });
                return Ok(());
            }
            other => {
                allowance = allowance.or(other.why_unblamed().map(|it| (it.to_owned(), judge)))
            }
        }
    }
    if let Some((reason, judge)) = allowance {
        let commentary = &mut findings.commentary;
        commentary.doubts.push(format!(
            "the specification may allow this difference. On made-up inputs, {reason}"
        ));
        add_undefined(&mut commentary.undefined, judge.remarks(prober.module(), limits)?.undefined);
    }
    Ok(())
}

/// Runs a search on the guide, and on the judge only if that does not accept the result.
pub fn reduce(
    prober: &Prober,
    findings: &Findings,
    (phase, search): (Phase, Reduction),
    suspects: impl Fn(&[usize]),
    probe: impl Fn(&[usize]) -> Probe + Sync,
) -> Result<Needed> {
    if let Some(guide @ Bug { judge: Some(judge), .. }) = &findings.guide {
        let guess = |items: &Vec<usize>| Ok(guide.verdict(&observe(prober, judge, &probe(items))?));
        let guessed = prober.search(phase, search.clone(), &suspects, guess)?;
        if guessed.is_minimal && prober.is_bad(&probe(&guessed.items), &findings.bug)? {
            return Ok(guessed);
        }
    }
    prober.search(phase, search, suspects, |items| prober.verdict(&probe(items), &findings.bug))
}

fn observe(prober: &Prober, judge: &Arc<dyn Judge>, probe: &Probe) -> Result<Observation> {
    let (Ok(reference), Ok(suspect)) = (prober.reference(&probe.steps)?, prober.output(probe)?)
    else {
        return Ok(Observation::Skip("the pipeline fails".to_owned()));
    };
    let shader = Shader {
        file: Default::default(),
        reference: Content::of(reference),
        suspect: Content::of(suspect),
    };
    let limits = prober.context.limits();
    let attempt = Attempt {
        timeout: limits.timeout,
        cancel: limits.cancel,
        is_repeat: false,
        folder: &prober.context.settings.output,
        ask: &|_| Answer::Skip,
        can_take_back: false,
    };
    match judge.observe(&Candidate::Module(&shader), &attempt) {
        Err(JudgeError::CannotRun(reason) | JudgeError::Unfit(reason)) => {
            Ok(Observation::Skip(reason))
        }
        other => other,
    }
}
