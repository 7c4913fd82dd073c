//! The copy of a dispatch, saved as files.

use std::path::{Path, PathBuf};

use super::draft::{CaptureDraft, RESULTS};
use super::{addresses, descriptors};
use crate::app::protocol::Capture;
use crate::app::uses::Variant;
use crate::ir::Module;
use crate::workload::{Role, RunSettings};

pub struct CopiedDispatch {
    /// With the pipeline's constants.
    pub module: Module,
    pub run: RunSettings,
    /// What is made up instead of captured, and why.
    pub omissions: Vec<String>,
    folder: PathBuf,
}

impl CopiedDispatch {
    pub fn save(capture: &Capture, variant: &Variant, folder: &Path) -> Result<Self, String> {
        let mut draft = CaptureDraft::new(capture, variant, folder)?;
        draft.add_dispatch()?;
        descriptors::add_all(&mut draft)?;
        addresses::add_pointees(&mut draft)?;
        let CaptureDraft { module, run, omissions, .. } = draft;
        Ok(Self { module, run, omissions, folder: folder.to_owned() })
    }

    /// What the device left in a resource, if that was copied.
    pub fn result(&self, role: Role) -> Option<Vec<u8>> {
        std::fs::read(self.folder.join(RESULTS).join(role.file_name("bin"))).ok()
    }
}
