//! `--compile`: the driver must create a pipeline for the shader. Nothing is run, so it needs no GPU
//! where the driver can pretend to have one.

use std::sync::Arc;

use super::candidate::Candidate;
use super::error::{Result, abort};
use super::interface::{Attempt, Judge, JudgeOptions, Kind, Reliability, SavedFiles};
use super::observation::Observation;
use super::runner::failure;
use crate::host::shell::{shell_path, shell_word};
use crate::run::{Limits, list_devices};
use crate::workload::{Inputs, RunError, RunSettings};

pub static KIND: Kind = Kind {
    name: "compile",
    help: Some("Only have the driver compile each candidate; a crash, a hang or an error is bad"),
    key: "o",
    label: "only compile",
    prompt: None,
    build: |options, run| Arc::new(Compile { options: options.clone(), settings: run.clone() }),
};

struct Compile {
    options: JudgeOptions,
    settings: RunSettings,
}

impl Judge for Compile {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let [shader] = candidate.shaders() else {
            return abort("--compile takes one shader at a time");
        };
        let module = shader.suspect.module()?;
        let inputs = Inputs::new(&module, &self.settings, 0)?;
        let limits = Limits { timeout: attempt.timeout, cancel: attempt.cancel };
        match self.options.device_on_trial().compile(&module, &inputs, limits) {
            Ok(()) => Ok(Observation::Good),
            Err(RunError::Fault(fault)) => Ok(Observation::Bad(failure(fault))),
            Err(error) => Err(error.into()),
        }
    }

    fn identity(&self) -> serde_json::Value {
        let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(std::env::var_os);
        serde_json::json!([
            KIND.name,
            env!("CARGO_PKG_VERSION"),
            self.options,
            drivers,
            self.settings
        ])
    }

    fn reliability(&self) -> Reliability {
        Reliability::BuiltIn
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        let mut line =
            format!("spvsect bisect {} --compile --no-reduce -o again", shell_path(files.suspect));
        if let Some(device) = &self.options.device {
            line += &format!(" --device {}", shell_word(&device.to_string()));
        }
        vec![self.options.in_environment(&line)]
    }

    fn check(&self, _: bool) -> Result<()> {
        list_devices(&self.options.device_on_trial())
            .map(drop)
            .or_else(|error| abort(error.to_string()))
    }

    fn takes_folders(&self) -> bool {
        false
    }
}
