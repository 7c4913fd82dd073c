//! Finds where the paths that a lane does not take would have stored.
//!
//! Without this, one invocation at a threshold would put whole buffers and images in doubt. The
//! lane is copied and run down each other path, up to where the paths meet. Its stores change no
//! bits, and only put their places in doubt.

use super::record::{Halt, Record};
use super::state::{Machine, Speculation};
use super::warp::Warp;
use crate::interpreter::program::BlockNumber;
use crate::interpreter::value::Value;

/// Speculation gives up after so many paths from one branch, or so much of the budget.
const PATH_LIMIT: usize = 16;
const COST_LIMIT: u64 = 1 << 18;

impl Machine<'_> {
    /// For a lane that has forked, and is about to go to `taken`. Returns whether every store of
    /// the other paths was placed.
    pub(super) fn speculate(
        &mut self,
        warp: &Warp,
        lane: usize,
        taken: BlockNumber,
        doubt: Value,
    ) -> bool {
        let program = self.setting.program;
        let others =
            program.blocks[warp.block as usize].successors.iter().filter(|&&it| it != taken);
        let paths = others.take(PATH_LIMIT + 1).map(|&block| (warp.lane_alone(lane), block));
        if let Some(speculation) = &mut self.speculation {
            speculation
                .paths
                .extend(paths.take((PATH_LIMIT + 1).saturating_sub(speculation.paths.len())));
            return true;
        }
        let clock = (self.spent, self.next_check);
        self.speculation =
            Some(Speculation { doubt, paths: paths.collect(), limit: self.spent + COST_LIMIT });
        self.next_check = self.spent + COST_LIMIT;
        // Nothing on those paths has happened, so none of it is recorded or traced.
        let spare = self.spare_record.take().unwrap_or_else(|| Record::new(program));
        let (record, tracer) = (std::mem::replace(&mut self.record, spare), self.tracer.take());
        let is_complete = self.run_paths();
        self.spare_record = Some(std::mem::replace(&mut self.record, record));
        (self.tracer, self.speculation) = (tracer, None);
        (self.spent, self.next_check) = (clock.0, clock.1.saturating_sub(self.spent - clock.0));
        is_complete
    }

    fn run_paths(&mut self) -> bool {
        for _ in 0..PATH_LIMIT {
            let Some((mut warp, block)) = self.speculation.as_mut().and_then(|it| it.paths.pop())
            else {
                return true;
            };
            let end = self.jump(&mut warp, block).and_then(|()| self.run(&mut warp));
            if !matches!(end, Ok(None) | Err(Halt::Done)) {
                return false;
            }
        }
        false
    }
}
