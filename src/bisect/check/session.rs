//! One check of an application, and the findings that it has so far.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::confirmation::{as_finding, confirm};
use super::finding::{CheckReport, Finding};
use crate::app::{Inspector, Variant};
use crate::check::{Checker, Coverage, FindingKind, Focus, Suspicion, device_of};
use crate::judge::JudgeError;
use crate::run::Device;
use crate::session::ExternalTools;

/// An application with more than this needs its first faults mended before the rest mean anything.
const MOST_FINDINGS: usize = 100;

pub struct Check {
    checker: Checker,
    findings: Arc<Findings>,
}

struct Findings {
    /// Each finding gets a numbered folder here.
    output: PathBuf,
    tools: Arc<ExternalTools>,
    on_finding: Box<dyn Fn(&Finding) + Send + Sync>,
    list: Mutex<Vec<Finding>>,
    notes: Mutex<Vec<String>>,
    /// By name, the application's devices as the runner knows them.
    devices: Mutex<HashMap<String, Option<Device>>>,
}

impl Check {
    /// `on_finding` is called on another thread, as soon as each is known.
    pub fn new(
        focus: Focus,
        output: PathBuf,
        tools: Arc<ExternalTools>,
        on_finding: impl Fn(&Finding) + Send + Sync + 'static,
    ) -> Self {
        let ((list, notes, devices), cancel) = (Default::default(), tools.cancel.clone());
        let on_finding = Box::new(on_finding);
        let findings = Arc::new(Findings { output, tools, on_finding, list, notes, devices });
        let shared = findings.clone();
        let on_suspicion = Box::new(move |suspicion| shared.add(suspicion));
        Self { checker: Checker::new(focus, on_suspicion, cancel), findings }
    }

    /// Settles a suspicion about a picked invocation, even if its instruction is a finding already.
    pub fn settle(&self, suspicion: Suspicion) -> Option<Finding> {
        self.findings.settle(suspicion)
    }

    /// For the launcher that starts the application.
    pub fn inspector(&self) -> &dyn Inspector {
        &self.checker
    }

    /// `bound` are the variants that the application bound, as far as those are known.
    pub fn coverage(&self, bound: &[Arc<Variant>]) -> Coverage {
        self.checker.coverage(bound)
    }

    pub fn report(&self, bound: &[Arc<Variant>]) -> CheckReport {
        let (list, notes) = (self.findings.list.lock().clone(), self.findings.notes.lock().clone());
        CheckReport::new(list, self.coverage(bound), notes)
    }
}

impl Findings {
    fn note(&self, note: String) {
        let mut notes = self.notes.lock();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    fn is_known(&self, finding: &Finding) -> bool {
        self.list.lock().iter().any(|known| known.is_same_instruction(finding))
    }

    /// Says whether the suspicion is settled, so that it need not be raised again.
    fn add(&self, suspicion: Suspicion) -> bool {
        if suspicion.kind != FindingKind::WrongValue && self.is_known(&as_finding(&suspicion)) {
            return true;
        }
        if self.list.lock().len() >= MOST_FINDINGS {
            self.note(format!("only the first {MOST_FINDINGS} findings are reported"));
            return true;
        }
        self.settle(suspicion).is_some()
    }

    /// Reports the finding that comes of a suspicion, if it is new.
    fn settle(&self, suspicion: Suspicion) -> Option<Finding> {
        // Held to the end, so that no two suspicions take one folder.
        let mut devices = self.devices.lock();
        let unconfirmed = as_finding(&suspicion);
        // The folders of an earlier check stay as they are.
        let mut folders = (1_u64..).map(|number| self.output.join(number.to_string()));
        let folder = folders.find(|folder| folder.symlink_metadata().is_err()).unwrap_or_default();
        let (opened, stands_alone) =
            (suspicion.occasion.variant.device.clone(), suspicion.stands_alone);
        let device = || {
            let find = || device_of(&opened).map(|(device, _)| device);
            devices.entry(opened.name.clone()).or_insert_with(find).clone()
        };
        let finding = match confirm(suspicion, device, &folder, &self.tools) {
            Ok(finding) => finding,
            Err(JudgeError::Cancelled) => None,
            Err(error) if stands_alone => {
                self.note(format!("a finding has no folder: {error}"));
                Some(unconfirmed)
            }
            Err(error) => {
                let Finding { stage, shader, .. } = &unconfirmed;
                self.note(format!(
                    "a doubtful value of the {stage} shader {shader} could not be tried again: {error}"
                ));
                None
            }
        };
        let new = finding.as_ref().filter(|finding| !self.is_known(finding));
        if new.is_none_or(|finding| finding.folder.is_none()) {
            // If it stays, it is only a folder that nothing refers to.
            let _ = std::fs::remove_dir_all(&folder);
        }
        if let Some(new) = new {
            (self.on_finding)(new);
            self.list.lock().push(new.clone());
        }
        finding
    }
}
