//! Reading within a limit, and writing without losing what was there.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::system::disk;

#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}", path.display())]
pub struct FileError {
    pub action: &'static str,
    pub path: PathBuf,
    pub cause: io::Error,
}

/// For `map_err`: names the file and what was being done to it.
pub fn failed_to(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> FileError {
    move |cause| FileError { action, path: path.to_owned(), cause }
}

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>, FileError> {
    let attempt = || {
        let too_large =
            || io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20));
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        if length > limit {
            return Err(too_large());
        }
        // A pipe or a device has no length, so the limit is also held while reading.
        let mut bytes = Vec::with_capacity(length as usize);
        if file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            Err(too_large())
        } else {
            Ok(bytes)
        }
    };
    attempt().map_err(failed_to("read", path))
}

/// Replaces a file in one move: a failure or a kill leaves the old content whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    replace(path, bytes, |_| Ok(()))
}

/// Also waits for the disk, for work that could not be made again after a GPU hang.
pub fn write_durably(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    replace(path, bytes, File::sync_data)
}

fn replace(
    path: &Path,
    bytes: &[u8],
    settle: fn(&File) -> io::Result<()>,
) -> Result<(), FileError> {
    let attempt = || {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|it| !it.is_file()) {
            // Renaming over /dev/stdout or a pipe would destroy it.
            return fs::write(path, bytes);
        }
        if existing.as_ref().is_some_and(|it| it.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder =
            target.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut builder = tempfile::Builder::new();
        if let Some(permissions) =
            existing.map(|it| it.permissions()).or_else(disk::usual_permissions)
        {
            builder.permissions(permissions);
        }
        let temporary = builder.prefix(".spvsect-").tempfile_in(folder);
        // tempfile adds its own random path to errors, which would only puzzle the reader.
        let mut temporary = temporary.map_err(|error| io::Error::from(error.kind()))?;
        temporary.as_file_mut().write_all(bytes)?;
        settle(temporary.as_file())?;
        temporary.persist(&target).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(failed_to("write", path))
}

/// Keeps other users out of a folder.
pub fn make_private(folder: &Path) -> Result<(), FileError> {
    disk::make_private(folder).map_err(failed_to("protect", folder))
}

pub fn create_folder(path: &Path) -> Result<(), FileError> {
    fs::create_dir_all(path).map_err(failed_to("create the folder", path))
}

/// Opens a file to add to it. `None` if another process has done so.
pub fn open_as_sole_writer(path: &Path) -> Result<Option<File>, FileError> {
    disk::open_as_sole_writer(path).map_err(failed_to("write", path))
}

/// A copy of a script stays executable, and a copy of a read-only file can be replaced.
pub fn copy_mode(from: &Path, to: &Path) -> Result<(), FileError> {
    disk::copy_mode(from, to).map_err(failed_to("write", to))
}

/// Whether two paths lead to one existing file or folder, through links or not.
pub fn is_same(first: &Path, second: &Path) -> bool {
    disk::is_same(first, second)
}

/// Absolute and without links, in the form that other programs take.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// With forward slashes, which every system reads, for a file that may travel.
pub fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// UTF-8, or UTF-16 with a byte-order mark. A lone carriage return ends a line, as in YAML.
pub fn text_of(bytes: &[u8]) -> String {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    #[test]
    fn a_file_has_one_writer_and_any_number_of_readers() {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("log");
        fs::write(&path, "old ").unwrap();
        let mut first = open_as_sole_writer(&path).unwrap().unwrap();
        assert!(open_as_sole_writer(&path).unwrap().is_none());
        first.write_all(b"new").unwrap();
        assert_eq!(read(&path, 100).unwrap(), b"old new");
    }

    #[test]
    #[cfg(unix)]
    fn writing_through_a_link_keeps_the_link() {
        let folder = TempDir::new().unwrap();
        let (real, link) = (folder.path().join("real"), folder.path().join("link"));
        fs::write(&real, "old").unwrap();
        std::os::unix::fs::symlink(&real, &link).unwrap();
        write_atomically(&link, b"new").unwrap();
        assert!(link.is_symlink() && is_same(&link, &real));
        assert_eq!(fs::read(&real).unwrap(), b"new");
    }

    #[test]
    #[cfg(unix)]
    fn an_endless_file_is_refused() {
        assert!(
            read(Path::new("/dev/zero"), 1 << 20)
                .unwrap_err()
                .to_string()
                .contains("limit of 1 MiB")
        );
    }
}
