//! What other programs may call. Everything else in the crate can change between releases.

use std::path::Path;
use std::time::Duration;

use crate::diff::{Diff, TextOptions};
use crate::host::process::Cancel;
use crate::interpreter::{self, Config};
use crate::ir::{Module, Printer};
use crate::session::{self, ExternalTools, Plan, ToolSettings};
use crate::workload::Inputs;

/// A mistake in an options file, or a step that failed. The message names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn of(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

/// An options file: spvsect's YAML, or IGC's Options.txt.
#[derive(Clone, Debug)]
pub struct Options(session::options::Options);

impl Options {
    /// Reads a file's content. `path` is named in messages, and paths in the file start from its
    /// folder.
    pub fn parse(content: &[u8], path: &Path) -> Result<Self, Error> {
        session::options::Options::parse(content, path).map(Self).map_err(Error::of)
    }

    /// What was read otherwise than it was written, or not at all.
    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }

    /// Runs the steps on a module, as `spvsect replay --no-validate` does. `file` is the name that
    /// `file` rules see. spirv-opt is taken from `PATH`, and `command` steps are refused.
    pub fn replay(&self, module: &Module, file: &Path) -> Result<Replayed, Error> {
        let tools = ExternalTools::new(ToolSettings {
            target_env: self.0.target_env.clone(),
            ..ToolSettings::default()
        });
        let plan = Plan::new(&self.0, module.clone(), file, &[], &tools).map_err(Error::of)?;
        let outcome = plan.run(&self.0, &tools).map_err(Error::of)?;
        Ok(Replayed {
            module: outcome.module,
            notes: plan.notes.into_iter().chain(outcome.notes).map(|note| note.text).collect(),
        })
    }
}

/// The result of [`Options::replay`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replayed {
    /// The module after the last step.
    pub module: Module,
    /// What the steps changed and left alone. They quote names from the module as they are.
    pub notes: Vec<String>,
}

/// The module as assembly that spirv-as reads back, as `spvsect show` prints it.
pub fn disassemble(module: &Module) -> String {
    let mut text = Vec::new();
    // Writing to memory cannot fail.
    let _ = Printer::new(module)
        .write_module(&mut text, |out, line| std::io::Write::write_all(out, line.text.as_bytes()));
    String::from_utf8_lossy(&text).into_owned()
}

/// A unified diff, as `spvsect diff` prints it. It is empty if only the numbering differs.
pub fn diff(before: &Module, after: &Module) -> String {
    Diff::between(before, after).to_text(TextOptions::default())
}

/// Interprets a module briefly on small made-up inputs, and gives what is undefined in it. It is
/// here for the fuzz target, and is no part of the library's stable interface.
#[doc(hidden)]
pub fn interpret(module: &Module, seed: u64) -> Result<Vec<String>, Error> {
    let small = Options::parse(b"run: {image_size: 4, buffer_words: 64}", Path::new(""))?;
    let inputs = Inputs::new(module, &small.0.run, seed).map_err(Error::of)?;
    let cancel = Cancel::default();
    let config = Config::new(Duration::from_secs(2), &cancel);
    let config = Config { step_budget: 20_000, threads: 1, ..config };
    let result = interpreter::interpret(module, inputs.work(), &inputs.items, &config);
    Ok(result.map_err(Error::of)?.undefined.iter().map(ToString::to_string).collect())
}
