//! Tries each workaround, and narrows those that cure.

use super::hints::Hint;
use super::subjects::{Change, Subjects, as_cure};
use super::switches::Variations;
use crate::bisect::findings::Bug;
use crate::bisect::guilty::{Grounds, GuiltyInstruction};
use crate::bisect::progress::Phase;
use crate::bisect::remedies::Cure;
use crate::bisect::scheduler;
use crate::bisect::verdicts::Certainty;
use crate::ir::DriverSettings;
use crate::ir::spirv::Op;
use crate::judge::{Judge, JudgeOptions, Reliability, Result, Symptom};
use crate::passes::workarounds::{Target, Workaround};
use crate::search::{Needed, Question, Reduction, Verdict};
use crate::session::{Step, Validator, WorkaroundStep};

/// So many runs of the judge are enough for a hunt. What would only add detail stops short of it.
const RUN_BUDGET: usize = 27;
/// A cure that needs more shaders than this, or more places in one, is not narrowed further.
const MOST_SHADERS: usize = 4;
const MOST_PLACES: usize = 2;

/// What the shaders run on, as far as that is known.
pub struct Platform<'a> {
    /// A device's name or a test command.
    pub compiler: String,
    /// Those that reach the driver through this judge.
    pub driver_settings: Vec<DriverSettings>,
    /// The judge under other options.
    pub judge_for: &'a (dyn Fn(&JudgeOptions) -> Result<std::sync::Arc<dyn Judge>> + Sync),
}

struct Search<'a> {
    subjects: &'a Subjects<'a>,
    bug: &'a Bug,
    hints: &'a [Hint],
    /// Those of the judge's runs that came before.
    earlier_runs: usize,
}

/// Records what it finds in the hunt's remedies. `explain` gives the hints for a shader that has
/// been cured, where there were none for it at the start.
pub fn seek(
    subjects: &Subjects,
    bug: &Bug,
    platform: &Platform,
    hints: &[Hint],
    explain: &dyn Fn(usize) -> Result<Vec<Hint>>,
) -> Result<()> {
    let context = subjects.context;
    context.remedies.lock().failure = Some(bug.failure.clone());
    if bug.failure.symptom == Symptom::Hang {
        subjects.time_limit.expect_hangs();
    }
    let search = Search { subjects, bug, hints, earlier_runs: context.verdicts.counts().runs };
    let mut steps = Vec::from_iter(Workaround::ALL.map(Step::everywhere));
    steps.extend(platform.driver_settings.iter().copied().map(Step::Driver));
    // Each probe then needs a person, a whole timeout, or the reset of a GPU.
    let is_costly =
        subjects.judge.reliability() == Reliability::Person || bug.failure.symptom == Symptom::Hang;
    context.progress.enter(Phase::Workaround, steps.len());
    let mut found = Vec::from_iter(search.follow_hints()?);
    if is_costly && found.is_empty() && !search.is_cured_by_all(&steps)? {
        return Ok(());
    }
    for (position, step) in steps.iter().enumerate() {
        context.progress.enter(Phase::Workaround, steps.len() - position);
        if (found.is_empty() || !is_costly) && found.iter().all(|it| it.step != *step) {
            found.extend(search.attempt(step, found.first())?);
        }
    }
    if !is_costly && found.iter().all(|it| it.fault.is_none()) {
        let observe = |options: &JudgeOptions, certainty| {
            subjects.observe(&*(platform.judge_for)(options)?, &[], certainty)
        };
        Variations { context, bug, observe: &observe }.try_known_switches(&platform.compiler)?;
    }
    // A bug that comes and goes would be cured by anything.
    if !found.is_empty() && !is_costly && (found.len() > 2 || search.can_spare(4)) {
        subjects.observe(&*subjects.judge, &[], Certainty::Final)?;
    }
    let mut cures = Vec::new();
    for (position, mut cure) in found.into_iter().enumerate() {
        if position > 0 && search.can_spare(8) {
            search.narrow_places(&mut cure)?;
        }
        if position > 0 && search.can_spare(2) {
            search.confirm(&mut cure)?;
        }
        if cure.fault.is_none() {
            let hints = explain(cure.changes[0].0)?;
            search.explain(&mut cure, &hints)?;
        }
        cures.extend(search.finish(cure)?);
    }
    cures.sort_by_key(|cure| cure.fault.is_none());
    context.remedies.lock().cures = cures;
    Ok(())
}

/// A cure while it is being narrowed.
struct Found {
    step: Step,
    changes: Vec<Change>,
    /// In the first of the shaders: the targets, and the position of one that is needed.
    places: Option<(Vec<Target>, usize)>,
    fault: Option<String>,
    is_confirmed: bool,
}

impl Found {
    fn new(step: Step, changes: Vec<Change>) -> Self {
        Self { step, changes, places: None, fault: None, is_confirmed: false }
    }

    fn kind(&self) -> Option<Workaround> {
        if let Step::Workaround(WorkaroundStep { kind, .. }) = self.step {
            Some(kind)
        } else {
            None
        }
    }
}

fn step_at(kind: Workaround, targets: &[Target]) -> Step {
    Step::Workaround(WorkaroundStep {
        kind,
        functions: Vec::new(),
        ids: targets.iter().map(|it| it.name).collect(),
    })
}

impl Search<'_> {
    fn can_spare(&self, runs: usize) -> bool {
        self.subjects.context.verdicts.counts().runs - self.earlier_runs + runs <= RUN_BUDGET
    }

    fn verdict(&self, changes: &[Change]) -> Result<Verdict> {
        if changes.is_empty() {
            return Ok(Verdict::Good);
        }
        Ok(as_cure(
            self.bug,
            &self.subjects.observe(&*self.subjects.judge, changes, Certainty::Provisional)?,
        ))
    }

    fn cures(&self, changes: &[Change]) -> Result<bool> {
        Ok(self.verdict(changes)? == Verdict::Bad)
    }

    fn reduce(
        &self,
        search: Reduction,
        changes: impl Fn(&[usize]) -> Result<Vec<Change>> + Sync,
    ) -> Result<Needed> {
        let context = self.subjects.context;
        let show =
            |question: &Question<_>| context.progress.enter(Phase::Workaround, question.remaining);
        scheduler::run(search, context.jobs(), show, |items: &Vec<usize>| {
            self.verdict(&changes(items)?)
        })
    }

    fn everyone(&self) -> Vec<usize> {
        (0..self.subjects.list.len()).collect()
    }

    /// Flushing NaNs can break a shader that is sound, and sizes exclude each other.
    fn is_cured_by_all(&self, steps: &[Step]) -> Result<bool> {
        let is_harmless = |step: &&Step| match step {
            Step::Driver(settings) => settings.subgroup_size.is_none(),
            _ => **step != Step::everywhere(Workaround::FlushNans),
        };
        self.cures(&self.subjects.all_changed(
            &self.everyone(),
            &Vec::from_iter(steps.iter().filter(is_harmless).cloned()),
        )?)
    }

    fn subject_of(&self, hint: &Hint) -> Option<usize> {
        self.subjects.list.iter().position(|subject| subject.hash == hint.shader)
    }

    /// Tries each of the interpreter's first suggestions, at its own place alone.
    fn follow_hints(&self) -> Result<Option<Found>> {
        const MOST_HINTS: usize = 3;
        let suggestions =
            self.hints.iter().filter_map(|it| Some((it, it.workaround?, self.subject_of(it)?)));
        let mut tried = 0;
        for (hint, kind, subject) in suggestions {
            let module = self.subjects.list[subject].module.module()?;
            let targets = hint.select(&module, &kind.targets(&module));
            if targets.is_empty() || tried == MOST_HINTS {
                continue;
            }
            tried += 1;
            let changes =
                Vec::from_iter(self.subjects.changed(subject, &[step_at(kind, &targets)])?);
            if self.cures(&changes)? {
                let mut found = Found::new(Step::everywhere(kind), changes);
                found.places = Some((targets, 0));
                return self.complete(found).map(Some);
            }
        }
        Ok(None)
    }

    /// Once one cure is known, the others are tried only on its shaders.
    fn attempt(&self, step: &Step, first: Option<&Found>) -> Result<Option<Found>> {
        let subjects =
            first.map_or_else(|| self.everyone(), |it| it.changes.iter().map(|it| it.0).collect());
        let changes = self.subjects.all_changed(&subjects, std::slice::from_ref(step))?;
        if !self.cures(&changes)? {
            return Ok(None);
        }
        let mut found = Found::new(step.clone(), changes);
        if first.is_some() {
            return Ok(Some(found));
        }
        self.narrow_shaders(&mut found)?;
        self.complete(found).map(Some)
    }

    fn complete(&self, mut found: Found) -> Result<Found> {
        self.narrow_places(&mut found)?;
        self.confirm(&mut found)?;
        self.explain(&mut found, self.hints)?;
        self.subjects.context.progress.announce(&format!("cured by {}", found.step));
        Ok(found)
    }

    fn narrow_shaders(&self, found: &mut Found) -> Result<()> {
        let is_hinted =
            |change: &&Change| self.hints.iter().any(|it| self.subject_of(it) == Some(change.0));
        let hinted = Vec::from_iter(found.changes.iter().filter(is_hinted).cloned());
        if self.cures(&hinted)? {
            found.changes = hinted;
        }
        let chosen =
            |items: &[usize]| Vec::from_iter(items.iter().map(|&it| found.changes[it].clone()));
        let needed = self
            .reduce(Reduction::of(found.changes.len(), MOST_SHADERS), |items| Ok(chosen(items)))?;
        found.changes = chosen(&needed.items);
        Ok(())
    }

    /// In the first shader. Any others keep the workaround everywhere.
    fn narrow_places(&self, found: &mut Found) -> Result<()> {
        let (Some(kind), Some(((subject, _), others))) =
            (found.kind(), found.changes.split_first())
        else {
            return Ok(());
        };
        let module = self.subjects.list[*subject].module.module()?;
        let targets = match found.places.take() {
            Some((targets, _)) => targets,
            None => kind.targets(&module),
        };
        let chosen = |items: &[usize]| Vec::from_iter(items.iter().map(|&it| targets[it]));
        let changes = |items: &[usize]| {
            if items.is_empty() {
                return Ok(Vec::new());
            }
            let own = self.subjects.changed(*subject, &[step_at(kind, &chosen(items))])?;
            Ok(own.into_iter().chain(others.iter().cloned()).collect())
        };
        let needed = self.reduce(Reduction::of(targets.len(), MOST_PLACES), changes)?;
        let places = chosen(&needed.items);
        let shown = if needed.is_minimal {
            // An operation says more than the variable or the phi that carries its result.
            let is_operation = |place: &Target| {
                let own = module.at(place.site).filter(|it| !it.is(Op::Phi));
                own.and_then(|it| it.result()) == Some(place.name.id)
            };
            places.iter().position(is_operation).unwrap_or(0)
        } else {
            // Of a set that may hold more than it needs, only the last is known to be needed.
            places.len() - 1
        };
        found.changes = changes(&needed.items)?;
        found.places = Some((places, shown));
        Ok(())
    }

    fn confirm(&self, found: &mut Found) -> Result<()> {
        self.subjects.observe(&*self.subjects.judge, &found.changes, Certainty::Confirmed)?;
        found.is_confirmed = true;
        Ok(())
    }

    fn explain(&self, found: &mut Found, hints: &[Hint]) -> Result<()> {
        let (subject, kind) = (found.changes[0].0, found.kind());
        let Some((targets, shown)) = &mut found.places else { return Ok(()) };
        let module = self.subjects.list[subject].module.module()?;
        for hint in
            hints.iter().filter(|it| it.workaround == kind && self.subject_of(it) == Some(subject))
        {
            if let Some((there, fault)) =
                hint.select(&module, targets).first().zip(hint.fault.as_ref())
            {
                *shown = targets.iter().position(|target| target == there).unwrap_or(*shown);
                if let Some(site) = hint.faulty_use_of(&module, there) {
                    targets[*shown].site = site;
                }
                found.fault = Some(fault.clone());
                break;
            }
        }
        Ok(())
    }

    /// A driver may do anything with an invalid module, so one of those is no cure.
    fn finish(&self, found: Found) -> Result<Option<Cure>> {
        let (mut shaders, mut place) = (Vec::new(), None);
        for (position, (subject, content)) in found.changes.iter().enumerate() {
            let subject = &self.subjects.list[*subject];
            let (module, mut step) = (subject.module.module()?, found.step.clone());
            if position < MOST_SHADERS
                && Validator::new(&module, self.subjects.context.tools.clone())
                    .regression(&content.module()?)
                    .is_some()
            {
                return Ok(None);
            }
            if let (0, Some(kind), Some((targets, shown))) = (position, found.kind(), &found.places)
            {
                step = step_at(kind, targets);
                place = GuiltyInstruction::at(&module, targets[*shown].site, Grounds::Undefined)
                    .map(|it| (it, targets.len()));
            }
            shaders.push((subject.hash, [&subject.steps[..], &[step]].concat()));
        }
        let files = found
            .changes
            .iter()
            .map(|it| self.subjects.list[it.0].file.display().to_string())
            .collect();
        let Found { step, fault, is_confirmed, .. } = found;
        Ok(Some(Cure {
            step,
            shaders,
            files,
            is_among_others: self.subjects.is_folder(),
            place,
            fault,
            is_confirmed,
        }))
    }
}
