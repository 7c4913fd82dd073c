//! Bugs in a pass.

use serde_json::{Value, json};

use super::Scene;
use crate::spvsect;
use crate::support::faults::{
    self, BAD_PASS, CRASH, HANG, HAS_BOTH, HAS_GUILTY, INVALIDATE, MISCOMPILE,
};
use crate::support::{checks, fixture, in_repository, validate, vkrun, vkrun_program};

fn bad_pass() -> Value {
    let passes = spvsect!["passes", "--opt=-O", "--json"].ok().json();
    passes["passes"]
        .as_array()
        .unwrap()
        .iter()
        .find(|pass| pass["name"] == BAD_PASS)
        .unwrap()
        .clone()
}

fn vkrun_line() -> String {
    format!("'{}'", vkrun_program().display())
}

#[track_caller]
fn assert_finds_guilty(report: &Value, symptom: &str) {
    assert_eq!(
        (&report["outcome"], &report["symptom"]),
        (&json!("found"), &json!(symptom)),
        "{report:#}"
    );
    assert_eq!(
        (&report["first_bad_pass"], &report["culprits"]),
        (&bad_pass(), &json!(["guilty"])),
        "{report:#}"
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_wrong_result_leaves_a_reproducer_a_workaround_and_a_report() {
    let scene = Scene::new();
    let report =
        scene.with_fault(HAS_GUILTY, MISCOMPILE, &["--compare", &vkrun_line()]).ok().json();
    assert_finds_guilty(&report, "wrong-result");
    assert_eq!(
        report["needed"].as_array().unwrap().len(),
        4,
        "main, middle, guilty and its feeder: {report:#}"
    );
    assert_eq!(
        (&report["minimal_passes"], &report["confidence"]),
        (&json!([BAD_PASS]), &json!("isolated"))
    );
    assert!(report["probes"].as_u64().unwrap() <= 45 && scene.work.count_lines("starts") <= 60);
    assert_eq!(serde_json::from_slice::<Value>(&scene.read("report.json")).unwrap(), report);

    let (work, optimizer) = (&scene.work, scene.work.path("faulty-opt"));
    let replay = |options: &str, flag: &str| {
        let output = work.fresh("spv");
        spvsect![
            "replay",
            work.path(options),
            scene.module,
            "-o",
            output,
            "--spirv-opt",
            optimizer,
            flag
        ]
        .ok();
        output
    };
    let repro = replay("out/options.yaml", "--no-pipeline");
    assert!(std::fs::read(&repro).unwrap() == scene.read("repro.spv"));
    assert!(scene.read("repro.spv").len() * 2 < std::fs::read(&scene.module).unwrap().len());
    validate(&repro, "vulkan1.2").ok();
    assert!(checks::function_names(&repro).contains(&"guilty".to_owned()));
    assert!(vkrun(&replay("out/options.yaml", "--hide-unchanged")) != vkrun(&repro));
    assert!(vkrun(&replay("out/workaround.yaml", "--hide-unchanged")) == vkrun(&scene.module));

    let markdown = String::from_utf8(scene.read("report.md")).unwrap();
    for part in ["spirv-opt --ccp repro.spv -o out.spv", "SPIRV-Tools", "```diff", "77778"] {
        assert!(markdown.contains(part), "no {part} in {markdown}");
    }
    assert!(!markdown.contains("@@ middle"));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn the_built_in_runner_needs_no_judge_and_raises_no_false_alarm() {
    let scene = Scene::new();
    let report = scene.with_fault(HAS_GUILTY, MISCOMPILE, &[]).ok().json();
    assert_finds_guilty(&report, "wrong-result");
    assert!(
        report["detail"].as_str().unwrap().contains("words[100]") && report["inputs"]["seed"] == 0,
        "{report:#}"
    );
    let report = scene.bisect(&["--opt=-O"]).exits(1).json();
    assert_eq!((&report["outcome"], &report["symptom"]), (&json!("not-reproduced"), &Value::Null));
    assert!(!scene.work.path("out/repro.spv").exists(), "the earlier hunt's reproducer lingers");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn crashes_and_invalid_output_need_no_judge() {
    for (fault, symptom) in [(CRASH, "crash"), (INVALIDATE, "invalid-output")] {
        assert_finds_guilty(&Scene::new().with_fault(HAS_GUILTY, fault, &[]).ok().json(), symptom);
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_hang_is_found() {
    let scene = Scene::new();
    let optimizer = scene.work.faulty_optimizer(HAS_GUILTY, HANG);
    let report = scene
        .bisect(&[
            "--opt=--ssa-rewrite --ccp",
            "--spirv-opt",
            optimizer.to_str().unwrap(),
            "--timeout",
            "2",
        ])
        .ok()
        .json();
    assert_eq!(
        json!([report["symptom"], report["first_bad_pass"]["index"], report["culprits"]]),
        json!(["hang", 2, ["guilty"]])
    );
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn functions_that_fail_only_together_are_both_named() {
    let report = Scene::new().with_fault(HAS_BOTH, CRASH, &["-j", "3"]).ok().json();
    let mut culprits: Vec<_> =
        report["culprits"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
    culprits.sort_unstable();
    assert_eq!((culprits, &report["confidence"]), (vec!["guilty", "partner"], &json!("undecided")));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_fault_at_module_scope_names_its_user() {
    assert_finds_guilty(
        &Scene::new()
            .with_fault(r#"echo "$text" | grep -q 'OpConstant.* 77777'"#, CRASH, &[])
            .ok()
            .json(),
        "crash",
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_test_with_a_fixed_expectation_still_names_the_function() {
    let scene = Scene::new();
    let test = format!("{} {{}} | grep -q {:08x}", vkrun_line(), vkrun(&scene.module)[100]);
    assert_finds_guilty(
        &scene.with_fault(HAS_GUILTY, MISCOMPILE, &["--test", &test]).ok().json(),
        "test-failed",
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn skips_next_to_the_bad_pass_give_a_range() {
    let scene = Scene::new();
    let fault = format!(r#"case $passes in *--cfg-cleanup*) {MISCOMPILE};; *) {CRASH};; esac"#);
    let optimizer = scene.work.faulty_optimizer(HAS_GUILTY, &fault);
    let flags = [
        "--opt=--ssa-rewrite --ccp --merge-blocks --cfg-cleanup --vector-dce",
        "--spirv-opt",
        optimizer.to_str().unwrap(),
        "--compare",
        &vkrun_line(),
    ];
    let report = scene.bisect(&flags).exits(3).json();
    assert_eq!(
        json!([report["outcome"], report["first_bad_pass"]["range"], report["culprits"]]),
        json!(["uncertain", [2, 4], ["guilty"]])
    );
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_users_nop_is_never_on_trial() {
    let scene = Scene::new();
    let optimizer = scene.work.faulty_optimizer(HAS_GUILTY, CRASH);
    scene.work.write(
        "steps.yaml",
        "steps: [hoist-variables, {spirv-opt: --ssa-rewrite}, {nop: left}, {spirv-opt: --ccp}]",
    );
    let report = scene
        .bisect(&["--options", "steps.yaml", "--spirv-opt", optimizer.to_str().unwrap()])
        .ok()
        .json();
    assert_eq!(report["first_bad_pass"], json!({"index": 2, "name": "ccp"}));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn only_the_faulty_call_is_named() {
    let scene = Scene::new();
    let glsl = faults::SHADER.replace("clampTo(x) + partner", "guilty(0u) + partner");
    let scene = Scene { module: scene.work.compile("comp", &glsl, &[]), ..scene };
    let report =
        scene.with_fault(HAS_GUILTY, MISCOMPILE, &["--compare", &vkrun_line()]).ok().json();
    assert_eq!(
        json!([report["call_site"]["caller"], report["call_site"]["site"]]),
        json!(["middle", 1]),
        "{report:#}"
    );
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn an_input_that_spirv_opt_rejects_is_no_pass_s_fault() {
    Scene::of(&fixture("traps/hoist-late-in-first-block.illegal.spv"))
        .bisect(&["--opt=-O"])
        .exits(2)
        .says("rejects the input");
}

#[test]
fn a_mistyped_name_anywhere_in_the_pipeline_is_an_error() {
    let scene = Scene::of(&in_repository("options/blur.frag.spv"));
    for step in ["{inline: noize}", "{dont-inline: noize}", "{finalize-linkage: {keep: noize}}"] {
        let options = format!("pipeline: [hoist-variables, {{command: cat}}, {step}, inline-all]");
        scene.work.write("steps.yaml", options);
        let ran = scene.bisect(&["--options", "steps.yaml", "--allow-commands", "--test", "false"]);
        ran.exits(2).says("pass 3 of the pipeline").says("`noize`; the nearest are noise");
    }
}

#[test]
fn a_crash_before_a_named_step_is_still_the_bug() {
    let scene = Scene::of(&in_repository("options/blur.frag.spv"));
    scene.work.write("steps.yaml", "pipeline: [{command: 'kill -SEGV $$ #'}, {inline: noise}]");
    let report = scene.bisect(&["--options", "steps.yaml", "--allow-commands"]).ok().json();
    assert_eq!(
        (&report["symptom"], &report["first_bad_pass"]["index"]),
        (&json!("crash"), &json!(1))
    );
}
