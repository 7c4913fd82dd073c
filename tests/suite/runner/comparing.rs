use super::Shader;

fn particles(body: &str) -> Shader {
    let buffer = "struct Particle { vec3 at; uint age; float mass; };
        layout(binding = 0) buffer B { Particle items[4]; } particles;";
    Shader::new("comp", &format!("{buffer} void main() {{ particles.items[2].{body}; }}"))
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_forbidden_difference_counts_however_small_and_is_named() {
    let reference = particles("at.y = 100.0");
    reference.against(&particles("at.y = 100.00001"), &[]).exits(1).says("became 100.00001");
    let ran = reference.against(&particles("at.y = 101.0"), &[]).exits(1).says("1 difference\n");
    ran.says("particles.items[2].at[1]: 100.0 became 101.0");
    let ran = particles("age = 1000000").against(&particles("age = 1000001"), &[]);
    ran.exits(1).says("particles.items[2].age: 1000000 became 1000001");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_variant_may_drop_bindings_inputs_and_outputs_but_not_add_a_binding() {
    let declarations =
        "layout(binding = 0) uniform sampler2D a; layout(binding = 1) uniform sampler2D b;
        layout(location = 0) in vec2 u; layout(location = 2) out vec4 glow;";
    let shared = "layout(location = 1) in vec2 v; layout(location = 0) out vec4 color;";
    let whole = Shader::new(
        "frag",
        &format!(
            "{declarations} {shared}
             void main() {{ color = texture(b, v); glow = vec4(texture(a, u).r > 9); }}"
        ),
    );
    let lean = |body| {
        let texture = "layout(binding = 1) uniform sampler2D renamed;";
        Shader::new("frag", &format!("{texture} {shared} void main() {{ {body}; }}"))
    };
    let same = lean("color = texture(renamed, v)");
    whole.against(&same, &[]).ok();
    let wrong =
        lean("color = texture(renamed, v); if (gl_FragCoord.xy == vec2(3.5, 8.5)) color.g = 2");
    whole.against(&wrong, &[]).exits(1).says("1 difference\n").says("color(3, 8).g: ");
    same.against(&whole, &[]).exits(2).says("`a` at set 0 binding 0");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn races_show_even_on_a_driver_that_repeats_itself() {
    let racy = [
        "w[0] = gl_LocalInvocationIndex;",
        "w[gl_GlobalInvocationID.x + 1] += w[gl_GlobalInvocationID.x];",
        "uvec3 id = gl_LocalInvocationID; w[1 + atomicAdd(w[0], 1)] = id.x;",
    ];
    for body in racy {
        let glsl = format!("layout(local_size_x = 64) in; void main() {{ {body} }}");
        Shader::compute(&glsl).run(&["--vet"]).exits(1).says("the shader is racy");
    }
    let last_pixel =
        "layout(binding = 0) buffer B { vec2 at; }; void main() { at = gl_FragCoord.xy; }";
    Shader::new("frag", last_pixel).run(&["--vet"]).exits(1).says("the shader is racy");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn barriers_atomics_and_subgroups_are_not_taken_for_races() {
    let synchronised = "layout(local_size_x = 8, local_size_y = 4) in; shared uint s[32];
        void main() {
            s[gl_LocalInvocationIndex] = gl_LocalInvocationID.x * 3 + gl_GlobalInvocationID.y;
            barrier();
            w[1 + gl_LocalInvocationID.y * 8 + gl_LocalInvocationID.x] = s[(gl_LocalInvocationIndex + 9) % 32];
            atomicAdd(w[0], gl_LocalInvocationIndex);
        }";
    let scan = "#extension GL_KHR_shader_subgroup_arithmetic : require
        layout(local_size_x = 32) in;
        void main() { w[gl_LocalInvocationIndex] = subgroupInclusiveAdd(gl_LocalInvocationIndex); }";
    for glsl in [synchronised, scan] {
        Shader::compute(glsl).run(&["--vet"]).ok().says("no race");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn undefined_values_are_excused_and_the_rest_still_count() {
    let shader = |body| {
        Shader::new(
            "frag",
            &format!("layout(location = 0) out vec4 color; void main() {{ {body} }}"),
        )
    };
    let careless = shader("float unset; color.rg = vec2(0.5, unset);");
    let compare = |other| careless.against(&shader(other), &["--vet", "--json"]).exits(1).json();
    let report = compare("color = vec4(0.5, 3, 3, 3);");
    assert_eq!(report["doubts"][0]["cause"], "undefined");
    assert_eq!([&report["comparison"]["count"], &report["comparison"]["excused"]], [0, 4096]);
    assert_eq!(compare("color = vec4(3);")["comparison"]["count"], 4096);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_stray_index_is_undefined_and_one_within_bounds_is_not() {
    let shader = |index| {
        let table = "struct S { uint pad; uint at[8]; } s = S(0, uint[](3, 1, 4, 9, 5, 2, 6, 8));";
        Shader::compute(&format!(
            "void main() {{ {table} s.at[w[1]]++; w[0] = s.at[w[{index}]]; }}"
        ))
    };
    shader(7).run(&["--vet"]).ok();
    shader(11).run(&["--vet"]).exits(1).says("uses undefined values");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn magnified_rounding_is_excused_but_exact_arithmetic_is_not() {
    let shader = |phase, column| {
        let glsl = format!(
            "layout(location = 0) in vec2 uv; layout(location = 0) out vec2 color;
             void main() {{ color = vec2(fract(sin({phase}) * 43758.5), floor({column})); }}"
        );
        Shader::new("frag", &glsl)
    };
    let reference = shader("(uv.x + uv.y) * 78.2", "gl_FragCoord.x * 2");
    let rounded = shader("(uv.x + uv.y) * 78.20001", "gl_FragCoord.x * 2");
    reference.against(&rounded, &[]).exits(3).says("color(");
    let ran = reference.against(&rounded, &["--vet"]);
    ran.says("magnifies rounding errors").says("\n0 differences");
    let wrong = shader("(uv.x + uv.y) * 78.2", "gl_FragCoord.x * 2 - 1");
    reference.against(&wrong, &["--vet"]).says("\n4096 differences");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_run_that_changes_no_byte_says_so() {
    let gated = Shader::compute("void main() { if (w[1] == 777) w[0] = 5; }");
    assert_eq!(gated.run(&["--json"]).ok().json()["wrote_anything"], false);
    let opened = gated.run_with("bindings: [{binding: 0, values: [0, 777]}]", &["--json"]);
    assert_eq!(opened.ok().json()["wrote_anything"], true);
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn the_reference_runs_on_the_reference_device() {
    let (reference, other) = (particles("age = 1"), particles("age = 2"));
    let older = std::env::var("SYSTEM_ICD").expect("SYSTEM_ICD names a second driver");
    let report = reference.run(&["--reference-device", &older, "--json"]).ok().json();
    let listed = crate::spvsect!["doctor", "--device", older, "--json"].ok().json();
    assert_eq!(report["reference_device"], listed["devices"][0]);
    assert_eq!(report["verdict"], "same");
    let ran = reference.against(&other, &["--reference-device", &older]);
    ran.exits(1).says("particles.items[2].age: 1 became 2");
}
