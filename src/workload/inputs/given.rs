//! The sizes, files and values that the user gave for a resource.

use std::path::Path;

use super::made_up::Ranges;
use crate::host::files;
use crate::workload::data::{Image, Number, Picture, Shape};
use crate::workload::error::{Result, RunError};
use crate::workload::settings::{BindingSettings, Extent, Key, Values};

/// The most that one buffer or image may hold.
pub const ITEM_BYTE_LIMIT: u64 = 128 << 20;

pub enum Content {
    Raw(Vec<u8>),
    Picture(Picture),
}

/// The entries that apply to one item. A later one wins.
pub struct Given<'a> {
    pub name: &'a str,
    pub entries: Vec<&'a BindingSettings>,
}

impl Given<'_> {
    pub fn error(&self, cause: impl std::fmt::Display) -> RunError {
        RunError::Settings(format!("{}: {cause}", self.name))
    }

    pub fn size(&self) -> Option<&Extent> {
        self.entries.iter().rev().find_map(|entry| entry.size.as_ref())
    }

    pub fn ranges(&self) -> Ranges {
        let entries = || self.entries.iter().rev();
        Ranges {
            integers: entries().find_map(|it| it.integers),
            floats: entries().find_map(|it| it.floats),
        }
    }

    fn file(&self) -> Option<&Path> {
        self.entries.iter().rev().find_map(|entry| entry.file.as_deref())
    }

    pub fn bytes(&self) -> Result<Option<Vec<u8>>> {
        let read = |path| files::read(path, ITEM_BYTE_LIMIT).map_err(|error| self.error(error));
        self.file().map(read).transpose()
    }

    pub fn texels(&self) -> Result<Option<Content>> {
        let extension = self.file().and_then(Path::extension);
        let Some(bytes) = self.bytes()? else { return Ok(None) };
        if !extension.is_some_and(|it| it.eq_ignore_ascii_case("png")) {
            return Ok(Some(Content::Raw(bytes)));
        }
        let picture = Picture::from_png(&bytes, ITEM_BYTE_LIMIT / 16)
            .map_err(|cause| self.error(format!("cannot use the PNG: {cause}")))?;
        Ok(Some(Content::Picture(picture)))
    }

    pub fn fit(&self, content: Content, image: &Image) -> Result<Vec<u8>> {
        let ([width, height, slices], size) = (image.size, image.byte_size());
        let mut wanted = format!("{width}x{height}x{slices} {}", image.format);
        if image.levels > 1 {
            wanted += &format!(" in {} levels", image.levels);
        }
        match content {
            Content::Raw(bytes) if bytes.len() as u64 == size => Ok(bytes),
            Content::Raw(bytes) => Err(self.error(format!(
                "the file has {} bytes, but {wanted} takes {size}; set `size`",
                bytes.len()
            ))),
            Content::Picture(_) if image.levels > 1 => {
                Err(self.error("a PNG holds one level; give raw texels for `levels`"))
            }
            Content::Picture(picture) if picture.width != width || picture.height % height != 0 => {
                let Picture { width, height, .. } = picture;
                Err(self.error(format!("the PNG is {width}x{height}, but the image is {wanted}")))
            }
            Content::Picture(picture) => Ok(texels_of(&picture, image)),
        }
    }

    /// Lays the file over the made-up bytes, and the values over both.
    pub fn overlay(
        &self,
        file: Option<Vec<u8>>,
        shape: &Shape,
        bytes: &mut [u8],
        repeats: bool,
    ) -> Result<()> {
        bytes.iter_mut().zip(file.into_iter().flatten()).for_each(|(byte, given)| *byte = given);
        self.write_values(shape, bytes, repeats)
    }

    /// `repeats` marks an image or a stage's input, over which a list of numbers repeats.
    pub fn write_values(&self, shape: &Shape, bytes: &mut [u8], repeats: bool) -> Result<()> {
        let mut writer = Writer { end: bytes.len() as u64 * 8, bytes };
        for values in self.entries.iter().filter_map(|entry| entry.values.as_ref()) {
            let list = if let Values::List(list) = values { numbers(list) } else { None };
            let written = match list {
                Some(list) if repeats => {
                    writer.write_scalars(shape, 0, &mut list.into_iter().cycle())
                }
                _ => writer.write(values, shape, 0),
            };
            written.map_err(|cause| self.error(cause))?;
        }
        Ok(())
    }
}

/// A picture with too few rows for every slice repeats.
fn texels_of(picture: &Picture, image: &Image) -> Vec<u8> {
    let mut bytes = vec![0; image.byte_size() as usize];
    image.shape().walk(0, u64::MAX, &mut |leaf| {
        let texel = (leaf.offset / image.format.texel_bits()) as usize;
        let level = picture.pixels[texel % picture.pixels.len()][Image::locate(leaf.path).1];
        let scale = if leaf.scalar.is_integer() { 1.0 } else { 255.0 };
        leaf.store(&mut bytes, leaf.scalar.nearest(f64::from(level) / scale));
    });
    bytes
}

struct Writer<'a> {
    bytes: &'a mut [u8],
    end: u64,
}

fn numbers(list: &[Values]) -> Option<Vec<Number>> {
    list.iter().map(|it| if let Values::All(number) = it { Some(*number) } else { None }).collect()
}

impl Writer<'_> {
    fn write(&mut self, values: &Values, shape: &Shape, offset: u64) -> Result<(), String> {
        match values {
            Values::All(number) => {
                self.write_scalars(shape, offset, &mut std::iter::repeat(*number))
            }
            Values::List(list) => match numbers(list) {
                Some(numbers) => {
                    let mut rest = numbers.into_iter();
                    self.write_scalars(shape, offset, &mut rest)?;
                    match list.len() - rest.len() {
                        room if room < list.len() => {
                            Err(format!("{} values are given, but {room} fit", list.len()))
                        }
                        _ => Ok(()),
                    }
                }
                None => (0..).zip(list).try_for_each(|(index, values)| {
                    self.write_part(&Key::Index(index), values, shape, offset)
                }),
            },
            Values::Members(members) => members
                .iter()
                .try_for_each(|(key, values)| self.write_part(key, values, shape, offset)),
        }
    }

    fn write_part(
        &mut self,
        key: &Key,
        values: &Values,
        shape: &Shape,
        offset: u64,
    ) -> Result<(), String> {
        let names = || shape.members().iter().map(|member| member.name.as_str());
        let index = match key {
            Key::Index(index) => Some(*index as usize),
            Key::Name(name) => names().position(|known| known == name).or(name.parse().ok()),
        };
        let part = index.and_then(|index| shape.part(index as u64, offset, self.end));
        let (_, part, start) =
            part.ok_or_else(|| match names().collect::<Vec<_>>().join(", ") {
                known if known.is_empty() => format!("there is no element {key}"),
                known => format!("there is no member `{key}`, only {known}"),
            })?;
        self.write(values, part, start).map_err(|cause| format!("{key}: {cause}"))
    }

    fn write_scalars(
        &mut self,
        shape: &Shape,
        offset: u64,
        numbers: &mut impl Iterator<Item = Number>,
    ) -> Result<(), String> {
        let mut result = Ok(());
        shape.walk(offset, self.end, &mut |leaf| {
            if result.is_ok()
                && leaf.pointer.is_none()
                && let Some(number) = numbers.next()
            {
                result = leaf.scalar.encode(number).map(|raw| leaf.store(self.bytes, raw));
            }
        });
        result
    }
}
