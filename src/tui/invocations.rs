//! Opens one invocation of an application with its real inputs, and leaves it again.
//!
//! What is opened is a module that needs no application, so for that time it has a project of its own.
//! That module has the shader's own ids and functions, so the steps that were tried on it go on to
//! the shader.

use std::sync::Arc;

use super::app::{App, FileResult, Visit};
use super::application::{ApplicationPane, Verdict};
use super::overlay::Tone;
use super::project::{Launch, Project};
use super::real_inputs::{Fault, RealInputs};
use crate::bisect::{Finding, SavedCheck};
use crate::check::{Occasion, Reproducer};
use crate::host::files;
use crate::host::wording::counted;
use crate::ir::ShaderHash;
use crate::session::options::Options;
use crate::session::{Step, apply_all};

impl App {
    /// Says whether there was something to open, other than a shader by itself.
    pub(super) fn open_in_application(&mut self, wants_finding: bool) -> bool {
        let (Some(application), Some(folder)) = (&self.application, &self.folder) else {
            return false;
        };
        let finding = match application.focus {
            _ if wants_finding => application.findings.get(application.finding_cursor.row),
            ApplicationPane::Findings => application.findings.get(application.finding_cursor.row),
            ApplicationPane::Shaders => {
                let shader =
                    folder.selected().and_then(|file| folder.known(file)).map(|it| it.hash);
                let mut findings = application.findings.iter().filter(|it| it.reproducer.is_some());
                findings.find(|it| Some(it.occasion.variant.shader()) == shader)
            }
            ApplicationPane::Picked => {
                let Some((pick, entries)) = &application.picked else { return false };
                let Some(entry) = entries.get(application.picked_cursor.row) else { return false };
                let (occasion, reproducer) = (entry.occasion.clone(), entry.reproducer.clone());
                self.open_invocation(reproducer, &occasion, pick.invocation, None);
                return true;
            }
            ApplicationPane::Picture => None,
        };
        match finding.cloned() {
            Some(finding) => match finding.reproducer.clone() {
                Some(it) => {
                    self.open_invocation(it, &finding.occasion, finding.invocation, Some(&finding))
                }
                None => {
                    let facts = finding.facts().into_iter();
                    let facts = facts.map(|(label, value)| Tone::Plain.labels(label, value));
                    self.dialog.show(finding.headline(), facts.collect());
                }
            },
            None if wants_finding => self.dialog.say(Tone::Plain, "there is no finding so far"),
            None => return false,
        }
        true
    }

    fn open_invocation(
        &mut self,
        reproducer: Arc<Reproducer>,
        occasion: &Occasion,
        invocation: [u32; 3],
        finding: Option<&Finding>,
    ) {
        let (shader, mut options) = (occasion.variant.shader(), Options::default());
        options.run = reproducer.run.clone();
        let real = RealInputs::new(&reproducer, occasion, invocation);
        let mut launch = Launch {
            input_path: reproducer.files.path().join(format!("{shader}.spv")),
            options_path: None,
            options: Arc::new(options),
            opt: Vec::new(),
            real: Some(RealInputs {
                fault: finding.map(|it| Fault::of(&SavedCheck::of(it))),
                ..real
            }),
            ..self.project.launch.clone()
        };
        if let Some(judge) = finding.and_then(|finding| finding.shown_by.clone()) {
            launch.hunt.judge = judge;
        }
        let tools = self.project.tools.clone();
        self.spawn_file_job("Not opened", move || {
            files::write_atomically(&launch.input_path, &reproducer.module.to_bytes())?;
            let plan = Box::new(launch.plan(&reproducer.module, &launch.input_path, &tools)?);
            Ok(FileResult::Invocation { launch: Box::new(launch), plan, shader, reproducer })
        });
    }

    pub(super) fn begin_visit(
        &mut self,
        launch: Launch,
        shader: ShaderHash,
        reproducer: Arc<Reproducer>,
    ) {
        let own = Project::new(launch, self.project.tools.clone());
        let project = std::mem::replace(&mut self.project, own);
        self.visit = Some(Visit { project, shader, reproducer });
    }

    /// The project that the application runs with.
    pub(super) fn lasting_project<'a>(
        visit: &'a Option<Visit>,
        project: &'a Project,
    ) -> &'a Project {
        visit.as_ref().map_or(project, |visit| &visit.project)
    }

    /// A picked invocation can be opened before its instruction has been named.
    pub(super) fn follow_visit(&mut self) {
        let (Some(visit), Some(application), Some(screen)) =
            (&self.visit, &self.application, &mut self.shader)
        else {
            return;
        };
        let entry =
            application.entries().iter().find(|it| Arc::ptr_eq(&it.reproducer, &visit.reproducer));
        if let Some(Verdict::Faulty(finding)) = entry.map(|entry| &entry.verdict)
            && screen.real.as_ref().is_some_and(|real| real.fault.is_none())
        {
            screen.learn_of(Fault::of(&SavedCheck::of(finding)));
        }
    }

    /// Goes back to the application's list, if an invocation is open.
    pub(super) fn end_visit(&mut self) {
        let Some(Visit { project, shader, reproducer }) = self.visit.take() else { return };
        self.project = project;
        let (Some(screen), Some(folder)) = (self.shader.take(), &mut self.folder) else { return };
        let steps = screen.history.enabled();
        if steps.is_empty() {
            return;
        }
        let own = reproducer.replayed.as_ref().map_or(&reproducer.module, |it| &it.shader);
        // An outside tool may take long, and names no id.
        let checked = steps.iter().take_while(|step| !step.is_outside()).count();
        let has_replay_code =
            steps.iter().any(|step| matches!(step, Step::Edit(_) | Step::Graft(_)));
        let refusal = if has_replay_code && reproducer.replayed.is_some() {
            Some("their code is that of the replay".to_owned())
        } else {
            apply_all(&steps[..checked], own, &self.project.tools).err().map(|it| it.to_string())
        };
        let count = counted(steps.len(), "step");
        match refusal {
            None if folder.add_to(shader, steps) => self.dialog.say(
                Tone::Plain,
                format!("shader {shader} now has the {count} that you tried; A starts the application so, and u undoes it"),
            ),
            None => {}
            Some(refusal) => self.dialog.say(
                Tone::Warning,
                format!("the shader itself cannot take the {count} that you tried: {refusal}"),
            ),
        }
    }
}
