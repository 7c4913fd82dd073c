//! Whole hunts that need nothing installed, through this system's own shell, paths and processes.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::support::{SPVSECT, Workspace, fixture, in_repository, run};
use crate::{command, spvsect};

/// A test that does something if `inner` has its code, and otherwise passes.
fn script(work: &Workspace, on_windows: &str, on_unix: &str) -> PathBuf {
    if cfg!(windows) {
        let show = format!("\"{SPVSECT}\" show %1 > listing.txt");
        let lines = [
            "@echo off",
            &show,
            "find \"OpUGreaterThan\" listing.txt > nul",
            "if errorlevel 1 exit /b 0",
            on_windows,
            "",
        ];
        work.write("test.bat", lines.join("\r\n"))
    } else {
        work.script(
            "test",
            &format!("'{SPVSECT}' show \"$1\" | grep -q OpUGreaterThan || exit 0\n{on_unix}"),
        )
    }
}

fn hunt(work: &Workspace, test: &str) -> Command {
    let module = fixture("traps/inline-debug-info.spv");
    let mut command =
        command![SPVSECT, "bisect", module, "--no-reduce", "--json", "-o", "out", "--test", test];
    let scratch = work.path("scratch & more");
    std::fs::create_dir_all(&scratch).unwrap();
    command.current_dir(work.path("")).envs(["TMPDIR", "TMP"].map(|name| (name, &scratch)));
    command
}

#[test]
fn a_script_judges_and_its_finding_is_tried_again() {
    let work = Workspace::new();
    let test = script(&work, "exit /b 1", "exit 1");
    let report = run(&mut hunt(&work, test.to_str().unwrap())).ok().json();
    assert_eq!(report["culprits"], json!(["inner"]));
    run(command![SPVSECT, "recheck", "out", "--allow-commands"].current_dir(work.path("")))
        .exits(1);
}

#[test]
fn a_script_that_hangs_is_ended_and_leaves_nothing() {
    let work = Workspace::new();
    let test =
        script(&work, "ping -n 5 127.0.0.1 > nul & echo > survived", "sleep 4; touch survived");
    let report = run(hunt(&work, test.to_str().unwrap()).args(["--timeout", "2"])).ok().json();
    assert_eq!(json!([report["symptom"], report["culprits"]]), json!(["hang", ["inner"]]));
    std::thread::sleep(Duration::from_secs(4));
    assert!(!work.path("survived").exists());
    assert_eq!(std::fs::read_dir(work.path("scratch & more")).unwrap().count(), 0);
}

#[test]
fn a_line_that_cannot_run_is_no_verdict() {
    let work = Workspace::new();
    run(&mut hunt(&work, "no-such-program {}")).exits(2).says("could not be run");
    if cfg!(unix) {
        run(&mut hunt(&work, "echo it's {}")).exits(2).says("could not be run");
    }
}

#[test]
fn the_interpreter_names_the_line_between_two_builds() {
    let (work, [bad, good]) = (
        Workspace::new(),
        ["bad", "good"].map(|it| in_repository(&format!("options/clusters.{it}.spv"))),
    );
    let report = spvsect![
        "bisect",
        bad,
        "--good",
        good,
        "--device",
        "interpreter",
        "--json",
        "-o",
        work.path("out")
    ]
    .ok()
    .json();
    let first = &report["instructions"][0];
    assert_eq!(json!([first["function"], first["line"]]), json!(["chainProbe", 59]));
    let saved = std::fs::read_to_string(work.path("out/options.yaml")).unwrap();
    assert!(saved.contains("inputs/") && !saved.contains('\\'), "{saved}");
    spvsect!["recheck", work.path("out")].exits(1);
}
