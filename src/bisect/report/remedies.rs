//! What a report says of the cures and switches that a hunt found.

use serde::Serialize;

use crate::bisect::guilty::GuiltyInstruction;
use crate::bisect::remedies::{BadLimit, Cure, Switches};
use crate::session::options::{Document, Entry, Rule};
use crate::workload::RunSettings;

/// Texts hold the module's own names: escape them before they reach a terminal.
#[derive(Clone, Debug, Serialize)]
pub struct ReportedCure {
    pub step: String,
    /// The first of `shaders`, which has the place.
    pub shader: String,
    pub shaders: Vec<String>,
    pub function: Option<String>,
    pub source_file: Option<String>,
    pub line: Option<u32>,
    /// Its options file, within the report's folder.
    pub file: String,
    pub advice: &'static str,
    /// The matching fault that the interpreter sees there. Without one, the shader is not blamed.
    pub fault: Option<String>,
    /// Whether it was seen to cure more than once.
    pub confirmed: bool,
    #[serde(skip)]
    pub cure: Cure,
}

impl ReportedCure {
    /// `position` counts from 0.
    pub fn new(position: usize, cure: &Cure) -> Self {
        let (place, shaders) =
            (cure.place.as_ref().map(|it| &it.0), cure.shaders.iter().map(|it| it.0.to_string()));
        let shaders = Vec::from_iter(shaders);
        Self {
            step: cure.name(),
            shader: shaders.first().cloned().unwrap_or_default(),
            shaders,
            function: place.and_then(|it| it.function.clone()),
            source_file: place.and_then(|it| it.file.clone()),
            line: place.and_then(|it| it.line),
            file: format!("workarounds/{}-{}.yaml", position + 1, cure.step.key()),
            advice: cure.advice(),
            fault: cure.fault.clone(),
            confirmed: cure.is_confirmed,
            cure: cure.clone(),
        }
    }

    pub fn place(&self) -> Option<&GuiltyInstruction> {
        self.cure.place.as_ref().map(|(place, _)| place)
    }

    /// `run` is for a module by itself.
    pub fn document(&self, run: RunSettings) -> Document {
        let entries = |steps: &[_]| Vec::from_iter(steps.iter().cloned().map(Entry::new));
        match &self.cure.shaders[..] {
            [(_, steps)] if !self.cure.is_among_others => {
                Document { steps: entries(steps), run, ..Document::default() }
            }
            shaders => {
                let rules =
                    shaders.iter().map(|(hash, steps)| Rule::for_hashes([*hash], entries(steps)));
                Document { rules: rules.collect(), ..Document::default() }
            }
        }
    }
}

/// `blame` is whose fault the rest of the hunt has shown it to be.
pub fn cure_lines(cures: &[ReportedCure], blame: Option<&str>) -> Vec<(&'static str, String)> {
    let Some((first, others)) = cures.split_first() else { return Vec::new() };
    let mut lines = vec![
        ("Cured by", first.cure.sentence()),
        ("What to change", first.advice.to_owned()),
        ("Whose fault", blame.map_or_else(|| first.cure.verdict(), str::to_owned)),
        ("Options file", first.file.clone()),
    ];
    for (position, other) in others.iter().enumerate() {
        lines.push((if position == 0 { "Also cured by" } else { "" }, other.cure.sentence()));
    }
    lines
}

pub fn switch_lines(
    limit: Option<&BadLimit>,
    switches: Option<&Switches>,
) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    if let Some(BadLimit { limit, pass, last_good }) = limit {
        let range = match last_good + 1 {
            first if first < *limit => format!(" (or any from {first}, which could not be judged)"),
            _ => String::new(),
        };
        lines.push(("First bad limit", format!("{limit}{range}")));
        lines.extend(pass.clone().map(|pass| ("", pass)));
    }
    lines.extend(
        switches.map(|it| {
            ("Cured by switch", it.setting.clone().unwrap_or_else(|| it.names.join(",")))
        }),
    );
    lines
}
