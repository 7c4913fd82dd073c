//! How the outputs of two runs differ.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::host::wording::counted;
use crate::workload::{Item, Leaf, Part, Role};

/// How many differences a comparison keeps, and how many it displays.
const LISTED_DIFFERENCES: usize = 64;
const DISPLAYED_DIFFERENCES: usize = 4;

/// A buffer's member, or an image. It has no names, which a pass may strip, and no indices.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct OutputId {
    #[serde(flatten)]
    role: Role,
    /// The position of the member in each structure on the way.
    members: Vec<u32>,
}

impl OutputId {
    fn of(item: &Item, leaf: &Leaf<'_, '_>) -> Self {
        let role = match item.role {
            Role::Descriptor { set, binding, .. } => {
                Role::Descriptor { set, binding, element: None }
            }
            other => other,
        };
        let members = leaf.path.iter().filter_map(|part| match part {
            Part::Member(_, position) if item.image.is_none() => Some(*position),
            _ => None,
        });
        Self { role, members: members.collect() }
    }
}

impl fmt::Display for OutputId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.role)?;
        self.members.iter().try_for_each(|position| write!(formatter, " member {position}"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// How many scalars differ.
    pub count: usize,
    /// How many more differ where the reference does not determine them.
    pub excused: usize,
    pub first: Vec<Difference>,
    /// Where the counted differences are.
    #[serde(skip)]
    pub outputs: BTreeSet<OutputId>,
}

impl Comparison {
    pub fn is_same(&self) -> bool {
        self.count == 0
    }

    pub(super) fn add(&mut self, item: &Item, leaf: &Leaf<'_, '_>, expected: u64, found: u64) {
        self.count += 1;
        self.outputs.insert(OutputId::of(item, leaf));
        if self.first.len() < LISTED_DIFFERENCES {
            self.first.push(Difference {
                place: item.place(leaf.path),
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::{Member, Scalar, Shape};

    /// The identity of each word of a block with two arrays of two.
    fn identities(names: [&str; 2], element: u32) -> Vec<OutputId> {
        let array = Shape::array(Shape::scalar(Scalar::WORD), Some(2), 32);
        let member = |(name, offset): (&str, u64)| Member {
            name: name.into(),
            offset,
            shape: array.clone(),
        };
        let item = Item {
            name: names.concat(),
            role: Role::Descriptor { set: 0, binding: 3, element: Some(element) },
            image: None,
            shape: Shape::structure(names.into_iter().zip([0, 64]).map(member).collect()),
            bytes: vec![0; 16].into(),
        };
        let mut identities = Vec::new();
        item.walk(|leaf| identities.push(OutputId::of(&item, &leaf)));
        identities
    }

    #[test]
    fn an_output_is_known_by_its_member_but_not_by_names_or_indices() {
        let named = identities(["age", "mass"], 0);
        assert_eq!(named, identities(["0", "1"], 5));
        assert!(named[0] == named[1] && named[1] != named[2]);
        assert_eq!(named[3].to_string(), "set 0 binding 3 member 1");
        let saved = serde_json::to_string(&named).unwrap();
        assert_eq!(serde_json::from_str::<Vec<OutputId>>(&saved).unwrap(), named);
    }
}
