//! What checking a crowded frame costs, and how soon the interface answers on an application.

use std::path::Path;

use crate::command;
use crate::interface::{Sample, answer, rows, timed};
use crate::support::{SPVSECT, Workspace, in_repository, run};
use crate::terminal::Terminal;

/// Each draw covers one cell of a grid of 50 by 40.
const VERTEX: &str = "#version 450
layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 tint;
void main() {
    vec2 cell = vec2(gl_InstanceIndex % 50, gl_InstanceIndex / 50);
    tint = colour;
    gl_Position = vec4((corner * 0.5 + 0.5 + cell) / vec2(25, 20) - 1.0, 0, 1);
}";

/// With a negative `BIAS`, the square root makes a NaN.
const FRAGMENT: &str = "#version 450
layout(binding = 3) uniform sampler2D tiles;
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 pixel;
void main() {
    vec3 normal = normalize(tint.rgb + vec3(NUMBER, 1, 2));
    float light = sqrt(max(dot(normal, vec3(0.6, 0, 0.8)), 0.0) + BIAS);
    pixel = textureLod(tiles, gl_FragCoord.xy / 64.0, 0.0) * light + tint;
}";

const WHOLE_SCREEN: &str = "#version 450
layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 tint;
void main() { tint = colour; gl_Position = vec4(corner, 0, 1); }";

/// Writes a script that starts the test application on one of its routes.
fn scene(work: &Workspace, route: &str, vertex: &str, shaders: usize, bias: f32) -> String {
    let mut line = format!("cd \"$(dirname \"$0\")\"; exec ./vkapp {route}");
    let mut add = |module: &Path| line += &format!(" {}", module.file_name().unwrap().display());
    add(&work.compile("vert", vertex, &["-g"]));
    for number in 0..shaders {
        let (number, bias) = (format!("-DNUMBER={number}"), format!("-DBIAS={bias:?}"));
        add(&work.compile("frag", FRAGMENT, &["-g", &number, &bias]));
    }
    work.script(&format!("{route}-{shaders}"), &line).to_str().unwrap().to_owned()
}

pub fn measure(work: &Workspace) {
    let source = in_repository("tests/tools/vkapp.c");
    run(&mut command!["cc", "-o", work.path("vkapp"), source, "-lvulkan"]).ok();
    println!();
    let crowd = scene(work, "crowd", VERTEX, 300, 0.5);
    let (overhead, quoted) =
        (in_repository("tests/tools/check_overhead.py"), shlex::try_quote(&crowd));
    for frames in ["3", "30"] {
        let mut measuring = command![overhead, SPVSECT, "1", &*quoted.clone().unwrap()];
        print!("{frames} frames of {}", run(measuring.env("FRAMES", frames)).stdout);
    }
    println!("\n| On an application | Result |\n|---|---|");
    let faulty = scene(work, "crowd", VERTEX, 1000, -2.0);
    rows(1, None, |program| keys_among_findings(program, &faulty));
    let presenting = scene(work, "present", WHOLE_SCREEN, 1, 0.5);
    rows(20, None, |program| picking(program, &presenting));
}

fn keys_among_findings(program: &Path, application: &str) -> Vec<Sample> {
    let mut terminal = Terminal::open(program, Path::new("--"), &["env", "FRAMES=3", application]);
    terminal.until(|text| text.contains("Findings"));
    let mut samples = Vec::new();
    while !terminal.text().contains("Findings 1000") && samples.len() < 2000 {
        for (key, is_open) in [("?", true), ("\x1b[27u", false)] {
            let time = answer(&mut terminal, key, |text| text.contains("Next pane") == is_open);
            samples.push(timed("a key while findings come from 1,000 shaders", time));
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
    samples
}

fn picking(program: &Path, application: &str) -> Vec<Sample> {
    let mut terminal = Terminal::open(program, Path::new("--"), &[application]);
    terminal.until(|text| text.contains("Shaders 2"));
    answer(&mut terminal, "H", |text| text.contains("pick pixel"));
    terminal.settle();
    let picked = answer(&mut terminal, "\r", |text| text.contains("pixel = ("));
    let opened =
        answer(&mut terminal, "\r", |text| text.contains("│ (") && text.contains("normalize"));
    vec![
        timed("from a pick to the pixel's output, with the drawing of its frame", picked),
        timed("from opening it to the values beside its source", opened),
    ]
}
