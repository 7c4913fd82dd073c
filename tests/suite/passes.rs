//! The native passes other than the inliner.

use std::fs;

use crate::support::checks::{self, function_names, functions, listing};
use crate::support::{Workspace, fixture, run, stem, traps, validate, vkrun};
use crate::{command, spvsect};

fn trap(name: &str) -> std::path::PathBuf {
    fixture(&format!("traps/{name}.spv"))
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn valid_traps_survive_every_pass() {
    let work = Workspace::new();
    // The first needs a recent validator and is checked with the edge cases; the second has no ids left.
    let elsewhere = ["inline-debug-info", "inline-id-bound"];
    for trap in traps("")
        .iter()
        .filter(|it| !stem(&it.path).ends_with(".illegal") && !elsewhere.contains(&stem(&it.path)))
    {
        checks::survives_every_pass(&work, &trap.path);
    }
}

#[test]
#[ignore = "needs spirv-val and a Vulkan driver"]
fn each_trap_is_valid_and_right_after_its_pass() {
    let work = Workspace::new();
    for (prefix, pass) in [
        ("fix-", "fix-call-args"),
        ("hoist-", "hoist-variables"),
        ("opaque-", "inline-opaque"),
        ("linkage-", "finalize-linkage"),
    ] {
        for trap in traps(prefix) {
            let output = work.replay(&format!("[{pass}]"), &trap.path).0;
            validate(&output, "spv1.3").ok();
            if let Some(expected) = trap.words {
                validate(&output, "vulkan1.1").ok();
                assert!(vkrun(&output) == expected, "{:?}", trap.path);
            }
        }
    }
}

#[test]
fn legal_calls_and_variable_length_arrays_are_untouched() {
    let work = Workspace::new();
    for (name, steps) in [
        ("fix-legal-image-element", "[fix-call-args]"),
        ("fix-legal-variable-pointer", "[fix-call-args]"),
        ("hoist-variable-length-array", "[hoist-variables]"),
    ] {
        assert!(
            fs::read(work.replay(steps, &trap(name)).0).unwrap() == fs::read(trap(name)).unwrap(),
            "{name}"
        );
    }
    work.replay("[hoist-variables]", &trap("hoist-variable-length-array"))
        .1
        .says("left a variable-length array in main");
}

#[test]
fn an_element_is_copied_but_aliased_elements_are_inlined() {
    let work = Workspace::new();
    assert!(
        listing(&work.replay("[fix-call-args]", &trap("fix-element-argument.illegal")).0)
            .contains("OpFunctionCall")
    );
    work.replay("[fix-call-args]", &trap("fix-aliased-elements.illegal"))
        .1
        .says("two arguments may overlap");
}

#[test]
fn stack_marks_go_and_lifetimes_stay() {
    let text = listing(
        &Workspace::new().replay("[hoist-variables]", &trap("hoist-save-restore.illegal")).0,
    );
    assert!(!text.contains("MemoryINTEL") && text.contains("OpLifetimeStart"), "{text}");
}

#[test]
fn opaque_inlining_leaves_no_opaque_call_and_every_other() {
    let work = Workspace::new();
    assert!(
        !listing(&work.replay("[inline-opaque]", &trap("opaque-returned-image")).0)
            .contains("OpFunctionCall")
    );
    assert_eq!(
        listing(&work.replay("[inline-opaque]", &trap("opaque-recursive-type")).0),
        listing(&trap("opaque-recursive-type"))
    );
}

#[test]
fn finalizing_keeps_what_is_asked_for() {
    let work = Workspace::new();
    let linkages = |steps: &str, name: &str| -> Vec<String> {
        let output = work.replay(steps, &trap(name)).0;
        functions(&output)
            .iter()
            .map(|it| {
                format!("{} {}", it["name"].as_str().unwrap(), it["linkage"].as_str().unwrap())
            })
            .collect()
    };
    assert_eq!(
        linkages("[finalize-linkage]", "linkage-program"),
        ["main internal", "step internal"]
    );
    assert_eq!(
        linkages("[{finalize-linkage: {keep: [unused, counter]}}]", "linkage-program"),
        ["outside import", "main internal", "step internal", "unused export"]
    );
    assert_eq!(
        linkages("[finalize-linkage]", "linkage-library"),
        ["outside import", "api export", "step internal"]
    );
    assert!(
        !listing(&work.replay("[finalize-linkage]", &trap("linkage-program")).0).contains("ink")
    );
}

#[test]
fn dead_cycles_go_and_enqueued_kernels_stay() {
    let work = Workspace::new();
    assert_eq!(
        functions(&work.replay("[remove-dead-functions]", &trap("dead-cycle")).0)
            .iter()
            .filter(|it| it["dead"] == true)
            .count(),
        0
    );
    assert!(
        function_names(&work.replay("[remove-dead-functions]", &trap("dead-cycle")).0).len()
            < function_names(&trap("dead-cycle")).len()
    );
    assert_eq!(
        function_names(&work.replay("[remove-dead-functions]", &trap("dead-address-taken")).0),
        function_names(&trap("dead-address-taken"))
    );
}

#[test]
fn a_glob_skips_imports_but_a_name_does_not() {
    let work = Workspace::new();
    work.replay("[{nop: '*'}]", &trap("linkage-library"))
        .1
        .says("stubbed 2 functions")
        .says("no body to stub: outside");
    spvsect![
        "replay",
        work.write("import.yaml", "steps: [{nop: outside}]"),
        trap("linkage-library")
    ]
    .exits(2)
    .says("is an import");
}

#[test]
fn task_stubs_still_launch() {
    let work = Workspace::new();
    for function in ["main", "launch"] {
        let output = work.replay(&format!("[{{nop: {function}}}]"), &trap("nop-task-shader")).0;
        spvsect!["show", output, "--function", function]
            .ok()
            .says("OpEmitMeshTasksEXT %uint_0 %uint_0 %uint_0");
    }
}

const OUTPUTS: &str = "#version 450
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Words { uint words[]; };
struct Pair { uvec2 low; float high[2]; };
uint remembered;
Pair split(uint x, out uint rest, inout uint total) {
    rest = x % 7u; total += x; remembered = x;
    return Pair(uvec2(x), float[2](x, x));
}
void main() {
    uint rest, total = words[5];
    Pair pair = split(words[9], rest, total);
    words[0] = pair.low.y + uint(pair.high[1]); words[1] = rest; words[2] = total; words[3] = remembered;
}";

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn stubs_return_their_value_and_can_define_their_outputs() {
    let work = Workspace::new();
    let module = work.compile("comp", OUTPUTS, &[]);
    assert_eq!(vkrun(&module)[..4], [18, 2, 14, 9]);
    let (plain, ran) = work.replay("[{nop: split}]", &module);
    ran.says("out-parameters stay unwritten").says("may now be left unwritten: remembered");
    assert_eq!(vkrun(&plain)[0], 0);
    assert_eq!(
        vkrun(&work.replay("[{nop: {functions: split, zero_outputs: true}}]", &module).0)[..4],
        [0, 0, 5, 0]
    );
    assert_eq!(
        vkrun(&work.replay("[{nop: {functions: split, zero_outputs: true, value: 4}}]", &module).0)
            [..4],
        [8, 4, 5, 0]
    );
    let halves = OUTPUTS.replace("uint(pair.high[1])", "uint(pair.high[1] * 100.0)");
    let steps = "[{nop: {functions: split, zero_outputs: true, value: 2.5}}]";
    assert_eq!(vkrun(&work.replay(steps, &work.compile("comp", &halves, &[])).0)[..2], [252, 2]);
}

#[test]
#[ignore = "needs glslang and spirv-val"]
fn numbers_that_may_only_be_stored_get_no_constants() {
    let work = Workspace::new();
    let header = "#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(location = 0) in vec4 uv;
        layout(location = 0) out f16vec4 color;
        layout(location = 1) out int16_t signs[2];
        layout(location = 3) out u16vec2 counts;
        layout(push_constant) uniform Push { uint8_t scale; };
        layout(binding = 0) buffer Data { uint8_t bytes[4]; float16_t halves[4]; };
        void paint() {
            color = f16vec4(uv); signs[1] = int16_t(int(uv.x)); counts = u16vec2(uvec2(uv.xy));
            bytes[1] = uint8_t(uint(scale) + 1u); halves[2] = float16_t(uv.y);
        }";
    for (stage, zeroed) in [("frag", 4), ("vert", 0)] {
        let module = work.compile(stage, &format!("{header} void main() {{ paint(); }}"), &[]);
        let text = run(&mut command!["spirv-dis", module]).ok().stdout;
        let computes = ["Int8", "Int16", "Float16"].map(|it| format!("OpCapability {it}\n"));
        let text = computes.iter().fold(text, |text, it| text.replace(it, ""));
        let module = work.assemble(&text, "vulkan1.2");
        validate(&module, "vulkan1.2").ok();
        for function in ["paint", "'*'"] {
            let steps =
                format!("[{{nop: {{functions: {function}, zero_outputs: true, value: 1}}}}]");
            let output = work.replay(&steps, &module).0;
            validate(&output, "vulkan1.2").ok();
            assert_eq!(listing(&output).matches("OpStore").count(), zeroed, "{stage}");
        }
    }
}

#[test]
fn every_listed_pass_has_an_example_that_parses() {
    let work = Workspace::new();
    for pass in spvsect!["passes", "--json"].ok().json()["passes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["name"] != "spirv-opt")
    {
        let options = work
            .write("example.yaml", format!("steps:\n  - {}\n", pass["example"].as_str().unwrap()));
        spvsect!["replay", options, trap("dead-cycle"), "--stop-after", "0", "--no-validate"].ok();
    }
}

fn fragment(work: &Workspace, code: &str) -> std::path::PathBuf {
    let head = "#version 450\n#extension GL_EXT_debug_printf : enable
        layout(binding = 0) uniform sampler2D t; layout(location = 0) out vec4 o;";
    work.compile("frag", &format!("{head}\n{code}"), &[])
}

#[test]
#[ignore = "needs glslang and spirv-dis"]
fn a_literal_that_equals_a_parameter_s_id_is_no_use_of_it() {
    let work = Workspace::new();
    let code = "void f(out vec4 c) { c = textureLodOffset(t, vec2(0.5), 0.0, ivec2(1)); }
        void main() { vec4 c; f(c); o = c; }";
    let module = fragment(&work, code);
    // Lod and ConstOffset make the mask 10.
    spvsect!["show", module, "--raw-ids"].ok().says("%10 = OpFunctionParameter");
    let (stubbed, _) = work.replay("[{nop: {functions: f, zero_outputs: true}}]", &module);
    spvsect!["show", stubbed, "--raw-ids"].ok().says("OpStore %10 ");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_graft_brings_what_its_code_needs_or_is_refused() {
    let work = Workspace::new();
    let host =
        fragment(&work, "float f() { return gl_FragCoord.x; } void main() { o = vec4(f()); }");
    let step = |code: &str| {
        let donor = fragment(&work, code);
        format!("[{{graft: {{from: {}, functions: f}}}}]", donor.file_name().unwrap().display())
    };
    let richer = "float f() { debugPrintfEXT(\"x\"); return dFdxFine(gl_FragCoord.x); }
        void main() { o = vec4(f()); }";
    let (grafted, _) = work.replay(&step(richer), &host);
    validate(&grafted, "vulkan1.2").ok();
    assert!(["OpDPdxFine", "= OpExtInst "].iter().all(|it| listing(&grafted).contains(it)));
    let other = step("float f(float x) { return x; } void main() { o = vec4(f(1.0)); }");
    let options = work.write("other.yaml", format!("steps: {other}"));
    let ran = spvsect!["replay", options, host, "-o", work.fresh("spv")];
    assert_ne!(ran.says("takes other parameters").status, Some(0));
}

#[test]
#[ignore = "needs spirv-as"]
fn a_parameter_that_is_copied_is_not_inlined_in_place() {
    let work = Workspace::new();
    let assembly = "OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %1 \"k\"
        OpDecorate %3 FuncParamAttr ByVal
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %pointer = OpTypePointer Function %uint
        %takes = OpTypeFunction %void %pointer
        %plain = OpTypeFunction %void
        %2 = OpFunction %void None %takes
        %3 = OpFunctionParameter %pointer
        %4 = OpLabel
        OpReturn
        OpFunctionEnd
        %1 = OpFunction %void None %plain
        %5 = OpLabel
        %6 = OpVariable %pointer Function
        %7 = OpFunctionCall %void %2 %6
        OpReturn
        OpFunctionEnd";
    let options = work.write("steps.yaml", "steps: [inline-in-place: '%2']");
    let ran =
        spvsect!["replay", options, work.assemble(assembly, "spv1.0"), "-o", work.fresh("spv")];
    assert_ne!(ran.says("has a ByVal parameter").status, Some(0));
}
