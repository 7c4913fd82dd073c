//! One buffer or image of a run, with what it holds before or after.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Image, Leaf, Picture, Scalar, Shape, Step, View};
use crate::host::files::{self, FileError};

/// How many values of each member a summary shows.
const SHOWN_INTEGERS: usize = 8;
const SHOWN_FLOATS: usize = 4;

/// How the shader reaches an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Role {
    Descriptor {
        set: u32,
        binding: u32,
        /// `None` unless the binding is an array.
        element: Option<u32>,
    },
    PushConstants,
    /// Through a device address.
    Pointee {
        number: u32,
    },
    Color {
        location: u32,
    },
    Depth,
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Descriptor { set, binding, element } => {
                write!(formatter, "set {set} binding {binding}")?;
                element.map_or(Ok(()), |element| write!(formatter, " element {element}"))
            }
            Self::PushConstants => write!(formatter, "push constants"),
            Self::Pointee { number } => write!(formatter, "pointee {number}"),
            Self::Color { location } => write!(formatter, "location {location}"),
            Self::Depth => write!(formatter, "depth"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Item {
    /// The module's own text: escape it before it reaches a terminal.
    pub name: String,
    pub role: Role,
    pub(in crate::gpu) image: Option<Image>,
    pub(in crate::gpu) shape: Arc<Shape>,
    pub(in crate::gpu) bytes: Arc<Vec<u8>>,
}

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
    /// Visits every scalar but device addresses, which differ from run to run.
    pub(in crate::gpu) fn walk<'a>(&'a self, mut visit: impl FnMut(Leaf<'a, '_>)) {
        self.shape.walk(0, self.bytes.len() as u64 * 8, &mut |leaf| {
            if leaf.pointer.is_none() {
                visit(leaf);
            }
        });
    }

    /// Such as `particles.items[3].position[1]`, or `color(12, 40).g` for a texel.
    pub(in crate::gpu) fn place(&self, path: &[Step<'_>]) -> String {
        let (Some(image), Some(channel)) = (&self.image, path.last()) else {
            return path.iter().fold(self.name.clone(), |place, step| format!("{place}{step}"));
        };
        let ([x, y, z], _) = Image::locate(path);
        match image.size {
            [_, 1, 1] => format!("{}({x}){channel}", self.name),
            [_, _, 1] => format!("{}({x}, {y}){channel}", self.name),
            _ => format!("{}({x}, {y}, {z}){channel}", self.name),
        }
    }

    pub(in crate::gpu) fn pictured(&self) -> Option<&Image> {
        self.image.as_ref().filter(|image| image.view != View::Buffer)
    }

    /// `None` for a buffer.
    pub fn picture(&self) -> Option<Picture> {
        self.pictured().map(|image| image.picture(&self.bytes))
    }

    /// Made from the role alone, so that a module's names never reach a path.
    fn file_name(&self) -> PathBuf {
        let extension = if self.pictured().is_some() { "png" } else { "bin" };
        format!("{}.{extension}", self.role.to_string().replace(' ', "-")).into()
    }

    /// A buffer becomes a `.bin`. An image becomes a `.png`, with its exact texels in a `.raw`.
    pub(in crate::gpu) fn write(&self, folder: &Path) -> Result<(), FileError> {
        let path = folder.join(self.file_name());
        let Some(picture) = self.picture() else {
            return files::write_atomically(&path, &self.bytes);
        };
        let png = picture.to_png().map_err(io::Error::other);
        files::write_atomically(&path, &png.map_err(files::failed_to("encode", &path))?)?;
        files::write_atomically(&path.with_extension("raw"), &self.bytes)
    }

    pub fn summary(&self) -> ItemSummary {
        let size = match &self.image {
            None => format!("{} bytes", self.bytes.len()),
            Some(Image { size: [width, height, 1], format, .. }) => {
                format!("{width}x{height} {:?}", format.vulkan())
            }
            Some(Image { size: [width, height, slices], format, .. }) => {
                format!("{width}x{height}x{slices} {:?}", format.vulkan())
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
        self.walk(|leaf| {
            name.clear();
            for step in leaf.path {
                match step {
                    Step::Member(member) if name.is_empty() => name.push_str(member),
                    Step::Member(member) => name.extend([".", member]),
                    _ if self.image.is_some() => {}
                    _ => name.push_str("[]"),
                }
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
