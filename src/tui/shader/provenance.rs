//! Whether the inputs are real, given or made up.

use std::sync::{Arc, Weak};

use super::engine::Engine;
use crate::bisect::InputSource;
use crate::tui::jobs::{Jobs, Waker};

pub struct Provenance {
    /// Absent while a job finds it out.
    pub source: Option<InputSource>,
    /// Whether the user has changed an input since the shader was opened.
    pub is_changed: bool,
    engine: Weak<Engine>,
    jobs: Jobs<InputSource>,
    waker: Waker,
}

impl Provenance {
    pub fn new(waker: &Waker) -> Self {
        let (engine, jobs) = (Weak::new(), Jobs::new(waker));
        Self { source: None, is_changed: false, engine, jobs, waker: waker.clone() }
    }

    pub fn is_working(&self) -> bool {
        self.jobs.is_busy()
    }

    pub fn advance(&mut self, engine: &Arc<Engine>) {
        if !self.engine.ptr_eq(&Arc::downgrade(engine)) {
            (self.engine, self.source, self.jobs) =
                (Arc::downgrade(engine), None, Jobs::new(&self.waker));
            let engine = engine.clone();
            self.jobs.spawn(move |_| InputSource::of(&engine.input, &engine.settings));
        }
        while let Some(source) = self.jobs.next() {
            self.source = Some(source);
        }
    }
}
