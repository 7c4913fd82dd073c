//! What a report states as fact must have been tested, and must agree with the rest of the report.

use serde_json::{Value, json};

use super::{Scene, bad_if_it_has};
use crate::support::faults::{CRASH, HAS_GUILTY, SHADER};
use crate::support::{Workspace, in_repository, run, variable};

/// A shader with lines, in which `cell` returns an expression of `x` on line 4.
fn with_cell(expression: &str) -> Scene {
    let glsl = format!(
        "#version 450
        layout(local_size_x = 32) in;
        layout(binding = 0, std430) buffer Words {{ uint words[]; }};
        float cell(float x) {{ return {expression}; }}
        float fade(float x) {{ return (x - 2.5) * 3.0; }}
        void main() {{
            uint at = gl_LocalInvocationID.x;
            float x = float(words[at] & 255u);
            words[64 + at] = uint(int(cell(x) + fade(x) + 9.0));
        }}"
    );
    let work = Workspace::new();
    Scene { module: work.compile("comp", &glsl, &["-g"]), work }
}

fn on_faulty_driver(scene: &Scene) -> Value {
    scene.bisect(&["--device", scene.work.faulty_driver().to_str().unwrap()]).ok().json()
}

fn markdown(scene: &Scene) -> String {
    String::from_utf8(scene.read("report.md")).unwrap()
}

/// The first instruction's operation or opcode, its line, and whether it is decided.
fn answer(report: &Value) -> Value {
    let first = &report["instructions"][0];
    let name = if first["operation"].is_null() { &first["opcode"] } else { &first["operation"] };
    json!([name, first["line"], report["instruction_decided"]])
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_driver_s_wrong_value_is_confirmed_and_gets_no_workaround_that_leaves_it() {
    let scene = with_cell("floor(x * 0.37)");
    let report = on_faulty_driver(&scene);
    assert_eq!(answer(&report), json!(["Floor", 4, true]), "{report:#}");
    assert_eq!(report["workaround"], Value::Null);
    assert_eq!(report["instructions"][0]["input_source"], "made-up");
    assert!(markdown(&scene).contains(", on made-up inputs"));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn values_from_the_user_s_inputs_are_not_called_made_up() {
    let scene = with_cell("floor(x * 0.37)");
    scene.work.write("given.yaml", "run: {bindings: [{binding: 0, values: 5}]}");
    let driver = scene.work.faulty_driver();
    let flags = ["--options", "given.yaml", "--device", driver.to_str().unwrap()];
    assert_eq!(scene.bisect(&flags).ok().json()["input_source"], "given");
    assert!(!markdown(&scene).contains("made-up"));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_wrong_value_in_the_log_that_never_reaches_the_output_is_not_the_answer() {
    let scene = with_cell("min(floor(x * 0.37 + 500.2), 1.0) +\n floor(x * 0.37)");
    let report = on_faulty_driver(&scene);
    assert_ne!(answer(&report), json!(["Floor", 4, true]), "{report:#}");
    assert_eq!(report["culprits"], json!(["cell"]));
}

#[test]
#[ignore = "needs SPIRV-Tools and SwiftShader"]
fn the_log_does_not_move_a_bug_of_swiftshader_into_innocent_code() {
    // It unrolls the loop of chainProbe wrongly, and with the log's stores that of hornerEval too.
    let scene = Scene::of(&in_repository("options/clusters.comp.spv"));
    let report = scene.bisect(&["--device", &variable("SWIFTSHADER_ICD")]).ok().json();
    assert_eq!(report["culprits"], json!(["chainProbe"]), "{report:#}");
    assert_eq!(report["instructions"][0]["function"], "chainProbe", "{report:#}");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_vk_result_is_not_called_a_crash() {
    let scene = with_cell("atan(x, 3.0) * 7.0");
    let report = on_faulty_driver(&scene);
    assert_eq!(answer(&report), json!(["Atan2", 4, true]), "{report:#}");
    assert_eq!(json!([report["symptom"], report["returned_error"]]), json!(["crash", true]));
    assert!(!markdown(&scene).contains("crash"));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_exit_status_is_not_called_a_crash_and_dropping_the_only_pass_is_a_workaround() {
    let scene = with_cell("floor(x * 0.37)");
    let step = format!("{} || exit 4; cat {{}}", bad_if_it_has("Floor"));
    let ran = scene.with_pipeline(&json!([{"command": step}]).to_string(), &[]).ok();
    assert!(!ran.stderr.contains("crash") && !markdown(&scene).contains("a crash"));
    assert_eq!(answer(&ran.json()), json!(["Floor", 4, true]));
    assert!(ran.json()["workaround"].is_object());
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_invalid_instruction_of_the_input_is_named_only_if_the_bug_needs_it() {
    let scene = with_cell("floor(x * 0.37)");
    let listing = run(&mut crate::command!["spirv-dis", scene.module]).ok().stdout;
    let invalid = listing.replace("OpFSub", "OpISub");
    let scene = Scene { module: scene.work.assemble(&invalid, "vulkan1.2"), ..scene };
    let first = |pattern| {
        let report = scene.bisect(&["--test", &bad_if_it_has(pattern)]).ok().json();
        json!([report["instructions"][0]["grounds"], report["instructions"][0]["line"]])
    };
    assert_eq!(first("OpISub"), json!(["invalid", 5]));
    assert_eq!(first("Floor"), json!([null, null]));
    let page = markdown(&scene);
    assert!(page.contains("probably in `cell`") && page.contains("No instruction"), "{page}");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn instructions_that_fail_only_together_are_not_decided() {
    let scene = with_cell("floor(x * 0.37) + sqrt(x)");
    let step =
        format!("{} || {} || {CRASH}; cat {{}}", bad_if_it_has("Floor"), bad_if_it_has("Sqrt"));
    let ran = scene.with_pipeline(&json!([{"command": step}]).to_string(), &[]).ok();
    let report = ran.says("instruction: probably").json();
    assert_eq!(
        json!([report["instructions"][0]["line"], report["instruction_decided"]]),
        json!([4, false])
    );
    assert!(markdown(&scene).contains("**Probably:**"));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_hang_gets_its_line_and_seldom_waits_out_the_whole_timeout() {
    let work = Workspace::new();
    let scene = Scene { module: work.compile("comp", SHADER, &["-g"]), work };
    // A run that nearly reaches the timeout leaves a mark.
    let optimizer = scene.work.faulty_optimizer(HAS_GUILTY, "sleep 7; echo >> waits; sleep 600");
    let flags =
        ["--opt=--ssa-rewrite --ccp", "--spirv-opt", optimizer.to_str().unwrap(), "--timeout", "8"];
    let report = scene.bisect(&flags).ok().json();
    let line = SHADER.lines().position(|line| line.contains("77777")).unwrap() + 1;
    assert_eq!(answer(&report), json!(["OpIMul", line, true]), "{report:#}");
    assert!((1..=6).contains(&scene.work.count_lines("waits")));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn the_report_is_there_while_the_shader_is_reduced() {
    let scene = with_cell("floor(x * 0.37)");
    let test = format!("cat out/report.md > seen.md 2> /dev/null; {}", bad_if_it_has("Floor"));
    let report = run(&mut scene.reducing(&["--test", &test])).ok().json();
    let early = std::fs::read_to_string(scene.work.path("seen.md")).unwrap();
    assert!(early.contains("in `cell`") && early.contains("before reducing"), "{early}");
    assert!(!markdown(&scene).contains("before reducing"));
    assert_eq!(answer(&report), json!(["Floor", 4, true]), "{report:#}");
}
