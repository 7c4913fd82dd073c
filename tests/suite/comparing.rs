//! `spvsect diff`.

use std::path::{Path, PathBuf};

use crate::support::{Workspace, files_in, fixture, run};
use crate::{command, spvsect};

const SHADER: &str = "#version 450
layout(binding = 0) buffer Words { uint word[]; };
uint scale(uint x) { return x * 77u; }
uint mix2(uint a, uint b) {
    return a - b;
}
void main() { word[0] = mix2(scale(word[1]), word[2]); }
";

fn changed_lines(diff: &str) -> Vec<&str> {
    diff.lines().filter(|line| line.starts_with(['-', '+'])).collect()
}

/// A copy of a fixture in which the first word with some value has another.
fn patched(workspace: &Workspace, module: &Path, old: u32, new: u32) -> PathBuf {
    let mut bytes = std::fs::read(module).unwrap();
    let word = bytes.chunks_mut(4).find(|word| **word == old.to_le_bytes()).unwrap();
    word.copy_from_slice(&new.to_le_bytes());
    workspace.write(&format!("{new}.spv"), bytes)
}

fn optimised(workspace: &Workspace, module: &Path, flag: &str) -> PathBuf {
    let output = workspace.fresh("spv");
    run(&mut command!["spirv-opt", flag, module, "-o", output]).ok();
    output
}

#[test]
fn a_module_is_the_same_as_itself() {
    for module in files_in(&fixture("traps"), "spv") {
        assert_eq!(spvsect!["diff", module, module].ok().stdout, "");
    }
}

#[test]
fn a_changed_constant_shows_for_the_functions_that_use_it() {
    let (workspace, before) = (Workspace::new(), fixture("traps/dead-cycle.spv"));
    let after = patched(&workspace, &before, 100, 999);
    let expected = ["- %uint_100 = OpConstant %uint 100", "+ %uint_999 = OpConstant %uint 999"];
    assert_eq!(changed_lines(&spvsect!["diff", before, after].exits(1).stdout), expected);
    let narrowed = spvsect!["diff", before, after, "--function", "main"].exits(1);
    assert_eq!(changed_lines(&narrowed.stdout), expected);
    spvsect!["diff", before, after, "--function", "step"].ok();
    spvsect!["diff", before, after, "--function", "stpe"].exits(2).says("step");
    spvsect!["diff", before, after, "--stat"].exits(1).says("module scope  +1 -1");
    spvsect!["diff", before, after, "--color", "always"].exits(1).says("\x1b[7m999\x1b[0m");
    let bare = spvsect!["diff", before, after, "--context", "0"].exits(1);
    assert_eq!(bare.stdout.lines().count(), 5, "{}", bare.stdout);
}

#[test]
fn the_version_counts_and_the_generator_and_bound_do_not() {
    let (workspace, before) = (Workspace::new(), fixture("traps/dead-cycle.spv"));
    let newer = patched(&workspace, &before, 0x10300, 0x10400);
    spvsect!["diff", before, newer].exits(1).says("- ; Version: 1.3\n+ ; Version: 1.4");
    let mut bytes = std::fs::read(&before).unwrap();
    bytes[8..16].fill(1);
    spvsect!["diff", before, workspace.write("other.spv", bytes)].ok();
}

#[test]
#[ignore = "needs glslang, spirv-opt and Python"]
fn renumbering_by_spirv_opt_makes_no_difference() {
    let workspace = Workspace::new();
    for flag in ["-g0", "-g", "-gVS"] {
        let module = workspace.generate(6, 1, &[flag]);
        spvsect!["diff", module, optimised(&workspace, &module, "--compact-ids")].ok();
    }
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn an_edit_of_the_source_shows_with_its_source_line() {
    let workspace = Workspace::new();
    for flag in ["-g", "-gVS"] {
        let before = workspace.compile("comp", SHADER, &[flag]);
        let after = workspace.compile("comp", &SHADER.replace("a - b", "a + b"), &[flag]);
        let after = optimised(&workspace, &after, "--compact-ids");
        spvsect!["diff", before, after, "--source", "--function", "mix2"]
            .exits(1)
            .says(":5: return a - b;\n")
            .says(":5: return a + b;\n+ ");
    }
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn a_pass_that_keeps_ids_shows_only_what_it_did() {
    let workspace = Workspace::new();
    let before = workspace.compile("comp", SHADER, &[]);
    let after = optimised(&workspace, &before, "--strip-debug");
    let diff = spvsect!["diff", before, after].exits(1).stdout;
    let is_debug = |line: &&str| line.contains("Name %") || line.starts_with("- OpSource");
    assert!(changed_lines(&diff).iter().all(is_debug), "{diff}");
}
