//! What a running application has done with the shaders of the list.

use rustc_hash::FxHashSet;

use crate::app::Timeline;
use crate::app::protocol::Names;
use crate::check::Coverage;
use crate::ir::ShaderHash;

/// Since it was last started.
#[derive(Default)]
pub struct Uses {
    pub bound: FxHashSet<ShaderHash>,
    pub timeline: Timeline,
    pub coverage: Coverage,
}

/// The application's own words, from the pass down to the shader. Empty if it gave none.
pub fn given_name(names: &Names) -> String {
    let Names { labels, render_pass, pipeline, shader, .. } = names;
    let mut parts = Vec::<&str>::new();
    for part in labels.iter().chain([render_pass, pipeline, shader]) {
        if !part.is_empty() && !parts.contains(&part.as_str()) {
            parts.push(part);
        }
    }
    parts.join(" › ")
}

impl Uses {
    pub fn name_of(&self, shader: ShaderHash) -> String {
        self.timeline.shaders.get(&shader).map(|usage| given_name(&usage.names)).unwrap_or_default()
    }

    /// Sorts the shaders of the frame by their use, before those of earlier frames and the unused.
    pub fn rank(&self, shader: ShaderHash) -> (u8, u64) {
        match self.timeline.shaders.get(&shader) {
            Some(usage) => (u8::from(!self.timeline.is_current(usage)), usage.position),
            None => (if self.bound.contains(&shader) { 2 } else { 3 }, 0),
        }
    }

    pub fn unchecked_reason(&self, shader: ShaderHash) -> Option<&str> {
        let (hash, mut unchecked) = (shader.to_string(), self.coverage.unchecked.iter());
        unchecked.find(|it| it.shader == hash).map(|it| it.reason.as_str())
    }
}
