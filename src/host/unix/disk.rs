//! Permissions, locks, room and the identity of files.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, StatVfsMountFlags};
use rustix::process::{Resource, getrlimit};

/// Those of an ordinary new file, where a temporary one would be private.
pub fn usual_permissions() -> Option<Permissions> {
    Some(Permissions::from_mode(0o666))
}

/// Keeps other users out of a folder.
pub fn make_private(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(0o700))
}

/// A copy of a script stays executable, and a copy of a read-only file can be replaced.
pub fn copy_mode(from: &Path, to: &Path) -> io::Result<()> {
    fs::set_permissions(to, Permissions::from_mode(fs::metadata(from)?.mode() & 0o777 | 0o200))
}

/// Opens a file to add to it, unless another process has. A file system without locks cannot say so.
pub fn open_as_sole_writer(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().create(true).append(true).open(path)?;
    let locked = rustix::fs::flock(&file, FlockOperation::NonBlockingLockExclusive);
    Ok((locked != Err(rustix::io::Errno::WOULDBLOCK)).then_some(file))
}

/// Closing the file is not enough while a child that another thread is starting has a copy of it.
pub fn unlock(file: &File) {
    // The lock then goes with the last copy.
    let _ = rustix::fs::flock(file, FlockOperation::Unlock);
}

/// It opens neither, since opening a named pipe blocks.
pub fn is_same(first: &Path, second: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|it| (it.dev(), it.ino()));
    identity(first).is_some_and(|first| Some(first) == identity(second))
}

/// The reverse of `as_encoded_bytes`.
pub fn path_of(bytes: Vec<u8>) -> Option<PathBuf> {
    Some(OsString::from_vec(bytes).into())
}

/// The bytes that this user can still write. `None` for a disk that is never written.
pub fn room(folder: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    let is_writable = disk.f_blocks > 0 && !disk.f_flag.contains(StatVfsMountFlags::RDONLY);
    // Root may use the blocks that are held back from other users.
    let blocks = if rustix::process::geteuid().is_root() { disk.f_bfree } else { disk.f_bavail };
    is_writable.then(|| blocks.saturating_mul(disk.f_frsize))
}

pub fn file_size_limit() -> Option<u64> {
    getrlimit(Resource::Fsize).current
}

/// Names the folder for temporary files.
pub const TEMPORARY_VARIABLE: &str = "TMPDIR";

/// Stands between the items of a variable such as `PATH`.
pub const LIST_SEPARATOR: &str = ":";
