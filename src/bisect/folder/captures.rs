//! The captures that `launch --capture` saves beside an application's shaders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dump::Dump;
use crate::bisect::context::Context;
use crate::bisect::settings::HuntSettings;
use crate::judge::{Judge, JudgeChoice, JudgeError, Result};
use crate::session::options::Options;

/// The default gives no inputs, so that all are made up.
#[derive(Default)]
pub struct Capture {
    path: Option<PathBuf>,
    options: Options,
}

impl Capture {
    pub fn load(path: &Path) -> Result<Self> {
        let options = Options::load(path).map_err(|error| JudgeError::Unfit(error.to_string()))?;
        Ok(Self { path: Some(path.to_owned()), options })
    }

    /// `HASH.yaml`, `HASH.2.yaml` and so on for `HASH.spv`, unless the user has given inputs.
    pub fn beside(dump: &Dump, file: &Path) -> Result<Vec<Self>> {
        if !dump.options.run.bindings.is_empty() {
            return Ok(Vec::new());
        }
        let extensions = (1..)
            .map(|number| if number == 1 { "yaml".to_owned() } else { format!("{number}.yaml") });
        let paths =
            extensions.map(|extension| dump.folder.root.join(file).with_extension(extension));
        // Any other options file of that name is the user's own, and is for `--options`.
        let is_named_by_hash =
            file.file_stem().and_then(|stem| stem.to_str()).is_some_and(|stem| {
                stem.len() == 16 && stem.bytes().all(|digit| digit.is_ascii_hexdigit())
            });
        paths
            .take_while(|path| is_named_by_hash && path.is_file())
            .map(|path| Self::load(&path))
            .collect()
    }

    /// Whether it puts a module that replays logs in the shader's place.
    pub fn is_replay(&self) -> bool {
        !self.options.steps.is_empty()
    }

    pub fn describe(&self) -> String {
        match &self.path {
            Some(path) => format!("the inputs in {}", path.display()),
            None => "made-up inputs".to_owned(),
        }
    }

    /// The hunt's options, with this capture's inputs and its step.
    pub fn added_to(&self, dump: &Dump) -> Options {
        let (mut options, own) = (dump.options.clone(), &dump.context.settings.run);
        options.run = self.options.run.clone();
        (options.run.tolerance, options.run.robustness) = (own.tolerance, own.robustness);
        options.steps.splice(..0, self.options.steps.iter().cloned());
        options
    }
}

/// What a hunt needs to go on with a capture and the built-in runner.
pub struct InPlace {
    options: Options,
    settings: HuntSettings,
    judge: Arc<dyn Judge>,
}

impl InPlace {
    pub fn new(dump: &Dump, capture: &Capture, choice: JudgeChoice) -> Self {
        let options = capture.added_to(dump);
        let (judge, run) = (choice.build(&options.run), options.run.clone());
        Self {
            options,
            settings: HuntSettings { judge: choice, run, ..dump.context.settings.clone() },
            judge,
        }
    }

    pub fn dump<'a>(&'a self, dump: &Dump<'a>) -> Dump<'a> {
        let context = Context { settings: &self.settings, judge: &self.judge, ..dump.context };
        Dump { options: &self.options, context, ..*dump }
    }
}
