//! Starts a bisect, passes it the keys, and presents its result.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;

use super::app::App;
use super::cursor::Motion;
use super::hunt::{Hunt, HuntEvent, Watcher};
use super::jobs::Jobs;
use super::keys::Action;
use super::overlay::{Finding, Question, Remark, Tone};
use super::subject::HuntSubject;
use crate::bisect::{Conclusion, HuntSettings, OPTIONS_FILE, Report};
use crate::judge::{Answer, JudgeChoice, JudgeError};

impl App {
    pub(super) fn start_hunt(&mut self, judge: JudgeChoice) {
        self.project.launch.hunt.judge = judge;
        let launch = self.project.launch.clone();
        let (options, run) = (launch.options_path.clone(), launch.run_settings());
        let mut settings = HuntSettings { options, run, ..launch.hunt.clone() };
        // Tools of its own, since cancelling them is for good. A shader's commands are asked
        // about below; a folder's cannot be.
        let tools = launch.tools_allowing(self.shader.is_some() || launch.settings.allow_commands);
        let Some(subject) = self.subject(&mut settings) else { return };
        let starts_application = matches!(subject, HuntSubject::Application { .. });
        let (answers, waiting) = mpsc::channel();
        let (cancel, mut jobs) = (tools.cancel.clone(), Jobs::new(&self.waker));
        let shared = settings.clone();
        jobs.spawn(move |reporter| {
            let watcher =
                Watcher { reporter, answers: Mutex::new(waiting), size: Mutex::default() };
            HuntEvent::End(subject.bisect(&launch, &shared, &tools, &watcher).map(Box::new))
        });
        let (log, answers) = (Vec::new(), Some(answers));
        self.hunt = Some(Hunt {
            settings,
            starts_application,
            progress: None,
            log,
            reproducer: Vec::new(),
            question: None,
            answers,
            cancel,
            jobs,
        });
        // Only the first bisect discards the journal, so that a cancelled one resumes.
        self.project.launch.hunt.fresh = false;
    }

    /// What is on the screen, made ready for a hunt. `None` once the user is told why it is not.
    fn subject(&mut self, settings: &mut HuntSettings) -> Option<HuntSubject> {
        if let Some(shader) = &mut self.shader {
            let plan = Box::new(shader.begin_hunt(&self.project, &mut self.dialog)?);
            settings.input = shader.path.clone();
            return Some(HuntSubject::Shader { plan, good: shader.progress.engine.good.clone() });
        }
        if self.is_dirty() {
            self.dialog.say(Tone::Warning, "a folder is bisected by its options file; w saves it");
            return None;
        }
        // A judge with a command of its own is given the dump.
        let starts_application = self.lists_application() && settings.judge.command().is_none();
        let screen = self.folder.as_mut()?;
        if !starts_application {
            return Some(HuntSubject::Folder(screen.folder.clone()));
        }
        let Some(application) = self.application.as_mut() else {
            return Some(HuntSubject::Folder(screen.folder.clone()));
        };
        let (invocation, turn) = (application.invocation.clone(), application.stop());
        Some(HuntSubject::Application { invocation, turn, dump: screen.folder.root.clone() })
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
        while let Some(event) = hunt.jobs.next() {
            match event {
                HuntEvent::Progress(progress) => {
                    (hunt.progress, has_moved) = (Some(progress), true)
                }
                HuntEvent::Announcement(text) => hunt.log.push(Tone::Plain.says(text)),
                HuntEvent::Reproducer(lines) => hunt.reproducer = lines,
                HuntEvent::Question(asked) => hunt.question = hunt.answers.as_ref().map(|_| asked),
                HuntEvent::End(result) => end = Some(result),
            }
        }
        if has_moved
            && let Some((shader, progress)) = self.shader.as_mut().zip(hunt.progress.as_ref())
        {
            shader.suspect(progress);
        }
        let Some(end) = end else { return };
        let settings = hunt.settings.clone();
        self.hunt = None;
        if let Some(shader) = &mut self.shader {
            shader.end_hunt(end.as_deref().ok());
            // The bug may show only with the inputs that the bisect came to.
            let used = end
                .iter()
                .filter(|it| !it.instructions.is_empty() || !it.undefined.is_empty())
                .find_map(|it| it.run.clone());
            if let Some(run) = used.filter(|it| *it != settings.run) {
                shader
                    .progress
                    .change_inputs(Arc::new(shader.progress.engine.with_settings(run.clone())));
                self.project.set_inputs(run);
            }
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
        let cure = if report.repro_bytes.is_none() { report.workarounds.first() } else { None };
        // The reproducer of two builds starts from the good one, which is not what is open.
        if (report.repro_bytes.is_none() && cure.is_none()) || self.project.launch.good.is_some() {
            return self.dialog.show("Bisect", remarks);
        }
        let guilty = if self.shader.is_none() { report.modules.first() } else { None };
        if let Some(folder) = &mut self.folder {
            // The application may have created it only during the hunt.
            folder.append(Vec::from_iter(guilty.map(PathBuf::from)), &self.project);
        }
        let finding = Finding {
            module: guilty.map_or(settings.input.clone(), |file| settings.input.join(file)),
            options: settings.output.join(cure.map_or(OPTIONS_FILE, |cure| &cure.file)),
            culprit: report.culprits.first().cloned().or_else(|| cure?.function.clone()),
            is_cure: cure.is_some(),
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
    let mut remarks = vec![tone.says(report.headline())];
    remarks.extend(report.doubts.iter().map(|doubt| Tone::Warning.says(doubt)));
    remarks
        .extend(report.facts().into_iter().map(|(label, value)| Tone::Plain.labels(label, value)));
    remarks.push(Tone::Plain.labels("Report", settings.output.join("report.md").display()));
    let groups = Vec::from_iter(report.groups.iter().flatten().map(ToString::to_string));
    let sections = [
        ("Failing shaders", &groups[..]),
        ("What goes wrong", report.detail.as_slice()),
        ("Evidence", &report.evidence),
        ("Notes", &report.notes),
    ];
    for (title, texts) in sections.into_iter().filter(|(_, texts)| !texts.is_empty()) {
        remarks.push(Tone::Plain.says(""));
        for (position, text) in texts.iter().enumerate() {
            let bullet = if texts.len() > 1 { "• " } else { "" };
            let label = if position == 0 { title } else { "" };
            remarks.push(Tone::Plain.labels(label, format!("{bullet}{text}")));
        }
    }
    remarks
}
