//! What an operation does with its operands and results.

use super::cooperative::{Lines, MatrixType};
use super::matrix_product::MatrixProduct;
use crate::interpreter::arithmetic::{Operation, Precision};
use crate::interpreter::value::Domain;
use crate::workload::Scalar;

/// A position among the program's blocks.
pub type BlockNumber = u32;

#[derive(Clone, Debug)]
pub enum Action {
    /// Takes three operands, whatever the operation needs.
    Compute(Operation),
    /// A comparison, whose outcomes count towards coverage.
    Compare(Operation, Scalar),
    /// From each operand to its result.
    Copy,
    /// A copy from a variable, which may be unset.
    Read,
    /// Makes a variable unset.
    Reset(usize),

    /// A pointer, moved by a constant.
    Offset(u32),
    /// A pointer and an index. An array without a length ends with its buffer.
    Index {
        width: u8,
        stride: u32,
        length: Option<u32>,
    },
    /// A pointer and a number of elements, which may be negative.
    Advance {
        width: u8,
        stride: u32,
    },
    /// From a place in a descriptor slot to the start of its object, or to its sampler.
    Bind {
        must_be_uniform: bool,
    },
    /// The number of elements between a pointer and the end of its buffer.
    Length {
        stride: u32,
    },
    /// Through a pointer to a variable. A store's values follow its pointer.
    LoadLocal(Box<[Part]>),
    StoreLocal(Box<[Part]>),
    Load {
        parts: Box<[Part]>,
        is_physical: bool,
    },
    Store {
        parts: Box<[Part]>,
        is_physical: bool,
    },
    /// A pointer, a value and a comparator.
    Atomic {
        atomic: Atomic,
        part: Part,
        is_physical: bool,
    },

    Image(ImageOp),
    Subgroup(SubgroupOp),
    Matrix(MatrixOp),
    Derivative(Axis, Difference, Precision),
    Demote,
    IsHelper,
    Fence(Fence),
    SubgroupBarrier,
    /// Stops the warp, for whatever runs the stage to act.
    Pause(Event),
    /// Takes the values to show, and then the pointers that the instruction goes through.
    Trace(Box<Watch>),

    Call(usize),
    Jump(BlockNumber),
    Branch(BlockNumber, BlockNumber),
    /// The default, and the cases in order of value.
    Switch(Scalar, BlockNumber, Box<[(u64, BlockNumber)]>),
    Return,
    Kill,
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Barrier,
    /// Takes the stream.
    EmitVertex,
    EndPrimitive,
    /// Takes the numbers of vertices and primitives, and 0.
    SetMeshOutputs,
    /// Takes the numbers of workgroups.
    EmitMeshTasks,
}

/// The kinds of memory that a fence can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemoryClass {
    Buffer,
    Image,
    Workgroup,
    /// The outputs of a tessellation control or a mesh shader.
    Output,
}

/// Releases an invocation's accesses so far, for the next barrier to order.
#[derive(Clone, Copy, Debug)]
pub struct Fence {
    /// By [`MemoryClass`].
    pub classes: [bool; 4],
    /// Whether its scope is wider than a subgroup.
    pub reaches_workgroup: bool,
}

pub use crate::ir::Site as Position;

/// An instruction that a tracer wants, and what it reads or writes through pointers.
#[derive(Clone, Debug)]
pub struct Watch {
    pub position: Position,
    pub pointers: usize,
    /// For each scalar, one of those pointers and an offset from it.
    pub places: Vec<(usize, u32)>,
    pub is_local: bool,
}

/// One scalar of what a pointer points to.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub offset: u32,
    /// In bytes where memory has a layout, and else 1.
    pub size: u8,
    pub domain: Domain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Load,
    Exchange,
    CompareExchange,
    /// With an operation whose order does not matter to what it leaves in memory.
    Update(Operation),
}

/// Each takes the image first.
#[derive(Clone, Copy, Debug)]
pub enum ImageOp {
    /// Then the sampler, four coordinates, a depth reference, three offsets, the level or the bias,
    /// the least level, and two gradients of three.
    Sample(Lookup),
    /// Then three coordinates, the level and the sample. Gives four channels of this width.
    Read {
        width: u8,
        is_attachment: bool,
    },
    /// The same operands, and then four channels of this width.
    Write {
        width: u8,
    },
    /// The same operands as for a read.
    Pointer,
    /// Then the level. Gives the width, the height and the depth or layers.
    Size,
    Levels,
}

/// Where a lookup's level of detail comes from.
#[derive(Clone, Copy, Debug)]
pub enum Detail {
    Implicit,
    Gradients,
    Stated,
}

#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    pub detail: Detail,
    /// Whether it gives the level of detail in place of texels.
    pub only_asks: bool,
    /// The channel to gather.
    pub gather: Option<u8>,
    pub compares: bool,
    /// Whether the device is known to filter as the interpreter does.
    pub is_accurate: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum SubgroupOp {
    Size,
    Lane,
    /// Hands on what was loaded from a built-in input that tells of the subgroup.
    BuiltIn {
        is_size: bool,
    },
    Elect,
    /// Gives 64 bits.
    Ballot,
    /// Takes a value, and the operand of the source.
    Shuffle(LaneChoice),
    /// Takes a value and the operation's identity.
    Reduce(Operation, Scan),
}

#[derive(Clone, Debug)]
pub enum MatrixOp {
    /// How many elements a lane holds.
    Length(MatrixType),
    /// From an index among the lane's own elements to one among all.
    Position(MatrixType),
    /// Takes a pointer and a stride, and gives a pointer to each line.
    Lines(Lines),
    /// Like [`Action::Load`] and [`Action::Store`], but once for a subgroup.
    Load {
        parts: Box<[Part]>,
        is_physical: bool,
    },
    Store {
        parts: Box<[Part]>,
        is_physical: bool,
    },
    /// Gives the matrix that the subgroup holds together.
    Gather(MatrixType),
    /// The same for a tracer, which must not make anything undefined.
    Show(MatrixType),
    /// Takes the elements of A, B and C.
    MultiplyAdd(Box<([MatrixType; 3], MatrixProduct)>),
}

impl MatrixOp {
    /// As [`super::Op::cost`] counts it. What a subgroup does once is shared among 16 lanes.
    pub(super) fn cost(&self, operands: usize) -> usize {
        match self {
            Self::Load { parts, .. } | Self::Store { parts, .. } => 2 * parts.len(),
            Self::MultiplyAdd(product) => {
                let [a, b, _] = product.0;
                operands + a.elements() * b.columns as usize
            }
            Self::Show(_) => 0,
            _ => 4 + operands,
        }
    }
}

/// The lane that a shuffle reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneChoice {
    First,
    Lane,
    /// A lane that all must agree on.
    Broadcast,
    Xor,
    Up,
    Down,
    Rotate {
        cluster: Option<u32>,
    },
    QuadLane,
    QuadSwap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    Whole,
    Inclusive,
    Exclusive,
    Cluster(u32),
    Quad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Y,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Fine,
    /// In the quad's first row or column.
    Coarse,
    /// In either, with the bits of a fine or a coarse one.
    Either {
        is_fine: bool,
    },
    /// Of an input, which lanes have whether or not they run.
    Slope,
}
