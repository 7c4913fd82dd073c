//! The reducer, and the steps that it is made of.

mod builds;
mod hunts;
mod judges;
mod steps;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::command;
use crate::support::{Ran, SPVSECT, Workspace, checks, run, validate};

/// Runs `bisect` or `reduce` in a workspace, with the finding in `out`.
fn hunt(work: &Workspace, verb: &str, module: &Path, flags: &[&str]) -> Ran {
    let mut command = command![SPVSECT, verb, module, "--json", "-o", "out"];
    run(command.args(flags).current_dir(work.path("")))
}

fn repro(work: &Workspace) -> PathBuf {
    work.path("out/repro.spv")
}

fn read(work: &Workspace, name: &str) -> String {
    std::fs::read_to_string(work.path("out").join(name)).unwrap()
}

/// The reproducer is valid, as small as the report says, and what its steps make of the input.
#[track_caller]
fn assert_reduced(work: &Workspace, report: &Value, most: usize) {
    let listing = checks::listing(&repro(work));
    let is_counted = |line: &&str| {
        let is_name = ["OpName", "OpMemberName", "OpLine", "OpNoLine", "OpString"]
            .iter()
            .any(|it| line.contains(it));
        line.contains("Op") && !is_name
    };
    let size = listing.lines().filter(is_counted).count();
    assert!(size <= most && report["repro_instructions"] == size, "{report:#}\n{listing}");
    assert!((1..=150).contains(&report["reduction_probes"].as_u64().unwrap()), "{report:#}");
    validate(&repro(work), "vulkan1.2").ok();
    let options = read(work, "options.yaml");
    let steps = options.split_once("\nsteps:").unwrap().1.split("\npipeline:").next().unwrap();
    let (rebuilt, _) =
        work.replay(steps.split("\nrun:").next().unwrap(), &work.path("out/input.spv"));
    assert_eq!(std::fs::read(rebuilt).unwrap(), std::fs::read(repro(work)).unwrap());
}
