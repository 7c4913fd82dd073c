//! Editing one function in the user's editor. The text is a file beside the options file, which the
//! `edit` step then names; a text with a mistake is kept, and opens again.

use std::path::{Path, PathBuf};

use super::file_jobs::{FileJobs, FileResult, FunctionDraft};
use super::overlay::{Question, Tone};
use super::saving::{stem_of, unused_name};
use super::screens::Screens;
use crate::host::files;
use crate::ir::MODULE_SIZE_LIMIT;
use crate::session::Step;
use crate::session::function_text::{TextMistake, apply_text, text_of};

/// Starts each line of a message that is put into the text.
const COMPLAINT: &str = "; ^^^ ";

fn read_without_complaints(path: &Path) -> anyhow::Result<String> {
    let text = files::text_of(&files::read(path, MODULE_SIZE_LIMIT)?);
    Ok(text.split_inclusive('\n').filter(|line| !line.starts_with(COMPLAINT)).collect())
}

fn with_complaint(text: &str, mistake: &TextMistake) -> String {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let at = mistake.line.unwrap_or(0).min(lines.len());
    lines.splice(at..at, mistake.message.lines().map(|line| format!("{COMPLAINT}{line}")));
    lines.join("\n") + "\n"
}

#[derive(Default)]
pub struct FunctionEditor {
    pub draft: Option<FunctionDraft>,
}

impl FunctionEditor {
    /// Starts on the function in sight. It gives a file to open at once, if its draft is still there.
    pub fn begin(
        &mut self,
        screens: &Screens,
        jobs: &mut FileJobs,
    ) -> Result<Option<PathBuf>, String> {
        let Some((shader, scene)) =
            screens.shader.as_ref().and_then(|it| Some((it, it.steps.scene()?)))
        else {
            return Ok(None);
        };
        let (function, scene_key) = (shader.panes.function_in_sight()?, scene.scene_key);
        let is_same = |it: &FunctionDraft| {
            (&it.shader, it.function, it.steps) == (&shader.path, function, scene_key.key)
                && it.path.exists()
        };
        if self.draft.as_ref().is_some_and(is_same) {
            return Ok(self.open());
        }
        let name = scene.module.globals.function_name(function);
        let name: String =
            name.chars().filter(|&it| it.is_ascii_alphanumeric() || it == '_').take(48).collect();
        let folder = screens
            .project
            .launch
            .options_path
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(Path::new(""));
        let stem = folder.join(format!("{}.{name}", stem_of(&shader.path)));
        let shader = shader.path.clone();
        jobs.spawn("Not edited", move || {
            let path =
                std::path::absolute(PathBuf::from(unused_name(&stem.to_string_lossy(), "spvasm")))?;
            let text = scene
                .module
                .function(function)
                .map(|it| text_of(&scene.module, it))
                .unwrap_or_default();
            files::write_atomically(&path, text.as_bytes())?;
            Ok(FileResult::Drafted(FunctionDraft {
                path,
                text,
                shader,
                function,
                steps: scene_key.key,
                is_open: false,
            }))
        });
        Ok(None)
    }

    /// Gives the file that the user's editor is to open.
    pub fn open(&mut self) -> Option<PathBuf> {
        let draft = self.draft.as_mut()?;
        draft.is_open = true;
        Some(draft.path.clone())
    }

    /// Says whether the editor that has just closed was on the draft.
    pub fn close(&mut self) -> bool {
        self.draft.as_mut().is_some_and(|draft| std::mem::take(&mut draft.is_open))
    }

    /// For when the editor has closed.
    pub fn check(&self, screens: &Screens, jobs: &mut FileJobs) {
        let Some((draft, scene)) =
            self.draft.clone().zip(screens.shader.as_ref().and_then(|it| it.steps.scene()))
        else {
            return;
        };
        let tools = screens.project.tools.clone();
        jobs.spawn("Not edited", move || {
            let text = read_without_complaints(&draft.path)?;
            if text == draft.text {
                std::fs::remove_file(&draft.path)?;
                return Ok(FileResult::Written(
                    "the text is as it was, so there is no new step".into(),
                ));
            }
            let Err(mistake) = apply_text(&scene.module, &text, &tools) else {
                files::write_atomically(&draft.path, text.as_bytes())?;
                return Ok(FileResult::DraftAccepted(
                    Step::Edit(draft.path),
                    scene.scene_key.count,
                ));
            };
            files::write_atomically(&draft.path, with_complaint(&text, &mistake).as_bytes())?;
            let line = mistake.line.and_then(|line| text.lines().nth(line.checked_sub(1)?));
            let mut remarks = vec![Tone::Bad.says(mistake.in_file(&draft.path))];
            remarks.extend(line.map(|line| Tone::Plain.says(line.trim())));
            remarks.push(Tone::Quiet.says("Your text is kept, with this message at its line."));
            Ok(FileResult::Ask(Question::EditAgain, remarks))
        });
    }
}
