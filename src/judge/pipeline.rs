//! The judge that always comes first: did the pipeline crash, hang or write an invalid module?

use super::{Failure, JudgeError, Symptom};
use crate::ir::Module;
use crate::session::{ExternalTools, Step, StepError, ToolFault, Validator, apply_all};

#[derive(Clone)]
pub enum Processed {
    Module(Module),
    Failed(Failure),
    /// One of our own steps does not apply to this candidate.
    Inapplicable(String),
}

pub fn process(
    module: &Module,
    passes: &[Step],
    tools: &ExternalTools,
) -> Result<Processed, JudgeError> {
    match apply_all(passes, module, tools).map_err(|failure| failure.error) {
        Ok(outcome) => Ok(Processed::Module(outcome.module)),
        Err(StepError::Tool(failure)) => {
            let (symptom, signature) = match failure.fault {
                // Memory corruption shows as one signal or another, so all count as one bug.
                ToolFault::Crashed => (Symptom::Crash, String::new()),
                ToolFault::Refused => {
                    (Symptom::Crash, format!("error: {}", signature(&failure.output)))
                }
                ToolFault::Hung => (Symptom::Hang, String::new()),
                ToolFault::Unreadable => (Symptom::InvalidOutput, "unreadable".to_owned()),
            };
            Ok(Processed::Failed(Failure {
                symptom,
                in_pipeline: true,
                signature,
                detail: failure.to_string(),
            }))
        }
        Err(StepError::Cancelled) => Err(JudgeError::Cancelled),
        Err(error @ (StepError::NoMatch { .. } | StepError::BadTarget(_) | StepError::Pass(_))) => {
            Ok(Processed::Inapplicable(error.to_string()))
        }
        Err(error) => Err(JudgeError::Abort(error.to_string())),
    }
}

/// The failure, if a module is invalid although the validator's input is not.
pub fn validate(module: &Module, validator: &Validator) -> Option<Failure> {
    let detail = validator.regression(module)?;
    Some(Failure {
        symptom: Symptom::InvalidOutput,
        in_pipeline: true,
        signature: signature(&detail),
        detail,
    })
}

/// The plain words of a message's first line: ids, names and offsets differ between candidates.
fn signature(message: &str) -> String {
    let is_plain = |word: &&str| {
        word.trim_end_matches([':', ',', '.']).chars().all(|it| it.is_ascii_alphabetic())
    };
    message
        .lines()
        .next()
        .unwrap_or("")
        .split_whitespace()
        .filter(is_plain)
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use super::signature;

    #[test]
    fn one_error_in_two_candidates_has_one_signature() {
        let message =
            |line, id| format!("error: line {line}: ID '{id}' has not been defined\n  %9 = OpIAdd");
        assert_eq!(signature(&message(70, "12[%x]")), signature(&message(3, "400[%400]")));
        assert_ne!(
            signature(&message(70, "12[%x]")),
            signature("error: line 70: Block '1[%1]' is already a merge block")
        );
    }
}
