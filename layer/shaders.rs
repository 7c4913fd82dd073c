//! Which shaders a device's modules, pipelines and shader objects hold.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::protocol::Stage;

#[derive(Clone, Copy)]
pub struct Attribute {
    pub location: u32,
    pub binding: u32,
    pub format: u32,
    pub offset: u32,
    /// Absent where it is dynamic.
    pub stride: Option<u32>,
    /// Absent for an attribute of each vertex.
    pub divisor: Option<u32>,
}

/// A pipeline, with what its libraries hold, or a shader object.
#[derive(Clone, Default)]
pub struct Program {
    pub stages: Vec<Stage>,
    /// These two are read only for a capture, and are absent where they are dynamic.
    pub attributes: Option<Vec<Attribute>>,
    pub topology: Option<u32>,
}

impl Program {
    pub fn link(&mut self, library: &Self) {
        self.stages.extend_from_slice(&library.stages);
        self.attributes = self.attributes.take().or_else(|| library.attributes.clone());
        self.topology = self.topology.or(library.topology);
    }
}

#[derive(Default)]
pub struct Shaders {
    pub modules: HashMap<u64, u64>,
    pub pipelines: HashMap<u64, Arc<Program>>,
    pub objects: HashMap<u64, Arc<Program>>,
    used: HashSet<u64>,
}

impl Shaders {
    /// Those of a program's shaders that were not bound before.
    pub fn newly_used(&mut self, program: &Program) -> Vec<u64> {
        let shaders = program.stages.iter().map(|stage| stage.shader);
        shaders.filter(|&shader| self.used.insert(shader)).collect()
    }
}
