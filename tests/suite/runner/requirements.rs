//! What a device lacks is refused by name, and what it is given is valid Vulkan.

use super::{DATA, Shader};
use crate::command;
use crate::support::{Ran, SPVSECT, files_in, fixture, run, variable};

/// Each driver's manifest. They lack different things.
fn drivers() -> [String; 3] {
    ["SYSTEM_ICD", "VK_ICD_FILENAMES", "SWIFTSHADER_ICD"].map(variable)
}

/// The message, if it was refused.
#[track_caller]
fn refusal(ran: Ran) -> Option<String> {
    let report = ran.json();
    if report["outcome"] == "refused" {
        return report["message"].as_str().map(str::to_owned);
    }
    assert_eq!(report["api_errors"], serde_json::json!([]), "{ran:?}");
    ran.ok();
    None
}

#[test]
#[ignore = "needs glslang, three drivers and recent validation layers"]
fn with_recent_tools_and_swiftshader_a_demanding_shader_runs_or_is_refused_by_name() {
    let folder = fixture("requirements");
    let mut refusals = String::new();
    for shader in [files_in(&folder, "frag"), files_in(&folder, "comp")].concat() {
        for driver in drivers() {
            let mut command =
                command![SPVSECT, "run", shader, "--validate-api", "--json", "--device", driver];
            // The system's driver brings a libstdc++ that is too old for the recent layers.
            let layers = (driver != variable("SYSTEM_ICD"))
                .then(|| ("VK_LAYER_PATH", variable("RECENT_LAYERS")));
            refusals.extend(refusal(run(command.envs(layers))));
        }
    }
    for name in [
        "maxFragmentInputComponents",
        "maxPerStageDescriptorInputAttachments",
        "lacks the feature shader",
    ] {
        assert!(refusals.contains(name), "{name}: {refusals}");
    }
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn a_texel_offset_must_be_within_the_limits() {
    let gathering = |offset| {
        let call = format!("textureGatherOffset(t, vec2(0.3), ivec2(1, {offset}))");
        Shader::compute(&format!(
            "layout(binding = 1) uniform sampler2D t; void main() {{ w[0] = uint({call}.x * 99.0); }}"
        ))
    };
    gathering(-8).run(&[]).ok();
    gathering(-200).run(&[]).exits(2).says("-200, where minTexelGatherOffset");
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn robustness_can_be_switched_off_unless_the_shader_needs_it() {
    let storing = |index| Shader::compute(&format!("void main() {{ w[{index}u] = 9u; }}"));
    let inside = storing(3);
    inside.run(&["--no-robustness"]).ok();
    assert_eq!(inside.words(DATA)[3], 9);
    storing(1 << 20).run(&[]).ok();
    storing(1 << 20).run_with("robustness: false", &[]).exits(2).says("without robustness");
}

/// The shader stores each value in turn. All must differ, and be what the interpreter allows.
#[track_caller]
fn assert_distinct(declaration: &str, values: &[&str]) {
    let stores = values
        .iter()
        .enumerate()
        .map(|(at, it)| format!("w[{at}] = floatBitsToUint(float({it}));"));
    let shader = Shader::compute(&format!(
        "layout(binding = 1) uniform {declaration};\nvoid main() {{ {} }}",
        String::from_iter(stores)
    ));
    let report = shader.run(&["--reference-device", "interpreter", "--json"]).json();
    assert!(["same", "uncertain"].iter().any(|it| report["verdict"] == *it), "{report:#}");
    assert_eq!(report["api_errors"], serde_json::json!([]));
    let words =
        std::collections::BTreeSet::from_iter(shader.words(DATA).into_iter().take(values.len()));
    assert_eq!(words.len(), values.len(), "{declaration}");
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn levels_and_samples_are_told_apart() {
    let fetches = [
        "texelFetch(t, AT, 0).x",
        "texelFetch(t, AT, 1).x",
        "texelFetch(t, AT, 2).x",
        "texelFetch(t, AT, 3).x",
    ];
    for (kind, at) in
        [("2D", "ivec2(3, 2)"), ("2DMS", "ivec2(60, 2)"), ("2DMSArray", "ivec3(3, 2, 2)")]
    {
        let fetches = fetches.map(|it| it.replace("AT", at));
        assert_distinct(&format!("sampler{kind} t"), &fetches.each_ref().map(String::as_str));
    }
    assert_distinct(
        "sampler2D t",
        &[
            "textureQueryLevels(t)",
            "1",
            "textureLod(t, vec2(0.3), 0.0).x",
            "textureLod(t, vec2(0.3), 2.0).x",
        ],
    );
    assert_distinct("usampler2DMS t", &["texelFetch(t, ivec2(9), 1).x + 4u", "0"]);
}

#[test]
#[ignore = "needs SPIRV-Tools and a Vulkan driver"]
fn a_texel_buffer_has_the_format_that_it_declares() {
    let shader = Shader::compute(
        "layout(binding = 1) uniform samplerBuffer t; void main() { w[0] = uint(texelFetch(t, 2).x * 99.0); }",
    );
    let listing =
        crate::support::checks::listing(&shader.module).replace(" 1 Unknown", " 1 Rgba32f");
    let shader = Shader { module: shader.workspace.assemble(&listing, "vulkan1.2"), ..shader };
    assert!(
        shader.run(&["--json"]).ok().json()["inputs"].to_string().contains("R32G32B32A32_SFLOAT")
    );
}

/// As `CapabilityVisitor.cpp` of DXC adds them to every module.
const DXC_DECLARATIONS: &str = r#"OpCapability MinLod
    OpCapability StorageImageWriteWithoutFormat
    OpCapability StorageImageReadWithoutFormat
    OpCapability FragmentShaderSampleInterlockEXT
    OpCapability FragmentShaderPixelInterlockEXT
    OpCapability FragmentShaderShadingRateInterlockEXT
    OpCapability ComputeDerivativeGroupQuadsKHR
    OpCapability ComputeDerivativeGroupLinearKHR
    OpCapability RayQueryKHR
    OpCapability GroupNonUniformPartitionedNV
    OpCapability InterpolationFunction
    OpCapability QuadControlKHR
    OpExtension "SPV_EXT_fragment_shader_interlock"
    OpExtension "SPV_KHR_compute_shader_derivatives"
    OpExtension "SPV_NV_compute_shader_derivatives"
    OpExtension "SPV_KHR_ray_query"
    OpExtension "SPV_NV_shader_subgroup_partitioned"
    OpExtension "SPV_KHR_quad_control" "#;

#[test]
#[ignore = "needs recent SPIRV-Tools and three drivers"]
fn with_recent_tools_and_swiftshader_the_capabilities_that_dxc_never_uses_stop_no_run() {
    let shader = Shader::compute("void main() { w[0] = 7u; }");
    let listing = crate::support::checks::listing(&shader.module)
        .replace("OpCapability Shader", &format!("OpCapability Shader\n{DXC_DECLARATIONS}"));
    let shader = Shader { module: shader.workspace.assemble(&listing, "vulkan1.2"), ..shader };
    for device in drivers().into_iter().chain(["interpreter".to_owned()]) {
        shader.run(&["--device", &device]).ok();
        assert_eq!(shader.words(DATA)[0], 7);
    }
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn a_buffer_that_is_bound_both_ways_must_be_within_both_limits() {
    let shader = Shader::compute(
        "layout(binding = 1) uniform Other { uvec4 v; }; void main() { w[0] = v.w + 1u; }",
    );
    let sharing = |size: u32| {
        let entries =
            format!("{{binding: 0, size: {size}}}, {{binding: 1, same_as: {{binding: 0}}}}");
        shader.run_with(&format!("bindings: [{entries}]"), &[])
    };
    sharing(1 << 14).ok();
    assert_eq!(shader.words(DATA)[0], 4);
    sharing(1 << 18).exits(2).says("262144 where maxUniformBufferRange");
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn a_format_that_vulkan_would_not_take_is_refused() {
    let given = |uniform: &str, statement: &str, format: &str| {
        Shader::compute(&format!("{uniform} t; void main() {{ {statement}; }}"))
            .run_with(&format!("bindings: [{{binding: 1, format: {format}}}]"), &[])
    };
    let fetch = "w[0] = uint(texelFetch(t, ivec2(1), 1).x * 99.0)";
    given("layout(binding = 1) uniform sampler2DMS", fetch, "D32_SFLOAT")
        .exits(2)
        .says("a multisampled image cannot be filled as D32_SFLOAT");
    for (kind, at) in [("uimage2D", "ivec2(0)"), ("uimageBuffer", "0")] {
        let uniform = format!("layout(binding = 1, r32ui) uniform {kind}");
        let add = format!("imageAtomicAdd(t, {at}, 1u)");
        given(&uniform, &add, "R32_UINT").ok();
        given(&uniform, &add, "R8G8B8A8_UINT").exits(2).says("declares it as R32_UINT");
    }
    let store = "imageStore(t, ivec2(0), uvec4(1))";
    given("layout(binding = 1) writeonly uniform uimage2D", store, "R8G8B8A8_UINT").ok();
}
