//! The check that comes before any judge: did the pipeline crash, hang or write an invalid module?

use super::error::Result;
use super::observation::{Failure, Observation, Signature, Symptom};
use crate::ir::{Id, Module};
use crate::session::{ExternalTools, Step, StepError, ToolFault, apply_all};

/// The module after some steps, or why there is none.
pub fn process(
    module: &Module,
    steps: &[Step],
    tools: &ExternalTools,
) -> Result<Result<Module, Observation>> {
    let failure = match apply_all(steps, module, tools) {
        Ok(outcome) => return Ok(Ok(outcome.module)),
        Err(failure) => failure,
    };
    match &failure.error {
        StepError::Tool(tool) => {
            let (symptom, signature) = match tool.fault {
                ToolFault::Crashed => (Symptom::Crash, Signature::Signal),
                ToolFault::Refused => (Symptom::Crash, complaint(&tool.output, Id::INVALID)),
                ToolFault::Hung => (Symptom::Hang, Signature::TimedOut),
                ToolFault::Unreadable => (Symptom::InvalidOutput, Signature::Unreadable),
            };
            Ok(Err(Observation::Bad(Failure {
                in_pipeline: true,
                returned_error: matches!(tool.fault, ToolFault::Refused),
                ..Failure::new(symptom, signature, tool.to_string())
            })))
        }
        StepError::NoMatch { .. } | StepError::BadTarget(_) | StepError::Pass(_) => {
            Ok(Err(Observation::Skip(failure.to_string())))
        }
        _ => Err(failure.into()),
    }
}

/// What spirv-val's message amounts to. Ids below `stable_ids` are the same in every candidate.
pub fn invalid_output(message: String, stable_ids: Id) -> Observation {
    Observation::Bad(Failure {
        symptom: Symptom::InvalidOutput,
        in_pipeline: true,
        returned_error: false,
        signature: complaint(&message, stable_ids),
        detail: message,
    })
}

/// SPIRV-Tools prints the error, and on a later line the instruction.
fn complaint(message: &str, stable_ids: Id) -> Signature {
    let is_plain = |word: &&str| {
        word.trim_end_matches([':', ',', '.']).chars().all(|it| it.is_ascii_alphabetic())
    };
    let mut lines = message.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let words: Vec<&str> = lines.next().into_iter().flatten().filter(is_plain).collect();
    let instruction = lines.find_map(|line| match line[..] {
        [result, "=", "OpExtInst", _, _, name, ..] => Some((result, name)),
        [result, "=", opcode, ..] if opcode.starts_with("Op") => Some((result, opcode)),
        [opcode, ..] if opcode.starts_with("Op") => Some(("", opcode)),
        _ => None,
    });
    let result = instruction.and_then(|(result, _)| result.strip_prefix('%')?.parse().ok());
    Signature::Complaint {
        words: words.join(" "),
        opcode: instruction.map(|(_, opcode)| opcode.to_owned()),
        result: result.filter(|&id| id < stable_ids),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_bug_is_the_same_complaint_about_the_same_instruction() {
        let seen = |error: &str, instruction: &str| {
            invalid_output(
                format!("error: line {}: {error}\n  {instruction}", error.len()),
                Id(100),
            )
        };
        let bug = seen("ID '12[%x]' has not been defined", "%9 = OpIAdd %uint %x %y");
        let undefined = "ID '400[%400]' has not been defined";
        assert!(bug.agrees_with(&seen(undefined, "%9 = OpIAdd %uint %400 %7")));
        assert!(bug.agrees_with(&seen(undefined, "%512 = OpIAdd %uint %400 %7")), "a copy");
        assert!(!bug.agrees_with(&seen(undefined, "%10 = OpIAdd %uint %400 %7")));
        assert!(!bug.agrees_with(&seen(undefined, "OpStore %400 %7")));
        assert!(!bug.agrees_with(&seen("Expected an integer type", "%9 = OpIAdd %float %x %y")));
    }
}
