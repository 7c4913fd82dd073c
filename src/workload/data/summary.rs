//! What a buffer or an image holds, in a few lines.

use serde::Serialize;

use super::{Image, Item, Part, Role, Scalar};

/// How many values of each member a summary shows.
const SHOWN_INTEGERS: usize = 8;
const SHOWN_FLOATS: usize = 4;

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
    scalar: Scalar,
    count: u64,
    first: Vec<u64>,
    range: Option<[u64; 2]>,
    not_finite: u64,
}

impl Tally {
    fn add(&mut self, raw: u64) {
        let value = |raw| self.scalar.to_float(raw);
        self.count += 1;
        if self.first.len() < if self.scalar.is_integer() { SHOWN_INTEGERS } else { SHOWN_FLOATS } {
            self.first.push(raw);
        }
        if !value(raw).is_finite() {
            self.not_finite += 1;
            return;
        }
        let [least, greatest] = self.range.get_or_insert([raw; 2]);
        if value(raw) < value(*least) {
            *least = raw;
        } else if value(raw) > value(*greatest) {
            *greatest = raw;
        }
    }

    fn summary(self, name: String) -> MemberSummary {
        let show = |raw| self.scalar.show(raw);
        MemberSummary {
            name,
            scalar_type: self.scalar.to_string(),
            count: self.count,
            first: self.first.iter().copied().map(show).collect(),
            range: self.range.map(|range| range.map(show)),
            not_finite: self.not_finite,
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
        let mut positions = rustc_hash::FxHashMap::default();
        let mut tallies: Vec<(String, Tally)> = Vec::new();
        let mut name = String::new();
        let is_table = matches!(self.role, Role::Input(_) | Role::Output(_));
        self.walk(|leaf| {
            name.clear();
            for step in leaf.path {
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
            let position = positions.get(&name).copied().unwrap_or_else(|| {
                let scalar = leaf.scalar;
                let tally = Tally { scalar, count: 0, first: vec![], range: None, not_finite: 0 };
                positions.insert(name.clone(), tallies.len());
                tallies.push((name.clone(), tally));
                tallies.len() - 1
            });
            tallies[position].1.add(leaf.load(&self.bytes));
        });
        tallies.into_iter().map(|(name, tally)| tally.summary(name)).collect()
    }
}
