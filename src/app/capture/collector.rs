//! Decides which commands the layer copies, and saves each shader's inputs as they come.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ash::vk::ShaderStageFlags as Flags;
use parking_lot::Mutex;

use super::draft::Draft;
use super::{addresses, descriptors, vertices};
use crate::app::protocol::{Capture, CommandKind, Stage, Wish};
use crate::host::files;
use crate::host::scratch::Scratch;
use crate::host::text::printable;
use crate::ir::{Module, ShaderHash};
use crate::session::ExternalTools;
use crate::session::options::Document;
use crate::workload::{RunSettings, resource_needs};

/// A command buffer may be recorded and never submitted, so a few more are copied than are wanted.
const SPARE_COPIES: usize = 3;

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// `None` for every shader.
    pub shaders: Option<&'a BTreeSet<ShaderHash>>,
    /// How many of each one's first uses.
    pub uses: usize,
    /// It gets `HASH.yaml`, then `HASH.2.yaml` and so on, each with a folder of its name.
    pub folder: &'a Path,
}

#[derive(Clone)]
pub struct Captured {
    pub shader: ShaderHash,
    /// The options file and its `run:` section, or why there is none.
    pub saved: Result<(PathBuf, RunSettings), String>,
    /// What is made up instead of captured, and why.
    pub omissions: Vec<String>,
}

#[derive(Default)]
struct Count {
    asked: usize,
    arrived: usize,
}

pub struct Collector<'a> {
    wanted: Wanted<'a>,
    /// Reads a shader as the application has it.
    open: &'a (dyn Fn(ShaderHash) -> Result<Module, String> + Sync),
    counts: Mutex<BTreeMap<ShaderHash, Count>>,
}

impl<'a> Collector<'a> {
    pub fn new(
        wanted: Wanted<'a>,
        open: &'a (dyn Fn(ShaderHash) -> Result<Module, String> + Sync),
    ) -> Self {
        Self { wanted, open, counts: Mutex::default() }
    }

    /// Counts for each of the shaders that is still wanted, and returns those with their counts.
    fn count(
        &self,
        shaders: &[u64],
        tally: impl Fn(&mut Count) -> Option<usize>,
    ) -> Vec<(ShaderHash, usize)> {
        let mut counts = self.counts.lock();
        let hashes = shaders.iter().map(|&it| ShaderHash(it));
        let named = hashes.filter(|it| self.wanted.shaders.is_none_or(|all| all.contains(it)));
        let counted = |hash| {
            let count =
                Some(counts.entry(hash).or_default()).filter(|it| it.arrived < self.wanted.uses)?;
            Some((hash, tally(count)?))
        };
        named.filter_map(counted).collect()
    }

    fn arrive(&self, shaders: &[u64]) -> Vec<(ShaderHash, usize)> {
        self.count(shaders, |count| {
            count.arrived += 1;
            Some(count.arrived)
        })
    }

    pub fn is_complete(&self) -> bool {
        let counts = self.counts.lock();
        let has_all = |hash| counts.get(hash).is_some_and(|it| it.arrived >= self.wanted.uses);
        self.wanted.shaders.is_some_and(|all| all.iter().all(has_all))
    }

    /// A fragment shader's inputs come from running the vertex shader, so it covers every stage.
    pub fn wish(&self, stages: &[Stage]) -> Option<Wish> {
        let ask = |count: &mut Count| {
            count.asked += 1;
            (count.asked <= self.wanted.uses.saturating_add(SPARE_COPIES)).then_some(count.asked)
        };
        self.count(&Vec::from_iter(stages.iter().map(|it| it.shader)), ask).first()?;
        let (mut bindings, mut follows_addresses) = (BTreeSet::new(), false);
        for stage in stages {
            let Ok(module) = (self.open)(ShaderHash(stage.shader)) else { continue };
            let (own, has_addresses) = resource_needs(&module, &stage.entry_point);
            bindings.extend(own);
            follows_addresses |= has_addresses;
        }
        Some(Wish { bindings: bindings.into_iter().collect(), follows_addresses })
    }

    pub fn refuse(&self, shaders: &[u64], reason: &str) -> Vec<Captured> {
        let refused =
            |(shader, _)| Captured { shader, saved: Err(reason.to_owned()), omissions: Vec::new() };
        self.arrive(shaders).into_iter().map(refused).collect()
    }

    pub fn receive(&self, capture: &Capture) -> Vec<Captured> {
        let save = |stage: &Stage| {
            let (shader, number) = self.arrive(&[stage.shader]).pop()?;
            let name = if number == 1 { shader.to_string() } else { format!("{shader}.{number}") };
            let path = self.wanted.folder.join(format!("{name}.yaml"));
            let draft = self.describe(capture, stage, &self.wanted.folder.join(name));
            let omissions = draft.as_ref().map(|it| it.omissions.clone()).unwrap_or_default();
            let saved = draft.and_then(|draft| write(&path, &draft).map(|()| (path, draft.run)));
            Some(Captured { shader, saved, omissions })
        };
        capture.stages.iter().filter_map(save).collect()
    }

    fn describe<'c>(
        &self,
        capture: &'c Capture,
        stage: &Stage,
        folder: &Path,
    ) -> Result<Draft<'c>, String> {
        let mut draft =
            Draft::new(capture, stage, &(self.open)(ShaderHash(stage.shader))?, folder)?;
        match Flags::from_raw(stage.stage) {
            Flags::COMPUTE if capture.command.kind == CommandKind::Dispatch => {
                draft.add_dispatch()?
            }
            Flags::VERTEX => vertices::add_attributes(&mut draft)?,
            Flags::FRAGMENT => match &capture.stages[..] {
                [vertex, _] if vertex.stage == Flags::VERTEX.as_raw() => {
                    let scratch = Scratch::new().map_err(|it| it.to_string())?;
                    let before = self.describe(capture, vertex, scratch.path());
                    if let Err(reason) =
                        before.and_then(|it| vertices::add_triangle(&mut draft, &it))
                    {
                        draft.omit("the inputs from the vertex shader", reason);
                    }
                }
                _ => draft.omit("the stage's inputs", "they do not come from a vertex shader"),
            },
            _ => draft.omit("the stage's inputs", "only vertex and fragment shaders' are captured"),
        }
        descriptors::add_all(&mut draft)?;
        addresses::add_pointees(&mut draft)?;
        Ok(draft)
    }
}

/// Its paths are relative, so that the dump can be moved.
fn write(path: &Path, draft: &Draft) -> Result<(), String> {
    let mut run = draft.run.clone();
    for file in run.bindings.iter_mut().filter_map(|binding| binding.file.as_mut()) {
        *file = file.iter().skip(file.iter().count().saturating_sub(2)).collect();
    }
    let tools = ExternalTools::new(Default::default());
    let document = Document { run, ..Default::default() };
    let mut text = document.to_yaml(&tools).map_err(|error| error.to_string())?;
    for omission in &draft.omissions {
        text += &format!("# Not captured: {}\n", printable(omission));
    }
    files::write_atomically(path, text.as_bytes()).map_err(|error| error.to_string())
}
