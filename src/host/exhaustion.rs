//! Tells a child that failed for want of disk or memory from one that failed by itself.

use std::path::{Path, PathBuf};

use super::scratch;
use super::system::disk::{self, TEMPORARY_VARIABLE};

/// A file system with less room than this has as good as none.
const LEAST_ROOM: u64 = 64 << 10;

/// What libc, Windows, libstdc++, LLVM, Rust, Python and Vulkan programs print when they run out.
const DISK_MESSAGES: [&str; 4] = [
    "No space left on device",
    "not enough space on the disk",
    "Disk quota exceeded",
    "File too large",
];
const MEMORY_MESSAGES: [&str; 7] = [
    "Cannot allocate memory",
    "std::bad_alloc",
    "LLVM ERROR: out of memory",
    "memory allocation of",
    "memory exhausted",
    "MemoryError",
    "OUT_OF_HOST_MEMORY",
];

/// The machine's fault, and so never a verdict on a shader or a tool.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Exhaustion {
    #[error("the disk that holds {} is full; make room, or set {TEMPORARY_VARIABLE} to another", .0.display())]
    FullDisk(PathBuf),
    #[error("a file on disk reached the size limit of {0} bytes; raise it with `ulimit -f`")]
    FileSizeLimit(u64),
    #[error("it ran out of disk space: {0}")]
    DiskMessage(String),
    #[error("the host ran out of memory: {0}")]
    MemoryMessage(String),
    #[error("it was killed from outside, as when the host runs out of memory")]
    Killed,
}

pub(super) fn full_disk(folder: &Path) -> Option<Exhaustion> {
    (disk::room(folder)? < LEAST_ROOM).then(|| Exhaustion::FullDisk(folder.to_owned()))
}

/// A child may report success although its output was cut short, so the files are looked at.
pub(super) fn file_at_limit(longest_stream: u64) -> Option<Exhaustion> {
    let limit = disk::file_size_limit()?;
    (longest_stream.max(scratch::longest_file()) >= limit)
        .then_some(Exhaustion::FileSizeLimit(limit))
}

pub(super) fn named_in(stderr: &[u8]) -> Option<Exhaustion> {
    String::from_utf8_lossy(stderr).lines().find_map(|line| {
        let says = |messages: &[&str]| messages.iter().any(|message| line.contains(message));
        let shown = || line.trim().chars().take(200).collect();
        if says(&DISK_MESSAGES) {
            Some(Exhaustion::DiskMessage(shown()))
        } else {
            says(&MEMORY_MESSAGES).then(|| Exhaustion::MemoryMessage(shown()))
        }
    })
}
