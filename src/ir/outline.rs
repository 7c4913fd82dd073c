//! A function's structured control flow, by positions in its code.

use std::ops::Range;

use super::{Flow, Function};

struct BlockOutline {
    /// The block's label.
    start: usize,
    depth: u32,
    /// The header of the innermost loop that holds it. A header is in its own loop.
    inner_loop: Option<usize>,
    /// The same, but a header lies outside its loop.
    outer_loop: Option<usize>,
}

pub struct Outline {
    blocks: Vec<BlockOutline>,
    /// What lies between each header and its merge block, by rising start.
    pub constructs: Vec<Range<usize>>,
    end: usize,
}

impl Outline {
    pub fn of(function: &Function) -> Self {
        let (flow, offset) = (Flow::of(function.body()), function.signature().len());
        let (nesting, end) = (flow.nesting(), offset + function.body().len());
        let mut blocks: Vec<BlockOutline> = Vec::with_capacity(flow.blocks.len());
        for (index, block) in flow.blocks.iter().enumerate() {
            let nesting = nesting[index].unwrap_or_default();
            // In a valid module a header comes before its construct.
            let outer_loop = nesting.breakable.and_then(|header| blocks.get(header)?.inner_loop);
            blocks.push(BlockOutline {
                start: offset + block.code.start,
                depth: nesting.depth,
                inner_loop: block.continue_target.map(|_| index).or(outer_loop),
                outer_loop,
            });
        }
        let (mut constructs, mut open) = (Vec::<Range<usize>>::new(), Vec::<(usize, u32)>::new());
        for (header, block) in blocks.iter().zip(&blocks[blocks.len().min(1)..]) {
            while let Some((construct, _)) = open.pop_if(|it| it.1 >= block.depth) {
                constructs[construct].end = block.start;
            }
            if block.depth > header.depth {
                open.push((constructs.len(), header.depth));
                constructs.push(block.start..end);
            }
        }
        Self { blocks, constructs, end }
    }

    fn block_at(&self, position: usize) -> Option<&BlockOutline> {
        let passed = self.blocks.partition_point(|block| block.start <= position);
        if position < self.end { self.blocks[..passed].last() } else { None }
    }

    /// How many constructs hold an instruction.
    pub fn depth(&self, position: usize) -> u32 {
        self.block_at(position).map_or(0, |block| block.depth)
    }

    /// The label of the block that holds an instruction.
    pub fn label(&self, position: usize) -> Option<usize> {
        self.block_at(position).map(|block| block.start)
    }

    /// The labels of the loops that hold an instruction, outermost first.
    pub fn loops(&self, position: usize) -> Vec<usize> {
        let innermost = self.block_at(position).and_then(|block| block.inner_loop);
        let headers = std::iter::successors(innermost, |&header| self.blocks[header].outer_loop);
        let mut labels: Vec<_> = headers.map(|header| self.blocks[header].start).collect();
        labels.reverse();
        labels
    }
}
