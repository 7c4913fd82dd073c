//! Answers the layer for as long as the application runs.

use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::activity::{Activity, Event, file_name};
use super::capture::{Captured, Collector, Wanted};
use super::frame;
use super::installation::{Installation, LayerError};
use super::protocol::transport::{Connection, Listener};
use super::protocol::{Constant, Orders, Request, Substitution};
use super::rewriters::{Rewriter, Rewritten};
use super::serving::serving;
use crate::host::files::{self, FileError, failed_to};
use crate::ir::{MODULE_SIZE_LIMIT, Module, ShaderHash};
use crate::workload::Picture;

/// What is to be done in one run of an application.
#[derive(Clone, Copy, Default)]
pub struct Launcher<'a> {
    pub rewriter: Option<&'a dyn Rewriter>,
    /// Gets each shader as the application has it.
    pub dump: Option<&'a Path>,
    /// The presented frame to copy, counting from 1.
    pub frame: Option<u64>,
    pub capture: Option<Wanted<'a>>,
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
        installation.enable(command, self.rewriter.is_some());
        let is_needed_again = self.rewriter.is_some() || self.capture.is_some();
        let store = self.dump.or(is_needed_again.then_some(folder));
        let open = |hash| {
            let code =
                files::read(&store.unwrap_or(folder).join(file_name(hash)), MODULE_SIZE_LIMIT);
            Module::from_bytes(&code.map_err(|it| it.to_string())?).map_err(|it| it.to_string())
        };
        let collector = self.capture.map(|wanted| Collector::new(wanted, &open));
        let (activity, fault, is_complete) = Default::default();
        let server = Server { launcher: self, store, collector, activity, fault, is_complete };
        let result = serving(&listener, &|it| server.answer(it), || start(command));
        match server.fault.into_inner() {
            Some(fault) => Err(fault.into()),
            None => Ok((result, server.activity.into_inner())),
        }
    }
}

struct Server<'a> {
    launcher: Launcher<'a>,
    /// Holds the shaders, if any will be needed again.
    store: Option<&'a Path>,
    collector: Option<Collector<'a>>,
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
            Request::Ping => {}
            Request::Device { name } => {
                self.activity.lock().devices.push(name);
                let Launcher { rewriter, frame, .. } = self.launcher;
                return connection.send(&Orders {
                    alters: rewriter.is_some(),
                    captures: self.collector.is_some(),
                    frame,
                });
            }
            Request::Created { code } => return connection.send(&self.created(&code)),
            Request::Specialized { shader, constants } => {
                return connection.send(&self.specialized(ShaderHash(shader), constants));
            }
            Request::Used { shaders } => {
                shaders.into_iter().for_each(|it| self.used(ShaderHash(it)))
            }
            Request::Frame { size, format, texels } => {
                self.framed(frame::picture(size, format, &texels))
            }
            Request::NoFrame { reason } => self.framed(Err(reason)),
            Request::Running { stages } => {
                return connection.send(&self.collector.as_ref().and_then(|it| it.wish(&stages)));
            }
            Request::Captured { capture } => self.captured(|it| it.receive(&capture)),
            Request::NotCaptured { shaders, reason } => {
                self.captured(|it| it.refuse(&shaders, &reason))
            }
        }
        connection.send(&())
    }

    fn created(&self, code: &[u8]) -> Substitution {
        let hash = ShaderHash::of(code);
        let mut activity = self.activity.lock();
        let is_new = !activity.shaders.contains_key(&hash);
        if is_new {
            activity.shaders.insert(hash, Default::default());
            let stored =
                self.store.map(|it| files::write_atomically(&it.join(file_name(hash)), code));
            if let Some(Err(fault)) = stored {
                *self.fault.lock() = Some(fault);
            }
            self.tell(Event::Created(hash));
        }
        drop(activity);
        let rewritten = self.launcher.rewriter.map_or(Ok(None), |it| it.rewrite(hash, code));
        Substitution {
            shader: hash.0,
            code: self.accept(hash, rewritten, is_new).unwrap_or_default(),
        }
    }

    fn specialized(&self, hash: ShaderHash, constants: Vec<Constant>) -> Option<Vec<u8>> {
        let code = files::read(&self.store?.join(file_name(hash)), MODULE_SIZE_LIMIT).ok()?;
        let rewritten = self.launcher.rewriter?.rewrite_for(&code, &constants);
        let mut activity = self.activity.lock();
        let known = &mut activity.shaders.get_mut(&hash)?.specializations;
        let is_new = !known.contains(&constants);
        known.extend(is_new.then_some(constants));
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

    fn captured(&self, save: impl FnOnce(&Collector) -> Vec<Captured>) {
        let Some(collector) = &self.collector else { return };
        for captured in save(collector) {
            self.activity.lock().captures.push(captured.clone());
            self.tell(Event::Captured(captured.into()));
        }
        if collector.is_complete() {
            self.complete();
        }
    }

    fn complete(&self) {
        if !self.is_complete.swap(true, Ordering::SeqCst) {
            self.tell(Event::Complete);
        }
    }

    /// Of several processes that present, the first to get there counts.
    fn framed(&self, frame: Result<Picture, String>) {
        self.activity.lock().frame.get_or_insert(frame);
        self.complete();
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
        let server =
            Server { launcher, store: None, collector: None, activity, fault, is_complete };
        server.framed(Err("first".to_owned()));
        server.framed(Err("second".to_owned()));
        assert_eq!(*told.lock(), 1);
    }
}
