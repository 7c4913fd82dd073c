//! How the outputs of two runs differ.

use std::fmt;

use serde::Serialize;

use crate::host::wording::counted;
use crate::workload::{Leaf, Output};

/// How many differences a comparison keeps, and how many it displays.
const LISTED_DIFFERENCES: usize = 64;
const DISPLAYED_DIFFERENCES: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// How many scalars differ.
    pub count: usize,
    /// How many more differ where the reference does not determine them.
    pub excused: usize,
    pub first: Vec<Difference>,
    /// Where the counted differences are, in a way that holds for any variant's run.
    #[serde(skip)]
    pub places: Vec<u64>,
}

impl Comparison {
    pub fn is_same(&self) -> bool {
        self.count == 0
    }

    pub(super) fn add(&mut self, output: &Output, leaf: &Leaf<'_, '_>, expected: u64, found: u64) {
        self.count += 1;
        self.places.push((output.resource as u64) << 40 | leaf.offset);
        if self.first.len() < LISTED_DIFFERENCES {
            self.first.push(Difference {
                place: output.item.place(leaf.path),
                reference: leaf.scalar.show(expected),
                suspect: leaf.scalar.show(found),
            });
        }
    }
}

/// The count, and a line for each of the first few.
impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", counted(self.count, "differing value"))?;
        let mut first = self.first.iter().take(DISPLAYED_DIFFERENCES);
        first.try_for_each(|difference| write!(formatter, "\n{difference}"))
    }
}

/// The place holds the module's own names: escape it before it reaches a terminal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub place: String,
    pub reference: String,
    pub suspect: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {} became {}", self.place, self.reference, self.suspect)
    }
}
