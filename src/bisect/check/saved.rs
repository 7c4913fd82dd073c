//! What a finding's folder says of the check that wrote it.

use std::path::Path;

use serde::Deserialize;

use super::finding::Finding;
use crate::bisect::guilty::{Grounds, GuiltyInstruction};
use crate::bisect::settings::RealFault;
use crate::check::FindingKind;
use crate::host::files::{self, FileError, failed_to};
use crate::ir::{Id, Module};

/// The application's shader, beside the replay that stands for it.
pub const SHADER_FILE: &str = "shader.spv";
pub const CHECK_FILE: &str = "check.json";
const SIZE_LIMIT: u64 = 16 << 20;

#[derive(Default, Deserialize)]
pub struct SavedInstruction {
    pub id: Option<Id>,
    pub line: Option<u32>,
    pub expected: Option<String>,
    pub got: Option<String>,
}

#[derive(Deserialize)]
pub struct SavedCheck {
    pub kind: FindingKind,
    pub frame: u64,
    pub invocation: [u32; 3],
    pub device: String,
    pub instruction: Option<SavedInstruction>,
    pub decided: bool,
    pub message: String,
}

impl SavedCheck {
    pub fn of(finding: &Finding) -> Self {
        Self {
            kind: finding.kind,
            frame: finding.frame,
            invocation: finding.invocation,
            device: finding.device.clone(),
            instruction: finding.instruction.as_ref().map(|instruction| SavedInstruction {
                id: instruction.id,
                line: instruction.line,
                expected: instruction.expected.clone(),
                got: instruction.got.clone(),
            }),
            decided: finding.decided,
            message: finding.message.clone(),
        }
    }

    /// For a finding whose replay has only a stand-in for the instruction of this shader.
    pub fn real_fault(&self, shader: &Module) -> RealFault {
        let named = self.instruction.as_ref().and_then(|saved| {
            let own =
                GuiltyInstruction::at(shader, shader.site_of(saved.id?)?, Grounds::Undefined)?;
            Some(GuiltyInstruction {
                invocation: Some(self.invocation),
                expected: saved.expected.clone(),
                got: saved.got.clone(),
                ..own
            })
        });
        RealFault { instruction: named, message: self.message.clone() }
    }

    /// `None` for a folder that no check wrote.
    pub fn load(folder: &Path) -> Result<Option<Self>, FileError> {
        let path = folder.join(CHECK_FILE);
        if !path.is_file() {
            return Ok(None);
        }
        let text = files::text_of(&files::read(&path, SIZE_LIMIT)?);
        serde_json::from_str(&text).map_err(|error| failed_to("read", &path)(error.into()))
    }
}
