//! The smallest change that keeps the behaviour and cures the whole shader.

use super::interim::first_invalid_prefix;
use crate::bisect::findings::{Findings, Workaround};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::ir::{CallGraph, Module};
use crate::judge::{Judge, JudgeError, Observation, Result, Symptom};
use crate::search::{Boundary, Verdict};
use crate::session::{FunctionTable, Graft, InlineTarget, Selector, Step};

/// Each try is a probe on the whole shader.
const MOST_TRIES: usize = 7;
/// How many kinds of pass may be dropped before the pipeline is simply cut short.
const MOST_DROPPED: usize = 4;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    prober.context.progress.enter(Phase::Workaround, 3);
    findings.workaround = first_cure(prober, &findings)?;
    findings.was_workaround_sought = true;
    if let Some(Workaround { description, .. }) = &findings.workaround {
        prober.context.progress.announce(&format!("workaround: {description}"));
    }
    Ok(findings)
}

fn first_cure(prober: &Prober, findings: &Findings) -> Result<Option<Workaround>> {
    if prober.prepared.is_two_builds() {
        return from_good_build(prober, findings)?
            .map_or(Ok(None), |it| verify(prober, findings, it));
    }
    let (to_module, to_pipeline) =
        (changes_to_module(prober, findings)?, changes_to_pipeline(findings));
    // Dropping a pass is the likelier cure, which matters where each try takes long.
    let changes = if prober.is_slow_to_judge(&findings.bug) {
        [to_pipeline, to_module]
    } else {
        [to_module, to_pipeline]
    };
    for change in changes.into_iter().flatten().take(MOST_TRIES) {
        if let Some(cure) = verify(prober, findings, change)? {
            return Ok(Some(cure));
        }
    }
    match drop_each_bad_pass(prober, findings)? {
        Some(cure) => Ok(Some(cure)),
        None => last_resort(prober.module(), findings)
            .map_or(Ok(None), |it| verify(prober, findings, it)),
    }
}

/// What a judge makes of the whole shader with a workaround.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    StillBad,
    /// The symptom is gone, but there was no result to check.
    Unchecked,
    Right,
}

fn verify(
    prober: &Prober,
    findings: &Findings,
    mut change: Workaround,
) -> Result<Option<Workaround>> {
    let steps = [&change.steps[..], &change.pipeline].concat();
    let probe = Probe::new(&[], &steps);
    if prober.pipeline_failure(&probe, Certainty::Provisional)?.is_some()
        || findings.is_masked && first_invalid_prefix(prober, &steps)?.is_some()
    {
        return Ok(None);
    }
    let bug = &findings.bug;
    let effect = match &bug.judge {
        Some(judge) => effect_on_bug(prober, findings, &**judge, &steps)?,
        None => effect_on_result(prober, &probe)?,
    };
    match effect {
        Effect::StillBad => return Ok(None),
        Effect::Unchecked if bug.judge.is_some() => {
            change.description += " (the shader then runs; its result was not checked)";
        }
        Effect::Unchecked => {
            change.description += " (the pipeline then succeeds; its output was not checked)";
        }
        Effect::Right => {}
    }
    if bug.judge.is_none() {
        prober.confirm(&probe, bug, Certainty::Confirmed)?;
    }
    Ok(Some(change))
}

/// The runner compares two different modules on one driver, where a fault of the driver's that both
/// have cancels out. So it is also given the cured module alone, to hold against the interpreter.
fn effect_on_bug(
    prober: &Prober,
    findings: &Findings,
    judge: &dyn Judge,
    steps: &[Step],
) -> Result<Effect> {
    let (against_input, alone) = (Probe::new(&[], steps), Probe::new(steps, &[]));
    let driver_is_its_own_reference = judge
        .run_record()
        .is_some_and(|record| record.driver.is_some() && record.options.reference_device.is_none());
    let bug = &findings.bug;
    let observe = |probe: &Probe| prober.observe_for(probe, bug, Certainty::Provisional);
    let has_pipeline = !findings.pipeline.is_empty();
    let probe = if driver_is_its_own_reference && !has_pipeline { &alone } else { &against_input };
    let seen = observe(probe)?;
    let effect = match seen {
        Observation::Empty(_) if bug.failure.symptom == Symptom::WrongResult => Effect::StillBad,
        Observation::Empty(_) => Effect::Unchecked,
        _ if bug.verdict(&seen) == Verdict::Good => Effect::Right,
        _ => Effect::StillBad,
    };
    if effect == Effect::StillBad
        || driver_is_its_own_reference && has_pipeline && observe(&alone)?.failure().is_some()
    {
        return Ok(Effect::StillBad);
    }
    prober.confirm(probe, bug, Certainty::Confirmed)?;
    Ok(effect)
}

/// The bug was found without running anything, but a cure should be seen to work. If the pipeline
/// gives the input back, there is nothing that it could have got wrong.
fn effect_on_result(prober: &Prober, probe: &Probe) -> Result<Effect> {
    if probe.pipeline.is_empty() {
        return Ok(Effect::Right);
    }
    let judged = prober
        .first_judge()
        .and_then(|judge| prober.observe(probe, Some(&*judge), Certainty::Provisional));
    match judged {
        Ok(Observation::Good) => Ok(Effect::Right),
        Ok(Observation::Bad(_)) => Ok(Effect::StillBad),
        Ok(_) | Err(JudgeError::CannotRun(_)) => Ok(Effect::Unchecked),
        Err(error) => Err(error),
    }
}

fn from_good_build(prober: &Prober, findings: &Findings) -> Result<Option<Workaround>> {
    let Some(culprit) = findings.culprits.first() else { return Ok(None) };
    let name = prober.module().globals.function_name(culprit.id);
    let graft = Step::Graft(Graft {
        from: prober.keep(prober.module())?,
        functions: vec![Selector::new(&name)],
    });
    let (description, steps) =
        (format!("take {name} from the good build"), [&findings.pipeline[..], &[graft]].concat());
    Ok(Some(Workaround { description, steps, pipeline: Vec::new() }))
}

/// Several passes may share the faulty code, as those that fold constants do.
fn drop_each_bad_pass(prober: &Prober, findings: &Findings) -> Result<Option<Workaround>> {
    if findings.is_masked {
        return Ok(None);
    }
    let Some((first, sound)) = findings.passes.split_last() else {
        return Ok(None);
    };
    let (mut dropped, mut rest) = (vec![first.clone()], findings.pipeline[sound.len()..].to_vec());
    rest.retain(|step| step != first);
    while !rest.is_empty() && dropped.len() < MOST_DROPPED && prober.has_probes_to_spare() {
        let judge = |&length: &usize| {
            prober.verdict(&Probe::new(&[], &[sound, &rest[..length]].concat()), &findings.bug)
        };
        let bracket =
            prober.search(Phase::Workaround, Boundary { length: rest.len() }, |_| {}, judge)?;
        let next = rest[bracket.bad - 1].clone();
        rest.retain(|step| *step != next);
        dropped.push(next);
        let names: Vec<&str> = dropped.iter().map(Step::pass_name).collect();
        let description = format!("drop {} from pass {} on", names.join(" and "), sound.len() + 1);
        let change =
            Workaround { description, steps: Vec::new(), pipeline: [sound, &rest].concat() };
        if let Some(cure) = verify(prober, findings, change)? {
            return Ok(Some(cure));
        }
    }
    Ok(None)
}

fn changes_to_module(prober: &Prober, findings: &Findings) -> Result<Vec<Workaround>> {
    let module = prober.module();
    let (graph, table) = (CallGraph::of(module), FunctionTable::of(module));
    let first = findings.culprits.first().and_then(|it| Some((it, table.get(it.id)?)));
    let Some((culprit, summary)) = first.filter(|(_, it)| it.has_body && it.call_sites > 0) else {
        return Ok(Vec::new());
    };
    let change =
        |description, steps| Workaround { description, steps, pipeline: findings.pipeline.clone() };
    let (name, callees) = (&summary.name, vec![table.selector_for(culprit.id)]);
    let mut changes = Vec::new();
    if culprit.survives_out_of_line != Some(true) {
        changes.push(change(
            format!("keep {name} out of line"),
            vec![Step::DontInline(callees.clone())],
        ));
    }
    // If the pipeline has inlined it before the bad pass, our inlining would give that the same code.
    let earlier = findings.passes.split_last().map_or(&[][..], |(_, earlier)| earlier);
    let before_bad_pass = prober.output(&Probe::new(&[], earlier))?;
    let is_still_called = before_bad_pass.is_ok_and(|before| {
        FunctionTable::of(&before)
            .functions()
            .iter()
            .any(|other| other.name == *name && !other.dead)
    });
    if is_still_called {
        changes.extend(findings.call_site.map(|site| {
            let inline = Step::Inline(InlineTarget::of_site(site, &graph, &table));
            change(format!("inline the call %{} of {name}", site.call), vec![inline])
        }));
        let inline = Step::Inline(InlineTarget { callees, ..InlineTarget::default() });
        changes.push(change(format!("inline {name}"), vec![inline, Step::RemoveDeadFunctions]));
    }
    Ok(changes)
}

fn without(
    findings: &Findings,
    description: String,
    is_dropped: impl Fn(usize, &Step) -> bool,
) -> Workaround {
    let kept = findings.pipeline.iter().enumerate().filter(|(at, step)| !is_dropped(*at, step));
    Workaround {
        description,
        steps: Vec::new(),
        pipeline: kept.map(|(_, step)| step.clone()).collect(),
    }
}

/// Dropping one run of the bad pass rarely cures, since a later one repeats the fault.
fn changes_to_pipeline(findings: &Findings) -> Vec<Workaround> {
    let Some((bad, earlier)) = findings.passes.split_last() else { return Vec::new() };
    let (position, number, name) = (earlier.len(), earlier.len() + 1, bad.pass_name());
    let mut changes = vec![
        without(findings, format!("drop pass {number}, {name}"), |at, _| at == position),
        without(findings, format!("drop {name} from pass {number} on"), |at, it| {
            at >= position && it == bad
        }),
    ];
    changes.extend(findings.reproducer.pipeline.iter().rev().skip(1).map(|enabler| {
        without(findings, format!("drop every run of {}", enabler.pass_name()), |_, it| {
            it == enabler
        })
    }));
    changes.dedup_by(|later, first| later.pipeline == first.pipeline);
    changes
}

fn last_resort(module: &Module, findings: &Findings) -> Option<Workaround> {
    let Some(bad_pass) = &findings.bad_pass else {
        return (module.functions.len() > 1).then(|| Workaround {
            description: "inline every call".to_owned(),
            steps: vec![Step::InlineAll, Step::RemoveDeadFunctions],
            pipeline: Vec::new(),
        });
    };
    let first = bad_pass.range.map_or(bad_pass.index, |[first, _]| first);
    Some(without(findings, format!("stop the pipeline before pass {first}"), |at, _| {
        at + 1 >= first
    }))
}

#[cfg(test)]
mod tests {
    use super::super::fake::{self, FakeJudge, has_code, is_marked};
    use super::super::{culprit, functions, pass};
    use super::*;

    fn description(judge: FakeJudge) -> Option<String> {
        let phases = [pass::find, functions::find, culprit::find, find];
        fake::after(judge, &phases, |_, it| Some(it.workaround?.description))
    }

    #[test]
    fn only_a_change_that_was_seen_to_cure_is_offered() {
        let needs_pass = FakeJudge::bad_if(|_, it| is_marked(it));
        let cure = fake::after(needs_pass, &[pass::find, find], |_, it| it.workaround.unwrap());
        assert_eq!(cure.description, "drop pass 2, dont-inline");
        assert_eq!(
            description(FakeJudge::bad_if(|_, it| has_code(it, "hash"))).unwrap(),
            "inline hash"
        );
        assert_eq!(description(FakeJudge::bad_if(|_, it| has_code(it, "main"))), None);
    }
}
