//! Weighs the hypotheses that hold against each other, and puts them in the terms of the builds.

use rustc_hash::FxHashSet;

use super::alignment::{Alignment, Departure, Remainder, Role, Slice, role_of};
use super::experiment::Experiment;
use super::hypotheses::{Edit, Hypothesis, Proposer};
use super::normal_form::NormalBuilds;
use super::suspect::{Grounds, Imitation, Suspect, Suspects, WrongExecution};
use crate::interpreter::Config;
use crate::ir::spirv::Op;
use crate::ir::{Id, Module, Printer, Site};
use crate::trace::{Cell, Moment, Recording, Value};

/// A hypothesis that holds in one workgroup, with what a recording of it shows.
pub struct Upheld {
    pub hypothesis: Hypothesis,
    /// The changed good build.
    pub module: Module,
    remainder: Remainder,
    /// The first scalar of the good run that it changes, and the new value.
    first_change: Option<(Cell, Value)>,
    /// Whether it holds in the whole launch, once that has been tried.
    pub holds_everywhere: Option<bool>,
}

impl Upheld {
    /// `changed` is the recording of the changed build.
    pub fn new(hypothesis: Hypothesis, changed: &Recording, [good, bad]: [&Recording; 2]) -> Self {
        Self {
            hypothesis,
            module: changed.module.clone(),
            remainder: Alignment::of(changed, bad).remainder(),
            first_change: first_change(good, changed),
            holds_everywhere: None,
        }
    }

    /// Several changes may give the same outputs. The one that also explains the bad run's other
    /// steps is believed, then the smallest, then the one that the source lines bear out.
    pub fn rank(&self) -> [usize; 5] {
        let Remainder { new, doubtful, ref unpaired, misplaced, .. } = self.remainder;
        // A changed declaration is there to be seen in the bad build, and is no inference.
        let is_inferred = self.hypothesis.grounds != Grounds::Declaration;
        [new + doubtful, is_inferred.into(), self.hypothesis.size, unpaired.len(), misplaced]
    }

    /// Whether the changed build does all that an instruction of the bad build does.
    pub fn explains(&self, bad_site: Site) -> bool {
        !self.remainder.unpaired.contains(&bad_site)
    }

    /// Whether a decision of the good run could explain the bad run as well as this does. It must
    /// come before the value that goes wrong, and still be missing once this change is made.
    pub fn may_be_rivalled_by(&self, good: &Recording, decision: Moment) -> bool {
        let condition = good.instruction(decision).map(|instruction| instruction.id(0));
        self.hypothesis.cells[0].is_none_or(|wrong| decision < good.moment_of(wrong))
            && condition.is_some_and(|id| self.remainder.missing_conditions.contains(&id))
    }

    /// Whether no other hypothesis could rank higher, but for its lines and rewrites.
    pub fn is_convincing(&self) -> bool {
        self.remainder.new == 0 && self.hypothesis.size == 0 && !self.hypothesis.may_be_folded
    }
}

/// One invocation that goes wrong.
pub struct Case<'a> {
    pub builds: &'a NormalBuilds,
    pub runs: &'a Alignment<'a>,
    pub whole: &'a Experiment<'a>,
    /// The same for only the invocation's workgroup, if that goes wrong by itself.
    pub nearby: Option<&'a Experiment<'a>>,
    /// Runs only that workgroup.
    pub config: Config<'a>,
}

impl Case<'_> {
    /// `best` are the hypotheses of the highest rank. If they blame several instructions, or a
    /// fault further up would look the same, none is decided.
    pub fn conclude(&self, mut best: Vec<&Upheld>, has_tried_all: bool) -> Suspects {
        // An instruction that the bad build still has word for word comes last. A loop or a branch
        // that has gone comes before the instructions that it holds if an optimiser could have
        // folded it. If it depends on the inputs, it more likely went because it had become empty.
        let (good, bad) = (&self.builds.good.module, &self.builds.bad.module);
        best.sort_by_cached_key(|Upheld { hypothesis, .. }| {
            let own = good.at(hypothesis.site);
            let is_kept = bad.instructions().any(|other| Some(other) == own);
            let is_decision = matches!(hypothesis.edit, Edit::Branch(..) | Edit::Rounds(..));
            let order = match hypothesis.cells[0] {
                _ if !is_decision => 1,
                Some(condition) if self.runs.good.depends_on_inputs(condition) => 2,
                Some(_) => 0,
                None => 1,
            };
            (is_kept, order, hypothesis.is_general)
        });
        let may_be_folded = best.iter().all(|rival| rival.hypothesis.may_be_folded);
        let mut seen = FxHashSet::default();
        best.retain(|rival| seen.insert(self.builds.good.original(rival.hypothesis.site)));
        let particular =
            Vec::from_iter(best.iter().copied().filter(|rival| !rival.hypothesis.is_general));
        best.retain(|rival| {
            !particular.iter().any(|other| self.repeats(&rival.hypothesis, &other.hypothesis))
        });
        let has_counterpart = best.iter().all(|rival| rival.hypothesis.bad_site.is_some());
        let doubt = if best.len() > 1 {
            Some("So it does with any one of the others changed.")
        } else if may_be_folded {
            Some("A fault in what leads to it would look the same, once folded.")
        } else if best.iter().any(|rival| rival.remainder.new > 0) {
            Some("The bad side also computes values that this does not explain.")
        } else if !has_tried_all
            || !self.whole.bad_ends()
            || !self.whole.has_outputs() && !has_counterpart
        {
            Some("Other changes may do so too.")
        } else {
            None
        };
        let effect = if self.whole.bad_ends() {
            "gives the bad side's outputs in every invocation"
        } else {
            "does not end either"
        };
        let finding = format!("With only that instruction changed, the good side {effect}.");
        let evidence = Vec::from_iter([&finding[..]].into_iter().chain(doubt)).join(" ");
        let suspect = |rival: &Upheld| {
            let imitation = Imitation { module: rival.module.clone(), evidence: evidence.clone() };
            Suspect { imitation: Some(imitation), ..self.upheld_suspect(rival) }
        };
        Suspects { list: best.into_iter().map(suspect).collect(), is_decided: doubt.is_none() }
    }

    /// Whether a hypothesis only tells another one again: that an instruction's result is wrong, and
    /// that the same statement moves a wrong value from there, are one finding.
    fn repeats(&self, general: &Hypothesis, particular: &Hypothesis) -> bool {
        let (run, module) = (&self.runs.good, &self.builds.good.module);
        let (first, last) = (particular.site, general.site);
        let step = run.recording.moments(last).first();
        let only_moves = step.is_some_and(|&step| {
            matches!(role_of(run.recording, step), Role::Routing | Role::Output)
        });
        let ends_statement = |index| {
            let instruction = module.at(Site { index, ..first });
            instruction.is_none_or(|own| own.effects().has_side_effect())
        };
        general.is_general
            && only_moves
            && first.function == last.function
            && first.index < last.index
            && run.line(first) == run.line(last)
            && !(first.index..last.index).any(ends_statement)
    }

    /// A hypothesis as it was made, with the two values that suggested it.
    pub fn suspect(&self, hypothesis: &Hypothesis) -> Suspect {
        let sites = [Some(hypothesis.site), hypothesis.bad_site];
        let mut suspect = self.suspect_at(sites, hypothesis.cells, hypothesis.grounds);
        // If the instruction reads the same in both builds, its constant is what has changed.
        let (good, bad) = (self.runs.good.recording, &self.runs.bad);
        let counterpart = hypothesis.bad_site.and_then(|site| bad.recording.module.at(site));
        if counterpart == good.module.at(hypothesis.site)
            && let Some(cell) = hypothesis.cells[1]
            && bad.origin_role(cell) == Role::Constant
        {
            suspect.constant = bad.recording.site(bad.recording.moment_of(bad.origin(cell)));
        }
        suspect
    }

    fn suspect_at(
        &self,
        sites: [Option<Site>; 2],
        cells: [Option<Cell>; 2],
        grounds: Grounds,
    ) -> Suspect {
        let recordings = [self.runs.good.recording, self.runs.bad.recording];
        let mut suspect = Suspect {
            good: sites[0].map(|site| self.builds.good.original(site)),
            bad: sites[1].map(|site| self.builds.bad.original(site)),
            ..Suspect::on(grounds)
        };
        let unseen = if grounds.is_loss() { "nothing" } else { "something else" };
        let mut shown = [unseen; 2].map(str::to_owned);
        for (side, recording) in recordings.into_iter().enumerate() {
            if let Some(cell) = cells[side] {
                shown[side] = recording.value(cell).to_string();
                suspect.rounds[side] = sites[side].and_then(|site| round_of(recording, site, cell));
            }
        }
        let [expected, got] = shown;
        suspect.sighting =
            Some(WrongExecution { invocation: recordings[0].invocation.0, expected, got });
        suspect
    }

    /// For a departure that no hypothesis explains: its likeliest counterpart, or what computed an
    /// operand of that for which the bad run has a constant.
    pub fn guess_at(&self, departure: Departure, proposer: &Proposer, slice: &Slice) -> Suspect {
        let (good, bad) = (self.runs.good.recording, self.runs.bad.recording);
        let counterpart = self.runs.counterparts(departure, slice, self.builds).into_iter().next();
        if let Some(counterpart) = counterpart {
            let hypotheses = proposer.for_pair(counterpart, departure);
            let is_plain = |hypothesis: &&Hypothesis| {
                hypothesis.bad_site.is_some() || matches!(hypothesis.edit, Edit::Result(..))
            };
            if let Some(hypothesis) = hypotheses.iter().find(is_plain) {
                return self.suspect(hypothesis);
            }
        }
        let sites = [counterpart.and_then(|(step, _)| good.site(step)), bad.site(departure.moment)];
        let cells = [
            counterpart.and_then(|(step, lane)| good.cells(step).nth(lane)),
            bad.cells(departure.moment).nth(departure.lane),
        ];
        self.suspect_at(sites, cells, Grounds::WrongValue)
    }

    /// A hypothesis that holds, with the first value that it changes.
    fn upheld_suspect(&self, upheld: &Upheld) -> Suspect {
        let Upheld { hypothesis, module, .. } = upheld;
        let (good, bad) = (self.runs.good.recording, self.runs.bad.recording);
        let mut suspect = self.suspect(hypothesis);
        if hypothesis.bad_site.is_none() {
            suspect.acts_as =
                hypothesis.edit.description(&good.module, module, &Printer::new(module));
        }
        let Some((cell, got)) = upheld.first_change else { return suspect };
        let expected = good.value(cell);
        if suspect.grounds == Grounds::WrongValue && got.is_undefined() && !expected.is_undefined()
        {
            suspect.grounds = Grounds::MadeUndefined;
        }
        if suspect.grounds == Grounds::Declaration {
            let affected = good.site(good.moment_of(cell));
            suspect.first_affected = affected.map(|site| self.builds.good.original(site));
        }
        let bad_round = hypothesis.bad_site.and_then(|site| {
            let mut steps = bad.moments(site).iter();
            steps.position(|&step| bad.cells(step).any(|cell| bad.value(cell).bits == got.bits))
        });
        suspect.rounds = [round_of(good, hypothesis.site, cell), bad_round.or(suspect.rounds[1])];
        let (expected, got) = (expected.to_string(), got.to_string());
        suspect.sighting = Some(WrongExecution { invocation: good.invocation.0, expected, got });
        suspect
    }
}

/// The last execution of an instruction up to a scalar, or else its first.
fn round_of(recording: &Recording, site: Site, cell: Cell) -> Option<usize> {
    let (steps, now) = (recording.moments(site), recording.moment_of(cell));
    if steps.is_empty() {
        return None;
    }
    Some(steps.partition_point(|&step| step <= now).saturating_sub(1))
}

/// The first scalar at which a changed build parts from the good one. They share their ids, so
/// nothing has to be guessed here.
fn first_change(good: &Recording, changed: &Recording) -> Option<(Cell, Value)> {
    let own_ids = Id(good.module.header.bound);
    let results = |recording: &Recording| {
        let with_id = |step| {
            let instruction = recording.instruction(step)?;
            let id = if instruction.is(Op::BranchConditional) {
                Id::INVALID
            } else {
                instruction.result()?
            };
            Some((id, recording.cells(step)))
        };
        let steps = recording.span().filter_map(with_id);
        Vec::from_iter(steps.filter(|(id, _)| *id < own_ids))
    };
    for ((id, cells), (changed_id, changed_cells)) in
        results(good).into_iter().zip(results(changed))
    {
        if id != changed_id {
            return None;
        }
        for (cell, changed_cell) in cells.zip(changed_cells) {
            let (own, other) = (good.value(cell), changed.value(changed_cell));
            if own.bits != other.bits || own.is_undefined() != other.is_undefined() {
                return Some((cell, other));
            }
        }
    }
    None
}
