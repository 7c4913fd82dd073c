//! The uses that have been submitted, until the device has finished them.
//!
//! The layer never waits for the device. A command buffer sets a marker at its end, and the layer
//! looks at the markers whenever the application has waited or submits.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use crate::client::ask;
use crate::descriptors::Descriptors;
use crate::log::{LogBuffer, Region};
use crate::protocol::{Names, Request, Sampling, UseReport};
use crate::recording::Recording;
use crate::uses::RecordedUse;

/// Counts the frames of the whole process.
pub struct FrameCounter {
    has_swapchain: AtomicBool,
    presents: AtomicU64,
    submissions: AtomicU64,
}

pub static FRAMES: FrameCounter = FrameCounter {
    has_swapchain: AtomicBool::new(false),
    presents: AtomicU64::new(0),
    submissions: AtomicU64::new(0),
};

impl FrameCounter {
    pub fn note_swapchain(&self) {
        self.has_swapchain.store(true, Ordering::Relaxed);
    }

    fn has_swapchain(&self) -> bool {
        self.has_swapchain.load(Ordering::Relaxed)
    }

    /// Gives the number of the frame that is presented.
    pub fn present(&self) -> u64 {
        self.presents.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// The frame under way, from 1. Without a swapchain, each submission that runs shaders is one.
    pub fn current(&self) -> u64 {
        let ended = if self.has_swapchain() { &self.presents } else { &self.submissions };
        ended.load(Ordering::Relaxed) + 1
    }
}

struct Pending {
    marker: u32,
    frame: u64,
    recorded: RecordedUse,
    sampling: Sampling,
    region: Option<Region>,
}

#[derive(Default)]
pub struct Submissions {
    pub log: LogBuffer,
    pending: Vec<Pending>,
}

/// The uses of a submission in their order, each with the marker that shows its end.
fn flatten(recordings: &[(&Recording, &str)]) -> Vec<(RecordedUse, Option<u32>)> {
    let mut uses: Vec<(RecordedUse, Option<u32>)> = Vec::new();
    let mut places = HashMap::<_, usize>::new();
    let mut pass_tag = None;
    for (position, (recording, name)) in recordings.iter().enumerate() {
        // One that ends in a suspended render pass has no marker of its own.
        let marker = recordings[position..].iter().find_map(|(later, _)| later.marker);
        for recorded in &recording.uses.list {
            let mut recorded = RecordedUse { tag: recorded.tag.or(pass_tag), ..recorded.clone() };
            (*name).clone_into(&mut recorded.about.names.command_buffer);
            let place = *places.entry((recorded.tag, recorded.about.variant)).or_insert(uses.len());
            match uses.get_mut(place) {
                Some((known, known_marker)) => {
                    let Names { labels, pipeline, .. } = &recorded.about.names;
                    known.about.merge(recorded.about.commands, labels, pipeline);
                    *known_marker = marker;
                }
                None => uses.push((recorded, marker)),
            }
        }
        pass_tag = recording.uses.pass_tag.or(pass_tag);
    }
    uses
}

impl Submissions {
    /// Asks spvsect what it wants of some command buffers, which come with their names.
    pub fn submit(&mut self, recordings: &[(&Recording, &str)]) {
        let uses = flatten(recordings);
        if uses.is_empty() {
            return;
        }
        let frame = FRAMES.current();
        FRAMES.submissions.fetch_add(1, Ordering::Relaxed);
        let request = Request::Submitted {
            frame,
            has_swapchain: FRAMES.has_swapchain(),
            uses: uses.iter().map(|(recorded, _)| recorded.about.clone()).collect(),
            free_words: self.log.free_words(),
        };
        let samplings: Vec<Option<Sampling>> = ask(&request).unwrap_or_default();
        // A command buffer may be submitted again while it is running. That run is not followed.
        let mut running = Vec::from_iter(self.pending.iter().map(|pending| pending.marker));
        running.dedup();
        for ((recorded, marker), sampling) in uses.into_iter().zip(samplings) {
            let (Some(marker), Some(sampling)) = (marker, sampling) else { continue };
            if running.contains(&marker) {
                continue;
            }
            self.log.clear_marker(marker);
            let region = match recorded.tag {
                Some(tag) if recorded.about.has_log => {
                    self.log.open(tag, recorded.about.variant, &sampling)
                }
                _ => None,
            };
            self.pending.push(Pending { marker, frame, recorded, sampling, region });
        }
    }

    /// Takes out the uses that the device has finished.
    pub fn finished(&mut self, descriptors: &Descriptors) -> Vec<UseReport> {
        let is_finished = |pending: &mut Pending| self.log.is_marked(pending.marker);
        let finished = Vec::from_iter(self.pending.extract_if(.., is_finished));
        finished.into_iter().map(|pending| self.report(pending, descriptors)).collect()
    }

    /// For a command buffer that is gone. Whatever still waits for it has never run.
    pub fn forget(&mut self, marker: u32) {
        for pending in self.pending.extract_if(.., |pending| pending.marker == marker) {
            if let Some(region) = pending.region {
                self.log.close(region, &pending.sampling);
            }
        }
        self.log.free_marker(marker);
    }

    fn report(&mut self, pending: Pending, descriptors: &Descriptors) -> UseReport {
        let Pending { frame, recorded, sampling, region, .. } = pending;
        let mut report = UseReport { frame, about: recorded.about, ..UseReport::default() };
        if let Some(region) = region {
            let harvest = self.log.close(region, &sampling);
            report.claims = Some(harvest.claims);
            report.tiles = harvest.tiles;
            report.logs = harvest.logs;
        }
        if sampling.wants_copy {
            match recorded.copy {
                Some(Ok(copy)) => report.capture = Some(Box::new(copy.read(descriptors))),
                Some(Err(reason)) => report.copy_failure = Some(reason),
                None => {}
            }
        }
        UseReport { sampling, ..report }
    }
}
