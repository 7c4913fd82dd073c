//! What a shader's own undefined behaviour excuses in a hunt, and what it does not.

use serde_json::Value;

use super::Scene;
use crate::support::Workspace;

/// `start` comes before a loop that adds 13 to its counter, and starts its sum at 777.
fn scene(start: &str) -> Scene {
    let work = Workspace::new();
    let glsl = format!(
        "#version 450\nlayout(binding = 0) buffer B {{ uint v; uint w; }};
         void main() {{ uint x; {start} uint s = 777u; for (uint i = 1u; i < 40u; i += 13u) s += i; v = s; }}"
    );
    Scene { module: work.compile("comp", &glsl, &[]), work }
}

fn hunt(scene: &Scene, passes: &[&str], status: i32) -> Value {
    let steps = Vec::from_iter(passes.iter().map(|it| scene.work.rewriting_step(it)));
    let flags = ["--device", "interpreter", "--timeout", "2"];
    scene.with_pipeline(&format!("[{}]", steps.join(", ")), &flags).exits(status).json()
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_excused_hang_does_not_clear_the_pass_before_the_one_that_mends_it() {
    let passes = ["s/ 777$/ 778/; s/ 13$/ 0/", "s/(OpConstant %6) 0$/\\1 13/"];
    let report = hunt(&scene("if (x > 4u) w = 1u;"), &passes, 3);
    assert_eq!(report["first_bad_pass"]["range"], serde_json::json!([1, 2]), "{report:#}");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_unset_output_does_not_excuse_a_hang() {
    assert_eq!(hunt(&scene("w = x;"), &["s/ 13$/ 0/"], 0)["symptom"], "hang");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_descriptor_out_of_range_blames_no_driver_that_it_takes_down() {
    let work = Workspace::new();
    let glsl = "#version 450\nlayout(binding = 1) uniform sampler2D maps[2];
        layout(push_constant) uniform Push { uint chosen; }; layout(location = 0) out vec4 colour;
        void main() { colour = texture(maps[(chosen & 1u) + 2u], vec2(0.5)); }";
    let ran = Scene { module: work.compile("frag", glsl, &[]), work }.bisect(&[]);
    assert_ne!(ran.says("index-out-of-range").json()["outcome"], "found");
}
