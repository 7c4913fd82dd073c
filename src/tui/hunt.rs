//! A bisect, started and watched from the interface.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;

use super::app::App;
use super::cursor::Motion;
use super::jobs::{Jobs, Reporter};
use super::keys::Action;
use super::overlay::{Question, Remark, Tone};
use crate::bisect::{self, Conclusion, HuntSettings, OPTIONS_FILE, Observer, Progress, Report};
use crate::host::process::Cancel;
use crate::judge::{Answer, JudgeChoice, JudgeError, ManualQuestion};

enum News {
    Progress(Progress),
    Announcement(String),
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
    pub progress: Option<Progress>,
    pub log: Vec<Remark>,
    pub question: Option<Asked>,
    /// Dropping it tells a waiting hunt to quit.
    answers: Option<mpsc::Sender<Answer>>,
    cancel: Cancel,
    jobs: Jobs<News>,
}

/// Where the small reproducer is, and whom it blames.
#[derive(Clone, Debug)]
pub struct Finding {
    pub module: PathBuf,
    pub options: PathBuf,
    pub culprit: Option<String>,
}

struct Watcher<'a> {
    reporter: &'a Reporter<News>,
    answers: Mutex<mpsc::Receiver<Answer>>,
}

impl Observer for Watcher<'_> {
    fn progress(&self, progress: &Progress) {
        self.reporter.send(News::Progress(progress.clone()));
    }

    fn announce(&self, text: &str) {
        self.reporter.send(News::Announcement(text.to_owned()));
    }

    fn ask(&self, question: &ManualQuestion) -> Answer {
        let answers = self.answers.lock();
        let (instructions, can_take_back) = (question.instructions.clone(), question.can_take_back);
        self.reporter.send(News::Question(Asked { instructions, can_take_back }));
        answers.recv().unwrap_or(Answer::Quit)
    }
}

impl Hunt {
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

impl App {
    pub(super) fn start_hunt(&mut self, judge: JudgeChoice) {
        self.project.launch.hunt.judge = judge;
        let launch = self.project.launch.clone();
        let (options, run) = (launch.options_path.clone(), launch.run_settings());
        let mut settings = HuntSettings { options, run, ..launch.hunt.clone() };
        // Tools of its own, since cancelling them is for good. A shader's commands are asked
        // about below; a folder's cannot be.
        let tools = launch.tools_allowing(self.shader.is_some() || launch.settings.allow_commands);
        let (mut plan, folder) = (None, self.folder.as_ref().map(|it| it.folder.clone()));
        if let Some(shader) = &mut self.shader {
            plan = shader.go_on_trial(&self.project, &mut self.dialog);
            if plan.is_none() {
                return;
            }

            settings.input = shader.path.clone();
        } else if self.is_dirty() {
            return self
                .dialog
                .say(Tone::Warning, "a folder is bisected by its options file; w saves it");
        }
        let (answers, waiting) = mpsc::channel();
        let (cancel, mut jobs) = (tools.cancel.clone(), Jobs::new(&self.waker));
        let shared = settings.clone();
        jobs.spawn(move |reporter| {
            let watcher = Watcher { reporter, answers: Mutex::new(waiting) };
            let report = match (plan, folder) {
                (Some(plan), _) => bisect::bisect_module(&plan, &shared, &tools, &watcher),
                (None, Some(folder)) => bisect::bisect_folder(
                    &folder,
                    &launch.options,
                    &launch.opt,
                    &shared,
                    &tools,
                    &watcher,
                ),
                (None, None) => Err(JudgeError::Cancelled),
            };
            News::End(report.map(Box::new))
        });
        let (log, answers) = (Vec::new(), Some(answers));
        self.hunt =
            Some(Hunt { settings, progress: None, log, question: None, answers, cancel, jobs });
        // Only the first bisect discards the journal, so that a cancelled one resumes.
        self.project.launch.hunt.fresh = false;
    }

    pub(super) fn act_in_hunt(&mut self, action: Action) {
        let Some(hunt) = &mut self.hunt else { return };
        match action {
            Action::Good => hunt.answer(Answer::Good, "good"),
            Action::Bad => hunt.answer(Answer::Bad, "bad"),
            Action::Skip => hunt.answer(Answer::Skip, "skip"),
            Action::TakeBack => hunt.answer(Answer::TakeBack, "took the last answer back"),
            Action::Escape => {
                hunt.cancel.cancel();
                (hunt.answers, hunt.question) = (None, None);
            }
            Action::Move(motion) => self.scroll_in_hunt(motion),
            _ => self.dialog.say(Tone::Warning, "a bisect is running; Esc cancels it"),
        }
    }

    fn scroll_in_hunt(&mut self, motion: Motion) {
        if let Some(shader) = &mut self.shader {
            shader.act(Action::Move(motion), &self.project, &mut self.dialog);
        }
    }

    pub(super) fn follow_hunt(&mut self) {
        let Some(hunt) = &mut self.hunt else { return };
        let (mut end, mut has_moved) = (None, false);
        while let Some(news) = hunt.jobs.next() {
            match news {
                News::Progress(progress) => (hunt.progress, has_moved) = (Some(progress), true),
                News::Announcement(text) => hunt.log.push(Tone::Plain.says(text)),
                News::Question(asked) => hunt.question = hunt.answers.as_ref().map(|_| asked),
                News::End(result) => end = Some(result),
            }
        }
        if let Some((shader, progress)) =
            self.shader.as_mut().zip(hunt.progress.as_ref()).filter(|_| has_moved)
        {
            shader.suspect(progress);
        }
        let Some(end) = end else { return };
        let settings = hunt.settings.clone();
        self.hunt = None;
        if let Some(shader) = &mut self.shader {
            shader.end_trial(end.as_deref().ok());
        }
        match end {
            Ok(report) => self.present(&report, &settings),
            Err(JudgeError::Cancelled) => {
                self.dialog.say(Tone::Plain, "bisect cancelled; b resumes it")
            }
            Err(JudgeError::CannotRun(why)) => self.ask_for_judge(&why),
            Err(error) => self.dialog.show("The bisect stopped", vec![Tone::Bad.says(error)]),
        }
    }

    fn present(&mut self, report: &Report, settings: &HuntSettings) {
        let remarks = summary(report, settings);
        if report.repro_bytes.is_none() {
            return self.dialog.show("Bisect", remarks);
        }
        let guilty = report.modules.first().filter(|_| self.shader.is_none());
        let finding = Finding {
            module: guilty.map_or(settings.input.clone(), |file| settings.input.join(file)),
            options: settings.output.join(OPTIONS_FILE),
            culprit: report.culprits.first().cloned(),
        };
        self.dialog.confirm(Question::OpenFinding(Arc::new(finding)), remarks);
    }
}

fn summary(report: &Report, settings: &HuntSettings) -> Vec<Remark> {
    let tone = match report.outcome {
        Conclusion::Found => Tone::Good,
        Conclusion::Uncertain => Tone::Warning,
        Conclusion::NotReproduced => Tone::Plain,
    };
    let mut remarks = vec![tone.says(report.outcome.headline())];
    remarks.extend(report.doubts.iter().map(|doubt| Tone::Warning.says(doubt)));
    let facts = report.facts().into_iter();
    remarks.extend(facts.map(|(label, value)| Tone::Plain.says(format!("{label:17}{value}"))));
    remarks.push(Tone::Plain.says(format!(
        "{:17}{}",
        "Report",
        settings.output.join("report.md").display()
    )));
    remarks.extend(report.groups.iter().flatten().map(|group| Tone::Plain.says(group)));
    let details = report.detail.iter().chain(&report.evidence).chain(&report.notes);
    remarks.extend(details.map(|text| Tone::Quiet.says(text)));
    remarks
}
