//! Answers the layer for as long as the application runs.

use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use parking_lot::Mutex;

use super::activity::{Activity, Event, SeenShader, file_name};
use super::frame;
use super::installation::{Installation, LayerError};
use super::protocol::transport::{Connection, Listener};
use super::protocol::{Constant, LayerConfig, Request, Settings, Stage, StageCode, Substitution};
use super::rewriters::{Rewriter, Rewritten};
use super::serving::serving;
use super::uses::{Inspector, Stepper, Tracker};
use crate::host::files::{self, FileError, failed_to};
use crate::ir::{DriverSettings, MODULE_SIZE_LIMIT, ShaderHash};
use crate::workload::Picture;

/// What is to be done in one run of an application.
#[derive(Clone, Copy, Default)]
pub struct Launcher<'a> {
    pub rewriter: Option<&'a dyn Rewriter>,
    /// Gets each shader as the application has it.
    pub dump: Option<&'a Path>,
    /// The presented frame to copy, counting from 1.
    pub frame: Option<u64>,
    pub inspector: Option<&'a dyn Inspector>,
    /// It needs an inspector too, since it picks among the logs.
    pub stepper: Option<&'a Stepper>,
    /// Whether the driver must compile every shader anew, as a cached one might hide the bug.
    pub disables_driver_caches: bool,
    pub on_event: Option<&'a (dyn Fn(Event) + Sync)>,
}

impl Launcher<'_> {
    /// `start` runs the command to its end.
    pub fn run<T>(
        self,
        command: &mut Command,
        start: impl FnOnce(&mut Command) -> T,
    ) -> Result<(T, Activity), LayerError> {
        let installation = Installation::new()?;
        let folder = installation.folder();
        let listener = Listener::bind(folder).map_err(failed_to("listen in", folder))?;
        self.dump.map(files::create_folder).transpose()?;
        let alters = self.rewriter.is_some() || self.inspector.is_some();
        installation.enable(command, alters, self.disables_driver_caches);
        let store = self.dump.or(alters.then_some(folder));
        let tracker = self.inspector.map(|inspector| Tracker::new(inspector, self.stepper));
        let (activity, fault, is_complete) = Default::default();
        let sets_driver = self.rewriter.is_some_and(|rewriter| rewriter.sets_driver());
        let server = Server {
            launcher: self,
            folder,
            store,
            tracker,
            sets_driver,
            activity,
            fault,
            is_complete,
        };
        let result = thread::scope(|scope| {
            if let Some(inspector) = self.inspector {
                scope.spawn(|| inspector.work());
            }
            let result = serving(&listener, &|it| server.answer(it), || {
                let result = start(command);
                if let Some(stepper) = self.stepper {
                    stepper.close();
                }
                result
            });
            if let Some(inspector) = self.inspector {
                inspector.close();
            }
            result
        });
        if let Some(fault) = server.fault.into_inner() {
            return Err(fault.into());
        }
        let mut activity = server.activity.into_inner();
        if let Some(tracker) = server.tracker {
            let used = activity.shaders.iter().filter(|(_, sighting)| sighting.is_used);
            activity.bound = tracker.variants_of(&used.map(|(&hash, _)| hash).collect());
        }
        Ok((result, activity))
    }
}

struct Server<'a> {
    launcher: Launcher<'a>,
    /// The layer's own, which lasts for the launch.
    folder: &'a Path,
    /// Holds the shaders, if any will be needed again.
    store: Option<&'a Path>,
    tracker: Option<Tracker<'a>>,
    sets_driver: bool,
    activity: Mutex<Activity>,
    /// The application goes on, but the run cannot be trusted.
    fault: Mutex<Option<FileError>>,
    is_complete: AtomicBool,
}

impl Server<'_> {
    fn tell(&self, event: Event) {
        if let Some(on_event) = self.launcher.on_event {
            on_event(event);
        }
    }

    fn answer(&self, mut connection: Connection) -> io::Result<()> {
        match connection.receive()? {
            Request::Ping => {
                let Launcher { rewriter, frame, stepper, .. } = self.launcher;
                let watches_frames = frame.is_some() || stepper.is_some();
                let (alters, follows_uses) = (rewriter.is_some(), self.tracker.is_some());
                let sets_driver = self.sets_driver;
                return connection.send(&LayerConfig {
                    alters,
                    follows_uses,
                    watches_frames,
                    sets_driver,
                });
            }
            Request::Device { device } => {
                let devices = &mut self.activity.lock().devices;
                devices.push(Arc::new(device));
                return connection.send(&(devices.len() as u32 - 1));
            }
            Request::Created { code, device } => {
                return connection.send(&self.created(&code, device));
            }
            Request::Staged { device, stage, log_address } => {
                return connection.send(&self.staged(device, stage, log_address));
            }
            Request::Used { shaders } => {
                shaders.into_iter().for_each(|it| self.used(ShaderHash(it)))
            }
            Request::Presenting { frame } => {
                let is_held = self.launcher.stepper.is_some_and(|it| it.wants_picture(frame));
                return connection.send(&(is_held || self.launcher.frame == Some(frame)));
            }
            Request::Frame { frame, size, format, texels } => {
                self.framed(frame, frame::picture(size, format, &texels))
            }
            Request::NoFrame { frame, reason } => self.framed(frame, Err(reason)),
            Request::Dispatching { variant, frame } => {
                let order = self.tracker.as_ref().map(|it| it.dispatching(variant, frame));
                return connection.send(&order.unwrap_or_default());
            }
            Request::Submitted { frame, has_swapchain, uses, free_words } => {
                if let Some(it) = self.launcher.stepper {
                    it.begin_submission(frame, has_swapchain);
                }
                let samplings =
                    self.tracker.as_ref().map(|it| it.submitted(frame, &uses, free_words));
                return connection.send(&samplings.unwrap_or_default());
            }
            Request::Finished { reports } => {
                if let Some(tracker) = &self.tracker {
                    tracker.finished(reports);
                }
            }
        }
        connection.send(&())
    }

    fn created(&self, code: &[u8], device: u32) -> Substitution {
        let hash = ShaderHash::of(code);
        let mut activity = self.activity.lock();
        let is_new = !activity.shaders.contains_key(&hash);
        if is_new {
            activity
                .shaders
                .insert(hash, SeenShader { device: device as usize, ..Default::default() });
            let stored =
                self.store.map(|it| files::write_atomically(&it.join(file_name(hash)), code));
            if let Some(Err(fault)) = stored {
                *self.fault.lock() = Some(fault);
            }
            self.tell(Event::Created(hash));
        }
        drop(activity);
        let rewritten = self.launcher.rewriter.map_or(Ok(None), |it| it.rewrite(hash, code));
        let code = self.accept(hash, rewritten, is_new).unwrap_or_default();
        let wanted = code.as_deref().map(DriverSettings::in_binary).unwrap_or_default();
        if is_new && let Some(size) = wanted.subgroup_size {
            let devices = self.activity.lock().devices.clone();
            let control = devices.get(device as usize).and_then(|it| it.subgroup_control);
            if !control.is_some_and(|control| control.has_size(size)) {
                self.tell(Event::Problem(format!(
                    "shader {hash} keeps its subgroup size, since the device cannot be asked for {size}"
                )));
            }
        }
        let settings = Settings {
            subgroup_size: wanted.subgroup_size,
            skips_optimization: wanted.optimization == Some(false),
            serializes: wanted.serialize == Some(true),
        };
        Substitution { shader: hash.0, settings, code }
    }

    fn staged(&self, device: u32, stage: Stage, log_address: Option<u64>) -> StageCode {
        let hash = ShaderHash(stage.shader);
        let has_constants = !stage.constants.is_empty();
        let code = has_constants.then(|| self.specialized(hash, stage.constants.clone())).flatten();
        let opened = self.activity.lock().devices.get(device as usize).cloned();
        let (Some(tracker), Some(opened), Some(store)) = (&self.tracker, opened, self.store) else {
            return StageCode { code, ..StageCode::default() };
        };
        let mut file = store.join(file_name(hash));
        let rewritten = code.clone().or_else(|| {
            let rewriter = self.launcher.rewriter?;
            rewriter.rewrite(hash, &files::read(&file, MODULE_SIZE_LIMIT).ok()?).ok()?
        });
        if let Some(rewritten) = rewritten {
            file = self.folder.join(file_name(ShaderHash::of(&rewritten)));
            if let Err(fault) = files::write_atomically(&file, &rewritten) {
                *self.fault.lock() = Some(fault);
            }
        }
        let variant = tracker.variant((device, opened), stage, file);
        let logging_code = tracker.logging_code(&variant, log_address);
        StageCode { variant: Some(variant.number), code, logging_code }
    }

    fn specialized(&self, hash: ShaderHash, constants: Vec<Constant>) -> Option<Vec<u8>> {
        let rewriter = self.launcher.rewriter?;
        let code = files::read(&self.store?.join(file_name(hash)), MODULE_SIZE_LIMIT).ok()?;
        let rewritten = rewriter.rewrite_for(&code, &constants);
        let mut activity = self.activity.lock();
        let known = &mut activity.shaders.get_mut(&hash)?.specializations;
        let is_new = !known.contains(&constants);
        if is_new {
            known.push(constants);
        }
        drop(activity);
        // After a failure, the module's own replacement would have the wrong constants.
        self.accept(hash, rewritten, is_new).unwrap_or(Some(code))
    }

    /// `None` for a failure, which is told the first time.
    fn accept(
        &self,
        hash: ShaderHash,
        rewritten: Rewritten,
        is_new: bool,
    ) -> Option<Option<Vec<u8>>> {
        match &rewritten {
            Ok(Some(_)) => self.activity.lock().shaders.entry(hash).or_default().is_replaced = true,
            Err(reason) if is_new => {
                self.tell(Event::Problem(format!("shader {hash} stays as it was: {reason}")));
            }
            _ => {}
        }
        rewritten.ok()
    }

    fn used(&self, hash: ShaderHash) {
        let mut activity = self.activity.lock();
        if !std::mem::replace(&mut activity.shaders.entry(hash).or_default().is_used, true) {
            self.tell(Event::Used(hash));
        }
    }

    /// Of several processes that present, the first to get there counts.
    fn framed(&self, frame: u64, picture: Result<Picture, String>) {
        if let Some(stepper) = self.launcher.stepper {
            return stepper.end_frame(frame, Some(picture));
        }
        self.activity.lock().frame.get_or_insert(picture);
        if !self.is_complete.swap(true, Ordering::SeqCst) {
            self.tell(Event::Complete);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completion_is_told_once() {
        let told = Mutex::new(0);
        let count = |event| *told.lock() += u32::from(matches!(event, Event::Complete));
        let launcher = Launcher { on_event: Some(&count), ..Launcher::default() };
        let (activity, fault, is_complete) = Default::default();
        let server = Server {
            launcher,
            folder: Path::new(""),
            store: None,
            tracker: None,
            sets_driver: false,
            activity,
            fault,
            is_complete,
        };
        server.framed(1, Err("first".to_owned()));
        server.framed(1, Err("second".to_owned()));
        assert_eq!(*told.lock(), 1);
    }
}
