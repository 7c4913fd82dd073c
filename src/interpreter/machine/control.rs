//! Branches, calls and returns.
//!
//! Of the lanes that wait, those at the earliest block run first. Each construct comes before its
//! merge block, so lanes meet again as early as they can.
//!
//! A lane whose condition is not exact follows its nominal bits. Where the two paths meet, all that
//! either of them may have set loses its range.

use std::time::Instant;

use smallvec::SmallVec;

use super::record::{Halt, Outcomes, Reach};
use super::state::Machine;
use super::warp::{Fork, Frame, Mask, WARP_SIZE, Warp, lanes};
use crate::interpreter::program::{BlockNumber, Op};
use crate::interpreter::value::{Reason, Value};
use crate::workload::Scalar;

/// Decoding an operation costs about as much as running it in this many lanes.
const LEAST_LANES: u64 = 4;
/// How much is spent between looks at the clock.
const CHECK_INTERVAL: u64 = 1 << 20;

impl Machine<'_> {
    #[inline]
    fn enter(&mut self, warp: &mut Warp, number: BlockNumber, mask: Mask) -> Result<(), Halt> {
        let block = &self.setting.program.blocks[number as usize];
        (warp.block, warp.op, warp.active) = (number, block.ops.start, mask);
        self.record.reached[number as usize] = true;
        let count = u64::from(mask.count_ones());
        self.record.steps += u64::from(block.steps) * count;
        self.spent += u64::from(block.cost) * count.max(LEAST_LANES);
        self.record.most_spent = self.record.most_spent.max(self.spent);
        if warp.forked & mask != 0 {
            self.rejoin(warp, Some(number))?;
        }
        if self.spent >= self.next_check { self.check_limits(warp) } else { Ok(()) }
    }

    #[cold]
    fn check_limits(&mut self, warp: &Warp) -> Result<(), Halt> {
        let setting = self.setting;
        self.next_check = self.spent + CHECK_INTERVAL;
        if setting.config.cancel.is_cancelled() {
            Err(Halt::Cancelled)
        } else if setting.allowance.is_out_of_budget() {
            Err(Halt::OutOfMemory)
        } else if self.speculation.as_ref().is_some_and(|it| self.spent >= it.limit) {
            Err(Halt::OutOfSteps(warp.block))
        } else if self.spent > setting.config.step_budget.saturating_mul(WARP_SIZE as u64) {
            Err(Halt::OutOfSteps(self.longest_loop(warp)))
        } else if setting.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            Err(Halt::TimedOut(self.longest_loop(warp)))
        } else {
            Ok(())
        }
    }

    /// The innermost loop that has been running for half of all the time, or else the outermost.
    fn longest_loop(&self, warp: &Warp) -> BlockNumber {
        let program = self.setting.program;
        let mut loops = Vec::new();
        for current in warp.frames.iter().map(|frame| frame.block).chain([warp.block]) {
            let function = &program.functions[program.blocks[current as usize].function];
            // A loop's blocks lie between its header and the block that branches back to it.
            let later = program.blocks[current as usize..function.blocks.end].iter();
            let start = loops.len();
            loops.extend(later.flat_map(|block| &block.successors).filter(|&&to| to <= current));
            loops[start..].sort_unstable();
        }
        let is_long = |header: &&BlockNumber| self.entered[**header as usize] <= self.spent / 2;
        loops.iter().rfind(is_long).or(loops.first()).copied().unwrap_or(warp.block)
    }

    #[inline]
    fn wait(&mut self, warp: &mut Warp, block: BlockNumber, mask: Mask) {
        if block > warp.block {
            self.entered[block as usize] = self.spent;
        }
        let floor = warp.frames.last().map_or(0, |frame| frame.floor);
        match warp.waiting[floor..].binary_search_by(|(other, _)| block.cmp(other)) {
            Ok(at) => warp.waiting[floor + at].1 |= mask,
            Err(at) => warp.waiting.insert(floor + at, (block, mask)),
        }
    }

    /// Runs the lanes that are next, and returns from each call that has none left.
    fn go_on(&mut self, warp: &mut Warp) -> Result<(), Halt> {
        loop {
            let floor = warp.frames.last().map_or(0, |frame| frame.floor);
            if let Some(&(block, mask)) = warp.waiting[floor..].last() {
                warp.waiting.pop();
                return self.enter(warp, block, mask);
            }
            let frame = warp.frames.pop();
            warp.active = frame.map_or(0, |frame| frame.returned);
            match frame {
                Some(frame) if frame.returned != 0 => {
                    (warp.op, warp.block) = (frame.op, frame.block)
                }
                Some(_) => continue,
                None => {}
            }
            return Ok(());
        }
    }

    #[inline]
    pub(super) fn jump(&mut self, warp: &mut Warp, block: BlockNumber) -> Result<(), Halt> {
        let floor = warp.frames.last().map_or(0, |frame| frame.floor);
        if warp.waiting[floor..].last().is_some_and(|&(next, _)| next <= block) {
            self.wait(warp, block, warp.active);
            return self.go_on(warp);
        }
        if block > warp.block {
            self.entered[block as usize] = self.spent;
        }
        self.enter(warp, block, warp.active)
    }

    #[inline]
    pub(super) fn branch(
        &mut self,
        warp: &mut Warp,
        op: &Op,
        yes: BlockNumber,
        no: BlockNumber,
    ) -> Result<(), Halt> {
        let (mut taken, mut unsure) = (0, 0);
        for lane in lanes(warp.active) {
            let condition = warp.get(op.operands[0], lane);
            taken |= (condition.bits & 1) << lane;
            unsure |= u64::from(!condition.is_exact()) << lane;
        }
        if unsure != 0 && yes != no {
            self.fork(warp, op, unsure, |bits| if bits & 1 != 0 { yes } else { no });
        }
        if taken == 0 || taken == warp.active {
            return self.jump(warp, if taken == 0 { no } else { yes });
        }
        self.note_ways(warp, |_, lane| taken >> lane & 1);
        self.wait(warp, yes, taken);
        self.wait(warp, no, warp.active & !taken);
        self.go_on(warp)
    }

    pub(super) fn switch(
        &mut self,
        warp: &mut Warp,
        op: &Op,
        scalar: Scalar,
        default: BlockNumber,
        cases: &[(u64, BlockNumber)],
    ) -> Result<(), Halt> {
        let target = |bits: u64| {
            cases.binary_search_by_key(&bits, |case| case.0).map_or(default, |at| cases[at].1)
        };
        let (mut ways, mut unsure) = (SmallVec::<[(BlockNumber, Mask); 8]>::new(), 0);
        for lane in lanes(warp.active) {
            let selector = warp.get(op.operands[0], lane);
            let block = target(selector.bits);
            self.record.outcomes[warp.op - 1].get_or_insert(Outcomes {
                seen: 0,
                scalar,
                operands: [selector.bits; 2],
            });
            let is_sure = selector.is_exact()
                || cases.is_empty()
                || selector.bounds(scalar.bits, false).is_some_and(|[low, high]| {
                    high - low < 64 && (low..=high).all(|bits| target(bits as u64) == block)
                });
            unsure |= u64::from(!is_sure) << lane;
            match ways.iter_mut().find(|way| way.0 == block) {
                Some(way) => way.1 |= 1 << lane,
                None => ways.push((block, 1 << lane)),
            }
        }
        self.fork(warp, op, unsure, target);
        self.note_ways(warp, |warp, lane| warp.get(op.operands[0], lane).bits);
        for (block, mask) in ways {
            self.wait(warp, block, mask);
        }
        self.go_on(warp)
    }

    /// `target` gives the block that a condition's bits lead to.
    fn fork(
        &mut self,
        warp: &mut Warp,
        op: &Op,
        unsure: Mask,
        target: impl Fn(u64) -> BlockNumber,
    ) {
        let program = self.setting.program;
        for lane in lanes(unsure) {
            let condition = *warp.get(op.operands[0], lane);
            self.report(warp, lane, condition, Reach::Branch);
            let (block, depth) = (warp.block, warp.frames.len());
            let doubt = condition.spread(0).leaving(warp.ids[lane]);
            // A fork within another adds nothing to what is in doubt, but may add why.
            let fork = match warp.forks[lane] {
                Some(outer) if warp.forked >> lane & 1 != 0 => {
                    Fork { condition: *outer.condition.vaguest(&doubt), ..outer }
                }
                _ => Fork { block, rejoin: program.region(block).rejoin, depth, condition: doubt },
            };
            warp.forks[lane] = Some(fork);
            warp.forked |= 1 << lane;
            let region = program.region(fork.block);
            let is_smeared = |&object: &usize| self.memory.objects[object].smear.is_some();
            if region.decides_everything {
                self.doubt_everything(warp, lane, doubt);
            } else if region.objects.iter().all(is_smeared)
                || !self.speculate(warp, lane, target(condition.bits), doubt)
            {
                self.smear(warp, lane, &region.objects, doubt);
            }
        }
    }

    /// For the active lanes, on entering a block or on returning.
    #[cold]
    fn rejoin(&mut self, warp: &mut Warp, block: Option<BlockNumber>) -> Result<(), Halt> {
        for lane in lanes(warp.forked & warp.active) {
            let ends = |fork: &Fork| {
                fork.depth == warp.frames.len() && (block.is_none() || fork.rejoin == block)
            };
            let Some(fork) = warp.forks[lane].filter(ends) else { continue };
            if self.speculation.is_some() {
                return Err(Halt::Done);
            }
            for &register in &self.setting.program.region(fork.block).registers {
                warp.set(register, lane, warp.get(register, lane).depending_on(&fork.condition));
            }
            warp.forked &= !(1 << lane);
        }
        Ok(())
    }

    pub(super) fn call(&mut self, warp: &mut Warp, function: usize) -> Result<(), Halt> {
        warp.frames.push(Frame {
            op: warp.op,
            block: warp.block,
            floor: warp.waiting.len(),
            returned: 0,
        });
        self.enter(
            warp,
            self.setting.program.functions[function].blocks.start as BlockNumber,
            warp.active,
        )
    }

    pub(super) fn leave(&mut self, warp: &mut Warp) -> Result<(), Halt> {
        if warp.forked & warp.active != 0 {
            self.rejoin(warp, None)?;
        }
        if let Some(frame) = warp.frames.last_mut() {
            frame.returned |= warp.active;
        }
        self.go_on(warp)
    }

    pub(super) fn kill(&mut self, warp: &mut Warp) -> Result<(), Halt> {
        warp.killed |= warp.active;
        self.go_on(warp)
    }

    pub(super) fn unreachable(&mut self, warp: &mut Warp, op: &Op) -> Result<(), Halt> {
        let undefined = Value::because(0, Reason::Unreachable, op.site);
        for lane in lanes(warp.active) {
            self.report(warp, lane, undefined, Reach::Branch);
            self.doubt_everything(warp, lane, undefined);
        }
        self.kill(warp)
    }
}
