//! What passes between spvsect and the child process that talks to Vulkan, as files in a folder.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::host::files;
use crate::workload::{DeviceInfo, Result, Work};

pub const JOB_FILE: &str = "job.json";
pub const MODULE_FILE: &str = "module.spv";
pub const VERTEX_FILE: &str = "vertex.spv";
/// The bytes of every resource, which the child overwrites with what the shader left.
pub const MEMORY_FILE: &str = "memory.bin";
/// What the child is doing, as words that complete "it crashed while ...".
pub const PHASE_FILE: &str = "phase";
pub const ANSWER_FILE: &str = "answer.json";

#[derive(Deserialize, Serialize)]
pub struct Job {
    pub selector: Selector,
    pub validate_api: bool,
    /// Without work, the child describes the devices that the selector matches.
    pub work: Option<Work>,
}

pub type Answer = Result<Report>;

#[derive(Deserialize, Serialize)]
pub struct Report {
    pub devices: Vec<DeviceInfo>,
    pub api_errors: Vec<String>,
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
