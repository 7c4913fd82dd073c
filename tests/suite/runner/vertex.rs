use super::Shader;

const INPUT: &str = "inputs/input-location-0.bin";

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_position_comes_back_unclipped_with_its_size_and_distances() {
    let shader = Shader::new(
        "vert",
        "layout(location = 0) in vec3 at;
         out gl_PerVertex {
             vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[2]; float gl_CullDistance[1];
         };
         void main() {
             gl_Position = vec4(at * 1024, -2);
             gl_PointSize = gl_VertexIndex + 4000;
             gl_ClipDistance = float[](-1, gl_InstanceIndex);
             gl_CullDistance[0] = -at.y;
         }",
    );
    let ran = shader.run_with("vertices: 3, instances: 2", &[]).ok();
    ran.says("3 vertices in 2 instances").says("gl_Position  output Position");
    let given = shader.floats(INPUT);
    let positions =
        given.chunks(3).flat_map(|it| [it[0] * 1024.0, it[1] * 1024.0, it[2] * 1024.0, -2.0]);
    assert_eq!(shader.floats("output-Position.bin"), Vec::from_iter(positions));
    assert_eq!(shader.floats("output-PointSize.bin"), [4000.0, 4001.0, 4002.0].repeat(2));
    let clipped = [[-1.0, 0.0].repeat(3), [-1.0, 1.0].repeat(3)].concat();
    assert_eq!(shader.floats("output-ClipDistance.bin"), clipped);
    let culled = given.chunks(3).map(|it| -it[1]);
    assert_eq!(shader.floats("output-CullDistance.bin"), Vec::from_iter(culled));
}

const SHAPES: &str = "layout(location = 0) in uvec2 joints;
    layout(location = 0, component = 3) in uint last;
    layout(location = 1) in mat2 turn;
    out Block { layout(location = 0) flat ivec2 pair; layout(location = 3) float weights[2]; } block;
    layout(location = 1, component = 1) flat out uint sum;
    layout(location = 5) flat out dvec3 wide;
    layout(location = 7) out mat2 turned;
    void main() {
        block.pair = -ivec2(joints); block.weights = float[](0.5, turn[1].y);
        sum = joints.x + last; wide = dvec3(1, 2, joints.y); turned = transpose(turn);
        LAST
    }";

fn check_every_shape(shader: &Shader) {
    let section = "vertices: 2, instances: 1, bindings: [{name: joints, values: [1, 2, 3, 4]},
        {name: last, values: 70}, {location: 1, values: [1, 2]}, {location: 2, values: {1: {y: 9}}}]";
    shader.run_with(section, &[]).ok().says("block.weights[1]  output location 4");
    assert_eq!(shader.words("output-location-0.bin"), [-1, -2, -3, -4].map(i32::cast_unsigned));
    assert_eq!(shader.words("output-location-1-component-1.bin"), [71, 73]);
    assert_eq!(shader.floats("output-location-3.bin"), [0.5; 2]);
    assert_eq!(shader.floats("output-location-4.bin")[1], 9.0);
    let wide = [1f64, 2.0, 2.0, 1.0, 2.0, 4.0].map(f64::to_le_bytes);
    assert_eq!(shader.bytes("output-location-5.bin"), wide.as_flattened());
    assert_eq!(shader.floats("output-location-8.bin")[2..], [2.0, 9.0]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn attributes_and_outputs_of_every_shape_keep_their_locations() {
    check_every_shape(&Shader::new("vert", &SHAPES.replace("LAST", "")));
}

/// This is also the way on a device that has no geometry shaders.
#[test]
#[ignore = "needs glslang and Vulkan"]
fn an_output_that_a_geometry_stage_cannot_read_is_stored_by_added_code() {
    let glsl =
        SHAPES.replace("LAST", "gl_Layer = gl_VertexIndex + 5; if (last == 70) return; sum = 0;");
    let shader = Shader::new(
        "vert",
        &format!("#extension GL_ARB_shader_viewport_layer_array : require\n{glsl}"),
    );
    check_every_shape(&shader);
    assert_eq!(shader.words("output-Layer.bin"), [5, 6]);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_variant_may_not_add_an_attribute() {
    let shader = |location| {
        let glsl = format!(
            "layout(location = {location}) in vec4 at; void main() {{ gl_Position = at; }}"
        );
        Shader::new("vert", &glsl)
    };
    shader(0).against(&shader(1), &[]).exits(2).says("the input `at`");
    shader(0).run_with("bindings: [{location: 1}]", &[]).exits(2).says("at (input location 0)");
}
