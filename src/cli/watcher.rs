//! Shows a hunt's progress on a terminal or in a log, and asks its questions.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use parking_lot::Mutex;

use super::console::Console;
use crate::bisect::{Observer, Progress};
use crate::judge::{Answer, ManualQuestion};

/// Where there is no bar to watch, a line is printed after this much silence.
const LONGEST_SILENCE: Duration = Duration::from_millis(2500);

pub struct Watcher<'a> {
    console: &'a Console,
    bar: ProgressBar,
    /// Held while a person is being asked, so that nothing is printed over the question.
    last_printed: Mutex<Instant>,
    has_explained: AtomicBool,
}

impl<'a> Watcher<'a> {
    pub fn new(console: &'a Console) -> Self {
        let (bar, last_printed) = (console.guessing_bar(), Mutex::new(Instant::now()));
        Self { console, bar, last_printed, has_explained: false.into() }
    }

    fn printing<T>(&self, print: impl FnOnce() -> T) -> T {
        let mut last_printed = self.last_printed.lock();
        let result = self.bar.suspend(print);
        *last_printed = Instant::now();
        result
    }
}

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Watcher<'_> {
    fn progress(&self, progress: &Progress) {
        let Some(silence) = self.last_printed.try_lock().map(|it| it.elapsed()) else { return };
        let message = format!("{}: {}", progress.phase, progress.counts());
        self.bar.set_length((progress.done + progress.left) as u64);
        self.bar.set_position(progress.done as u64);
        self.bar.set_message(message.clone());
        if self.bar.is_hidden() && silence >= LONGEST_SILENCE {
            self.announce(&message);
        }
    }

    fn announce(&self, text: &str) {
        self.printing(|| self.console.note(text));
    }

    fn warn(&self, text: &str) {
        self.printing(|| self.console.warning(text));
    }

    fn ask(&self, question: &ManualQuestion) -> Answer {
        // The bar is locked while it is suspended.
        let (number, phase) = (self.bar.position() + 1, self.bar.message());
        self.printing(|| {
            if !self.has_explained.swap(true, Ordering::Relaxed) {
                self.console.note(&question.instructions);
            }
            let back = if question.can_take_back { ", [u]ndo" } else { "" };
            let again = if question.is_repeat { " still" } else { "" };
            loop {
                let _ = write!(
                    io::stderr(),
                    "Probe {number} ({phase}). Is it{again} [g]ood, [b]ad, [s]kip{back} or [q]uit? "
                );
                // With nobody there, an earlier answer stands.
                let unanswered = if question.is_repeat { Answer::Skip } else { Answer::Quit };
                let Some(Ok(line)) = io::stdin().lines().next() else { return unanswered };
                return match line.trim().to_lowercase().as_str() {
                    "g" | "good" => Answer::Good,
                    "b" | "bad" => Answer::Bad,
                    "s" | "skip" => Answer::Skip,
                    "u" | "undo" | "back" if question.can_take_back => Answer::TakeBack,
                    "q" | "quit" => Answer::Quit,
                    _ => continue,
                };
            }
        })
    }
}
