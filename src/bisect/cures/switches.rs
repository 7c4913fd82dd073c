//! Searches the passes and the switches of a compiler that spvsect does not run itself.

use super::driver_switches::{DriverSwitch, groups_for};
use super::subjects::as_cure;
use crate::bisect::context::Context;
use crate::bisect::findings::Bug;
use crate::bisect::progress::Phase;
use crate::bisect::remedies::{BadLimit, Switches};
use crate::bisect::scheduler;
use crate::bisect::verdicts::Certainty;
use crate::judge::{
    Filling, JudgeOptions, LIMIT, NO_LIMIT, Observation, PASS_LOG, Result, SWITCHES,
};
use crate::search::{Boundary, Bracket, Question, Reduction, Verdict};

/// While no limit is known to be bad, each is this many times the last.
const GROWTH: u32 = 8;

/// One bug, and the way to have it judged under other options.
pub struct Variations<'a> {
    pub context: Context<'a>,
    pub bug: &'a Bug,
    pub observe: &'a (dyn Fn(&JudgeOptions, Certainty) -> Result<Observation> + Sync),
}

impl Variations<'_> {
    fn options(&self) -> &JudgeOptions {
        &self.context.settings.judge.options
    }

    fn note(&self, note: impl Into<String>) {
        self.context.remedies.lock().notes.push(note.into());
    }

    /// Searches each placeholder that the judge has, and gives a filling that is good.
    pub fn search(&self) -> Result<Option<Filling>> {
        self.context.remedies.lock().failure = Some(self.bug.failure.clone());
        let mut cure = None;
        if self.options().has_placeholder(LIMIT)
            && let Some(found) = self.first_bad_limit()?
        {
            self.context.progress.announce(&format!("the first bad limit is {}", found.limit));
            self.context.remedies.lock().limit = Some(found);
            // The passes of a smaller module have other numbers.
            cure = Some(Filling { limit: 0, ..Filling::default() });
        }
        if self.options().has_placeholder(SWITCHES)
            && let Some(filling) = self.smallest_switches()?
        {
            let templates = self.options().environment.iter();
            let mut holders = templates.filter(|(_, value)| value.contains(SWITCHES));
            let list = filling.switches.join(",");
            let setting = holders
                .next()
                .map(|(name, value)| format!("{name}={}", value.replace(SWITCHES, &list)));
            self.found(Switches { names: filling.switches.clone(), setting });
            cure = Some(filling);
        }
        Ok(cure)
    }

    fn found(&self, switches: Switches) {
        self.context
            .progress
            .announce(&format!("cured by the switch {}", switches.names.join(",")));
        self.context.remedies.lock().switches = Some(switches);
    }

    fn at_limit(&self, limit: u32, certainty: Certainty) -> Result<Observation> {
        (self.observe)(&self.options().filled(&Filling { limit, ..Filling::default() }), certainty)
    }

    fn first_bad_limit(&self) -> Result<Option<BadLimit>> {
        let verdict = |limit| Ok(self.bug.verdict(&self.at_limit(limit, Certainty::Provisional)?));
        self.context.progress.enter(Phase::FirstBadPass, 16);
        if verdict(0)? == Verdict::Bad {
            self.at_limit(0, Certainty::Confirmed)?;
            self.note("the bug shows even with a limit of 0, so no pass that the limit counts is at fault");
            return Ok(None);
        }
        // LLVM's log says how many passes there are.
        let logged = last_pass(&self.bug.failure.detail).map(|(number, _)| number);
        let (mut good, mut bad) = (0, logged.unwrap_or(GROWTH));
        while bad < NO_LIMIT {
            match verdict(bad)? {
                Verdict::Bad => break,
                Verdict::Good => good = bad,
                Verdict::Skip => {}
            }
            bad = bad.saturating_mul(GROWTH).clamp(GROWTH, NO_LIMIT);
        }
        let show = |question: &Question<usize>| {
            self.context.progress.enter(Phase::FirstBadPass, question.remaining)
        };
        let search = Boundary { length: (bad - good) as usize };
        let Bracket { good: low, bad: high } =
            scheduler::run(search, self.context.jobs(), show, |&above| {
                verdict(good + above as u32)
            })?;
        let (last_good, limit) = (good + low as u32, good + high as u32);
        if !self.at_limit(last_good, Certainty::Final)?.is_good() {
            self.note(format!("no limit below {limit} could be judged"));
            return Ok(None);
        }
        let seen = self.at_limit(limit, Certainty::Final)?;
        let pass = seen
            .failure()
            .and_then(|it| last_pass(&it.detail))
            .filter(|(number, _)| *number == limit);
        Ok(Some(BadLimit { limit, pass: pass.map(|(_, line)| line.to_owned()), last_good }))
    }

    fn smallest_switches(&self) -> Result<Option<Filling>> {
        let offered = &self.context.settings.switches;
        let filling = |chosen: &[usize]| Filling {
            switches: chosen.iter().map(|&switch| offered[switch].clone()).collect(),
            ..Filling::default()
        };
        let options = |chosen: &[usize]| self.options().filled(&filling(chosen));
        let mut found = self.narrow(offered.len(), &options)?;
        // Together they may break the compiler, as skipping a lowering does.
        if offered.len() > 1 {
            for switch in 0..offered.len() {
                if found.is_none() {
                    found = self.narrow(1, &|_| options(&[switch]))?.map(|_| vec![switch]);
                }
            }
        }
        if found.is_none() {
            self.note("none of the switches cures the bug, and neither do all of them together");
        }
        Ok(found.map(|chosen| filling(&chosen)))
    }

    /// A smallest part of some switches that cures, if all of them together do.
    fn narrow(
        &self,
        count: usize,
        options: &(dyn Fn(&[usize]) -> JudgeOptions + Sync),
    ) -> Result<Option<Vec<usize>>> {
        let cures = |chosen: &Vec<usize>| {
            if chosen.is_empty() {
                return Ok(Verdict::Good);
            }
            Ok(as_cure(self.bug, &(self.observe)(&options(chosen), Certainty::Provisional)?))
        };
        self.context.progress.enter(Phase::Switches, 4);
        if cures(&Vec::from_iter(0..count))? != Verdict::Bad {
            return Ok(None);
        }
        let show = |question: &Question<_>| {
            self.context.progress.enter(Phase::Switches, question.remaining)
        };
        let chosen =
            scheduler::run(Reduction::of(count, count), self.context.jobs(), show, cures)?.items;
        (self.observe)(&options(&chosen), Certainty::Confirmed)?;
        Ok(Some(chosen))
    }

    /// Tries the switches that are known for a device's name or a test command.
    pub fn try_known_switches(&self, compiler: &str) -> Result<()> {
        for group in groups_for(compiler) {
            let base = self.options().filled(&Filling::default());
            let variables =
                |chosen: &[usize]| variables_for(&base, chosen.iter().map(|&it| group[it]));
            let options = |chosen: &[usize]| JudgeOptions {
                environment: [base.environment.clone(), variables(chosen)].concat(),
                ..base.clone()
            };
            if let Some(chosen) = self.narrow(group.len(), &options)? {
                let settings =
                    variables(&chosen).into_iter().map(|(name, value)| format!("{name}={value}"));
                let setting = Some(Vec::from_iter(settings).join(" "));
                let name = |&it: &usize| match group[it] {
                    DriverSwitch { variable, value, .. } if value.parse::<u32>().is_ok() => {
                        format!("{variable}={value}")
                    }
                    DriverSwitch { value, .. } => value.to_owned(),
                };
                self.found(Switches { names: chosen.iter().map(name).collect(), setting });
                break;
            }
        }
        Ok(())
    }
}

/// A list that the user has set already is added to. A number is replaced.
fn variables_for(
    base: &JudgeOptions,
    switches: impl Iterator<Item = DriverSwitch>,
) -> Vec<(String, String)> {
    let mut variables: Vec<(String, String)> = Vec::new();
    for DriverSwitch { variable, value, .. } in switches {
        let known =
            variables.iter().chain(base.environment.iter().rev()).find(|it| it.0 == variable);
        let known = known.map(|it| it.1.clone()).or_else(|| std::env::var(variable).ok());
        let list = known.filter(|it| !it.is_empty() && value.parse::<u32>().is_err());
        variables.retain(|it| it.0 != variable);
        variables.push((
            variable.to_owned(),
            list.map_or(value.to_owned(), |it| format!("{it},{value}")),
        ));
    }
    variables
}

/// The number and the line of the last pass that LLVM says it ran.
fn last_pass(detail: &str) -> Option<(u32, &str)> {
    let line = detail.lines().rfind(|line| line.starts_with(PASS_LOG))?;
    Some((line.split(['(', ')']).nth(1)?.parse().ok()?, line))
}
