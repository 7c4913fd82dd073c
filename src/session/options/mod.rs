//! Options files: spvsect's YAML, and IGC's Options.txt.

mod igc;
mod located;
mod mistake;
mod read;
mod rule;
mod steps;
mod write;
mod yaml;

use std::path::{Path, PathBuf};

pub use igc::{Trace, options_txt};
pub use mistake::{Mistake, Place};
pub use rule::Rule;
pub use write::Document;

use super::Step;
use super::source::OpenError;
use crate::host::files::{self, FileError};
use crate::ir::Module;
use crate::passes::Note;
use crate::workload::RunSettings;

/// The version that is written, and the newest that is read.
const FORMAT_VERSION: u32 = 1;
const SIZE_LIMIT: u64 = 16 << 20;

/// A step as a file states it, before spirv-opt has been asked what its flags stand for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Step(Step),
    SpirvOpt(Vec<String>),
}

impl Request {
    pub fn is_outside(&self) -> bool {
        !matches!(self, Self::Step(step) if !step.is_outside())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<S> {
    pub step: S,
    pub is_on: bool,
    pub place: Place,
}

impl<S> Entry<S> {
    pub fn new(step: S) -> Self {
        Self { step, is_on: true, place: Place::Nowhere }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OptionsError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Mistake(#[from] Mistake),
}

/// The default is an empty file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub steps: Vec<Entry<Request>>,
    pub pipeline: Option<Vec<Entry<Request>>>,
    pub rules: Vec<Rule<Request>>,
    pub target_env: Option<String>,
    /// The spirv-opt that the file was saved with.
    pub optimizer_version: Option<String>,
    pub run: RunSettings,
    /// What was read otherwise than it was written, or not at all.
    pub warnings: Vec<String>,

    igc: Vec<igc::Setting>,
    file: PathBuf,
    text: String,
}

/// What a file says about one module.
pub(super) struct Chosen {
    pub module: Module,
    pub steps: Vec<Entry<Request>>,
    pub pipeline: Vec<Entry<Request>>,
    pub notes: Vec<Note>,
    pub is_unmatched: bool,
    pub is_substituted: bool,
    pub filter: igc::PassFilter,
    pub trace: Trace,
}

impl Options {
    pub fn load(path: &Path) -> Result<Self, OptionsError> {
        Ok(Self::parse(&files::read(path, SIZE_LIMIT)?, path)?)
    }

    /// `file` is named in messages, and paths in the file start from its folder.
    pub fn parse(bytes: &[u8], file: &Path) -> Result<Self, Mistake> {
        let text = files::text_of(bytes);
        let mut options = Self { file: file.to_owned(), text, ..Self::default() };
        if crate::ir::has_magic(bytes) {
            return Err(options.mistake(
                &Place::Nowhere,
                "this is a SPIR-V module, not an options file; the options file comes first",
            ));
        }
        if igc::is_options_txt(&options.text) {
            igc::read(&mut options)
        } else {
            read::read(&mut options)
        }?;
        Ok(options)
    }

    /// Whether saving over the file would lose something: comments, rules, or IGC's syntax.
    pub fn is_hand_written(&self) -> bool {
        let has_comments = self.text.lines().any(|line| {
            line != write::HEADING && (line.trim_start().starts_with('#') || line.contains(" #"))
        });
        has_comments || !self.rules.is_empty() || !self.igc.is_empty()
    }

    /// Whether both were read from the same text.
    pub fn has_text_of(&self, other: &Self) -> bool {
        self.text == other.text
    }

    /// Whether any module could get a pipeline from this file.
    pub fn has_pipeline(&self) -> bool {
        let parts = [(&self.steps, &self.pipeline)]
            .into_iter()
            .chain(self.rules.iter().map(|rule| (&rule.steps, &rule.pipeline)));
        parts.into_iter().any(|(steps, pipeline)| {
            pipeline
                .as_ref()
                .map_or_else(|| steps.iter().any(|it| it.step.is_outside()), |it| !it.is_empty())
        })
    }

    fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    /// The rules that match a module, by their position in the file.
    pub fn matching_rules(&self, module: &Module, file: &Path) -> Vec<usize> {
        if self.rules.is_empty() && self.igc.is_empty() {
            return Vec::new();
        }
        let (hash, entry_points) = (module.hash(), module.globals.entry_points());
        let yaml = self.rules.iter().map(|rule| rule.matches(hash, entry_points, file));
        let igc = self.igc.iter().map(|setting| setting.scope.rank(hash, entry_points).is_some());
        yaml.chain(igc)
            .enumerate()
            .filter(|&(_, matches)| matches)
            .map(|(position, _)| position)
            .collect()
    }

    pub(super) fn choose(&self, module: Module, file: &Path) -> Result<Chosen, OpenError> {
        let matching = self.matching_rules(&module, file);
        let mut chosen = Chosen {
            module,
            steps: self.steps.clone(),
            pipeline: Vec::new(),
            notes: Vec::new(),
            is_substituted: false,
            is_unmatched: matching.is_empty() && !(self.rules.is_empty() && self.igc.is_empty()),
            filter: igc::PassFilter::default(),
            trace: Trace::default(),
        };
        let mut pipeline = self.pipeline.clone();
        for rule in matching.iter().filter_map(|&position| self.rules.get(position)) {
            chosen.steps.extend_from_slice(&rule.steps);
            if let Some(more) = &rule.pipeline {
                pipeline.get_or_insert_default().extend_from_slice(more);
            }
        }
        igc::apply(self, &mut chosen)?;
        // Without the key, the first step of an outside tool starts the pipeline.
        let own = chosen.steps.iter().take_while(|entry| !entry.step.is_outside()).count();
        chosen.pipeline = pipeline.unwrap_or_else(|| chosen.steps.split_off(own));
        Ok(chosen)
    }
}
