//! What passes between spvsect and the child process that talks to Vulkan, as files in a folder.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::host::files;
use crate::workload::{DeviceInfo, Result, Slot, Work};

pub const JOB_FILE: &str = "job.json";
pub const MODULE_FILE: &str = "module.spv";
pub const VERTEX_FILE: &str = "vertex.spv";
/// The bytes of every resource, which the child overwrites with what the shader left.
pub const MEMORY_FILE: &str = "memory.bin";
/// The [`Phase`] that the child is in.
pub const PHASE_FILE: &str = "phase";
pub const ANSWER_FILE: &str = "answer.json";
/// Starts a line in which the child says that it compiles a module for which the device lacks something.
pub const INVALID_USE: &str = "Vulkan does not allow this module on this device";
/// The exit status of a child that could not write its answer: `EX_IOERR`.
pub const UNWRITTEN_ANSWER: i32 = 74;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Phase {
    Compiling,
    Running,
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Compiling => "compiling the shader",
            Self::Running => "running the shader",
        })
    }
}

#[derive(Deserialize, Serialize)]
pub struct Job {
    pub selector: Selector,
    pub validate_api: bool,
    /// Without work, the child describes the devices that the selector matches.
    pub work: Option<Work>,
    /// Whether the work ends once its pipeline has been created.
    pub only_compiles: bool,
}

pub type Answer = Result<Report>;

#[derive(Deserialize, Serialize)]
pub struct Report {
    pub devices: Vec<DeviceInfo>,
    pub api_errors: Vec<String>,
    /// The work's slots, if it was not run because its open arrays are too long for the device.
    pub shortened: Option<Vec<Slot>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Selector {
    #[default]
    Any,
    Index(usize),
    Name(String),
}

impl Selector {
    pub fn matches(&self, device: &DeviceInfo) -> bool {
        match self {
            Self::Any => true,
            Self::Index(index) => *index == device.index,
            Self::Name(part) => [&device.name, &device.driver]
                .into_iter()
                .any(|text| text.to_lowercase().contains(&part.to_lowercase())),
        }
    }
}

pub fn read(folder: &Path, name: &str) -> Result<Vec<u8>> {
    Ok(files::read(&folder.join(name), u32::MAX.into())?)
}
