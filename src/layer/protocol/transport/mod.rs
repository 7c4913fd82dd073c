//! A connection that only one user can make: a socket on Unix, and a named pipe on Windows.
//!
//! spvsect listens, and the layer connects once for each request. `socket` and `pipe` offer the
//! same types for that.
//!
//! It carries bytes, and trusts whoever can connect. The system's permissions keep other users out.

#[cfg(windows)]
#[allow(unsafe_code)]
mod pipe;
#[cfg(unix)]
mod socket;

use std::io::{self, Read, Write};
use std::path::Path;

#[cfg(windows)]
use pipe as system;
#[cfg(unix)]
use socket as system;

use super::wire::Wire;

/// Names the folder to the layer.
pub const FOLDER_VARIABLE: &str = "SPVSECT_LAYER_FOLDER";

/// Room for more of a message than this is made only as it arrives.
const TRUSTED_LENGTH: u64 = 1 << 20;

pub struct Listener(system::Listener);

impl Listener {
    pub fn bind(folder: &Path) -> io::Result<Self> {
        system::Listener::bind(folder).map(Self)
    }

    pub fn accept(&self) -> io::Result<Connection> {
        self.0.accept().map(Connection)
    }

    /// Ends a wait in [`Self::accept`], even if the application has deleted the folder.
    pub fn wake(&self) {
        self.0.wake();
    }
}

pub struct Connection(system::Stream);

impl Connection {
    pub fn open(folder: &Path) -> io::Result<Self> {
        system::connect(folder).map(Self)
    }

    pub fn send(&mut self, message: &impl Wire) -> io::Result<()> {
        let mut bytes = vec![0; 8];
        message.put(&mut bytes);
        let length = bytes.len() as u64 - 8;
        bytes[..8].copy_from_slice(&length.to_le_bytes());
        self.0.write_all(&bytes)
    }

    pub fn receive<T: Wire>(&mut self) -> io::Result<T> {
        let mut length = [0; 8];
        self.0.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        let mut bytes = Vec::with_capacity(length.min(TRUSTED_LENGTH) as usize);
        (&self.0).take(length).read_to_end(&mut bytes)?;
        T::take(&mut &bytes[..]).ok_or(io::ErrorKind::InvalidData.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_threads_get_their_own_answers_and_a_wait_can_be_ended() {
        let folder = tempfile::tempdir().unwrap();
        let listener = Listener::bind(folder.path()).unwrap();
        std::thread::scope(|scope| {
            for size in (0..8).map(|it| it << 16) {
                let folder = folder.path();
                scope.spawn(move || {
                    let mut connection = Connection::open(folder).unwrap();
                    connection.send(&vec![7u8; size]).unwrap();
                    assert_eq!(connection.receive::<u64>().unwrap(), size as u64);
                });
            }
            for _ in 0..8 {
                let mut connection = listener.accept().unwrap();
                let size = connection.receive::<Vec<u8>>().unwrap().len();
                connection.send(&(size as u64)).unwrap();
            }
            scope.spawn(|| drop(listener.accept()));
            listener.wake();
        });
        drop(listener);
        assert!(Connection::open(folder.path()).is_err());
    }
}
