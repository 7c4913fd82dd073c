//! `run --search-inputs`. Each set is judged by running it as an options file.

use serde_json::Value;

use super::{DATA, Shader};
use crate::spvsect;
use crate::support::Workspace;

fn search(shader: &Shader, section: &str) -> Value {
    let options = shader.workspace.write("given.yaml", format!("run: {{{section}}}"));
    spvsect!["run", shader.module, "--options", options, "--search-inputs", "--json"].ok().json()
}

/// The words of a file that each set gives.
fn results(shader: &Shader, found: &Value, file: &str) -> Vec<Vec<u32>> {
    let run = |set: &Value| {
        let section = set.to_string();
        shader.run_with(&section[1..section.len() - 1], &["--device", "interpreter"]).ok();
        shader.words(file)
    };
    found["sets"].as_array().unwrap().iter().map(run).collect()
}

#[test]
#[ignore = "needs glslang"]
fn constants_that_the_shader_compares_with_are_tried_and_dead_code_is_named() {
    let glsl = "#version 460
        layout(binding = 0) buffer D { uint w[8]; };
        layout(push_constant) uniform P { uint mode; int key; float fog; };
        layout(constant_id = 0) const bool FAST = false;
        void main() {
            w[0] = 1;
            if (mode == 777) { if (key == -31337) { if (fog > 900) w[1] = 42; } }
            if (FAST)
                w[2] = 43;
        }";
    let workspace = Workspace::new();
    let shader = Shader { module: workspace.compile("comp", glsl, &["-g"]), workspace };
    let found = search(&shader, "");
    assert_eq!(found["sets"][0], serde_json::json!({"seed": 0}));
    assert!(results(&shader, &found, DATA).iter().any(|words| words[1] == 42));
    assert_eq!(found["never_ran"][0]["lines"], serde_json::json!([[9, 9]]));
    let pinned = search(&shader, "bindings: [{name: push_constants, values: {mode: 5}}]");
    assert_eq!(pinned["never_ran"][0]["lines"], serde_json::json!([[7, 7], [9, 9]]));
}

#[test]
#[ignore = "needs glslang"]
fn the_best_inputs_end_write_something_and_stay_defined() {
    let shader = Shader::compute(
        "layout(push_constant) uniform P { uint rows; uint shift; };
         void main() { for (uint row = 0; row < rows; row++) w[row] = 4096 / (shift - 1); }",
    );
    let found = search(&shader, "");
    let section = found["sets"][0].to_string();
    let ran =
        shader.run_with(&section[1..section.len() - 1], &["--device", "interpreter", "--json"]);
    let report = ran.ok().json();
    assert!(report["determined"]["exact"].as_u64().unwrap() > 0);
    assert_eq!(report["undefined"], serde_json::json!([]));
    assert_eq!(found, search(&shader, ""));
}

#[test]
#[ignore = "needs glslang"]
fn negative_and_large_values_are_given_wherever_the_shader_stays_defined() {
    let shader = Shader::new(
        "vert",
        "layout(location = 0) in int free; layout(location = 1) in uint index;
         layout(location = 0) flat out int copy;
         void main() { int table[4] = int[](0, 0, 0, 0); copy = free + table[index]; }",
    );
    let found = search(&shader, "");
    let copies = results(&shader, &found, "output-location-0.bin").concat();
    let any =
        |range: std::ops::Range<i32>| copies.iter().any(|it| range.contains(&it.cast_signed()));
    assert!(any(-100..0) && any(128..256) && copies.contains(&0x8000_0000));
    let entries =
        found["sets"].as_array().unwrap().iter().filter_map(|set| set["bindings"].as_array());
    assert!(entries.flatten().all(|entry| entry["location"] == 0));
}

#[test]
#[ignore = "needs glslang"]
fn a_range_bounds_made_up_values_and_a_bad_one_is_refused() {
    let shader = Shader::compute("void main() { w[0] = w[1]; }");
    let on = ["--device", "interpreter"];
    shader.run_with("bindings: [{binding: 0, integers: [128, 255]}]", &on).ok();
    let words = shader.words(DATA);
    assert_eq!([words.iter().min(), words.iter().max()], [Some(&128), Some(&255)]);
    for range in ["integers: [2, 1]", "floats: [0, .inf]", "floats: [.nan, 1]"] {
        shader
            .run_with(&format!("bindings: [{{binding: 0, {range}}}]"), &on)
            .exits(2)
            .says("the lesser first");
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_workgroup_size_that_disagrees_with_its_twin_gets_a_hint() {
    let shader = Shader::compute(
        "layout(local_size_x_id = 3) in; layout(constant_id = 3) const uint SIZE = 16;
         void main() { w[gl_LocalInvocationIndex] = SIZE; }",
    );
    shader.run(&["--device", "interpreter"]).ok().says("try `spec_constants: {3: 16}`");
    assert_eq!(search(&shader, "spec_constants: {3: 16}")["hints"], serde_json::json!([]));
}

#[test]
#[ignore = "needs glslang"]
fn a_comparison_that_chooses_a_value_and_no_block_is_turned_too() {
    let shader = Shader::compute(
        "layout(local_size_x = 2) in;
         void main() { uint i = gl_LocalInvocationIndex; w[8 + i] = mix(5u, 6u, w[i] == 123456); }",
    );
    assert!(results(&shader, &search(&shader, ""), DATA).iter().any(|words| words[8] == 6));
}
