//! How a hunt talks to whoever is watching it.

use std::fmt;
use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::host::wording::counted;
use crate::ir::{Id, Module};
use crate::judge::{Answer, ManualQuestion};
use crate::vulkan::LOSSES_PER_MINUTE;

/// How often the observer hears from a hunt while one probe takes its time.
const PULSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Running the steps on every module of a folder.
    Preparing,
    Shaders,
    Confirming,
    FirstBadPass,
    Instruction,
    Functions,
    Culprit,
    MinimalPasses,
    Reproducer,
    Workaround,
    Reducing,
    /// Taking single instructions out of the reproducer.
    Knockouts,
}

impl Phase {
    /// What its progress is counted in.
    pub fn unit(self) -> &'static str {
        if self == Self::Preparing { "shader" } else { "probe" }
    }

    /// About how many probes the phases after this one take.
    fn probes_after(self, has_pipeline: bool) -> usize {
        let typical = [
            (Self::FirstBadPass, 6, 0),
            (Self::Instruction, 4, 0),
            (Self::Functions, 12, 12),
            (Self::Culprit, 4, 4),
            (Self::MinimalPasses, 12, 0),
            (Self::Reproducer, 4, 2),
            (Self::Workaround, 3, 2),
        ];
        typical
            .into_iter()
            .filter(|(phase, ..)| *phase > self)
            .map(|(_, with, without)| if has_pipeline { with } else { without })
            .sum()
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Preparing => "going through the shaders",
            Self::Shaders => "finding the shader",
            Self::Confirming => "confirming the bug",
            Self::FirstBadPass => "finding the first bad pass",
            Self::Instruction => "finding the instruction",
            Self::Functions => "finding the functions",
            Self::Culprit => "telling the culprit apart",
            Self::MinimalPasses => "minimising the passes",
            Self::Reproducer => "checking the reproducer",
            Self::Workaround => "looking for a workaround",
            Self::Reducing => "reducing",
            Self::Knockouts => "finding the instruction that the bug needs",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Progress {
    pub phase: Phase,
    /// Probes so far; while preparing, modules.
    pub done: usize,
    /// An estimate.
    pub left: usize,
    pub elapsed: Duration,
    /// The passes still under suspicion, as positions among the pipeline's steps that are on.
    pub passes: Option<Vec<usize>>,
    /// The functions still under suspicion, by their ids in the prepared module.
    pub functions: Option<Vec<Id>>,
    /// The size of the best reproducer so far, while it is being reduced.
    pub instructions: Option<usize>,
    /// That reproducer.
    pub smallest: Option<Module>,
}

impl Progress {
    /// `12 probes in 31 s, about 20 left`.
    pub fn counts(&self) -> String {
        let (done, seconds) = (counted(self.done, self.phase.unit()), self.elapsed.as_secs());
        format!("{done} in {seconds} s, about {} left{}", self.left, self.size())
    }

    /// `, down to 80 instructions`, or nothing.
    pub fn size(&self) -> String {
        self.instructions.map(|it| format!(", down to {it} instructions")).unwrap_or_default()
    }
}

/// Called from the hunt's threads. Texts hold names and tools' output: escape them.
pub trait Observer: Sync {
    fn progress(&self, progress: &Progress);

    /// Something that has been found, or that the user should know now.
    fn announce(&self, text: &str);

    /// Something that may do harm.
    fn warn(&self, text: &str) {
        self.announce(text);
    }

    /// Blocks until a person has answered. Only manual hunts ask.
    fn ask(&self, question: &ManualQuestion) -> Answer;
}

/// Keeps a hunt's progress, and passes each change on. Shared between threads.
pub struct ProgressSink<'a> {
    /// `None` for work on many modules at once, where no one's progress is worth showing.
    observer: Option<&'a dyn Observer>,
    has_pipeline: bool,
    started: Instant,
    progress: Mutex<Progress>,
    loss_warning: Once,
}

impl<'a> ProgressSink<'a> {
    pub fn new(observer: Option<&'a dyn Observer>, has_pipeline: bool) -> Self {
        let progress = Mutex::new(Progress {
            phase: Phase::Confirming,
            done: 0,
            left: 1,
            elapsed: Duration::ZERO,
            passes: None,
            functions: None,
            instructions: None,
            smallest: None,
        });
        Self {
            observer,
            has_pipeline,
            started: Instant::now(),
            progress,
            loss_warning: Once::new(),
        }
    }

    /// Repeats the progress every second while some work runs.
    pub fn pulsing<T>(&self, work: impl FnOnce() -> T) -> T {
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout) {
                    self.update(|_| {});
                }
            });
            let _running = running;
            work()
        })
    }

    pub fn update(&self, change: impl FnOnce(&mut Progress)) {
        let Some(observer) = self.observer else { return };
        let mut progress = self.progress.lock();
        change(&mut progress);
        progress.elapsed = self.started.elapsed();
        observer.progress(&progress);
    }

    /// `left` counts only this phase's probes.
    pub fn enter(&self, phase: Phase, left: usize) {
        let left = left + phase.probes_after(self.has_pipeline);
        self.update(|progress| (progress.phase, progress.left) = (phase, left));
    }

    pub fn count(&self, probes: usize) {
        self.update(|progress| {
            if progress.phase != Phase::Preparing {
                let new = probes.saturating_sub(progress.done);
                (progress.done, progress.left) = (probes, progress.left.saturating_sub(new).max(1));
            }
        });
    }

    pub fn announce(&self, text: &str) {
        self.observer.inspect(|observer| observer.announce(text));
    }

    /// Only the first is announced.
    pub fn warn_of_lost_device(&self) {
        self.loss_warning.call_once(|| {
            let warning = format!(
                "the device was lost. Each loss resets a GPU and can disturb other programs, so \
                 save your work. The hunt waits so as to cause at most {LOSSES_PER_MINUTE} in a minute"
            );
            self.observer.inspect(|observer| observer.warn(&warning));
        });
    }

    pub fn ask(&self, question: &ManualQuestion) -> Answer {
        self.observer.map_or(Answer::Quit, |observer| observer.ask(question))
    }
}
