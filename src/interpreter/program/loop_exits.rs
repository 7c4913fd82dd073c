//! Finds the blocks that lie within a loop but never go round it again, such as one before a `break`.
//!
//! A device may run such a block after the loop, for the invocations of all rounds together.

use super::Program;

impl Program {
    pub fn mark_loop_exits(&mut self) {
        for latch in 0..self.blocks.len() {
            let successors = self.blocks[latch].successors.iter().map(|&block| block as usize);
            let Some(header) = successors.min().filter(|&block| block <= latch) else { continue };
            // A loop's blocks lie between its header and the block that branches back to it.
            let mut goes_round = vec![false; latch + 1 - header];
            goes_round[latch - header] = true;
            let mut has_news = true;
            while std::mem::take(&mut has_news) {
                for block in (header..latch).rev() {
                    let mut successors = self.blocks[block].successors.iter();
                    let leads_on = successors.any(|&next| {
                        goes_round.get((next as usize).wrapping_sub(header)) == Some(&true)
                    });
                    has_news |= leads_on && !goes_round[block - header];
                    goes_round[block - header] |= leads_on;
                }
            }
            for (block, goes_round) in self.blocks[header..].iter_mut().zip(goes_round) {
                block.leaves_loop |= !goes_round;
            }
        }
    }
}
