//! What a back end is to launch, and the resources that it binds.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::data::{HEAP_SET, Image, Port, Rate, Role, Sampler};
use super::reflect::{Descriptor, Sampling, heap_binding};
use super::settings::SlotName;
use crate::host::wording::counted;
use crate::ir::{Globals, Id};

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Work {
    pub entry_point: String,
    pub launch: Launch,
    pub shared_bytes: u64,
    pub slots: Vec<Slot>,
    pub resources: Vec<Resource>,
    pub links: Vec<Link>,
    /// Whether the shader makes device addresses from integers.
    pub forges_addresses: bool,
    /// Whether the module is an HLSL compiler's unlegalised output, which no driver may be given.
    pub needs_legalization: bool,
    /// Whether a driver is asked to guard accesses outside a buffer or an image.
    pub is_robust: bool,
    /// Each image that is sampled through a separate sampler, and that sampler.
    pub sampled_through: Vec<[SlotName; 2]>,
}

impl Work {
    /// The position of the slot that stands for a descriptor heap's elements of one type.
    pub fn heap_slot(&self, globals: &Globals, element_type: Id) -> Option<usize> {
        let key = (HEAP_SET, heap_binding(globals, element_type)?);
        self.slots.iter().position(|slot| (slot.set, slot.binding) == key)
    }

    pub fn uses_heap(&self) -> bool {
        self.slots.iter().any(|slot| slot.set == HEAP_SET)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "stage")]
pub enum Launch {
    GLCompute {
        dispatch: [u32; 3],
        workgroup: [u32; 3],
    },
    Fragment {
        size: [u32; 2],
        /// Draws the pixels from last to first.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        backwards: bool,
    },
    /// Each instance is a draw of its own.
    Vertex {
        vertices: u32,
        instances: u32,
    },
    TessellationControl {
        patches: u32,
        input_vertices: u32,
        output_vertices: u32,
    },
    TessellationEvaluation {
        patches: u32,
        input_vertices: u32,
        points: u32,
    },
    Geometry {
        primitives: u32,
        input_vertices: u32,
        invocations: u32,
        max_vertices: u32,
    },
    #[serde(rename = "MeshEXT")]
    Mesh {
        dispatch: [u32; 3],
        workgroup: [u32; 3],
        max_vertices: u32,
        max_primitives: u32,
    },
    #[serde(rename = "TaskEXT")]
    Task {
        dispatch: [u32; 3],
        workgroup: [u32; 3],
    },
}

fn product(factors: &[u32]) -> u64 {
    factors.iter().copied().map(u64::from).fold(1, u64::saturating_mul)
}

impl Launch {
    pub fn invocations(self) -> u64 {
        match self {
            Self::GLCompute { dispatch, workgroup }
            | Self::Mesh { dispatch, workgroup, .. }
            | Self::Task { dispatch, workgroup } => product([dispatch, workgroup].as_flattened()),
            Self::Fragment { size, .. } => product(&size),
            Self::Vertex { vertices: each, instances: count }
            | Self::TessellationControl { patches: count, output_vertices: each, .. }
            | Self::TessellationEvaluation { patches: count, points: each, .. }
            | Self::Geometry { primitives: count, invocations: each, .. } => {
                product(&[count, each])
            }
        }
    }

    /// The length of the table of an input or an output. The later index of each product runs faster.
    pub fn rows(self, rate: Rate, is_output: bool) -> u64 {
        use Launch::*;
        match (self, rate, is_output) {
            (Fragment { .. }, ..) => 3,
            (
                TessellationControl { patches, .. } | TessellationEvaluation { patches, .. },
                Rate::PerPatch,
                _,
            ) => patches.into(),
            (
                TessellationControl { patches: count, input_vertices, .. }
                | TessellationEvaluation { patches: count, input_vertices, .. }
                | Geometry { primitives: count, input_vertices, .. },
                Rate::PerVertex,
                false,
            ) => product(&[count, input_vertices]),
            (Geometry { primitives, invocations, max_vertices, .. }, _, true) => {
                product(&[primitives, invocations, max_vertices])
            }
            (Mesh { dispatch: [x, y, z], max_vertices: most, .. }, Rate::PerVertex, _)
            | (Mesh { dispatch: [x, y, z], max_primitives: most, .. }, Rate::PerPrimitive, _) => {
                product(&[x, y, z, most])
            }
            (Mesh { dispatch, .. } | Task { dispatch, .. }, ..) => product(&dispatch),
            _ => self.invocations(),
        }
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::GLCompute { dispatch, workgroup }
            | Self::Mesh { dispatch, workgroup, .. }
            | Self::Task { dispatch, workgroup } => {
                let ([x, y, z], [width, height, depth]) = (dispatch, workgroup);
                write!(formatter, "{x}x{y}x{z} workgroups of {width}x{height}x{depth}")
            }
            Self::Fragment { size: [width, height], .. } => {
                write!(formatter, "{width}x{height} pixels")
            }
            Self::Vertex { vertices, instances } => write!(
                formatter,
                "{vertices} vertices in {}",
                counted(instances as usize, "instance")
            ),
            Self::TessellationControl { patches, input_vertices, .. } => {
                write!(formatter, "{patches} patches of {input_vertices} vertices")
            }
            Self::TessellationEvaluation { patches, points, .. } => {
                write!(formatter, "{points} points in each of {patches} patches")
            }
            Self::Geometry { primitives, .. } => {
                write!(formatter, "{}", counted(primitives as usize, "primitive"))
            }
        }
    }
}

/// One binding of the pipeline's layout.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
    pub descriptor: Descriptor,
    pub count: u32,
    /// Whether `count` is our own choice, which the device's limits may lower.
    pub open: bool,
    pub sampling: Sampling,
    /// The user's own, in place of `sampling`. The elements take these in turn.
    pub samplers: Vec<Sampler>,
    /// The elements take these in turn, starting over if there are more elements.
    pub resources: Range<usize>,
    /// Whether it is a storage image or texel buffer whose type states a format.
    pub has_fixed_format: bool,
}

impl Slot {
    /// One buffer of the runner's own, in set 0.
    pub fn storage_buffer(binding: u32, resource: usize) -> Self {
        let (descriptor, sampling, resources) =
            (Descriptor::StorageBuffer, Sampling::Nearest, resource..resource + 1);
        Self {
            set: 0,
            binding,
            descriptor,
            count: 1,
            open: false,
            sampling,
            samplers: Vec::new(),
            resources,
            has_fixed_format: false,
        }
    }

    pub fn sampler(&self, element: u32) -> Sampler {
        let own = (element as usize).checked_rem(self.samplers.len());
        own.map_or_else(|| self.sampling.sampler(), |position| self.samplers[position])
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Resource {
    pub role: Role,
    pub descriptor: Option<Descriptor>,
    pub image: Option<Image>,
    /// For an input or an output of the stage.
    pub port: Option<Port>,
    /// Within all the resources' bytes, laid end to end.
    pub bytes: Range<usize>,
    /// Whether the shader's code writes it.
    pub written: bool,
}

impl Resource {
    /// A miscompiled shader may write what the original does not, so this asks only if it can.
    pub fn is_output(&self) -> bool {
        let is_read_only = matches!(self.role, Role::PushConstants | Role::Input(_));
        self.descriptor.map_or(!is_read_only, Descriptor::is_storage)
    }
}

/// A place in one resource that holds the device address of another.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Link {
    pub holder: usize,
    pub offset: usize,
    pub target: usize,
}

/// The opaque triangles of every acceleration structure, as one geometry of one instance without a
/// transform: an octahedron with every other face left out, around the unit cube in which made-up
/// positions lie, so that about half of all rays hit.
pub const SCENE: [[[f32; 3]; 3]; 4] =
    [face(3.0, 3.0, 3.0), face(3.0, -3.0, -3.0), face(-3.0, 3.0, -3.0), face(-3.0, -3.0, 3.0)];

const fn face(x: f32, y: f32, z: f32) -> [[f32; 3]; 3] {
    [[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, z]]
}
