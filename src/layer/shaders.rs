//! Which shaders a device's modules, pipelines and shader objects hold.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::protocol::Settings;

/// A shader in a pipeline, or a shader object.
#[derive(Clone, Default)]
pub struct ProgramStage {
    pub shader: u64,
    pub stage: u32,
    /// spvsect's number for it. It is absent unless spvsect follows uses.
    pub variant: Option<u32>,
    pub has_log: bool,
    pub settings: Settings,
    /// What the application called its module.
    pub name: String,
}

/// A pipeline, with what its libraries hold, or a shader object.
#[derive(Clone, Default)]
pub struct Program {
    pub stages: Vec<ProgramStage>,
    pub name: String,
}

#[derive(Default)]
pub struct Module {
    pub shader: u64,
    pub name: String,
}

#[derive(Default)]
pub struct Shaders {
    pub modules: HashMap<u64, Module>,
    pub pipelines: HashMap<u64, Arc<Program>>,
    pub objects: HashMap<u64, Arc<Program>>,
    /// By shader, for those that have any.
    pub settings: HashMap<u64, Settings>,
    used: HashSet<u64>,
}

impl Shaders {
    /// Those of a program's shaders that were not bound before.
    pub fn newly_used(&mut self, program: &Program) -> Vec<u64> {
        let shaders = program.stages.iter().map(|stage| stage.shader);
        shaders.filter(|&shader| self.used.insert(shader)).collect()
    }
}
