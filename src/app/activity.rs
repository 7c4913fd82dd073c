//! What the layer has reported in one run of an application.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::protocol::{Constant, OpenedDevice};
use super::uses::Variant;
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
    /// The frame that was asked for has come, or cannot.
    Complete,
    Problem(String),
}

#[derive(Default)]
pub struct SeenShader {
    /// Whether it was bound in a command buffer.
    pub is_used: bool,
    pub is_replaced: bool,
    /// The position among the devices of the one on which it was first created.
    pub device: usize,
    /// The sets of values that pipelines gave its specialisation constants, if shaders are altered.
    pub specializations: Vec<Vec<Constant>>,
}

#[derive(Default)]
pub struct Activity {
    /// Those that the application opened. None means that the layer never reported.
    pub devices: Vec<Arc<OpenedDevice>>,
    pub shaders: BTreeMap<ShaderHash, SeenShader>,
    /// If uses were followed, the variants of the shaders that were bound.
    pub bound: Vec<Arc<Variant>>,
    pub frame: Option<Result<Picture, String>>,
}

impl Activity {
    pub fn count(&self, is_counted: impl Fn(&SeenShader) -> bool) -> usize {
        self.shaders.values().filter(|sighting| is_counted(sighting)).count()
    }
}
