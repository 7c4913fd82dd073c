//! What a run left behind, and how two runs differ.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::data::{Item, ItemSummary, Leaf, Picture};
use super::device::DeviceInfo;
use super::settings::Tolerance;
use super::work::Work;
use crate::host::files::{self, FileError};

/// How many differences a comparison spells out.
const LISTED_DIFFERENCES: usize = 64;

#[derive(Clone, Debug)]
pub struct Output {
    pub item: Item,
    written: bool,
    /// The offsets of the scalars that the shader does not determine.
    pub unsteady: FxHashSet<u64>,
}

impl Output {
    pub fn new(item: Item, written: bool) -> Self {
        Self { item, written, unsteady: FxHashSet::default() }
    }

    /// Visits each scalar on which `other` disagrees, with both values.
    pub fn differences<'a>(
        &'a self,
        other: &Self,
        tolerance: Tolerance,
        mut visit: impl FnMut(Leaf<'a, '_>, u64, u64),
    ) {
        if self.item.bytes == other.item.bytes {
            return;
        }
        self.item.walk(|leaf| {
            let (own, others) = (leaf.load(&self.item.bytes), leaf.load(&other.item.bytes));
            if !leaf.scalar.agree(own, others, tolerance) {
                visit(leaf, own, others);
            }
        });
    }
}

#[derive(Clone, Debug)]
pub struct Outputs {
    pub device: DeviceInfo,
    /// What the validation layer objected to, if it was asked for.
    pub api_errors: Vec<String>,
    pub outputs: Vec<Output>,
}

impl Outputs {
    /// `left` gives the bytes that the run left in a resource, by its position in the work.
    pub fn new<'a>(
        device: DeviceInfo,
        work: &Work,
        given: &[Item],
        left: impl Fn(usize) -> &'a [u8],
    ) -> Self {
        let resources = work.resources.iter().zip(given).enumerate();
        let outputs = resources.filter(|(_, (it, _))| it.is_output()).map(|(index, (it, item))| {
            let changed = *left(index) != **item.bytes;
            let bytes = if changed { Arc::new(left(index).to_vec()) } else { item.bytes.clone() };
            Output::new(Item { bytes, ..item.clone() }, changed || it.written)
        });
        Self { device, api_errors: Vec::new(), outputs: outputs.collect() }
    }

    /// The buffers and images that the shader changed, or has code to write.
    pub fn written(&self) -> impl Iterator<Item = &Item> {
        self.outputs.iter().filter(|output| output.written).map(|output| &output.item)
    }

    pub fn summary(&self) -> Vec<ItemSummary> {
        self.written().map(Item::summary).collect()
    }

    /// Writes the files that the summary names.
    pub fn write(&self, folder: &Path) -> Result<(), FileError> {
        files::create_folder(folder)?;
        self.written().try_for_each(|item| item.write(folder))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// How many scalars differ.
    pub count: usize,
    /// How many more differ, but were found by vetting to be unsteady in the
    /// reference.
    pub excused: usize,
    pub first: Vec<Difference>,
}

impl Comparison {
    pub fn is_same(&self) -> bool {
        self.count == 0
    }

    pub fn add(&mut self, output: &Output, leaf: &Leaf<'_, '_>, expected: u64, found: u64) {
        if output.unsteady.contains(&leaf.offset) {
            self.excused += 1;
            return;
        }
        self.count += 1;
        if self.first.len() < LISTED_DIFFERENCES {
            self.first.push(Difference {
                place: output.item.place(leaf.path),
                reference: leaf.scalar.show(expected),
                suspect: leaf.scalar.show(found),
            });
        }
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

/// Both must come from the same inputs.
pub fn compare(reference: &Outputs, suspect: &Outputs, tolerance: Tolerance) -> Comparison {
    let mut comparison = Comparison::default();
    for (before, after) in reference.outputs.iter().zip(&suspect.outputs) {
        before.differences(after, tolerance, |leaf, expected, found| {
            comparison.add(before, &leaf, expected, found);
        });
    }
    comparison
}

#[derive(Clone, Debug)]
pub struct ComparedPictures {
    pub name: String,
    pub reference: Picture,
    pub suspect: Picture,
    /// Black where they agree, and from dark red to yellow as they differ more.
    pub difference: Picture,
}

/// Each image that either run wrote. Both must come from the same inputs.
pub fn compare_pictures(
    reference: &Outputs,
    suspect: &Outputs,
    tolerance: Tolerance,
) -> Vec<ComparedPictures> {
    let pairs = reference.outputs.iter().zip(&suspect.outputs);
    let written = pairs.filter(|(before, after)| before.written || after.written);
    written.filter_map(|(before, after)| pictures(before, after, tolerance)).collect()
}

fn pictures(before: &Output, after: &Output, tolerance: Tolerance) -> Option<ComparedPictures> {
    let texel_bits = before.item.pictured()?.format.texel_bits();
    let (reference, suspect) = (before.item.picture()?, after.item.picture()?);
    let mut difference = Picture::black(reference.width, reference.height);
    before.differences(after, tolerance, |leaf, expected, found| {
        let distance =
            (leaf.scalar.to_float(expected) - leaf.scalar.to_float(found)).abs().min(1.0);
        let heat = [160.0 + 380.0 * distance, 255.0 * distance, 0.0, 255.0].map(|it| it as u8);
        let pixel = &mut difference.pixels[(leaf.offset / texel_bits) as usize];
        *pixel = heat.max(*pixel);
    });
    Some(ComparedPictures { name: before.item.name.clone(), reference, suspect, difference })
}
