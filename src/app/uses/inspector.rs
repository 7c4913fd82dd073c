//! What capturing and checking have in common.

use std::sync::Arc;

use super::variant::Variant;
use crate::app::protocol::{Use, UseReport};

pub struct SubmittedUse<'a> {
    pub about: &'a Use,
    pub frame: u64,
    /// How many uses of the variant its submission has, itself included.
    pub siblings: u32,
}

#[derive(Default)]
pub struct Interest {
    /// How many invocations' logs are wanted, besides those that raise an alarm.
    pub logs: u32,
    pub muted_alarms: u32,
    pub wants_copy: bool,
    /// The only invocation that is to log.
    pub picked: Option<[u32; 3]>,
}

pub struct CopyChoice {
    /// The most that the copy may take. `None` for no copy.
    pub byte_limit: Option<u64>,
    /// How many more dispatches of the variant are recorded before the next question.
    pub skipped: u32,
}

/// Called from several threads, while the application waits.
pub trait Inspector: Sync {
    fn wants_log(&self, variant: &Variant) -> bool;

    /// A copy has to be recorded with its dispatch, before it is known when that will run.
    /// `position` counts the variant's recorded dispatches from 1.
    fn copy_choice(&self, variant: &Variant, position: u64, frame: u64) -> CopyChoice;

    fn interest(&self, variant: &Arc<Variant>, submitted: &SubmittedUse) -> Option<Interest>;

    /// The device has finished a use in which there was interest.
    fn receive(&self, variant: &Arc<Variant>, report: UseReport);

    /// Runs on a thread of its own beside the application. The launch waits for it to return.
    fn work(&self) {}

    /// The application has ended, and nothing more will come.
    fn close(&self) {}
}
