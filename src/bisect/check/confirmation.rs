//! Tries to show a suspicion again without the application.

use std::path::Path;
use std::sync::Arc;

use super::finding::{Finding, GivenNames};
use super::saved::{CHECK_FILE, SHADER_FILE};
use crate::bisect::guilty::{Grounds, GuiltyInstruction};
use crate::bisect::progress::{Observer, Progress};
use crate::bisect::report::{INPUT_FILE, OPTIONS_FILE, Report};
use crate::bisect::settings::{Course, HuntSettings};
use crate::bisect::single::bisect_module;
use crate::check::{FindingKind, Reproducer, StandIn, Suspicion};
use crate::host::{files, text};
use crate::ir::MODULE_SIZE_LIMIT;
use crate::judge::{Answer, JudgeChoice, JudgeError, ManualQuestion, Result, SoughtFault, Symptom};
use crate::run::Device;
use crate::session::options::{Document, Options};
use crate::session::{ExternalTools, Plan};

/// The application has the terminal.
struct Silent;

impl Observer for Silent {
    fn progress(&self, _: &Progress) {}

    fn announce(&self, _: &str) {}

    fn ask(&self, _: &ManualQuestion) -> Answer {
        Answer::Quit
    }
}

/// What the suspicion says by itself.
pub fn as_finding(suspicion: &Suspicion) -> Finding {
    let grounds = match suspicion.kind {
        FindingKind::WrongValue => Grounds::WrongValue,
        FindingKind::Undefined => Grounds::Undefined,
        FindingKind::NotFinite => Grounds::NotFinite,
    };
    let located =
        suspicion.site.and_then(|site| GuiltyInstruction::at(&suspicion.module, site, grounds));
    let (occasion, variant) = (&suspicion.occasion, &suspicion.occasion.variant);
    Finding {
        kind: suspicion.kind,
        shader: variant.shader().to_string(),
        stage: variant.stage_name(),
        entry_point: variant.stage.entry_point.clone(),
        frame: occasion.frame,
        use_number: occasion.number,
        invocation: suspicion.invocation,
        names: GivenNames::of(&occasion.names),
        device: variant.device.name.clone(),
        no_line_reason: located.as_ref().and_then(|it| it.why_no_line(&suspicion.module)),
        instruction: located.map(|instruction| GuiltyInstruction {
            invocation: Some(suspicion.invocation),
            expected: suspicion.expected.clone(),
            got: suspicion.got.clone(),
            ..instruction
        }),
        operands: suspicion.operands.clone(),
        decided: suspicion.is_decided,
        message: suspicion.message.clone(),
        folder: None,
        reason: suspicion.reason,
        origin: suspicion.origin.clone(),
        occasion: occasion.clone(),
        reproducer: None,
        shown_by: None,
    }
}

/// `device` is the application's, if spvsect can open it.
fn judge_for(
    finding: &Finding,
    reproducer: &Reproducer,
    device: Option<Device>,
) -> Option<JudgeChoice> {
    if finding.kind == FindingKind::WrongValue {
        let mut judge = JudgeChoice::default();
        judge.options.device = Some(device?).filter(|device| *device != Device::default());
        return Some(judge);
    }
    let instruction = finding.instruction.as_ref()?;
    Some(JudgeChoice::seeking(match (reproducer.stand_in, instruction.id) {
        (Some(StandIn::Overrun), _) => SoughtFault::Overrun,
        (Some(StandIn::TakesUndefined(id)), _) => SoughtFault::TakesUndefined(id),
        (None, Some(id)) => SoughtFault::At(id),
        (None, None) => {
            SoughtFault::Of { opcode: instruction.opcode.clone(), line: instruction.line }
        }
    }))
}

/// For a report, which is read without the rest of the check.
pub fn origin_note(finding: &Finding, reproducer: &Reproducer) -> String {
    let seen = format!("the {} shader {} in {}", finding.stage, finding.shader, finding.moment());
    if reproducer.replayed.is_some() {
        format!("{INPUT_FILE} replays {seen}, with that shader's own code, ids and lines")
    } else {
        format!("the inputs are those of {seen}")
    }
}

fn hunt(
    finding: &Finding,
    reproducer: &Reproducer,
    judge: JudgeChoice,
    folder: &Path,
    tools: &Arc<ExternalTools>,
) -> Result<Report> {
    let input = folder.join(INPUT_FILE);
    let plan = Plan::new(&Options::default(), reproducer.module.clone(), &input, &[], tools)?;
    let settings = HuntSettings {
        output: folder.to_owned(),
        run: reproducer.run.clone(),
        course: Course::Locate,
        notes: vec![origin_note(finding, reproducer)],
        real_fault: finding.real_fault(),
        ..HuntSettings::new(&input, judge)
    };
    bisect_module(&plan, &settings, tools, &Silent)
}

/// Takes the instruction that a hunt named, with the shader's own line and source text.
fn adopt_instruction(
    finding: &mut Finding,
    suspicion: &Suspicion,
    reproducer: &Reproducer,
    report: &Report,
) {
    let named = report.instructions.first().and_then(|named| {
        let own = match named.id {
            // The replay's own code has ids of its own.
            Some(id) => {
                let site = suspicion.module.site_of(id)?;
                GuiltyInstruction::at(&suspicion.module, site, named.grounds)?
            }
            None => named.clone(),
        };
        let invocation =
            if reproducer.replayed.is_some() { Some(finding.invocation) } else { named.invocation };
        Some(GuiltyInstruction {
            invocation,
            expected: named.expected.clone(),
            got: named.got.clone(),
            ..own
        })
    });
    let Some(named) = named else {
        finding.message += "; the driver does so again without the application";
        return;
    };
    finding.invocation = named.invocation.unwrap_or(finding.invocation);
    finding.no_line_reason = named.why_no_line(&suspicion.module);
    finding.decided = report.instruction_decided == Some(true);
    finding.message = match named.grounds {
        Grounds::WrongBranch => "the branch goes a way that its own condition does not allow",
        _ => "the result is not one that the instruction's own operands allow",
    }
    .to_owned();
    finding.instruction = Some(named);
}

/// Writes a folder for a suspicion. `None` if it turns out to be no finding.
pub fn confirm(
    mut suspicion: Suspicion,
    device: impl FnOnce() -> Option<Device>,
    folder: &Path,
    tools: &Arc<ExternalTools>,
) -> Result<Option<Finding>> {
    let mut finding = as_finding(&suspicion);
    let Some(reproducer) = suspicion.reproducer.take().map(Arc::new) else {
        return Ok(suspicion.stands_alone.then_some(finding));
    };
    finding.reproducer = Some(reproducer.clone());
    files::create_folder(folder)?;
    files::write_atomically(&folder.join(INPUT_FILE), &reproducer.module.to_bytes())?;
    let is_wrong_value = finding.kind == FindingKind::WrongValue;
    let judge = judge_for(&finding, &reproducer, is_wrong_value.then(device).flatten());
    let hunted = judge.clone().map(|judge| hunt(&finding, &reproducer, judge, folder, tools));
    let symptom = if is_wrong_value { Symptom::WrongResult } else { Symptom::ShaderFault };
    match (hunted, judge) {
        (Some(Ok(report)), Some(judge)) if report.symptom == Some(symptom) => {
            if is_wrong_value {
                adopt_instruction(&mut finding, &suspicion, &reproducer, &report);
            }
            finding.shown_by = Some(judge);
        }
        (Some(Err(JudgeError::Cancelled)), _) => return Err(JudgeError::Cancelled),
        (Some(Err(error)), _) if !suspicion.stands_alone => return Err(error),
        _ if !suspicion.stands_alone => return Ok(None),
        (hunted, _) => {
            finding.message += &match hunted {
                Some(Err(error)) => {
                    format!("; it could not be tried without the application: {error}")
                }
                None if is_wrong_value => {
                    "; spvsect could not open that device to try it again".to_owned()
                }
                _ => "; it did not show again without the application".to_owned(),
            };
            save_inputs(&reproducer, folder, tools)?;
        }
    }
    if reproducer.replayed.is_some() {
        let shader = suspicion.occasion.variant.open().map_err(JudgeError::Abort)?;
        files::write_atomically(&folder.join(SHADER_FILE), &shader.to_bytes())?;
    }
    finding.folder = folder.file_name().map(Into::into);
    let json = text::json(&finding).map_err(|error| JudgeError::Abort(error.to_string()))?;
    files::write_atomically(&folder.join(CHECK_FILE), json.as_bytes())?;
    Ok(Some(finding))
}

/// A hunt that finds nothing saves no inputs, but the user may still want to look at them.
fn save_inputs(reproducer: &Reproducer, folder: &Path, tools: &ExternalTools) -> Result<()> {
    let (run, copies) = reproducer.run.self_contained(Path::new("inputs"));
    files::create_folder(&folder.join("inputs"))?;
    for (from, to) in copies {
        files::write_atomically(&folder.join(to), &files::read(&from, MODULE_SIZE_LIMIT)?)?;
    }
    let yaml = Document { run, ..Document::default() }.to_yaml(tools);
    let yaml = yaml.map_err(|error| JudgeError::Abort(error.to_string()))?;
    Ok(files::write_atomically(&folder.join(OPTIONS_FILE), yaml.as_bytes())?)
}
