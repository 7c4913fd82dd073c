//! A probe counts only if it shows the bug that is being hunted.

use serde_json::json;

use super::{Scene, bad_if_it_has, scene};
use crate::support::faults::{HAS_GUILTY, INVALIDATE, MISCOMPILE};
use crate::support::{fixture, vkrun_program};

#[test]
fn a_crash_that_a_stub_causes_is_not_the_failure() {
    // With `inner` stubbed, the test dies instead.
    let (has_bug, has_caller) =
        (bad_if_it_has("OpUGreaterThan"), bad_if_it_has("OpFunctionCall.*inner"));
    let test = format!("{has_bug} || exit 1; {has_caller} || kill -SEGV $$");
    let report = scene().bisect(&["--test", &test]).json();
    assert_eq!(report["culprits"], json!(["inner"]), "{report:#}");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn another_wrong_output_that_a_stub_causes_is_not_blamed() {
    // `decoy` is miscompiled too, but that reaches an output only while `gate` is a stub.
    let glsl = "#version 450
        layout(std430, binding = 0) buffer Words { uint words[]; };
        uint gate() { return words[0] | 1u; }
        uint decoy(uint x) { return x * 77777u; }
        uint guilty(uint x) { return x * 77777u + 1u; }
        uint outer(uint x) { return guilty(x) + 2u; }
        void main() { words[100] = outer(words[5]); if (gate() == 0u) words[200] = decoy(words[6]); }";
    let vkrun = format!("'{}'", vkrun_program().display());
    for judge in [&[][..], &["--compare", &vkrun]] {
        let scene = Scene::new();
        let scene = Scene { module: scene.work.compile("comp", glsl, &[]), ..scene };
        let report = scene.with_fault(HAS_GUILTY, MISCOMPILE, judge).ok().json();
        assert_eq!(report["culprits"], json!(["guilty"]), "{report:#}");
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn invalid_output_that_a_later_step_mends_is_a_finding() {
    let scene = Scene::new();
    let optimizer = scene.work.faulty_optimizer(HAS_GUILTY, INVALIDATE);
    let mend = "spirv-dis --raw-id {input} | sed s/OpFMul/OpIMul/ | \
                spirv-as --preserve-numeric-ids --target-env spv1.5 -o {output} -";
    let steps = format!("[hoist-variables, {{spirv-opt: --ccp}}, {{command: '{mend}'}}]");
    let report =
        scene.with_pipeline(&steps, &["--spirv-opt", optimizer.to_str().unwrap()]).ok().json();
    assert_eq!(
        json!([report["symptom"], report["first_bad_pass"], report["workaround"]["description"]]),
        json!(["invalid-output", {"index": 2, "name": "ccp"}, "drop pass 2, ccp"]),
        "{report:#}"
    );
}

#[test]
#[ignore = "needs micromamba"]
fn with_recent_tools_so_is_one_that_a_later_pass_of_spirv_opt_mends() {
    let optimizer = std::env::var("SPIRV_OPT_2025_1").expect("tests/tools/install sets this");
    let scene = Scene::of(&fixture("bugs/early-return-with-debug-info.spv"));
    let report = scene.bisect(&["--opt=-O", "--spirv-opt", &optimizer]).ok().json();
    assert_eq!(
        json!([report["symptom"], report["first_bad_pass"], report["culprits"]]),
        json!(["invalid-output", {"index": 3, "name": "merge-return"}, ["foamCover"]])
    );
}
