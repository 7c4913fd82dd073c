//! Judges that skip, abort, flake or die, and hunts that are cut short.

use serde_json::{Value, json};

use super::{Scene, bad_if_it_has};
use crate::command;
use crate::support::{fixture, run};

fn scene() -> Scene {
    Scene::of(&fixture("traps/inline-debug-info.spv"))
}

/// A test that counts its runs in `runs`, and first does something of its own.
fn counting(prologue: &str) -> String {
    format!("echo >> runs; n=$(wc -l < runs); {prologue}; {}", bad_if_it_has("OpUGreaterThan"))
}

#[test]
fn exit_statuses_follow_git_bisect() {
    assert_eq!(scene().bisect(&["--test", "true"]).exits(1).json()["symptom"], Value::Null);
    scene().bisect(&["--test", "exit 125 #"]).exits(3).says("no evidence either way");
    scene().bisect(&["--test", "./no-such-test"]).exits(2).says("could not be run");
}

#[test]
fn a_test_that_always_fails_blames_nobody() {
    let report = scene().bisect(&["--test", "false"]).exits(3).json();
    assert_eq!(json!([report["outcome"], report["culprits"]]), json!(["uncertain", []]));
}

#[test]
fn a_killed_hunt_resumes_without_asking_again() {
    let uninterrupted = scene();
    let expected = uninterrupted.bisect(&["--test", &counting(":")]).ok().json();
    for signal in ["KILL", "INT"] {
        let scene = scene();
        let test = counting(&format!("[ $n != 4 ] || {{ kill -{signal} $PPID; sleep 2; }}"));
        assert_eq!(scene.bisect(&["--test", &test]).status, None);
        let report = scene.bisect(&["--test", &test]).ok().json();
        assert_eq!(
            (&report["culprits"], &report["probes"]),
            (&expected["culprits"], &expected["probes"])
        );
        assert_eq!(scene.work.count_lines("runs"), uninterrupted.work.count_lines("runs") + 1);
    }
}

#[test]
fn a_hunt_under_nohup_outlives_its_terminal() {
    let scene = scene();
    let bisect = scene.command(&["--test", &counting("kill -HUP $PPID")]);
    let mut command = command!["nohup", bisect.get_program()];
    run(command.args(bisect.get_args()).current_dir(scene.work.path(""))).ok();
}

#[test]
fn a_candidate_that_keeps_taking_the_hunt_down_is_a_hang() {
    let scene = scene();
    let test = format!("{} || kill -KILL $PPID", bad_if_it_has("OpUGreaterThan"));
    let report = (0..30)
        .map(|_| scene.bisect(&["--test", &test]))
        .find(|ran| ran.status.is_some())
        .unwrap()
        .ok()
        .json();
    assert_eq!(json!([report["symptom"], report["culprits"]]), json!(["hang", ["inner"]]));
}

#[test]
fn a_finished_journal_is_reused_only_while_it_holds() {
    let (scene, test) = (scene(), counting("[ ! -e fixed ] || exit 0"));
    scene.bisect(&["--test", &test]).ok();
    let runs = scene.work.count_lines("runs");
    scene.bisect(&["--test", &test]).ok();
    assert_eq!(scene.work.count_lines("runs"), runs + 1);
    scene.work.write("fixed", "");
    scene.bisect(&["--test", &test]).exits(1).says("the journal is discarded");
}

#[test]
fn repeating_cures_a_flaky_test_and_without_it_the_contradiction_shows() {
    let report = scene()
        .bisect(&["--test", &counting("[ $((n % 3)) = 0 ] || exit 0"), "--repeat", "3"])
        .ok()
        .json();
    assert_eq!(report["culprits"], json!(["inner"]));
    assert!(report["notes"].to_string().contains("flaky"));
    let report = scene().bisect(&["--test", &counting("[ $n = 1 ] || exit 0")]).exits(3).json();
    assert!(report["doubts"].to_string().contains("contradiction"), "{report:#}");
}

#[test]
fn a_function_whose_stub_cannot_be_judged_is_not_blamed_with_confidence() {
    let has_inner_stub =
        format!("{} && ! {{ {}; }}", bad_if_it_has("OpUGreaterThan"), bad_if_it_has("OpIAdd"));
    let report = scene()
        .bisect(&[
            "--test",
            &format!("if {has_inner_stub}; then exit 125; fi; {}", bad_if_it_has("OpIAdd")),
        ])
        .exits(3)
        .json();
    assert!(report["doubts"].to_string().contains("inner may be innocent"), "{report:#}");
}

#[test]
fn parallel_probes_reach_the_same_answer() {
    let answer = |jobs| {
        let report =
            scene().bisect(&["--test", &bad_if_it_has("OpUGreaterThan"), "-j", jobs]).ok().json();
        json!([report["culprits"], report["needed"], report["repro_bytes"]])
    };
    assert_eq!(answer("1"), answer("4"));
}

#[test]
fn awkward_paths_reach_the_shell_as_text() {
    let scene = scene();
    let scratch = scene.work.write("a $(touch hacked) 'b' {}/keep", "").with_file_name("");
    let test = format!("test -f '{{reference}}' && {}", bad_if_it_has("OpUGreaterThan"));
    assert_eq!(
        run(scene.command(&["--test", &test]).env("TMPDIR", &scratch)).ok().json()["culprits"],
        json!(["inner"])
    );
    assert!(!scene.work.path("hacked").exists());
    assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 1, "scratch files are left behind");
}

#[test]
fn a_command_that_does_not_repeat_itself_is_racy() {
    let scene = scene();
    scene.work.write("steps.yaml", "pipeline: [inline-all]");
    let report = scene
        .bisect(&["--options", "steps.yaml", "--compare", "echo >> runs; wc -l < runs #"])
        .exits(3)
        .json();
    assert!(report["doubts"].to_string().contains("racy") && report["culprits"] == json!([]));
}

#[test]
fn compare_ignores_the_path_and_can_allow_floats_to_drift() {
    let scene = scene();
    scene.work.write("steps.yaml", "pipeline: [inline-all]");
    let drifting = format!(
        "echo {{}}; if {}; then echo 1.0; else echo 1.00001; fi",
        bad_if_it_has("OpSwitch")
    );
    scene
        .bisect(&["--options", "steps.yaml", "--compare", &drifting, "--tolerance", "1e-4"])
        .exits(1);
    assert_eq!(
        scene.bisect(&["--options", "steps.yaml", "--compare", &drifting]).ok().json()["first_bad_pass"]
            ["name"],
        "inline-all"
    );
}

#[test]
fn the_users_files_are_never_overwritten() {
    let scene = scene();
    scene.work.write("out/options.yaml", "steps: []");
    scene.bisect(&["--test", "false"]).exits(2).says("is in the way");
    scene
        .bisect(&["--test", "false", "--options", "out/options.yaml"])
        .exits(2)
        .says("its own input");
    assert_eq!(scene.read("options.yaml"), b"steps: []");
}
