//! An entry point, lowered to operations on scalar registers.
//!
//! A composite is a list of registers, so building and taking one apart costs nothing. Vulkan
//! forbids recursion, so every function has registers of its own and there is no stack.
//!
//! These are only the data types. `lower` builds them, and `machine` runs them.

mod action;
mod allocate;
mod cooperative;
mod loop_exits;
mod matrix_product;
mod region;

use std::ops::Range;
use std::sync::OnceLock;

use smallvec::SmallVec;

pub use action::{
    Action, Atomic, Axis, BlockNumber, Detail, Difference, Event, Fence, ImageOp, LaneChoice,
    Lookup, MatrixOp, MemoryClass, Part, Position, Scan, SubgroupOp, Watch,
};
pub use cooperative::{Lines, MatrixType};
pub use matrix_product::{Integers, MatrixProduct};

use super::arithmetic::Operation;
use super::value::{Domain, Site, Value};
use crate::ir::Id;
use crate::ir::spirv::StorageClass;

pub type Register = u32;
pub type Registers = SmallVec<[Register; 4]>;

#[derive(Clone, Debug)]
pub struct Op {
    pub action: Action,
    pub results: Registers,
    pub operands: Registers,
    pub site: Site,
}

impl Op {
    /// Roughly its time, with an integer operation as 1, so that a budget lasts about as long
    /// whatever a shader does.
    pub fn cost(&self) -> usize {
        match &self.action {
            Action::Copy | Action::Read => self.results.len(),
            Action::Compute(operation) | Action::Compare(operation, _) => {
                if matches!(operation, Operation::Integer(..)) { 1 } else { 8 }
            }
            Action::LoadLocal(parts) | Action::StoreLocal(parts) => 4 * parts.len(),
            Action::Load { parts, .. } | Action::Store { parts, .. } => 16 * parts.len(),
            Action::Image(ImageOp::Sample(_)) => 256,
            Action::Image(_) | Action::Atomic { .. } => 64,
            Action::Matrix(matrix_op) => matrix_op.cost(self.operands.len()),
            Action::Trace(_) => 0,
            Action::Jump(_) | Action::Branch(..) | Action::Return => 1,
            _ => 4,
        }
    }
}

/// A pointer names a local variable, a memory object or a descriptor slot, and a place in it.
/// For a buffer this is also its device address, and 0 is null.
pub fn pointer(target: usize, offset: u32) -> u64 {
    (target as u64 + 1) << 32 | u64::from(offset)
}

pub fn pointer_parts(pointer: u64) -> (usize, u32) {
    (((pointer >> 32) as usize).wrapping_sub(1), pointer as u32)
}

/// What a store through a computed pointer may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Variable(usize),
    Object(usize),
    AnyVariable,
    /// Any that a workgroup shares.
    AnyShared,
    /// Any resource that a shader can write.
    AnyResource,
    /// Any that a device address leads to.
    AnyPointee,
}

/// A function's blocks lie together, each construct before its merge block.
#[derive(Debug, Default)]
pub struct Block {
    pub label: Id,
    pub site: Site,
    pub ops: Range<usize>,
    /// How many SPIR-V instructions it has.
    pub steps: u32,
    /// What running it takes from the budget, for each invocation.
    pub cost: u32,
    pub function: usize,
    pub successors: SmallVec<[BlockNumber; 2]>,
    pub writes: Vec<Target>,
    /// Whether it lies within a loop, but only on the way out of it.
    pub leaves_loop: bool,
    region: OnceLock<Region>,
}

/// What depends on the way that a branch goes.
#[derive(Debug, Default)]
pub struct Region {
    /// `None` if the paths meet only by leaving the function.
    pub rejoin: Option<BlockNumber>,
    pub registers: Vec<Register>,
    pub objects: Vec<usize>,
    /// Whether it may end the invocation, discard it or emit something, so that all depends on it.
    pub decides_everything: bool,
}

#[derive(Debug, Default)]
pub struct Function {
    pub blocks: Range<usize>,
    post_dominators: OnceLock<Vec<Option<usize>>>,
}

/// A variable that each invocation has for itself, in consecutive registers.
#[derive(Clone, Debug)]
pub struct Variable {
    pub id: Id,
    pub registers: Range<Register>,
    pub site: Site,
    pub is_global: bool,
}

/// Memory that a workgroup shares. Its object comes after those of the resources.
#[derive(Clone, Debug)]
pub struct Shared {
    /// Of the first variable, if several overlay one another.
    pub id: Id,
    /// In bytes if it has a layout, and else in scalars.
    pub size: u32,
    pub has_layout: bool,
    pub class: MemoryClass,
    pub initial: Value,
}

#[derive(Clone, Copy, Debug)]
pub enum Home {
    Variable(usize),
    Object(usize),
}

/// A variable through which the stage takes or gives values.
#[derive(Clone, Debug)]
pub struct Port {
    pub id: Id,
    pub class: StorageClass,
    pub home: Home,
    pub site: Site,
    /// Of each scalar.
    pub domains: Vec<Domain>,
    /// The scalars of the members that are decorated Flat.
    pub flat: Vec<Range<usize>>,
    /// The scalars that have RelaxedPrecision.
    pub relaxed: Vec<Range<usize>>,
    /// Whether the code names it.
    pub is_used: bool,
    /// The number of scalars in an element if it is an array, and else in the whole.
    pub element: usize,
}

/// What the module's code does anywhere.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub has_barriers: bool,
    pub has_atomics: bool,
    /// The first operation that works across a subgroup, or asks about one.
    pub subgroup_site: Option<Site>,
    /// Whether it can tell how large a subgroup is said to be from how many invocations that has.
    pub sees_stated_size: bool,
    /// Whether it has operations across a subgroup, and does not ask for maximal reconvergence.
    pub may_stay_diverged: bool,
    /// Whether it computes a descriptor's index that must be the same in every invocation.
    pub has_uniform_indices: bool,
    /// The first that handles single elements of a cooperative matrix, or asks for their number.
    pub matrix_element_site: Option<Site>,
    /// Whether atomics may order its other accesses, to resources and to shared memory.
    pub fences_resources: bool,
    pub fences_shared: bool,
    /// Whether a workgroup's invocations form quads two by two.
    pub has_square_quads: bool,
    /// Whether a descriptor's index without `NonUniform` may differ between subgroups.
    pub indexes_by_subgroup: bool,
}

#[derive(Debug, Default)]
pub struct Program {
    pub entry: Id,
    pub ops: Vec<Op>,
    pub blocks: Vec<Block>,
    /// The first sets the global variables and calls the entry point.
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub constants: Vec<(Register, Value)>,
    pub register_count: usize,
    /// The registers from here on are used within one block only.
    first_temporary: Register,
    pub resource_count: usize,
    /// The objects of [`Target::AnyResource`] and of [`Target::AnyPointee`].
    pub writable: Vec<usize>,
    pub pointees: Vec<usize>,
    pub shared: Vec<Shared>,
    pub ports: Vec<Port>,
    /// By site.
    pub positions: Vec<Position>,
    /// The size of the smallest scalar that it reads from or writes to a buffer.
    pub granule: u8,
    pub traits: Traits,
    /// Whether the sign of a zero counts, for 16, 32 and 64 bits.
    pub keeps_signs: [bool; 3],
}

impl Program {
    pub fn objects_of(&self, target: Target) -> Vec<usize> {
        match target {
            Target::Variable(_) | Target::AnyVariable => Vec::new(),
            Target::Object(object) => vec![object],
            Target::AnyShared => (self.resource_count..).take(self.shared.len()).collect(),
            Target::AnyResource => self.writable.clone(),
            Target::AnyPointee => self.pointees.clone(),
        }
    }
}
