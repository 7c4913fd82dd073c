//! Decides which uses are captured, and saves each as it comes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::dispatch::CopiedDispatch;
use crate::app::log::{Emphasis, Isolated, Replay};
use crate::app::protocol::UseReport;
use crate::app::uses::{CopyChoice, Inspector, Interest, SubmittedUse, Variant};
use crate::host::files;
use crate::host::text::printable;
use crate::ir::ShaderHash;
use crate::session::options::{Document, Entry};
use crate::session::overrides::mark_as_output_folder;
use crate::session::{ExternalTools, Step};
use crate::workload::RunSettings;

/// A command buffer may be recorded and never submitted, so a few more are copied than are wanted.
const SPARE_COPIES: u64 = 3;
/// An application may record a frame's commands this many frames before it submits them.
pub const FRAMES_AHEAD: u64 = 2;
const COPY_BYTE_LIMIT: u64 = 512 << 20;
const LOGGED_INVOCATIONS: u32 = 64;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// `None` for every shader.
    pub shaders: Option<&'a BTreeSet<ShaderHash>>,
    /// How many of each one's uses, counted as they are submitted.
    pub uses: usize,
    /// The frame from which on they are taken.
    pub first_frame: u64,
    /// It gets `HASH.yaml`, then `HASH.2.yaml` and so on, each with a folder of its name.
    pub folder: &'a Path,
}

#[derive(Clone)]
pub struct Captured {
    pub shader: ShaderHash,
    /// The options file, or why there is none.
    pub saved: Result<PathBuf, String>,
    /// What is made up instead of captured, and why.
    pub omissions: Vec<String>,
}

#[derive(Default)]
struct Count {
    copies_recorded: u64,
    /// Submitted, and not yet finished.
    awaited: usize,
    arrived: usize,
}

pub struct Collector<'a> {
    wanted: Wanted<'a>,
    /// Is told of each capture, and of whether that was the last.
    on_capture: &'a (dyn Fn(&Captured, bool) + Sync),
    counts: Mutex<BTreeMap<ShaderHash, Count>>,
    captures: Mutex<Vec<Captured>>,
}

impl<'a> Collector<'a> {
    pub fn new(wanted: Wanted<'a>, on_capture: &'a (dyn Fn(&Captured, bool) + Sync)) -> Self {
        Self { wanted, on_capture, counts: Mutex::default(), captures: Mutex::default() }
    }

    pub fn into_captures(self) -> Vec<Captured> {
        self.captures.into_inner()
    }

    fn is_complete(&self) -> bool {
        let counts = self.counts.lock();
        let has_all = |hash| counts.get(hash).is_some_and(|it| it.arrived >= self.wanted.uses);
        self.wanted.shaders.is_some_and(|all| all.iter().all(has_all))
    }
}

impl Inspector for Collector<'_> {
    fn wants_log(&self, variant: &Variant) -> bool {
        self.wanted.shaders.is_none_or(|shaders| shaders.contains(&variant.shader()))
    }

    fn copy_choice(&self, variant: &Variant, position: u64, frame: u64) -> CopyChoice {
        let mut counts = self.counts.lock();
        let count = counts.entry(variant.shader()).or_default();
        let most = (self.wanted.uses as u64).saturating_add(SPARE_COPIES);
        if !self.wants_log(variant) || count.arrived >= self.wanted.uses {
            return CopyChoice { byte_limit: None, skipped: u32::MAX };
        }
        // The first ones may be in command buffers that are submitted again and again.
        let is_near = frame + FRAMES_AHEAD >= self.wanted.first_frame;
        let is_wanted = if frame >= self.wanted.first_frame {
            count.copies_recorded += 1;
            count.copies_recorded <= most
        } else {
            is_near || position <= most
        };
        CopyChoice { byte_limit: is_wanted.then_some(COPY_BYTE_LIMIT), skipped: 0 }
    }

    fn interest(&self, variant: &Arc<Variant>, submitted: &SubmittedUse) -> Option<Interest> {
        if !self.wants_log(variant) || submitted.frame < self.wanted.first_frame {
            return None;
        }
        let mut counts = self.counts.lock();
        let count = counts.entry(variant.shader()).or_default();
        if count.awaited + count.arrived >= self.wanted.uses {
            return None;
        }
        count.awaited += 1;
        Some(Interest { logs: LOGGED_INVOCATIONS, wants_copy: true, ..Interest::default() })
    }

    fn receive(&self, variant: &Arc<Variant>, report: UseReport) {
        let shader = variant.shader();
        let mut counts = self.counts.lock();
        let count = counts.entry(shader).or_default();
        count.awaited = count.awaited.saturating_sub(1);
        // A draw in which the shader never ran has nothing to save, so the next one is taken.
        if report.claims == Some(0) && report.capture.is_none() {
            return;
        }
        count.arrived += 1;
        let name = match count.arrived {
            1 => shader.to_string(),
            number => format!("{shader}.{number}"),
        };
        drop(counts);
        let path = self.wanted.folder.join(format!("{name}.yaml"));
        let mut omissions = Vec::new();
        let document = save(variant, &report, &self.wanted.folder.join(name), &mut omissions);
        let saved = document.and_then(|document| write(&path, document, &omissions));
        let captured = Captured { shader, saved: saved.map(|()| path), omissions };
        (self.on_capture)(&captured, self.is_complete());
        self.captures.lock().push(captured);
    }
}

fn save(
    variant: &Variant,
    report: &UseReport,
    folder: &Path,
    omissions: &mut Vec<String>,
) -> Result<Document, String> {
    let copied = report.capture.as_ref().map(|it| CopiedDispatch::save(it, variant, folder));
    let copy_failure = match copied {
        Some(Ok(copied)) => {
            *omissions = copied.omissions;
            if let Some(size) = variant.stage.required_subgroup_size {
                omissions.push(format!("the subgroup size of {size} that its pipeline requires"));
            }
            return Ok(Document { run: copied.run, ..Document::default() });
        }
        Some(Err(reason)) => Some(reason),
        None => report.copy_failure.clone(),
    };
    save_logs(variant, report, folder).map_err(|reason| match copy_failure {
        Some(copy_failure) => format!("{copy_failure}, and {reason}"),
        None => reason,
    })
}

fn save_logs(variant: &Variant, report: &UseReport, folder: &Path) -> Result<Document, String> {
    if !report.about.has_log {
        return Err(variant.no_log_reason().to_owned());
    }
    let whole = report.logs.iter().filter(|log| log.full_length as usize == log.words.len());
    let logs = Vec::from_iter(whole.map(|log| &log.words[..]));
    if logs.is_empty() {
        return Err("no invocation of it left a whole log".to_owned());
    }
    let boundary = variant.boundary()?;
    let replay = Replay::new(&boundary, &Isolated::of(&boundary)?, &logs, &Emphasis::default())?;
    let module_file = folder.join("replay.spv");
    let written = files::create_folder(folder)
        .and_then(|()| mark_as_output_folder(folder))
        .and_then(|()| files::write_atomically(&module_file, &replay.module.to_bytes()))
        .and_then(|()| replay.save_inputs(&folder.join("incoming.bin")));
    let run = RunSettings { after_steps: true, ..written.map_err(|error| error.to_string())? };
    Ok(Document { steps: vec![Entry::new(Step::Replace(module_file))], run, ..Document::default() })
}

/// Its paths are relative, so that the dump can be moved.
fn write(path: &Path, mut document: Document, omissions: &[String]) -> Result<(), String> {
    let inputs = document.run.bindings.iter_mut().filter_map(|binding| binding.file.as_mut());
    let modules = document.steps.iter_mut().filter_map(|entry| entry.step.module_file());
    for file in inputs.chain(modules) {
        *file = file.iter().skip(file.iter().count().saturating_sub(2)).collect();
    }
    let tools = ExternalTools::new(Default::default());
    let mut text = document.to_yaml(&tools).map_err(|error| error.to_string())?;
    for omission in omissions {
        text += &format!("# Not captured: {}\n", printable(omission));
    }
    files::write_atomically(path, text.as_bytes()).map_err(|error| error.to_string())
}
