//! What the interpreter adds to a run and to a comparison, whichever devices they take.

use super::Shader;

const DEVICES: [[&str; 4]; 3] = [
    ["--device", "0", "--reference-device", "0"],
    ["--device", "0", "--reference-device", "interpreter"],
    ["--device", "interpreter", "--reference-device", "interpreter"],
];

fn floats(body: &str) -> Shader {
    let buffer = "layout(local_size_x = 8) in; layout(binding = 0) buffer B { float v[]; };";
    Shader::new(
        "comp",
        &format!("{buffer} void main() {{ uint i = gl_LocalInvocationIndex; {body}; }}"),
    )
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_tiny_fault_is_blamed_and_legal_rounding_is_not() {
    let (reference, wrong) = (floats("v[i] *= 0.0009"), floats("v[i] *= 0.00001"));
    let (quotient, product) = (floats("v[i] /= 7.0"), floats("v[i] *= 1.0 / 7.0"));
    for devices in DEVICES {
        reference.against(&wrong, &devices).exits(1).says("8 differences");
        quotient.against(&product, &devices).ok().says("0 differences");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn undefined_behaviour_is_reported_at_its_line_and_excuses_only_what_it_reaches() {
    let workspace = crate::support::Workspace::new();
    let glsl = "#version 460\nlayout(binding = 0) buffer B { uint w[]; };\nvoid main() {
        w[0] = 1u << w[40];\n w[1] = 9; }";
    let careless = Shader { module: workspace.compile("comp", glsl, &["-g"]), workspace };
    let ran = careless.run(&["--device", "interpreter"]).ok();
    ran.says(":4 in main: ").says("shifts by").says("wrote 2 of 1024 values: 1 exact, 1 undefined");
    let (legal, wrong) = (
        Shader::compute("void main() { w[0] = 77; w[1] = 9; }"),
        Shader::compute("void main() { w[0] = 77; w[1] = 8; }"),
    );
    for devices in DEVICES {
        let report =
            careless.against(&legal, &[&devices[..], &["--json"]].concat()).exits(3).json();
        assert_eq!(report["verdict"], "uncertain");
        assert_eq!(report["undefined"][0]["kind"], "shift-out-of-range");
        assert_eq!(report["doubts"][0]["explanation"]["line"], 4);
        careless.against(&wrong, &devices).exits(1).says("1 difference\n");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_variant_that_makes_a_value_undefined_is_guilty_while_its_bytes_are_right() {
    let shader =
        |start| Shader::compute(&format!("void main() {{ uint sum{start}; w[1] = sum + 2; }}"));
    let (set, unset) = (shader(" = 0"), shader(""));
    for devices in DEVICES {
        let ran = set.against(&unset, &devices).exits(1);
        ran.says("undefined behaviour that only the variant has").says("w[1]: 2 became undefined");
    }
    assert_ne!(unset.against(&set, &["--json"]).json()["verdict"], "differs");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_driver_is_held_to_the_subgroup_size_that_it_states() {
    let shader = Shader::compute(
        "#extension GL_KHR_shader_subgroup_arithmetic : require
         layout(local_size_x = 64) in;
         void main() { w[gl_LocalInvocationIndex] = subgroupAdd(1u); }",
    );
    let alone = shader.run(&["--device", "interpreter", "--json"]).ok().json();
    assert_eq!(alone["determined"]["exact"], 0);
    let tried = shader.run(&["--reference-device", "interpreter", "--json"]).ok().json();
    assert_eq!(tried["determined"]["exact"], 64);
    assert_eq!(tried["device"]["subgroup_size"], shader.words(super::DATA)[0]);
}

#[test]
#[ignore = "needs glslang"]
fn an_endless_loop_is_named() {
    let shader = Shader::compute("void main() { while (w[1] != 0) w[2]++; }");
    let ran = shader.run(&["--device", "interpreter", "--timeout", "1", "--json"]).exits(1);
    assert_eq!(ran.says("the loop %").says("(in main").json()["outcome"], "hung");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn an_integer_may_be_an_address_as_long_as_it_is_not_followed() {
    let shader = Shader::compute(
        "#extension GL_EXT_buffer_reference : require
         #extension GL_EXT_buffer_reference_uvec2 : require
         layout(buffer_reference) buffer Word { uint value; };
         void main() { w[0] = 5; if (w[1] != 1) Word(uvec2(w[4], 0)).value = 1; }",
    );
    for device in ["0", "interpreter"] {
        shader.run(&["--device", device]).ok();
        assert_eq!(shader.words(super::DATA)[0], 5);
        let followed =
            shader.run_with("bindings: [{binding: 0, values: [0, 2]}]", &["--device", device]);
        followed.exits(2).says("leads to no buffer");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn trial_runs_stand_in_where_the_interpreter_refuses() {
    let shader = |body| {
        let too_large = "if (false) { uint big[20000000]; big[w[1]] = 1; }";
        Shader::compute(&format!(
            "layout(local_size_x = 64) in; void main() {{ {too_large} {body}; }}"
        ))
    };
    let first = "if (gl_LocalInvocationIndex == 0) w[0] =";
    for (body, cause) in [
        ("w[0] = gl_LocalInvocationIndex".to_owned(), "racy"),
        (format!("uint unset; {first} unset"), "undefined"),
    ] {
        let report = shader(body).run(&["--vet", "--json"]).exits(1).json();
        assert_eq!(
            [&report["doubts"][0]["cause"], &report["doubts"][0]["shown_by"]],
            [cause, "trial"]
        );
    }
    let sound = shader(format!("{first} 7"));
    sound.run(&["--device", "interpreter"]).exits(2).says("the interpreter lacks");
    sound.against(&shader(format!("{first} 8")), &[]).exits(1).says("7 became 8");
    shader(format!("uint unset; {first} unset")).against(&sound, &[]).exits(3);
}

#[test]
#[ignore = "needs glslang and a recent lavapipe"]
fn with_recent_tools_a_demotion_shows_in_the_built_in() {
    let workspace = crate::support::Workspace::new();
    let glsl = "#version 460\n#extension GL_EXT_demote_to_helper_invocation : require
        layout(location = 0) out vec4 colour;
        void main() { if ((int(gl_FragCoord.x) & 1) == 0) demote; colour = vec4(dFdxFine(float(gl_HelperInvocation))); }";
    let module = workspace.compile("frag", glsl, &["--target-env", "vulkan1.3"]);
    Shader { module, workspace }.run(&DEVICES[1]).ok().says("0 differences");
}
