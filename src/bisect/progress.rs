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
const STALE_ESTIMATE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Running the steps on every module of a folder.
    Preparing,
    Shaders,
    Confirming,
    FirstBadPass,
    Switches,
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
}

impl fmt::Display for Phase {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Preparing => "going through the shaders",
            Self::Shaders => "finding the shader",
            Self::Confirming => "confirming the bug",
            Self::FirstBadPass => "finding the first bad pass",
            Self::Switches => "trying the compiler's switches",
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
    /// An estimate for this phase. Whether later phases will run at all is not known.
    pub left: usize,
    /// Whether this phase has finished a probe, and when the latest was.
    is_probing: bool,
    counted_at: Duration,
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
    /// `12 probes in 31 s, about 4 more in this phase`.
    pub fn counts(&self) -> String {
        let mut text = format!("{} s", self.elapsed.as_secs());
        if self.done > 0 {
            text = format!("{} in {text}", counted(self.done, self.phase.unit()));
        }
        // Some phases spend their time on other work, of which a number of probes says nothing.
        if self.is_probing && self.elapsed.saturating_sub(self.counted_at) < STALE_ESTIMATE {
            text += &format!(", about {} more in this phase", self.left);
        }
        text.extend(self.instructions.map(|count| format!(", down to {count} instructions")));
        text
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
    started: Instant,
    progress: Mutex<Progress>,
    loss_warning: Once,
}

impl<'a> ProgressSink<'a> {
    pub fn new(observer: Option<&'a dyn Observer>) -> Self {
        let progress = Mutex::new(Progress {
            phase: Phase::Confirming,
            done: 0,
            left: 1,
            is_probing: false,
            counted_at: Duration::ZERO,
            elapsed: Duration::ZERO,
            passes: None,
            functions: None,
            instructions: None,
            smallest: None,
        });
        Self { observer, started: Instant::now(), progress, loss_warning: Once::new() }
    }

    /// Repeats the progress every second while some work runs.
    pub fn pulsing<T>(&self, work: impl FnOnce() -> T) -> T {
        let (running, ended) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            // Without the memory for a thread, the work itself will have more to say.
            _ = std::thread::Builder::new().spawn_scoped(scope, move || {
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
        let (phase, done) = (progress.phase, progress.done);
        change(&mut progress);
        progress.elapsed = self.started.elapsed();
        if progress.done != done {
            (progress.is_probing, progress.counted_at) = (true, progress.elapsed);
        } else if progress.phase != phase {
            progress.is_probing = false;
        }
        observer.progress(&progress);
    }

    pub fn enter(&self, phase: Phase, left: usize) {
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
        if let Some(observer) = self.observer {
            observer.announce(text);
        }
    }

    /// Only the first is announced.
    pub fn warn_of_lost_device(&self) {
        self.loss_warning.call_once(|| {
            let warning = format!(
                "the device was lost. Each loss resets a GPU and can disturb other programs, so \
                 save your work. The hunt waits so as to cause at most {LOSSES_PER_MINUTE} in a minute"
            );
            if let Some(observer) = self.observer { observer.warn(&warning); }
        });
    }

    pub fn ask(&self, question: &ManualQuestion) -> Answer {
        self.observer.map_or(Answer::Quit, |observer| observer.ask(question))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Latest(Mutex<String>);

    impl Observer for Latest {
        fn progress(&self, progress: &Progress) {
            *self.0.lock() = progress.counts();
        }

        fn announce(&self, _: &str) {}

        fn ask(&self, _: &ManualQuestion) -> Answer {
            Answer::Quit
        }
    }

    #[test]
    fn probes_are_promised_only_by_a_phase_that_makes_them() {
        let latest = Latest(Mutex::default());
        let sink = ProgressSink::new(Some(&latest));
        sink.enter(Phase::FirstBadPass, 6);
        assert!(!latest.0.lock().contains("about"));
        sink.count(2);
        assert!(latest.0.lock().ends_with("about 4 more in this phase"));
        sink.enter(Phase::Instruction, 8);
        assert!(latest.0.lock().starts_with("2 probes") && !latest.0.lock().contains("about"));
    }
}
