//! What a hunt found, as `report.json` has it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::bisect::findings::{BadPass, Confidence};
use crate::bisect::guilty::{GuiltyInstruction, marked};
use crate::host::wording::{counted, listed};
use crate::ir::Id;
use crate::judge::Symptom;
use crate::run::{NeverRan, Undefined};
use crate::workload::{InputsSummary, RunSettings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Found,
    Uncertain,
    #[default]
    NotReproduced,
}

impl Conclusion {
    pub fn headline(self) -> &'static str {
        match self {
            Self::Found => "Found",
            Self::Uncertain => "Uncertain",
            Self::NotReproduced => "Not reproduced: nothing was found",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct GuiltyCall {
    pub callee: String,
    pub caller: String,
    pub site: usize,
    pub call: String,
}

/// The shaders of a folder that fail alike.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    pub symptom: Symptom,
    pub first_bad_pass: Option<BadPass>,
    pub modules: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Cure {
    pub description: String,
    pub file: &'static str,
}

/// Texts hold names and tools' output: escape them before they reach a terminal.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub outcome: Conclusion,
    pub symptom: Option<Symptom>,
    /// Whether the pipeline itself fails, rather than its output when run.
    pub in_pipeline: bool,
    /// What the judge said of the reproducer.
    pub detail: Option<String>,
    /// Likeliest first.
    pub instructions: Vec<GuiltyInstruction>,
    /// Whether the first of them stands out from the others.
    pub instruction_decided: Option<bool>,
    /// What the shader itself does wrong.
    pub undefined: Vec<Undefined>,
    /// If nothing was found, the code that none of the made-up inputs reached.
    pub never_ran: Vec<NeverRan>,
    pub first_bad_pass: Option<BadPass>,
    pub minimal_passes: Vec<String>,
    pub culprits: Vec<String>,
    pub culprit_ids: Vec<Id>,
    pub confidence: Option<Confidence>,
    pub call_site: Option<GuiltyCall>,
    pub needed: Vec<String>,
    pub evidence: Vec<String>,
    /// Why the outcome is uncertain.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
    pub workaround: Option<Cure>,
    pub modules: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<Group>>,
    pub probes: usize,
    /// The probes that reducing took, which `probes` does not count.
    pub reduction_probes: usize,
    /// Of the probes, those that judged a candidate again.
    pub confirmations: usize,
    /// How often the judge ran in this process, repetitions included.
    pub runs: usize,
    /// How often the application was started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts: Option<usize>,
    /// Of the probes, those that named a folder's guilty shaders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module_probes: Option<usize>,
    pub input_bytes: Option<usize>,
    pub repro_bytes: Option<usize>,
    /// Besides names and lines.
    pub input_instructions: Option<usize>,
    pub repro_instructions: Option<usize>,
    /// Versions, by tool or device.
    pub tools: BTreeMap<String, String>,
    pub validator_flags: Vec<String>,
    /// What the built-in runner gave the shader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<InputsSummary>,
    /// The `run:` section with which the whole shader, not the reduced one, shows the bug.
    #[serde(skip)]
    pub run: Option<RunSettings>,
    /// The command that shows the finding in the interface.
    pub open_command: Option<String>,
}

impl Report {
    /// The answer, which comes before all else. A line without a label continues the one above.
    fn lead(&self) -> Vec<(&'static str, String)> {
        let Some((first, others)) = self.instructions.split_first() else { return Vec::new() };
        let mut lines = vec![(first.grounds.label(), first.place()), ("", first.behaviour())];
        lines.extend(first.became.as_ref().map(|became| match &self.first_bad_pass {
            Some(pass) => ("Changed by", format!("pass {pass}, to {became}")),
            None => ("Changed to", became.clone()),
        }));
        if self.instruction_decided == Some(false) {
            lines.push((
                "Could not decide",
                match others {
                    [] => "the fault may lie near this instruction rather than in it".to_owned(),
                    _ => "between that and".to_owned(),
                },
            ));
            lines.extend(
                others.iter().map(|it| ("", format!("{}: {}", it.place(), it.behaviour()))),
            );
        }
        lines
    }

    /// The source around the first instruction, with its line marked.
    pub fn source_lines(&self) -> Vec<String> {
        let Some(first) = self.instructions.first() else { return Vec::new() };
        let show = |(number, text): &(u32, String)| {
            marked(Some(*number) == first.line, '>', &format!("{number:4}  {text}"))
        };
        first.source_around.iter().map(show).collect()
    }

    pub fn undefined_lines(&self) -> Vec<String> {
        self.undefined.iter().map(ToString::to_string).collect()
    }

    pub fn never_ran_lines(&self) -> Vec<String> {
        const MOST: usize = 12;
        let shown = self.never_ran.iter().take(MOST).map(ToString::to_string);
        let more = self.never_ran.len().saturating_sub(MOST);
        shown.chain((more > 0).then(|| format!("and {more} more, which --json lists"))).collect()
    }

    pub fn code_lines(&self) -> &[String] {
        self.instructions.first().map_or(&[], |first| &first.code_around)
    }

    /// The findings as labelled lines, for a terminal or a table.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let list = |names: &[String]| (!names.is_empty()).then(|| listed(names, 16));
        let confidence = match self.confidence {
            Some(Confidence::Isolated) => " (isolated)",
            Some(Confidence::Likely) => " (likely)",
            Some(Confidence::Undecided) => " (undecided)",
            None => "",
        };
        let facts = [
            ("Symptom", self.symptom.map(|it| it.describe().to_owned())),
            ("Shaders", list(&self.modules)),
            ("First bad pass", self.first_bad_pass.as_ref().map(BadPass::to_string)),
            ("Minimal passes", list(&self.minimal_passes)),
            ("Culprit", list(&self.culprits).map(|names| names + confidence)),
            (
                "Call site",
                self.call_site.as_ref().map(|it| {
                    format!("{}, call {} of {} in {}", it.call, it.site, it.callee, it.caller)
                }),
            ),
            ("Functions needed", list(&self.needed)),
            (
                "Workaround",
                self.workaround
                    .as_ref()
                    .map(|it| it.description.clone())
                    .or(self.repro_bytes.map(|_| "none found".to_owned())),
            ),
            (
                "Reproducer",
                self.repro_instructions
                    .zip(self.input_instructions)
                    .map(|(small, large)| format!("{small} instructions, from {large}")),
            ),
            (
                "Probes",
                Some(match self.reduction_probes {
                    0 => self.probes.to_string(),
                    more => format!("{}, and {more} to reduce", self.probes),
                }),
            ),
            ("Application starts", self.starts.map(|starts| starts.to_string())),
        ];
        let known = facts.into_iter().filter_map(|(label, value)| Some((label, value?)));
        self.lead().into_iter().chain(known).collect()
    }
}

impl std::fmt::Display for Group {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let pass = self
            .first_bad_pass
            .as_ref()
            .map_or("without the pipeline".to_owned(), |pass| format!("from pass {pass}"));
        write!(out, "{} {pass}: {}", self.symptom.describe(), counted(self.modules.len(), "shader"))
    }
}
