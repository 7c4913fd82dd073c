//! The inputs and outputs of a stage, each a table with a row for every vertex, primitive or patch.

use std::fmt;
use std::sync::Arc;

use rspirv::grammar::OperandKind;
use serde::{Deserialize, Serialize};

use super::{Member, Scalar, Shape};
use crate::ir::enumerant_name;
use crate::ir::spirv::BuiltIn;

/// Where a value passes between stages. It does not depend on how a module groups its variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(tag = "attribute", rename_all = "snake_case")]
pub enum Attribute {
    Location {
        location: u32,
        component: u32,
    },
    BuiltIn {
        built_in: u32,
    },
    /// Of a task shader's payload, from its scalar number `first`.
    Payload {
        first: u32,
    },
    /// For each vertex of a geometry shader: 0 if it was not emitted, 1 if it starts a strip and 2
    /// if it continues one, plus 256 times its stream.
    Emitted,
    /// The operands of `OpSetMeshOutputsEXT` or `OpEmitMeshTasksEXT`.
    Counts,
}

impl Attribute {
    pub fn is(self, built_in: BuiltIn) -> bool {
        self == Self::BuiltIn { built_in: built_in as u32 }
    }
}

impl fmt::Display for Attribute {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Location { location, component: 0 } => write!(formatter, "location {location}"),
            Self::Location { location, component } => {
                write!(formatter, "location {location} component {component}")
            }
            Self::BuiltIn { built_in } => match enumerant_name(OperandKind::BuiltIn, built_in) {
                Some(name) => write!(formatter, "{name}"),
                None => write!(formatter, "built-in {built_in}"),
            },
            Self::Payload { first } => write!(formatter, "payload {first}"),
            Self::Emitted => write!(formatter, "strips"),
            Self::Counts => write!(formatter, "counts"),
        }
    }
}

/// What a variable has one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Rate {
    /// An invocation; for a payload or counts, a workgroup; for a geometry shader's output, an
    /// emitted vertex; for a fragment shader's input, a corner of the triangle.
    Invocation,
    /// The variable is an array of vertices.
    PerVertex,
    /// The variable is an array of primitives.
    PerPrimitive,
    PerPatch,
}

/// Scalars of one type that follow one another, such as a vector at a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Port {
    pub attribute: Attribute,
    pub rate: Rate,
    pub scalar: Scalar,
    pub width: u32,
}

impl Port {
    pub fn row_bytes(&self) -> usize {
        self.width as usize * usize::from(self.scalar.bits / 8)
    }

    /// The attribute that a scalar would have by itself, and its index within that.
    pub fn address(&self, index: u32) -> (Attribute, u32) {
        match self.attribute {
            Attribute::Location { location, component } => {
                let word = component + index * u32::from(self.scalar.bits).div_ceil(32);
                (Attribute::Location { location: location + word / 4, component: word % 4 }, 0)
            }
            Attribute::Payload { first } => (Attribute::Payload { first: first + index }, 0),
            other => (other, index),
        }
    }

    pub fn shape(&self, rows: u64) -> Arc<Shape> {
        let (scalar, bits) = (Shape::scalar(self.scalar), u64::from(self.scalar.bits));
        let is_vector = matches!(self.attribute, Attribute::Location { .. })
            || self.attribute.is(BuiltIn::Position);
        let component = |(index, name): (u64, &str)| Member {
            name: name.to_owned(),
            offset: index * bits,
            shape: scalar.clone(),
        };
        let row = match self.width {
            1 => scalar.clone(),
            2..=4 if is_vector => Shape::structure(
                (0..self.width.into()).zip(["x", "y", "z", "w"]).map(component).collect(),
            ),
            width => Shape::array(scalar.clone(), Some(width.into()), bits),
        };
        Shape::array(row, Some(rows), self.row_bytes() as u64 * 8)
    }
}
