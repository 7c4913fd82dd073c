//! What the layer has reported in one run of an application.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::capture::Captured;
use super::protocol::Constant;
use crate::ir::ShaderHash;
use crate::workload::Picture;

/// A shader's name in a dump, and in a folder of overrides.
pub fn file_name(hash: ShaderHash) -> PathBuf {
    format!("{hash}.spv").into()
}

/// Each comes once, from any thread, while the application waits.
pub enum Event {
    Created(ShaderHash),
    Used(ShaderHash),
    Captured(Box<Captured>),
    /// The frame or the captures that were asked for have all come, or cannot.
    Complete,
    Problem(String),
}

#[derive(Default)]
pub struct Sighting {
    /// Whether it was bound in a command buffer.
    pub is_used: bool,
    pub is_replaced: bool,
    /// The sets of values that pipelines gave its specialisation constants, if shaders are altered.
    pub specializations: Vec<Vec<Constant>>,
}

#[derive(Default)]
pub struct Activity {
    /// The names of those that the application opened. None means that the layer never reported.
    pub devices: Vec<String>,
    pub shaders: BTreeMap<ShaderHash, Sighting>,
    pub captures: Vec<Captured>,
    pub frame: Option<Result<Picture, String>>,
}

impl Activity {
    pub fn count(&self, is_counted: impl Fn(&Sighting) -> bool) -> usize {
        self.shaders.values().filter(|sighting| is_counted(sighting)).count()
    }
}
