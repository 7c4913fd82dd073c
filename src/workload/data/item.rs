//! One buffer or image of a run, with what it holds before or after.

use std::fmt;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Attribute, Image, Leaf, Part, Picture, Shape, View};
use crate::host::files::{self, FileError};

/// What a shader takes from a descriptor heap is bound in this set, one binding for each kind.
pub const HEAP_SET: u32 = u32::MAX;

/// How the shader reaches an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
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
    Input(Attribute),
    Output(Attribute),
}

impl Role {
    /// Files are named by role alone, so that a module's names never reach a path.
    pub fn file_name(self, extension: &str) -> PathBuf {
        format!("{}.{extension}", self.to_string().replace(' ', "-")).into()
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Descriptor { set, binding, element } => {
                match *set {
                    HEAP_SET => write!(formatter, "heap kind {binding}"),
                    _ => write!(formatter, "set {set} binding {binding}"),
                }?;
                element.map_or(Ok(()), |element| write!(formatter, " element {element}"))
            }
            Self::PushConstants => write!(formatter, "push constants"),
            Self::Pointee { number } => write!(formatter, "pointee {number}"),
            Self::Color { location } => write!(formatter, "location {location}"),
            Self::Depth => write!(formatter, "depth"),
            Self::Input(attribute) => write!(formatter, "input {attribute}"),
            Self::Output(attribute) => write!(formatter, "output {attribute}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Item {
    /// The module's own text: escape it before it reaches a terminal.
    pub name: String,
    pub role: Role,
    pub image: Option<Image>,
    pub shape: Arc<Shape>,
    pub bytes: Arc<Vec<u8>>,
}

impl Item {
    /// Visits every scalar but device addresses, which differ from run to run.
    pub fn walk<'a>(&'a self, visit: impl FnMut(Leaf<'a, '_>)) {
        self.walk_near(0..u64::MAX, visit);
    }

    /// Visits at least those that lie among some bits, and few others.
    pub fn walk_near<'a>(&'a self, bits: Range<u64>, mut visit: impl FnMut(Leaf<'a, '_>)) {
        self.shape.walk_near(bits, self.bytes.len() as u64 * 8, &mut |leaf| {
            if leaf.pointer.is_none() {
                visit(leaf);
            }
        });
    }

    pub fn scalar_count(&self) -> u64 {
        self.shape.scalar_count(0, self.bytes.len() as u64 * 8)
    }

    /// Such as `particles.items[3].position[1]`, or `color(12, 40).g` for a texel.
    pub fn place(&self, path: &[Part<'_>]) -> String {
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

    /// Such as `scene.light.range`: the innermost member that holds a bit and lies in no array.
    pub fn member_at(&self, bit: u64) -> String {
        let (mut name, mut shape, mut bit) = (self.name.clone(), &self.shape, bit);
        while let Some(member) = shape
            .members()
            .iter()
            .filter(|it| it.offset <= bit && self.image.is_none())
            .max_by_key(|it| it.offset)
        {
            name = format!("{name}.{}", member.name);
            (shape, bit) = (&member.shape, bit - member.offset);
        }
        name
    }

    pub fn pictured(&self) -> Option<&Image> {
        self.image.as_ref().filter(|image| image.view != View::Buffer)
    }

    /// `None` for a buffer.
    pub fn picture(&self) -> Option<Picture> {
        self.pictured().map(|image| image.picture(&self.bytes))
    }

    pub(super) fn file_name(&self) -> PathBuf {
        self.role.file_name(if self.pictured().is_some() { "png" } else { "bin" })
    }

    /// A buffer becomes a `.bin`. An image becomes a `.png`, with its exact texels in a `.raw`.
    pub fn write(&self, folder: &Path) -> Result<(), FileError> {
        let path = folder.join(self.file_name());
        let Some(picture) = self.picture() else {
            return files::write_atomically(&path, &self.bytes);
        };
        let png = picture.to_png().map_err(io::Error::other);
        files::write_atomically(&path, &png.map_err(files::failed_to("encode", &path))?)?;
        files::write_atomically(&path.with_extension("raw"), &self.bytes)
    }
}
