//! Saving the options file and writing the module, without losing what a file holds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::field::Field;
use super::file_jobs::{FileJobs, FileResult};
use super::overlay::{Dialog, Purpose, Question, Remark, Then, Tone};
use super::screens::Screens;
use crate::host::files;
use crate::host::wording::counted;
use crate::session::options::{Document, Options};

/// A name in the working folder that no file has yet.
pub fn unused_name(stem: &str, extension: &str) -> String {
    let numbered = (2..).map(|number| format!("{stem}-{number}.{extension}"));
    let mut names = std::iter::once(format!("{stem}.{extension}")).chain(numbered);
    names.find(|name| Path::new(name).symlink_metadata().is_err()).unwrap_or_default()
}

pub fn stem_of(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_default();
    let is_binary = path.extension().is_some_and(|it| it == "spv");
    let stem = if is_binary { path.file_stem() } else { path.file_name() };
    stem.map_or("steps".into(), |it| it.to_string_lossy().into_owned())
}

pub fn typed_path(text: &str) -> PathBuf {
    match text.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => text.into(),
    }
}

pub struct Saving<'a> {
    pub screens: &'a mut Screens,
    pub jobs: &'a mut FileJobs,
    pub dialog: &'a mut Dialog,
}

impl Saving<'_> {
    /// Saves at once, unless that would lose something.
    pub fn save(&mut self, then: Then) {
        self.screens.end_visit(self.dialog);
        let launch = &self.screens.project.launch;
        let default = PathBuf::from(format!("{}.yaml", stem_of(&launch.input_path)));
        match &launch.options_path {
            Some(path) if self.may_replace(path) => self.save_to(path.clone(), then),
            None if default.symlink_metadata().is_err() => self.save_to(default, then),
            _ => self.ask_where_to_save(then),
        }
    }

    /// The file is read again, since it may have been edited from outside.
    fn may_replace(&self, path: &Path) -> bool {
        let known = &self.screens.project.launch.options;
        let is_ours = self.screens.project.has_saved || !known.is_hand_written();
        !path.exists() || is_ours && Options::load(path).is_ok_and(|it| it.has_text_of(known))
    }

    pub fn ask_where_to_save(&mut self, then: Then) {
        self.screens.end_visit(self.dialog);
        let launch = &self.screens.project.launch;
        if let Some(path) = launch.options_path.as_ref().filter(|it| !self.may_replace(it)) {
            let text = "has comments, rules or edits that saving over it would lose";
            self.dialog.say(Tone::Warning, format!("{} {text}", path.display()));
        }
        let name = unused_name(&stem_of(&launch.input_path), "yaml");
        self.dialog.prompt(Purpose::Save(then), Field::suggesting(name));
    }

    fn overwrite_warning(&self, path: &Path) -> Option<Vec<Remark>> {
        let launch = &self.screens.project.launch;
        let is_input =
            self.screens.shader.as_ref().is_some_and(|it| files::is_same(path, &it.path));
        let what = match &launch.options_path {
            _ if is_input => "is the input module",
            Some(options) if files::is_same(path, options) => "is the options file",
            _ => path.is_file().then_some("already exists")?,
        };
        Some(vec![Tone::Plain.says(format!("{} {what}.", path.display()))])
    }

    pub fn save_as(&mut self, typed: &str, then: Then) {
        let path = typed_path(typed);
        match self.overwrite_warning(&path) {
            Some(warning) => self.dialog.confirm(Question::Save(path, then), warning),
            None => self.save_to(path, then),
        }
    }

    pub fn save_to(&mut self, path: PathBuf, then: Then) {
        let rules = self.screens.folder.as_mut().map(|folder| {
            if let Some(shader) = &self.screens.shader {
                folder.keep(shader);
            }
            folder.rules()
        });
        let (steps, pipeline) =
            self.screens.shader.as_ref().map(|it| it.steps.history.parts()).unwrap_or_default();
        let (launch, tools) =
            (self.screens.project.launch.clone(), self.screens.project.tools.clone());
        self.jobs.spawn("Not saved", move || {
            let mut document = match rules {
                Some(rules) => rules.document(&launch, &tools)?,
                None => Document { steps, pipeline, ..Document::default() },
            };
            document.run = launch.options.run.clone();
            document.save(&path, &tools)?;
            Ok(FileResult::Saved { options: Arc::new(Options::load(&path)?), path, then })
        });
    }

    pub fn saved(&mut self, path: PathBuf, options: Arc<Options>) {
        let mut message = format!("saved {}", path.display());
        if let Some(shader) = &mut self.screens.shader {
            shader.steps.history.mark_saved();
            if let pending @ 1.. = shader.steps.history.pending().count() {
                message +=
                    &format!(", with {} that a replay runs too", counted(pending, "pending step"));
            }
        }
        self.dialog.say(Tone::Good, message);
        if self.screens.shader.as_ref().is_some_and(|shader| shader.is_substituted) {
            self.dialog.say(
                Tone::Warning,
                "saved, but without the ShaderOverride: replay it on the substitute module",
            );
        }

        // The file now holds the passes of `--opt`, which must not be added to it again.
        let launch = &mut self.screens.project.launch;
        (launch.options_path, launch.options, launch.opt) = (Some(path), options, Vec::new());
        (self.screens.project.has_saved, self.screens.project.has_new_inputs) = (true, false);
        if let Some(folder) = &mut self.screens.folder {
            folder.mark_saved(&self.screens.project);
        }
    }

    pub fn ask_where_to_write(&mut self) {
        let Some(shader) = &self.screens.shader else { return };
        let name = unused_name(&format!("{}.out", stem_of(&shader.path)), "spv");
        self.dialog.prompt(Purpose::Write { is_final: true }, Field::suggesting(name));
    }

    pub fn write_as(&mut self, typed: &str, is_final: bool) {
        let path = typed_path(typed);
        match self.overwrite_warning(&path) {
            Some(warning) => self.dialog.confirm(Question::Write { path, is_final }, warning),
            None => self.write_to(path, is_final),
        }
    }

    pub fn write_to(&mut self, path: PathBuf, is_final: bool) {
        let Some(shader) = &self.screens.shader else { return };
        let (count, chain) =
            (shader.steps.steps_to_write(is_final), shader.steps.progress.chain.clone());
        let (engine, all) =
            (shader.steps.progress.engine.clone(), shader.steps.history.enabled().len());
        self.jobs.spawn("Not written", move || {
            crate::session::source::check_binary_name(&path)?;
            anyhow::ensure!(count <= chain.allowed, "a `command` step has not been allowed yet");
            let outcome = engine.snapshots.after(&chain.steps[..count])?;
            files::write_atomically(&path, &outcome.module.to_bytes())?;
            let mut message = format!("wrote {} after {}", path.display(), counted(count, "step"));
            if count < all {
                message += &format!(" of {all}; a replay needs --stop-after {count} to match");
            }
            Ok(FileResult::Written(message))
        });
    }
}
