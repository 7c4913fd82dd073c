//! Hunts that are cut short, or run again.

use std::fs;

use serde_json::json;

use super::{Scene, bad_if_it_has, counting, scene};
use crate::command;
use crate::support::{SPVSECT, fixture, run};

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
fn a_hunt_that_was_cut_short_notices_a_fix_too() {
    let test = counting("[ ! -e fixed ] || exit 0; [ $n != 5 ] || { kill -INT $PPID; sleep 2; }");
    let scene = scene();
    assert_eq!(scene.bisect(&["--test", &test]).status, None);
    scene.work.write("fixed", "");
    scene.bisect(&["--test", &test]).exits(1);
    assert_eq!(scene.work.count_lines("runs"), 6);
}

#[test]
fn a_hang_that_was_fixed_is_noticed() {
    let (scene, flags) = (scene(), ["--test", "[ -e fixed ] || sleep 60 #", "--timeout", "0.3"]);
    scene.bisect(&flags).exits(3).says("hang");
    scene.work.write("fixed", "");
    scene.bisect(&flags).exits(1);
}

#[test]
fn a_hunt_that_was_merely_killed_finds_no_hang() {
    for (kills, statuses) in [(2, &[1][..]), (3, &[3, 1])] {
        let (scene, test) = (
            scene(),
            format!("echo >> runs; [ $(wc -l < runs) -gt {kills} ] || kill -KILL $PPID #"),
        );
        (0..kills).for_each(|_| assert_eq!(scene.bisect(&["--test", &test]).status, None));
        statuses.iter().for_each(|&status| drop(scene.bisect(&["--test", &test]).exits(status)));
    }
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn copies_of_one_shader_in_parallel_are_no_hang() {
    let scene = Scene::new();
    for copy in 0..6 {
        scene.work.write(&format!("dump/{copy}.spv"), fs::read(&scene.module).unwrap());
    }
    let scene = Scene { module: scene.work.path("dump"), ..scene };
    scene.with_pipeline("[inline-all]", &["-j4"]).exits(1).says("6 shaders ran with no difference");
}

/// The fixtures are whole hunts of `scene()`, as release 0.1 wrote them.
fn with_version_1_journal(judge: &str) -> Scene {
    let scene = scene();
    let journal = fs::read(fixture(&format!("journals/version-1-{judge}.jsonl"))).unwrap();
    scene.work.write("out/journal.jsonl", journal);
    scene
}

#[test]
fn a_person_s_answers_in_a_version_1_journal_all_stand() {
    let scene = with_version_1_journal("manual");
    // That release never asked whether the workarounds cure the bug, so one answer is new.
    // The first is to the question whether the bug is still there.
    let answer = fs::File::open(scene.work.write("answers", "bad\nbad\n")).unwrap();
    let first = run(scene.command(&["--manual"]).stdin(answer)).ok();
    assert_eq!(first.json()["culprits"], json!(["inner"]));
    for _ in 0..2 {
        assert_eq!(scene.bisect(&["--manual"]).ok().json()["culprits"], json!(["inner"]));
    }
}

#[test]
fn a_test_s_verdicts_in_a_version_1_journal_are_only_confirmed() {
    let runs = |scene: Scene| {
        scene
            .work
            .write("judge", format!("! '{SPVSECT}' show \"$module\" | grep -q OpUGreaterThan"));
        let flags = ["--test", "module={}; . ./judge # \"é\"", "--timeout", "90.5"];
        let report = scene.bisect(&flags).ok().json();
        assert_eq!(report["culprits"], json!(["inner"]));
        report["runs"].as_u64().unwrap()
    };
    // The journal has the verdicts of 12 candidates. Only the first is asked for again.
    assert_eq!(runs(scene()) - runs(with_version_1_journal("test")), 12);
}

#[test]
fn a_reference_that_failed_is_judged_again() {
    let (scene, flags) = (scene(), ["--compare", "cat data && true {}"]);
    scene.with_pipeline("[inline-all]", &flags).exits(2).says("data");
    scene.work.write("data", "the same for both");
    scene.with_pipeline("[inline-all]", &flags).exits(1);
}
