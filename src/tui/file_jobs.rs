//! Work on files that later keys wait for. Each piece runs as a job, and ends in one place.

use std::path::PathBuf;
use std::sync::Arc;

use super::app::{App, FileResult, TerminalRequest};
use super::overlay::{Finding, Remark, Then, Tone};
use super::project::Launch;
use super::shader::ShaderScreen;
use crate::session::options::Options;
use crate::session::{ExternalTools, Plan, Step, source};

fn failed(title: &'static str) -> impl FnOnce(anyhow::Error) -> FileResult {
    move |error| FileResult::Failed { title, message: format!("{error:#}") }
}

fn open(path: PathBuf, launch: &Launch, tools: &ExternalTools) -> anyhow::Result<FileResult> {
    let module = source::open(&path, &[])?;
    let plan = Box::new(launch.plan(&module, &path, tools)?);
    Ok(FileResult::Opened { path, module, plan })
}

impl App {
    pub(super) fn spawn_file_job(
        &mut self,
        title: &'static str,
        work: impl FnOnce() -> anyhow::Result<FileResult> + Send + 'static,
    ) {
        self.file_jobs.spawn(move |_| work().unwrap_or_else(failed(title)));
    }

    pub(super) fn finish(&mut self, result: FileResult) {
        match result {
            FileResult::Saved { path, options, then } => self.saved(path, options, then),
            FileResult::Written(message) => self.dialog.say(Tone::Good, message),
            FileResult::Expanded(steps) if steps.is_empty() => {
                self.dialog.say(Tone::Warning, "those flags name no pass");
            }
            FileResult::Expanded(steps) => self.add(steps),
            FileResult::Drafted(draft) => {
                self.draft = Some(draft);
                self.open_draft();
            }
            FileResult::DraftAccepted(step, count) => {
                self.draft = None;
                for it in &mut self.shader {
                    it.try_step(step.clone(), count, None);
                }
            }
            FileResult::Ask(question, remarks) => self.dialog.confirm(question, remarks),
            FileResult::Failed { title, message } => {
                self.dialog.show(title, vec![Tone::Bad.says(message)]);
            }
            FileResult::Opened { path, module, plan } => {
                let mut shader = ShaderScreen::new(path, module, *plan, &self.project, &self.waker);
                shader.start(&self.project, &mut self.dialog);
                for folder in &self.folder {
                    folder.restore(&mut shader);
                }
                self.shader = Some(shader);
            }
            FileResult::Invocation { launch, plan, shader, reproducer } => {
                let (path, module) = (launch.input_path.clone(), reproducer.module.clone());
                self.begin_visit(*launch, shader, reproducer);
                self.finish(FileResult::Opened { path, module, plan });
            }
            FileResult::Found { plan, run, finding } => {
                let culprit = finding.culprit.clone();
                if let Some(shader) = &mut self.shader {
                    shader.open_finding((*plan, *run), culprit, &mut self.project, &self.waker);
                }
                let effect = if finding.is_cure { "cure" } else { "reproduce" };
                self.dialog
                    .say(Tone::Plain, format!("these steps {effect} the bug; u brings yours back"));
            }
            FileResult::Reloaded { launch, tools, plan } => {
                self.project.reloaded(*launch, tools);
                for folder in &mut self.folder {
                    folder.reload(&self.project);
                }
                if let Some((shader, plan)) = self.shader.as_mut().zip(plan) {
                    shader.reload(*plan, &self.project, &self.waker);
                }
                self.dialog.say(Tone::Good, "reloaded; u brings the earlier steps back");
                self.tell_warnings();
            }
        }
    }

    /// What was wrong with the options file or the folder, without stopping the user.
    pub(super) fn tell_warnings(&mut self) {
        let warnings = self.project.launch.options.warnings.iter().map(|it| Tone::Warning.says(it));
        let mut remarks: Vec<Remark> = warnings.collect();
        if let Some(shader) = &mut self.shader {
            shader.opening_remarks.splice(..0, remarks);
            return;
        }
        remarks.extend(self.folder.iter().flat_map(|folder| folder.problems()));
        if let Some(first) = remarks.first() {
            let more = if remarks.len() > 1 { " (`spvsect list` prints the rest)" } else { "" };
            self.dialog.say(Tone::Warning, format!("{}{more}", first.text));
        }
    }

    /// Unsaved steps go into the file first, so that reloading it loses nothing.
    pub(super) fn edit(&mut self) {
        self.end_visit();
        match self.project.launch.options_path.clone().filter(|path| path.exists()) {
            Some(path) if !self.is_dirty() => {
                self.terminal_request = Some(TerminalRequest::Edit(path))
            }
            _ => self.save(Then::Edit),
        }
    }

    pub fn edited(&mut self, result: Result<(), String>) {
        let was_draft = self.draft.as_mut().is_some_and(|it| std::mem::take(&mut it.is_open));
        match result {
            Ok(()) if was_draft => self.check_draft(),
            Ok(()) => self.reload(),
            Err(message) if was_draft => {
                self.dialog.say(Tone::Bad, format!("{message}. E opens your text again"))
            }
            Err(message) => {
                self.dialog.say(Tone::Bad, format!("{message}, or press R to reload anyway"))
            }
        }
    }

    pub(super) fn reload(&mut self) {
        self.end_visit();
        let mut launch = self.project.launch.clone();
        let Some(path) = launch.options_path.clone() else {
            return self.dialog.say(Tone::Warning, "there is no options file yet; w saves one");
        };
        let shader = self.shader.as_ref().map(|it| (it.original.clone(), it.path.clone()));
        self.spawn_file_job("Not reloaded: e edits the file again", move || {
            launch.options = Arc::new(Options::load(&path)?);
            let tools = launch.tools();
            let plan = shader.map(|(module, file)| launch.plan(&module, &file, &tools));
            let plan = plan.transpose()?.map(Box::new);
            Ok(FileResult::Reloaded { launch: Box::new(launch), tools, plan })
        });
    }

    pub(super) fn open_selected(&mut self) {
        let Some(path) = self.folder.as_ref().and_then(|it| it.selected_path()) else { return };
        let (launch, tools) = (self.project.launch.clone(), self.project.tools.clone());
        self.spawn_file_job("Not opened", move || open(path, &launch, &tools));
    }

    /// Loads a bisect's reproducer, from a folder's list by way of its guilty shader.
    pub(super) fn open_finding(&mut self, finding: Arc<Finding>) {
        let (launch, tools) = (self.project.launch.clone(), self.project.tools.clone());
        let known = self.shader.as_ref().map(|shader| shader.original.clone());
        self.file_jobs.spawn(move |reporter| {
            let attempt = || {
                let module = match known {
                    Some(module) => module,
                    None => {
                        reporter.send(open(finding.module.clone(), &launch, &tools)?);
                        source::open(&finding.module, &[])?
                    }
                };
                let options = Options::load(&finding.options)?;
                let plan = Box::new(Plan::new(&options, module, &finding.module, &[], &tools)?);
                Ok(FileResult::Found { plan, run: Box::new(options.run), finding: finding.clone() })
            };
            attempt().unwrap_or_else(failed("Not opened"))
        });
    }

    pub(super) fn expand_flags(&mut self, typed: &str) {
        let (words, tools) = (crate::host::shell::split(typed), self.project.tools.clone());
        self.spawn_file_job("spirv-opt", move || {
            let words = words.ok_or_else(|| anyhow::anyhow!("a quote is not closed"))?;
            let passes = tools.parse_opt_flags(&words)?;
            Ok(FileResult::Expanded(passes.into_iter().map(Step::SpirvOpt).collect()))
        });
    }
}
