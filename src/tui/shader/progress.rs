//! What is known about each step, and which job finds out more.
//!
//! Nothing is queued. After every event [`Progress::schedule`] starts the most useful job of each
//! kind, so work that scrolling or an edit has made pointless is never begun.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chain::{Chain, SceneKey, StepsKey};
use super::engine::{Counts, Effect, Engine, StepOutput};
use super::scene::Scene;
use crate::session::{StepError, Validity};
use crate::tui::jobs::{Jobs, Waker};

/// Jobs for steps that have since been edited away run on, but only so many.
const MOST_TASKS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum JobQueue {
    Survey,
    Scene,
    /// A scene beyond the surveyed steps. It may hang, so it must not hold up the others.
    Ahead,
    Check,
    Run,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Task {
    queue: JobQueue,
    count: usize,
    key: StepsKey,
}

enum TaskResult {
    Counts(Result<Counts, StepError>),
    Scene(Option<Arc<Scene>>),
    Validity(Validity),
    Run(u64, SceneKey, Box<StepOutput>),
}

/// What the screen needs now.
pub struct Demand {
    pub scene_key: SceneKey,
    pub shows_output: bool,
    /// The counts in sight in the step list.
    pub visible: Range<usize>,
}

pub struct Progress {
    pub engine: Arc<Engine>,
    pub chain: Arc<Chain>,
    pub scene: Option<Arc<Scene>>,
    pub run: Option<(SceneKey, Box<StepOutput>)>,
    counts: FxHashMap<StepsKey, Result<Counts, StepError>>,
    validities: FxHashMap<StepsKey, Validity>,
    effects: FxHashMap<StepsKey, Effect>,
    /// For each count that is known to succeed, the last count up to it that changed the module.
    sources: Vec<usize>,
    /// Scenes that failed. The survey finds the step to blame.
    failed_scenes: Vec<Task>,
    /// Steps to run on Vulkan even when the output is not shown.
    to_run: FxHashSet<StepsKey>,
    /// How often the inputs have changed.
    inputs: u64,
    tasks: Vec<Task>,
    jobs: Jobs<(Task, TaskResult)>,
}

impl Progress {
    pub fn new(engine: Engine, chain: Chain, waker: &Waker) -> Self {
        Self {
            engine: Arc::new(engine),
            chain: Arc::new(chain),
            scene: None,
            run: None,
            counts: FxHashMap::default(),
            validities: FxHashMap::default(),
            effects: FxHashMap::default(),
            sources: vec![0],
            failed_scenes: Vec::new(),
            to_run: FxHashSet::default(),
            inputs: 0,
            tasks: Vec::new(),
            jobs: Jobs::new(waker),
        }
    }

    pub fn follow(&mut self, chain: Chain) {
        self.chain = Arc::new(chain);
        self.sources.truncate(1);
        self.extend_sources();
    }

    /// Takes an engine that differs only in its inputs.
    pub fn change_inputs(&mut self, engine: Arc<Engine>) {
        (self.engine, self.run, self.inputs) = (engine, None, self.inputs + 1);
        self.effects.clear();
    }

    fn extend_sources(&mut self) {
        while let Some(Ok(counts)) = self.counts(self.sources.len()) {
            let count = self.sources.len();
            self.sources.push(if counts.is_changed { count } else { self.sources[count - 1] });
        }
    }

    /// How many steps are known to succeed.
    fn surveyed(&self) -> usize {
        self.sources.len() - 1
    }

    /// How many steps may succeed: those before the first that failed or is not allowed.
    pub fn reach(&self) -> usize {
        let has_failed = matches!(self.counts(self.surveyed() + 1), Some(Err(_)));
        if has_failed { self.surveyed() } else { self.chain.allowed }
    }

    pub fn counts(&self, count: usize) -> Option<&Result<Counts, StepError>> {
        if count <= self.chain.allowed {
            self.counts.get(self.chain.keys.get(count)?)
        } else {
            None
        }
    }

    /// A step that changed nothing is as valid as the one before it.
    pub fn validity(&self, count: usize) -> Option<&Validity> {
        self.validities.get(&self.chain.keys[*self.sources.get(count)?])
    }

    pub fn effect(&self, count: usize) -> Option<&Effect> {
        match (*self.sources.get(count)?, self.effects.get(&self.chain.keys[count])) {
            (source, None) if source != count => self.effect(source).map(|effect| match effect {
                Effect::Failed(_) => effect,
                _ => &Effect::Same,
            }),
            (_, known) => known,
        }
    }

    /// The first step after which the output differs or the driver fails, once that is certain.
    pub fn first_change(&self) -> Option<usize> {
        let is_quiet =
            |count: &usize| matches!(self.effect(*count), Some(Effect::Same | Effect::Ran));
        let count = (0..=self.surveyed()).find(|count| !is_quiet(count))?;
        (count > 0 && self.effect(count).is_some()).then_some(count)
    }

    pub fn run_all(&mut self) {
        self.to_run.extend(&self.chain.keys);
    }

    pub fn is_busy(&self) -> bool {
        self.tasks.iter().any(|task| self.is_wanted(task))
    }

    pub fn shows(&self, scene_key: SceneKey) -> bool {
        self.scene.as_ref().is_some_and(|scene| scene.scene_key == scene_key)
    }

    /// Takes in what jobs have found, and says whether the scene is new.
    pub fn absorb(&mut self, wanted: SceneKey) -> bool {
        let mut is_new = false;
        while let Some((task, result)) = self.jobs.next() {
            self.tasks.retain(|it| *it != task);
            match result {
                TaskResult::Counts(counts) => drop(self.counts.insert(task.key, counts)),
                TaskResult::Scene(None) => self.failed_scenes.push(task),
                // While the user scrolls, a near miss is better than nothing.
                TaskResult::Scene(scene) if self.is_wanted(&task) && !self.shows(wanted) => {
                    (self.scene, is_new) = (scene, true)
                }
                TaskResult::Scene(_) => {}
                TaskResult::Validity(validity) => drop(self.validities.insert(task.key, validity)),
                TaskResult::Run(inputs, ..) if inputs != self.inputs => {}
                TaskResult::Run(_, scene_key, run) => {
                    if !scene_key.is_total {
                        self.effects.insert(task.key, run.effect.clone());
                    }
                    if self.shows(scene_key) {
                        self.run = Some((scene_key, run));
                    }
                }
            }
        }
        self.extend_sources();
        is_new
    }

    fn is_wanted(&self, task: &Task) -> bool {
        self.chain.keys.get(task.count) == Some(&task.key)
    }

    fn start(
        &mut self,
        queue: JobQueue,
        count: usize,
        work: impl FnOnce(&Engine, &Chain) -> TaskResult + Send + 'static,
    ) {
        let is_taken = self.tasks.iter().any(|it| it.queue == queue && self.is_wanted(it));
        if !is_taken && self.tasks.len() < MOST_TASKS {
            let task = Task { queue, count, key: self.chain.keys[count] };
            let (engine, chain) = (self.engine.clone(), self.chain.clone());
            self.tasks.push(task);
            self.jobs.spawn(move |_| (task, work(&engine, &chain)));
        }
    }

    pub fn schedule(&mut self, demand: &Demand) {
        let (scene_key, next) = (demand.scene_key, self.surveyed() + 1);
        // The survey is about to make the next module anyway.
        let queue = if scene_key.count > next { JobQueue::Ahead } else { JobQueue::Scene };
        let has_failed = self.failed_scenes.contains(&Task {
            queue,
            count: scene_key.count,
            key: scene_key.key,
        });
        if !self.shows(scene_key) && scene_key.count != next && !has_failed {
            self.start(queue, scene_key.count, move |engine, chain| {
                TaskResult::Scene(Scene::new(engine, chain, scene_key).ok())
            });
        }
        if next <= self.reach() {
            self.start(JobQueue::Survey, next, move |engine, chain| {
                TaskResult::Counts(engine.counts(chain, next))
            });
        }
        // The validator would take a core from the scene that the user is waiting for.
        if self.shows(scene_key) {
            self.schedule_check(demand);
            self.schedule_run(demand);
        }
    }

    fn schedule_check(&mut self, demand: &Demand) {
        let mut wanted = [0, demand.scene_key.count].into_iter().chain(demand.visible.clone());
        let unchecked = wanted.find(|&it| it <= self.surveyed() && self.validity(it).is_none());
        if let Some(count) = unchecked.map(|count| self.sources[count]) {
            self.start(JobQueue::Check, count, move |engine, chain| {
                TaskResult::Validity(engine.validity(chain, count))
            });
        }
    }

    fn schedule_run(&mut self, demand: &Demand) {
        let is_shown =
            self.run.as_ref().is_some_and(|(scene_key, _)| *scene_key == demand.scene_key);
        let is_due = |count: &usize| {
            (demand.shows_output || self.to_run.contains(&self.chain.keys[*count]))
                && self.effect(*count).is_none()
        };
        let scene_key = match (0..=self.surveyed()).find(is_due) {
            _ if demand.shows_output && !is_shown => demand.scene_key,
            Some(count) => SceneKey { key: self.chain.keys[count], count, is_total: false },
            None => return,
        };
        let inputs = self.inputs;
        self.start(JobQueue::Run, scene_key.count, move |engine, chain| {
            TaskResult::Run(inputs, scene_key, Box::new(engine.run(chain, scene_key)))
        });
    }
}
