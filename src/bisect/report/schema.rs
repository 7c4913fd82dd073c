//! What a hunt found, as `report.json` has it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::remedies::{ReportedCure, cure_lines, switch_lines};
use crate::bisect::findings::{BadPass, Confidence};
use crate::bisect::guilty::{Grounds, GuiltyInstruction, marked};
use crate::bisect::input_source::InputSource;
use crate::bisect::remedies::{BadLimit, Switches};
use crate::host::wording::{counted, listed};
use crate::ir::Id;
use crate::judge::Symptom;
use crate::run::{NeverRan, Undefined};
use crate::vulkan::INVALID_USE;
use crate::workload::{InputsSummary, RunSettings};

/// How many names a line of the summary spells out.
const MOST_LISTED: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conclusion {
    Found,
    Uncertain,
    #[default]
    NotReproduced,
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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub returned_error: bool,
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
    /// Whether the symptom `crash` stands for a tool's exit status or a driver's `VkResult`.
    pub returned_error: bool,
    /// What the judge said of the reproducer.
    pub detail: Option<String>,
    /// Likeliest first.
    pub instructions: Vec<GuiltyInstruction>,
    /// Whether an experiment upheld the first of them.
    pub instruction_decided: Option<bool>,
    /// Why a bug has no instruction, or why its instruction has no line.
    pub no_line_reason: Option<String>,
    /// What the shader itself does wrong.
    pub undefined: Vec<Undefined>,
    /// If nothing was found, the code that none of the made-up inputs reached.
    pub never_ran: Vec<NeverRan>,
    pub first_bad_pass: Option<BadPass>,
    pub minimal_passes: Vec<String>,
    pub culprits: Vec<String>,
    pub culprit_ids: Vec<Id>,
    /// Where the first culprit starts, such as `blur.frag:12`.
    #[serde(skip)]
    pub culprit_start: Option<String>,
    /// Whether the module has other functions than the culprits, so that naming them says something.
    #[serde(skip)]
    pub has_other_functions: bool,
    pub confidence: Option<Confidence>,
    pub call_site: Option<GuiltyCall>,
    pub needed: Vec<String>,
    pub evidence: Vec<String>,
    /// Why the outcome is uncertain.
    pub doubts: Vec<String>,
    pub notes: Vec<String>,
    pub workaround: Option<Cure>,
    #[serde(skip)]
    pub was_workaround_sought: bool,
    /// Every cure that was seen, the likeliest explanation first.
    pub workarounds: Vec<ReportedCure>,
    pub first_bad_limit: Option<BadLimit>,
    /// The smallest set of a compiler's switches that cures.
    #[serde(serialize_with = "switch_names")]
    pub switches: Option<Switches>,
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
    /// Where the inputs came from with which the runner saw the bug.
    pub input_source: Option<InputSource>,
    /// The `run:` section with which the whole shader, not the reduced one, shows the bug.
    #[serde(skip)]
    pub run: Option<RunSettings>,
    /// The command that shows the finding in the interface.
    pub open_command: Option<String>,
}

fn switch_names<S: serde::Serializer>(
    switches: &Option<Switches>,
    out: S,
) -> Result<S::Ok, S::Error> {
    out.collect_seq(switches.iter().flat_map(|switches| &switches.names))
}

impl Report {
    /// A cure is the answer unless an experiment has shown a wrong instruction somewhere else.
    pub fn leading_cure(&self) -> Option<&ReportedCure> {
        let cure = self.workarounds.first()?;
        let has_place =
            cure.place().is_some() || self.instructions.is_empty() && self.culprits.is_empty();
        let decided =
            if self.instruction_decided == Some(true) { self.instructions.first() } else { None };
        let is_there =
            decided.is_none_or(|it| (&it.function, it.line) == (&cure.function, cure.line));
        (cure.fault.is_some() || has_place && is_there).then_some(cure)
    }

    fn shown_instruction(&self) -> Option<&GuiltyInstruction> {
        self.leading_cure().and_then(ReportedCure::place).or(self.instructions.first())
    }

    /// With no bug to name, the shader's own undefined behaviour is the answer.
    pub fn leading_undefined(&self) -> Option<&Undefined> {
        if self.symptom.is_none() { self.undefined.first() } else { None }
    }

    pub fn headline(&self) -> &'static str {
        let is_certain =
            self.leading_undefined().map(|it| it.inputs.is_empty() && !it.is_foreseen());
        match (self.outcome, is_certain) {
            (Conclusion::Found, _) if self.leading_cure().is_some() => "Found a cure",
            (Conclusion::Found, _) if self.instruction_decided == Some(false) => {
                "Found, but the instruction is not certain"
            }
            (Conclusion::Found, _) => "Found",
            (Conclusion::Uncertain, None) => "Uncertain",
            (Conclusion::Uncertain, Some(true)) => "Uncertain: the shader has undefined behaviour",
            (Conclusion::Uncertain, Some(false)) => {
                "Uncertain: the shader has undefined behaviour on some inputs"
            }
            (Conclusion::NotReproduced, None) => "Not reproduced: nothing was found",
            (Conclusion::NotReproduced, Some(true)) => {
                "The shader has undefined behaviour, although both sides agree"
            }
            (Conclusion::NotReproduced, Some(false)) => {
                "The shader has undefined behaviour on some inputs, although both sides agree"
            }
        }
    }

    /// Whether the answer is a function, since the instruction is unknown, or is only a guess
    /// while the function is certain.
    pub fn leads_with_function(&self) -> bool {
        let is_certain = self.confidence == Some(Confidence::Isolated) && self.has_other_functions;
        match self.instruction_decided {
            Some(is_decided) => !is_decided && is_certain,
            None => !self.culprits.is_empty(),
        }
    }

    pub fn describe_symptom(&self) -> Option<&'static str> {
        self.symptom.map(|symptom| symptom.describe(self.returned_error))
    }

    fn culprit_line(&self) -> Option<String> {
        if self.culprits.is_empty() {
            return None;
        }
        let confidence = match self.confidence {
            Some(Confidence::Isolated) => " (isolated)",
            Some(Confidence::Likely) => " (probably)",
            Some(Confidence::Undecided) => " (undecided)",
            None => "",
        };
        let start = match &self.culprit_start {
            Some(start) if self.instructions.is_empty() && self.culprits.len() == 1 => {
                format!(", from {start}")
            }
            _ => String::new(),
        };
        Some(format!("{}{confidence}{start}", listed(&self.culprits, MOST_LISTED)))
    }

    /// The instruction and its rivals. A line without a label continues the one above.
    fn instruction_lines(&self) -> Vec<(&'static str, String)> {
        let Some((first, others)) = self.instructions.split_first() else { return Vec::new() };
        let is_decided = self.instruction_decided == Some(true);
        let label = match first.grounds {
            _ if !is_decided => "Probably",
            Grounds::Invalid if self.first_bad_pass.is_none() => "Invalid",
            grounds => grounds.label(),
        };
        let mut lines = vec![(label, first.place()), ("", first.behaviour())];
        lines.extend(first.became.as_ref().map(|became| {
            match (&self.first_bad_pass, &first.was) {
                (Some(pass), _) => ("Changed by", format!("pass {pass}, to {became}")),
                (None, Some(was)) => ("Changed", format!("from {was} to {became}")),
                (None, None) => ("Changed to", became.clone()),
            }
        }));
        if !is_decided {
            let caveat = "no experiment showed that this instruction, and no other, is at fault";
            lines.push(("Not decided", caveat.to_owned()));
            for (position, other) in others.iter().enumerate() {
                let label = if position == 0 { "Or else" } else { "" };
                lines.push((label, format!("{}: {}", other.place(), other.behaviour())));
            }
        }
        lines
    }

    /// The answer, which comes before all else.
    fn lead(&self) -> Vec<(&'static str, String)> {
        let mut lines =
            Vec::from_iter(self.leading_undefined().map(|it| ("Undefined", it.to_string())));
        let blames_driver =
            self.symptom == Some(Symptom::WrongResult) && self.instruction_decided == Some(true);
        let invalid_use =
            self.detail.iter().flat_map(|it| it.lines()).find(|it| it.starts_with(INVALID_USE));
        let blame = invalid_use.or(blames_driver
            .then_some("the driver computes a wrong value, and the change only hides that"));
        let mut cures = cure_lines(&self.workarounds, blame);
        if cures.is_empty() {
            cures.extend(invalid_use.map(|line| ("Whose fault", line.to_owned())));
        }
        if self.leading_cure().is_some() {
            lines.append(&mut cures);
        }
        lines.extend(switch_lines(self.first_bad_limit.as_ref(), self.switches.as_ref()));
        if self.leads_with_function() {
            lines.extend(self.culprit_line().map(|line| ("Culprit", line)));
        }
        lines.extend(self.instruction_lines());
        let label = if self.instructions.is_empty() { "No instruction" } else { "No line" };
        lines.extend(self.no_line_reason.clone().map(|reason| (label, reason)));
        lines.append(&mut cures);
        lines
    }

    /// The source around the first instruction, with its line marked.
    pub fn source_lines(&self) -> Vec<String> {
        let Some(first) = self.shown_instruction() else { return Vec::new() };
        let show = |(number, text): &(u32, String)| {
            marked(Some(*number) == first.line, '>', &format!("{number:4}  {text}"))
        };
        first.source_around.iter().map(show).collect()
    }

    /// Nothing, if the summary has said it all.
    pub fn undefined_lines(&self) -> Vec<String> {
        if self.undefined.len() == 1 && self.leading_undefined().is_some() {
            return Vec::new();
        }
        self.undefined.iter().map(ToString::to_string).collect()
    }

    pub fn never_ran_lines(&self) -> Vec<String> {
        const MOST: usize = 12;
        let shown = self.never_ran.iter().take(MOST).map(ToString::to_string);
        let more = self.never_ran.len().saturating_sub(MOST);
        shown.chain((more > 0).then(|| format!("and {more} more, which --json lists"))).collect()
    }

    pub fn code_lines(&self) -> &[String] {
        self.shown_instruction().map_or(&[], |first| &first.code_around)
    }

    /// The findings as labelled lines, for a terminal or a table.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let list = |names: &[String]| (!names.is_empty()).then(|| listed(names, MOST_LISTED));
        let workaround = match &self.workaround {
            Some(cure) => Some(cure.description.clone()),
            None if self.was_workaround_sought
                && self.workarounds.is_empty()
                && self.switches.is_none() =>
            {
                Some("none found".to_owned())
            }
            None => None,
        };
        let input_warning = match self.symptom {
            Some(Symptom::WrongResult) => self.input_source.and_then(InputSource::warning),
            _ => None,
        };
        let facts = [
            ("Symptom", self.describe_symptom().map(str::to_owned)),
            ("Seen on", input_warning.map(str::to_owned)),
            ("Shaders", list(&self.modules)),
            ("First bad pass", self.first_bad_pass.as_ref().map(BadPass::to_string)),
            ("Minimal passes", list(&self.minimal_passes)),
            ("Culprit", if self.leads_with_function() { None } else { self.culprit_line() }),
            (
                "Call site",
                self.call_site.as_ref().map(|it| {
                    format!("{}, call {} of {} in {}", it.call, it.site, it.callee, it.caller)
                }),
            ),
            ("Functions needed", list(&self.needed)),
            ("Workaround", workaround),
            (
                "Reproducer",
                self.repro_instructions.zip(self.input_instructions).map(|(small, large)| {
                    if small == large {
                        format!("all {large} instructions; it was not reduced")
                    } else {
                        format!("{small} instructions, from {large}")
                    }
                }),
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
        write!(
            out,
            "{} {pass}: {}",
            self.symptom.describe(self.returned_error),
            counted(self.modules.len(), "shader")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Module;
    use crate::ir::spirv::Op;

    /// The labels of the summary for a division in `rowOf`.
    fn labels(is_decided: bool, confidence: Confidence) -> Vec<&'static str> {
        let bytes = include_bytes!("../../../tests/fixtures/locations/lines.spv");
        let module = Module::from_bytes(bytes).unwrap();
        let (site, _) = module.sites().find(|(_, it)| it.is(Op::UDiv)).unwrap();
        let report = Report {
            instructions: Vec::from_iter(GuiltyInstruction::at(&module, site, Grounds::WrongValue)),
            instruction_decided: Some(is_decided),
            culprits: vec!["rowOf".to_owned()],
            confidence: Some(confidence),
            has_other_functions: true,
            ..Report::default()
        };
        report.facts().into_iter().map(|(label, _)| label).collect()
    }

    #[test]
    fn the_headline_says_when_the_instruction_is_a_guess() {
        let headline = |instruction_decided| {
            Report { outcome: Conclusion::Found, instruction_decided, ..Report::default() }
                .headline()
        };
        assert_eq!(headline(Some(true)), "Found");
        assert_eq!(headline(Some(false)), "Found, but the instruction is not certain");
    }

    #[test]
    fn what_is_certain_leads_and_a_guess_is_called_one() {
        assert_eq!(
            labels(true, Confidence::Isolated),
            ["First wrong value", "", "Culprit", "Probes"]
        );
        assert_eq!(
            labels(false, Confidence::Isolated),
            ["Culprit", "Probably", "", "Not decided", "Probes"]
        );
        assert_eq!(
            labels(false, Confidence::Likely),
            ["Probably", "", "Not decided", "Culprit", "Probes"]
        );
    }
}
