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
    #[serde(skip)]
    pub allowed_places: Vec<u64>,
}

impl Comparison {
    pub fn is_same(&self) -> bool {
        self.count == 0
    }

    pub(super) fn add(&mut self, output: &Output, leaf: &Leaf<'_, '_>, expected: u64, found: u64) {
        self.add_as(output, leaf, Relation::Became, || {
            [expected, found].map(|raw| leaf.scalar.show(raw))
        });
    }

    /// `show` gives the reference's value and the suspect's.
    pub(super) fn add_as(
        &mut self,
        output: &Output,
        leaf: &Leaf<'_, '_>,
        relation: Relation,
        show: impl FnOnce() -> [String; 2],
    ) {
        self.count += 1;
        self.places.push(position(output, leaf));
        if self.first.len() < LISTED_DIFFERENCES {
            let [reference, suspect] = show();
            self.first.push(Difference {
                place: output.item.place(leaf.path),
                reference,
                suspect,
                relation,
            });
        }
    }

    pub(super) fn allow(&mut self, output: &Output, leaf: &Leaf<'_, '_>) {
        self.excused += 1;
        self.allowed_places.push(position(output, leaf));
    }
}

const OFFSET_BITS: u32 = 40;

pub(super) fn position(output: &Output, leaf: &Leaf<'_, '_>) -> u64 {
    (output.resource as u64) << OFFSET_BITS | leaf.offset
}

/// The resource and the bit that one of a comparison's places stands for.
pub fn resource_and_bit(place: u64) -> (usize, u64) {
    ((place >> OFFSET_BITS) as usize, place % (1 << OFFSET_BITS))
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
    #[serde(skip)]
    relation: Relation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Became,
    /// The second value is all that the specification allows.
    MayBe,
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.relation == Relation::Became { "became" } else { "may be" };
        write!(formatter, "{}: {} {verb} {}", self.place, self.reference, self.suspect)
    }
}
