//! An application that runs beside the interface. Its shaders fill the folder screen as they come.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::folder::FolderScreen;
use super::jobs::{Jobs, Reporter, Waker};
use super::overlay::{Dialog, Tone};
use super::project::{Invocation, Project};
use crate::app::{Event, Launcher, NEVER_REPORTED, Rewriter, Steps, file_name};
use crate::host::process::{self, Cancel};
use crate::host::shell;
use crate::host::wording::counted;
use crate::session::options::{Document, Options};

enum News {
    Layer(Event),
    /// The steps of every shader, ready for the next start.
    Rules(Result<Box<Document>, String>),
    Ended(Tone, String),
    /// It was ended to be started again.
    Stopped,
}

pub struct Application {
    pub invocation: Invocation,
    cancel: Cancel,
    /// Held while the application runs, so that a new start waits for the last to end.
    turn: Arc<Mutex<()>>,
    jobs: Jobs<News>,
    waker: Waker,
    starts: usize,
}

impl Application {
    pub fn start(
        invocation: Invocation,
        folder: &mut FolderScreen,
        project: &Project,
        waker: &Waker,
    ) -> Self {
        let mut application = Self {
            invocation,
            cancel: Cancel::default(),
            turn: Arc::default(),
            jobs: Jobs::new(waker),
            waker: waker.clone(),
            starts: 0,
        };
        application.restart(folder, project);
        application
    }

    /// Ends it. The lock that is returned comes free once it has gone.
    pub fn stop(&mut self, folder: &mut FolderScreen) -> Arc<Mutex<()>> {
        self.cancel.cancel();
        // What the last start still has to say is dropped with its jobs.
        (self.cancel, self.jobs) = (Cancel::default(), Jobs::new(&self.waker));
        if self.starts > 0 {
            folder.caption = format!("start {}, ended", self.starts);
        }
        self.turn.clone()
    }

    /// Starts it again, with the steps that the shaders have now.
    pub fn restart(&mut self, folder: &mut FolderScreen, project: &Project) {
        let (rules, launch, tools) =
            (folder.rules(), project.launch.clone(), project.tools.clone());
        self.stop(folder);
        if rules.changes.is_empty() {
            let is_allowed =
                launch.options.enabled_steps().all(|it| project.unallowed_command(it).is_none());
            let tools = launch.tools_allowing(is_allowed);
            let has_steps = launch.options_path.is_some() || !launch.opt.is_empty();
            return self
                .run(has_steps.then(|| Steps::new(launch.options, launch.opt, tools)), folder);
        }
        self.jobs.spawn(move |_| {
            News::Rules(
                rules.document(&launch, &tools).map(Box::new).map_err(|it| format!("{it:#}")),
            )
        });
    }

    fn run(&mut self, steps: Option<Steps>, folder: &mut FolderScreen) {
        self.starts += 1;
        folder.used = Some(Default::default());
        folder.caption = format!("start {}, running", self.starts);
        let (line, dump) =
            (shell::starting(&self.invocation.words, None), folder.folder.root.clone());
        let (cancel, turn) = (self.cancel.clone(), self.turn.clone());
        self.jobs.spawn(move |reporter| {
            let _turn = turn.lock();
            supervise(&line, steps.as_ref(), &dump, &cancel, reporter)
        });
    }

    pub fn advance(&mut self, folder: &mut FolderScreen, project: &Project, dialog: &mut Dialog) {
        let (mut created, mut used) = (Vec::<PathBuf>::new(), Vec::new());
        while let Some(news) = self.jobs.next() {
            match news {
                News::Layer(Event::Created(hash)) => created.push(file_name(hash)),
                News::Layer(Event::Used(hash)) => used.push(file_name(hash)),
                News::Layer(Event::Problem(problem)) => dialog.say(Tone::Warning, problem),
                News::Layer(_) | News::Stopped => {}
                News::Rules(document) => match document.and_then(|it| steps_of(&it, project)) {
                    Ok(steps) => self.run(Some(steps), folder),
                    Err(error) => {
                        folder.caption = "not started".to_owned();
                        dialog.say(Tone::Bad, error);
                    }
                },
                News::Ended(tone, ending) => {
                    folder.caption = format!("start {}, ended", self.starts);
                    dialog.say(tone, ending);
                }
            }
        }
        folder.append(created, project);
        folder.used.iter_mut().for_each(|all| all.extend(used.iter().cloned()));
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

fn steps_of(document: &Document, project: &Project) -> Result<Steps, String> {
    let yaml = document.to_yaml(&project.tools).map_err(|error| error.to_string())?;
    let options =
        Options::parse(yaml.as_bytes(), Path::new("steps.yaml")).map_err(|it| it.to_string())?;
    if let Some(line) = options.enabled_steps().find_map(|it| project.unallowed_command(it)) {
        return Err(format!("the step `{line}` runs only with --allow-commands"));
    }
    Ok(Steps::new(Arc::new(options), Vec::new(), project.launch.tools()))
}

fn supervise(
    line: &str,
    steps: Option<&Steps>,
    dump: &Path,
    cancel: &Cancel,
    reporter: &Reporter<News>,
) -> News {
    let launcher = Launcher {
        rewriter: steps.map(|steps| steps as &dyn Rewriter),
        dump: Some(dump),
        on_event: Some(&|event| _ = reporter.send(News::Layer(event))),
        disables_driver_caches: steps.is_some(),
        ..Launcher::default()
    };
    match launcher.run(&mut process::shell(line), |it| process::run(it, Duration::MAX, cancel)) {
        _ if cancel.is_cancelled() => News::Stopped,
        Err(error) => News::Ended(Tone::Bad, error.to_string()),
        Ok((Err(error), _)) => News::Ended(Tone::Bad, error.to_string()),
        Ok((Ok(finished), activity)) if activity.devices.is_empty() && finished.succeeded() => {
            News::Ended(Tone::Bad, NEVER_REPORTED.to_owned())
        }
        Ok((Ok(finished), activity)) => {
            let (tone, stream) = match finished.succeeded() {
                true => (Tone::Plain, String::from_utf8_lossy(&finished.stdout).into_owned()),
                false => (Tone::Warning, finished.message()),
            };
            let changed = counted(activity.count(|it| it.is_replaced), "shader");
            let last =
                stream.lines().next_back().map(|line| format!(": {line}")).unwrap_or_default();
            News::Ended(
                tone,
                format!("with {changed} changed, the application {}{last}", finished.end),
            )
        }
    }
}
