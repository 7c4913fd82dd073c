//! A finding's folder stands alone, can be tried again, and is never lost.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Scene, bad_if_it_has, scene};
use crate::support::faults::{CRASH, HAS_GUILTY, INVALIDATE, MISCOMPILE};
use crate::support::{Ran, SPVSECT, Workspace, checks, files_in, fixture, run, stem};
use crate::{command, spvsect};

/// Takes the finding elsewhere, and deletes some of the files that the hunt read.
fn sent_away(scene: &Scene, gone: &[&str]) -> Workspace {
    let elsewhere = Workspace::new();
    fs::rename(scene.work.path("out"), elsewhere.path("finding")).unwrap();
    gone.iter().for_each(|name| fs::remove_file(scene.work.path(name)).unwrap());
    elsewhere
}

/// Runs the commands of `report.md` as its reader would.
fn follow_report(folder: &Path) -> Ran {
    let page = fs::read_to_string(folder.join("report.md")).unwrap();
    let script = page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(!page.contains(" /tmp/") && !page.contains("\"/tmp/"), "{page}");
    let exact = script
        .contains("commands.txt")
        .then(|| fs::read_to_string(folder.join("commands.txt")).unwrap());
    let script = exact.as_deref().unwrap_or(script);
    let path = std::env::var("PATH").unwrap();
    let path = format!("{}:{path}", Path::new(SPVSECT).parent().unwrap().display());
    run(command!["sh", "-c", script].env("PATH", path).current_dir(folder))
}

/// Its bug needs a push constant, a specialisation constant and a word from a file.
const GATED: &str = "#version 450
    layout(std430, binding = 0) buffer Words { uint words[]; };
    layout(std430, binding = 1) buffer Unrelated { uint spare; };
    layout(push_constant) uniform Push { uint mode; } push;
    layout(constant_id = 0) const bool FAST = false;
    uint guilty(uint x) { return x * 77777u; }
    void other() { spare += 1u; }
    void main() { other(); if (push.mode == 777u && FAST) words[1] = guilty(words[0]); }";

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_moved_folder_shows_the_differing_values_and_can_be_rechecked() {
    let scene = Scene::new();
    let scene = Scene { module: scene.work.compile("comp", GATED, &[]), ..scene };
    scene.work.write("words.bin", [2, 0, 0, 0, 0, 0, 0, 0]);
    scene.work.write(
        "steps.yaml",
        "run: {spec_constants: {FAST: true}, bindings: [{name: push_constants, values: [777]},
            {binding: 0, file: words.bin}, {name: Unrelated, values: 5}]}",
    );
    scene.with_fault(HAS_GUILTY, MISCOMPILE, &["--options", "steps.yaml"]).ok();
    fs::remove_file(&scene.module).unwrap();
    let elsewhere = sent_away(&scene, &["words.bin", "steps.yaml"]);
    let (folder, optimizer) = (elsewhere.path("finding"), scene.work.path("faulty-opt"));
    follow_report(&folder).exits(1).says("155554 became 155556");

    let starts = scene.work.count_lines("starts");
    spvsect!["recheck", folder].ok().says("gone");
    assert_eq!(scene.work.count_lines("starts"), starts, "the folder chose the program to run");
    spvsect!["recheck", folder, "--spirv-opt", optimizer].exits(1).says("155554 became 155556");
    scene.work.faulty_optimizer(HAS_GUILTY, CRASH);
    let recheck = spvsect!["recheck", folder, "--spirv-opt", optimizer, "--json"].exits(125).json();
    assert_eq!(recheck["outcome"], "cannot-tell");
    spvsect!["recheck", folder, "--device", "no-such-gpu"].exits(2).says("no-such-gpu");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_pipeline_s_own_failure_is_rechecked_without_a_judge() {
    for fault in [CRASH, INVALIDATE] {
        let scene = Scene::new();
        scene.with_fault(HAS_GUILTY, fault, &["--test", "true"]).ok();
        let (elsewhere, optimizer) = (sent_away(&scene, &[]), scene.work.path("faulty-opt"));
        let folder = elsewhere.path("finding");
        assert_ne!(follow_report(&folder).status, Some(0));
        spvsect!["recheck", folder, "--spirv-opt", optimizer].exits(1);
        spvsect!["recheck", folder].ok();
        let old = scene.work.script("old-opt", "echo \"error: Unknown flag '--ccp'\" >&2; exit 1");
        spvsect!["recheck", folder, "--spirv-opt", old].exits(125);
    }
}

#[test]
fn commands_travel_with_their_scripts_and_run_only_when_allowed() {
    let scene = scene();
    let witness = scene.work.path("ran");
    let body = format!(
        "touch \"{}\"; {}",
        witness.display(),
        bad_if_it_has("OpSwitch").replace("{}", "\"$1\"")
    );
    scene.work.script("judge", &body);
    scene.work.write("copy.sh", "cat \"$1\"");
    scene.with_pipeline("[{command: sh copy.sh}, inline-all]", &["--test", "./judge"]).ok();
    let elsewhere = sent_away(&scene, &["judge", "copy.sh", "ran"]);
    let folder = elsewhere.path("finding");
    spvsect!["recheck", folder].exits(2).says("`./judge`").says("--allow-commands");
    assert!(!witness.exists());
    spvsect!["recheck", folder, "--allow-commands"].exits(1);
    follow_report(&folder).exits(1);
}

#[test]
fn a_step_s_command_is_allowed_in_the_report_and_not_in_a_recheck() {
    let scene = scene();
    let crash = format!("{} || kill -SEGV $$; cat {{}}", bad_if_it_has("OpUGreaterThan"));
    scene.with_pipeline(&json!([{"command": crash}]).to_string(), &[]).ok();
    let elsewhere = sent_away(&scene, &["steps.yaml"]);
    follow_report(&elsewhere.path("finding")).exits(1).says("SIGSEGV");
    spvsect!["recheck", elsewhere.path("finding")].exits(2).says("--allow-commands");
}

#[test]
fn a_folder_s_finding_keeps_the_overrides_that_it_needs() {
    let scene = scene();
    for name in ["a.spv", "b.spv"] {
        scene.work.write(&format!("dump/{name}"), fs::read(&scene.module).unwrap());
    }
    let scene = Scene { module: scene.work.path("dump"), ..scene };
    let has_switch = |name| bad_if_it_has("OpSwitch").replace("{}", &format!("{{}}/{name} 2>&1"));
    let test = format!("{} || {}", has_switch("a.spv"), has_switch("b.spv"));
    let report = scene.with_pipeline("[inline-all]", &["--test", &test]).ok().json();
    assert_eq!(report["modules"], json!(["a.spv", "b.spv"]));
    let elsewhere = sent_away(&scene, &["dump/a.spv", "dump/b.spv"]);
    follow_report(&elsewhere.path("finding")).exits(1);
    spvsect!["recheck", elsewhere.path("finding"), "--allow-commands"].exits(1);
}

#[test]
fn a_stranger_s_finding_reaches_nothing_outside_its_folder() {
    let scene = scene();
    scene.bisect(&["--test", &bad_if_it_has("OpUGreaterThan")]).ok();
    let saved: serde_json::Value = serde_json::from_slice(&scene.read("finding.json")).unwrap();
    let recheck = |changes: serde_json::Value| {
        let mut saved = saved.clone();
        changes.as_object().unwrap().iter().for_each(|(key, value)| saved[key] = value.clone());
        scene.work.write("out/finding.json", saved.to_string());
        run(command![SPVSECT, "recheck", "out"].current_dir(scene.work.path(""))).exits(2)
    };
    recheck(json!({"overrides": ["../a.spv"]})).says("outside the folder");
    recheck(json!({"version": 2})).says("newer spvsect");
    let own: PathBuf = scene.work.write("out/driver.json", "{}");
    scene.work.write("beside/driver.json", "{}");
    for manifest in
        [own.to_str().unwrap(), "beside/driver.json", "/proc/self/cwd/beside/driver.json"]
    {
        recheck(json!({"judge": "runner", "judge_options": {"device": manifest}}))
            .says("choose one with --device");
    }
    spvsect!["recheck", scene.work.path("beside")].exits(2).says("holds no finding");
}

#[test]
fn another_hunt_s_finding_is_set_aside_whole() {
    let (first, test) = (scene(), bad_if_it_has("OpUGreaterThan"));
    for _ in 0..2 {
        first.bisect(&["--test", &test]).ok();
    }
    assert!(!first.work.path("out/earlier").exists(), "the same finding is no other");
    let report = first.read("report.md");
    let second = Scene { module: fixture("traps/dead-cycle.spv"), ..first };
    second.bisect(&["--test", "true"]).exits(1).says("earlier/1");
    assert_eq!(second.read("earlier/1/report.md"), report);
    spvsect!["recheck", second.work.path("out/earlier/1"), "--allow-commands"].exits(1);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn every_probe_replays_to_the_module_that_was_judged() {
    let scene = Scene::new();
    let glsl =
        crate::support::faults::SHADER.replace("clampTo(x) + partner", "guilty(0u) + partner");
    let scene = Scene { module: scene.work.compile("comp", &glsl, &[]), ..scene };
    scene.with_fault(HAS_GUILTY, MISCOMPILE, &["--test", &bad_if_it_has("OpIMul.*_77778")]).ok();
    let (elsewhere, optimizer) = (sent_away(&scene, &[]), scene.work.path("faulty-opt"));
    let (input, output) = (elsewhere.path("finding/input.spv"), elsewhere.path("out.spv"));
    let mut all = String::new();
    for probe in files_in(&elsewhere.path("finding/probes"), "yaml") {
        spvsect!["replay", probe, input, "-o", output, "--no-validate", "--spirv-opt", optimizer]
            .ok();
        let is_bad = checks::listing(&output)
            .lines()
            .any(|it| it.contains("OpIMul") && it.contains("_77778"));
        assert_eq!(is_bad, stem(&probe).ends_with("bad"), "{probe:?}");
        all += &fs::read_to_string(probe).unwrap();
    }
    assert!(all.contains("replace: ") && all.contains("nop-calls: "), "{all}");
}
