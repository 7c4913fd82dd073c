//! A bisect that is running, and what it tells the interface.

use std::sync::mpsc;

use parking_lot::Mutex;

use super::jobs::{Jobs, Reporter};
use super::overlay::{Remark, Tone};
use crate::bisect::{HuntSettings, Observer, Progress, Report};
use crate::host::process::Cancel;
use crate::ir::{Line, Printer};
use crate::judge::{Answer, JudgeError, ManualQuestion};

/// No screen shows more of a reproducer.
const MOST_LINES: usize = 200;

pub enum HuntEvent {
    Progress(Progress),
    Announcement(String),
    /// The start of the code of the smallest reproducer so far.
    Reproducer(Vec<Line>),
    Question(Asked),
    End(Result<Box<Report>, JudgeError>),
}

/// A candidate that waits for a person's verdict.
pub struct Asked {
    pub instructions: String,
    pub can_take_back: bool,
}

pub struct Hunt {
    pub settings: HuntSettings,
    pub starts_application: bool,
    pub progress: Option<Progress>,
    pub log: Vec<Remark>,
    pub reproducer: Vec<Line>,
    pub question: Option<Asked>,
    /// Dropping it tells a waiting hunt to quit.
    pub answers: Option<mpsc::Sender<Answer>>,
    pub cancel: Cancel,
    pub jobs: Jobs<HuntEvent>,
}

pub struct Watcher<'a> {
    pub reporter: &'a Reporter<HuntEvent>,
    pub answers: Mutex<mpsc::Receiver<Answer>>,
    /// Of the reproducer that was last sent.
    pub size: Mutex<Option<usize>>,
}

impl Observer for Watcher<'_> {
    fn progress(&self, progress: &Progress) {
        self.reporter.send(HuntEvent::Progress(progress.clone()));
        let is_new = std::mem::replace(&mut *self.size.lock(), progress.instructions)
            != progress.instructions;
        if is_new && let Some(module) = progress.smallest.as_ref() {
            let printer = Printer::new(module).readable();
            let code =
                module.functions.iter().flat_map(|it| it.code()).filter(|it| !it.is_non_semantic());
            self.reporter.send(HuntEvent::Reproducer(
                code.take(MOST_LINES).map(|it| printer.line(it)).collect(),
            ));
        }
    }

    fn announce(&self, text: &str) {
        self.reporter.send(HuntEvent::Announcement(text.to_owned()));
    }

    fn ask(&self, question: &ManualQuestion) -> Answer {
        let answers = self.answers.lock();
        let (instructions, can_take_back) = (question.instructions.clone(), question.can_take_back);
        self.reporter.send(HuntEvent::Question(Asked { instructions, can_take_back }));
        answers.recv().unwrap_or(Answer::Quit)
    }
}

impl Hunt {
    pub fn is_working(&self) -> bool {
        self.question.is_none()
    }

    /// An answer counts only while its question is on the screen.
    pub fn answer(&mut self, answer: Answer, word: &str) {
        let fits = |asked: &mut Asked| answer != Answer::TakeBack || asked.can_take_back;
        if self.question.take_if(fits).is_some()
            && self.answers.iter().any(|it| it.send(answer).is_ok())
        {
            self.log.push(Tone::Quiet.says(format!("you: {word}")));
        }
    }
}
