//! Reductions that the built-in runner or the pipeline itself judges.

use std::path::Path;

use serde_json::json;

use super::{assert_reduced, hunt, read, repro};
use crate::spvsect;
use crate::support::faults::{CRASH, HAS_GUILTY, INVALIDATE, MISCOMPILE, SHADER};
use crate::support::{Workspace, checks, fixture};

const INTERPRETED: [&str; 2] = ["--device", "interpreter"];

/// The line of [`SHADER`] that has the faulty multiplication.
fn guilty_line() -> usize {
    SHADER.lines().position(|line| line.contains("77777")).unwrap() + 1
}

fn faulty(work: &Workspace, fault: &str) -> [String; 2] {
    let optimizer = work.faulty_optimizer(HAS_GUILTY, fault);
    ["--opt=--ccp".to_owned(), format!("--spirv-opt={}", optimizer.display())]
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn a_wrong_result_leaves_a_folder_that_stands_alone() {
    let work = Workspace::new();
    let module = work.compile("comp", &format!("{SHADER}// a trade secret\n"), &["-g"]);
    let [passes, optimizer] = faulty(&work, MISCOMPILE);
    let flags = [&passes, &optimizer, INTERPRETED[0], INTERPRETED[1]];
    let report = hunt(&work, "reduce", &module, &flags).ok().json();
    assert_reduced(&work, &report, 45);
    let listing = read(&work, "repro.spvasm");
    assert_eq!(listing, checks::listing(&repro(&work)));
    assert!(listing.contains("OpIMul") && listing.contains(&format!(" {} 0\n", guilty_line())));
    for secret in ["secret", "scramble", &*work.path("").to_string_lossy()] {
        assert!(!listing.contains(secret), "{listing}");
    }
    assert!(read(&work, "report.md").contains(&listing));
    assert!(read(&work, "repro.opt.spvasm").contains("77778"));

    // The product is known from the shader alone, whichever operand the reducer has kept.
    let script = read(&work, "repro.amber");
    let expected = script.lines().find_map(|it| it.strip_prefix("EXPECT data0 IDX 0 EQ ")).unwrap();
    assert_eq!(expected.split(' ').next().unwrap().parse::<u64>().unwrap() % 77777, 0, "{script}");

    let folder = work.path("out");
    spvsect!["recheck", folder, optimizer].exits(1);
    spvsect!["recheck", folder].exits(0);
    let against = |other: &Path| {
        spvsect![
            "run",
            folder.join("input.spv"),
            "--options",
            folder.join("run.yaml"),
            "--against",
            other
        ]
    };
    against(&folder.join("repro.opt.spv")).exits(1);
    against(&repro(&work)).ok();

    // The journal answers for the second reduction, which ends where the first did.
    let (starts, first) = (work.count_lines("out/journal.jsonl"), listing);
    hunt(&work, "reduce", &module, &flags).ok();
    assert!(read(&work, "repro.spvasm") == first && !folder.join("earlier").exists());
    assert!(work.count_lines("out/journal.jsonl") < starts + 10);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_crash_and_invalid_output_name_their_instruction() {
    for (fault, verb, more) in
        [(CRASH, "reduce", &[][..]), (INVALIDATE, "bisect", &["--no-reduce"])]
    {
        let work = Workspace::new();
        let shader = SHADER
            .replace("low * words", "low + words")
            .replace(" * 3u", " + 3u")
            .replace(" * 5u", " + 5u");
        let module = work.compile("comp", &shader, &["-g"]);
        let [passes, optimizer] = faulty(&work, fault);
        let report =
            hunt(&work, verb, &module, &[&[&*passes, &optimizer], more].concat()).ok().json();
        let first = &report["instructions"][0];
        assert_eq!(
            json!([first["opcode"], first["line"], first["function"]]),
            json!(["OpIMul", guilty_line(), "guilty"])
        );
        match verb {
            "reduce" => assert_reduced(&work, &report, 45),
            _ => assert_eq!(report["reduction_probes"], 0),
        }
    }
}

#[test]
#[ignore = "needs SPIRV-Tools and a Vulkan driver"]
fn a_real_bug_in_a_loop_stays_well_defined() {
    let (work, module) = (Workspace::new(), fixture("bugs/unrolled-loop-condition.spv"));
    let flags = ["--opt=--ssa-rewrite --loop-unroll", INTERPRETED[0], INTERPRETED[1]];
    let report = hunt(&work, "reduce", &module, &flags).ok().json();
    assert_reduced(&work, &report, 60);
    let (input, options) = (work.path("out/input.spv"), work.path("out/run.yaml"));
    let ran =
        spvsect!["run", input, "--options", options, "--reference-device", "interpreter", "--json"];
    assert_eq!(ran.ok().json()["undefined"], json!([]));
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn fragment_and_vertex_runs_shrink_to_the_one_invocation_that_is_wrong() {
    let fragment = "#version 450
        layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
        layout(binding = 0) uniform sampler2D albedo;
        void main() {
            colour = texture(albedo, uv);
            if (gl_FragCoord.x > 40.0) colour.g += float(uint(gl_FragCoord.y) * 77777u % 64u);
        }";
    let vertex = "#version 450
        layout(location = 0) in vec4 position; layout(location = 0) out uint tag;
        void main() { gl_Position = position * 2.0; tag = uint(gl_VertexIndex / 40) * 77777u; }";
    for (stage, source, run) in
        [("frag", fragment, "FRAMEBUFFER_SIZE 1 1"), ("vert", vertex, "COUNT 3 ")]
    {
        let work = Workspace::new();
        let [passes, optimizer] = faulty(&work, MISCOMPILE);
        let flags = [&passes, &optimizer, INTERPRETED[0], INTERPRETED[1]];
        let report = hunt(&work, "reduce", &work.compile(stage, source, &[]), &flags).ok().json();
        assert_reduced(&work, &report, 45);
        let script = read(&work, "repro.amber");
        assert!(
            script.contains(run) && script.contains("\nEXPECT ") && !script.contains("IMAGE"),
            "{script}"
        );
    }
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_slight_fault_fails_its_script_and_a_later_hunt_keeps_its_smaller_reproducer() {
    let work = Workspace::new();
    let glsl = "#version 450\nlayout(binding = 0) buffer B { float v; float w; uint other; };
        void main() { other = other * 7u + 1u; v = w * 1.5; }";
    let module = work.compile("comp", glsl, &[]);
    work.write("bug.yaml", format!("pipeline: [{}]", work.rewriting_step("s/ 1.5$/ 1.50002/")));
    let flags = ["--options", "bug.yaml", "--allow-commands", "--device", "interpreter"];
    hunt(&work, "bisect", &module, &flags).ok();
    let script = read(&work, "repro.amber");
    let words = Vec::from_iter(script.split_once("TOLERANCE").unwrap().1.split_whitespace());
    let [slack, value] = [words[0], words[2]].map(|it| it.parse::<f64>().unwrap());
    assert!(slack < value.abs() * 0.00001, "{script}");

    let reduced = std::fs::read(repro(&work)).unwrap();
    hunt(&work, "bisect", &module, &[&flags[..], &["--no-reduce"]].concat()).ok().says("earlier");
    assert_eq!(std::fs::read(work.path("out/earlier/1/repro.spv")).unwrap(), reduced);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_script_checks_the_discards_of_a_shader_without_colour() {
    let work = Workspace::new();
    let glsl = "#version 450\nlayout(binding = 0) buffer B { uint v; };
        void main() { v = 1u; if (gl_FragCoord.x < 1.5) discard; }";
    let module = work.compile("frag", glsl, &[]);
    let step = work.rewriting_step("s/ 1.5$/ 0.25/");
    work.write("bug.yaml", format!("pipeline: [{step}]\nrun: {{image_size: [1, 1]}}"));
    let flags = ["--options", "bug.yaml", "--allow-commands", "--device", "interpreter"];
    hunt(&work, "bisect", &module, &[&flags[..], &["--no-reduce"]].concat()).ok();
    let script = read(&work, "repro.amber");
    assert!(script.contains("data1 AS depth_stencil"), "{script}");
    let expectation = script.lines().find(|line| line.starts_with("EXPECT data1")).unwrap();
    assert!(expectation.ends_with("EQ 1.0"), "{script}");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_script_checks_an_inexact_value_in_an_integer_or_says_that_it_cannot() {
    for (value, is_stated) in [
        ("floatBitsToUint(tan(w) * 1.5)", true),
        ("uint(tan(w) * 1500000.0 * 1.5)", true),
        ("floatBitsToUint(sin(w - 0.5) * 1.5 + (1.5 - w * 3.0))", false),
    ] {
        let work = Workspace::new();
        let glsl = format!(
            "#version 450\nlayout(binding = 0) buffer B {{ uint v; }};
            layout(binding = 1) readonly buffer C {{ float w; }}; void main() {{ v = {value}; }}"
        );
        let module = work.compile("comp", &glsl, &[]);
        let step = work.rewriting_step("s/ 1.5$/ 2.5/");
        let run = "run: {bindings: [{binding: 1, values: [0.5]}]}";
        work.write("bug.yaml", format!("pipeline: [{step}]\n{run}"));
        let flags = ["--options", "bug.yaml", "--allow-commands", "--device", "interpreter"];
        hunt(&work, "bisect", &module, &[&flags[..], &["--no-reduce"]].concat()).ok();
        let (script, page) = (read(&work, "repro.amber"), read(&work, "report.md"));
        assert_eq!(script.contains(" GE ") && script.contains(" LE "), is_stated, "{script}");
        assert_eq!(page.contains("may fail"), !is_stated, "{page}");
    }
}
