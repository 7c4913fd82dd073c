use super::Shader;

/// The four channels of a pixel, in a target of 64 by 64.
fn pixel<T: Copy>(texels: &[T], x: usize, y: usize) -> [T; 4] {
    texels[(y * 64 + x) * 4..][..4].try_into().unwrap()
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn every_kind_of_input_is_fed() {
    let shader = Shader::new(
        "frag",
        "struct Pair { vec2 a; float b[2]; };
         layout(location = 0) in vec2 uv;
         layout(location = 0, component = 3) in float tucked;
         layout(location = 1) flat in ivec2 index;
         layout(location = 2) in mat3 frame;
         layout(location = 5) in Pair pair;
         layout(location = 8) in Block { vec3 normal; layout(location = 12) flat uint id; } block;
         layout(location = 13) flat in double wide;
         layout(location = 14) noperspective centroid in vec4 list[2];
         layout(location = 0) out vec4 first;
         layout(location = 1) out vec4 second;
         layout(location = 2) out ivec4 whole;
         void main() {
             first = vec4(uv, tucked, frame[2].y);
             second = vec4(pair.b[1], block.normal.z, wide, list[1].w);
             whole = ivec4(index, block.id, gl_FrontFacing);
         }",
    );
    shader.run(&["--vet"]).ok().says("64x64 pixels");
    let (first, second) = (shader.floats("location-0.raw"), shader.floats("location-1.raw"));
    assert!(first.iter().chain(&second).all(|value| (0.01..=1.0).contains(value)));
    let (corner, right, below) = (pixel(&first, 0, 0), pixel(&first, 63, 0), pixel(&first, 0, 63));
    assert!(right[0] - corner[0] > 0.7 && below[1] - corner[1] > 0.7);
    assert_eq!(pixel(&shader.words("location-2.raw"), 5, 5), [1, 0, 0, 1]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn every_output_gets_a_target() {
    let shader = Shader::new(
        "frag",
        "layout(location = 0) out vec2 low;
         layout(location = 0, component = 2) out float high;
         layout(location = 2) out uint ids[2];
         void main() {
             if (gl_FragCoord.x < 1) discard;
             low = gl_FragCoord.xy; high = 7; ids[0] = 1; ids[1] = 2; gl_FragDepth = 0.25;
         }",
    );
    shader.run(&["--vet"]).ok().says("ids[1]  location 3");
    let color = shader.floats("location-0.raw");
    assert_eq!([pixel(&color, 0, 9), pixel(&color, 3, 9)], [[0.0; 4], [3.5, 9.5, 7.0, 0.0]]);
    assert_eq!(pixel(&shader.words("location-3.raw"), 1, 0), [2, 0, 0, 0]);
    assert_eq!(shader.floats("depth.raw")[..2], [1.0, 0.25]);
    assert!(shader.bytes("depth.png").starts_with(b"\x89PNG"));
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn input_attachments_are_read_at_the_pixel() {
    let shader = Shader::new(
        "frag",
        "layout(input_attachment_index = 1, binding = 0) uniform usubpassInput ids;
         layout(input_attachment_index = 3, binding = 1) uniform subpassInputMS samples;
         layout(location = 0) out uvec4 copied;
         layout(location = 1) out vec4 sampled;
         void main() { copied = subpassLoad(ids); sampled = subpassLoad(samples, 1); }",
    );
    shader.run(&[]).ok();
    assert_eq!(shader.words("location-0.raw"), shader.words("inputs/set-0-binding-0.raw"));
    assert!(shader.floats("location-1.raw").iter().all(|value| (0.09..0.91).contains(value)));
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_shader_without_outputs_still_runs_for_each_pixel() {
    let shader = Shader::new(
        "frag",
        "layout(binding = 0) buffer B { uint count; }; void main() { atomicAdd(count, 1); }",
    );
    shader.run(&["--vet"]).ok().says("count: u32 = 4096");
}
