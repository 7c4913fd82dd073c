//! A `run:` section in the making, and the folder of its files.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::app::protocol::{BufferCopy, BufferRange, Capture};
use crate::app::specialization::numbers;
use crate::app::uses::Variant;
use crate::host::files;
use crate::ir::Module;
use crate::workload::{
    BindingSettings, Extent, ITEM_BYTE_LIMIT, Inputs, Role, RunSettings, TOTAL_BYTE_LIMIT,
    specialize,
};

/// Beside the inputs, it holds what a dispatch left in the application's buffers and images.
pub const RESULTS: &str = "results";
/// Of a run's bytes, these are left for its outputs and for what it makes up.
const SPARE_BYTES: u64 = 32 << 20;

pub struct CaptureDraft<'a> {
    pub capture: &'a Capture,
    /// With the pipeline's constants.
    pub module: Module,
    pub run: RunSettings,
    pub omissions: Vec<String>,
    folder: PathBuf,
    saved_bytes: u64,
}

impl<'a> CaptureDraft<'a> {
    pub fn new(capture: &'a Capture, variant: &Variant, folder: &Path) -> Result<Self, String> {
        let (stage, module) = (&variant.stage, &variant.open()?);
        let run = RunSettings {
            entry_point: Some(stage.entry_point.clone()),
            spec_constants: numbers(module, &stage.constants),
            ..RunSettings::default()
        };
        let module = specialize(module, &run).map_err(|error| error.to_string())?;
        let folder = std::path::absolute(folder).map_err(|error| error.to_string())?;
        Ok(Self { capture, module, run, omissions: Vec::new(), folder, saved_bytes: 0 })
    }

    /// What the shader would be given, with the section as it is so far.
    pub fn inputs(&self) -> Result<Inputs, String> {
        Inputs::new(&self.module, &self.run, 0).map_err(|error| error.to_string())
    }

    pub fn omit(&mut self, what: impl Display, why: impl Display) {
        self.omissions.push(format!("{what}: {why}"));
    }

    /// The copy that holds a range, with the bytes from after the command if any has them.
    pub fn copy_of(&self, range: BufferRange) -> Result<&'a BufferCopy, String> {
        let copies = self.capture.buffers.iter().filter(|copy| copy.range == range);
        Ok(copies.max_by_key(|copy| copy.after.len()).ok_or("its buffer was not copied")?)
    }

    /// The command's own counts, or those in its indirect buffer.
    pub fn add_dispatch(&mut self) -> Result<(), String> {
        let mut counts = self.capture.dispatch.workgroups;
        if let Some(range) = self.capture.dispatch.indirect {
            let words = self.copy_of(range)?.before.as_chunks().0;
            counts
                .iter_mut()
                .zip(words)
                .for_each(|(count, &word)| *count = u32::from_le_bytes(word));
        }
        let groups = Extent::of(&counts);
        self.run.dispatch = Some(groups.ok_or("it was dispatched with no workgroups")?);
        Ok(())
    }

    /// An entry that selects a resource.
    pub fn entry(role: Role) -> BindingSettings {
        let element = if let Role::Descriptor { element, .. } = role { element } else { None };
        BindingSettings { element, ..BindingSettings::selecting(role).unwrap_or_default() }
    }

    /// A run would refuse the whole section over one file too many.
    pub fn check_room(&self, bytes: u64) -> Result<(), String> {
        if bytes > ITEM_BYTE_LIMIT {
            Err(format!("it takes more than the {} MiB that a run allows", ITEM_BYTE_LIMIT >> 20))
        } else if self.saved_bytes + bytes > TOTAL_BYTE_LIMIT - SPARE_BYTES {
            Err(format!("a run's {} MiB have no room left for it", TOTAL_BYTE_LIMIT >> 20))
        } else {
            Ok(())
        }
    }

    /// Saves a resource's bytes, and adds the entry that names them.
    pub fn add(
        &mut self,
        role: Role,
        entry: BindingSettings,
        [before, after]: [&[u8]; 2],
    ) -> Result<(), String> {
        self.check_room(before.len() as u64)?;
        self.saved_bytes += before.len() as u64;
        let name = role.file_name("bin");
        let write = |folder: &Path, bytes| {
            let written = files::create_folder(folder)
                .and_then(|()| files::write_atomically(&folder.join(&name), bytes));
            written.map_err(|error| error.to_string())
        };
        write(&self.folder, before)?;
        if !after.is_empty() {
            write(&self.folder.join(RESULTS), after)?;
        }
        self.run.bindings.push(BindingSettings { file: Some(self.folder.join(name)), ..entry });
        Ok(())
    }
}

/// Vulkan lets a buffer be shorter than its block, as long as the rest is not read.
pub fn padded(bytes: &[u8], least_bits: u64) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().max(least_bits as usize / 8).max(4), 0);
    bytes
}
