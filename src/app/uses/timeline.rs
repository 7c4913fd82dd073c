//! When each shader is used within a frame, how often, and under which of the application's names.

use std::collections::HashMap;
use std::sync::Arc;

use crate::app::protocol::{Names, Use};
use crate::ir::ShaderHash;

/// A shader in the latest frame that used it.
#[derive(Clone)]
pub struct Usage {
    /// Those of its first use there.
    pub names: Arc<Names>,
    /// The position of that use among all of the frame.
    pub position: u64,
    /// Its draws or dispatches.
    pub commands: u64,
    frame: u64,
}

/// Where nothing is presented, a frame has only one submission. The whole run is then listed.
#[derive(Clone, Default)]
pub struct Timeline {
    /// The latest in which something was submitted.
    pub frame: u64,
    pub has_swapchain: bool,
    pub shaders: HashMap<ShaderHash, Usage>,
    uses_in_frame: u64,
}

impl Timeline {
    pub fn enter_frame(&mut self, frame: u64, has_swapchain: bool) {
        if has_swapchain && frame != self.frame {
            self.uses_in_frame = 0;
        }
        (self.frame, self.has_swapchain) = (frame, has_swapchain);
    }

    pub fn add(&mut self, shader: ShaderHash, about: &Use) {
        self.uses_in_frame += 1;
        let (frame, commands) = (self.frame, about.commands.into());
        match self.shaders.get_mut(&shader) {
            Some(usage) if usage.frame == frame || !self.has_swapchain => {
                usage.commands += commands
            }
            _ => {
                let (names, position) = (Arc::new(about.names.clone()), self.uses_in_frame);
                self.shaders.insert(shader, Usage { names, position, commands, frame });
            }
        }
    }

    /// Whether a shader is still in use. The frame under way may not have come to it yet.
    pub fn is_current(&self, usage: &Usage) -> bool {
        !self.has_swapchain || usage.frame + 1 >= self.frame
    }
}
