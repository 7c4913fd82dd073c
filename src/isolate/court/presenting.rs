//! Puts a candidate before the user's command, or before the user.

use std::sync::Arc;

use super::Court;
use crate::host::process::Finished;
use crate::host::scratch::Scratch;
use crate::isolate::exhibit::{Exhibit, Side};
use crate::isolate::{Answer, HuntError, JudgeChoice, ManualQuestion, Result};
use crate::judge::{Compare, Failure, Observation, Paths, Symptom, Test};

/// A larger output of `--compare` is not kept for the next probe with the same reference.
const KEPT_OUTPUT: usize = 1 << 20;

impl Court<'_> {
    pub fn present(&self, exhibit: &Exhibit) -> Result<Observation> {
        let (timeout, cancel) = (self.tools.settings.timeout, &self.tools.cancel);
        let (first, second) = (Scratch::new()?, Scratch::new()?);
        let paths = |line: &str, side| -> Result<Paths> {
            let reference = if line.contains("{reference}") {
                exhibit.lay_out(Side::Reference, &second)?
            } else {
                second.path().join("unused")
            };
            Ok(Paths { candidate: exhibit.lay_out(side, &first)?, reference })
        };
        match &self.settings.judge {
            JudgeChoice::Test(line) => {
                Test { line, timeout }.observe(&paths(line, Side::Candidate)?, cancel)
            }
            JudgeChoice::Compare(line, tolerances) => {
                let compare = Compare { line, timeout, tolerances: *tolerances };
                self.compare(&compare, exhibit, |side| compare.run(&paths(line, side)?, cancel))
            }
            JudgeChoice::Manual | JudgeChoice::Runner { .. } => self.ask(exhibit),
        }
    }

    fn compare(
        &self,
        compare: &Compare,
        exhibit: &Exhibit,
        run: impl Fn(Side) -> Result<Finished>,
    ) -> Result<Observation> {
        let key = exhibit.key(Side::Reference);
        let (kept, is_first) = {
            let tally = self.tally.lock();
            (tally.reference_outputs.get(&key).cloned(), tally.judged.is_empty())
        };
        let reference = kept.map_or_else(|| run(Side::Reference).map(Arc::new), Ok)?;
        if let Some(skip) = Compare::unusable(&reference) {
            return Ok(skip);
        }
        if reference.stdout.len() <= KEPT_OUTPUT {
            self.tally.lock().reference_outputs.insert(key, reference.clone());
        }
        let observation = compare.observe(&reference, &run(Side::Candidate)?);
        if is_first
            && observation != Observation::Good
            && let Observation::Bad(failure) = compare.observe(&reference, &run(Side::Reference)?)
        {
            return Ok(Observation::Unsteady(format!(
                "the command does not repeat itself on the reference, so the shader or the \
                 command is racy: {}",
                failure.detail
            )));
        }
        Ok(observation)
    }

    fn ask(&self, exhibit: &Exhibit) -> Result<Observation> {
        let paths = exhibit.publish(&self.settings.output)?;
        let previous = self.tally.lock().answers.last().cloned();
        let question = ManualQuestion {
            paths: &paths,
            is_folder: exhibit.is_folder,
            has_reference: exhibit.has_two_sides(),
            can_take_back: previous.is_some(),
        };
        match self.observer.ask(&question) {
            Answer::Good => Ok(Observation::Good),
            Answer::Bad => {
                Ok(Observation::Bad(Failure::judged(Symptom::TestFailed, "judged bad by the user")))
            }
            Answer::Skip => Ok(Observation::Skip("skipped by the user".to_owned())),
            Answer::Quit => Err(HuntError::Cancelled),
            Answer::TakeBack => {
                previous.iter().try_for_each(|key| self.journal.retract(key))?;
                Err(HuntError::TakenBack)
            }
        }
    }
}
