//! Judges that skip, abort or flake.

use serde_json::{Value, json};

use super::{Scene, bad_if_it_has, counting, scene};
use crate::support::{fixture, run};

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

#[test]
fn a_bad_build_in_the_place_of_the_findings_input_is_refused_at_once() {
    let Scene { work, module: good } = scene();
    let bad = std::fs::read(fixture("traps/dead-cycle.spv")).unwrap();
    let scene = Scene { module: work.write("out/input.spv", &bad), work };
    scene
        .bisect(&["--good", good.to_str().unwrap(), "--test", "false"])
        .exits(2)
        .says("its own input");
    assert_eq!(scene.read("input.spv"), bad);
}

#[test]
fn one_stray_failure_is_noticed_wherever_it_falls() {
    for stray in 2..=9 {
        let report = scene()
            .bisect(&["--test", &counting(&format!("[ $n != {stray} ] || exit 1"))])
            .ok()
            .json();
        assert_eq!(report["culprits"], json!(["inner"]), "run {stray}: {report:#}");
    }
}

#[test]
fn a_command_that_prints_nothing_is_no_evidence() {
    scene().with_pipeline("[inline-all]", &["--compare", "true"]).exits(3).says("prints nothing");
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn a_shader_that_writes_nothing_is_no_evidence() {
    let scene = scene();
    let glsl = "#version 450\nlayout(binding = 0) buffer B { uint w[]; };
        void main() { if (w[1] * w[2] == 2654435761u && w[1] > 1u && w[2] > 1u) w[0] = 7u; }";
    let module = scene.work.compile("comp", glsl, &[]);
    scene.work.write("dump/a.spv", std::fs::read(&module).unwrap());
    for module in [module, scene.work.path("dump")] {
        let scene = super::Scene::of(&module);
        scene.with_pipeline("[remove-unused-globals]", &[]).exits(3).says("wrote nothing");
    }
}
