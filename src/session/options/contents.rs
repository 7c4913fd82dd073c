//! What an options file holds, and what of that applies to one module.

use std::path::Path;

use super::mistake::OptionsText;
use super::{Entry, FilePosition, Mistake, Request, Rule, Trace, igc, write};
use crate::ir::Module;
use crate::passes::Note;
use crate::session::Step;
use crate::session::source::OpenError;
use crate::workload::RunSettings;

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

    pub(super) igc: Vec<igc::Setting>,
    pub(super) source: OptionsText,
}

/// What a file says about one module.
pub struct Chosen {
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
    /// Reports something about a place in the file, such as a step that has failed.
    pub fn mistake(&self, place: &FilePosition, message: impl Into<String>) -> Mistake {
        self.source.mistake(place, message)
    }

    /// Whether saving over the file would lose something: comments, rules, or IGC's syntax.
    pub fn is_hand_written(&self) -> bool {
        let has_comments = self.source.text.lines().any(|line| {
            line != write::HEADING
                && (line.trim_start().starts_with('#')
                    || line.contains(" #")
                    || line.contains("\t#"))
        });
        has_comments || !self.rules.is_empty() || !self.igc.is_empty()
    }

    /// Whether both were read from the same text.
    pub fn has_text_of(&self, other: &Self) -> bool {
        self.source.text == other.source.text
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

    /// The steps that are switched on anywhere in the file, but for spirv-opt's.
    pub fn enabled_steps(&self) -> impl Iterator<Item = &Step> {
        let in_rules = self.rules.iter().map(|rule| (&rule.steps, &rule.pipeline));
        let parts = [(&self.steps, &self.pipeline)].into_iter().chain(in_rules);
        let entries =
            parts.flat_map(|(steps, pipeline)| steps.iter().chain(pipeline.iter().flatten()));
        entries.filter(|it| it.is_on).filter_map(|entry| match &entry.step {
            Request::Step(step) => Some(step),
            Request::SpirvOpt(_) => None,
        })
    }

    /// Whether any module could get settings for the driver from this file.
    pub fn sets_driver(&self) -> bool {
        self.enabled_steps().any(|step| matches!(step, Step::Driver(_)))
            || self.igc.iter().any(igc::Setting::is_for_driver)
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

    pub fn choose(&self, module: Module, file: &Path) -> Result<Chosen, OpenError> {
        let matching = self.matching_rules(&module, file);
        let mut steps = self.steps.clone();
        let mut pipeline = self.pipeline.clone();
        for rule in matching.iter().filter_map(|&position| self.rules.get(position)) {
            steps.extend_from_slice(&rule.steps);
            if let Some(more) = &rule.pipeline {
                pipeline.get_or_insert_default().extend_from_slice(more);
            }
        }
        let igc = igc::apply(&self.igc, self.source.folder(), module)?;
        steps.extend(igc.steps);
        // Without the key, the first step of an outside tool starts the pipeline.
        let own = steps.iter().take_while(|entry| !entry.step.is_outside()).count();
        Ok(Chosen {
            pipeline: pipeline.unwrap_or_else(|| steps.split_off(own)),
            steps,
            is_unmatched: matching.is_empty() && !(self.rules.is_empty() && self.igc.is_empty()),
            module: igc.module,
            notes: igc.notes,
            is_substituted: igc.is_substituted,
            filter: igc.filter,
            trace: igc.trace,
        })
    }
}
