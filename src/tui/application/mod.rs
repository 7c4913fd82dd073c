//! An application that runs beside the interface, under a check.
//!
//! Its shaders fill the folder screen as they come. Beside that list stand its findings, the picture
//! of the frame at which it is held, and the invocations that were picked there. `supervision` runs
//! it on another thread, and `steering` has the keys.
//!
//! The interface never waits for the application. Its findings last only as long as the interface
//! does.

mod steering;
mod supervision;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use ratatui::layout::Rect;
use supervision::{News, Start};
pub use supervision::{PickedEntry, Verdict};

use super::cursor::Cursor;
use super::folder::FolderScreen;
use super::jobs::{Jobs, Waker};
use super::overlay::{Dialog, Tone};
use super::project::{Invocation, Project};
use crate::app::{Event, Pick, Stepper, Steps, file_name};
use crate::bisect::Finding;
use crate::host::process::Cancel;
use crate::host::shell;
use crate::host::wording::counted;
use crate::session::options::{Document, Options};
use crate::workload::Picture;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ApplicationPane {
    Findings,
    Picked,
    #[default]
    Shaders,
    Picture,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    NotStarted,
    Running,
    Stopping,
    Picking,
    Held,
    Ended,
}

/// The frame at which the application was last held, and the pixel that is aimed at.
pub struct Snapshot {
    pub frame: u64,
    pub picture: Picture,
    pub aim: [u32; 2],
    /// Where it was last drawn.
    pub canvas: Rect,
}

pub struct Application {
    pub invocation: Invocation,
    pub focus: ApplicationPane,
    /// The earliest first.
    pub findings: Vec<Finding>,
    pub finding_cursor: Cursor,
    pub snapshot: Option<Snapshot>,
    pub picked: Option<(Pick, Vec<PickedEntry>)>,
    pub picked_cursor: Cursor,
    /// Until the first key, the first finding may take the focus.
    pub is_untouched: bool,
    state: State,
    frame: u64,
    /// For the next start.
    hold_after: Option<u64>,
    stepper: Option<Arc<Stepper>>,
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
            focus: ApplicationPane::default(),
            findings: Vec::new(),
            finding_cursor: Cursor::default(),
            snapshot: None,
            picked: None,
            picked_cursor: Cursor::default(),
            is_untouched: true,
            state: State::NotStarted,
            frame: 0,
            hold_after: None,
            stepper: None,
            cancel: Cancel::default(),
            turn: Arc::default(),
            jobs: Jobs::new(waker),
            waker: waker.clone(),
            starts: 0,
        };
        application.restart(folder, project);
        application
    }

    pub fn is_held(&self) -> bool {
        self.state == State::Held
    }

    /// Such as `frame 212, held · 3 findings`.
    pub fn caption(&self) -> String {
        let state = match self.state {
            State::NotStarted => return "not started".to_owned(),
            State::Running => "running",
            State::Stopping => "running until it is held",
            State::Picking => "running until the pick is logged",
            State::Held => "held",
            State::Ended => "ended",
        };
        let start =
            if self.starts > 1 { format!("start {}, ", self.starts) } else { String::new() };
        format!(
            "{start}frame {}, {state} · {}",
            self.frame,
            counted(self.findings.len(), "finding")
        )
    }

    /// Ends it. The lock that is returned comes free once it has gone.
    pub fn stop(&mut self) -> Arc<Mutex<()>> {
        self.cancel.cancel();
        // What the last start still has to say is dropped with its jobs.
        (self.jobs, self.stepper) = (Jobs::new(&self.waker), None);
        if self.starts > 0 {
            self.state = State::Ended;
        }
        self.turn.clone()
    }

    /// Starts it again, with the steps that the shaders have now.
    pub fn restart(&mut self, folder: &mut FolderScreen, project: &Project) {
        let (rules, launch, tools) =
            (folder.rules(), project.launch.clone(), project.tools.clone());
        self.stop();
        if rules.changes.is_empty() {
            let is_allowed =
                launch.options.enabled_steps().all(|it| project.unallowed_command(it).is_none());
            let tools = launch.tools_allowing(is_allowed);
            let has_steps = launch.options_path.is_some() || !launch.opt.is_empty();
            let steps = has_steps.then(|| Steps::new(launch.options, launch.opt, tools));
            return self.run(steps, folder, project);
        }
        self.jobs.spawn(move |_| {
            News::Rules(
                rules.document(&launch, &tools).map(Box::new).map_err(|it| format!("{it:#}")),
            )
        });
    }

    fn run(&mut self, steps: Option<Steps>, folder: &mut FolderScreen, project: &Project) {
        let start = Start {
            line: shell::starting(&self.invocation.words, None),
            steps,
            dump: folder.folder.root.clone(),
            hold_after: self.hold_after.take(),
            tools: project.launch.tools_allowing(false),
        };
        self.state = if start.hold_after.is_some() { State::Stopping } else { State::Running };
        (self.starts, self.frame, self.cancel) = (self.starts + 1, 0, start.tools.cancel.clone());
        (self.findings, self.snapshot, self.picked) = (Vec::new(), None, None);
        self.focus = ApplicationPane::Shaders;
        folder.uses = Some(Default::default());
        let turn = self.turn.clone();
        self.jobs.spawn(move |reporter| {
            let _turn = turn.lock();
            start.supervise(reporter)
        });
    }

    pub fn advance(&mut self, folder: &mut FolderScreen, project: &Project, dialog: &mut Dialog) {
        let (mut created, mut pulse) = (Vec::<PathBuf>::new(), None);
        while let Some(news) = self.jobs.next() {
            match news {
                News::Layer(Event::Created(hash)) => created.push(file_name(hash)),
                News::Layer(Event::Used(hash)) => {
                    if let Some(uses) = &mut folder.uses {
                        _ = uses.bound.insert(hash);
                    }
                }
                News::Layer(Event::Problem(problem)) => dialog.say(Tone::Warning, problem),
                News::Layer(Event::Complete) | News::Stopped => {}
                News::Rules(document) => match document.and_then(|it| steps_of(&it, project)) {
                    Ok(steps) => self.run(Some(steps), folder, project),
                    Err(error) => {
                        self.state = State::NotStarted;
                        dialog.say(Tone::Bad, error);
                    }
                },
                News::Started(stepper) => self.stepper = Some(stepper),
                News::Pulse(latest) => pulse = Some(latest),
                News::Found(finding) => self.add_finding(*finding),
                News::Held { frame, picture } => self.show_frame(frame, picture, dialog),
                News::Picked { pick, entries, notes } => {
                    self.show_picked(pick, entries, &notes, dialog)
                }
                News::Settled(reproducer, verdict) => {
                    let mut entries = self.picked.iter_mut().flat_map(|(_, entries)| entries);
                    if let Some(entry) = entries.find(|it| Arc::ptr_eq(&it.reproducer, &reproducer))
                    {
                        entry.verdict = verdict;
                    }
                }
                News::Ended(remark) => {
                    (self.state, self.stepper) = (State::Ended, None);
                    dialog.notice = Some(remark);
                }
            }
        }
        folder.append(created, project);
        if let Some((timeline, coverage)) = pulse.map(|pulse| *pulse) {
            if !self.is_held() {
                self.frame = timeline.frame;
            }
            folder.follow_application(timeline, coverage);
        }
    }

    fn add_finding(&mut self, finding: Finding) {
        let position = self.findings.partition_point(|known| known.rank() <= finding.rank());
        if self.is_untouched {
            self.focus = ApplicationPane::Findings;
        } else if position <= self.finding_cursor.row && !self.findings.is_empty() {
            self.finding_cursor.row += 1;
        }
        self.findings.insert(position, finding);
    }

    fn show_frame(
        &mut self,
        frame: u64,
        picture: Option<Result<Picture, String>>,
        dialog: &mut Dialog,
    ) {
        (self.state, self.frame) = (State::Held, frame);
        match picture {
            Some(Ok(picture)) => {
                let size = [picture.width, picture.height];
                let earlier = self.snapshot.take().map(|it| it.aim);
                let aim = earlier.filter(|[x, y]| *x < size[0] && *y < size[1]);
                let aim = aim.unwrap_or(size.map(|length| length / 2));
                self.snapshot = Some(Snapshot { frame, picture, aim, canvas: Rect::default() });
                self.focus = ApplicationPane::Picture;
            }
            Some(Err(reason)) => {
                dialog.say(Tone::Warning, format!("there is no picture: {reason}"))
            }
            None => dialog.say(
                Tone::Plain,
                "it presents no picture; @ picks an invocation of the selected shader",
            ),
        }
    }

    fn show_picked(
        &mut self,
        pick: Pick,
        entries: Vec<PickedEntry>,
        notes: &[String],
        dialog: &mut Dialog,
    ) {
        dialog.notice = None;
        if !notes.is_empty() {
            dialog.say(Tone::Warning, notes.join("; "));
        } else if entries.is_empty() {
            let what = if pick.shader.is_some() {
                "that invocation did not run"
            } else {
                "nothing was drawn there"
            };
            dialog.say(Tone::Warning, format!("up to frame {}, {what}", self.frame));
        }
        // What was drawn last is the likeliest to be seen.
        self.picked_cursor.row = entries.len().saturating_sub(1);
        if !entries.is_empty() {
            self.focus = ApplicationPane::Picked;
        } else if self.focus == ApplicationPane::Picked {
            self.focus = ApplicationPane::Shaders;
        }
        self.picked = (!entries.is_empty()).then_some((pick, entries));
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
