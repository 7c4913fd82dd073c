use std::collections::BTreeSet;

use half::f16;

use super::{DATA, Shader};
use crate::support::{Workspace, vkrun};

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_bare_shader_gives_what_the_independent_runner_gives() {
    let workspace = Workspace::new();
    let shader = Shader { module: workspace.generate(12, 3, &[]), workspace };
    shader.run(&["--vet"]).ok().says("u32 x 1024");
    assert_eq!(shader.words(DATA), vkrun(&shader.module));
    assert_eq!(shader.words(&format!("inputs/{DATA}")), Vec::from_iter(0..1024));
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn uniforms_and_push_constants_are_filled_by_their_layout() {
    let shader = Shader::compute(
        "layout(set = 2, binding = 3) uniform U { float f; int n[2]; layout(row_major) mat3 m; } u;
         layout(push_constant) uniform P { layout(offset = 20) uint k; } p;
         void main() {
             w[0] = u.n[1]; w[1] = p.k; w[2] = floatBitsToUint(u.f);
             w[3] = floatBitsToUint(determinant(u.m)); w[4] = w.length();
         }",
    );
    shader.run(&[]).ok();
    let (words, floats) = (shader.words(DATA), shader.floats(DATA));
    assert_eq!([words[0], words[1], words[4]], [8, 5, 1024]);
    assert!((0.1..1.0).contains(&floats[2]) && floats[3] > 0.4, "{:?}", &floats[..4]);
    assert_eq!(shader.floats("inputs/set-2-binding-3.bin")[0], floats[2]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_seed_changes_the_inputs_but_not_the_constants() {
    let shader = Shader::compute(
        "layout(constant_id = 0) const uint K = 77; void main() { w[0] = K; w[1] += w[9]; }",
    );
    let results = ["1", "1", "2"].map(|seed| {
        shader.run(&["--seed", seed]).ok();
        shader.words(DATA)
    });
    assert!(results[0] == results[1] && results[0] != results[2]);
    assert!(results.iter().all(|words| words[0] == 77));
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn narrow_and_wide_types_are_shown_as_themselves() {
    let shader = Shader::new(
        "comp",
        "#extension GL_EXT_shader_explicit_arithmetic_types : require
         layout(binding = 0) buffer B { int8_t b; uint16_t s; float16_t h; int64_t l; double d; } v;
         void main() { v.b = int8_t(-3); v.s += 60000us; v.h = 1.5hf; v.l = -1l << 40; v.d = 0.1lf; }",
    );
    let ran = shader.run(&["--vet"]).ok().says("b: i8 = -3").says("s: u16 = 60001");
    ran.says("h: f16 = 1.5").says("l: i64 = -1099511627776").says("d: f64 = 0.1\n");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn every_kind_of_texture_holds_a_pattern() {
    let shader = Shader::compute(
        "layout(local_size_x = 8) in;
         layout(binding = 1) uniform sampler1D line;
         layout(binding = 2) uniform sampler2D planes[2];
         layout(binding = 3) uniform sampler3D volume;
         layout(binding = 4) uniform samplerCube cube;
         layout(binding = 5) uniform samplerCubeArray cubes;
         layout(binding = 6) uniform sampler2DArray layers;
         layout(binding = 7) uniform sampler2DMS samples;
         layout(binding = 8) uniform samplerBuffer texels;
         layout(binding = 9) uniform texture2D depth;
         layout(binding = 10) uniform samplerShadow comparing;
         layout(binding = 11) uniform utexture2D whole;
         layout(binding = 12) uniform sampler plain;
         layout(binding = 13) uniform isampler2DMSArray layered_samples;
         float shadow(texture2D t, samplerShadow s, vec3 at) { return texture(sampler2DShadow(t, s), at); }
         void main() {
             int i = int(gl_LocalInvocationIndex);
             vec3 at = vec3(i / 8.0 + 0.01, 0.3, 0.5);
             float seen[] = { texture(line, at.x).r, texture(planes[1], at.xy).r, texture(volume, at).r,
                 texture(cube, at).r, texture(cubes, vec4(at, 1)).r, texture(layers, at + vec3(0, 0, 1.5)).r,
                 texelFetch(samples, ivec2(i * 8, 3), 2).r, texelFetch(texels, i).r,
                 shadow(depth, comparing, at), texture(usampler2D(whole, plain), at.xy).r,
                 texelFetch(layered_samples, ivec3(i * 8, 3, 2), 1).r };
             for (int kind = 0; kind < 11; kind++) w[kind * 8 + i] = floatBitsToUint(seen[kind]);
         }",
    );
    shader.run(&["--vet"]).ok();
    for (kind, seen) in shader.words(DATA).chunks(8).take(11).enumerate() {
        assert!(BTreeSet::from_iter(seen).len() > 1, "texture {kind} is flat: {seen:?}");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn storage_images_come_back_texel_for_texel() {
    let shader = Shader::new(
        "comp",
        "layout(binding = 0, rgba8) uniform image2D bytes;
         layout(binding = 1, r32ui) uniform uimage3D counts;
         layout(binding = 2, rgba16f) uniform readonly image2DArray halves;
         layout(binding = 3) uniform writeonly image2D any;
         layout(binding = 4, r32i) uniform iimageBuffer texels;
         layout(binding = 5, r11f_g11f_b10f) uniform image2D small;
         layout(binding = 6, rgba8) uniform image2DMS samples;
         void main() {
             imageStore(bytes, ivec2(1, 2), vec4(1, 0, 0.2, 1));
             imageAtomicAdd(counts, ivec3(1, 0, 1), 1000u);
             imageStore(any, ivec2(0), imageLoad(halves, ivec3(0, 0, 1)));
             imageStore(texels, 2, -imageLoad(texels, 7));
             imageStore(small, ivec2(0), vec4(2, 0.5, 0.25, 1));
             for (int s = 0; s < 4; s++) imageStore(samples, ivec2(0), s, vec4(1));
         }",
    );
    let report = shader.run(&["--json"]).ok().json();
    let outputs = report["outputs"].as_array().unwrap();
    let names: Vec<_> = outputs.iter().map(|output| &output["name"]).collect();
    assert_eq!(names, ["bytes", "counts", "any", "texels", "small", "samples"]);
    let png = std::io::Cursor::new(shader.bytes("set-0-binding-0.png"));
    let mut pixels = [0; 64 * 64 * 4];
    png::Decoder::new(png).read_info().unwrap().next_frame(&mut pixels).unwrap();
    assert_eq!(pixels[(2 * 64 + 1) * 4..][..4], [255, 0, 51, 255]);
    assert_eq!(shader.words("set-0-binding-1.raw")[257], 1257);
    let source = shader.words("inputs/set-0-binding-2.raw")[64 * 64 * 2] as u16;
    assert_eq!(shader.floats("set-0-binding-3.raw")[0], f16::from_bits(source).to_f32());
    assert_eq!(shader.words("set-0-binding-4.bin")[2] as i32, -7);
    let small = [0, 1, 2].map(|channel| &outputs[4]["members"][channel]["first"][0]);
    assert_eq!(small, ["2.0", "0.5", "0.25"]);
    assert_eq!(shader.words("set-0-binding-6.raw")[0], u32::MAX);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn array_lengths_follow_constants_and_bindings_may_be_shared() {
    let shader = Shader::compute(
        "layout(constant_id = 0) const int N = 3;
         layout(binding = 1) buffer Many { uint v[N * 3 + 4 % -N]; } many[N - 1];
         layout(binding = 0) readonly buffer Wide { uvec4 q[]; };
         void main() { many[1].v[6] = q[2].y; w[0] = 5; }",
    );
    shader.run(&[]).ok().says("many[1]  set 0 binding 1 element 1, 28 bytes");
    assert_eq!(shader.words("set-0-binding-1-element-1.bin"), [0, 1, 2, 3, 4, 5, 9]);
    assert_eq!(shader.words(DATA)[..2], [5, 1]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn device_addresses_lead_to_buffers_and_lists_end() {
    let shader = Shader::compute(
        "#extension GL_EXT_buffer_reference : require
         #extension GL_EXT_buffer_reference_uvec2 : require
         layout(buffer_reference) buffer Node;
         layout(buffer_reference) buffer Node { Node next; uint value; };
         layout(push_constant) uniform P { Node head; } p;
         void main() {
             Node last = p.head.next.next.next;
             w[0] = last.value; w[1] = uvec2(last.next).x; p.head.value = 9;
         }",
    );
    shader.run(&["--vet"]).ok().says("p.head  pointee 0");
    assert_eq!(shader.words(DATA)[..2], [2, 0]);
    assert_eq!(shader.words("pointee-0.bin"), [0, 0, 9]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn an_address_in_the_second_block_of_a_binding_leads_to_a_buffer() {
    let shader = Shader::compute(
        "#extension GL_EXT_buffer_reference : require
         layout(buffer_reference) buffer Far { uint word; };
         layout(binding = 2) uniform Plain { uint first; };
         layout(binding = 2) uniform Pointers { uint unused; Far far; };
         void main() { w[0] = first; far.word = 9; }",
    );
    shader.run(&[]).ok();
    assert_eq!(shader.words("pointee-0.bin")[0], 9);
}

/// Older lavapipes lack both features, and must say so.
#[test]
#[ignore = "needs glslang and Vulkan"]
fn open_arrays_and_ray_queries_run_or_name_the_missing_feature() {
    let textures = "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 1) uniform sampler2D all[];
        void main() { w[0] = uint(textureSize(all[nonuniformEXT(w[900])], 0).x == 64); }";
    let rays = "#extension GL_EXT_ray_query : require
        layout(binding = 1) uniform accelerationStructureEXT scene;
        uint hits(vec3 towards) {
            rayQueryEXT query;
            rayQueryInitializeEXT(query, scene, 0, 0xff, vec3(0), 0, towards, 9);
            while (rayQueryProceedEXT(query)) {}
            return rayQueryGetIntersectionTypeEXT(query, true);
        }
        void main() { w[0] = hits(vec3(1)) + 2 * hits(vec3(-1)); }";
    for (glsl, feature) in [(textures, "runtimeDescriptorArray"), (rays, "rayQuery")] {
        let shader = Shader::compute(glsl);
        let ran = shader.run(&[]);
        if ran.status == Some(2) {
            ran.says(&format!("lacks the feature {feature}"));
        } else {
            ran.ok();
            assert_eq!(shader.words(DATA)[0], 1, "{feature}");
        }
    }
}
