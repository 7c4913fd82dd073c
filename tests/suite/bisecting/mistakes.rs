//! The user's mistakes and the machine's faults are errors, never findings.

use std::fs;

use super::{Scene, counting, scene};
use crate::command;
use crate::support::faults::HAS_GUILTY;
use crate::support::{fixture, run};

#[test]
fn a_step_s_command_must_be_able_to_run() {
    let scene = scene();
    scene.work.write("not-executable", "cat");
    for (line, cause) in [
        ("no-such-tool {input} -o {output}", "no-such-tool: not found"),
        ("./not-executable", "could not be run"),
        ("cat --no-such-flag", "fails even on an empty shader"),
        ("true {output}", "wrote no module"),
        ("echo text", "unreadable module"),
    ] {
        scene
            .with_pipeline(&format!("[inline-all, {{command: '{line}'}}]"), &[])
            .exits(2)
            .says(cause);
    }
}

#[test]
fn a_step_that_ignores_its_input_is_noticed() {
    let scene = scene();
    scene.work.write("bad.spv", fs::read(fixture("traps/inline-early-return.spv")).unwrap());
    let steps = "[hoist-variables, {command: 'cp bad.spv {output} #'}, inline-all]";
    scene
        .with_pipeline(steps, &["--compare", "cksum < {}"])
        .exits(2)
        .says("pass 2")
        .says("ignores its input");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn an_unknown_device_stops_a_folder_s_hunt() {
    let scene = Scene::of(&fixture("traps"));
    for flag in ["--device", "--reference-device"] {
        scene.with_pipeline("[inline-all]", &[flag, "no-such-gpu"]).exits(2).says("no-such-gpu");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_flag_that_a_tool_rejects_is_no_finding() {
    for module in [fixture("traps/inline-debug-info.spv"), fixture("traps")] {
        let scene = Scene::of(&module);
        scene
            .bisect(&["--opt=--ccp --scalar-replacement=abc"])
            .exits(2)
            .says("--scalar-replacement");
        scene.bisect(&["--opt=--loop-fission"]).exits(2).says("--loop-fission");
    }
    scene().bisect(&["--opt=--ccp", "--val=--no-such-flag"]).exits(2).says("spirv-val rejects");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_pass_that_runs_out_of_memory_or_disk_is_not_blamed() {
    for (fault, cause) in [
        ("echo \"what():  std::bad_alloc\" >&2; kill -ABRT $$", "out of memory"),
        ("kill -KILL $$", "out of memory"),
        ("cat \"$output\" > /dev/full", "out of disk space"),
    ] {
        Scene::new().with_fault(HAS_GUILTY, fault, &[]).exits(2).says(cause);
    }
}

#[test]
fn output_that_a_full_disk_cut_short_is_no_verdict() {
    let scene = scene();
    scene.work.write("steps.yaml", "pipeline: [{command: 'cat {input} {input} {input} {input} {input} {input} > {output}; true'}]");
    let bisect = scene.command(&["--options", "steps.yaml", "--allow-commands", "--test", "true"]);
    let mut limited =
        command!["sh", "-c", "trap '' XFSZ; ulimit -f 16; exec \"$@\"", "sh", bisect.get_program()];
    run(limited.args(bisect.get_args()).current_dir(scene.work.path("")))
        .exits(2)
        .says("size limit");
}

#[test]
fn a_test_that_runs_out_of_disk_stops_the_hunt() {
    let test = counting("[ $n != 4 ] || { echo x | cat > /dev/full; exit 1; }");
    scene().bisect(&["--test", &test]).exits(2).says("out of disk space");
}
