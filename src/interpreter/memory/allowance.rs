//! The bound on a run's memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

/// The bytes that may still be taken, for all threads together.
#[derive(Debug)]
pub struct Allowance(AtomicI64);

impl Allowance {
    pub fn new(bytes: usize) -> Arc<Self> {
        Arc::new(Self(AtomicI64::new(bytes as i64)))
    }

    pub fn is_out_of_budget(&self) -> bool {
        self.0.load(Ordering::Relaxed) < 0
    }
}

/// What one table has taken, and gives back when it goes.
#[derive(Debug)]
pub struct Charge {
    allowance: Arc<Allowance>,
    bytes: i64,
}

impl Charge {
    pub fn new(allowance: &Arc<Allowance>) -> Self {
        Self { allowance: allowance.clone(), bytes: 0 }
    }

    pub fn add(&mut self, bytes: usize) {
        self.bytes += bytes as i64;
        self.allowance.0.fetch_sub(bytes as i64, Ordering::Relaxed);
    }

    pub fn release(&mut self) {
        self.allowance.0.fetch_add(std::mem::take(&mut self.bytes), Ordering::Relaxed);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.release();
    }
}
