//! The state of lowering.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::modes::Modes;
use super::pointer::Pointer;
use super::refusal::{Refusal, Result, malformed, refuse};
use super::shape::Type;
use crate::interpreter::arithmetic::Precision;
use crate::interpreter::program::{Position, Program, Register, Registers, Target};
use crate::interpreter::tracer::Tracer;
use crate::interpreter::value::{SITE_LIMIT, Site, Value};
use crate::ir::{Globals, Id, IdMap, IdSet};
use crate::workload::Work;

/// The most registers and operands that lowering may list, which bounds its time and memory.
const SIZE_LIMIT: usize = 1 << 25;

pub struct Signature {
    pub number: usize,
    pub parameters: Vec<Parameter>,
    pub result: Registers,
}

pub struct Parameter {
    pub registers: Registers,
    /// What the arguments so far may lead to; `None` once that is unknown.
    pub roots: Option<Vec<Target>>,
}

/// A load, a store or an atomic, for a tracer.
pub enum Access {
    Value {
        pointer: Pointer,
        type_id: Id,
        stored: Registers,
    },
    /// A cooperative matrix. For each element, `places` has one of the `starts` and an offset.
    Lines {
        starts: Registers,
        places: Vec<(usize, u32)>,
        stored: Registers,
    },
}

/// What an id stands for.
#[derive(Clone)]
pub enum Lowered {
    Registers(Rc<[Register]>),
    /// Kept out of a register for as long as it can be.
    Pointer(Pointer),
    /// An OpUndef, which has no line. Each use of it is blamed instead.
    Undefined(Site),
}

pub struct Lowering<'a> {
    pub globals: &'a Globals,
    pub work: &'a Work,
    pub modes: Modes,
    pub program: Program,
    pub types: IdMap<Type>,
    pub values: IdMap<(Id, Lowered)>,
    /// Why a declaration could not be lowered, which matters only if it is used.
    pub failures: IdMap<Refusal>,
    pub signatures: IdMap<Signature>,
    /// What a pointer or an image may lead to, where that is known.
    pub roots: IdMap<Rc<[Target]>>,
    /// The value of each register that is a constant.
    pub known: Vec<Option<Value>>,
    pub exact_constants: FxHashMap<u64, Register>,
    /// The register that holds the same as a variable's, within the block.
    pub forwarded: FxHashMap<Register, Register>,
    /// The registers that already allow for RelaxedPrecision.
    pub relaxed: FxHashSet<Register>,
    /// The ids of the function that NonUniform applies to, directly or through a user.
    pub non_uniform: IdSet,
    /// What the block stores to through computed pointers.
    pub writes: Vec<Target>,
    pub site: Site,
    /// Of the instruction's float operations.
    pub precision: Precision,
    pub size: usize,
    pub tracer: Option<&'a dyn Tracer>,
    pub last_access: Option<Access>,
}

impl<'a> Lowering<'a> {
    pub fn new(globals: &'a Globals, work: &'a Work, modes: Modes, program: Program) -> Self {
        Self {
            globals,
            work,
            modes,
            program,
            types: IdMap::default(),
            values: IdMap::default(),
            failures: IdMap::default(),
            signatures: IdMap::default(),
            roots: IdMap::default(),
            known: Vec::new(),
            exact_constants: FxHashMap::default(),
            forwarded: FxHashMap::default(),
            relaxed: FxHashSet::default(),
            non_uniform: IdSet::default(),
            writes: Vec::new(),
            site: 0,
            precision: Precision::of(32),
            size: 0,
            tracer: None,
            last_access: None,
        }
    }

    pub fn spend(&mut self, size: usize) -> Result<()> {
        self.size = self.size.saturating_add(size);
        if self.size > SIZE_LIMIT || self.program.positions.len() >= SITE_LIMIT {
            return Err(refuse("room for a shader as large as this one"));
        }
        Ok(())
    }

    pub fn new_site(&mut self, position: Position) -> Site {
        self.program.positions.push(position);
        self.program.positions.len() as Site - 1
    }

    /// Lowers one instruction, and blames it for any refusal.
    pub fn at<T>(
        &mut self,
        position: Position,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.spend(1)?;
        self.site = self.new_site(position);
        lower(self).map_err(|it| Refusal { position: it.position.or(Some(position)), ..it })
    }

    pub fn missing(&self, id: Id) -> Refusal {
        let unknown = || malformed(format!("%{id} is not defined before it, or not as it is used"));
        self.failures.get(&id).cloned().unwrap_or_else(unknown)
    }
}
