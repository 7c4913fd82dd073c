//! Up to 64 invocations that run in lock step, so that an operation is decoded once for them all.

use crate::interpreter::memory::Loads;
use crate::interpreter::program::{BlockNumber, Program, Register};
use crate::interpreter::value::Value;

pub const WARP_SIZE: usize = 64;

/// A bit for each lane.
pub type Mask = u64;

#[inline]
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A call that has not returned.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// Where the caller goes on.
    pub op: usize,
    pub block: BlockNumber,
    /// How many entries of `waiting` belong to the callers.
    pub floor: usize,
    pub returned: Mask,
}

/// A branch that a lane might have taken the other way, until its paths meet.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    pub block: BlockNumber,
    pub rejoin: Option<BlockNumber>,
    pub depth: usize,
    pub condition: Value,
}

pub struct Warp {
    /// Each register's lanes lie together.
    pub(super) registers: Vec<Value>,
    pub(super) width: usize,
    pub(super) op: usize,
    pub(super) block: BlockNumber,
    pub active: Mask,
    /// The lanes that hold an invocation, and those of them that only serve their quad.
    pub launched: Mask,
    pub helpers: Mask,
    /// The lanes that were killed.
    pub killed: Mask,
    pub(super) frames: Vec<Frame>,
    /// Lanes that wait at a block; for each frame, the earliest block comes last.
    pub(super) waiting: Vec<(BlockNumber, Mask)>,
    pub(super) forked: Mask,
    pub(super) forks: Vec<Option<Fork>>,
    /// What leaves it in doubt whether a lane gives any output at all.
    pub fates: Vec<Value>,
    /// Each lane as a report names it.
    pub ids: Vec<[u32; 3]>,
    /// The workgroup and the first lane's place in it; without a place, each lane is a workgroup.
    pub group: u32,
    pub first_invocation: Option<u16>,
    pub(super) subgroup_epoch: u32,
    /// By lane; see `reconvergence`.
    pub(super) paths: Vec<u64>,
    /// Laid out like `registers`: the loads that each value is computed from. It is empty unless
    /// loads are followed.
    pub(super) sources: Vec<Loads>,
    pub(super) loads_run: u32,
}

impl Warp {
    pub fn new(program: &Program, width: usize) -> Self {
        let mut registers = vec![Value::ZERO; program.register_count * width];
        for &(register, value) in &program.constants {
            registers[register as usize * width..][..width].fill(value);
        }
        Self {
            registers,
            width,
            op: 0,
            block: 0,
            active: 0,
            launched: 0,
            helpers: 0,
            killed: 0,
            frames: Vec::new(),
            waiting: Vec::new(),
            forked: 0,
            forks: vec![None; width],
            fates: vec![Value::ZERO; width],
            ids: vec![[0; 3]; width],
            group: 0,
            first_invocation: None,
            subgroup_epoch: 0,
            paths: vec![0; width],
            sources: Vec::new(),
            loads_run: 0,
        }
    }

    /// Puts the first so many lanes at the start of the program.
    pub fn start(&mut self, count: usize, group: u32, first_invocation: Option<u16>) {
        self.launched = u64::MAX >> (WARP_SIZE - count);
        (self.op, self.block, self.active) = (0, 0, self.launched);
        (self.helpers, self.killed, self.forked) = (0, 0, 0);
        self.sources.clear();
        self.loads_run = 0;
        self.frames.clear();
        self.waiting.clear();
        self.fates.fill(Value::ZERO);
        (self.group, self.first_invocation) = (group, first_invocation);
        self.subgroup_epoch = 0;
    }

    /// A copy of one lane, as a warp of its own.
    pub(super) fn lane_alone(&self, lane: usize) -> Self {
        let alone = |frame: &Frame| Frame { floor: 0, returned: 0, ..*frame };
        Self {
            registers: self.registers.iter().skip(lane).step_by(self.width).copied().collect(),
            width: 1,
            active: 1,
            launched: 1,
            helpers: self.helpers >> lane & 1,
            killed: 0,
            frames: self.frames.iter().map(alone).collect(),
            waiting: Vec::new(),
            forked: self.forked >> lane & 1,
            forks: vec![self.forks[lane]],
            fates: vec![self.fates[lane]],
            ids: vec![self.ids[lane]],
            paths: vec![0],
            group: self.place_of(lane).0,
            first_invocation: self.first_invocation.map(|first| first + lane as u16),
            sources: Vec::new(),
            ..*self
        }
    }

    /// The condition of the fork that a lane is in.
    #[inline]
    pub(super) fn fork_of(&self, lane: usize) -> Option<&Value> {
        let fork = (self.forked >> lane & 1 != 0).then(|| self.forks[lane].as_ref())?;
        fork.map(|fork| &fork.condition)
    }

    #[inline]
    pub fn get(&self, register: Register, lane: usize) -> &Value {
        &self.registers[register as usize * self.width + lane]
    }

    #[inline]
    pub fn set(&mut self, register: Register, lane: usize, value: Value) {
        self.registers[register as usize * self.width + lane] = value;
    }

    /// Whether so many lanes are active that copying them all at once pays, and no others.
    #[inline]
    pub(super) fn is_whole(&self) -> bool {
        self.width >= 8 && self.active == u64::MAX >> (WARP_SIZE - self.width)
    }

    /// The active lanes whose stores count.
    pub(super) fn effective(&self) -> Mask {
        self.active & !self.helpers
    }

    /// What leaves it open which of some lanes run the current operation.
    pub fn doubt_among(&self, mask: Mask) -> Option<Value> {
        let forks = lanes(self.forked & mask).filter_map(|lane| self.forks[lane]);
        let fates = lanes(self.launched & mask).map(|lane| self.fates[lane]);
        forks.map(|fork| fork.condition).chain(fates).find(|doubt| !doubt.is_exact())
    }

    /// A lane's workgroup, and its place in that.
    #[inline]
    pub(super) fn place_of(&self, lane: usize) -> (u32, u16) {
        match self.first_invocation {
            Some(first) => (self.group, first + lane as u16),
            None => (self.group.wrapping_add(lane as u32), 0),
        }
    }
}

/// The aligned run of `size` lanes that a lane is in.
pub fn around(lane: usize, size: usize) -> Mask {
    u64::MAX >> (WARP_SIZE - size) << (lane & !(size - 1))
}
