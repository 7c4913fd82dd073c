//! Editing one function in the user's editor. The text is a file beside the options file, which the
//! `edit` step then names; a text with a mistake is kept, and opens again.

use std::path::{Path, PathBuf};

use super::app::{App, FileResult, FunctionDraft, TerminalRequest};
use super::overlay::{Question, Tone};
use super::saving::{stem_of, unused_name};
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

impl App {
    pub(super) fn edit_function(&mut self) -> Result<(), String> {
        let Some((shader, scene)) = self.shader.as_ref().and_then(|it| Some((it, it.scene()?)))
        else {
            return Ok(());
        };
        let (function, scene_key) = (shader.function_in_sight()?, scene.scene_key);
        let is_same = |it: &FunctionDraft| {
            (&it.shader, it.function, it.steps) == (&shader.path, function, scene_key.key)
                && it.path.exists()
        };
        if self.draft.as_ref().is_some_and(is_same) {
            self.open_draft();
            return Ok(());
        }
        let name = scene.module.globals.function_name(function);
        let name: String =
            name.chars().filter(|&it| it.is_ascii_alphanumeric() || it == '_').take(48).collect();
        let folder = self
            .project
            .launch
            .options_path
            .as_deref()
            .and_then(Path::parent)
            .unwrap_or(Path::new(""));
        let stem = folder.join(format!("{}.{name}", stem_of(&shader.path)));
        let shader = shader.path.clone();
        self.spawn_file_job("Not edited", move || {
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
        Ok(())
    }

    pub(super) fn open_draft(&mut self) {
        if let Some(draft) = &mut self.draft {
            draft.is_open = true;
            self.terminal_request = Some(TerminalRequest::Edit(draft.path.clone()));
        }
    }

    /// For when the editor has closed.
    pub(super) fn check_draft(&mut self) {
        let Some((draft, scene)) =
            self.draft.clone().zip(self.shader.as_ref().and_then(|it| it.scene()))
        else {
            return;
        };
        let tools = self.project.tools.clone();
        self.spawn_file_job("Not edited", move || {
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
