//! One invocation of a shader, as the interpreter numbers them.

use std::fmt;
use std::str::FromStr;

use crate::host::text::list_words;
use crate::workload::Launch;

/// A global id, a pixel, or a vertex and its instance, patch or primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Invocation(pub [u32; 3]);

impl Invocation {
    /// How many a launch has along each axis.
    fn extent(launch: Launch) -> [u32; 3] {
        match launch {
            Launch::GLCompute { dispatch, workgroup }
            | Launch::Mesh { dispatch, workgroup, .. }
            | Launch::Task { dispatch, workgroup } => {
                [0, 1, 2].map(|axis| dispatch[axis].saturating_mul(workgroup[axis]))
            }
            Launch::Fragment { size: [width, height], .. } => [width, height, 1],
            Launch::Vertex { vertices, instances } => [vertices, instances, 1],
            Launch::TessellationControl { patches, output_vertices, .. } => {
                [output_vertices, patches, 1]
            }
            Launch::TessellationEvaluation { patches, points, .. } => [points, patches, 1],
            Launch::Geometry { primitives, invocations, .. } => [invocations, primitives, 1],
        }
    }

    pub fn check(self, launch: Launch) -> Result<(), String> {
        let last = Self(Self::extent(launch).map(|count| count.saturating_sub(1)));
        let is_inside = (0..3).all(|axis| self.0[axis] <= last.0[axis]);
        is_inside.then_some(()).ok_or(format!("there is no invocation {self}: the last is {last}"))
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(out, "({x},{y},{z})")
    }
}

/// What is left out is 0.
impl FromStr for Invocation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words = list_words(text);
        match words.map(str::parse).collect::<Result<Vec<u32>, _>>().as_deref() {
            Ok(given @ ([_] | [_, _] | [_, _, _])) => {
                Ok(Self([0, 1, 2].map(|axis| given.get(axis).map_or(0, |&it| it))))
            }
            _ => Err("an invocation is one to three whole numbers, such as 3,1,0"),
        }
    }
}
