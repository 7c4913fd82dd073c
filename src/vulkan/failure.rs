//! What a failed Vulkan call or a dead child means, and whose fault it is.

use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;

use super::job::{INVALID_USE, Phase, UNWRITTEN_ANSWER};
use crate::host::process::{End, Finished};
use crate::host::system::children::KILLED;
use crate::workload::{Fault, FaultKind, Result, RunError, refused};

/// How much of what a dying driver printed is passed on.
const LAST_LINES: usize = 12;

pub trait Doing<T> {
    /// For a call that has not seen the module, which is then not to blame.
    fn doing(self, what: &str) -> Result<T>;
    fn during(self, phase: Phase) -> Result<T>;
}

impl<T> Doing<T> for VkResult<T> {
    fn doing(self, what: &str) -> Result<T> {
        self.map_err(|code| failed(code, what, RunError::Unavailable))
    }

    fn during(self, phase: Phase) -> Result<T> {
        self.map_err(|code| {
            let (what, kind) = match phase {
                Phase::Compiling => ("compile the shader", FaultKind::CompilerCrash),
                Phase::Running => ("run the shader", FaultKind::RunCrash),
            };
            let is_lost = code == vk::Result::ERROR_DEVICE_LOST;
            let kind = if is_lost { FaultKind::DeviceLost } else { kind };
            failed(code, what, |message| {
                RunError::Fault(Fault { kind, message, is_result_code: true })
            })
        })
    }
}

pub fn failed(code: vk::Result, what: &str, otherwise: impl Fn(String) -> RunError) -> RunError {
    match code {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
            RunError::Exhausted(format!("there is too little memory to {what}: VK_{code:?}"))
        }
        vk::Result::ERROR_TOO_MANY_OBJECTS => {
            refused(format!("the device has too many objects to {what}"))
        }
        _ => otherwise(format!("the driver failed to {what}: VK_{code:?}")),
    }
}

/// Whether a call that had not seen the module found the device lost.
pub fn is_lost_before_running(error: &RunError) -> bool {
    matches!(error, RunError::Unavailable(message) if message.ends_with("VK_ERROR_DEVICE_LOST"))
}

/// For a child that left no answer. Until it names a phase it has not touched the module.
pub fn death(finished: &Finished, phase: Option<Phase>, timeout: Duration) -> RunError {
    let (end, said) = (finished.end, last_words(finished));
    let exhausted = |cause| RunError::Exhausted(format!("{cause}: the Vulkan process {end}{said}"));
    let fault = |phase, [compiling, running]: [FaultKind; 2], message| {
        RunError::fault(if phase == Phase::Compiling { compiling } else { running }, message)
    };
    match (end, phase) {
        (End::Signalled(KILLED), _) => exhausted("memory ran out, or someone ended the run"),
        (End::Exited(UNWRITTEN_ANSWER), _) => exhausted("the scratch folder cannot be written"),
        (_, None) => {
            RunError::Unavailable(format!("Vulkan did not start: its process {end}{said}"))
        }
        (End::TimedOut, Some(phase)) => fault(
            phase,
            [FaultKind::CompilerHang, FaultKind::RunHang],
            format!("the driver was still {phase} after {timeout:?}{said}"),
        ),
        (_, Some(phase)) => fault(
            phase,
            [FaultKind::CompilerCrash, FaultKind::RunCrash],
            format!("the driver crashed while {phase}: it {end}{said}"),
        ),
    }
}

pub fn last_words(finished: &Finished) -> String {
    let message = finished.message();
    let lines: Vec<_> = message.lines().collect();
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(LAST_LINES));
    let warning = earlier.iter().filter(|line| line.starts_with(INVALID_USE));
    warning.chain(last).flat_map(|line| ["\n", line]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(error: RunError) -> Option<FaultKind> {
        match error {
            RunError::Fault(fault) => Some(fault.kind),
            RunError::Exhausted(_) => None,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_death_is_blamed_on_the_compiler_the_run_or_the_machine() {
        let died = |end, phase| {
            let finished = Finished { end, stdout: Vec::new(), stderr: Vec::new() };
            kind(death(&finished, Some(phase), Duration::ZERO))
        };
        let segfault = End::Signalled(11);
        assert_eq!(died(segfault, Phase::Compiling), Some(FaultKind::CompilerCrash));
        assert_eq!(died(segfault, Phase::Running), Some(FaultKind::RunCrash));
        assert_eq!(died(End::TimedOut, Phase::Compiling), Some(FaultKind::CompilerHang));
        assert_eq!(died(End::TimedOut, Phase::Running), Some(FaultKind::RunHang));
        for end in [End::Signalled(KILLED), End::Exited(UNWRITTEN_ANSWER)] {
            assert_eq!(died(end, Phase::Compiling), None);
        }
    }

    #[test]
    fn a_lost_device_and_exhausted_memory_are_no_crash_of_the_compiler() {
        let compiled = |code| kind(Err::<(), _>(code).during(Phase::Compiling).unwrap_err());
        assert_eq!(compiled(vk::Result::ERROR_UNKNOWN), Some(FaultKind::CompilerCrash));
        assert_eq!(compiled(vk::Result::ERROR_DEVICE_LOST), Some(FaultKind::DeviceLost));
        assert_eq!(compiled(vk::Result::ERROR_OUT_OF_HOST_MEMORY), None);
        let refusal = Err::<(), _>(vk::Result::ERROR_UNKNOWN).during(Phase::Compiling);
        assert!(matches!(refusal, Err(RunError::Fault(Fault { is_result_code: true, .. }))));
    }
}
