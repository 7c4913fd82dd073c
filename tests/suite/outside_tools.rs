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
#[ignore = "needs llc"]
fn with_llvm_bitcode_for_clang_s_spir_target_opens_as_its_text_does() {
    let work = Workspace::new();
    let text = "target triple = \"spir64\"\ndefine spir_kernel void @idle() {\n  ret void\n}";
    let bitcode = work.path("idle.bc");
    run(&mut command!["llvm-as-22", work.write("idle.ll", text), "-o", bitcode]).ok();
    assert_eq!(checks::functions(&bitcode)[0]["name"], "idle");
}

#[test]
#[cfg(unix)]
fn the_doctor_asks_each_tool_in_its_own_way_and_warns_of_an_old_llc() {
    let work = Workspace::new();
    std::fs::create_dir(work.path("bin")).unwrap();
    std::os::unix::fs::symlink(which::which("dirname").unwrap(), work.path("bin/dirname")).unwrap();
    work.script("bin/llc", "echo 'Debian LLVM version 14.0.6'");
    work.script(
        "bin/spirv-cross",
        "test $1 = --revision && echo 'Git commit: 1a2b' || echo 'Usage: [0, w]'",
    );
    let doctor = run(command![SPVSECT, "doctor"].env("PATH", work.path("bin"))).ok();
    doctor.says("too old to open LLVM IR").says("Git commit: 1a2b");
}

#[test]
fn small_mistakes_are_named_in_plain_words() {
    let (work, module) = (Workspace::new(), crate::support::in_repository("options/blur.frag.spv"));
    let replay = |options: &str, flags: &[&str]| {
        let mut command = command![SPVSECT, "replay", work.write("steps.yaml", options), module];
        run(command.args(flags).current_dir(work.path(""))).exits(2)
    };
    replay("steps: []", &["-o", "out.ll"]).says("the output is a SPIR-V binary");
    assert!(!work.path("out.ll").exists());
    replay("steps: []", &["--opt=-O2"]).says("It has no levels");
    replay("run: {seed: \"2\"}", &[]).says("write \"2\" without the quotes");
    replay("run: {seed: two}", &[])
        .says("expected a whole number that is not negative, but found \"two\"");
    replay("run: {vertices: 0}", &[]).says("expected a whole number above 0");
    replay("run: [1]", &[]).says("but found");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_line_break_in_a_name_and_a_file_without_one_are_shown_as_such() {
    let work = Workspace::new();
    let [bad, good] = ["bad", "good"].map(|side| {
        let module = crate::support::in_repository(&format!("options/clusters.{side}.spv"));
        let text = run(&mut command!["spirv-dis", "--raw-id", module]).ok().stdout;
        let text = regex_lite::Regex::new("OpString \"[^\"]*\\.comp\"")
            .unwrap()
            .replace(&text, "OpString \"\"");
        work.assemble(&text.replace("\"chainProbe", "\"chain\nProbe"), "spv1.5")
    });
    let ran = run(&mut command![
        SPVSECT,
        "bisect",
        bad,
        "--good",
        good,
        "--no-reduce",
        "-o",
        work.path("out")
    ]);
    let ran = ran.ok().says("(unnamed):59").says("culprit: chain\\nProbe");
    assert!(!ran.stderr.contains("\nProbe)"), "{}", ran.stderr);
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
fn a_source_compiles_alike_however_it_was_saved() {
    let work = Workspace::new();
    work.write("source/size.h", "layout(local_size_x = 2) in;\n");
    let assembly = fs::read_to_string(fixture("traps/inline-early-return.spvasm")).unwrap();
    let glsl = "#version 450\n#extension GL_GOOGLE_include_directive : enable\n#include \"size.h\"\n\
                shared int line; // note\nvoid main() { line = __LINE__; }\n";
    let hlsl = "RWBuffer<uint> w; // note\n[numthreads(1, 1, 1)]\nvoid main() { w[0] = __LINE__; }";
    for (name, text) in [("a.spvasm", assembly.as_str()), ("b.comp", glsl), ("c.hlsl", hlsl)] {
        let listing = |bytes: &[u8]| checks::listing(&work.write(&format!("source/{name}"), bytes));
        let (clean, marked) = (listing(text.as_bytes()), format!("\u{feff}{text}"));
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [text.replace('\n', "\r").as_bytes(), marked.as_bytes(), &utf16] {
            assert_eq!(listing(saved), clean, "{name}");
        }
    }
    spvsect!["list", work.write("notes.spvasm", "; only a comment")]
        .exits(2)
        .says("no OpMemoryModel");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_flag_that_spirv_opt_rejects_is_a_mistake_in_every_command() {
    let work = Workspace::new();
    let (module, empty) = (fixture("traps/inline-early-return.spv"), work.write("empty.yaml", ""));
    work.write("dump/a.spv", fs::read(&module).unwrap());
    let (dump, out) = (work.path("dump"), work.path("out"));
    for (flags, cause) in [
        ("--scalar-replacement=abc", "--scalar-replacement must have"),
        ("-O --loop-fission", "--loop-fission must have"),
        ("--loop-unroll-partial --ccp", "--loop-unroll-partial must have"),
        ("--max-id-bound=7 --ccp", "max id bound"),
        ("--no-such-pass", "Unknown flag '--no-such-pass'"),
    ] {
        let opt = format!("--opt={flags}");
        spvsect!["passes", opt].exits(2).says(cause);
        for input in [&module, &dump] {
            spvsect!["replay", empty, input, opt, "-o", out].exits(2).says(cause);
            spvsect!["bisect", input, opt, "-o", out].exits(2).says(cause);
        }
    }
    let skipped = work.write("skipped.yaml", "steps: [{skip: {spirv-opt: --no-such-pass}}]");
    spvsect!["replay", skipped, module].ok();
    let failing = work.script("failing-opt", "echo 'error: out of registers' >&2; exit 1");
    spvsect!["passes", "--opt=--ccp", "--spirv-opt", failing].ok();
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_pass_that_is_switched_off_inside_a_recipe_never_runs() {
    let work = Workspace::new();
    let module = fixture("traps/inline-early-return.spv");
    let spy = work.script("spy-opt", r#"echo "$*" > last; exec spirv-opt "$@""#);
    let replay = |passes: &str| {
        let text = format!("hash:0-ffffffffffffffff\nShaderPassDisable={passes}\n");
        let options = work.write("Options.txt", text);
        spvsect!["replay", options, module, "--opt=--legalize-hlsl", "--spirv-opt", spy]
    };
    replay("loop-unroll").exits(2).says("switch it off too");
    replay("loop-unroll;legalize-hlsl").ok();
    let flags = fs::read_to_string(work.path("last")).unwrap();
    assert!(
        flags.contains("--ccp") && !flags.contains("unroll") && !flags.contains("--legalize-h")
    );
    let saved = work.write("saved.yaml", "steps: [{spirv-opt: --ccp --legalize-hlsl=rest}]");
    spvsect!["replay", saved, module].exits(2).says("switch it off too");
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
