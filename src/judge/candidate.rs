//! What a judge is shown: a module or an override folder, on each side of the pipeline.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{JudgeError, Result};
use crate::host::digest::Digest;
use crate::host::files;
use crate::host::scratch::Scratch;
use crate::ir::{MODULE_SIZE_LIMIT, Module};

#[derive(Clone)]
pub struct Content {
    pub digest: Digest,
    storage: Storage,
}

#[derive(Clone)]
enum Storage {
    Memory(Box<Module>),
    /// In this folder, under its digest.
    Disk(Arc<Scratch>),
}

impl Content {
    pub fn of(module: Module) -> Self {
        Self { digest: Digest::of(&[&module.to_bytes()]), storage: Storage::Memory(module.into()) }
    }

    /// Keeps a module on disk, so that a folder of any size costs no memory.
    pub fn stored(module: &Module, store: &Arc<Scratch>) -> Result<Self> {
        let bytes = module.to_bytes();
        let digest = Digest::of(&[&bytes]);
        // Two threads may store one content at once, and both write the same bytes.
        store.write(digest.as_str(), &bytes)?;
        Ok(Self { storage: Storage::Disk(store.clone()), digest })
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(match &self.storage {
            Storage::Memory(module) => module.to_bytes(),
            Storage::Disk(store) => {
                files::read(&store.path().join(self.digest.as_str()), MODULE_SIZE_LIMIT)?
            }
        })
    }

    pub fn module(&self) -> Result<Module> {
        match &self.storage {
            Storage::Memory(module) => Ok(Module::clone(module)),
            Storage::Disk(_) => Module::from_bytes(&self.bytes()?)
                .map_err(|error| JudgeError::Abort(error.to_string())),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PipelineSide {
    Reference,
    Suspect,
}

#[derive(Clone)]
pub struct Shader {
    /// Its name in an override folder; empty for a module by itself.
    pub file: PathBuf,
    pub reference: Content,
    pub suspect: Content,
}

impl Shader {
    pub fn on(&self, side: PipelineSide) -> &Content {
        if side == PipelineSide::Reference { &self.reference } else { &self.suspect }
    }
}

pub enum Candidate<'a> {
    Module(&'a Shader),
    Folder(Vec<&'a Shader>),
    /// The judge's own command is all that is on trial.
    Nothing,
}

impl Candidate<'_> {
    pub fn shaders(&self) -> &[&Shader] {
        match self {
            Self::Module(shader) => std::slice::from_ref(shader),
            Self::Folder(shaders) => shaders,
            Self::Nothing => &[],
        }
    }

    /// Stands for the names and contents of one side's files.
    pub fn digest(&self, side: PipelineSide) -> Digest {
        let mut files: Vec<(&Path, &Digest)> =
            self.shaders().iter().map(|it| (it.file.as_path(), &it.on(side).digest)).collect();
        files.sort_unstable();
        let parts = files.into_iter().flat_map(|(file, digest)| {
            [file.as_os_str().as_encoded_bytes(), digest.as_str().as_bytes()]
        });
        Digest::of(&parts.collect::<Vec<_>>())
    }

    /// Writes a copy of one side, which a test is free to change. Both sides get the same name, in
    /// case it is printed.
    pub fn lay_out(&self, side: PipelineSide, scratch: &Scratch) -> Result<PathBuf> {
        match self {
            Self::Module(shader) => Ok(scratch.write("shader.spv", &shader.on(side).bytes()?)?),
            Self::Folder(_) | Self::Nothing => {
                let root = scratch.path().join("shaders");
                files::create_folder(&root)?;
                for shader in self.shaders() {
                    let path = root.join(&shader.file);
                    if shader.file.components().count() > 1 {
                        files::create_folder(path.parent().unwrap_or(&root))?;
                    }
                    scratch.write(path, &shader.on(side).bytes()?)?;
                }
                Ok(root)
            }
        }
    }
}
