//! An output folder that a driver reads as it is, and that is safe to write again.
//!
//! A hidden list in the folder records the hash of each file before that file is written. Only a
//! file that still has a recorded hash is ever replaced or deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use parking_lot::Mutex;

use crate::host::files::{self, FileError, failed_to};
use crate::host::system::disk;
use crate::ir::MODULE_SIZE_LIMIT;

const LIST_NAME: &str = ".spvsect-files";

pub fn is_output_folder(path: &Path) -> bool {
    path.join(LIST_NAME).exists()
}

/// Keeps the modules in a folder from being taken for those of a dump that holds it.
pub fn mark_as_output_folder(path: &Path) -> Result<(), FileError> {
    files::write_atomically(&path.join(LIST_NAME), &[])
}

/// Shared between threads.
pub struct OverrideFolder {
    root: PathBuf,
    /// The hashes that earlier runs recorded for each file.
    earlier: BTreeMap<PathBuf, BTreeSet<String>>,
    /// The list, open for appending, and what this run has written.
    written: Mutex<(File, BTreeMap<PathBuf, String>)>,
}

fn content_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

/// Paths are kept as bytes, in hexadecimal, since a name may hold anything.
fn list_line(file: &Path, hash: &str) -> String {
    let name: String =
        file.as_os_str().as_encoded_bytes().iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{hash} {name}\n")
}

fn parse_line(line: &str) -> Option<(PathBuf, String)> {
    let (hash, name) = line.split_once(' ')?;
    let bytes = (0..name.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(name.get(at..at + 2)?, 16).ok())
        .collect::<Option<_>>()?;
    let file = disk::path_of(bytes)?;
    file.components()
        .all(|part| matches!(part, Component::Normal(_)))
        .then(|| (file, hash.to_owned()))
}

impl OverrideFolder {
    pub fn open(root: &Path) -> Result<Self, FileError> {
        files::create_folder(root)?;
        let path = root.join(LIST_NAME);
        let list = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(failed_to("write", &path))?;
        let mut earlier = BTreeMap::<PathBuf, BTreeSet<String>>::new();
        for (file, hash) in String::from_utf8_lossy(&files::read(&path, MODULE_SIZE_LIMIT)?)
            .lines()
            .filter_map(parse_line)
        {
            earlier.entry(file).or_default().insert(hash);
        }
        Ok(Self { root: root.to_owned(), earlier, written: Mutex::new((list, BTreeMap::new())) })
    }

    /// The hash of what is there now, if anything is.
    fn present(&self, file: &Path) -> Option<String> {
        let path = self.root.join(file);
        let kind = fs::symlink_metadata(&path).ok()?;
        Some(if kind.is_file() {
            files::read(&path, MODULE_SIZE_LIMIT)
                .map(|bytes| content_hash(&bytes))
                .unwrap_or_default()
        } else {
            String::new()
        })
    }

    pub fn has_written(&self, file: &Path) -> bool {
        self.earlier.contains_key(file)
    }

    fn is_ours(&self, file: &Path, hash: &str) -> bool {
        self.earlier.get(file).is_some_and(|hashes| hashes.contains(hash))
    }

    /// Fails if a file that is not ours stands where one may be written.
    pub fn check_writable(&self, file: &Path) -> Result<(), FileError> {
        match self.present(file) {
            Some(present) if !self.is_ours(file, &present) => {
                Err(failed_to("write", &self.root.join(file))(io::Error::other(
                    "a file that spvsect did not write, or that was edited since, is in the way; \
                     move it, or choose another folder",
                )))
            }
            _ => Ok(()),
        }
    }

    pub fn write(&self, file: &Path, bytes: &[u8]) -> Result<(), FileError> {
        let (path, hash) = (self.root.join(file), content_hash(bytes));
        let present = self.present(file);
        match &present {
            Some(present) if self.is_ours(file, present) => {}
            Some(present) if *present == hash => return Ok(()),
            Some(_) => return self.check_writable(file),
            None => files::create_folder(path.parent().unwrap_or(&self.root))?,
        }
        {
            let (list, written) = &mut *self.written.lock();
            list.write_all(list_line(file, &hash).as_bytes())
                .map_err(failed_to("write", &self.root.join(LIST_NAME)))?;
            written.insert(file.to_owned(), hash.clone());
        }
        if present == Some(hash) { Ok(()) } else { files::write_atomically(&path, bytes) }
    }

    /// Moves all that earlier runs wrote, edited since or not, to a new folder on the same disk.
    pub fn move_to(self, folder: &Path) -> Result<(), FileError> {
        let files =
            self.earlier.keys().map(PathBuf::as_path).filter(|it| self.present(it).is_some());
        for file in files.chain([Path::new(LIST_NAME)]) {
            let (from, to) = (self.root.join(file), folder.join(file));
            files::create_folder(to.parent().unwrap_or(folder))?;
            fs::rename(&from, to).map_err(failed_to("move", &from))?;
        }
        Ok(())
    }

    /// Deletes what only earlier runs wrote. Returns how many went, and those left because
    /// somebody has changed them since.
    pub fn finish(self) -> Result<(usize, Vec<PathBuf>), FileError> {
        let written = std::mem::take(&mut self.written.lock().1);
        let (mut removed, mut edited) = (0, Vec::new());
        let mut list = String::new();
        for file in self.earlier.keys().chain(written.keys()).collect::<BTreeSet<_>>() {
            let path = self.root.join(file);
            match self.present(file) {
                Some(hash) if written.get(file) == Some(&hash) => {
                    list.push_str(&list_line(file, &hash))
                }
                Some(hash) if self.is_ours(file, &hash) => {
                    fs::remove_file(&path).map_err(failed_to("delete", &path))?;
                    removed += 1;
                }
                Some(_) => edited.push(path),
                None => {}
            }
        }
        // Windows cannot replace a file that is open.
        drop(self.written);
        files::write_atomically(&self.root.join(LIST_NAME), list.as_bytes())?;
        Ok((removed, edited))
    }
}
