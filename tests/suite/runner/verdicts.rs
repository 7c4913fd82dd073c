use super::{Shader, text};
use crate::support::{self, SPVSECT, Workspace, fixture};
use crate::{command, spvsect};

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_hang_is_a_verdict() {
    // Older lavapipes leave any loop in the end, so there are also more workgroups than can finish.
    let shader = Shader::compute("void main() { while (atomicOr(w[1], 1) != 0) w[2]++; }");
    let ran = shader.run_with("dispatch: [65535, 30000]", &["--timeout", "8", "--json"]).exits(1);
    assert_eq!(ran.says("still running the shader after 8s").json()["outcome"], "hung");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_crash_is_a_verdict() {
    let shader = Shader::compute(
        "#extension GL_EXT_buffer_reference : require
         layout(buffer_reference) buffer Node;
         layout(buffer_reference) buffer Node { Node next; uint value; };
         layout(push_constant) uniform P { Node head; };
         void main() { head.next.next.next.next.value = w[3]; }",
    );
    let ran = shader.run(&["--json"]).exits(1).says("crashed while running the shader");
    let report = ran.says("SIGSEGV").json();
    assert_eq!([&report["outcome"], &report["cause"]], ["crashed", "running"]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_child_that_is_killed_from_outside_is_no_verdict() {
    let shader = Shader::compute("void main() { while (atomicOr(w[1], 1) != 0) w[2]++; }");
    let options = shader.workspace.write("options.yaml", "run: {dispatch: [65535, 30000]}");
    // At the hard limit on CPU time the kernel sends SIGKILL, as it does when memory runs out.
    let line = "ulimit -t 2; exec \"$@\" --device 0 --json";
    let mut limited = command!["sh", "-c", line, "sh", SPVSECT, "run", shader.module];
    let report = support::run(limited.arg("--options").arg(options)).exits(2).json();
    assert_eq!([&report["outcome"], &report["cause"]], ["unavailable", "exhausted"]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_refusal_names_what_is_missing() {
    let rate = "#extension GL_EXT_fragment_invocation_density : require
        layout(location = 0) out ivec2 size; void main() { size = gl_FragSizeEXT; }";
    let ran = Shader::new("frag", rate).run(&["--json"]).exits(2);
    assert_eq!(ran.says("lacks the feature fragmentDensityMap").json()["outcome"], "refused");
    let ray = "#extension GL_EXT_ray_tracing : require\nvoid main() {}";
    let workspace = Workspace::new();
    let ray =
        workspace.compile("rgen", &format!("#version 460\n{ray}"), &["--target-env", "vulkan1.2"]);
    spvsect!["run", ray].exits(2).says("RayGeneration").says("--test");
    let clash =
        "layout(binding = 0) uniform sampler2D t; void main() { w[0] = textureSize(t, 0).x; }";
    Shader::compute(clash).run(&[]).exits(2).says("share set 0 binding 0");
    let shared = "shared uvec4 s[100000]; void main() { s[w[0]].x = 1; }";
    Shader::compute(shared).run(&[]).exits(2).says("1600000 where maxComputeSharedMemorySize");
    let huge = "layout(binding = 1) buffer B { uint v[400000000]; }; void main() { v[0] = 1; }";
    Shader::compute(huge).run(&[]).exits(2).says("passes the limits");
}

/// The other tests would pass with a layer that checked nothing.
#[test]
#[ignore = "needs spirv-as and Vulkan"]
fn the_validation_layer_is_really_listening() {
    let workspace = Workspace::new();
    let assembly = "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %one = OpTypeInt 32 0
        %twin = OpTypeInt 32 0
        %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature
        %start = OpLabel
        OpReturn
        OpFunctionEnd";
    let module = workspace.assemble(assembly, "vulkan1.1");
    spvsect!["run", module].ok().says("the shader writes nothing");
    spvsect!["run", module, "--validate-api"].exits(1).says("Duplicate non-aggregate type");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_device_is_chosen_by_index_name_or_manifest() {
    let shader = Shader::compute("void main() { w[0] = 1; }");
    let report = spvsect!["doctor", "--json"].ok().json();
    let name = report["devices"][0]["name"].as_str().unwrap();
    let manifest = std::env::var("VK_ICD_FILENAMES").expect("VK_ICD_FILENAMES names the driver");
    for device in ["0", &name[..4].to_uppercase(), &manifest] {
        shader.run(&["--device", device]).ok().says(name);
    }
    shader.run(&["--device", "abacus"]).exits(2).says("has `abacus` in its name").says(name);
    let absent = shader.run(&["--device", "9", "--json"]).exits(2).says("the index 9");
    assert_eq!(absent.json()["cause"], "no_such_device");
    let mut driverless = command![SPVSECT, "run", shader.module, "--device", "0", "--json"];
    driverless.env("VK_ICD_FILENAMES", "absent.json").env_remove("VK_DRIVER_FILES");
    assert_eq!(support::run(&mut driverless).exits(2).json()["cause"], "no_vulkan");
    shader.run(&["--device", "absent.json"]).exits(2).says("absent.json");
    let broken = shader.workspace.write("broken.json", "{}");
    shader.run(&["--device", text(&broken)]).exits(2).says("mesa-vulkan-drivers");
    let tools = report["tools"].as_array().unwrap();
    let validator = tools.iter().find(|tool| tool["name"] == "spirv-val").unwrap();
    assert!(validator["version"].as_str().unwrap().contains("SPIRV-Tools"));
}

#[test]
#[cfg_attr(windows, ignore = "Wine is elevated, so it takes no manifest")]
fn doctor_says_how_to_install_what_is_missing() {
    let workspace = Workspace::new();
    let manifest = workspace.write("broken.json", "{}");
    let mut doctor = command![SPVSECT, "doctor", "--device", manifest];
    let ran = support::run(doctor.env("PATH", workspace.path("empty"))).ok();
    ran.says("mesa-vulkan-drivers").says("spirv-opt   missing; to run optimiser passes, install");
}

#[test]
fn no_odd_module_upsets_the_runner() {
    let workspace = Workspace::new();
    let manifest = workspace.write("broken.json", "{}");
    for module in support::files_in(&fixture("edge"), "spv") {
        spvsect!["run", module, "--device", manifest].exits(2).says("error: ");
    }
}
