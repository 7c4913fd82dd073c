//! Two builds of which only one is optimised.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{assert_reduced, hunt, repro};
use crate::support::{Workspace, checks, in_repository, run, validate};
use crate::{command, spvsect};

fn bisect(work: &Workspace, bad: &Path, good: &Path) -> Value {
    work.write("small.yaml", "run: {image_size: 4}");
    let flags =
        ["--good", good.to_str().unwrap(), "--device", "interpreter", "--options", "small.yaml"];
    hunt(work, "bisect", bad, &flags).json()
}

/// The good reproducer's listing, and the bad one's.
fn listings(work: &Workspace) -> [String; 2] {
    [repro(work), work.path("out/repro.opt.spv")].map(|module| checks::listing(&module))
}

#[test]
fn the_example_builds_reduce_to_the_loop_and_its_unrolled_copy() {
    let work = Workspace::new();
    let [bad, good] =
        ["bad", "good"].map(|side| in_repository(&format!("options/clusters.{side}.spv")));
    let report = bisect(&work, &bad, &good);
    assert!(report["repro_instructions"].as_u64().unwrap() <= 100, "{report:#}");
    let [good, bad] = listings(&work);
    assert_eq!(
        [&good, &bad].map(|text| text.matches("OpBitwiseXor").count()),
        [1, 4],
        "{good}{bad}"
    );
    assert!(good.contains("OpLoad") && bad.contains("OpLoad"), "{good}{bad}");
    spvsect!["recheck", work.path("out")].exits(1);
}

/// Its fault lies in a function that is called in a loop, amid code that is right.
const SHADER: &str = "#version 460
    layout(location = 0) in vec2 place;
    layout(location = 0) out vec4 colour;
    layout(binding = 0) uniform Scene { vec4 lights[4]; mat4 turn; float gain; };
    layout(binding = 1) uniform sampler2D ground;
    float falloff(vec3 away) { return 1.0 / (1.0 + dot(away, away)); }
    vec3 warm(vec3 c) { return mix(c, c.bgr, 0.25) * vec3(1.1, 1.0, 0.9); }
    vec3 lit(vec4 light, vec3 at) {
        vec3 away = light.xyz - at;
        float near = falloff(away), far = light.w * 0.5;
        return abs(away) * FAULT;
    }
    void main() {
        vec3 at = (turn * vec4(place, 0.5, 1.0)).xyz, sum = texture(ground, place).rgb;
        for (int i = 0; i < 4; i++) sum += warm(lit(lights[i], at)) * gain;
        colour = vec4(warm(sum / (1.0 + sum)), falloff(at));
    }";

fn builds(work: &Workspace, right: &str, wrong: &str) -> [PathBuf; 2] {
    let [good, faulty] =
        [right, wrong].map(|text| work.compile("frag", &SHADER.replace("FAULT", text), &["-g"]));
    let bad = work.fresh("spv");
    run(&mut command!["spirv-opt", "-O", "--compact-ids", faulty, "-o", bad]).ok();
    [good, bad]
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn each_reduced_build_keeps_its_side_of_the_fault() {
    for (right, wrong, marks) in [
        ("max(near, far)", "min(near, far)", ["FMax", "FMin"]),
        ("(near + far * 0.375)", "(near + far * 3.0)", ["0.375", "1.5"]),
    ] {
        let work = Workspace::new();
        let [good, bad] = builds(&work, right, wrong);
        let report = bisect(&work, &bad, &good);
        assert_reduced(&work, &report, 100);
        validate(&work.path("out/repro.opt.spv"), "vulkan1.2").ok();
        let [good, bad] = listings(&work);
        assert!(good.contains(marks[0]) && bad.contains(marks[1]), "{good}{bad}");
        spvsect!["recheck", work.path("out")].exits(1);
        let page = std::fs::read_to_string(work.path("out/report.md")).unwrap();
        let (_, listed) = page.split_once("The good build's reproducer").unwrap();
        let (good, bad) = listed.split_once("The bad build's reproducer").unwrap();
        assert!(good.contains(marks[0]) && bad.contains(marks[1]), "{page}");
    }
}
