//! `--manual`: a person runs each candidate, from paths that stay the same.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::candidate::{Candidate, PipelineSide};
use super::error::{JudgeError, Result};
use super::interface::{Answer, Attempt, Judge, Kind, ManualQuestion, Reliability, SavedFiles};
use super::observation::{Observation, Signature, Symptom};
use crate::host::files::{self, failed_to};
use crate::host::shell::{COMMENT, shell_path};
use crate::session::overrides::OverrideFolder;

pub static KIND: Kind = Kind {
    name: "manual",
    help: Some("Ask about each candidate"),
    key: "m",
    label: "manual",
    prompt: None,
    build: |options, _| Arc::new(Manual(options.environment.clone())),
};

/// With the variables that the person is to set.
struct Manual(Vec<(String, String)>);

impl Judge for Manual {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let mut instructions = match candidate {
            Candidate::Nothing => "run it, and answer `bad` if the bug shows".to_owned(),
            _ => publish(candidate, attempt.folder)?,
        };
        for (name, value) in &self.0 {
            instructions += &format!("\nthis time with {name}={value}");
        }
        let question = ManualQuestion {
            instructions,
            is_repeat: attempt.is_repeat,
            can_take_back: attempt.can_take_back,
        };
        observation_of((attempt.ask)(&question))
    }

    fn identity(&self) -> serde_json::Value {
        if self.0.is_empty() { KIND.name.into() } else { serde_json::json!([KIND.name, self.0]) }
    }

    fn reliability(&self) -> Reliability {
        Reliability::Person
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        vec![format!("{COMMENT} then run the application with {}", shell_path(files.suspect))]
    }
}

pub(super) fn observation_of(answer: Answer) -> Result<Observation> {
    match answer {
        Answer::Good => Ok(Observation::Good),
        Answer::Bad => {
            Ok(Observation::bad(Symptom::TestFailed, Signature::Unknown, "judged bad by the user"))
        }
        Answer::Skip => Ok(Observation::Skip("skipped by the user".to_owned())),
        Answer::TakeBack => Err(JudgeError::TakenBack),
        Answer::Quit => Err(JudgeError::Cancelled),
    }
}

/// Writes both sides, and says where they are and how to make an application read them.
fn publish(candidate: &Candidate, output: &Path) -> Result<String> {
    let folder = std::path::absolute(output.join("manual")).map_err(failed_to("find", output))?;
    let reference =
        shell_path(&write_side(candidate, PipelineSide::Reference, folder.join("reference"))?);
    let path = shell_path(&write_side(candidate, PipelineSide::Suspect, folder.join("candidate"))?);
    let mut lines = vec![format!(
        "each candidate is written to {path}; run it, and answer `bad` if the bug shows"
    )];
    if candidate.digest(PipelineSide::Reference) != candidate.digest(PipelineSide::Suspect) {
        lines.push(format!(
            "stubs change the right result, so compare with {reference}, the same before the \
             pipeline"
        ));
    }
    if let Candidate::Folder(_) = candidate {
        lines.extend([
            format!(
                "for Mesa:         MESA_SPIRV_READ_PATH={path} MESA_SHADER_CACHE_DISABLE=1 \
                 VK_ENABLE_PIPELINE_CACHE=0"
            ),
            format!("for vkd3d-proton: VKD3D_SHADER_OVERRIDE={path} VKD3D_SHADER_CACHE_PATH=0"),
        ]);
    }
    Ok(lines.join("\n"))
}

fn write_side(candidate: &Candidate, side: PipelineSide, path: PathBuf) -> Result<PathBuf> {
    match candidate {
        Candidate::Module(shader) => {
            let path = path.with_extension("spv");
            path.parent().map(files::create_folder).transpose()?;
            files::write_atomically(&path, &shader.on(side).bytes()?)?;
            Ok(path)
        }
        Candidate::Folder(_) | Candidate::Nothing => {
            let folder = OverrideFolder::open(&path)?;
            for shader in candidate.shaders() {
                folder.write(&shader.file, &shader.on(side).bytes()?)?;
            }
            folder.finish()?;
            Ok(path)
        }
    }
}
