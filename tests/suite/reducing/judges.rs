//! Reductions that a command judges.

use super::{assert_reduced, hunt, read, repro};
use crate::support::faults::SHADER;
use crate::support::{SPVSECT, Workspace, checks, vkrun, vkrun_program};

fn has(pattern: &str) -> String {
    format!("'{SPVSECT}' show \"$1\" | grep -q '{pattern}'")
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_script_for_spirv_reduce_keeps_its_interface_and_gains_nothing_undefined() {
    let work = Workspace::new();
    let source = "#version 450
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Words { uint words[]; };
        layout(binding = 3) uniform Unused { vec4 unused; };
        void main() {
            uint own = gl_GlobalInvocationID.x, amount = words[own] * 1000u + 77u;
            words[own] = 5u << (amount & 31u);
        }";
    let script = work.script("interesting", &has("OpShiftLeftLogical"));
    let module = work.compile("comp", source, &[]);
    let report =
        hunt(&work, "reduce", &module, &["--interesting", &script.to_string_lossy()]).ok().json();
    assert_reduced(&work, &report, 55);
    let listing = checks::listing(&repro(&work));
    for kept in ["OpShiftLeftLogical", "LocalSize 8 1 1", "Binding 3", "GlobalInvocationId"] {
        assert!(listing.contains(kept), "{listing}");
    }
    let ran = crate::spvsect!["run", repro(&work), "--device", "interpreter", "--json"].ok().json();
    assert_eq!(ran["undefined"], serde_json::json!([]));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_test_with_one_expectation_is_not_satisfied_by_an_empty_shader() {
    let work = Workspace::new();
    let module = work.compile("comp", SHADER, &[]);
    let test = format!("'{}' {{}} | grep -q 'never printed'", vkrun_program().display());
    hunt(&work, "reduce", &module, &["--test", &test])
        .ok()
        .says("objects even to a shader that does nothing");
    assert_eq!(vkrun(&repro(&work)), vkrun(&module));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_interrupted_reduction_leaves_its_best_result_and_resumes() {
    let work = Workspace::new();
    let module = work.compile("comp", SHADER, &[]);
    let interrupt = r#"echo >> runs; [ "$(wc -l < runs)" = 14 ] && kill -INT "$HUNT" && sleep 5"#;
    work.script("interesting", &format!("{interrupt}\n{}", has("OpIMul.*_77777")));
    let line = "HUNT=$PPID ./interesting";
    assert_ne!(hunt(&work, "reduce", &module, &["--interesting", line]).status, Some(0));
    let size = |module| checks::listing(module).lines().count();
    let saved = repro(&work);
    assert!(size(&saved) < size(&module) && read(&work, "options.yaml").contains("tidy"));
    let report = hunt(&work, "reduce", &module, &["--interesting", line]).ok().json();
    assert_reduced(&work, &report, 45);
    let probes = report["reduction_probes"].as_u64().unwrap() as usize;
    assert!(work.count_lines("runs") < probes + 14 && !work.path("out/earlier").exists());
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_module_that_cannot_be_interpreted_keeps_the_guard_of_its_division() {
    let work = Workspace::new();
    let library = r#"
        OpCapability Shader
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        OpDecorate %1 LinkageAttributes "divide" Export
        %2 = OpTypeInt 32 0
        %3 = OpTypeFunction %2 %2 %2
        %4 = OpConstant %2 1
        %1 = OpFunction %2 None %3
        %5 = OpFunctionParameter %2
        %6 = OpFunctionParameter %2
        %7 = OpLabel
        %8 = OpBitwiseOr %2 %6 %4
        %9 = OpUDiv %2 %5 %8
        %10 = OpIMul %2 %9 %5
        %11 = OpIAdd %2 %10 %6
        OpReturnValue %11
        OpFunctionEnd"#;
    let script = work.script("interesting", &has("OpUDiv"));
    let module = work.assemble(library, "spv1.3");
    hunt(&work, "reduce", &module, &["--interesting", &script.to_string_lossy()])
        .ok()
        .says("safe by construction");
    let listing = checks::listing(&repro(&work));
    assert!(listing.contains("OpBitwiseOr") && !listing.contains("OpIMul"), "{listing}");
}
