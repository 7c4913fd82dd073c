//! Takes one invocation through the hypotheses that its recordings suggest, the likeliest first.

use super::alignment::{Departure, Role, Slice, role_of};
use super::conclusion::{Case, Upheld};
use super::hypotheses::{Hypothesis, Proposer, changed_declarations};
use super::suspect::Suspects;
use super::trials::{HypothesisTrials, Support};
use crate::interpreter::Location;
use crate::trace::Moment;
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

    /// Each departure with each of its counterparts, in the order in which they are worth trying.
    fn pairs_for(&self, departures: &[Departure]) -> Vec<((Moment, usize), Departure)> {
        let mut pairs = Vec::new();
        for (position, &departure) in departures.iter().enumerate() {
            let steps = self.case.runs.counterparts(departure, &self.slice, self.case.builds);
            pairs.extend((position..).zip(steps).map(|(order, step)| (order, step, departure)));
        }
        // The likeliest counterpart of a later departure is worth more than an unlikely one.
        pairs.sort_by_key(|(order, ..)| *order);
        pairs.into_iter().map(|(_, step, departure)| (step, departure)).collect()
    }

    /// The user of the first departure gets that departure's result. This also holds if the departure
    /// is a changed instruction whose counterpart was missed, so it is never decided.
    fn for_gained_instruction(&self) -> Vec<Hypothesis> {
        let runs = self.case.runs;
        let user = self.spreading.iter().find_map(|&departure| runs.first_use(departure));
        let pairs = self.pairs_for(user.as_slice()).into_iter();
        let mut hypotheses =
            Vec::from_iter(pairs.flat_map(|(step, user)| self.proposer.for_pair(step, user)));
        for hypothesis in &mut hypotheses {
            hypothesis.may_be_folded = true;
        }
        hypotheses
    }

    /// `None` if no hypothesis holds.
    pub fn try_hypotheses(&self, trials: &mut HypothesisTrials) -> Result<Option<Suspects>> {
        let (case, proposer) = (self.case, &self.proposer);
        let declarations = changed_declarations(&case.builds.good.module, &case.builds.bad.module);
        let mut upheld = trials.try_nearby(case, declarations)?;
        let is_telling = case.whole.is_telling();
        for departures in [&self.spreading, &self.contained] {
            for (step, departure) in self.pairs_for(departures) {
                // Many changes give outputs that tell little. Then the search goes on for as long as
                // a departure is unexplained.
                let site = case.runs.bad.recording.site(departure.moment);
                let settles =
                    |best: &Upheld| is_telling || site.is_some_and(|own| best.explains(own));
                if !trials.is_out_of_budget()
                    && !trials.convincing(&mut upheld)?.is_some_and(settles)
                {
                    upheld.extend(trials.try_nearby(case, proposer.for_pair(step, departure))?);
                }
            }
        }
        // What the bad run lacks may explain it as well as a departure does, so that is always tried.
        let (best, good) = (trials.convincing(&mut upheld)?, case.runs.good.recording);
        let omissions = proposer.for_omissions(|decision| {
            best.is_none_or(|best| best.may_be_rivalled_by(good, decision))
        });
        upheld.extend(trials.try_nearby(case, omissions)?);
        let last_resorts: [&dyn Fn() -> Vec<Hypothesis>; 3] =
            [&|| proposer.for_folded(&self.slice), &|| self.for_gained_instruction(), &|| {
                proposer.for_copies(&self.slice)
            }];
        for propose in last_resorts {
            if !trials.is_out_of_budget() && trials.convincing(&mut upheld)?.is_none() {
                upheld.extend(trials.try_nearby(case, propose())?);
            }
        }
        let has_tried_all = !trials.is_out_of_budget();
        let best = trials.best_of(&mut upheld)?;
        Ok(if best.is_empty() { None } else { Some(case.conclude(best, has_tried_all)) })
    }

    /// Offers the first place at which the runs part, for want of a hypothesis that holds.
    pub fn guess(&self, trials: &mut HypothesisTrials) {
        let case = self.case;
        let (received, own): (Vec<Departure>, Vec<Departure>) =
            self.spreading.iter().partition(|&&departure| case.runs.is_received(departure));
        let at = |departure| case.guess_at(departure, &self.proposer, &self.slice);
        // A decision only follows from its condition, and an optimiser adds some of its own.
        let bad = case.runs.bad.recording;
        let first = own.iter().find(|departure| role_of(bad, departure.moment) != Role::Decision);
        let guess = match first {
            Some(&departure) => Some(at(departure)),
            None => {
                self.proposer.for_omissions(|_| true).first().map(|omission| case.suspect(omission))
            }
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
