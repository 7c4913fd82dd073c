//! Starts a bisect, passes it the keys, and presents its result.

use super::app::App;
use super::cursor::Motion;
use super::hunt::{Hunt, HuntEvent, Watcher};
use super::jobs::Jobs;
use super::keys::Action;
use super::overlay::{Finding, Question, Remark, Tone};
use crate::bisect::{self, Conclusion, HuntSettings, OPTIONS_FILE, Report};
use crate::ir::Module;
use crate::judge::{Answer, JudgeChoice, JudgeError};
use crate::session::{Plan, Step};
use parking_lot::Mutex;
use std::sync::{Arc, mpsc};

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
            plan = shader.begin_hunt(&self.project, &mut self.dialog);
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
        let good = self.shader.as_ref().and_then(|it| it.progress.engine.good.clone());
        jobs.spawn(move |reporter| {
            let watcher =
                Watcher { reporter, answers: Mutex::new(waiting), size: Mutex::default() };
            let report = match (plan, folder) {
                (Some(plan), _) => match good {
                    Some(good) => bisect::bisect_builds(
                        [&for_good_build(&plan, good), &plan],
                        &shared,
                        &tools,
                        &watcher,
                    ),
                    None => bisect::bisect_module(&plan, &shared, &tools, &watcher),
                },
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
            HuntEvent::End(report.map(Box::new))
        });
        let (log, answers) = (Vec::new(), Some(answers));
        self.hunt = Some(Hunt {
            settings,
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
        if let Some((shader, progress)) =
            self.shader.as_mut().zip(hunt.progress.as_ref()).filter(|_| has_moved)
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
        // The reproducer of two builds starts from the good one, which is not what is open.
        if report.repro_bytes.is_none() || self.project.launch.good.is_some() {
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

/// Steps that name functions suit both builds. Those that name ids, or mend the bad one, do not.
fn for_good_build(bad: &Plan, good: Module) -> Plan {
    let suits =
        |step: &Step| step.has_targets() && !matches!(step, Step::Graft { .. } | Step::Inline(_));
    let prepare = bad.prepare.iter().filter(|entry| suits(&entry.step)).cloned().collect();
    Plan { input: good, prepare, ..bad.clone() }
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
    remarks.extend(facts.map(|(label, value)| Tone::Plain.says(format!("{label:19}{value}"))));
    remarks.push(Tone::Plain.says(format!(
        "{:19}{}",
        "Report",
        settings.output.join("report.md").display()
    )));
    remarks.extend(report.groups.iter().flatten().map(|group| Tone::Plain.says(group)));
    let details = report.detail.iter().chain(&report.evidence).chain(&report.notes);
    remarks.extend(details.map(|text| Tone::Quiet.says(text)));
    remarks
}
