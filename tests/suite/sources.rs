//! HLSL, Slang and GLSL, as their users have them.

use serde_json::{Value, json};

use crate::support::{SPVSECT, Workspace, fixture, run};
use crate::{command, spvsect};

fn places(report: &Value) -> Vec<String> {
    let items = report["inputs"]["items"].as_array().unwrap();
    items.iter().filter_map(|it| Some(it["binding"].as_u64()?.to_string())).collect()
}

#[test]
#[ignore = "needs glslang"]
fn registers_of_one_number_get_bindings_of_their_own() {
    let interpret = |path| spvsect!["run", path, "--device", "interpreter", "--json"].ok().json();
    assert_eq!(places(&interpret(fixture("sources/regs.frag.hlsl"))), ["0", "1000"]);
    let work = Workspace::new();
    let buffers =
        "StructuredBuffer<uint> a : register(t0); RWStructuredBuffer<uint> b : register(u0);
        [numthreads(1, 1, 1)] void main() { b[0] = a[1]; }";
    assert_eq!(places(&interpret(work.write("a.hlsl", buffers))), ["1000", "3000"]);
    assert_eq!(places(&interpret(work.write("b.hlsl", buffers.replace("u0", "u1")))), ["0", "1"]);
}

#[test]
#[ignore = "needs glslang"]
fn hlsl_in_a_file_named_for_its_stage_gets_a_flag() {
    let work = Workspace::new();
    let shader = work.write("a.frag", std::fs::read(fixture("sources/regs.frag.hlsl")).unwrap());
    spvsect!["list", shader].exits(2).says("--language hlsl");
    spvsect!["run", shader, "--language", "hlsl", "--device", "interpreter"].ok();
}

#[test]
#[ignore = "needs glslang"]
fn glsl_with_an_include_opens_and_keeps_its_lines() {
    let work = Workspace::new();
    work.write("lib/mask.glsl", "uint mask(uint n) {\n    return 1u << n;\n}\n");
    let main = "#version 450\n#include \"lib/mask.glsl\"\nlayout(binding = 0) buffer B { uint w[]; };\n\
                void main() { w[0] = mask(w[40]); w[1] = 1u / w[0]; }";
    for text in [main.to_owned(), format!("\u{feff}{}", main.replace('\n', "\r\n"))] {
        let shader = work.write("a.comp", text);
        let report =
            spvsect!["run", shader, "--compiler-flags=-g", "--device", "interpreter", "--json"]
                .ok()
                .json();
        let first = &report["undefined"][0];
        assert_eq!(json!([first["function"], first["line"]]), json!(["mask", 2]), "{report:#}");
    }
}

#[test]
#[ignore = "needs slangc"]
fn slang_opens_with_its_functions() {
    let work = Workspace::new();
    work.write("twice.slang", "public uint twice(uint x) { return x * 2; }");
    let text = "import twice; StructuredBuffer<uint> a : register(t0); RWStructuredBuffer<uint> b : register(u0);
        ATTRIBUTE [numthreads(1, 1, 1)] void NAME() { b[0] = twice(a[21]); }";
    for (attribute, name) in [("[shader(\"compute\")]", "kernel"), ("", "main")] {
        let shader =
            work.write("a.slang", text.replace("ATTRIBUTE", attribute).replace("NAME", name));
        spvsect!["list", shader].ok().says("twice").says(name);
        spvsect!["run", shader, "--device", "interpreter"].ok().says("= 42 1 2");
    }
}

#[test]
fn another_language_gets_the_name_of_its_compiler() {
    let work = Workspace::new();
    for (name, compiler) in
        [("a.wgsl", "naga"), ("a.cl", "clspv"), ("a.metal", "Metal"), ("a.fsh", "--language")]
    {
        spvsect!["list", work.write(name, "a shader's source text")].exits(2).says(compiler);
    }
    let mut command = command![SPVSECT, "list", work.write("a.slang", "void main() {} // Slang")];
    run(command.env("PATH", "")).exits(2).says("slangc is not on PATH");
}

#[test]
#[ignore = "needs SPIRV-Tools and a Vulkan driver"]
fn unlegalised_code_is_valid_as_that_and_never_reaches_a_driver() {
    let (work, shader) = (Workspace::new(), fixture("sources/prelegal.spvasm"));
    let device = |flags: &[&str]| {
        run(command![SPVSECT, "run", shader, "--json"].args(flags)).ok().json()["device"]["name"]
            .clone()
    };
    assert_eq!(device(&[]), "interpreter");
    assert_ne!(device(&["--opt=--legalize-hlsl", "--validate-api"]), "interpreter");
    spvsect!["run", shader, "--device", "0"].exits(2).says("--legalize-hlsl");
    let report = spvsect![
        "bisect",
        shader,
        "--opt=--legalize-hlsl",
        "--device",
        "0",
        "--json",
        "-o",
        work.path("out")
    ]
    .exits(1)
    .json();
    assert!(!report["notes"].to_string().contains("invalid"), "{report:#}");
    spvsect!["bisect", shader, "--device", "0", "-o", work.path("alone")]
        .exits(3)
        .says("--legalize-hlsl");
}

#[test]
fn an_igc_key_in_the_environment_is_pointed_out() {
    let mut command =
        command![SPVSECT, "run", fixture("debugging/rounds.spv"), "--device", "interpreter"];
    let ran =
        run(command.env("IGC_ForceFunctionsToNop", "1").env("IGC_ShaderDumpEnable", "1")).ok();
    assert!(ran.stderr.contains("IGC_ForceFunctionsToNop is set") && !ran.stderr.contains("Dump"));
}
