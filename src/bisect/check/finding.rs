//! What a check found, as its JSON has it and as a person reads it.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::app::protocol::Names;
use crate::bisect::guilty::GuiltyInstruction;
use crate::bisect::settings::RealFault;
use crate::check::{Coverage, FindingKind, Occasion, Reproducer};
use crate::host::wording::counted;
use crate::interpreter::{InstructionLocation, Reason};
use crate::judge::JudgeChoice;

/// The summary names so many shaders in which at least this share of the values had no range.
const MOST_PARTLY_CHECKED: usize = 5;
const NOTABLE_SHARE: f64 = 0.01;

/// What the application called things through `VK_EXT_debug_utils`.
#[derive(Clone, Default, Serialize)]
pub struct GivenNames {
    pub labels: Vec<String>,
    pub command_buffer: Option<String>,
    pub render_pass: Option<String>,
    pub pipeline: Option<String>,
    pub shader: Option<String>,
}

impl GivenNames {
    pub fn of(names: &Names) -> Self {
        let given = |name: &String| (!name.is_empty()).then(|| name.clone());
        Self {
            labels: names.labels.clone(),
            command_buffer: given(&names.command_buffer),
            render_pass: given(&names.render_pass),
            pipeline: given(&names.pipeline),
            shader: given(&names.shader),
        }
    }

    fn sentence(&self) -> Option<String> {
        let labels = (!self.labels.is_empty()).then(|| self.labels.join(" > "));
        let parts = [
            ("command buffer", &self.command_buffer),
            ("label", &labels),
            ("render pass", &self.render_pass),
            ("pipeline", &self.pipeline),
            ("shader", &self.shader),
        ];
        let named = parts
            .into_iter()
            .filter_map(|(what, name)| Some(format!("{what} `{}`", name.as_ref()?)));
        Some(Vec::from_iter(named).join(", ")).filter(|sentence| !sentence.is_empty())
    }
}

/// Texts hold the application's own names: escape them before they reach a terminal.
#[derive(Clone, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub shader: String,
    pub stage: &'static str,
    pub entry_point: String,
    pub frame: u64,
    #[serde(rename = "use")]
    pub use_number: u64,
    pub invocation: [u32; 3],
    pub names: GivenNames,
    pub device: String,
    pub instruction: Option<GuiltyInstruction>,
    pub no_line_reason: Option<&'static str>,
    /// Those of an instruction that is undefined or makes a NaN.
    pub operands: Vec<String>,
    pub decided: bool,
    pub message: String,
    /// Within the output folder.
    pub folder: Option<PathBuf>,
    /// For a fault of the shader's own: its kind, and the variable that was never set or the other
    /// side of a race.
    #[serde(skip)]
    pub reason: Option<Reason>,
    #[serde(skip)]
    pub origin: Option<InstructionLocation>,
    #[serde(skip)]
    pub occasion: Occasion,
    #[serde(skip)]
    pub reproducer: Option<Arc<Reproducer>>,
    /// The judge that saw the reproducer show it again.
    #[serde(skip)]
    pub shown_by: Option<JudgeChoice>,
}

/// Without the invocation, which a finding names in its stage's own terms.
fn behaviour(instruction: &GuiltyInstruction) -> String {
    GuiltyInstruction { invocation: None, ..instruction.clone() }.behaviour()
}

impl Finding {
    /// `None` unless its reproducer has only a stand-in for the faulty instruction.
    pub fn real_fault(&self) -> Option<RealFault> {
        self.reproducer.as_ref()?.stand_in?;
        Some(RealFault { instruction: self.instruction.clone(), message: self.message.clone() })
    }

    /// Within one use, a wrong value comes first, since the rest may follow from it.
    pub fn rank(&self) -> (u64, FindingKind) {
        (self.occasion.order, self.kind)
    }

    pub fn is_same_instruction(&self, other: &Self) -> bool {
        let key = |finding: &Self| {
            let instruction = finding.instruction.as_ref();
            instruction.map(|it| {
                let text = if it.id.is_none() { it.code_around.last().cloned() } else { None };
                (it.id, it.opcode.clone(), text)
            })
        };
        self.shader == other.shader && key(self) == key(other)
    }

    pub fn headline(&self) -> String {
        let what = match self.kind {
            FindingKind::WrongValue => "the driver computes a wrong value",
            FindingKind::Undefined => "the shader has undefined behaviour",
            FindingKind::NotFinite => "the shader makes a NaN or an infinity",
        };
        format!("{}: {what}", if self.is_certain() { "Found" } else { "Probably" })
    }

    /// Whether the fault is certain. Its instruction may still be a guess.
    pub fn is_certain(&self) -> bool {
        self.decided || self.shown_by.is_some()
    }

    /// Such as `frame 5, use 11, pixel (181, 97)`.
    pub fn moment(&self) -> String {
        let invocation = self.occasion.name_of(self.invocation);
        format!("frame {}, use {}, {invocation}", self.frame, self.use_number)
    }

    /// All of it in one line.
    pub fn sentence(&self) -> String {
        let what = match &self.instruction {
            Some(instruction) => {
                let hedge = if self.decided { "" } else { "probably " };
                format!("{hedge}{}, {}", behaviour(instruction), instruction.place())
            }
            None => self.message.clone(),
        };
        format!("{}: {what}; shader {}, {}", self.headline(), self.shader, self.moment())
    }

    /// Labelled lines for a terminal. A line without a label continues the one above.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(instruction) = &self.instruction {
            let label = if self.decided { instruction.grounds.label() } else { "Probably" };
            facts.extend([(label, instruction.place()), ("", behaviour(instruction))]);
        }
        facts.extend(self.no_line_reason.map(|reason| ("No line", reason.to_owned())));
        if !self.operands.is_empty() {
            facts.push(("Operands", self.operands.join(" and ")));
        }
        facts.push(("What happens", self.message.clone()));
        facts.push(("Shader", format!("{}, {}", self.shader, self.stage)));
        facts.push(("When", self.moment()));
        facts.extend(self.names.sentence().map(|names| ("Named", names)));
        if self.kind == FindingKind::WrongValue {
            facts.push(("Device", self.device.clone()));
        }
        facts
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckOutcome {
    Found,
    Clean,
    Unchecked,
}

#[derive(Serialize)]
pub struct CheckReport {
    pub outcome: CheckOutcome,
    /// The earliest first.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    pub notes: Vec<String>,
}

impl CheckReport {
    pub fn new(mut findings: Vec<Finding>, coverage: Coverage, notes: Vec<String>) -> Self {
        findings.sort_by_key(Finding::rank);
        let outcome = match (findings.len(), coverage.checked) {
            (1.., _) => CheckOutcome::Found,
            (0, 0) => CheckOutcome::Unchecked,
            (0, _) => CheckOutcome::Clean,
        };
        Self { outcome, findings, coverage, notes }
    }

    pub fn headline(&self) -> String {
        match self.outcome {
            CheckOutcome::Found => counted(self.findings.len(), "finding"),
            CheckOutcome::Clean => "Nothing was wrong in what was checked".to_owned(),
            CheckOutcome::Unchecked => "Nothing could be checked".to_owned(),
        }
    }

    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let coverage = &self.coverage;
        let mut facts = vec![(
            "Shaders",
            format!("{} checked, of {} that ran", coverage.checked, coverage.shaders),
        )];
        if coverage.checked > 0 {
            let values = coverage.compared_values + coverage.open_values;
            facts.extend([
                ("Uses", format!("{} sampled, of {}", coverage.checked_uses, coverage.uses)),
                ("Invocations", format!("{} replayed from their logs", coverage.invocations)),
                (
                    "Values",
                    format!(
                        "{} compared with what Vulkan allows, of {values}",
                        coverage.compared_values
                    ),
                ),
            ]);
        }
        if coverage.copied_dispatches > 0 {
            facts.push((
                "Dispatches",
                format!("{} run again on copies", coverage.copied_dispatches),
            ));
        }
        for (position, unchecked) in coverage.unchecked.iter().enumerate() {
            let label = if position == 0 { "Not checked" } else { "" };
            facts.push((label, format!("{}: {}", unchecked.shader, unchecked.reason)));
        }
        let notable = coverage.partly_checked.iter().filter(|it| it.open_share() >= NOTABLE_SHARE);
        for (position, partly) in notable.take(MOST_PARTLY_CHECKED).enumerate() {
            let label = if position == 0 { "Partly checked" } else { "" };
            let (shader, open, reason) = (&partly.shader, partly.open_values, &partly.reason);
            let all = open + partly.compared_values;
            facts.push((
                label,
                format!("{shader}: {open} of {all} values may be anything; {reason}"),
            ));
        }
        if !coverage.idle.is_empty() {
            facts.push((
                "Idle",
                format!("{} bound, but not seen to run", counted(coverage.idle.len(), "shader")),
            ));
        }
        facts
    }
}
