//! What a run left behind.

use std::path::Path;
use std::sync::Arc;

use super::data::{Item, ItemSummary, Leaf};
use super::device::DeviceInfo;
use super::work::Work;
use crate::host::files::{self, FileError};

#[derive(Clone, Debug)]
pub struct Output {
    /// Its position among the work's resources.
    pub resource: usize,
    pub item: Item,
    /// Whether any byte is other than it was given.
    pub is_changed: bool,
    /// Whether it changed, or the shader has code to write it.
    pub is_shown: bool,
}

impl Output {
    /// Visits each scalar whose bits are not those of `other`, with both values.
    pub fn differences<'a>(&'a self, other: &Self, mut visit: impl FnMut(Leaf<'a, '_>, u64, u64)) {
        if self.item.bytes == other.item.bytes {
            return;
        }
        self.item.walk(|leaf| {
            let (own, others) = (leaf.load(&self.item.bytes), leaf.load(&other.item.bytes));
            if own != others {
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
    /// `left` gives the bytes that the run left in a resource, by its position in the work, or
    /// `None` if it was left alone.
    pub fn new(
        device: DeviceInfo,
        work: &Work,
        given: &[Item],
        left: impl Fn(usize) -> Option<Vec<u8>>,
    ) -> Self {
        let resources = work.resources.iter().zip(given).enumerate();
        let outputs = resources.filter(|(_, (it, _))| it.is_output()).map(|(index, (it, item))| {
            let bytes = left(index).filter(|bytes| *bytes != **item.bytes);
            let changed = bytes.is_some();
            let bytes = bytes.map_or_else(|| item.bytes.clone(), Arc::new);
            let item = Item { bytes, ..item.clone() };
            Output { resource: index, item, is_changed: changed, is_shown: changed || it.written }
        });
        Self { device, api_errors: Vec::new(), outputs: outputs.collect() }
    }

    /// The buffers and images that the shader changed, or has code to write.
    pub fn written(&self) -> impl Iterator<Item = &Item> {
        self.outputs.iter().filter(|output| output.is_shown).map(|output| &output.item)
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
