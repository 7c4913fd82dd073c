//! Takes one invocation through the hypotheses that its recordings suggest, the likeliest first.

use super::alignment::{Departure, Role, Slice, role_of};
use super::conclusion::{Case, Upheld};
use super::hypotheses::{Hypothesis, Proposer, changed_declarations};
use super::suspect::Suspects;
use super::trials::{Support, Trials};
use crate::interpreter::Location;
use crate::workload::Result;

/// How many departures of one invocation are examined.
const MOST_DEPARTURES: usize = 24;

pub struct Examination<'a> {
    case: &'a Case<'a>,
    proposer: Proposer<'a>,
    /// What leads to the good run's unpaired outputs and decisions.
    slice: Slice,
    /// The departures that lead to a wrong output or decision, and those that do not.
    spreading: Vec<Departure>,
    contained: Vec<Departure>,
}

impl<'a> Examination<'a> {
    pub fn of(case: &'a Case<'a>) -> Self {
        let departures = case.runs.departures().into_iter().take(MOST_DEPARTURES);
        let (spreading, contained) = departures.partition(|departure| departure.spreads);
        let slice = case.runs.good.unpaired_slice();
        Self { case, proposer: Proposer::new(case.runs), slice, spreading, contained }
    }

    /// A group of hypotheses for each departure with each of its counterparts.
    fn groups_for(&self, departures: &[Departure]) -> impl Iterator<Item = Vec<Hypothesis>> {
        let mut pairs = Vec::new();
        for (position, &departure) in departures.iter().enumerate() {
            let steps = self.case.runs.counterparts(departure, &self.slice, self.case.builds);
            pairs.extend((position..).zip(steps).map(|(order, step)| (order, step, departure)));
        }
        // The likeliest counterpart of a later departure is worth more than an unlikely one.
        pairs.sort_by_key(|(order, ..)| *order);
        pairs.into_iter().map(|(_, step, departure)| self.proposer.for_pair(step, departure))
    }

    /// The user of the first departure gets that departure's result. This also holds if the departure
    /// is a changed instruction whose counterpart was missed, so it is never decided.
    fn for_gained_instruction(&self) -> Vec<Hypothesis> {
        let runs = self.case.runs;
        let user = self.spreading.iter().find_map(|&departure| runs.first_use(departure));
        let mut hypotheses = Vec::from_iter(self.groups_for(user.as_slice()).flatten());
        for hypothesis in &mut hypotheses {
            hypothesis.may_be_folded = true;
        }
        hypotheses
    }

    /// `None` if no hypothesis holds.
    pub fn try_hypotheses(&self, trials: &mut Trials) -> Result<Option<Suspects>> {
        let (case, proposer) = (self.case, &self.proposer);
        let mut upheld: Vec<Upheld> = Vec::new();
        // This says whether the best hypothesis so far leaves nothing to look for.
        let mut try_group = |trials: &mut Trials, group: Vec<Hypothesis>| -> Result<bool> {
            upheld.extend(trials.try_nearby(case, group)?);
            Ok(trials.best_of(&mut upheld)?.first().is_some_and(|best| best.is_convincing()))
        };
        let declarations = changed_declarations(&case.builds.good.module, &case.builds.bad.module);
        let mut is_convinced = try_group(trials, declarations)?;
        // Outputs that tell little are given by many changes, so then every departure is tried.
        let is_telling = case.whole.is_telling();
        for departures in [&self.spreading, &self.contained] {
            if is_convinced && is_telling {
                break;
            }
            for group in self.groups_for(departures) {
                is_convinced = try_group(trials, group)?;
                if is_convinced && is_telling || trials.is_spent() {
                    break;
                }
            }
        }
        // What the bad run lacks may explain it as well as any departure, so that is always tried.
        if !try_group(trials, proposer.for_omissions())?
            && !try_group(trials, proposer.for_folded(&self.slice))?
            && !try_group(trials, self.for_gained_instruction())?
        {
            try_group(trials, proposer.for_copies(&self.slice))?;
        }
        let has_tried_all = !trials.is_spent();
        let best = trials.best_of(&mut upheld)?;
        Ok(if best.is_empty() { None } else { Some(case.conclude(best, has_tried_all)) })
    }

    /// Offers the first place at which the runs part, for want of a hypothesis that holds.
    pub fn guess(&self, trials: &mut Trials) {
        let case = self.case;
        let (received, own): (Vec<Departure>, Vec<Departure>) =
            self.spreading.iter().partition(|&&departure| case.runs.is_received(departure));
        let at = |departure| case.guess_at(departure, &self.proposer, &self.slice);
        // A decision only follows from its condition, and an optimiser adds some of its own.
        let bad = case.runs.bad.recording;
        let first = own.iter().find(|departure| role_of(bad, departure.moment) != Role::Decision);
        let guess = match first {
            Some(&departure) => Some(at(departure)),
            None => self.proposer.for_omissions().first().map(|omission| case.suspect(omission)),
        };
        match (guess, received.first()) {
            (Some(guess), None) => trials.offer(Support::FirstDeparture, || guess),
            (Some(guess), Some(_)) => trials.offer(Support::AfterWrongInput, || guess),
            (None, Some(&departure)) => trials.offer(Support::WrongInput, || at(departure)),
            (None, None) => {}
        }
    }

    /// The first place from which the bad run loaded another value, although it asked alike.
    pub fn first_wrong_input(&self) -> Option<Location> {
        let (runs, bad) = (self.case.runs, self.case.runs.bad.recording);
        let load = self.spreading.iter().find(|&&departure| {
            role_of(bad, departure.moment) == Role::Input && runs.is_received(departure)
        })?;
        bad.location(bad.cells(load.moment).nth(load.lane)?)
    }
}
