use super::{DATA, Shader, text};

#[test]
#[ignore = "needs glslang and Vulkan"]
fn dispatch_sizes_and_constants_are_the_users() {
    let shader = Shader::compute(
        "layout(local_size_x_id = 7) in;
         layout(constant_id = 0) const int BIAS = 1;
         layout(constant_id = 1) const bool FAST = false;
         layout(constant_id = 2) const float SCALE = 1;
         void main() { atomicAdd(w[0], 1); w[1] = BIAS; w[2] = uint(FAST); w[3] = uint(SCALE * 2); }",
    );
    let section =
        "dispatch: [3, 2], buffer_words: 5, spec_constants: {7: 4, BIAS: -2, FAST: true, 2: 4.5}";
    shader.run_with(section, &["--vet"]).ok().says("3x2x1 workgroups of 4x1x1");
    assert_eq!(shader.words(DATA), [24, -2i32 as u32, 1, 9, 4]);
    shader.run_with("spec_constants: {SLOW: 1}", &[]).exits(2).says("1 (FAST)");
    shader.run_with("spec_constants: {BIAS: 0.5}", &[]).exits(2).says("not a value of type i32");
    shader.run_with("entry_point: other", &[]).exits(2).says("there are: main");
    shader.run_with("dispatch: 4000000000", &[]).exits(2).says("maxComputeWorkGroupCount");
    shader.run_with("buffer_words: 4000000000", &[]).exits(2).says("passes the limits");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn buffers_take_values_and_files() {
    let shader = Shader::compute(
        "struct Light { vec3 color; int power; };
         layout(binding = 1) uniform Scene { Light lights[3]; } scene;
         layout(push_constant) uniform P { uint a, b; };
         void main() { w[0] = uint(scene.lights[2].color.g) + scene.lights[2].power; w[1] = a + b; }",
    );
    shader.workspace.write("words.bin", [7u32, 7, 8].map(u32::to_le_bytes).as_flattened());
    let section = "bindings: [{binding: 0, file: words.bin}, {name: push_constants, values: 21},
        {name: scene, values: {lights: {2: {color: [1, 300], power: 4}}}}]";
    shader.run_with(section, &[]).ok();
    assert_eq!(shader.words(DATA), [304, 42, 8]);
    for (entry, cause) in [
        ("name: scenery", "scene (set 0 binding 1)"),
        ("values: 1", "needs a `name` or a `binding`"),
        ("name: Scene, values: {light: 1}", "no member `light`, only lights"),
        ("name: scene, values: {lights: {3: 1}}", "lights: there is no element 3"),
        ("name: P, values: [1, 2, 3]", "3 values are given, but 2 fit"),
        ("name: scene, file: words.bin", "at least 48 bytes, not 12"),
        ("name: scene, file: absent.bin", "absent.bin"),
    ] {
        shader.run_with(&format!("bindings: [{{{entry}}}]"), &[]).exits(2).says(cause);
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn images_take_colours_and_pictures() {
    let shader = Shader::new(
        "frag",
        "layout(binding = 0) uniform sampler2D maps[2]; layout(location = 0) out vec4 color;
         void main() { ivec2 at = ivec2(gl_FragCoord); color = texelFetch(maps[0], at, 0) + texelFetch(maps[1], at, 0); }",
    );
    let mut picture = Vec::new();
    let mut writer = png::Encoder::new(&mut picture, 2, 1).write_header().unwrap();
    writer.write_image_data(&[0, 255]).unwrap();
    writer.finish().unwrap();
    shader.workspace.write("grey.png", picture);
    let section = "image_size: [2, 1], bindings: [{name: maps, element: 0, values: [8, 4, 2, 0]},
        {name: maps, element: 1, file: grey.png}]";
    shader.run_with(section, &[]).ok();
    assert_eq!(shader.floats("location-0.raw"), [8.0, 4.0, 2.0, 1.0, 9.0, 5.0, 3.0, 1.0]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn the_tolerance_is_the_users() {
    let shader = |value| {
        Shader::new(
            "comp",
            &format!("layout(binding = 0) buffer B {{ float f; }}; void main() {{ f = {value}; }}"),
        )
    };
    let (reference, near, far) = (shader("1.0"), shader("1.0000001"), shader("1.05"));
    reference.run_with("tolerance: 0", &["--against", text(&near.module)]).exits(1);
    reference.run_with("tolerance: 0.1", &["--against", text(&far.module)]).ok();
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn steps_are_applied_before_the_run() {
    let shader = Shader::compute(
        "layout(binding = 1) uniform U { uint pad, k; }; uint extra() { return k * 10; }
         void main() { w[0] = 5 + extra(); }",
    );
    shader.run(&[]).ok().says("= 15 1 2");
    let options = shader.workspace.write("nop.yaml", "steps: [{nop: extra}]");
    shader.run(&["--options", text(&options)]).ok().says("= 5 1 2");
}
