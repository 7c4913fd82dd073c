//! The phases in their order.

use super::{
    announcement, call_site, culprit, cures, functions, instruction, invalid, minimal_passes,
    needed, pass, reduce, reproduce, reproducer, workaround,
};
use crate::bisect::findings::{Findings, Outcome};
use crate::bisect::prober::Prober;
use crate::bisect::settings::Course;
use crate::judge::{JudgeError, Result};
use crate::session::Validity;

pub type PhaseFn = fn(&Prober, Findings) -> Result<Findings>;

pub const ALL_PHASES: &[PhaseFn] = &[
    cures::find_switches,
    pass::find,
    find_instruction,
    cures::find_workarounds,
    from_functions_on,
];

/// Two builds have no passes to search, and a stub in one would not be in the other.
pub const TWO_BUILDS: &[PhaseFn] = &[
    cures::find_switches,
    find_instruction,
    culprit::find,
    reproducer::find,
    invalid::find,
    workaround::find,
    reduce::find,
];

/// Every probe starts an application, so a hunt that knows the instruction makes nothing smaller.
pub const THROUGH_APPLICATION: &[PhaseFn] = &[pass::find, find_instruction, unless_located];

const REDUCE_ONLY: &[PhaseFn] = &[cures::find_switches, invalid::find, reduce::find, needed::find];

const LOCATE: &[PhaseFn] = &[find_instruction];

const LOCATE_AND_REDUCE: &[PhaseFn] = &[find_instruction, reduce::find, needed::find];

/// The instruction is known at once, and nothing that a driver or a pass does can work around it.
const SHADER_FAULT: &[PhaseFn] = &[find_instruction, reduce::find];

fn run(phases: &[PhaseFn], prober: &Prober, findings: Findings) -> Result<Findings> {
    phases.iter().try_fold(findings, |so_far, phase| phase(prober, so_far))
}

fn find_instruction(prober: &Prober, findings: Findings) -> Result<Findings> {
    let mut findings = instruction::find(prober, findings)?;
    announcement::label_inputs(prober, &mut findings);
    announcement::announce_instruction(prober, &findings);
    Ok(findings)
}

fn from_functions_on(prober: &Prober, findings: Findings) -> Result<Findings> {
    let phases = [
        functions::find,
        culprit::find,
        call_site::find,
        minimal_passes::find,
        reproducer::find,
        invalid::find,
        workaround::find,
        reduce::find,
        needed::find,
    ];
    run(&phases, prober, findings)
}

fn unless_located(prober: &Prober, findings: Findings) -> Result<Findings> {
    if findings.guilty_function().is_some() {
        return run(&[culprit::find, workaround::find], prober, findings);
    }
    from_functions_on(prober, findings)
}

pub const PASS_ONLY: &[PhaseFn] = &[pass::find];

/// Looks for a bug, and takes it through some phases.
pub fn investigate(prober: &Prober, phases: &[PhaseFn]) -> Result<Outcome> {
    let phases = match prober.context.settings.course {
        Course::ReduceOnly => REDUCE_ONLY,
        Course::Locate => LOCATE,
        Course::LocateAndReduce => LOCATE_AND_REDUCE,
        _ if prober.context.settings.judge.options.fault.is_some() => SHADER_FAULT,
        Course::Whole | Course::NoReduce => phases,
    };
    let unvalidated = match prober.validator.try_check(prober.module())? {
        Validity::Valid { .. } => None,
        Validity::Invalid { message } => Some(format!(
            "the input is itself invalid, which may be the bug; no candidate was validated: \
             {message}"
        )),
        Validity::Unchecked { reason } => {
            Some(format!("no candidate was validated, so invalid output went unnoticed: {reason}"))
        }
    };
    for note in unvalidated.iter() {
        prober.context.progress.announce(note);
    }
    let attempt = || match reproduce::reproduce(prober)? {
        Outcome::Bug(findings) => {
            let mut findings = run(phases, prober, *findings)?;
            findings.explain_stubbing_obstacle(prober.has_other_answer());
            Ok(Outcome::Bug(Box::new(findings)))
        }
        nothing => Ok(nothing),
    };
    let mut outcome = loop {
        match attempt() {
            Err(JudgeError::Overturned) => {}
            Err(JudgeError::Contradiction(doubt)) => break Outcome::uncertain(doubt),
            other => break other?,
        }
    };
    outcome.commentary().notes.splice(..0, unvalidated);
    outcome.commentary().notes.extend(prober.context.settings.notes.iter().cloned());
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::super::fake::{self, FakeJudge, has_code};
    use super::*;

    /// The culprits of each hunt that ends without a doubt.
    fn certain_answers(
        hunts: u64,
        is_wrong: fn(bool, &mut fastrand::Rng) -> bool,
    ) -> Vec<Vec<String>> {
        let answer = |seed| {
            let rng = Mutex::new(fastrand::Rng::with_seed(seed));
            let judge = FakeJudge::bad_if(move |_, suspect| {
                let is_bad = has_code(suspect, "hash") && fake::is_marked(suspect);
                is_bad != is_wrong(is_bad, &mut rng.lock())
            });
            fake::with_prober(judge, &fake::pipeline(), |prober| {
                let mut outcome = investigate(prober, ALL_PHASES).unwrap();
                let is_certain = outcome.commentary().doubts.is_empty();
                if !is_certain {
                    return None;
                }
                let findings = outcome.findings()?;
                assert_eq!(
                    findings.bad_pass.as_ref().unwrap().index,
                    fake::BAD_PASS,
                    "seed {seed}"
                );
                Some(fake::names(prober, &findings.culprit_ids()))
            })
        };
        (0..hunts).filter_map(answer).collect()
    }

    #[test]
    #[cfg_attr(windows, ignore = "slow, and the same on every system")]
    fn a_judge_that_fails_falsely_one_time_in_ten_never_gives_a_wrong_answer() {
        let answers = certain_answers(200, |is_bad, rng| !is_bad && rng.u8(..10) == 0);
        assert!(answers.iter().all(|culprits| culprits == &["hash"]), "{answers:?}");
        assert!(answers.len() >= 190, "only {} hunts found the culprit", answers.len());
    }

    #[test]
    #[cfg_attr(windows, ignore = "slow, and the same on every system")]
    fn nor_does_a_bug_that_hides_one_time_in_ten() {
        let answers = certain_answers(100, |is_bad, rng| is_bad && rng.u8(..10) == 0);
        assert!(answers.iter().all(|culprits| culprits == &["hash"]), "{answers:?}");
        assert!(answers.len() >= 75, "only {} hunts found the culprit", answers.len());
    }

    #[test]
    fn a_judge_that_tosses_a_coin_finds_nothing() {
        assert_eq!(certain_answers(50, |_, rng| rng.bool()), Vec::<Vec<String>>::new());
    }
}
