//! Works through the finished uses, and passes each new suspicion on.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lru::LruCache;
use parking_lot::Mutex;

use super::copies::CopyCheck;
use super::devices::device_of;
use super::logs::{Anomaly, Judged, Lane, Progress, judge};
use super::origin::Witness;
use super::queue::Queue;
use super::records::Records;
use super::shader::IsolatedShader;
use super::suspicion::{FindingKind, Occasion, Suspicion};
use crate::app::Variant;
use crate::app::protocol::UseReport;
use crate::app::protocol::log_layout::NOT_FINITE_ALARM;
use crate::host::process::Cancel;
use crate::interpreter::Cause;
use crate::ir::{ShaderHash, Site};
use crate::workload::DeviceInfo;

const CACHED_SHADERS: NonZeroUsize = NonZeroUsize::new(64).unwrap();
/// Showing a wrong value again takes several runs of the driver, so a shader gets only so many.
const TRIALS_OF_WRONG_VALUES: u32 = 6;
/// Of the invocations in a batch that show the same thing, so many are looked at closely.
const WITNESSES: u32 = 3;

/// What makes two anomalies of a variant the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Wrong(Option<Site>),
    Overrun(Site),
    Arose(Option<Cause>),
    InCopy(FindingKind, Option<Site>),
}

impl Key {
    fn of(anomaly: &Anomaly) -> Self {
        match anomaly {
            Anomaly::WrongValue { site, .. } => Self::Wrong(Some(*site)),
            Anomaly::WrongPath => Self::Wrong(None),
            Anomaly::Overrun { site, .. } => Self::Overrun(*site),
            Anomaly::Undefined { allowed, .. } | Anomaly::NotFinite { allowed, .. } => {
                Self::Arose(allowed.cause())
            }
        }
    }
}

pub struct Examiner<'a> {
    records: &'a Mutex<Records>,
    report: &'a dyn Fn(Suspicion) -> bool,
    cancel: &'a Cancel,
    shaders: LruCache<u32, Result<Rc<IsolatedShader>, String>>,
    /// What has become a finding, with its variant.
    reported: HashSet<(u32, Key)>,
    trials: HashMap<ShaderHash, u32>,
    with_wrong_value: HashSet<ShaderHash>,
    /// By name.
    devices: RefCell<HashMap<String, Option<DeviceInfo>>>,
    /// Time that went into findings, which does not reduce further sampling.
    reporting: Duration,
}

impl<'a> Examiner<'a> {
    pub fn new(
        records: &'a Mutex<Records>,
        report: &'a dyn Fn(Suspicion) -> bool,
        cancel: &'a Cancel,
    ) -> Self {
        Self {
            records,
            report,
            cancel,
            shaders: LruCache::new(CACHED_SHADERS),
            reported: HashSet::new(),
            trials: HashMap::new(),
            with_wrong_value: HashSet::new(),
            devices: RefCell::default(),
            reporting: Duration::ZERO,
        }
    }

    pub fn work(mut self, queue: &Queue) {
        while let Some((variant, reports)) = queue.take() {
            if self.cancel.is_cancelled() {
                continue;
            }
            let started = Instant::now();
            let mut is_checked = vec![false; reports.len()];
            if let Err(reason) = self.check_logs(&variant, &reports, &mut is_checked) {
                self.records.lock().of(&variant).0.obstacle = Some(reason);
            }
            for (report, is_checked) in reports.iter().zip(&mut is_checked) {
                *is_checked |= self.check_copy(&variant, report);
            }
            self.records.lock().of(&variant).0.checked_uses +=
                is_checked.iter().filter(|&&it| it).count() as u64;
            queue.spend(started.elapsed().saturating_sub(std::mem::take(&mut self.reporting)));
        }
        self.report_unlogged_alarms();
    }

    fn shader(&mut self, variant: &Variant) -> Result<Rc<IsolatedShader>, String> {
        self.shaders
            .get_or_insert(variant.number, || IsolatedShader::of(variant).map(Rc::new))
            .clone()
    }

    fn pass_on(&mut self, key: Key, suspicion: Suspicion) {
        let variant = suspicion.occasion.variant.clone();
        let is_wrong_value = suspicion.kind == FindingKind::WrongValue;
        if is_wrong_value {
            *self.trials.entry(variant.shader()).or_default() += 1;
        }
        let started = Instant::now();
        if (self.report)(suspicion) {
            self.reported.insert((variant.number, key));
            if is_wrong_value {
                self.with_wrong_value.insert(variant.shader());
            }
        }
        self.reporting += started.elapsed();
    }

    fn trials_of(&self, variant: &Variant) -> u32 {
        self.trials.get(&variant.shader()).copied().unwrap_or(0)
    }

    fn check_logs(
        &mut self,
        variant: &Arc<Variant>,
        reports: &[UseReport],
        is_checked: &mut [bool],
    ) -> Result<(), String> {
        let owners = reports
            .iter()
            .enumerate()
            .flat_map(|(position, it)| it.logs.iter().map(move |_| position));
        let owners = Vec::from_iter(owners);
        if owners.is_empty() {
            return Ok(());
        }
        let shader = self.shader(variant)?;
        let logs = reports.iter().flat_map(|report| &report.logs);
        let Judged { lanes, stop, first_open } = judge(&shader, logs, self.cancel)?;
        if let Some(explanation) = first_open {
            self.records.lock().of(variant).0.open_reason.get_or_insert(explanation.to_string());
        }
        for (lane, &owner) in lanes.iter().zip(&owners) {
            is_checked[owner] |= self.count(variant, lane);
        }
        // Strong evidence is tried before weak, and an earlier use before a later one.
        let mut anomalies = Vec::new();
        for (lane, &owner) in lanes.iter().zip(&owners) {
            for (position, anomaly) in lane.anomalies.iter().enumerate() {
                let is_slight = matches!(anomaly, Anomaly::WrongValue { is_slight: true, .. });
                // A value may also be off because a branch went a way that was not tried.
                let is_weak =
                    is_slight || lane.progress == Progress::Parted && lane.before_doubt.is_some();
                anomalies.push((is_weak, owner, lane, position));
            }
        }
        anomalies.sort_by_key(|&(is_weak, owner, ..)| (is_weak, owner));
        let mut witnesses = HashMap::<Key, u32>::new();
        for (is_weak, owner, lane, position) in anomalies {
            let key = Key::of(&lane.anomalies[position]);
            let seen = witnesses.entry(key).or_default();
            *seen += 1;
            // Weak evidence leaves some trials for stronger that may come later.
            let most = if is_weak { TRIALS_OF_WRONG_VALUES / 2 } else { TRIALS_OF_WRONG_VALUES };
            let is_out_of_budget = matches!(key, Key::Wrong(_)) && self.trials_of(variant) >= most;
            if *seen > WITNESSES
                || is_out_of_budget
                || self.reported.contains(&(variant.number, key))
            {
                continue;
            }
            let occasion = &Occasion::of(variant, &reports[owner]);
            if let Some(suspicion) =
                (Witness { shader: &shader, occasion, lane, cancel: self.cancel }).examine(position)
            {
                self.pass_on(key, suspicion);
            }
        }
        match stop {
            _ if is_checked.contains(&true) => Ok(()),
            Some(stopped) => Err(stopped.to_string()),
            None if lanes.iter().any(|lane| lane.progress == Progress::Truncated) => {
                Err("its logs were too long for their slots".to_owned())
            }
            None => {
                Err("its branches depend on values that a device may compute in many ways"
                    .to_owned())
            }
        }
    }

    /// Adds an invocation to the coverage, and says whether anything of it was checked.
    fn count(&self, variant: &Variant, lane: &Lane) -> bool {
        let is_checked =
            lane.progress == Progress::Ended || lane.compared > 0 || !lane.anomalies.is_empty();
        let mut records = self.records.lock();
        let (tally, record) = records.of(variant);
        if is_checked {
            tally.invocations += 1;
            tally.compared_values += lane.compared;
            tally.open_values += lane.open;
            record.is_checked_by_log = true;
        }
        if lane.progress == Progress::Ended || !lane.anomalies.is_empty() {
            record.note_judged(lane.log.alarms);
        }
        is_checked
    }

    fn check_copy(&mut self, variant: &Arc<Variant>, report: &UseReport) -> bool {
        let Some(capture) = &report.capture else { return false };
        let device = || {
            let mut devices = self.devices.borrow_mut();
            let find = || device_of(&variant.device).map(|(_, info)| info);
            devices.entry(variant.device.name.clone()).or_insert_with(find).clone()
        };
        let has_logs = self.records.lock().of(variant).1.is_checked_by_log;
        let occasion = &Occasion::of(variant, report);
        let suspicions =
            match (CopyCheck { occasion, has_logs, device: &device, cancel: self.cancel })
                .run(capture)
            {
                Ok(suspicions) => suspicions,
                Err(reason) => {
                    let mut records = self.records.lock();
                    let (tally, record) = records.of(variant);
                    // A later copy would most likely meet the same obstacle.
                    record.next_copy = record.next_copy.saturating_mul(16);
                    if !report.about.has_log {
                        tally.obstacle = Some(format!("{}, and {reason}", variant.no_log_reason()));
                    }
                    return false;
                }
            };
        self.records.lock().of(variant).0.copied_dispatches += 1;
        for suspicion in suspicions {
            let key = Key::InCopy(suspicion.kind, suspicion.site);
            let is_out_of_budget = suspicion.kind == FindingKind::WrongValue
                && (self.with_wrong_value.contains(&variant.shader())
                    || self.trials_of(variant) >= TRIALS_OF_WRONG_VALUES);
            if !is_out_of_budget && !self.reported.contains(&(variant.number, key)) {
                self.pass_on(key, suspicion);
            }
        }
        true
    }

    /// An invocation that made a NaN may have had no slot, and none like it may have come after it.
    fn report_unlogged_alarms(&mut self) {
        let records = self.records.lock();
        let unjudged =
            records.variants.values().filter(|it| it.ever_judged & NOT_FINITE_ALARM == 0);
        let mut alarms =
            Vec::from_iter(unjudged.filter_map(|record| record.first_not_finite.clone()));
        drop(records);
        alarms.sort_by_key(|(occasion, _)| occasion.order);
        for (occasion, tile) in alarms {
            let Ok(boundary) = occasion.variant.boundary() else { continue };
            if boundary.has_constant_that_is_not_finite() {
                continue;
            }
            let message = "an invocation gave out a NaN or an infinity although it took none in, but \
                           it was not logged; --frame and --shader log more of one place";
            (self.report)(Suspicion {
                site: boundary.alarm_sites(tile.alarms).first().copied(),
                invocation: tile.invocation,
                ..Suspicion::new(
                    FindingKind::NotFinite,
                    &occasion,
                    &boundary.module,
                    message.to_owned(),
                )
            });
        }
    }
}
