//! Whether the cost of a run follows the work that the shader does.

use std::process::Command;

use crate::command;
use crate::cost::measure as measure_cost;
use crate::interpreter::fastest;
use crate::support::material::application_shaders;
use crate::support::{SPVSECT, Workspace};

const BUFFER_BYTES: usize = 128 << 20;
const BLUR: &str = "CACAOEdgeSensitiveBlur4_32";

fn row(name: &str, ours: f64, yardstick: &str, theirs: f64, target: f64) {
    println!("| {name} | {ours:.2} | {yardstick}: {theirs:.2} | {:.1} | {target} |", ours / theirs);
}

fn untouched_buffers(work: &Workspace) {
    let glsl = "#version 450
                layout(binding = 0) readonly buffer Floats { vec4 floats[]; };
                layout(binding = 1) readonly buffer Words { uint words[]; };
                layout(binding = 2) buffer Result { uint result; };
                void main() { result = words[7] + uint(floats[9].x); }";
    let bindings =
        [0, 1].map(|binding| format!("{{set: 0, binding: {binding}, size: {BUFFER_BYTES}}}"));
    let options =
        work.write("buffers.yaml", format!("run: {{bindings: [{}]}}", bindings.join(", ")));
    let module = work.compile("comp", glsl, &[]);
    let ours = command![SPVSECT, "run", module, "--options", options, "--device", "interpreter"];
    let theirs = command!["md5sum", work.write("bytes", vec![7; 2 * BUFFER_BYTES])];
    let [ours, theirs] = [ours, theirs].map(|it| fastest(&it, 5).unwrap());
    row("Two untouched buffers of 128 MiB, s", ours, "`md5sum`", theirs, 2.0);
}

fn large_picture(work: &Workspace) {
    let glsl = "#version 450
                layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
                layout(binding = 0) uniform sampler2D picture;
                void main() { colour = texture(picture, uv) * 0.5; }";
    let (module, options) =
        (work.compile("frag", glsl, &[]), work.write("picture.yaml", "run: {image_size: 2048}"));
    let runs: [Command; 2] = ["interpreter", "llvmpipe"]
        .map(|device| command![SPVSECT, "run", module, "--options", options, "--device", device]);
    let [ours, theirs] = runs.each_ref().map(|it| fastest(it, 3).unwrap());
    row("A picture of 2048×2048, s", ours, "lavapipe", theirs, 2.0);
    let [ours, theirs] = runs.map(|it| measure_cost(work, it).megabytes);
    row("The same, MB", ours, "lavapipe", theirs, 1.2);
}

fn clean_hunt(work: &Workspace) {
    let shaders = application_shaders(work);
    let module = shaders.iter().find(|it| it.to_string_lossy().contains(BLUR)).unwrap();
    let one = command![SPVSECT, "run", module, "--device", "interpreter"];
    // A hunt that finds nothing ends with status 1.
    let mut hunt =
        command!["sh", "-c", "\"$@\"; test $? = 1", "sh", SPVSECT, "bisect", module, "--fresh"];
    hunt.args(["--opt=-O", "--device", "interpreter", "-o"]).arg(work.path("hunt"));
    row(
        "A clean `-O` hunt in CACAO's blur, s",
        fastest(&hunt, 3).unwrap(),
        "one run",
        fastest(&one, 9).unwrap(),
        30.0,
    );
}

pub fn measure(work: &Workspace) {
    println!("\n| Work | Interpreter | Yardstick | Ratio | Target |\n|---|---|---|---|---|");
    untouched_buffers(work);
    large_picture(work);
    match std::env::var_os("SPVSECT_SWEEP") {
        Some(_) => clean_hunt(work),
        None => println!("\nSPVSECT_SWEEP names no corpus, so no hunt is timed."),
    }
}
