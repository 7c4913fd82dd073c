//! The built-in judge: runs both sides itself, with the same made-up inputs.

use std::sync::Arc;

use super::candidate::Candidate;
use super::error::{JudgeError, Result, abort};
use super::interface::{Attempt, Judge, Kind, Reliability, Remarks, RunRecord, SavedFiles};
use super::observation::{Failure, Observation, Signature, Symptom};
use crate::host::digest::Digest;
use crate::host::recent::Recent;
use crate::host::shell::{shell_path, shell_word};
use crate::ir::Module;
use crate::run::{Check, Device, Limits, Run, Runner, list_devices};
use crate::workload::{Fault, FaultKind, RunError, RunSettings};

/// How many sets of inputs are tried before nothing is said to be found.
const SEEDS: u64 = 4;

pub static KIND: Kind = Kind {
    name: "runner",
    help: None,
    key: "r",
    label: "built-in runner",
    prompt: None,
    build: |options, run| {
        let devices = Devices {
            suspect: options.device.clone(),
            reference: options.reference_device.clone(),
        };
        Arc::new(RunnerJudge {
            devices,
            settings: run.clone(),
            runner: None,
            references: Recent::default(),
        })
    },
};

/// As the user named them.
#[derive(Clone)]
struct Devices {
    suspect: Option<Device>,
    reference: Option<Device>,
}

impl Devices {
    fn for_suspect(&self) -> Device {
        self.suspect.clone().unwrap_or_default()
    }

    fn for_reference(&self) -> Device {
        self.reference.clone().unwrap_or_else(|| self.for_suspect())
    }
}

struct RunnerJudge {
    devices: Devices,
    settings: RunSettings,
    /// `None` until it has been given a module to make inputs for.
    runner: Option<Runner>,
    references: Recent<Digest, Arc<Run>>,
}

impl RunnerJudge {
    fn runner(&self) -> Result<&Runner> {
        self.runner
            .as_ref()
            .ok_or_else(|| JudgeError::CannotRun("the runner has no inputs".to_owned()))
    }
}

fn failure(Fault { kind, message }: Fault) -> Failure {
    let symptom = match kind {
        FaultKind::CompilerCrash | FaultKind::RunCrash => Symptom::Crash,
        // A driver gives a device up when a shader has run for too long.
        FaultKind::CompilerHang | FaultKind::RunHang | FaultKind::DeviceLost => Symptom::Hang,
    };
    Failure { symptom, in_pipeline: false, signature: Signature::Driver(kind), detail: message }
}

impl Judge for RunnerJudge {
    /// With one module on one device there is nothing to compare, and only a crash or a hang is bad.
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let ([shader], runner) = (candidate.shaders(), self.runner()?) else {
            return abort("the built-in runner takes one shader at a time");
        };
        let limits = Limits { timeout: attempt.timeout, cancel: attempt.cancel };
        let is_one_run =
            self.devices.reference.is_none() && shader.reference.digest == shader.suspect.digest;
        let module = shader.reference.module()?;
        let run = || runner.run(&module, &self.devices.for_reference(), limits).map(Arc::new);
        let reference = match self.references.get_or(&shader.reference.digest, run) {
            Err(RunError::Fault(fault)) if is_one_run => {
                return Ok(Observation::Bad(failure(fault)));
            }
            Err(RunError::Fault(fault)) => return Ok(Observation::BadReference(failure(fault))),
            other => other?,
        };
        let check = match is_one_run {
            true => Check::Same,
            false => {
                reference.check(&shader.suspect.module()?, &self.devices.for_suspect(), limits)?
            }
        };
        Ok(match &check {
            Check::Same if reference.wrote_anything() => Observation::Good,
            Check::Same => Observation::Empty("the shader wrote nothing".to_owned()),
            Check::Differs(mismatch) => {
                let signature = Signature::wrong_at(&mismatch.comparison.places);
                Observation::bad(Symptom::WrongResult, signature, check.to_string())
            }
            Check::Undetermined { .. } | Check::Racy { .. } => {
                Observation::Undetermined(check.to_string())
            }
            Check::Failed(fault) => Observation::Bad(failure(fault.clone())),
        })
    }

    fn identity(&self) -> serde_json::Value {
        let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(std::env::var_os);
        let inputs = self.runner.as_ref().map(|runner| runner.inputs().summary());
        let (Devices { suspect, reference }, version) = (&self.devices, env!("CARGO_PKG_VERSION"));
        serde_json::json!([KIND.name, version, suspect, reference, drivers, self.settings, inputs])
    }

    fn reliability(&self) -> Reliability {
        Reliability::BuiltIn
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        let flag = |name, device: &Option<Device>| {
            device.as_ref().map(|it| format!(" {name} {}", shell_word(&it.to_string())))
        };
        let flags = [
            (files.suspect != files.reference)
                .then(|| format!(" --against {}", shell_path(files.suspect))),
            flag("--device", &self.devices.suspect),
            flag("--reference-device", &self.devices.reference),
        ];
        vec![format!(
            "spvsect run {}{}",
            files.run_arguments,
            String::from_iter(flags.into_iter().flatten())
        )]
    }

    fn check(&self, has_pipeline: bool) -> Result<()> {
        let named =
            Vec::from_iter([&self.devices.suspect, &self.devices.reference].into_iter().flatten());
        if named.is_empty() && !has_pipeline {
            return abort(
                "nothing is on trial: give a pipeline (--opt=-O), or for a bug in a driver --test, \
                 --manual, or --device with --reference-device",
            );
        }
        named
            .into_iter()
            .try_for_each(|it| list_devices(it).map(drop).or_else(|error| abort(error.to_string())))
    }

    fn takes_folders(&self) -> bool {
        false
    }

    fn with_inputs_for(
        &self,
        module: &Module,
        search: Option<Limits>,
    ) -> Result<Option<Vec<Arc<dyn Judge>>>> {
        let (first, count) =
            (self.settings.seed.unwrap_or(0), if search.is_some() { SEEDS } else { 1 });
        let with_seed = |offset| {
            let seed = first.wrapping_add(offset);
            Ok(Arc::new(Self {
                devices: self.devices.clone(),
                settings: RunSettings {
                    seed: (seed != 0).then_some(seed),
                    ..self.settings.clone()
                },
                runner: Some(Runner::new(module, &self.settings, seed)?),
                references: Recent::default(),
            }) as Arc<dyn Judge>)
        };
        (0..count).map(with_seed).collect::<Result<_>>().map(Some)
    }

    fn run_record(&self) -> Option<RunRecord> {
        let describe = |(role, device): (_, Option<Device>)| {
            Some((role, list_devices(&device?).ok()?.first()?.to_string()))
        };
        let roles = [
            ("device", Some(self.devices.for_suspect())),
            ("reference device", self.devices.reference.clone()),
        ];
        Some(RunRecord {
            inputs: self.runner.as_ref()?.inputs().clone(),
            settings: self.settings.clone(),
            devices: roles.into_iter().filter_map(describe).collect(),
        })
    }

    fn remarks(&self, module: &Module, limits: Limits) -> Result<Remarks> {
        let Some(run) = self.references.get(&Digest::of(&[&module.to_bytes()])) else {
            return Ok(Remarks::default());
        };
        Ok(Remarks { notes: run.vetting(limits)?.doubts.iter().map(ToString::to_string).collect() })
    }
}
