//! The instruction and the line at fault, in shaders of one function and between two builds.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Scene;
use crate::command;
use crate::support::faults::{HAS_GUILTY, MISCOMPILE};
use crate::support::{Workspace, in_repository, run, vkrun, vkrun_program};

const SHADER: &str = "#version 450
layout(local_size_x = 8) in;
layout(std430, binding = 0) buffer Words { uint words[]; };
uint rowOffset(uint rows, uint pitch) {
    uint back = pitch - rows;
    return back * 40503u;
}
void main() {
    uint at = gl_LocalInvocationIndex, seed = words[at] * 2654435761u + 977u;
    uint sum = rowOffset(seed, words[at + 8u]);
    for (uint i = 0u; i < 3u + (seed & 3u); ++i) {
        if (((seed >> (i + 9u)) & 255u) < 128u)
            sum = sum * 31u + i;
        sum ^= seed >> 5u;
    }
    float shade = float(sum & 1023u) / 64.0 + 0.3;
    float lit = max(shade, 7.25);
    words[at + 32u] = sum;
    words[at + 64u] = uint(lit * 4096.0);
}
";

/// What the good source has, what the bad one has in its place, and the line.
const FAULTS: [(&str, &str, u32); 6] = [
    ("pitch - rows", "pitch + rows", 5),
    ("40503u", "40505u", 6),
    ("< 128u", "> 128u", 12),
    ("sum ^= seed", "sum |= seed", 14),
    ("max(shade", "min(shade", 17),
    ("words[at + 32u] = sum;", "", 18),
];

fn optimized(work: &Workspace, module: &Path, flags: &str) -> PathBuf {
    let output = work.fresh("spv");
    run(command!["spirv-opt", module, "-o", output].args(flags.split(' '))).ok();
    output
}

/// The bad build is optimised and renumbered, and the good one is `good.spv`.
fn two_builds(from: &str, to: &str, debug_flags: &[&str]) -> Scene {
    let work = Workspace::new();
    std::fs::rename(work.compile("comp", SHADER, debug_flags), work.path("good.spv")).unwrap();
    let bad = work.compile("comp", &SHADER.replace(from, to), debug_flags);
    Scene { module: optimized(&work, &bad, "-O --compact-ids"), work }
}

fn hunt(scene: &Scene) -> Value {
    scene.bisect(&["--good", "good.spv", "--device", "interpreter"]).ok().json()
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_change_is_traced_to_its_line_and_to_the_same_id_without_lines() {
    for (from, to, line) in FAULTS {
        let mut scene = two_builds(from, to, &["-g"]);
        let report = hunt(&scene);
        let first = &report["instructions"][0];
        assert_eq!(
            json!([first["line"], report["instruction_decided"]]),
            json!([line, true]),
            "{to}: {report:#}"
        );

        let [good, bad] = [scene.work.path("good.spv"), scene.module]
            .map(|it| optimized(&scene.work, &it, "--strip-debug"));
        std::fs::rename(good, scene.work.path("good.spv")).unwrap();
        scene.module = bad;
        let stripped = &hunt(&scene)["instructions"][0];
        assert_eq!(
            json!([stripped["line"], stripped["good_id"], stripped["opcode"]]),
            json!([null, first["good_id"], first["opcode"]]),
            "{to}"
        );
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_optimised_build_that_is_right_is_not_blamed() {
    let scene = two_builds("max(shade, 7.25)", "max(7.25, shade)", &["-g"]);
    let report = scene.bisect(&["--good", "good.spv", "--device", "interpreter"]).exits(1).json();
    assert_eq!(report["instructions"], json!([]));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn an_inlined_scope_is_named_as_the_function_that_it_was_with_recent_tools() {
    let scene = two_builds("pitch - rows", "pitch + rows", &["-gVS"]);
    let good = scene.work.path("good.spv");
    std::fs::rename(optimized(&scene.work, &good, "-O"), good).unwrap();
    let first = &hunt(&scene)["instructions"][0];
    assert_eq!(
        json!([first["line"], first["function"], first["inlined_in"]]),
        json!([5, "rowOffset", "main"])
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_test_with_one_fixed_expectation_names_the_line() {
    let scene = two_builds("sum ^= seed", "sum |= seed", &["-g"]);
    let right = vkrun(&scene.work.path("good.spv"))[33];
    let test = format!("'{}' {{}} | grep -q {right:08x}", vkrun_program().display());
    let report = scene.bisect(&["--good", "good.spv", "--test", &test]).ok().json();
    assert_eq!(report["instructions"][0]["line"], 14, "{report:#}");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_pass_s_fault_is_named_in_the_user_s_own_module_and_leads_the_report() {
    let scene = Scene::new();
    let report = scene.with_fault(HAS_GUILTY, MISCOMPILE, &["--device", "interpreter"]).ok().json();
    let first = &report["instructions"][0];
    assert_eq!(
        json!([first["opcode"], first["function"]]),
        json!(["OpIMul", "guilty"]),
        "{report:#}"
    );
    let listing = run(&mut command!["spirv-dis", scene.module]).ok().stdout;
    let is_it = |line: &str| {
        line.contains(&format!("%{} = OpIMul", first["id"])) && line.ends_with("77777")
    };
    assert!(listing.lines().any(is_it), "{first:#}");
    let markdown = String::from_utf8(scene.read("report.md")).unwrap();
    assert!(markdown.lines().nth(2).unwrap().contains("First wrong value"), "{markdown}");
}

#[test]
fn two_builds_take_no_pipeline() {
    let scene = super::scene();
    let good = scene.module.to_str().unwrap();
    scene.with_pipeline("[inline-all]", &["--good", good]).exits(2).says("no pipeline");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_cause_that_the_optimiser_folds_away_is_still_named() {
    let shader = "#version 450
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Data { float given[64]; float sums[]; };
        void main() {
            uint at = gl_LocalInvocationIndex;
            float sum = 0.0, span = given[1] - given[2], area = given[1] * given[2];
            for (int i = 0; i < 3; ++i)
                sum += given[at + 8u * i + 8u];
            sum = sum * span;
            uint place = at + 9u;
            sums[place] = sum + area;
        }";
    for (from, to, line) in
        [("i < 3", "i > 3", 7), ("[1] - given", "[1] * given", 6), ("at + 9u", "at * 9u", 10)]
    {
        let work = Workspace::new();
        std::fs::rename(work.compile("comp", shader, &["-g"]), work.path("good.spv")).unwrap();
        let bad = work.compile("comp", &shader.replace(from, to), &[]);
        let report = hunt(&Scene { module: optimized(&work, &bad, "-O --compact-ids"), work });
        assert_eq!(report["instructions"][0]["line"], line, "{to}: {report:#}");
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn the_bound_of_an_unrolled_loop_is_named_with_the_rounds_that_it_now_has() {
    let shader = "#version 450
        #extension GL_EXT_control_flow_attributes : require
        layout(local_size_x = 8) in;
        layout(binding = 0) buffer Data { float given[64]; float sums[]; };
        void main() {
            uint at = gl_LocalInvocationIndex;
            float sum = 0.0;
            [[unroll]] for (int i = 0; i < 3; ++i)
                sum += given[at + 8u * i];
            sums[at] = sum;
        }";
    let work = Workspace::new();
    std::fs::rename(work.compile("comp", shader, &["-g"]), work.path("good.spv")).unwrap();
    let bad = work.compile("comp", &shader.replace("i < 3", "i <= 3"), &[]);
    let report = hunt(&Scene { module: optimized(&work, &bad, "-O --compact-ids"), work });
    let first = &report["instructions"][0];
    assert_eq!(
        [&first["line"], &first["opcode"], &first["became"]],
        [&json!(8), &json!("OpSLessThan"), &json!("code that acts as if its loop had 4 rounds")],
        "{report:#}"
    );
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_change_is_decided_however_many_branches_it_turns_later_on() {
    let work = Workspace::new();
    let generator = in_repository("tests/tools/gen_large.py");
    let source = run(&mut command!["python3", generator, "100", "3"]).ok().stdout;
    let mut lines = Vec::from_iter(source.lines().map(str::to_owned));
    let with_xor =
        (0..lines.len()).filter(|&at| lines[at].contains(" ^ ") && lines[at].contains('='));
    let with_xor = Vec::from_iter(with_xor);
    let changed = with_xor[with_xor.len() / 3];
    lines[changed] = lines[changed].replacen(" ^ ", " + ", 1);
    std::fs::rename(work.compile("comp", &source, &["-g"]), work.path("good.spv")).unwrap();
    let bad = work.compile("comp", &lines.join("\n"), &["-g"]);
    let report =
        hunt(&Scene { module: optimized(&work, &bad, "--ssa-rewrite --compact-ids"), work });
    let answer = json!([report["instructions"][0]["line"], report["instruction_decided"]]);
    assert_eq!(answer, json!([changed + 1, true]), "{report:#}");
}
