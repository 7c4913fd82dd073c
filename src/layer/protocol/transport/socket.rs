//! On Unix, a socket in a folder that only its user can enter.

use std::fs::File;
use std::io;
use std::net::{Shutdown, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

const SOCKET: &str = "socket";

/// Unlike `UnixStream` in older Rust, this type never raises SIGPIPE when the other end has died.
pub type Stream = TcpStream;

/// A socket's path has room for only about a hundred bytes.
fn at_socket<T>(folder: &Path, open: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match open(&folder.join(SOCKET)) {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => {
            let folder = File::open(folder)?;
            open(Path::new(&format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd())))
        }
        result => result,
    }
}

pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(folder: &Path) -> io::Result<Self> {
        at_socket(folder, |path| UnixListener::bind(path)).map(Self)
    }

    pub fn accept(&self) -> io::Result<Stream> {
        self.0.accept().map(|(stream, _)| OwnedFd::from(stream).into())
    }

    pub fn wake(&self) {
        let socket = self.0.try_clone().map(|it| TcpStream::from(OwnedFd::from(it)));
        // Linux takes a shutdown of a listening socket; other systems need a connection.
        if socket.and_then(|it| it.shutdown(Shutdown::Both)).is_err() {
            let _ = self.0.local_addr().and_then(|address| UnixStream::connect_addr(&address));
        }
    }
}

pub fn connect(folder: &Path) -> io::Result<Stream> {
    at_socket(folder, |path| UnixStream::connect(path)).map(|stream| OwnedFd::from(stream).into())
}
