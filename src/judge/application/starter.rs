//! Starts the application with a candidate's shaders, and collects what is watched.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::app::{Activity, Event, Launcher, Overrides, file_name, never_reported};
use crate::host::digest::Digest;
use crate::host::files;
use crate::host::process::{self, Cancel, End, Finished, ProcessError};
use crate::host::recent::Recent;
use crate::host::scratch::Scratch;
use crate::host::shell::{in_subshell, shell_path, with_variables};
use crate::ir::ShaderHash;
use crate::judge::candidate::{Candidate, PipelineSide};
use crate::judge::error::{JudgeError, Result, abort};
use crate::judge::interface::JudgeOptions;
use crate::judge::observation::{Failure, Signature, Symptom};
use crate::judge::placeholders::Filling;
use crate::judge::shell::{ShellLine, ending};
use crate::judge::watch::Watch;

const FILE_LIMIT: u64 = 1 << 30;

/// One run of the application.
pub struct Start {
    /// One that was stopped at its frame counts as having succeeded.
    pub finished: Finished,
    pub activity: Activity,
    /// The watched file, if this run wrote it.
    pub file: Option<Vec<u8>>,
}

impl Start {
    /// A crash or a hang.
    pub fn breakdown(&self) -> Option<Failure> {
        let (symptom, signature) = match self.finished.end {
            End::TimedOut => (Symptom::Hang, Signature::TimedOut),
            end if end.is_crash() => (Symptom::Crash, Signature::Signal),
            _ => return None,
        };
        Some(self.failure(symptom, signature))
    }

    pub fn failure(&self, symptom: Symptom, signature: Signature) -> Failure {
        let detail = format!("the application {}", ending(&self.finished));
        Failure::new(symptom, signature, detail)
    }

    /// Why a run in which nothing went wrong says nothing about a candidate.
    pub(super) fn unloaded(&self, candidate: &Candidate) -> Option<String> {
        let first = &candidate.shaders().first()?.file;
        (self.activity.count(|it| it.is_replaced) == 0)
            .then(|| format!("this time the application did not create {}", first.display()))
    }
}

pub struct Starter {
    line: ShellLine,
    pub watch: Watch,
    starts: Arc<AtomicUsize>,
    /// Set once a run has crashed or hung. A compiler may do that only now and then, and never
    /// again once it has cached the shader.
    disables_driver_caches: AtomicBool,
    /// Runs that a judge need not repeat, by [`Self::key`].
    pub(super) known: Recent<Digest, Arc<Start>>,
    /// The run with no shader changed, which must outlast all others.
    pub(super) baseline: Mutex<Option<Arc<Start>>>,
    /// The name of the last device that the application opened in its first run.
    pub device: OnceLock<String>,
}

impl Starter {
    pub fn new(options: &JudgeOptions) -> Arc<Self> {
        Self::counting(options, Arc::default())
    }

    /// For the same application with other switches. Its starts count as this one's.
    pub fn varied(&self, options: &JudgeOptions) -> Arc<Self> {
        let varied = Self::counting(options, self.starts.clone());
        // A driver's cache need not know every switch.
        varied.disables_driver_caches.store(true, Ordering::Relaxed);
        varied
    }

    fn counting(options: &JudgeOptions, starts: Arc<AtomicUsize>) -> Arc<Self> {
        Arc::new(Self {
            line: ShellLine::of(&options.filled(&Filling::default())),
            watch: options.watch.clone().unwrap_or_default(),
            starts,
            disables_driver_caches: options.varies().into(),
            known: Recent::default(),
            baseline: None.into(),
            device: OnceLock::new(),
        })
    }

    pub fn starts(&self) -> usize {
        self.starts.load(Ordering::Relaxed)
    }

    pub(super) fn identity(&self) -> serde_json::Value {
        let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(std::env::var_os);
        serde_json::json!([self.line.identity(), self.watch, drivers])
    }

    /// The shell line that runs the application with a folder of overrides.
    pub(super) fn launch_line(&self, folder: &Path) -> String {
        let (folder, line) = (shell_path(folder), in_subshell(&self.line.text));
        with_variables(
            &self.line.environment,
            &format!("spvsect launch --overrides {folder} -- {line}"),
        )
    }

    /// `None` if every shader on this side is as the application has it.
    pub(super) fn key(candidate: &Candidate, side: PipelineSide) -> Result<Option<Digest>> {
        for shader in candidate.shaders() {
            if file_name(ShaderHash::of(&shader.on(side).bytes()?)) != shader.file {
                return Ok(Some(candidate.digest(side)));
            }
        }
        Ok(None)
    }

    /// Runs the application as it is, and dumps its shaders. Judges take it for their reference.
    pub fn survey(&self, dump: &Path, timeout: Duration, cancel: &Cancel) -> Result<Arc<Start>> {
        let nothing = Candidate::Folder(Vec::new());
        let launcher = Launcher { dump: Some(dump), ..Launcher::default() };
        let start = Arc::new(self.start(
            launcher,
            &nothing,
            PipelineSide::Reference,
            timeout,
            [cancel; 2],
        )?);
        *self.baseline.lock() = Some(start.clone());
        if let Some(device) = start.activity.devices.last() {
            self.device.get_or_init(|| device.name.clone());
        }
        Ok(start)
    }

    pub fn run(
        &self,
        candidate: &Candidate,
        side: PipelineSide,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Start> {
        self.start(Launcher::default(), candidate, side, timeout, [cancel; 2])
    }

    /// The first signal cancels the hunt. The second only ends this run, as does the watched frame.
    pub fn start(
        &self,
        launcher: Launcher,
        candidate: &Candidate,
        side: PipelineSide,
        timeout: Duration,
        [cancel, end_early]: [&Cancel; 2],
    ) -> Result<Start> {
        let scratch = Scratch::new()?;
        let (folder, stop) = (candidate.lay_out(side, &scratch)?, end_early.child());
        let on_event = |event| {
            if let Event::Complete = event {
                stop.cancel();
            }
        };
        let (frame, file) = match &self.watch {
            Watch::Frame(number) => (Some(number.get()), None),
            Watch::File(path) => (None, Some(path.as_path())),
            Watch::Output | Watch::Status => (None, None),
        };
        let overrides = Overrides(&folder);
        let launcher = Launcher {
            rewriter: Some(&overrides),
            frame,
            on_event: Some(&on_event),
            disables_driver_caches: self.disables_driver_caches.load(Ordering::Relaxed),
            ..launcher
        };
        let stamp_before = file.and_then(stamp);
        self.starts.fetch_add(1, Ordering::Relaxed);
        let (finished, activity) = launcher
            .run(&mut self.line.command(&self.line.text), |it| process::run(it, timeout, &stop))
            .map_err(|error| JudgeError::Abort(error.to_string()))?;
        let finished = match finished {
            Err(ProcessError::Cancelled) if stop.is_cancelled() && !cancel.is_cancelled() => {
                Finished { end: End::Exited(0), stdout: Vec::new(), stderr: Vec::new() }
            }
            other => other?,
        };
        if activity.devices.is_empty() {
            let ending = ending(&finished);
            return abort(if finished.end.is_not_started() {
                format!("the application could not be started: the shell {ending}")
            } else if finished.succeeded() {
                never_reported(None)
            } else {
                never_reported(Some(&ending))
            });
        }
        let written = file.filter(|path| stamp(path).is_some_and(|now| Some(now) != stamp_before));
        let file = written.map(|path| files::read(path, FILE_LIMIT)).transpose()?;
        let start = Start { finished, activity, file };
        self.disables_driver_caches.fetch_or(start.breakdown().is_some(), Ordering::Relaxed);
        Ok(start)
    }
}

/// An earlier run's file is never deleted, as it may be the user's; it is told by its time.
fn stamp(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}
