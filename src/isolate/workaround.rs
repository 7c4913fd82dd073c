//! The smallest change that keeps the behaviour and cures the whole shader.

use super::culprit::Culprit;
use super::hunt::{Hunt, THRIFT};
use super::processor::Trial;
use super::{HuntError, Phase, Result, confirm};
use crate::ir::{CallGraph, CallSite, InlineControl};
use crate::judge::Observation;
use crate::search::Boundary;
use crate::session::{FunctionTable, InlineTarget, Step};

/// Each try is a probe on the whole shader.
const MOST_TRIES: usize = 7;
/// How many kinds of pass may be dropped before the pipeline is simply cut short.
const MOST_DROPPED: usize = 4;

pub struct Workaround {
    pub description: String,
    /// Steps that go before the pipeline.
    pub steps: Vec<Step>,
    pub pipeline: Vec<Step>,
}

impl Hunt<'_> {
    pub fn find_workaround(
        &mut self,
        culprits: &[Culprit],
        site: Option<CallSite>,
        minimal: &[Step],
    ) -> Result<Option<Workaround>> {
        self.enter(Phase::Workaround, 3);
        if self.prober.runner.is_none() {
            // A crash was found without running anything, but a cure should be seen to work.
            let seed = self.prober.court.settings.run.seed.unwrap_or(0);
            confirm::equip(&mut self.prober, self.module, seed).ok();
        }
        let mut candidates = self.changes_to_module(culprits, site);
        candidates.extend(
            self.changes_to_pipeline(minimal).into_iter().take(MOST_TRIES - candidates.len()),
        );
        for candidate in candidates {
            if let Some(cure) = self.verify(candidate)? {
                return Ok(Some(cure));
            }
        }
        match self.drop_each_bad_pass()? {
            Some(cure) => Ok(Some(cure)),
            None => self.last_resort().map_or(Ok(None), |candidate| self.verify(candidate)),
        }
    }

    fn verify(&self, mut candidate: Workaround) -> Result<Option<Workaround>> {
        let passes = [&candidate.steps[..], &candidate.pipeline].concat();
        let trial = Trial::new(self.module, &passes);
        if self.prober.pipeline_failure(trial)?.is_some() {
            return Ok(None);
        }
        match self.prober.observe(trial) {
            Ok(Observation::Good) => {}
            Ok(Observation::Skip(_) | Observation::Unsteady(_)) | Err(HuntError::CannotRun(_))
                if self.bug.in_pipeline =>
            {
                self.prober.check_pipeline(trial)?;
                candidate.description += " (the pipeline then succeeds; its output was not run)";
            }
            Ok(_) | Err(HuntError::CannotRun(_)) => return Ok(None),
            Err(error) => return Err(error),
        }
        self.announce(&format!("workaround: {}", candidate.description));
        Ok(Some(candidate))
    }

    /// Several passes may share the faulty code, as those that fold constants do.
    fn drop_each_bad_pass(&self) -> Result<Option<Workaround>> {
        let Some((first, sound)) = self.passes.split_last() else { return Ok(None) };
        let (mut dropped, mut rest) = (vec![first.clone()], self.pipeline[sound.len()..].to_vec());
        rest.retain(|step| step != first);
        while !rest.is_empty()
            && dropped.len() < MOST_DROPPED
            && self.prober.court.probes() < THRIFT
        {
            let judge = |&length: &usize| {
                self.judge(Trial::new(self.module, &[sound, &rest[..length]].concat()))
            };
            let bracket =
                self.prober.court.search(Boundary { length: rest.len() }, |_| {}, judge)?;
            let next = rest[bracket.bad - 1].clone();
            rest.retain(|step| *step != next);
            dropped.push(next);
            let names: Vec<&str> = dropped.iter().map(Step::pass_name).collect();
            let description =
                format!("drop {} from pass {} on", names.join(" and "), sound.len() + 1);
            if let Some(cure) = self.verify(Workaround {
                description,
                steps: Vec::new(),
                pipeline: [sound, &rest].concat(),
            })? {
                return Ok(Some(cure));
            }
        }
        Ok(None)
    }

    fn changes_to_module(&self, culprits: &[Culprit], site: Option<CallSite>) -> Vec<Workaround> {
        let (graph, table) = (CallGraph::of(self.module), FunctionTable::of(self.module));
        let Some((culprit, summary)) = culprits
            .first()
            .and_then(|it| Some((it, table.get(it.id)?)))
            .filter(|(_, it)| it.has_body && it.call_sites > 0)
        else {
            return Vec::new();
        };
        let change = |description: String, steps: Vec<Step>| Workaround {
            description,
            steps,
            pipeline: self.pipeline.to_vec(),
        };
        let (name, selector) = (&summary.name, vec![table.selector_for(culprit.id)]);
        let mut changes = Vec::new();
        if culprit.survives_out_of_line != Some(true) {
            changes.push(change(
                format!("keep {name} out of line"),
                vec![Step::DontInline(selector.clone())],
            ));
        }
        // After a pipeline's own inlining, ours would give it the same code.
        if !self.passes.iter().rev().skip(1).any(|step| step.pass_name().starts_with("inline"))
            || summary.inline_control == InlineControl::DontInline
        {
            changes.extend(site.map(|site| {
                change(
                    format!("inline the call %{} of {name}", site.call),
                    vec![Step::Inline(InlineTarget::of_site(site, &graph, &table))],
                )
            }));
            let inline =
                Step::Inline(InlineTarget { callees: selector, ..InlineTarget::default() });
            changes.push(change(format!("inline {name}"), vec![inline, Step::RemoveDeadFunctions]));
        }
        changes
    }

    fn without(
        &self,
        description: String,
        is_dropped: impl Fn(usize, &Step) -> bool,
    ) -> Workaround {
        let kept = self
            .pipeline
            .iter()
            .enumerate()
            .filter(|(position, step)| !is_dropped(*position, step));
        Workaround {
            description,
            steps: Vec::new(),
            pipeline: kept.map(|(_, step)| step.clone()).collect(),
        }
    }

    /// Dropping one run of the bad pass rarely cures, since a later one repeats the fault.
    fn changes_to_pipeline(&self, minimal: &[Step]) -> Vec<Workaround> {
        let Some((bad, earlier)) = self.passes.split_last() else { return Vec::new() };
        let (position, name) = (earlier.len(), bad.pass_name());
        let mut changes = vec![
            self.without(format!("drop pass {}, {name}", position + 1), |at, _| at == position),
            self.without(format!("drop {name} from pass {} on", position + 1), |at, step| {
                at >= position && step == bad
            }),
        ];
        let enablers = minimal.iter().rev().skip(1).map(|enabler| {
            self.without(format!("drop every run of {}", enabler.pass_name()), |_, step| {
                step == enabler
            })
        });
        changes.extend(enablers);
        changes.dedup_by(|later, first| later.pipeline == first.pipeline);
        changes
    }

    fn last_resort(&self) -> Option<Workaround> {
        match self.passes.len() {
            0 if self.module.functions.len() < 2 => None,
            0 => Some(Workaround {
                description: "inline every call".to_owned(),
                steps: vec![Step::InlineAll, Step::RemoveDeadFunctions],
                pipeline: Vec::new(),
            }),
            bad => {
                let first = self
                    .report
                    .first_bad_pass
                    .as_ref()
                    .and_then(|pass| pass.range)
                    .map_or(bad, |[first, _]| first);
                Some(self.without(format!("stop the pipeline before pass {first}"), |at, _| {
                    at + 1 >= first
                }))
            }
        }
    }
}
