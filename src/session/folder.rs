//! A folder of dumped shaders.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::overrides;
use super::source::{self, OpenError};
use crate::host::files::{FileError, failed_to};
use crate::ir::{Module, has_magic};

/// Holds only names: modules are read one at a time, so a folder of any size fits in memory.
#[derive(Debug)]
pub struct Folder {
    pub root: PathBuf,
    /// Relative to the root, sorted.
    pub files: Vec<PathBuf>,
    /// What could not be looked at.
    pub problems: Vec<FileError>,
}

impl Folder {
    /// Finds the modules by their magic number. Subfolders that spvsect wrote are passed over.
    pub fn scan(root: &Path) -> Result<Self, FileError> {
        std::fs::read_dir(root).map_err(failed_to("read", root))?;
        let is_ours = |entry: &walkdir::DirEntry| {
            entry.depth() > 0
                && entry.file_type().is_dir()
                && overrides::is_output_folder(entry.path())
        };
        let (mut paths, mut problems) = (Vec::new(), Vec::new());
        for entry in WalkDir::new(root).into_iter().filter_entry(|entry| !is_ours(entry)) {
            match entry {
                Ok(entry)
                    if entry.file_type().is_file()
                        || entry.path_is_symlink() && entry.path().is_file() =>
                {
                    paths.push(entry.into_path())
                }
                Ok(_) => {}
                Err(error) => problems.push(failed_to("read", error.path().unwrap_or(root))(
                    std::io::Error::other(error.to_string()),
                )),
            }
        }
        paths.sort_unstable();
        let mut files = Vec::new();
        for (path, is_module) in paths
            .iter()
            .zip(paths.par_iter().map(|path| starts_with_magic(path)).collect::<Vec<_>>())
        {
            // A file that claims to be a module and is not should be heard about, not passed over.
            match is_module {
                Ok(false) if path.extension().is_none_or(|it| it != "spv") => {}
                Ok(true) => files.extend(path.strip_prefix(root).map(Path::to_owned)),
                Ok(false) => problems
                    .extend(source::open(path, &[]).err().map(|error| unreadable(path, error))),
                Err(cause) => problems.push(failed_to("read", path)(cause)),
            }
        }
        Ok(Self { root: root.to_owned(), files, problems })
    }

    pub fn open(&self, file: &Path) -> Result<Module, OpenError> {
        source::open(&self.root.join(file), &[])
    }
}

fn unreadable(path: &Path, error: OpenError) -> FileError {
    let cause = if let OpenError::Unreadable { cause, .. } = error {
        cause.to_string()
    } else {
        error.to_string()
    };
    failed_to("read", path)(std::io::Error::other(cause))
}

fn starts_with_magic(path: &Path) -> std::io::Result<bool> {
    let mut start = Vec::with_capacity(4);
    File::open(path)?.take(4).read_to_end(&mut start)?;
    Ok(has_magic(&start))
}
