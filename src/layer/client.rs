//! Asks spvsect.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::protocol::transport::{Connection, FOLDER_VARIABLE};
use crate::protocol::{LayerConfig, Request, Wire};

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from));

/// `None` if spvsect is gone.
pub fn ask<T: Wire>(request: &Request) -> Option<T> {
    let mut connection = Connection::open(FOLDER.as_ref()?).ok()?;
    connection.send(request).ok()?;
    connection.receive().ok()
}

/// Waits until spvsect has heard it, since the driver may crash the next moment.
pub fn tell(request: &Request) {
    ask::<()>(request);
}

pub fn config() -> Option<LayerConfig> {
    ask(&Request::Ping)
}

/// The layer refuses the application nothing unless spvsect is there to gain by it.
pub fn is_served() -> bool {
    config().is_some()
}
