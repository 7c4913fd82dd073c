//! Tells a child that failed for want of disk or memory from one that failed by itself.

use std::path::{Path, PathBuf};

use rustix::fs::StatVfsMountFlags;
use rustix::process::{Resource, getrlimit};

use super::scratch;

/// A file system with less room than this has as good as none.
const LEAST_ROOM: u64 = 64 << 10;

/// What libc, libstdc++, LLVM, Rust, Python and Vulkan programs print when they run out.
const DISK_MESSAGES: [&str; 3] =
    ["No space left on device", "Disk quota exceeded", "File too large"];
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
    #[error("the disk that holds {} is full; make room, or set TMPDIR to another", .0.display())]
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

/// How many processes the kernel has killed for want of memory since it started.
pub(super) fn out_of_memory_kills() -> Option<u64> {
    let counters = std::fs::read_to_string("/proc/vmstat").ok()?;
    counters.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
}

pub(super) fn full_disk(folder: &Path) -> Option<Exhaustion> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    let is_writable = disk.f_blocks > 0 && !disk.f_flag.contains(StatVfsMountFlags::RDONLY);
    // Root may use the blocks that are held back from other users.
    let blocks = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    (is_writable && blocks.saturating_mul(disk.f_frsize) < LEAST_ROOM)
        .then(|| Exhaustion::FullDisk(folder.to_owned()))
}

/// A child may report success although its output was cut short, so the files are looked at.
pub(super) fn file_at_limit(longest_stream: u64) -> Option<Exhaustion> {
    let limit = getrlimit(Resource::Fsize).current?;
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
