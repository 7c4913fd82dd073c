//! What a judge must do, and what it is given.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::candidate::Candidate;
use super::error::Result;
use super::observation::Observation;
use super::watch::Watch;
use crate::host::process::Cancel;
use crate::host::shell::with_variables;
use crate::ir::{Id, Module};
use crate::run::{Device, Limits, NeverRan, Undefined};
use crate::workload::{Inputs, RunSettings};

/// Shared between threads.
pub trait Judge: Send + Sync {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation>;

    /// Differs whenever a saved verdict might no longer hold, as for an edited script.
    fn identity(&self) -> serde_json::Value;

    fn reliability(&self) -> Reliability;

    /// Shell lines that show the bug, to be run in a finding's folder.
    fn commands(&self, files: &SavedFiles) -> Vec<String>;

    /// Finds a mistake in the way that it was asked for, before any probe.
    fn check(&self, _has_pipeline: bool) -> Result<()> {
        Ok(())
    }

    /// Whether it can object only to a difference that the pipeline makes.
    fn blames_only_the_pipeline(&self) -> bool {
        false
    }

    /// Whether it can judge an override folder as a whole.
    fn takes_folders(&self) -> bool {
        true
    }

    /// For a judge that supplies the shader's inputs: one judge for each set, likeliest first.
    /// Without `search`, there is only the set that the settings describe.
    fn with_inputs_for(
        &self,
        _module: &Module,
        _search: Option<Limits>,
    ) -> Result<Vec<Arc<dyn Judge>>> {
        Ok(Vec::new())
    }

    /// The same judge with the interpreter in a driver's place, for a fault that is in the module.
    fn without_driver(&self) -> Option<Arc<dyn Judge>> {
        None
    }

    /// For a judge that supplies the shader's inputs: the same, made anew from its options.
    fn rebuilt(&self, build: &dyn Fn(&JudgeOptions) -> Arc<dyn Judge>) -> Option<Arc<dyn Judge>> {
        self.run_record().map(|record| build(&record.options))
    }

    /// What it ran the shader on, if it did so itself.
    fn run_record(&self) -> Option<RunRecord> {
        None
    }

    /// For a judge that seeks one fault of the shader's own: that fault, as a module shows it.
    fn shader_fault(&self, _module: &Module, _limits: Limits) -> Result<Option<Undefined>> {
        Ok(None)
    }

    /// What it knows of a module besides its verdict.
    fn remarks(&self, _module: &Module, _limits: Limits) -> Result<Remarks> {
        Ok(Remarks::default())
    }
}

/// It decides how often a verdict is asked for before a conclusion rests on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reliability {
    /// Asked once, and one question at a time.
    Person,
    /// It can fail for reasons that have nothing to do with the shader.
    Command,
    /// It is slow to start, and has been seen to repeat itself.
    Application,
    BuiltIn,
}

/// The circumstances of one run of a judge.
pub struct Attempt<'a> {
    pub timeout: Duration,
    pub cancel: &'a Cancel,
    /// Whether this candidate has had a verdict before.
    pub is_repeat: bool,
    /// The hunt's output folder.
    pub folder: &'a Path,
    /// Blocks until a person has answered.
    pub ask: &'a dyn Fn(&ManualQuestion) -> Answer,
    pub can_take_back: bool,
}

pub struct ManualQuestion {
    /// Where the candidate is. It is the same for every question.
    pub instructions: String,
    pub is_repeat: bool,
    pub can_take_back: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Good,
    Bad,
    Skip,
    TakeBack,
    Quit,
}

/// Paths within a finding's folder.
pub struct SavedFiles<'a> {
    /// The reproducer before the pipeline and after it: two modules, or two override folders.
    pub reference: &'a Path,
    pub suspect: &'a Path,
    /// Arguments for `spvsect run` that give the reference with the hunt's inputs.
    pub run_arguments: &'a str,
}

pub struct RunRecord {
    pub inputs: Inputs,
    /// The `run:` section that gives those inputs.
    pub settings: RunSettings,
    pub options: JudgeOptions,
    /// The device on trial, unless that is the interpreter.
    pub driver: Option<Device>,
    /// Each device's role, and its description.
    pub devices: Vec<(&'static str, String)>,
}

impl RunRecord {
    /// Whether the interpreter runs both sides, so that a module cannot differ from itself.
    pub fn has_one_device(&self) -> bool {
        self.driver.is_none()
            && self.options.reference_device.is_none()
            && self.options.fault.is_none()
    }
}

#[derive(Default)]
pub struct Remarks {
    pub undefined: Vec<Undefined>,
    pub never_ran: Vec<NeverRan>,
    pub notes: Vec<String>,
}

/// What the user can say about a judge. Each reads the part that concerns it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JudgeOptions {
    pub command: String,
    pub hex_floats: bool,
    pub device: Option<Device>,
    pub reference_device: Option<Device>,
    /// For an application, which `command` starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watch: Option<Watch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<SoughtFault>,
    /// Variables for the command, the application, or the runner's driver on trial.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub environment: Vec<(String, String)>,
}

impl JudgeOptions {
    pub fn device_on_trial(&self) -> Device {
        self.device.clone().unwrap_or_default().with_environment(self.environment.clone())
    }

    /// A shell line that runs another with the variables set.
    pub fn in_environment(&self, line: &str) -> String {
        with_variables(&self.environment, line)
    }
}

/// Tells one fault of a shader's own from its others.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SoughtFault {
    /// Whatever begins at the instruction with this result.
    At(Id),
    /// Of an instruction without a result, such as a store. It is known by its name and its line.
    Of { opcode: String, line: Option<u32> },
    /// An access past the end of a buffer.
    Overrun,
    /// Any use of the `OpUndef` with this result.
    TakesUndefined(Id),
}

/// How the command line and the interface offer a judge.
#[derive(Debug)]
pub struct Kind {
    /// Its flag, and its name in a saved finding.
    pub name: &'static str,
    /// `None` for a judge with no flag of its own.
    pub help: Option<&'static str>,
    /// The key that chooses it in the interface, and its label there.
    pub key: &'static str,
    pub label: &'static str,
    /// Asks for its shell line, if it takes one.
    pub prompt: Option<&'static str>,
    pub build: fn(&JudgeOptions, &RunSettings) -> Arc<dyn Judge>,
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Kind {}
