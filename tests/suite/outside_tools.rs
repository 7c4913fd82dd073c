//! spirv-opt's passes as steps, the validator, and sources that open through a compiler.

use std::fs;

use serde_json::json;

use crate::support::faults::{self, CRASH, HAS_GUILTY, INVALIDATE};
use crate::support::{SPVSECT, Workspace, checks, fixture, run, validate};
use crate::{command, spvsect};

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn expanded_recipes_end_in_the_bytes_of_one_run() {
    let work = Workspace::new();
    let (module, empty) = (work.compile("comp", faults::SHADER, &[]), work.write("empty.yaml", ""));
    for (flags, least_steps) in [
        ("-O", 40),
        ("--preserve-bindings -Os", 30),
        ("--legalize-hlsl", 20),
        ("--ccp --skip-validation --merge-blocks", 2),
    ] {
        let (ours, theirs) = (work.fresh("spv"), work.fresh("spv"));
        let report = spvsect![
            "replay",
            empty,
            module,
            format!("--opt={flags}"),
            "-o",
            ours,
            "--no-validate",
            "--json"
        ]
        .ok()
        .json();
        run(command!["spirv-opt", module, "-o", theirs].args(flags.split(' '))).ok();
        assert!(fs::read(ours).unwrap() == fs::read(theirs).unwrap(), "{flags}");
        let steps = report["steps"].as_array().unwrap();
        assert!(
            steps.len() >= least_steps
                && steps
                    .iter()
                    .all(|it| it["name"] != "preserve-bindings" && it["name"] != "skip-validation"),
            "{flags}"
        );
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_pass_that_breaks_is_shown_as_that() {
    for (fault, message) in
        [(CRASH, "step 2 (ccp): crash"), (INVALIDATE, "step 2 (ccp) made a valid module invalid")]
    {
        let work = Workspace::new();
        let (module, options) = (
            work.compile("comp", faults::SHADER, &[]),
            work.write("steps.yaml", "steps: [{spirv-opt: --ssa-rewrite --ccp}]"),
        );
        spvsect![
            "replay",
            options,
            module,
            "--spirv-opt",
            work.faulty_optimizer(HAS_GUILTY, fault)
        ]
        .exits(1)
        .says(message)
        .says("valid for vulkan1.2");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn an_invalid_input_blames_no_step_and_a_wrong_flag_is_a_mistake() {
    let work = Workspace::new();
    let options = work.write("steps.yaml", "steps: [inline-all, hoist-variables]");
    spvsect!["replay", options, fixture("traps/hoist-late-in-first-block.illegal.spv")]
        .ok()
        .says("already invalid")
        .says("valid for vulkan1.1");
    spvsect!["replay", options, fixture("traps/inline-dontinline.spv"), "--opt=--no-such-pass"]
        .exits(2)
        .says("Unknown flag");
    spvsect!["replay", options, fixture("traps/inline-dontinline.spv"), "--target-env", "vulcan"]
        .exits(2)
        .says("vulcan");
    spvsect![
        "replay",
        options,
        fixture("traps/inline-dontinline.spv"),
        "--spirv-val",
        "/no/such/tool"
    ]
    .exits(2)
    .says("/no/such/tool");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn another_version_of_spirv_opt_is_pointed_out() {
    let work = Workspace::new();
    let options = work.write(
        "steps.yaml",
        "tools: {spirv-opt: SPIRV-Tools v1999.1}\nsteps: [{spirv-opt: --ccp}]",
    );
    spvsect!["replay", options, fixture("traps/inline-dontinline.spv")]
        .ok()
        .says("v1999.1")
        .says("may differ");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn igc_keys_skip_passes() {
    let work = Workspace::new();
    for (key, expected) in [
        ("ShaderPassDisable=0;CCP:2", json!(["ccp", "inline-entry-points-exhaustive"])),
        ("ShaderPassDisable=2-", json!(["merge-blocks", "ccp"])),
        ("DisablePassToggles=A", json!(["merge-blocks", "inline-entry-points-exhaustive"])),
        ("ShaderDisableOptPassesAfter=1", json!(["merge-blocks", "ccp"])),
        ("DisableInlining=1", json!(["merge-blocks", "ccp", "ccp"])),
    ] {
        let options = work.write("Options.txt", format!("entry_point:main\n{key}\n"));
        let opt = "--opt=--merge-blocks --ccp --inline-entry-points-exhaustive --ccp";
        let report = spvsect![
            "replay",
            options,
            fixture("traps/inline-dontinline.spv"),
            opt,
            "--no-validate",
            "--json"
        ]
        .ok()
        .json();
        assert_eq!(
            report["steps"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["name"].clone())
                .collect::<serde_json::Value>(),
            expected,
            "{key}"
        );
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn unlegalised_hlsl_steps_through_to_vulkan() {
    let work = Workspace::new();
    let (source, output) = (fixture("sources/material.frag.hlsl"), work.fresh("spv"));
    spvsect!["replay", work.write("none.yaml", ""), source, "-o", output, "--no-validate"].ok();
    validate(&output, "vulkan1.2").exits(1);
    assert!(
        checks::functions(&output).iter().any(|it| it["name"] == "shade" && it["opaque"] == true)
    );
    let options = work.write("legalise.yaml", "steps: [inline-opaque, fix-call-args, remove-dead-functions, {spirv-opt: --legalize-hlsl}]");
    spvsect!["replay", options, source, "-o", output, "--hide-unchanged"]
        .ok()
        .says("valid for vulkan1.2");
    validate(&output, "vulkan1.2").ok();
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn glsl_and_assembly_open_directly_with_extra_flags() {
    let work = Workspace::new();
    let source = work.write("-odd name.glsl", faults::SHADER.replace("77777u", "FACTOR"));
    spvsect!["show", source, "--function", "guilty", "--compiler-flags=-DFACTOR=123u"]
        .ok()
        .says("%uint_123");
    spvsect!["list", source].exits(2).says("does not compile").says("FACTOR");
    spvsect![
        "diff",
        fixture("traps/inline-early-return.spvasm"),
        fixture("traps/inline-early-return.spv")
    ]
    .ok();
    let options = work.write("nop.yaml", "steps: [{nop: guilty}]");
    spvsect!["replay", options, source, "--diff", "--source", "--compiler-flags", "-g -DFACTOR=9u"]
        .ok()
        .says("uint guilty(uint x) {");
}

#[test]
#[ignore = "needs llc"]
fn with_llvm_ir_opens_directly() {
    let listed = checks::functions(&fixture("sources/scale.ll"));
    let summary: Vec<_> = listed
        .iter()
        .map(|it| json!([it["name"], it["linkage"], it["entry_points"].as_array().unwrap().len()]))
        .collect();
    assert_eq!(summary, [json!(["twice", "export", 0]), json!(["scale", "internal", 1])]);
}

#[test]
fn a_binary_is_known_by_its_magic_and_a_missing_compiler_is_named() {
    let work = Workspace::new();
    assert_eq!(
        checks::function_names(
            &work.write("dump.frag", fs::read(fixture("edge/control.spv")).unwrap())
        ),
        ["main"]
    );
    run(command![SPVSECT, "list", work.write("a.comp", faults::SHADER)].env("PATH", ""))
        .exits(2)
        .says("glslang is not on PATH");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_byte_order_mark_is_named_when_it_stops_a_compiler() {
    let work = Workspace::new();
    let assembly = fs::read_to_string(fixture("traps/inline-early-return.spvasm")).unwrap();
    let utf16 = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let glsl = "#version 450\nvoid main() {}";
    for source in [work.write("a.spvasm", utf16(&assembly)), work.write("b.comp", utf16(glsl))] {
        spvsect!["list", source].exits(2).says("byte-order mark");
    }
}

#[test]
fn a_flag_file_may_end_its_lines_in_any_way() {
    let work = Workspace::new();
    for ending in ["\n", "\r\n", "\r"] {
        let flags =
            work.write("flags", ["\u{feff}# passes", "--ccp", "--merge-blocks", ""].join(ending));
        let config =
            shlex::try_quote(&format!("-Oconfig={}", flags.display())).unwrap().into_owned();
        let listed = spvsect!["passes", "--json", format!("--opt={config}")].ok().json();
        assert_eq!(listed["passes"][1], serde_json::json!({"index": 2, "name": "merge-blocks"}));
    }
}
