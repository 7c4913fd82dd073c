//! The smallest change that keeps the behaviour and cures the whole shader.

use super::interim::first_invalid_prefix;
use crate::bisect::findings::{Findings, Workaround};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::ir::{CallGraph, InlineControl, Module};
use crate::judge::{JudgeError, Observation, Result};
use crate::search::Boundary;
use crate::search::Verdict;
use crate::session::{FunctionTable, InlineTarget, Selector, Step};

/// Each try is a probe on the whole shader.
const MOST_TRIES: usize = 7;
/// How many kinds of pass may be dropped before the pipeline is simply cut short.
const MOST_DROPPED: usize = 4;

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    prober.context.progress.enter(Phase::Workaround, 3);
    findings.workaround = first_cure(prober, &findings)?;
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
    let changes = changes_to_module(prober.module(), findings)
        .into_iter()
        .chain(changes_to_pipeline(findings));
    for change in changes.take(MOST_TRIES) {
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

fn verify(
    prober: &Prober,
    findings: &Findings,
    mut change: Workaround,
) -> Result<Option<Workaround>> {
    let (probe, bug) =
        (Probe::new(&[], &[&change.steps[..], &change.pipeline].concat()), &findings.bug);
    if prober.pipeline_failure(&probe, Certainty::Provisional)?.is_some()
        || findings.is_masked && first_invalid_prefix(prober, &probe.pipeline)?.is_some()
    {
        return Ok(None);
    }
    if bug.judge.is_some() {
        if prober.verdict(&probe, bug)? != Verdict::Good {
            return Ok(None);
        }
    } else {
        // The bug was found without running anything, but a cure should be seen to work.
        let judged = prober
            .first_judge()
            .and_then(|judge| prober.observe(&probe, Some(&*judge), Certainty::Provisional));
        match judged {
            Ok(Observation::Good) => {}
            Ok(Observation::Bad(_)) => return Ok(None),
            Ok(_) | Err(JudgeError::CannotRun(_)) => {
                change.description += " (the pipeline then succeeds; its output was not checked)";
            }
            Err(error) => return Err(error),
        }
    }
    prober.confirm(&probe, bug, Certainty::Confirmed)?;
    Ok(Some(change))
}

fn from_good_build(prober: &Prober, findings: &Findings) -> Result<Option<Workaround>> {
    let Some(culprit) = findings.culprits.first() else { return Ok(None) };
    let name = prober.module().globals.function_name(culprit.id);
    let graft =
        Step::Graft { from: prober.keep(prober.module())?, functions: vec![Selector::new(&name)] };
    let (description, steps) =
        (format!("take {name} from the good build"), [&findings.pipeline[..], &[graft]].concat());
    Ok(Some(Workaround { description, steps, pipeline: Vec::new() }))
}

/// Several passes may share the faulty code, as those that fold constants do.
fn drop_each_bad_pass(prober: &Prober, findings: &Findings) -> Result<Option<Workaround>> {
    let Some((first, sound)) = findings.passes.split_last().filter(|_| !findings.is_masked) else {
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

fn changes_to_module(module: &Module, findings: &Findings) -> Vec<Workaround> {
    let (graph, table) = (CallGraph::of(module), FunctionTable::of(module));
    let first = findings.culprits.first().and_then(|it| Some((it, table.get(it.id)?)));
    let Some((culprit, summary)) = first.filter(|(_, it)| it.has_body && it.call_sites > 0) else {
        return Vec::new();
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
    // After a pipeline's own inlining, ours would give it the same code.
    if !findings.passes.iter().rev().skip(1).any(|step| step.pass_name().starts_with("inline"))
        || summary.inline_control == InlineControl::DontInline
    {
        changes.extend(findings.call_site.map(|site| {
            let inline = Step::Inline(InlineTarget::of_site(site, &graph, &table));
            change(format!("inline the call %{} of {name}", site.call), vec![inline])
        }));
        let inline = Step::Inline(InlineTarget { callees, ..InlineTarget::default() });
        changes.push(change(format!("inline {name}"), vec![inline, Step::RemoveDeadFunctions]));
    }
    changes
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
