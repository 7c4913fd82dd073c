//! Makes the knockouts, and works out which instructions they leave under suspicion.

use rustc_hash::FxHashSet;

use super::knockout::{Knockout, kept_alive, with_removals, without_uses};
use crate::bisect::findings::Bug;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::ir::{Id, Module, Site};
use crate::judge::{JudgeError, Observation, Result};
use crate::reduce::Counterparts;
use crate::search::Verdict;
use crate::session::{CodeEdit, Spared, Step};

/// The search settles for what it has after this many modules have been judged.
pub const MOST_TRIALS: usize = 60;
/// Up to this many removals are tried one by one. In a reduced module nearly all of them matter, so
/// halving the list would only cost more.
const FEW: usize = 8;

/// Sites in the user's own module.
type Sites = FxHashSet<Site>;

/// An instruction without which the bug does not show.
pub struct Necessary {
    /// In the user's own module.
    pub site: Site,
    pub knockout: Knockout,
    /// The module with that knockout made.
    pub cured: Module,
    /// The instructions that the knockout leaves dead or unreachable.
    taken_along: Sites,
    /// Whether it is a value that shows the bug with nothing else using it.
    pub suffices: bool,
}

impl Necessary {
    /// Whether it is a value that may be no more than an operand of the guilty instruction.
    fn may_only_feed(&self) -> bool {
        matches!(self.knockout, Knockout::Value(_)) && !self.suffices
    }
}

pub struct Answer {
    /// Likeliest first.
    pub suspects: Vec<Necessary>,
    pub is_decided: bool,
    /// Whether every instruction was tried.
    pub is_complete: bool,
}

impl Answer {
    pub fn has_more_than_operands(&self) -> bool {
        self.suspects.iter().any(|suspect| !suspect.may_only_feed())
    }
}

/// Asks the judge about edited modules.
pub struct KnockoutTrials<'a> {
    pub prober: &'a Prober<'a>,
    pub bug: &'a Bug,
    pub pipeline: &'a [Step],
}

impl KnockoutTrials<'_> {
    pub fn verdict(&self, module: &Module, certainty: Certainty) -> Result<Verdict> {
        let probe = Probe::new(&[Step::Replace(self.prober.keep(module)?)], self.pipeline);
        match self.prober.observe_for(&probe, self.bug, certainty) {
            // A shader that writes nothing, or never ends, is not cured.
            Ok(Observation::Empty(_)) | Err(JudgeError::Unfit(_)) => Ok(Verdict::Skip),
            seen => Ok(self.bug.verdict(&seen?)),
        }
    }
}

/// Whether the bug goes when the instruction at a site of `module` is removed.
pub fn cures(
    prober: &Prober,
    bug: &Bug,
    pipeline: &[Step],
    module: &Module,
    site: Site,
) -> Result<bool> {
    let knockouts = Knockout::all(module);
    let removal = knockouts.iter().find(|(at, knockout)| *at == site && knockout.is_removal());
    let Some(cured) = removal.and_then(|(_, removal)| with_removals(module, &[removal])) else {
        return Ok(false);
    };
    let trials = KnockoutTrials { prober, bug, pipeline };
    Ok(trials.verdict(&cured, Certainty::Provisional)? == Verdict::Good
        && trials.verdict(&cured, Certainty::Confirmed)? == Verdict::Good)
}

pub struct Search<'a> {
    trials: &'a KnockoutTrials<'a>,
    counterparts: &'a Counterparts<'a>,
    /// It shows the bug.
    module: &'a Module,
    /// Removals that leave the bug. Later ones are made on top of them, so that of several
    /// instructions that could each bring the bug, the last one left is seen to be necessary.
    harmless: Vec<Knockout>,
    necessary: Vec<Necessary>,
    /// Values that only feed the guilty instruction, and the code that computes them.
    feeders: Sites,
    /// Once a value suffices, the code that it needs. All else is innocent.
    in_question: Option<Sites>,
    /// Instructions whose removal could not be judged.
    untested: Sites,
    trial_count: usize,
    is_complete: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        trials: &'a KnockoutTrials,
        counterparts: &'a Counterparts,
        module: &'a Module,
    ) -> Self {
        Self {
            trials,
            counterparts,
            module,
            harmless: Vec::new(),
            necessary: Vec::new(),
            feeders: Sites::default(),
            in_question: None,
            untested: Sites::default(),
            trial_count: 0,
            is_complete: true,
        }
    }

    /// Tries the instructions whose sites in the user's module are in scope.
    pub fn run(mut self, is_in_scope: impl Fn(Site) -> bool) -> Result<Answer> {
        let originals = self.counterparts.of(self.module);
        let (mut removals, mut control) = (Vec::new(), Vec::new());
        for (site, knockout) in Knockout::all(self.module) {
            let Some(&original) = originals.get(&site).filter(|original| is_in_scope(**original))
            else {
                continue;
            };
            let list = if knockout.is_removal() { &mut removals } else { &mut control };
            list.push((original, knockout));
        }
        // Hints and exits are few and precise, so they come before the probes can run out.
        let is_precise =
            |knockout: &Knockout| matches!(knockout, Knockout::Hints(_) | Knockout::Exit(_));
        let (precise, coarse): (Vec<_>, Vec<_>) =
            control.into_iter().partition(|(_, knockout)| is_precise(knockout));
        for (site, knockout) in precise {
            self.try_control(site, knockout)?;
        }
        // Users come first, since a value that only feeds another clears all that it is made from.
        removals.reverse();
        self.try_removals(&removals)?;
        for (site, knockout) in coarse {
            if !self.feeders.contains(&site) {
                self.try_control(site, knockout)?;
            }
        }
        Ok(self.answer())
    }

    fn verdict(&mut self, module: Option<&Module>) -> Result<Verdict> {
        let Some(module) = module else { return Ok(Verdict::Skip) };
        if self.trial_count == MOST_TRIALS {
            self.is_complete = false;
            return Ok(Verdict::Skip);
        }
        self.trial_count += 1;
        self.trials.prober.context.progress.enter(Phase::Knockouts, 4);
        self.trials.verdict(module, Certainty::Provisional)
    }

    /// The code that is live in a module, or that `kept` needs.
    fn live_in(&self, module: &Module, kept: Option<Id>) -> Sites {
        let tidy = CodeEdit::Tidy(Spared { keeps_interface: true, keep: Vec::from_iter(kept) });
        let tidied = tidy.edited(module).unwrap_or_else(|_| module.clone());
        self.counterparts.of(&tidied).into_values().collect()
    }

    fn is_cleared(&self, site: Site) -> bool {
        self.in_question.as_ref().is_some_and(|sites| !sites.contains(&site))
    }

    /// The module with the harmless removals, and some more.
    fn removing(&self, more: &[(Site, Knockout)]) -> Option<Module> {
        let more = more.iter().map(|(_, removal)| removal);
        with_removals(self.module, &Vec::from_iter(self.harmless.iter().chain(more)))
    }

    fn try_removals(&mut self, removals: &[(Site, Knockout)]) -> Result<()> {
        let mut open = removals.to_vec();
        open.retain(|(site, _)| !self.feeders.contains(site) && !self.is_cleared(*site));
        if open.is_empty() || !self.is_complete {
            return Ok(());
        }
        if (2..=FEW).contains(&open.len()) {
            return open.chunks(1).try_for_each(|single| self.try_removals(single));
        }
        let edited = self.removing(&open);
        match (self.verdict(edited.as_ref())?, edited, &open[..]) {
            (Verdict::Bad, ..) => {
                self.harmless.extend(open.into_iter().map(|(_, removal)| removal))
            }
            (Verdict::Good, Some(cured), [(site, removal)]) => {
                self.examine(*site, removal, cured)?
            }
            (_, _, [(site, _)]) => _ = self.untested.insert(*site),
            _ => {
                let (later, earlier) = open.split_at(open.len() / 2);
                self.try_removals(later)?;
                self.try_removals(earlier)?;
            }
        }
        Ok(())
    }

    /// Records a removal that cures, unless it is of a value that only feeds another instruction.
    fn examine(&mut self, site: Site, removal: &Knockout, cured: Module) -> Result<()> {
        let Some(before) = self.removing(&[]) else { return Ok(()) };
        let (live, live_without) = (self.live_in(&before, None), self.live_in(&cured, None));
        let mut taken_along = &live - &live_without;
        let mut suffices = false;
        if let Knockout::Value(id) = *removal
            && let Some(unused) = without_uses(&before, [id].into_iter())
        {
            let alone = kept_alive(&unused, id, self.trials.bug.judge.is_none());
            let needed = self.live_in(&unused, Some(id));
            // A tool may trip over dead code, so a value that is dead takes its operands along too.
            taken_along.extend(&needed - &live_without);
            match self.verdict(Some(alone.as_ref().unwrap_or(&unused)))? {
                Verdict::Bad => {
                    suffices = true;
                    // Dead code can be what a bug needs, so what was dead before stays in question.
                    let all = self.counterparts.of(&before).into_values();
                    let remains = |site: &Site| needed.contains(site) || !live.contains(site);
                    self.in_question = Some(all.filter(remains).collect());
                }
                Verdict::Good if alone.is_some() => {
                    self.feeders.extend(&needed - &live_without);
                    return Ok(());
                }
                Verdict::Good | Verdict::Skip => {}
            }
        }
        self.necessary.push(Necessary {
            site,
            knockout: removal.clone(),
            cured,
            taken_along,
            suffices,
        });
        Ok(())
    }

    fn try_control(&mut self, site: Site, knockout: Knockout) -> Result<()> {
        let is_known = self.necessary.iter().any(|known| known.site == site);
        if is_known || self.is_cleared(site) || !self.is_complete {
            return Ok(());
        }
        let live = self.live_in(self.module, None);
        let mut taken_along = Sites::default();
        let mut cure = None;
        for edit in knockout.control_edits() {
            let Ok(edited) = edit.edited(self.module) else { continue };
            match self.verdict(Some(&edited))? {
                Verdict::Bad => return Ok(()),
                Verdict::Good => cure = Some(edited.clone()),
                Verdict::Skip => {}
            }
            taken_along.extend(&live - &self.live_in(&edited, None));
        }
        if let Some(cured) = cure {
            self.necessary.push(Necessary { site, knockout, cured, taken_along, suffices: false });
        }
        Ok(())
    }

    fn answer(mut self) -> Answer {
        let mut necessary = std::mem::take(&mut self.necessary);
        necessary.retain(|suspect| !self.is_cleared(suspect.site));
        // A knockout that takes another suspect along says less than that one's own does.
        let only_carries = |suspect: &Necessary| {
            necessary.iter().any(|other| {
                // A loop or a branch before a value that suffices may only keep its operands from
                // being constants.
                let is_coarse = matches!(other.knockout, Knockout::Loop(_) | Knockout::Branch(..));
                other.site != suspect.site
                    && !(suspect.suffices && is_coarse)
                    && !other.may_only_feed()
                    && suspect.taken_along.contains(&other.site)
                    && !other.taken_along.contains(&suspect.site)
            })
        };
        let carriers: Vec<bool> = necessary.iter().map(only_carries).collect();
        let mut suspects = Vec::new();
        for (suspect, is_carrier) in necessary.into_iter().zip(carriers) {
            if !is_carrier {
                suspects.push(suspect);
            }
        }
        // What a value that suffices takes along has been cleared, so it counts as itself alone.
        suspects.sort_by_key(|suspect| {
            (suspect.may_only_feed(), if suspect.suffices { 1 } else { suspect.taken_along.len() })
        });
        let is_decided = match &suspects[..] {
            // The bug may have gone with an instruction that could not be tried by itself.
            [only] if !only.taken_along.is_disjoint(&self.untested) => false,
            [only] if self.is_complete => match only.knockout {
                Knockout::Value(_) => only.suffices,
                // The bug may lie in a value that shows it only when that statement uses it.
                Knockout::Statement(_) => only.taken_along.is_disjoint(&self.feeders),
                _ => true,
            },
            _ => false,
        };
        Answer { suspects, is_decided, is_complete: self.is_complete }
    }
}
