//! A bisect, started and watched from the interface.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;

use super::app::App;
use super::cursor::Motion;
use super::field::Field;
use super::jobs::{Jobs, Reporter};
use super::keys::Action;
use super::overlay::{Purpose, Question, Remark, Tone};
use crate::host::process::Cancel;
use crate::isolate::{self, Answer, Conclusion, HuntError, HuntSettings, JudgeChoice};
use crate::isolate::{ManualQuestion, Observer, Progress, Report};
use crate::judge::Tolerances;
use crate::session::{Plan, Step, Toolbox};

enum News {
    Progress(Progress),
    Announcement(String),
    Question(Asked),
    End(Result<Box<Report>, HuntError>),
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
        let (instructions, can_take_back) = (question.instructions(), question.can_take_back);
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

/// A toolbox must have expanded a recipe itself to run the step that stands for its rest.
fn learn_recipes(plan: &Plan, toolbox: &Toolbox) -> Result<(), HuntError> {
    let steps = plan.steps();
    for pass in steps.iter().filter_map(Step::as_opt_pass).filter(|pass| pass.is_rest()) {
        let expanded = toolbox.expand(std::slice::from_ref(&pass.flag), &pass.settings);
        expanded.map_err(|error| HuntError::Abort(error.to_string()))?;
    }
    Ok(())
}

impl App {
    /// Starts with the command line's judge, and asks for one only if that has nothing to judge.
    pub(super) fn bisect(&mut self) {
        let launch = &self.project.launch;
        let has_pipeline = match &self.shader {
            Some(shader) => shader.history.parts().1.iter().any(|entry| entry.is_on),
            None => !launch.opt.is_empty() || launch.options.has_pipeline(),
        };
        match launch.hunt.judge.clone() {
            JudgeChoice::Runner { device: None, reference_device: None } if !has_pipeline => {
                self.ask_for_judge("No pipeline is on trial (p adds spirv-opt's passes), so the bisect looks for the function behind a bug in a driver.");
            }
            judge => self.start_hunt(judge),
        }
    }

    pub(super) fn ask_for_judge(&mut self, why: &str) {
        self.dialog.confirm(Question::Judge, vec![Tone::Plain.says(why)]);
    }

    /// Says whether the key names a judge.
    pub(super) fn choose_judge(&mut self, key: &str) -> bool {
        let known = self.project.launch.hunt.judge.clone();
        let line = match &known {
            JudgeChoice::Test(line) | JudgeChoice::Compare(line, _) => line.as_str(),
            _ => "",
        };
        match key {
            "m" => self.start_hunt(JudgeChoice::Manual),
            "t" => self.dialog.prompt(Purpose::Test, Field::suggesting(line)),
            "c" => self.dialog.prompt(Purpose::Compare, Field::suggesting(line)),
            "r" if matches!(known, JudgeChoice::Runner { .. }) => self.start_hunt(known),
            "r" => self.start_hunt(JudgeChoice::Runner { device: None, reference_device: None }),
            _ => return false,
        }
        true
    }

    pub(super) fn compare_with(&mut self, line: &str) {
        let floats = self.project.launch.run_settings().tolerance.map(|it| it.value());
        self.start_hunt(JudgeChoice::Compare(
            line.into(),
            Tolerances { floats, hex_floats: false },
        ));
    }

    pub(super) fn start_hunt(&mut self, judge: JudgeChoice) {
        self.project.launch.hunt.judge = judge;
        let launch = self.project.launch.clone();
        let (options, run) = (launch.options_path.clone(), launch.run_settings());
        let mut settings = HuntSettings { options, run, ..launch.hunt.clone() };
        // A toolbox of its own, since cancelling one is for good.
        let toolbox = launch.toolbox();
        let (mut plan, folder) = (None, self.folder.as_ref().map(|it| it.folder.clone()));
        if let Some(shader) = &mut self.shader {
            plan = shader.go_on_trial(&self.project, &mut self.dialog);
            if plan.is_none() {
                return;
            }
            toolbox.allow_commands();
            settings.input = shader.path.clone();
        } else if self.is_dirty() {
            return self
                .dialog
                .say(Tone::Warning, "a folder is bisected by its options file; w saves it");
        }
        let (answers, waiting) = mpsc::channel();
        let (cancel, mut jobs) = (toolbox.cancel.clone(), Jobs::new(&self.waker));
        let shared = settings.clone();
        jobs.spawn(move |reporter| {
            let watcher = Watcher { reporter, answers: Mutex::new(waiting) };
            let report = match (plan, folder) {
                (Some(plan), _) => learn_recipes(&plan, &toolbox)
                    .and_then(|()| isolate::bisect_module(&plan, &shared, &toolbox, &watcher)),
                (None, Some(folder)) => isolate::bisect_folder(
                    &folder,
                    &launch.options,
                    &launch.opt,
                    &shared,
                    &toolbox,
                    &watcher,
                ),
                (None, None) => Err(HuntError::Cancelled),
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
            Err(HuntError::Cancelled) => {
                self.dialog.say(Tone::Plain, "bisect cancelled; b resumes it")
            }
            Err(HuntError::CannotRun(why)) => self.ask_for_judge(&why),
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
            options: settings.output.join("options.yaml"),
            culprit: report.culprits.first().cloned(),
        };
        self.dialog.confirm(Question::OpenFinding(Arc::new(finding)), remarks);
    }
}

fn summary(report: &Report, settings: &HuntSettings) -> Vec<Remark> {
    let mut remarks = vec![match report.outcome {
        Conclusion::Found => Tone::Good.says("Found"),
        Conclusion::Uncertain => Tone::Warning.says("Uncertain"),
        Conclusion::NotReproduced => Tone::Plain.says("Not reproduced: nothing was found"),
    }];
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
