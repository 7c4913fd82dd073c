//! Which lane holds which element of a cooperative matrix.
//!
//! Each device has its own way, and a portable shader gives the same results with any. To see whether
//! it does, a shader that handles single elements is run with two ways that have nothing in common.

use crate::interpreter::program::MatrixType;

/// A prime above the number of elements in any matrix, so that multiplying by it permutes them.
const SHUFFLING_PRIME: usize = 1_048_583;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    /// The elements are dealt out to the lanes in turn, row after row.
    Dealt,
    /// Two lanes hold each element, as on some devices, and each type has an order of its own.
    Shuffled,
}

impl Distribution {
    /// How many of a subgroup's lanes hold different elements.
    fn holders(self, lanes: usize) -> usize {
        match self {
            Self::Dealt => lanes,
            Self::Shuffled => lanes.div_ceil(2),
        }
    }

    /// How many elements each of so many lanes holds.
    pub(super) fn length(self, matrix: MatrixType, lanes: usize) -> usize {
        matrix.elements().div_ceil(self.holders(lanes))
    }

    /// Where in the matrix an element of a lane is. `rank` counts the lanes of its subgroup.
    pub(super) fn position(
        self,
        matrix: MatrixType,
        lanes: usize,
        rank: usize,
        index: usize,
    ) -> usize {
        let number = match self {
            Self::Dealt => index * lanes + rank,
            Self::Shuffled => {
                let start = 1 + matrix.usage as usize + 3 * usize::from(matrix.width / 8);
                (rank / 2 * self.length(matrix, lanes) + index) * SHUFFLING_PRIME + start
            }
        };
        number % matrix.elements()
    }

    /// For each element, the rank of a lane that holds it.
    pub(super) fn ranks(self, matrix: MatrixType, lanes: usize) -> Vec<usize> {
        let mut ranks = vec![0; matrix.elements()];
        for rank in 0..lanes {
            for index in 0..self.length(matrix, lanes) {
                ranks[self.position(matrix, lanes, rank, index)] = rank;
            }
        }
        ranks
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::ir::spirv::CooperativeMatrixUse;

    #[test]
    fn some_lane_holds_each_element() {
        for distribution in [Distribution::Dealt, Distribution::Shuffled] {
            for (rows, columns, lanes) in
                [(16, 16, 32), (8, 8, 64), (4, 4, 64), (3, 7, 4), (2, 2, 1)]
            {
                let usage = CooperativeMatrixUse::MatrixBKHR;
                let matrix = MatrixType { rows, columns, usage, width: 16 };
                let mut held = BTreeSet::new();
                for rank in 0..lanes {
                    let indices = 0..distribution.length(matrix, lanes);
                    held.extend(
                        indices.map(|index| distribution.position(matrix, lanes, rank, index)),
                    );
                }
                assert!(held.into_iter().eq(0..matrix.elements()), "{distribution:?} {matrix:?}");
            }
        }
    }
}
