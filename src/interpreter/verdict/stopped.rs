//! Why a run gave no outputs.

use super::coverage::Coverage;
use super::report::{Reporter, Undefined};
use crate::interpreter::lower::{Problem, Refusal};
use crate::interpreter::machine::Halt;
use crate::interpreter::program::Program;
use crate::ir::Module;

/// The texts hold the module's own names: escape them before they reach a terminal.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StopReason {
    #[error("{0}")]
    Refused(String),
    /// The budget of steps ran out.
    #[error("{0}")]
    Endless(String),
    #[error("{0}")]
    TimedOut(String),
    /// It followed a device address that leads to no buffer.
    #[error("{0}")]
    WildAddress(String),
    #[error("cancelled")]
    Cancelled,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Stopped {
    pub reason: StopReason,
    /// Up to the stop, as is the undefined behaviour.
    pub coverage: Coverage,
    pub undefined: Vec<Undefined>,
}

impl From<StopReason> for Stopped {
    fn from(reason: StopReason) -> Self {
        Self { reason, coverage: Coverage::default(), undefined: Vec::new() }
    }
}

impl StopReason {
    pub(in crate::interpreter) fn refused(module: &Module, refusal: Refusal) -> Self {
        let place = refusal.position.map(|position| Reporter::new(module, vec![position]).place(0));
        Self::Refused(match (refusal.problem, place) {
            (Problem::Lacks(what), Some(place)) if what == place.opcode => {
                format!("the interpreter lacks {place}")
            }
            (Problem::Lacks(what), Some(place)) => {
                format!("the interpreter lacks {what}, for {place}")
            }
            (Problem::Lacks(what), None) => format!("the interpreter lacks {what}"),
            (Problem::Malformed(why), Some(place)) => format!("{place} is invalid: {why}"),
            (Problem::Malformed(why), None) => format!("it is invalid: {why}"),
        })
    }

    pub(in crate::interpreter) fn halted(
        halt: Halt,
        program: &Program,
        reporter: &Reporter,
        steps: u64,
    ) -> Self {
        let stuck = |block: u32| {
            let block = &program.blocks[block as usize];
            let place = reporter.place(block.site);
            let noun = if reporter.instruction(block.site).is_some_and(|it| it.is_merge()) {
                "loop"
            } else {
                "block"
            };
            format!("the {noun} %{} ({})", block.label, place.location().unwrap_or_default())
        };
        match halt {
            Halt::OutOfSteps(block) => {
                Self::Endless(format!("{} had not ended after {steps} steps", stuck(block)))
            }
            Halt::TimedOut(block) => {
                Self::TimedOut(format!("the time ran out in {}, after {steps} steps", stuck(block)))
            }
            Halt::WildAddress(site, 0) => {
                Self::WildAddress(format!("{} follows a null device address", reporter.place(site)))
            }
            Halt::WildAddress(site, address) => Self::WildAddress(format!(
                "{} follows the device address {address:#x}, which leads to no buffer",
                reporter.place(site)
            )),
            Halt::OutOfMemory => Self::Refused(
                "the run needs more memory than the interpreter allows itself".to_owned(),
            ),
            Halt::HugeWorkgroup => Self::Refused(
                "the interpreter runs only workgroups of 1 to 16,384 invocations".to_owned(),
            ),
            Halt::Cancelled | Halt::Done => Self::Cancelled,
        }
    }
}
