//! The built-in judge: runs both sides itself, with the same made-up inputs.

use std::sync::Arc;
use std::time::Duration;

use super::candidate::Candidate;
use super::error::{Result, abort};
use super::interface::{
    Attempt, Judge, JudgeOptions, Kind, Reliability, Remarks, RunRecord, SavedFiles,
};
use super::observation::{Failure, Observation, Signature, Symptom};
use crate::host::digest::Digest;
use crate::host::recent::Recent;
use crate::host::shell::{shell_path, shell_word};
use crate::interpreter::Reason;
use crate::ir::Module;
use crate::run::{
    Check, Device, Grounds, Limits, ModuleRun, NeverRan, Runner, list_devices, search_inputs,
};
use crate::trace::name_inputs;
use crate::workload::{Fault, FaultKind, RunError, RunSettings};

pub static KIND: Kind = Kind {
    name: "runner",
    help: None,
    key: "r",
    label: "built-in runner",
    prompt: None,
    build: |options, run| Arc::new(RunnerJudge::new(options.clone(), run.clone(), None)),
};

/// Of each kind, for one set of inputs.
const MOST_NOTES: usize = 3;
const ENDLESS_TIMEOUT: Duration = Duration::from_secs(5);

/// What a judge has once it has been given a module.
#[derive(Clone)]
struct Supplied {
    runner: Runner,
    /// Whether the device on trial comes to a driver for this shader.
    has_driver: bool,
    never_ran: Arc<[NeverRan]>,
}

struct RunnerJudge {
    options: JudgeOptions,
    settings: RunSettings,
    supplied: Option<Supplied>,
    /// By module, and by whether the suspect is that same module.
    references: Recent<(Digest, bool), Arc<ModuleRun>>,
}

impl RunnerJudge {
    fn new(options: JudgeOptions, settings: RunSettings, supplied: Option<Supplied>) -> Self {
        Self { options, settings, supplied, references: Recent::default() }
    }

    fn device(&self) -> Device {
        self.options.device_on_trial()
    }

    /// A module can be tried against itself only on another device.
    fn reference_device(&self, is_one_module: bool) -> Device {
        let unnamed = || if is_one_module { Device::interpreter() } else { self.device() };
        self.options.reference_device.clone().unwrap_or_else(unnamed)
    }

    /// With nothing to compare with, only a crash or a hang is bad.
    fn run_alone(
        &self,
        runner: &Runner,
        module: &Module,
        why: RunError,
        mut limits: Limits,
    ) -> Result<Observation> {
        // Only compiling can show a fault in a variant that never ends, and the timeout is for ten runs.
        if matches!(why, RunError::Fault(_)) && runner.is_known_to_end() {
            limits.timeout = (limits.timeout / 5).min(ENDLESS_TIMEOUT);
        }
        match runner.run(module, &self.device(), limits) {
            // Where the interpreter found an endless loop or a wild address, a driver may fail too.
            Err(RunError::Fault(fault))
                if fault.kind == FaultKind::CompilerCrash || !matches!(why, RunError::Fault(_)) =>
            {
                Ok(Observation::Bad(failure(fault)))
            }
            Ok(_) | Err(RunError::Fault(_)) => Ok(Observation::Empty(format!(
                "the driver's result could not be checked, since the interpreter gave none: {why}"
            ))),
            Err(error) => Err(error.into()),
        }
    }
}

pub(super) fn failure(Fault { kind, message, is_result_code }: Fault) -> Failure {
    let symptom = match kind {
        FaultKind::CompilerCrash | FaultKind::RunCrash => Symptom::Crash,
        // A driver gives a device up when a shader has run for too long.
        FaultKind::CompilerHang | FaultKind::RunHang | FaultKind::DeviceLost => Symptom::Hang,
    };
    let returned_error = is_result_code && symptom == Symptom::Crash;
    Failure { returned_error, ..Failure::new(symptom, Signature::Driver(kind), message) }
}

impl Judge for RunnerJudge {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let ([shader], Some(Supplied { runner, has_driver, .. })) =
            (candidate.shaders(), &self.supplied)
        else {
            return abort("the built-in runner takes one shader at a time, with its inputs");
        };
        let limits = Limits { timeout: attempt.timeout, cancel: attempt.cancel };
        let (module, is_one_module) =
            (shader.reference.module()?, shader.reference.digest == shader.suspect.digest);
        let is_by_default = is_one_module && self.options.reference_device.is_none();
        let run =
            || runner.run(&module, &self.reference_device(is_one_module), limits).map(Arc::new);
        let reference = match self
            .references
            .get_or(&(shader.reference.digest.clone(), is_by_default), run)
        {
            Err(why @ (RunError::Refused(_) | RunError::Fault(_)))
                if is_by_default && *has_driver =>
            {
                return self.run_alone(runner, &module, why, limits);
            }
            Err(RunError::Fault(fault)) => return Ok(Observation::BadReference(failure(fault))),
            other => other?,
        };
        let check = reference.check(&shader.suspect.module()?, &self.device(), limits)?;
        Ok(match &check {
            Check::Same if reference.wrote_anything() => Observation::Good,
            Check::Same => Observation::Empty("the shader wrote nothing".to_owned()),
            Check::Differs(mismatch) => {
                let signature = Signature::wrong_at(&mismatch.comparison.places);
                Observation::bad(Symptom::WrongResult, signature, check.to_string())
            }
            // An allowed crash or hang left no values, and so rules nothing out.
            Check::Undetermined { comparison, .. } if comparison.allowed_places.is_empty() => {
                Observation::Undetermined(check.to_string())
            }
            Check::Undetermined { comparison, .. } => Observation::AllowedDifference(
                Signature::wrong_at(&comparison.allowed_places),
                check.to_string(),
            ),
            Check::Racy { .. } => Observation::Undetermined(check.to_string()),
            Check::Failed(fault) => Observation::Bad(failure(fault.clone())),
        })
    }

    fn identity(&self) -> serde_json::Value {
        let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(std::env::var_os);
        let inputs = self.supplied.as_ref().map(|it| it.runner.inputs().summary());
        serde_json::json!([
            KIND.name,
            env!("CARGO_PKG_VERSION"),
            self.options,
            drivers,
            self.settings,
            inputs
        ])
    }

    fn reliability(&self) -> Reliability {
        Reliability::BuiltIn
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        let flag = |name, device: &Option<Device>| {
            device.as_ref().map(|it| format!(" {name} {}", shell_word(&it.to_string())))
        };
        let is_one_module = files.suspect == files.reference;
        let reference = if is_one_module {
            Some(self.reference_device(true))
        } else {
            self.options.reference_device.clone()
        };
        let flags = [
            (!is_one_module).then(|| format!(" --against {}", shell_path(files.suspect))),
            flag("--device", &self.options.device),
            flag("--reference-device", &reference),
        ];
        let flags = String::from_iter(flags.into_iter().flatten());
        vec![self.options.in_environment(&format!("spvsect run {}{flags}", files.run_arguments))]
    }

    fn check(&self, _: bool) -> Result<()> {
        let on_trial = self.options.device.as_ref().map(|_| self.device());
        let mut named = on_trial.iter().chain(&self.options.reference_device);
        named
            .try_for_each(|it| list_devices(it).map(drop).or_else(|error| abort(error.to_string())))
    }

    fn takes_folders(&self) -> bool {
        false
    }

    fn with_inputs_for(
        &self,
        module: &Module,
        search: Option<Limits>,
    ) -> Result<Vec<Arc<dyn Judge>>> {
        let (sets, never_ran) =
            match search.map(|limits| search_inputs(module, &self.settings, limits)).transpose()? {
                Some(found) => (found.sets, found.never_ran.into()),
                None => (vec![self.settings.clone()], Arc::default()),
            };
        let (runner_for, device) =
            (|it: &RunSettings| Runner::new(module, it, it.seed.unwrap_or(0)), self.device());
        let has_driver = runner_for(&self.settings)?.uses_driver(&device)?;
        let judge = |mut settings: RunSettings| {
            let supplied = Supplied {
                runner: runner_for(&settings)?,
                has_driver,
                never_ran: Arc::clone(&never_ran),
            };
            settings.seed.take_if(|seed| *seed == 0);
            Ok(Arc::new(Self::new(self.options.clone(), settings, Some(supplied)))
                as Arc<dyn Judge>)
        };
        sets.into_iter().map(judge).collect()
    }

    fn without_driver(&self) -> Option<Arc<dyn Judge>> {
        let supplied =
            Supplied { has_driver: false, ..self.supplied.clone().filter(|it| it.has_driver)? };
        let options =
            JudgeOptions { device: Some(Device::interpreter()), ..JudgeOptions::default() };
        Some(Arc::new(Self::new(options, self.settings.clone(), Some(supplied))))
    }

    fn run_record(&self) -> Option<RunRecord> {
        let Supplied { runner, has_driver, .. } = self.supplied.as_ref()?;
        let roles = [
            ("device", Some(self.device())),
            ("reference device", self.options.reference_device.clone()),
        ];
        let describe = |(role, device): (_, Option<Device>)| {
            Some((role, runner.describe(&device?)?.to_string()))
        };
        Some(RunRecord {
            inputs: runner.inputs().clone(),
            settings: self.settings.clone(),
            options: self.options.clone(),
            driver: has_driver.then(|| self.device()),
            devices: roles.into_iter().filter_map(describe).collect(),
        })
    }

    fn remarks(&self, module: &Module, limits: Limits) -> Result<Remarks> {
        let Some(Supplied { runner, never_ran, .. }) = &self.supplied else {
            return Ok(Remarks::default());
        };
        let known =
            [false, true].map(|it| self.references.get(&(Digest::of(&[&module.to_bytes()]), it)));
        let run = || runner.run(module, &Device::interpreter(), limits).ok().map(Arc::new);
        let mut remarks = Remarks { never_ran: never_ran.to_vec(), ..Remarks::default() };
        if let Some(run) = known.into_iter().flatten().next().or_else(run) {
            let vetting = run.vetting(limits)?;
            remarks.undefined = vetting.undefined.clone().unwrap_or_default();
            name_inputs(&mut remarks.undefined, module, (runner.inputs(), &self.settings), limits)?;
            // Without the interpreter, trial runs have the only word on what is left to chance.
            for doubt in &vetting.doubts {
                match &doubt.grounds {
                    _ if vetting.undefined.is_none() => remarks.notes.push(doubt.to_string()),
                    Grounds::Interpreter { explanation: Some(it) }
                        if it.reason == Reason::SubgroupSize =>
                    {
                        remarks
                            .notes
                            .push(format!("the result depends on the subgroup size: {it}"));
                    }
                    _ => {}
                }
            }
            let reaching = |source| {
                format!(
                    "on the inputs that were tried, a NaN or an infinity reaches an output: {source}"
                )
            };
            remarks.notes.extend(vetting.not_finite.iter().take(MOST_NOTES).map(reaching));
            remarks.notes.extend(
                vetting
                    .unset_outputs
                    .iter()
                    .take(MOST_NOTES)
                    .map(|output| format!("the output {output}")),
            );
        }
        Ok(remarks)
    }
}
