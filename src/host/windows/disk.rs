//! Permissions, locks, room and the identity of files.

use std::fs::{File, Permissions};
use std::io::{self, Seek, SeekFrom};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_SHARE_DELETE, FILE_SHARE_READ, GetDiskFreeSpaceExW,
};

/// A new file inherits its folder's.
pub fn usual_permissions() -> Option<Permissions> {
    None
}

/// A user's temporary folder is private already, and so is what is made in it.
pub fn make_private(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// Its name decides whether a file runs.
pub fn copy_mode(_from: &Path, _to: &Path) -> io::Result<()> {
    Ok(())
}

/// Opens a file to add to it, unless another process has. A lock would keep readers out too, and a
/// file that is opened to append cannot be emptied.
pub fn open_as_sole_writer(path: &Path) -> io::Result<Option<File>> {
    let mut options = File::options();
    options
        .create(true)
        .write(true)
        .truncate(false)
        .share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
    match options.open(path) {
        Ok(mut file) => file.seek(SeekFrom::End(0)).map(|_| Some(file)),
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn is_same(first: &Path, second: &Path) -> bool {
    same_file::is_same_file(first, second).unwrap_or(false)
}

/// The reverse of `as_encoded_bytes`, for a name that is Unicode.
pub fn path_of(bytes: Vec<u8>) -> Option<PathBuf> {
    String::from_utf8(bytes).ok().map(PathBuf::from)
}

/// The bytes that this user can still write.
pub fn room(folder: &Path) -> Option<u64> {
    let (name, mut room) = (Vec::from_iter(folder.as_os_str().encode_wide().chain([0])), 0);
    (unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &mut room, null_mut(), null_mut()) } != 0)
        .then_some(room)
}

pub fn file_size_limit() -> Option<u64> {
    None
}

/// Names the folder for temporary files.
pub const TEMPORARY_VARIABLE: &str = "TMP";

/// Stands between the items of a variable such as `PATH`.
pub const LIST_SEPARATOR: &str = ";";

/// No child inherits the file, so closing it is enough.
pub fn unlock(_: &File) {}
