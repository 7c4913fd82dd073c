//! What ends a run early.

use std::time::Duration;

use crate::host::process::Cancel;

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// For compiling and running together.
    pub timeout: Duration,
    pub cancel: &'a Cancel,
}
