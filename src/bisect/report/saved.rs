//! The names in a finding's folder, and the file that tells `recheck` what the bug was.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::bisect::prober::Surroundings;
use crate::host::files;
use crate::ir::Module;
use crate::judge::{
    Content, Failure, JudgeChoice, JudgeError, JudgeOptions, PipelineSide, Result, Shader, abort,
};
use crate::session::source;

pub const INPUT_FILE: &str = "input.spv";
pub const REPRO_FILE: &str = "repro.spv";
pub const OPTIONS_FILE: &str = "options.yaml";
pub const RUN_FILE: &str = "run.yaml";
pub const WORKAROUND_FILE: &str = "workaround.yaml";
pub const FINDING_FILE: &str = "finding.json";
pub const VERSION: u32 = 1;

/// Where one side of a guilty shader's override folder is kept.
pub fn override_folder(side: PipelineSide) -> &'static Path {
    Path::new(if side == PipelineSide::Reference {
        "overrides/reference"
    } else {
        "overrides/suspect"
    })
}

/// It may come from anyone, so it names no program to run but the judge's own command.
#[derive(Serialize, Deserialize)]
pub struct SavedFinding {
    pub version: u32,
    /// Stands for the finding before it was reduced.
    #[serde(default)]
    pub origin: String,
    pub failure: Failure,
    pub judge: String,
    pub judge_options: JudgeOptions,
    pub repeat: u32,
    pub timeout: Duration,
    pub validator_flags: Vec<String>,
    /// The user's files that the commands name, of which the folder has copies.
    pub command_files: Vec<PathBuf>,
    /// For a bug that was judged through an override folder: the guilty file, then the others.
    pub overrides: Vec<PathBuf>,
    /// For a finding that has no module: what the judge is given in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given: Option<Given>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Given {
    Nothing,
    EmptyFolder,
}

fn open(path: &Path) -> Result<Module> {
    source::open(path, &[]).map_err(|error| JudgeError::Abort(error.to_string()))
}

impl SavedFinding {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(FINDING_FILE).exists()
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FINDING_FILE);
        if folder.is_dir() && !path.exists() {
            return abort(format!(
                "{} holds no finding to try again: it has no {FINDING_FILE}, which a bisect writes \
                 when it finds a bug",
                folder.display()
            ));
        }
        let damaged = |cause: String| JudgeError::Abort(format!("{}: {cause}", path.display()));
        let text = files::text_of(&files::read(&path, 16 << 20)?);
        let value: serde_json::Value =
            serde_json::from_str(&text).map_err(|it| damaged(it.to_string()))?;
        if value["version"].as_u64().is_some_and(|version| version > VERSION.into()) {
            return Err(damaged("it was written by a newer spvsect".to_owned()));
        }
        let saved = Self::deserialize(value).map_err(|it| damaged(it.to_string()))?;
        let is_inside =
            |file: &&PathBuf| file.components().all(|it| matches!(it, Component::Normal(_)));
        match saved.overrides.iter().find(|file| !is_inside(file)) {
            Some(file) => Err(damaged(format!("{} is outside the folder", file.display()))),
            None => Ok(saved),
        }
    }

    pub fn judge(&self) -> Result<JudgeChoice> {
        JudgeChoice::named(&self.judge, self.judge_options.clone())
            .map_or_else(|| abort(format!("this spvsect has no judge `{}`", self.judge)), Ok)
    }

    pub fn reproducer(folder: &Path) -> Result<Module> {
        open(&folder.join(REPRO_FILE))
    }

    pub(in crate::bisect) fn surroundings(&self, folder: &Path) -> Result<Option<Surroundings>> {
        let Some((file, others)) = self.overrides.split_first() else { return Ok(None) };
        let read = |file: &PathBuf| {
            let content =
                |side| open(&folder.join(override_folder(side)).join(file)).map(Content::of);
            Ok(Shader {
                file: file.clone(),
                reference: content(PipelineSide::Reference)?,
                suspect: content(PipelineSide::Suspect)?,
            })
        };
        let others = others.iter().map(read).collect::<Result<_>>()?;
        Ok(Some(Surroundings { file: file.clone(), others, original: None }))
    }
}
