//! Chooses how much of each use to sample, so that the whole run is watched at a bounded cost.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use parking_lot::Mutex;

use super::coverage::Coverage;
use super::examiner::Examiner;
use super::queue::Queue;
use super::records::Records;
use super::suspicion::{Occasion, Suspicion};
use crate::app::protocol::UseReport;
use crate::app::protocol::log_layout::NOT_FINITE_ALARM;
use crate::app::{CopyChoice, FRAMES_AHEAD, Inspector, Interest, SubmittedUse, Variant};
use crate::host::process::Cancel;
use crate::ir::ShaderHash;

const FIRST_LOGS: u32 = 512;
/// Shared among a variant's uses in one submission, none of which gets more than a quarter.
const LATER_LOGS: u32 = 1024;
/// Without time to spare, only the uses whose position is a power of two are sampled, by so many.
const LEAST_LOGS: u32 = 16;
/// The samples are this much larger when the user has said where to look.
const FOCUS_FACTOR: u32 = 8;
const COPY_BYTE_LIMIT: u64 = 32 << 20;
const LONGEST_COPY_INTERVAL: u64 = 4096;
const USES_BETWEEN_UNMUTING: u64 = 32;

/// Where the effort is spent. By default it is everywhere.
#[derive(Clone, Default)]
pub struct Focus {
    pub frames: Option<RangeInclusive<u64>>,
    pub shaders: BTreeSet<ShaderHash>,
}

impl Focus {
    fn has_shader(&self, variant: &Variant) -> bool {
        self.shaders.is_empty() || self.shaders.contains(&variant.shader())
    }

    fn is_narrow(&self) -> bool {
        self.frames.is_some() || !self.shaders.is_empty()
    }
}

/// Says whether a suspicion is settled, so that it need not be raised again.
pub type OnSuspicion = Box<dyn Fn(Suspicion) -> bool + Send + Sync>;

pub struct Checker {
    focus: Focus,
    queue: Queue,
    records: Mutex<Records>,
    on_suspicion: OnSuspicion,
    cancel: Cancel,
}

impl Checker {
    pub fn new(focus: Focus, on_suspicion: OnSuspicion, cancel: Cancel) -> Self {
        Self { focus, queue: Queue::new(), records: Mutex::default(), on_suspicion, cancel }
    }

    /// `bound` are the variants that the application bound, whether or not a use of them was seen.
    pub fn coverage(&self, bound: &[Arc<Variant>]) -> Coverage {
        let mut records = self.records.lock();
        for variant in bound.iter().filter(|variant| self.focus.has_shader(variant)) {
            if variant.traces_rays() {
                let (tally, _) = records.of(variant);
                tally.has_run = true;
                tally.obstacle = Some("the interpreter does not run ray tracing stages".to_owned());
            } else if self.focus.frames.is_none() {
                records.of(variant);
            }
        }
        Coverage::of(&records.shaders)
    }
}

impl Inspector for Checker {
    fn wants_log(&self, variant: &Variant) -> bool {
        self.focus.has_shader(variant)
    }

    fn copy_choice(&self, variant: &Variant, position: u64, frame: u64) -> CopyChoice {
        let (is_wanted, skipped) = match &self.focus.frames {
            _ if !self.focus.has_shader(variant) => (false, u32::MAX),
            Some(frames) if frame > *frames.end() => (false, u32::MAX),
            // The first may be in a command buffer that is submitted again and again.
            Some(frames) => (position == 1 || frame + FRAMES_AHEAD >= *frames.start(), 0),
            None => (true, (position.min(LONGEST_COPY_INTERVAL) - 1) as u32),
        };
        CopyChoice { byte_limit: is_wanted.then_some(COPY_BYTE_LIMIT), skipped }
    }

    fn interest(&self, variant: &Arc<Variant>, submitted: &SubmittedUse) -> Option<Interest> {
        let is_in_frames =
            self.focus.frames.as_ref().is_none_or(|it| it.contains(&submitted.frame));
        if !is_in_frames || !self.focus.has_shader(variant) {
            return None;
        }
        let has_capacity = self.queue.has_capacity();
        let mut records = self.records.lock();
        let (tally, record) = records.of(variant);
        tally.uses += 1;
        record.uses += 1;
        tally.awaited_uses += 1;
        if record.uses % USES_BETWEEN_UNMUTING == 0 {
            record.unmute();
        }
        let is_sparse_turn = record.uses.is_power_of_two();
        let mut logs = if record.uses == 1 {
            FIRST_LOGS
        } else if has_capacity || self.focus.frames.is_some() {
            (LATER_LOGS / submitted.siblings.max(4)).max(2)
        } else if is_sparse_turn {
            LEAST_LOGS
        } else {
            0
        };
        if self.focus.is_narrow() {
            logs *= FOCUS_FACTOR;
        }
        let wants_copy = submitted.about.has_copy
            && record.uses >= record.next_copy
            && (record.next_copy == 0 || has_capacity);
        if wants_copy {
            let interval = if self.focus.is_narrow() { 1 } else { record.uses };
            record.next_copy = record.uses + interval.min(LONGEST_COPY_INTERVAL);
        }
        Some(Interest { logs, muted_alarms: record.muted_alarms(), wants_copy, picked: None })
    }

    fn receive(&self, variant: &Arc<Variant>, report: UseReport) {
        let mut records = self.records.lock();
        let (tally, record) = records.of(variant);
        tally.awaited_uses = tally.awaited_uses.saturating_sub(1);
        // With every invocation drawn by lot, no claim means that there was none.
        tally.has_run |= report.claims != Some(0) || report.sampling.threshold < u32::MAX;
        let obstacle = match report.claims {
            _ if !report.about.has_log => Some(match &report.copy_failure {
                Some(failure) => format!("{}, and {failure}", variant.no_log_reason()),
                None => variant.no_log_reason().to_owned(),
            }),
            None => Some("the log buffer had no room for it".to_owned()),
            Some(_) => None,
        };
        tally.obstacle = tally.obstacle.take().or(obstacle);
        if tally.obstacle.is_none()
            && report.logs.is_empty()
            && report.sampling.quiet_logs > 0
            && report.claims != Some(0)
        {
            let reason = "no sampled invocation left a whole log; the driver may have compiled the \
                          logging wrongly";
            tally.obstacle = Some(reason.to_owned());
        }
        if record.first_not_finite.is_none()
            && let Some(tile) = report.tiles.iter().find(|tile| tile.alarms & NOT_FINITE_ALARM != 0)
        {
            record.first_not_finite = Some((Occasion::of(variant, &report), *tile));
        }
        drop(records);
        if !report.logs.is_empty() || report.capture.is_some() {
            self.queue.push(variant.clone(), report);
        }
    }

    fn work(&self) {
        Examiner::new(&self.records, &self.on_suspicion, &self.cancel).work(&self.queue);
    }

    fn close(&self) {
        self.queue.close();
    }
}
