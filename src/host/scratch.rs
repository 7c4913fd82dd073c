//! Temporary folders that do not outlive the program, even when a signal ends it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tempfile::TempDir;

use super::files::{FileError, failed_to};

/// The folder that holds all scratch folders, for as long as there is one.
static ROOT: Mutex<Weak<TempDir>> = Mutex::new(Weak::new());

/// A private folder that goes when dropped, or at the latest with [`remove_all`].
pub struct Scratch {
    folder: TempDir,
    _root: Arc<TempDir>,
}

impl Scratch {
    pub fn new() -> Result<Self, FileError> {
        let attempt = || {
            let mut slot = ROOT.lock();
            let root = slot
                .upgrade()
                .map_or_else(|| TempDir::with_prefix("spvsect-").map(Arc::new), Ok)?;
            *slot = Arc::downgrade(&root);
            Ok(Self { folder: TempDir::with_prefix_in("", &*root)?, _root: root })
        };
        attempt().map_err(failed_to("make a scratch folder in", &std::env::temp_dir()))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<PathBuf, FileError> {
        let path = self.path().join(name);
        fs::write(&path, bytes).map_err(failed_to("write", &path))?;
        Ok(path)
    }
}

/// The size of the largest file in any scratch folder.
pub(super) fn longest_file() -> u64 {
    let Some(root) = ROOT.lock().upgrade() else { return 0 };
    let entries = walkdir::WalkDir::new(root.path()).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(|entry| Some(entry.metadata().ok()?.len())).max().unwrap_or(0)
}

pub(super) fn remove_all() {
    // The lock is never given back, so that no other thread makes a new folder before the exit.
    let slot = std::mem::ManuallyDrop::new(ROOT.lock());
    if let Some(root) = slot.upgrade() {
        let _ = fs::remove_dir_all(root.path());
    }
}
