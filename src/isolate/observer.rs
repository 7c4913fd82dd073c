//! How a hunt talks to whoever is watching it.

use std::fmt;

use crate::host::shell::shell_path;
use crate::ir::Id;
use crate::judge::Paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Running the steps on every module of a folder.
    Preparing,
    Shaders,
    Confirming,
    FirstBadPass,
    Functions,
    Culprit,
    MinimalPasses,
    Reproducer,
    Workaround,
}

impl Phase {
    /// About how many probes the phases after this one take.
    pub(super) fn probes_after(self, has_pipeline: bool) -> usize {
        let typical = [
            (Self::FirstBadPass, 6, 0),
            (Self::Functions, 12, 12),
            (Self::Culprit, 4, 4),
            (Self::MinimalPasses, 12, 0),
            (Self::Reproducer, 4, 2),
            (Self::Workaround, 3, 2),
        ];
        typical
            .into_iter()
            .filter(|(phase, ..)| *phase > self)
            .map(|(_, with, without)| if has_pipeline { with } else { without })
            .sum()
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Preparing => "going through the shaders",
            Self::Shaders => "finding the shader",
            Self::Confirming => "confirming the bug",
            Self::FirstBadPass => "finding the first bad pass",
            Self::Functions => "finding the functions",
            Self::Culprit => "telling the culprit apart",
            Self::MinimalPasses => "minimising the passes",
            Self::Reproducer => "checking the reproducer",
            Self::Workaround => "looking for a workaround",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Progress {
    pub phase: Phase,
    /// Probes so far; while preparing, modules.
    pub done: usize,
    /// An estimate.
    pub left: usize,
    /// The passes still under suspicion, as positions among the pipeline's steps that are on.
    pub passes: Option<Vec<usize>>,
    /// The functions still under suspicion, by their ids in the prepared module.
    pub functions: Option<Vec<Id>>,
}

pub struct ManualQuestion<'a> {
    /// The same on every question.
    pub paths: &'a Paths,
    pub is_folder: bool,
    /// Whether the reference differs from the candidate, and is worth a look.
    pub has_reference: bool,
    pub can_take_back: bool,
}

impl ManualQuestion<'_> {
    /// Where the candidates are, and for a folder how to make an application read them.
    pub fn instructions(&self) -> String {
        let path = shell_path(&self.paths.candidate);
        let mut text = format!(
            "each candidate is written to {path}; run it, and answer `bad` if the bug shows"
        );
        if self.has_reference {
            text += &format!(
                "\nstubs change the right result, so compare with {}, the same before the pipeline",
                shell_path(&self.paths.reference)
            );
        }
        if self.is_folder {
            text += &format!(
                "\nfor Mesa:         MESA_SPIRV_READ_PATH={path} MESA_SHADER_CACHE_DISABLE=1"
            );
            text += &format!(
                "\nfor vkd3d-proton: VKD3D_SHADER_OVERRIDE={path} VKD3D_SHADER_CACHE_PATH=0"
            );
        }
        text
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Good,
    Bad,
    Skip,
    TakeBack,
    Quit,
}

/// Called from the hunt's threads. Texts hold names and tools' output: escape them.
pub trait Observer: Sync {
    fn progress(&self, progress: &Progress);

    /// Something that has been found, or that the user should know now.
    fn announce(&self, text: &str);

    /// Blocks until a person has answered. Only manual hunts ask.
    fn ask(&self, question: &ManualQuestion) -> Answer;
}
