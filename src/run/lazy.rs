//! A value that is worked out when it is first needed.

use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::workload::Result;

/// One thread works it out while the others wait. A failure is not kept.
pub struct Lazy<T> {
    value: OnceLock<T>,
    working: Mutex<()>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), working: Mutex::new(()) }
    }
}

impl<T> Lazy<T> {
    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        let _working = self.working.lock();
        match self.value.get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.value.get_or_init(|| value)),
        }
    }
}
