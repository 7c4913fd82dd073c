//! A bisect that is running, and what it tells the interface.

use std::sync::mpsc;

use parking_lot::Mutex;

use super::jobs::{Jobs, Reporter};
use super::keys::Action;
use super::overlay::{Dialog, Remark, Tone};
use super::screens::Screens;
use super::subject::HuntSubject;
use crate::bisect::{HuntSettings, Observer, Progress, Report};
use crate::host::process::Cancel;
use crate::ir::{Line, Printer};
use crate::judge::{Answer, JudgeChoice, JudgeError, ManualQuestion};

/// No screen shows more of a reproducer.
const MOST_LINES: usize = 200;

enum HuntEvent {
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
    answers: Option<mpsc::Sender<Answer>>,
    pub cancel: Cancel,
    jobs: Jobs<HuntEvent>,
}

struct Watcher<'a> {
    reporter: &'a Reporter<HuntEvent>,
    answers: Mutex<mpsc::Receiver<Answer>>,
    /// Of the reproducer that was last sent.
    size: Mutex<Option<usize>>,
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
    /// `None` once the user has been told why what is open cannot be bisected.
    pub fn start(judge: JudgeChoice, screens: &mut Screens, dialog: &mut Dialog) -> Option<Self> {
        screens.project.launch.hunt.judge = judge;
        let launch = screens.project.launch.clone();
        let (options, run) = (launch.options_path.clone(), launch.run_settings());
        let mut settings = HuntSettings { options, run, ..launch.hunt.clone() };
        // Tools of its own, since cancelling them is for good. A shader's commands are asked
        // about below; a folder's cannot be.
        let tools =
            launch.tools_allowing(screens.shader.is_some() || launch.settings.allow_commands);
        let subject = subject(screens, &mut settings, dialog)?;
        let starts_application = matches!(subject, HuntSubject::Application { .. });
        let (answers, waiting) = mpsc::channel();
        let (cancel, mut jobs) = (tools.cancel.clone(), Jobs::new(&screens.waker));
        let shared = settings.clone();
        jobs.spawn(move |reporter| {
            let watcher =
                Watcher { reporter, answers: Mutex::new(waiting), size: Mutex::default() };
            HuntEvent::End(subject.bisect(&launch, &shared, &tools, &watcher).map(Box::new))
        });
        let (log, answers) = (Vec::new(), Some(answers));
        // Only the first bisect discards the journal, so that a cancelled one resumes.
        screens.project.launch.hunt.fresh = false;
        Some(Self {
            settings,
            starts_application,
            progress: None,
            log,
            reproducer: Vec::new(),
            question: None,
            answers,
            cancel,
            jobs,
        })
    }

    pub fn act(&mut self, action: Action, screens: &mut Screens, dialog: &mut Dialog) {
        match action {
            Action::Good => self.answer(Answer::Good, "good"),
            Action::Bad => self.answer(Answer::Bad, "bad"),
            Action::Skip => self.answer(Answer::Skip, "skip"),
            Action::TakeBack => self.answer(Answer::TakeBack, "took the last answer back"),
            Action::Escape => {
                self.cancel.cancel();
                self.answers = None;
                self.question = None;
            }
            Action::Move(_) => {
                if let Some(shader) = &mut screens.shader {
                    shader.act(action, &screens.project, dialog);
                }
            }
            _ => dialog.say(Tone::Warning, "a bisect is running; Esc cancels it"),
        }
    }

    /// Takes in what the bisect has said since the last call, and gives its result once it has ended.
    pub fn follow(&mut self, screens: &mut Screens) -> Option<Result<Box<Report>, JudgeError>> {
        let (mut end, mut has_moved) = (None, false);
        while let Some(event) = self.jobs.next() {
            match event {
                HuntEvent::Progress(progress) => {
                    self.progress = Some(progress);
                    has_moved = true;
                }
                HuntEvent::Announcement(text) => self.log.push(Tone::Plain.says(text)),
                HuntEvent::Reproducer(lines) => self.reproducer = lines,
                HuntEvent::Question(asked) if self.answers.is_some() => self.question = Some(asked),
                HuntEvent::Question(_) => {}
                HuntEvent::End(result) => end = Some(result),
            }
        }
        if has_moved && let (Some(shader), Some(progress)) = (&mut screens.shader, &self.progress) {
            shader.trial.suspect(&shader.steps, &mut shader.panes, progress);
        }
        end
    }

    pub fn is_working(&self) -> bool {
        self.question.is_none()
    }

    /// An answer counts only while its question is on the screen.
    fn answer(&mut self, answer: Answer, word: &str) {
        let fits = |asked: &mut Asked| answer != Answer::TakeBack || asked.can_take_back;
        if self.question.take_if(fits).is_some()
            && self.answers.iter().any(|it| it.send(answer).is_ok())
        {
            self.log.push(Tone::Quiet.says(format!("you: {word}")));
        }
    }
}

/// What is on the screen, made ready for a hunt. `None` once the user is told why it is not.
fn subject(
    screens: &mut Screens,
    settings: &mut HuntSettings,
    dialog: &mut Dialog,
) -> Option<HuntSubject> {
    if let Some(shader) = &mut screens.shader {
        let plan = Box::new(shader.trial.begin(
            &mut shader.steps,
            &mut shader.panes,
            &screens.project,
            dialog,
        )?);
        settings.input = shader.path.clone();
        return Some(HuntSubject::Shader { plan, good: shader.steps.progress.engine.good.clone() });
    }
    if screens.is_dirty() {
        dialog.say(Tone::Warning, "a folder is bisected by its options file; w saves it");
        return None;
    }
    // A judge with a command of its own is given the dump.
    let starts_application = screens.lists_application() && settings.judge.command().is_none();
    let screen = screens.folder.as_mut()?;
    if !starts_application {
        return Some(HuntSubject::Folder(screen.folder.clone()));
    }
    let Some(application) = screens.application.as_mut() else {
        return Some(HuntSubject::Folder(screen.folder.clone()));
    };
    let (invocation, turn) = (application.invocation.clone(), application.stop());
    Some(HuntSubject::Application { invocation, turn, dump: screen.folder.root.clone() })
}
