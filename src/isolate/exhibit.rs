//! What a command or a person is shown: a module or a folder, on each side of the pipeline.

use std::path::{Path, PathBuf};

use super::Result;
use super::journal::{self, Key};
use crate::host::files::{self, failed_to};
use crate::host::scratch::Scratch;
use crate::ir::MODULE_SIZE_LIMIT;
use crate::judge::Paths;
use crate::session::overrides::OverrideFolder;

/// A module on disk, so that a folder of any size costs no memory.
#[derive(Clone, Debug)]
pub struct Stored {
    pub hash: Key,
    path: PathBuf,
}

impl Stored {
    pub fn new(bytes: &[u8], store: &Scratch) -> Result<Self> {
        let hash = journal::key(&[bytes]);
        // Two threads may store one content at once, and both write the same bytes.
        Ok(Self { path: store.write(&hash, bytes)?, hash })
    }
}

/// One file of an override folder.
#[derive(Clone, Debug)]
pub struct Override {
    pub file: PathBuf,
    pub reference: Stored,
    pub candidate: Stored,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Reference,
    Candidate,
}

impl Override {
    fn on(&self, side: Side) -> &Stored {
        if side == Side::Reference { &self.reference } else { &self.candidate }
    }
}

pub struct Exhibit<'a> {
    /// Exactly one, unless this is a folder.
    pub files: Vec<&'a Override>,
    pub is_folder: bool,
}

/// The key of one side: the names and contents of its files.
pub fn side_key<'a>(files: impl Iterator<Item = (&'a Path, &'a Key)>) -> Key {
    let mut files: Vec<_> = files.collect();
    files.sort_unstable();
    let parts: Vec<&[u8]> = files
        .into_iter()
        .flat_map(|(file, hash)| [file.as_os_str().as_encoded_bytes(), hash.as_bytes()])
        .collect();
    journal::key(&parts)
}

impl Exhibit<'_> {
    pub fn key(&self, side: Side) -> Key {
        side_key(self.files.iter().map(|it| (it.file.as_path(), &it.on(side).hash)))
    }

    pub fn has_two_sides(&self) -> bool {
        self.files.iter().any(|it| it.reference.hash != it.candidate.hash)
    }

    /// Lays one side out in a scratch folder. Both sides get the same name, in case it is printed.
    pub fn lay_out(&self, side: Side, scratch: &Scratch) -> Result<PathBuf> {
        let root = scratch.path().join(if self.is_folder { "shaders" } else { "shader.spv" });
        if self.is_folder {
            files::create_folder(&root)?;
        }
        for file in &self.files {
            let path = if self.is_folder { root.join(&file.file) } else { root.clone() };
            if file.file.components().count() > 1 {
                files::create_folder(path.parent().unwrap_or(&root))?;
            }
            // Copies, since a test may well rewrite its argument in place.
            std::fs::copy(&file.on(side).path, &path).map_err(failed_to("write", &path))?;
        }
        Ok(root)
    }

    /// Writes both sides to the fixed paths that a person's application is pointed at.
    pub fn publish(&self, output: &Path) -> Result<Paths> {
        let output =
            std::path::absolute(output.join("manual")).map_err(failed_to("find", output))?;
        let [reference, candidate] =
            [(Side::Reference, "reference"), (Side::Candidate, "candidate")].map(
                |(side, name)| -> Result<PathBuf> {
                    let read =
                        |file: &Override| files::read(&file.on(side).path, MODULE_SIZE_LIMIT);
                    if !self.is_folder {
                        let path = output.join(name).with_extension("spv");
                        files::create_folder(&output)?;
                        self.files
                            .iter()
                            .try_for_each(|file| files::write_atomically(&path, &read(file)?))?;
                        return Ok(path);
                    }
                    let folder = OverrideFolder::open(&output.join(name))?;
                    self.files
                        .iter()
                        .try_for_each(|file| folder.write(&file.file, &read(file)?))?;
                    folder.finish()?;
                    Ok(output.join(name))
                },
            );
        Ok(Paths { candidate: candidate?, reference: reference? })
    }
}
