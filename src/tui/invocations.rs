//! Opens one invocation of an application with its real inputs.

use std::sync::Arc;

use super::application::ApplicationPane;
use super::file_jobs::{FileJobs, FileResult};
use super::overlay::{Dialog, Tone};
use super::project::{Launch, Project};
use super::real_inputs::{Fault, RealInputs};
use super::screens::Screens;
use crate::bisect::{Finding, SavedCheck};
use crate::check::{Occasion, Reproducer};
use crate::host::files;
use crate::session::options::Options;

/// Says whether there was something to open, other than a shader by itscreens.
pub fn open_in_application(
    screens: &Screens,
    wants_finding: bool,
    jobs: &mut FileJobs,
    dialog: &mut Dialog,
) -> bool {
    let (Some(application), Some(folder)) = (&screens.application, &screens.folder) else {
        return false;
    };
    let finding = match application.focus {
        _ if wants_finding => application.findings.get(application.finding_cursor.row),
        ApplicationPane::Findings => application.findings.get(application.finding_cursor.row),
        ApplicationPane::Shaders => {
            let shader = folder.selected().and_then(|file| folder.known(file)).map(|it| it.hash);
            let mut findings = application.findings.iter().filter(|it| it.reproducer.is_some());
            findings.find(|it| Some(it.occasion.variant.shader()) == shader)
        }
        ApplicationPane::Picked => {
            let Some((pick, entries)) = &application.picked else { return false };
            let Some(entry) = entries.get(application.picked_cursor.row) else { return false };
            let (occasion, reproducer) = (entry.occasion.clone(), entry.reproducer.clone());
            open_invocation(&screens.project, jobs, reproducer, &occasion, pick.invocation, None);
            return true;
        }
        ApplicationPane::Picture => None,
    };
    match finding.cloned() {
        Some(finding) => match finding.reproducer.clone() {
            Some(it) => open_invocation(
                &screens.project,
                jobs,
                it,
                &finding.occasion,
                finding.invocation,
                Some(&finding),
            ),
            None => {
                let facts = finding.facts().into_iter();
                let facts = facts.map(|(label, value)| Tone::Plain.labels(label, value));
                dialog.show(finding.headline(), facts.collect());
            }
        },
        None if wants_finding => dialog.say(Tone::Plain, "there is no finding so far"),
        None => return false,
    }
    true
}

fn open_invocation(
    project: &Project,
    jobs: &mut FileJobs,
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
        real: Some(RealInputs { fault: finding.map(|it| Fault::of(&SavedCheck::of(it))), ..real }),
        ..project.launch.clone()
    };
    if let Some(judge) = finding.and_then(|finding| finding.shown_by.clone()) {
        launch.hunt.judge = judge;
    }
    let tools = project.tools.clone();
    jobs.spawn("Not opened", move || {
        files::write_atomically(&launch.input_path, &reproducer.module.to_bytes())?;
        let plan = Box::new(launch.plan(&reproducer.module, &launch.input_path, &tools)?);
        Ok(FileResult::Invocation { launch: Box::new(launch), plan, shader, reproducer })
    });
}
