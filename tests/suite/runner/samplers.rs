//! The binding keys that captured inputs need, with the interpreter as the measure of the driver.

use super::{DATA, Shader};

const LOOKUPS: &str = "
layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform samplerCube cube;
layout(binding = 2) uniform sampler3D volume;
layout(binding = 3) uniform sampler2DShadow shadow;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colours[4];
void main() {
    vec2 p = (uv - 0.4) * (1.0 + 9.0 * uv.x);
    colours[0] = vec4(texture(plane, p).r, texture(plane, p, 1.25).g, textureLod(plane, p, uv.y * 5.0).ba);
    colours[1] = vec4(textureGrad(plane, p, uv * 0.1, vec2(0.01)).r, textureGather(plane, p, 1).x,
                      texelFetch(plane, ivec2(uv * 3.0), 2).b, textureSize(plane, 3).x + textureQueryLevels(plane));
    colours[2] = vec4(texture(cube, vec3(p, 0.7)).r, textureLod(cube, vec3(0.7, p), 1.5).g, texture(volume, p.xyx).ba);
    colours[3] = vec4(texture(shadow, vec3(p, uv.y)), textureQueryLod(plane, p).x, 0.0, 0.0);
}";

#[test]
#[ignore = "needs glslang and Vulkan"]
fn the_driver_samples_as_the_interpreter_allows() {
    let shader = Shader::new("frag", LOOKUPS);
    for (sampler, format, compare) in [
        ("address: [repeat, mirror, clamp]", "R16G16B16A16_SFLOAT", "less"),
        (
            "mipmap: nearest, min: nearest, address: [border, clamp, mirror], border: [1, 1, 1, 1]",
            "R8G8B8A8_UNORM",
            "greater-or-equal",
        ),
        (
            "mag: nearest, lod: [0.5, 2.25], lod_bias: -0.75, address: [mirror-clamp, border, repeat]",
            "R32G32B32A32_SFLOAT",
            "greater",
        ),
    ] {
        let entry = |binding| {
            format!(
                "{{binding: {binding}, size: 16, levels: 4, format: {format}, sampler: {{{sampler}}}}}"
            )
        };
        let shadow = format!(
            "{{binding: 3, size: 16, levels: 2, sampler: {{{sampler}, compare: {compare}}}}}"
        );
        let section = format!(
            "image_size: 24, bindings: [{}, {}, {}, {shadow}]",
            entry(0),
            entry(1),
            entry(2)
        );
        let report =
            shader.run_with(&section, &["--reference-device", "interpreter", "--json"]).json();
        assert_eq!(
            report["comparison"]["count"], 0,
            "{sampler}: {}",
            report["comparison"]["first"]
        );
        assert_eq!(report["api_errors"], serde_json::json!([]));
        let determined = &report["determined"];
        assert!(
            determined["open"].as_u64().unwrap() * 50 < determined["written"].as_u64().unwrap(),
            "{determined}"
        );
        assert_eq!(determined["undefined"], 0);
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_raw_file_holds_the_levels_end_to_end() {
    let shader = Shader::compute(
        "layout(binding = 1) uniform usampler2D map;
         void main() { w[0] = texelFetch(map, ivec2(1, 0), 1).r; w[1] = textureLod(map, vec2(0.9), 2.0).r; }",
    );
    shader.workspace.write("map.raw", (100..111).collect::<Vec<u8>>());
    for device in ["0", "interpreter"] {
        let section =
            "bindings: [{binding: 1, file: map.raw, size: [4, 2], levels: 3, format: R8_UINT}]";
        shader.run_with(section, &["--device", device]).ok();
        assert_eq!(shader.words(DATA)[..2], [109, 110], "{device}");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_separate_sampler_gives_an_integer_image_an_integer_border() {
    let shader = Shader::compute(
        "layout(binding = 1) uniform utexture2D map; layout(binding = 2) uniform sampler edge;
         void main() { w[0] = textureLod(usampler2D(map, edge), vec2(3), 0.0).r; }",
    );
    let section = "bindings: [{binding: 2, sampler: {mag: nearest, min: nearest, mipmap: nearest, \
                   address: [border, border, border], border: [1, 1, 1, 1]}}]";
    for device in ["0", "interpreter"] {
        shader.run_with(section, &["--device", device]).ok();
        assert_eq!(shader.words(DATA)[0], 1, "{device}");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_buffer_can_be_bound_twice() {
    let shader = Shader::compute(
        "layout(binding = 1) readonly buffer Other { uint v[]; };
         void main() { w[0] = v[3] + 1u; }",
    );
    for device in ["0", "interpreter"] {
        let section =
            "bindings: [{binding: 0, values: {w: {3: 70}}}, {binding: 1, same_as: {binding: 0}}]";
        shader.run_with(section, &["--device", device]).ok();
        assert_eq!(shader.words(DATA)[0], 71, "{device}");
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_key_that_does_not_fit_is_named() {
    let shader = Shader::compute(
        "layout(binding = 1) uniform sampler2D map; void main() { w[0] = uint(texture(map, vec2(0)).r); }",
    );
    for (entry, cause) in [
        ("binding: 1, levels: 8", "from 1 to 7 levels, not 8"),
        ("binding: 1, format: R32_UINT", "cannot read R32_UINT"),
        ("binding: 1, format: BC7", "no format `BC7`"),
        ("binding: 1, sampler: {border: [1, 0, 0, 1]}", "`border` must be"),
        ("binding: 1, sampler: {unnormalized: true}", "`unnormalized` needs"),
        ("binding: 0, sampler: {}", "`sampler` is for a sampler"),
        ("binding: 0, same_as: {binding: 1}", "no buffer of its own at set 0 binding 1"),
    ] {
        shader
            .run_with(&format!("bindings: [{{{entry}}}]"), &["--device", "interpreter"])
            .exits(2)
            .says(cause);
    }
}
