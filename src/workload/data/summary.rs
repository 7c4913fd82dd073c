//! What a buffer or an image holds, in a few lines.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Image, Item, Kind, Part, Repeat, Role, Scalar};

/// How many values of each member a summary shows.
const SHOWN_INTEGERS: usize = 8;
const SHOWN_FLOATS: usize = 4;
const BLOCK: u64 = 1024;

#[derive(Clone, Debug, Serialize)]
pub struct ItemSummary {
    pub name: String,
    #[serde(flatten)]
    pub role: Role,
    /// Such as `4096 bytes` or `64x64 R8G8B8A8_UNORM`.
    pub size: String,
    /// What the item is called when it is written to a folder.
    pub file: String,
    /// Equal for equal content.
    pub hash: String,
    pub members: Vec<MemberSummary>,
}

/// The scalars that differ only in their indices, such as `particles[].position[]`.
#[derive(Clone, Debug, Serialize)]
pub struct MemberSummary {
    pub name: String,
    #[serde(rename = "type")]
    pub scalar_type: String,
    pub count: u64,
    pub first: Vec<String>,
    /// The least and the greatest finite value.
    pub range: Option<[String; 2]>,
    pub not_finite: u64,
}

struct Tally {
    name: String,
    scalar: Scalar,
    count: u64,
    first: Vec<u64>,
    /// The least and the greatest finite value, each with its bits.
    least: (f64, u64),
    greatest: (f64, u64),
    not_finite: u64,
}

impl Tally {
    fn new(name: String, scalar: Scalar) -> Self {
        let (least, greatest) = ((f64::INFINITY, 0), (f64::NEG_INFINITY, 0));
        Self { name, scalar, count: 0, first: Vec::new(), least, greatest, not_finite: 0 }
    }

    /// Takes in the scalars that start at some bits. The commonest types each get a loop of their own.
    fn add(&mut self, bytes: &[u8], starts: impl Iterator<Item = u64>) {
        const SIGNED: Scalar = Scalar { kind: Kind::Signed, bits: 32 };
        match self.scalar {
            Scalar::FLOAT => self.add_as(Scalar::FLOAT, bytes, starts),
            SIGNED => self.add_as(SIGNED, bytes, starts),
            Scalar::WORD => self.add_as(Scalar::WORD, bytes, starts),
            other => self.add_as(other, bytes, starts),
        }
    }

    #[inline(always)]
    fn add_as(&mut self, scalar: Scalar, bytes: &[u8], starts: impl Iterator<Item = u64>) {
        let (mut least, mut greatest, mut not_finite) =
            (self.least, self.greatest, self.not_finite);
        for start in starts {
            let raw = scalar.load(bytes, start);
            let value = scalar.to_float(raw);
            if value >= least.0 && value <= greatest.0 {
                continue;
            }
            if !value.is_finite() {
                not_finite += 1;
                continue;
            }
            if value < least.0 {
                least = (value, raw);
            }
            if value > greatest.0 {
                greatest = (value, raw);
            }
        }
        (self.least, self.greatest, self.not_finite) = (least, greatest, not_finite);
    }

    fn summary(self) -> MemberSummary {
        let show = |raw| self.scalar.show(raw);
        let shown = if self.scalar.is_integer() { SHOWN_INTEGERS } else { SHOWN_FLOATS };
        let has_finite = self.count > self.not_finite;
        MemberSummary {
            scalar_type: self.scalar.to_string(),
            count: self.count,
            first: self.first.iter().copied().take(shown).map(show).collect(),
            range: if has_finite { Some([self.least.1, self.greatest.1].map(show)) } else { None },
            not_finite: self.not_finite,
            name: self.name,
        }
    }
}

impl Item {
    pub fn summary(&self) -> ItemSummary {
        let size = match &self.image {
            None => format!("{} bytes", self.bytes.len()),
            Some(Image { size: [width, height, 1], format, .. }) => {
                format!("{width}x{height} {format}")
            }
            Some(Image { size: [width, height, slices], format, .. }) => {
                format!("{width}x{height}x{slices} {format}")
            }
        };
        ItemSummary {
            name: self.name.clone(),
            role: self.role,
            size,
            file: self.file_name().display().to_string(),
            hash: blake3::hash(&self.bytes).to_hex()[..16].to_owned(),
            members: self.members(),
        }
    }

    fn members(&self) -> Vec<MemberSummary> {
        let (mut by_column, bytes) = (BTreeMap::<usize, Tally>::new(), &self.bytes[..]);
        self.shape.walk_repeats(bytes.len() as u64 * 8, &mut |Repeat { leaves, count, stride }| {
            // The first values are taken in their order, and the rest in blocks that stay in the cache.
            let firsts = count.min(SHOWN_INTEGERS as u64);
            let blocks = (firsts..count)
                .step_by(BLOCK as usize)
                .map(|start| start..count.min(start + BLOCK));
            for elements in (0..firsts).map(|element| element..element + 1).chain(blocks) {
                for leaf in leaves.iter().filter(|leaf| !leaf.is_address) {
                    let tally = by_column
                        .entry(leaf.column)
                        .or_insert_with(|| Tally::new(self.member_name(&leaf.path), leaf.scalar));
                    let starts = elements.clone().map(|element| leaf.offset + element * stride);
                    if tally.first.len() < SHOWN_INTEGERS {
                        tally
                            .first
                            .push(leaf.scalar.load(bytes, leaf.offset + elements.start * stride));
                    }
                    tally.count += elements.end - elements.start;
                    tally.add(bytes, starts);
                }
            }
        });
        by_column.into_values().map(Tally::summary).collect()
    }

    fn member_name(&self, path: &[Part<'_>]) -> String {
        let is_table = matches!(self.role, Role::Input(_) | Role::Output(_));
        let mut name = String::new();
        for step in path {
            match step {
                Part::Member(member, _) if name.is_empty() => name.push_str(member),
                Part::Member(member, _) => name.extend([".", member]),
                _ if self.image.is_some() || is_table && name.is_empty() => {}
                _ => name.push_str("[]"),
            }
        }
        if name.is_empty() && is_table {
            name.push_str("value");
        }
        name
    }
}
