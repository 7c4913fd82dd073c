//! A socket in a folder that only its user can enter. All that is particular to Unix is here.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use super::wire::Wire;

/// Names the folder to the layer.
pub const FOLDER_VARIABLE: &str = "SPVSECT_LAYER_FOLDER";
const SOCKET: &str = "socket";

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

    pub fn accept(&self) -> io::Result<Connection> {
        self.0.accept().map(|(stream, _)| Connection::of(stream))
    }

    /// Ends a wait in [`Self::accept`], even if the application has deleted the folder.
    pub fn wake(&self) {
        let socket = self.0.try_clone().map(|it| TcpStream::from(OwnedFd::from(it)));
        // Linux takes a shutdown of a listening socket; other systems need a connection.
        if socket.and_then(|it| it.shutdown(Shutdown::Both)).is_err() {
            let _ = self.0.local_addr().and_then(|address| UnixStream::connect_addr(&address));
        }
    }
}

/// Unlike `UnixStream` in older Rust, this type never raises SIGPIPE when the other end has died.
pub struct Connection(TcpStream);

impl Connection {
    fn of(stream: UnixStream) -> Self {
        Self(OwnedFd::from(stream).into())
    }

    pub fn open(folder: &Path) -> io::Result<Self> {
        at_socket(folder, |path| UnixStream::connect(path)).map(Self::of)
    }

    pub fn send(&mut self, message: &impl Wire) -> io::Result<()> {
        let mut bytes = vec![0; 8];
        message.put(&mut bytes);
        let length = bytes.len() as u64 - 8;
        bytes[..8].copy_from_slice(&length.to_le_bytes());
        self.0.write_all(&bytes)
    }

    pub fn receive<T: Wire>(&mut self) -> io::Result<T> {
        let (mut length, mut bytes) = ([0; 8], Vec::new());
        self.0.read_exact(&mut length)?;
        (&self.0).take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
        T::take(&mut &bytes[..]).ok_or(io::ErrorKind::InvalidData.into())
    }
}
