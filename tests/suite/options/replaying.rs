//! What `spvsect replay` does with the steps.

use std::fs;

use crate::support::{SPVSECT, Workspace, checks, run};
use crate::{command, spvsect};

use super::module;

#[test]
fn replay_can_diff_dump_and_stop() {
    let work = Workspace::new();
    let options = work.write(
        "steps.yaml",
        "steps: [{nop: inner}, inline-all]\npipeline: [remove-dead-functions]",
    );
    let ran = spvsect![
        "replay",
        options,
        module(),
        "--no-validate",
        "--dump",
        work.path("dump"),
        "--diff",
        "--color=always"
    ]
    .ok();
    assert!(
        ran.stdout.contains("@@ inner")
            && ran.stdout.contains("\x1b[31m-")
            && ran.stdout.contains("\x1b[32m+")
    );
    assert_eq!(checks::function_names(&work.path("dump/003-remove-dead-functions.spv")), ["main"]);
    for (flags, dumped) in [
        (["--stop-after=0", "--json"], "000-input"),
        (["--stop-after=1", "--json"], "001-nop"),
        (["--no-pipeline", "--json"], "002-inline-all"),
    ] {
        spvsect![
            "replay",
            options,
            module(),
            "--no-validate",
            "-o",
            work.path("out.spv"),
            flags[0],
            flags[1]
        ]
        .ok();
        assert!(
            fs::read(work.path("out.spv")).unwrap()
                == fs::read(work.path(&format!("dump/{dumped}.spv"))).unwrap()
        );
    }
    spvsect![
        "replay",
        options,
        work.path("dump/000-input.spv"),
        "--no-validate",
        "--dump",
        work.path("dump")
    ]
    .exits(2)
    .says("would overwrite the input");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_failed_write_is_an_error_and_a_failed_step_leaves_the_output() {
    let work = Workspace::new();
    let (options, output) =
        (work.write("steps.yaml", "steps: [inline-all]"), work.write("out.spv", "precious"));
    spvsect!["replay", options, module(), "--no-validate", "-o", "/dev/full"]
        .exits(2)
        .says("No space left");
    spvsect!["replay", options, module(), "--no-validate", "-o", options]
        .exits(2)
        .says("is the options file");
    spvsect![
        "replay",
        work.write("bad.yaml", "steps: [{nop: none}]"),
        module(),
        "--no-validate",
        "-o",
        output
    ]
    .exits(2);
    assert_eq!(fs::read(output).unwrap(), b"precious");
}

#[test]
fn without_a_validator_nothing_is_called_valid() {
    let work = Workspace::new();
    let mut replay =
        command![SPVSECT, "replay", work.write("steps.yaml", "steps: [inline-all]"), module()];
    let ran = run(replay.env("PATH", "")).ok().says("unchecked").says("install SPIRV-Tools");
    assert!(!ran.stdout.contains("valid"));
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_command_runs_once_it_is_allowed() {
    let work = Workspace::new();
    for (line, status, message) in [
        ("cp {input} {output}", 0, "no change"),
        ("cat", 0, "no change"),
        ("echo junk > {output} #", 1, "unreadable module"),
        ("kill -SEGV $$", 1, "SIGSEGV"),
        ("sleep 60 #", 1, "hung"),
    ] {
        let options = work.write("command.yaml", format!("steps: [{{command: '{line}'}}]"));
        spvsect![
            "replay",
            options,
            module(),
            "--no-validate",
            "--allow-commands",
            "--timeout",
            if message == "hung" { "0.2" } else { "60" }
        ]
        .exits(status)
        .says(message);
    }
}

#[test]
fn without_the_pipeline_a_stub_among_its_passes_still_runs() {
    let (work, blur) = (Workspace::new(), crate::support::in_repository("options/blur.frag.spv"));
    let (options, output) =
        (work.write("late.yaml", "steps: [spirv-opt: --ccp, nop: hash]"), work.fresh("spv"));
    spvsect!["replay", options, blur, "--no-pipeline", "-o", output].ok();
    assert_eq!(fs::read(output).unwrap(), fs::read(work.replay("[nop: hash]", &blur).0).unwrap());
}
