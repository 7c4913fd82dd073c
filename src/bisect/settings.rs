//! What the user asks of a hunt.

use std::path::{Path, PathBuf};

use super::guilty::GuiltyInstruction;
use crate::judge::JudgeChoice;
use crate::workload::RunSettings;

/// Which phases a hunt has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Course {
    Whole,
    NoReduce,
    ReduceOnly,
    /// Only the instruction is looked for, on the inputs that are given.
    Locate,
    /// For a check's wrong value, whose reproducer should come with the instruction.
    LocateAndReduce,
}

/// The faulty instruction of an application's shader, where the module that replays the invocation
/// has only a stand-in for it. A report names this one.
#[derive(Clone, Debug)]
pub struct RealFault {
    pub instruction: Option<GuiltyInstruction>,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct HuntSettings {
    /// The module or folder, as the user named it.
    pub input: PathBuf,
    /// In a hunt in an application, its program. `input` is then the folder for its shaders.
    pub program: Option<PathBuf>,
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
    /// Whether every probe gets the whole timeout, however quick the others were.
    pub full_timeout: bool,
    pub course: Course,
    /// What `{switches}` may stand for.
    pub switches: Vec<String>,
    /// What the report should say of how the hunt was set up.
    pub notes: Vec<String>,
    pub real_fault: Option<RealFault>,
}

impl HuntSettings {
    pub fn new(input: &Path, judge: JudgeChoice) -> Self {
        Self {
            input: input.to_owned(),
            program: None,
            options: None,
            compiler_flags: Vec::new(),
            output: Self::default_output(input),
            judge,
            run: RunSettings::default(),
            jobs: 1,
            repeat: 1,
            fresh: false,
            full_timeout: false,
            course: Course::Whole,
            switches: Vec::new(),
            notes: Vec::new(),
            real_fault: None,
        }
    }

    /// `blur.frag.bisect`, in the current folder, for `shaders/blur.frag.spv`.
    fn default_output(input: &Path) -> PathBuf {
        // An application may be found on PATH.
        let path = crate::host::files::real_path(input).unwrap_or_else(|_| input.to_owned());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        format!("{}.bisect", name.trim_end_matches(".spv")).into()
    }
}
