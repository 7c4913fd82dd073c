//! A finding's folder in the place of a module: it stands for its `input.spv` and `options.yaml`.

use std::path::{Path, PathBuf};

use crate::bisect::{INPUT_FILE, OPTIONS_FILE, SavedFinding};
use crate::host::files::real_path;
use crate::judge::JudgeChoice;
use crate::run::Device;

pub struct FindingFolder {
    pub input: PathBuf,
    pub options: PathBuf,
}

impl FindingFolder {
    /// `None` for a module, and for a folder of shaders.
    pub fn at(path: &Path) -> Option<Self> {
        let folder = Self { input: path.join(INPUT_FILE), options: path.join(OPTIONS_FILE) };
        (folder.input.is_file() && folder.options.is_file()).then_some(folder)
    }
}

/// The judge that saw a finding, on the devices that the user has named, if any. A folder may come
/// from anyone, so nothing that it brings is run unasked.
pub fn saved_judge(
    saved: &SavedFinding,
    folder: &Path,
    [device, reference_device]: [&Option<Device>; 2],
    allow_commands: bool,
) -> anyhow::Result<JudgeChoice> {
    let folder = real_path(folder)?;
    let mut judge = saved.judge()?;
    if saved.failure.in_pipeline {
        return Ok(judge);
    }
    if !allow_commands && let Some(line) = judge.command() {
        anyhow::bail!(
            "this finding is judged by running `{line}`; findings get shared, so read it first, \
             then allow it with --allow-commands"
        );
    }
    // A variable can load a library, or name a program.
    if !allow_commands && let Some((name, value)) = judge.options.environment.first() {
        let others =
            judge.options.environment[1..].iter().map(|(name, value)| format!(" {name}={value}"));
        anyhow::bail!(
            "this finding is judged with `{name}={value}{}`; findings get shared, so read that first, \
             then allow it with --allow-commands",
            String::from_iter(others)
        );
    }
    let options = &mut judge.options;
    let devices = [
        ("--device", device, &mut options.device),
        ("--reference-device", reference_device, &mut options.reference_device),
    ];
    for (flag, given, device) in devices {
        // A manifest loads a library.
        let is_installed =
            |path: &Path| real_path(path).is_ok_and(|it| it == path && !it.starts_with(&folder));
        match (given, device.as_ref().and_then(Device::manifest)) {
            (Some(_), _) => device.clone_from(given),
            (None, Some(path)) if !is_installed(path) => anyhow::bail!(
                "the finding names the driver {}, which is not installed on this machine; choose \
                 one with {flag}",
                path.display()
            ),
            (None, _) => {}
        }
    }
    Ok(judge)
}
