//! For a judge that shows no values: mixes the two sides, by functions and then by hunks.

use crate::bisect::findings::{Bug, Findings};
use crate::bisect::guilty::MOST_INSTRUCTIONS;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::blame::{Builds, Mixer, Suspect, Suspects};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdSet, Instruction, Module};
use crate::judge::Result;
use crate::passes::name_list;
use crate::search::{Boundary, Reduction, Verdict};
use crate::session::Step;

/// A bug that needs changes in more functions than this is not worth more probes.
const MOST_FUNCTIONS: usize = 3;

/// `hints` come from the interpreter, on inputs that the judge may not have. They are tried first,
/// and stand as undecided if the judge has nothing to say.
pub fn search(
    prober: &Prober,
    findings: &mut Findings,
    builds: &Builds,
    hints: Suspects,
) -> Result<Suspects> {
    let mixer = Mixer::new(builds);
    let mixing = Mixing { prober, bug: &findings.bug, changed: mixer.changed_functions(), mixer };
    let evidence = &mut findings.commentary.evidence;
    if let Some(hint) = hints.list.first() {
        if let Some(imitation) = &hint.imitation
            && mixing.is_confirmed(Some(imitation.module.clone()), Verdict::Bad)?
        {
            evidence.push("The judge objects to the good side with that one change.".to_owned());
            return Ok(hints);
        }
        if let Some((function, hunk)) = mixing.hunk_of(hint)
            && let Some(proof) = mixing.prove(&[], function, hunk)?
        {
            let is_alone = mixing.suspects(function, hunk).len() == 1;
            if is_alone || hints.is_decided {
                evidence.push(proof);
                return Ok(Suspects { list: vec![hint.clone()], is_decided: true });
            }
            return Ok(hints);
        }
    }
    let unproven = Suspects { is_decided: false, ..hints.clone() };
    let Some(functions) = mixing.guilty_functions()? else { return Ok(unproven) };
    let Some((&function, others)) = functions.split_last() else { return Ok(unproven) };
    if mixing.changed.len() > 1 {
        let names = name_list(&builds.good, &functions);
        evidence.push(format!("With only {names} taken from the bad side, the bug shows."));
    }
    let Some(hunk) = mixing.first_bad_hunk(others, function)? else { return Ok(unproven) };
    if let Some(load) = mixing.first_bad_hoist(others, function, hunk)? {
        let proof = "With loads moved up one after another, the bug comes with that one.";
        evidence.push(proof.to_owned());
        return Ok(Suspects { list: vec![load], is_decided: true });
    }
    let proof = mixing.prove(others, function, hunk)?;
    if let Some(hint) =
        hints.list.iter().find(|hint| mixing.hunk_of(hint) == Some((function, hunk)))
    {
        let is_decided = proof.is_some() && mixing.suspects(function, hunk).len() == 1;
        evidence.extend(proof);
        return Ok(Suspects { list: vec![hint.clone()], is_decided });
    }
    let mut list = mixing.suspects(function, hunk);
    let is_decided = proof.is_some() && list.len() == 1;
    // In a reshaped loop, a value with new operands says the most. A few of many would mislead.
    if list.len() > MOST_INSTRUCTIONS {
        let is_value = |it: &Instruction| it.result_type().is_some() && !it.is(Op::Phi);
        list.retain(|it| {
            it.bad.and(it.good).and_then(|site| builds.good.at(site)).is_some_and(is_value)
        });
    }
    // Values that were seen to go wrong say more than a list of changes that is not decided.
    let is_no_better = !is_decided
        && hints.list.iter().any(|hint| hint.sighting.is_some())
        && findings.guide.is_none();
    if is_no_better || !(1..=MOST_INSTRUCTIONS).contains(&list.len()) {
        return Ok(unproven);
    }
    evidence.extend(proof);
    Ok(Suspects { list, is_decided })
}

struct Mixing<'a> {
    prober: &'a Prober<'a>,
    bug: &'a Bug,
    mixer: Mixer<'a>,
    changed: Vec<Id>,
}

impl Mixing<'_> {
    fn observe(&self, module: Option<Module>, certainty: Certainty) -> Result<Verdict> {
        let Some(module) = module else { return Ok(Verdict::Skip) };
        let probe = Probe::new(&[], &[Step::Replace(self.prober.keep(&module)?)]);
        Ok(self.bug.verdict(&self.prober.observe_for(&probe, self.bug, certainty)?))
    }

    /// Whether a module gets some verdict. If so, the answer rests on it, so it is judged again.
    fn is_confirmed(&self, module: Option<Module>, expected: Verdict) -> Result<bool> {
        Ok(self.observe(module.clone(), Certainty::Provisional)? == expected
            && self.observe(module, Certainty::Final)? == expected)
    }

    /// The good side with `whole` functions of the bad one, and some hunks of another.
    fn mixture(
        &self,
        whole: &[Id],
        function: Id,
        is_bad: impl Fn(usize) -> bool,
    ) -> Option<Module> {
        let code = self.mixer.hunks(function)?.mixed(is_bad);
        self.mixer.module(&[whole, &[function]].concat(), Some(code))
    }

    fn guilty_functions(&self) -> Result<Option<Vec<Id>>> {
        let ids = |items: &[usize]| Vec::from_iter(items.iter().map(|&item| self.changed[item]));
        let judge = |items: &Vec<usize>| match ids(items)[..] {
            [] => Ok(Verdict::Good),
            ref functions => {
                self.observe(self.mixer.module(functions, None), Certainty::Provisional)
            }
        };
        if judge(&Vec::from_iter(0..self.changed.len()))? != Verdict::Bad {
            return Ok(None);
        }
        let search = Reduction::of(self.changed.len(), MOST_FUNCTIONS);
        let found = self.prober.search(Phase::Instruction, search, |_| {}, judge)?;
        Ok(found.is_minimal.then(|| ids(&found.items)))
    }

    fn first_bad_hunk(&self, whole: &[Id], function: Id) -> Result<Option<usize>> {
        let length = self.mixer.hunks(function).map_or(0, |hunks| hunks.count());
        let judge = |&count: &usize| {
            self.observe(self.mixture(whole, function, |it| it < count), Certainty::Provisional)
        };
        if length == 0 {
            return Ok(None);
        }
        let bracket = self.prober.search(Phase::Instruction, Boundary { length }, |_| {}, judge)?;
        Ok((bracket.good + 1 == bracket.bad).then_some(bracket.good))
    }

    /// Loads that were hoisted with a common user form one hunk, too large to be an answer.
    fn first_bad_hoist(&self, whole: &[Id], function: Id, hunk: usize) -> Result<Option<Suspect>> {
        let Some(hunks) = self.mixer.hunks(function) else { return Ok(None) };
        let (hoisted, changes) = (hunks.hoisted(hunk), hunks.changes(hunk).count());
        let loads = Vec::from_iter((0..hoisted.len()).filter(|&at| hoisted[at].0.is(Op::Load)));
        if loads.is_empty() || changes <= MOST_INSTRUCTIONS || changes != 2 * hoisted.len() {
            return Ok(None);
        }
        let mixture = |count: usize| {
            let rest = &hoisted[loads.get(count).copied().unwrap_or(hoisted.len())..];
            let kept: IdSet = rest.iter().filter_map(|(it, _)| it.result()).collect();
            let code = hunks.mixed_except(|it| it <= hunk, &kept);
            self.mixer.module(&[whole, &[function]].concat(), Some(code))
        };
        let judge = |&count: &usize| self.observe(mixture(count), Certainty::Provisional);
        let search = Boundary { length: loads.len() };
        let bracket = self.prober.search(Phase::Instruction, search, |_| {}, judge)?;
        if bracket.good + 1 != bracket.bad {
            return Ok(None);
        }
        // The search takes its two ends on trust.
        let is_proven = self.observe(mixture(bracket.bad), Certainty::Confirmed)? == Verdict::Bad
            && judge(&bracket.good)? == Verdict::Good;
        Ok(is_proven.then(|| self.mixer.suspect(function, hoisted[loads[bracket.good]].1)))
    }

    /// Shows that a hunk brings the bug by itself, or that the bad side is sound without it.
    fn prove(&self, whole: &[Id], function: Id, hunk: usize) -> Result<Option<String>> {
        let others = Vec::from_iter(self.changed.iter().copied().filter(|&id| id != function));
        // A store that is taken away by itself may be missed by loads that the pass took away too.
        let only_removes = self.suspects(function, hunk).iter().all(|it| it.bad.is_none());
        let alone =
            if !only_removes { self.mixture(whole, function, |it| it == hunk) } else { None };
        let trials = [
            (alone, Verdict::Bad, "Making only that change to the good side brings the bug."),
            (
                self.mixture(&others, function, |it| it != hunk),
                Verdict::Good,
                "Undoing only that change cures the bad side.",
            ),
        ];
        for (module, expected, proof) in trials {
            if self.is_confirmed(module, expected)? {
                return Ok(Some(proof.to_owned()));
            }
        }
        Ok(None)
    }

    /// Instructions that both sides have come first: the others tend to be their operands.
    fn suspects(&self, function: Id, hunk: usize) -> Vec<Suspect> {
        let changes = self.mixer.hunks(function).map(|hunks| Vec::from_iter(hunks.changes(hunk)));
        let suspect = |change| self.mixer.suspect(function, change);
        let mut list = Vec::from_iter(changes.into_iter().flatten().map(suspect));
        list.sort_by_key(|it| (it.good.is_none(), it.bad.is_none()));
        list
    }

    fn hunk_of(&self, hint: &Suspect) -> Option<(Id, usize)> {
        self.changed.iter().find_map(|&function| {
            let hunks = self.mixer.hunks(function)?;
            let is_hinted = |[good, bad]: [_; 2]| {
                good == hint.good && hint.good.is_some() || bad == hint.bad && hint.bad.is_some()
            };
            let hunk = hunks.find(|change| is_hinted(self.mixer.sites(function, change)))?;
            Some((function, hunk))
        })
    }
}
