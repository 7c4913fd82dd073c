//! `spvsect bisect` on one module, with faults that the tests inject.

mod allowed_differences;
mod claims;
mod drivers;
mod hidden_faults;
mod instructions;
mod journals;
mod kinds;
mod mistakes;
mod pipelines;
mod planted;
mod same_bug;
mod saved_findings;
mod switches;
mod time;
mod trust;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::command;
use crate::support::{Ran, SPVSECT, Workspace, faults, fixture, run};

/// Judges with spvsect's own printer, so that a hunt needs no outside tool.
fn bad_if_it_has(pattern: &str) -> String {
    format!("! '{SPVSECT}' show {{}} | grep -q '{pattern}'")
}

/// A test that counts its runs in `runs`, and first does something of its own.
fn counting(prologue: &str) -> String {
    format!("echo >> runs; n=$(wc -l < runs); {prologue}; {}", bad_if_it_has("OpUGreaterThan"))
}

/// Of its three functions, only `inner` has an `OpUGreaterThan`.
fn scene() -> Scene {
    Scene::of(&fixture("traps/inline-debug-info.spv"))
}

struct Scene {
    work: Workspace,
    module: PathBuf,
}

impl Scene {
    fn new() -> Self {
        let work = Workspace::new();
        Self { module: work.compile("comp", faults::SHADER, &[]), work }
    }

    fn of(module: &Path) -> Self {
        Self { work: Workspace::new(), module: module.to_owned() }
    }

    /// Reducing is slow, and has tests of its own.
    fn command(&self, flags: &[&str]) -> Command {
        let mut command = self.reducing(flags);
        command.arg("--no-reduce");
        command
    }

    fn reducing(&self, flags: &[&str]) -> Command {
        let mut command =
            command![SPVSECT, "bisect", self.module, "--json", "-o", self.work.path("out")];
        command.args(flags).current_dir(self.work.path(""));
        command
    }

    fn bisect(&self, flags: &[&str]) -> Ran {
        run(&mut self.command(flags))
    }

    /// Bisects `-O` of a spirv-opt with a fault.
    fn with_fault(&self, trigger: &str, fault: &str, flags: &[&str]) -> Ran {
        run(self
            .command(flags)
            .arg("--opt=-O")
            .arg("--spirv-opt")
            .arg(self.work.faulty_optimizer(trigger, fault)))
    }

    /// Bisects a pipeline that may have commands.
    fn with_pipeline(&self, steps: &str, flags: &[&str]) -> Ran {
        self.work.write("steps.yaml", format!("pipeline: {steps}"));
        run(self.command(flags).args(["--options", "steps.yaml", "--allow-commands"]))
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.work.path("out").join(name)).unwrap()
    }
}
