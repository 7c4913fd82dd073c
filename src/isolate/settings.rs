//! What the user asks of a hunt.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::judge::Tolerances;
use crate::run::Device;
use crate::workload::RunSettings;

#[derive(Clone, Debug)]
pub enum JudgeChoice {
    Test(String),
    Compare(String, Tolerances),
    Manual,
    /// The built-in runner. Without a reference device, both sides run on `device`.
    Runner {
        device: Option<Device>,
        reference_device: Option<Device>,
    },
}

#[derive(Clone, Debug)]
pub struct HuntSettings {
    /// The module or folder, as the user named it.
    pub input: PathBuf,
    /// The options file, which the report must not overwrite.
    pub options: Option<PathBuf>,
    pub compiler_flags: Vec<String>,
    /// The folder for the report and the journal.
    pub output: PathBuf,
    pub judge: JudgeChoice,
    pub run: RunSettings,
    pub jobs: usize,
    /// How many good verdicts in a row make a candidate good.
    pub repeat: u32,
    /// Whether to ignore the verdicts of earlier runs.
    pub fresh: bool,
}

impl HuntSettings {
    /// `blur.frag.bisect`, in the current folder, for `shaders/blur.frag.spv`.
    pub fn default_output(input: &Path) -> PathBuf {
        let name = input
            .canonicalize()
            .ok()
            .and_then(|it| Some(it.file_name()?.to_string_lossy().into_owned()))
            .unwrap_or_default();
        format!("{}.bisect", name.trim_end_matches(".spv")).into()
    }
}

impl JudgeChoice {
    /// Differs whenever a saved verdict might no longer hold: for another line, or an edited
    /// script.
    pub(super) fn identity(&self) -> String {
        match self {
            Self::Test(line) | Self::Compare(line, _) => format!("{self:?} {}", programs_in(line)),
            Self::Manual => "manual".to_owned(),
            Self::Runner { .. } => {
                let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(std::env::var_os);
                format!("{self:?} {drivers:?} {}", env!("CARGO_PKG_VERSION"))
            }
        }
    }
}

/// The programs and scripts that a shell line names. Other files may be its logs, which change.
pub(super) fn programs_in(line: &str) -> String {
    let is_script = |path: &Path| {
        path.extension().is_some_and(|it| {
            ["sh", "py", "pl", "js", "rb", "bash"].iter().any(|known| it == *known)
        })
    };
    let find = |word: String| {
        if is_script(Path::new(&word)) { Some(word.into()) } else { which::which(word).ok() }
    };
    shlex::split(line)
        .into_iter()
        .flatten()
        .filter_map(find)
        .map(|path| file_identity(&path))
        .collect()
}

pub(super) fn file_identity(path: &Path) -> String {
    let metadata = std::fs::metadata(path).ok();
    let modified =
        metadata.as_ref().and_then(|it| it.modified().ok()?.duration_since(UNIX_EPOCH).ok());
    format!("{} {:?} {modified:?};", path.display(), metadata.map(|it| it.len()))
}
