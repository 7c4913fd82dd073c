//! Hunts through another compiler's passes and switches.

use serde_json::json;

use super::{Scene, bad_if_it_has, scene};
use crate::command;
use crate::support::{Ran, SPVSECT, Workspace, run, variable};

const FLOOR: &str = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Words { float words[]; };
float angle(float x) { return atan(x, 2.0); }
float level(float x) { return floor(x * 3.3); }
void main() { words[gl_LocalInvocationIndex] = CALL(words[gl_LocalInvocationIndex + 8u]); }";

fn hunt(work: &Workspace, flags: &[&str]) -> Ran {
    run(command![SPVSECT, "bisect", "--json", "-o", "out"].args(flags).current_dir(work.path("")))
}

fn recheck(work: &Workspace, flags: &[&str]) -> Ran {
    run(command![SPVSECT, "recheck", "out"].args(flags).current_dir(work.path("")))
}

#[test]
fn the_first_bad_limit_is_found_with_or_without_a_log() {
    let logging = r#"for n in $(seq 361); do if [ $n -le $1 ]; then echo "BISECT: running pass ($n) Pass$n on f"; else echo "BISECT: NOT running pass ($n)"; fi; done >&2"#;
    for (log, pass) in
        [(logging, json!("BISECT: running pass (212) Pass212 on f")), (":", json!(null))]
    {
        let work = Workspace::new();
        work.script("compile", &format!("{log}; test -e fixed || test $1 -lt 212"));
        let report = hunt(&work, &["--test", "./compile {limit}"]).ok().json();
        assert_eq!(
            report["first_bad_limit"],
            json!({"limit": 212, "pass": pass, "last_good": 211})
        );
        assert!(report["runs"].as_u64().unwrap() <= 25, "{report:#}");
        recheck(&work, &["--allow-commands"]).exits(1);
        work.write("fixed", "");
        recheck(&work, &["--allow-commands"]).ok();
    }
}

#[test]
fn a_limit_that_cures_nothing_or_cannot_be_judged_is_not_blamed() {
    let work = Workspace::new();
    let report =
        hunt(&work, &["--test", "false {limit}"]).exits(3).says("even with a limit of 0").json();
    assert_eq!(report["first_bad_limit"], json!(null));
    hunt(&work, &["--test", "true {limit}"]).exits(1);
    let skipping = "test $N -lt 20 || exit $((N < 23 ? 125 : 1))";
    let report = hunt(&work, &["--test", skipping, "--env", "N={limit}"]).ok().json();
    assert_eq!(report["first_bad_limit"], json!({"limit": 23, "pass": null, "last_good": 19}));
}

#[test]
fn the_smallest_set_of_switches_is_found_even_if_all_together_break() {
    let cases = [
        ("echo $SKIP | grep gvn | grep -q licm", json!(["gvn", "licm"])),
        ("case $SKIP in *lower*) exit 125;; *sroa*) exit 0;; *) exit 1;; esac", json!(["sroa"])),
    ];
    for (test, switches) in cases {
        let flags =
            ["--test", test, "--env", "SKIP={switches}", "--switches", "dce,gvn,lower,sroa,licm"];
        assert_eq!(hunt(&Workspace::new(), &flags).ok().json()["switches"], switches);
    }
    let known = ["--test", "echo $ACO_DEBUG | grep -q novn", "--env", "ACO_DEBUG={switches}"];
    assert_eq!(hunt(&Workspace::new(), &known).ok().json()["switches"], json!(["novn"]));
}

#[test]
fn a_mistake_about_switches_names_its_cause() {
    let mistakes: [(&[&str], &str); 5] = [
        (&["--test", "false"], "name a module"),
        (&["--test", "false {switches}"], "needs a list"),
        (&["--test", "false {limit}", "--switches", "a"], "--switches needs {switches}"),
        (&["--test", "false {switches}", "--switches", "a;touch b"], "made of letters"),
        (&["--test", "false {limit}", "--env", "ONLY_A_NAME"], "expected NAME=VALUE"),
    ];
    for (flags, cause) in mistakes {
        hunt(&Workspace::new(), flags).exits(2).says(cause);
    }
}

#[test]
fn a_reproducer_keeps_the_property_that_the_switch_cures_it() {
    // Without a call it fails in another way, which no switch cures and which is far smaller.
    let (Scene { work, module }, has_call) = (scene(), bad_if_it_has("OpFunctionCall"));
    let test = format!(
        "if {has_call}; then exit 1; fi; test \"$SKIP\" = gvn || {{ {}; }}",
        bad_if_it_has("OpUGreaterThan")
    );
    let flags = [
        module.to_str().unwrap(),
        "--test",
        &test,
        "--env",
        "SKIP={switches}",
        "--switches",
        "dce,gvn",
    ];
    assert_eq!(hunt(&work, &flags).ok().json()["switches"], json!(["gvn"]));
    let reproducer = crate::support::checks::listing(&work.path("out/repro.spv"));
    assert!(
        reproducer.contains("OpUGreaterThan") && reproducer.contains("OpFunctionCall"),
        "{reproducer}"
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_variable_reaches_the_runner_s_driver_and_is_not_set_unasked_by_a_recheck() {
    let work = Workspace::new();
    let (module, driver) = (work.compile("comp", FLOOR, &["-DCALL=level"]), work.faulty_driver());
    let mut flags = vec![module.to_str().unwrap(), "--device", driver.to_str().unwrap()];
    flags.extend([
        "--env",
        "OTHER=1",
        "--env",
        "FAULTY_SKIP={switches}",
        "--switches",
        "dce,round-late,gvn",
    ]);
    let report = hunt(&work, &flags).ok().json();
    assert_eq!(
        json!([report["switches"], report["instructions"][0]["operation"]]),
        json!([["round-late"], "Floor"])
    );
    recheck(&work, &[]).exits(2).says("OTHER=1");
    recheck(&work, &["--allow-commands"]).exits(1);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_cure_that_widens_a_sum_and_its_variable_names_the_sum() {
    let work = Workspace::new();
    let glsl = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        layout(binding = 0) buffer Floats { float floats[]; };
        void main() {
            float16_t total = 0.0hf;
            for (int at = 1; at < 9; at++)
                total += 0.25hf;
            floats[0] = float(total);
        }";
    let scene = Scene { module: work.compile("comp", glsl, &["-g"]), work };
    let test = bad_if_it_has(r"OpFAdd %half\|%total = OpVariable %_ptr_Function_half");
    let leads_with_sum = |test: &str| {
        let report = scene.bisect(&["--test", test]).ok().json();
        let cure = &report["workarounds"][0];
        assert_eq!(json!([cure["step"], cure["line"]]), json!(["full-precision", 7]), "{report:#}");
    };
    leads_with_sum(&test);
    run(&mut command!["spirv-opt", "--ssa-rewrite", scene.module, "-o", scene.module]).ok();
    leads_with_sum(&bad_if_it_has(r"OpFAdd %half\|OpPhi %half"));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_cure_of_a_shared_op_undef_names_the_use_that_is_at_fault() {
    let work = Workspace::new();
    let glsl = "#version 450
        layout(local_size_x = 4) in; layout(binding = 0) buffer Words { uint words[]; };
        void main() {
            uint at = gl_LocalInvocationIndex, last, bonus;
            for (uint round = 0u; round <= at; round++) last = round;
            words[at] = last;
            if (at > 1u) bonus = 7u;
            words[at + 4u] = bonus + 1u;
        }";
    let scene = Scene { module: work.compile("comp", glsl, &["-g"]), work };
    run(&mut command!["spirv-opt", "--ssa-rewrite", scene.module, "-o", scene.module]).ok();
    let report = scene.bisect(&["--test", &bad_if_it_has("OpUndef")]).ok().json();
    let cure = &report["workarounds"][0];
    assert_eq!(cure["step"], "zero-variables", "{report:#}");
    assert!(matches!(cure["line"].as_u64(), Some(7 | 8)), "{report:#}");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_runner_applies_the_driver_s_settings() {
    let work = Workspace::new();
    let module = work.compile("comp", FLOOR, &["-DCALL=level"]);
    let mut hunt =
        command![SPVSECT, "bisect", module, "--json", "--no-reduce", "-o", work.path("out")];
    let report = run(hunt.envs(work.mock_device()).env("MOCK_NEEDS", "plain")).json();
    assert_eq!(report["workarounds"][0]["step"], "driver: {optimization: false}", "{report:#}");
    let options = work.write("size.yaml", "driver: {subgroup-size: 128}");
    run(&mut command![SPVSECT, "run", module, "--options", options])
        .exits(2)
        .says("`subgroup-size` needs");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_compiler_s_error_is_traced_with_nothing_run() {
    let work = Workspace::new();
    let driver = work.faulty_driver();
    let compile = |call: &str| {
        let module = work.compile("comp", FLOOR, &[call, "-g"]);
        hunt(&work, &[module.to_str().unwrap(), "--compile", "--device", driver.to_str().unwrap()])
    };
    compile("-DCALL=level").exits(1);
    assert_eq!(compile("-DCALL=angle").ok().json()["instructions"][0]["line"], 4);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Debian 12's RADV"]
fn with_radv_a_crash_of_aco_is_traced_to_its_line_with_no_gpu() {
    let work = Workspace::new();
    let code = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        layout(binding = 0) buffer Words { float words[]; };
        float gain(float x) {
          return float(float16_t(x) * float16_t(words[1]));
        }
        void main() { words[gl_GlobalInvocationID.x] = gain(words[gl_GlobalInvocationID.y] + 2.0); }";
    let (module, radv) = (work.compile("comp", code, &["-g"]), variable("RADV_ICD"));
    let on = |module: &std::path::Path, family: &str, judge: &[&str]| {
        let family = format!("RADV_FORCE_FAMILY={family}");
        hunt(
            &work,
            &[&[module.to_str().unwrap(), "--device", &radv, "--env", &family], judge].concat(),
        )
    };
    let report =
        on(&module, "tahiti", &["--compile"]).ok().says("lacks the feature shaderFloat16").json();
    assert_eq!(json!([report["symptom"], report["instructions"][0]["line"]]), json!(["crash", 5]));
    on(&module, "navi21", &["--compile"]).exits(1);
    on(&module, "navi21", &[]).exits(2).says("--compile");
    let fragment = crate::support::in_repository("options/blur.frag.spv");
    on(&fragment, "navi21", &["--compile"]).exits(1);
    let vertex = "#version 450\nlayout(location = 0) in vec4 place; void main() { gl_Position = place * 2.0; }";
    on(&work.compile("vert", vertex, &[]), "navi21", &["--compile"]).exits(1);
}
