//! Tries flags on an empty shader, where only a mistake in them can make spirv-opt fail.

use std::process::Command;

use super::flags::{RECIPES, REST, is_setting, without_value};
use crate::host::process::{self, Finished};
use crate::host::scratch::Scratch;
use crate::ir::spirv::{ExecutionMode, ExecutionModel, Op};
use crate::ir::{Module, idle_shader};
use crate::passes::PassError;
use crate::session::{ExternalTools, StepError};

const INPUT: &str = "empty.spv";

impl ExternalTools {
    /// Fails if spirv-opt rejects a flag. It starts once, and only for flags that are new to it.
    pub fn check_flags<'a>(
        &self,
        flags: impl IntoIterator<Item = &'a String>,
    ) -> Result<(), StepError> {
        let mut accepted = self.known_flags.accepted.lock();
        let is_new = |flag: &&String| {
            !accepted.contains(*flag) && !RECIPES.contains(&flag.trim_end_matches(REST))
        };
        let new: Vec<String> = flags.into_iter().filter(is_new).cloned().collect();
        // A missing program is reported by the step that needs it.
        if new.is_empty() || self.optimizer().is_err() {
            return Ok(());
        }
        let finished = self.ask(&new)?;
        // A pass may fail on the empty shader, as --struct-packing does, but then names no flag.
        let message = finished.message();
        let complaint = message.lines().find(|line| new.iter().any(|flag| is_about(line, flag)));
        if !finished.succeeded()
            && let Some(line) = complaint
        {
            let cause = line.trim_start_matches("error: ").trim_start_matches("line 0: ");
            // A flag that lacks its argument takes the next word, which may be the input's path.
            let cause = match cause.rsplit_once(": ") {
                Some((start, _)) if cause.ends_with(INPUT) => format!("{start}: it needs one"),
                _ => cause.to_owned(),
            };
            return Err(StepError::RejectedFlags(cause));
        }
        accepted.extend(new);
        Ok(())
    }

    /// Runs spirv-opt on a module that no pass can trip over.
    pub(super) fn ask(&self, flags: &[String]) -> Result<Finished, StepError> {
        let scratch = Scratch::new()?;
        let mut command = Command::new(self.optimizer()?);
        command
            .args(flags)
            .arg(scratch.write(INPUT, &empty_shader()?.to_bytes())?)
            .arg("-o")
            .arg(scratch.path().join("output.spv"));
        let patience = self.settings.timeout.max(std::time::Duration::from_secs(30));
        Ok(process::run(&mut command, patience, &self.cancel)?)
    }
}

fn is_about(line: &str, flag: &str) -> bool {
    let name = without_value(flag);
    let in_words = || is_setting(flag) && line.contains(name.replace('-', " ").trim_start());
    line.starts_with("error") && (line.contains(name) || in_words())
}

pub fn empty_shader() -> Result<Module, PassError> {
    let size = [ExecutionMode::LocalSize as u32, 1, 1, 1];
    Ok(idle_shader(ExecutionModel::GLCompute, &size, Op::Return)?)
}
