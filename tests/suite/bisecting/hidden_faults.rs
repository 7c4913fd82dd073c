//! Faults between two builds that a hunt's own inputs and verdicts must not hide.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Ran, Workspace, run};
use crate::{command, spvsect};

struct Builds {
    work: Workspace,
    good: PathBuf,
    bad: PathBuf,
}

impl Builds {
    /// `PICK(a, b)` is `a` in the good build, and `b` in the bad one, which is also optimised.
    fn of(declarations: &str, body: &str) -> Self {
        let work = Workspace::new();
        let [good, unoptimized] = ["a", "b"].map(|choice| {
            let glsl = format!(
                "#version 460
                #extension GL_KHR_shader_subgroup_arithmetic : enable
                #extension GL_KHR_shader_subgroup_quad : enable
                #define PICK(a, b) {choice}
                layout(binding = 0) buffer Floats {{ float f[]; }};
                layout(binding = 1) buffer Words {{ uint w[]; }};
                {declarations}
                void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
            );
            work.compile("comp", &glsl, &[])
        });
        let bad = work.fresh("spv");
        run(&mut command!["spirv-opt", "-O", "--strip-debug", unoptimized, "-o", bad]).ok();
        Self { work, good, bad }
    }

    fn options(&self, section: &str) -> PathBuf {
        self.work.write("options.yaml", format!("run: {{{section}}}"))
    }

    fn bisect(&self, section: &str) -> Ran {
        let (options, out) = (self.options(section), self.work.fresh("out"));
        let flags = ["--device", "interpreter", "--no-reduce", "--json"];
        let program = crate::support::SPVSECT;
        run(command![
            program,
            "bisect",
            self.bad,
            "--good",
            self.good,
            "--options",
            options,
            "-o",
            out
        ]
        .args(flags))
    }

    fn compare(&self, section: &str) -> Value {
        let options = self.options(section);
        spvsect![
            "run",
            self.good,
            "--against",
            self.bad,
            "--options",
            options,
            "--device",
            "interpreter",
            "--json"
        ]
        .json()
    }

    #[track_caller]
    fn assert_found(&self, section: &str) -> Value {
        let report = self.bisect(section).json();
        assert_eq!(report["symptom"], "wrong-result", "{report:#}");
        report
    }
}

const SIXTEEN: &str = "layout(local_size_x = 16) in;";

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn two_builds_take_specialisation_constants_as_a_pipeline_gives_them() {
    let constants = "layout(constant_id = 0) const uint USED = 2;
        layout(constant_id = 1) const uint SPARE = 2;";
    let body = "uint spare = SPARE; w[1] *= USED + PICK(1u, 2u);";
    let faulty = Builds::of(constants, body);
    faulty.assert_found("spec_constants: {0: 3, 1: 4}");
    faulty.bisect("spec_constants: {7: 1}").exits(2).says("no such constant");
    // Only the good build still has the names, and yet both must get the value.
    let right = Builds::of(constants, &body.replace("2u)", "1u)"));
    assert_eq!(right.compare("spec_constants: {USED: 9, SPARE: 4}")["verdict"], "same");
    right.bisect("spec_constants: {USED: 9, SPARE: 4}").exits(1);
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn a_workgroup_gets_the_size_of_its_named_twin_and_the_report_says_so() {
    let size = "layout(local_size_x_id = 0) in; layout(constant_id = 0) const uint SIZE = 32;";
    let builds = Builds::of(size, "if (i >= SIZE / 2u) w[i] += PICK(1u, 2u);");
    let notes = builds.assert_found("")["notes"].to_string();
    assert!(notes.contains("SpecId 0 defaults to both 1 and 32, so it was set to 32"), "{notes}");
    let notes = builds.assert_found("spec_constants: {0: 8}")["notes"].to_string();
    assert!(!notes.contains("defaults to both"), "{notes}");
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn integers_that_are_only_read_as_floats_get_floats() {
    let declarations = "layout(binding = 2) uniform Packed { uvec4 bits; uint halves; };
        layout(binding = 3) uniform usampler2D depth;
        vec2 unpack(uvec4 all) { uvec2 some = all.zx; return uintBitsToFloat(some); }";
    for factor in [
        "unpack(bits).y",
        "unpackHalf2x16(halves).y",
        "uintBitsToFloat(texelFetch(depth, ivec2(1), 0).x)",
        "uintBitsToFloat(w[w.length() - 1])",
    ] {
        let body = format!("f[0] = 1.0 + {factor} * PICK(2.0, 3.0) + float(bits.y);");
        assert_eq!(Builds::of(declarations, &body).compare("")["verdict"], "differs", "{factor}");
    }
    // An integer that is read in both ways keeps its small value, as does its neighbour.
    let body = "f[0] = unpack(bits).x; w[0] = bits.z == 2u && bits.y == 1u ? 5u : PICK(6u, 7u);";
    assert_eq!(Builds::of(declarations, body).compare("")["verdict"], "same");
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn a_load_does_not_race_with_a_store_that_waits_for_it() {
    let races = |load: &str, reduction: &str| {
        let body = format!(
            "cell[i] = w[i] * PICK(2u, 3u); barrier();
            uint x = {load}; {reduction} barrier(); w[32u + i] = cell[i] + x;"
        );
        let report = Builds::of(&format!("{SIXTEEN} shared uint cell[16];"), &body).compare("");
        report["undefined"].to_string().contains("data-race")
    };
    let swapped = "uint y = x + subgroupQuadSwapHorizontal(x);";
    assert!(!races("cell[i]", &format!("{swapped} if (i % 4u == 0u) cell[i + 1u] = y;")));
    assert!(!races("cell[1]", "uint y = subgroupAdd(x); if (i == 0u) cell[1] = y;"));
    // The store waits for another lane, for another value, or for only some of the readers.
    assert!(races("cell[i]", &format!("{swapped} if (i % 4u == 0u) cell[i + 2u] = y + 99u;")));
    assert!(races("cell[i]", "uint y = subgroupAdd(i); if (i == 0u) cell[1] = y + x;"));
    assert!(races("cell[1]", &format!("{swapped} if (i == 0u) cell[1] = y;")));
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn shared_undefined_behaviour_is_reported_and_does_not_excuse_another_difference() {
    for (body, kind) in [
        ("f[32u + i] = max(f[i] + PICK(1.0, 2.0), pow(-f[i], 2.0));", "outside-domain"),
        ("f[32u + i] = min(f[i] + PICK(1.0, 2.0), sqrt(-f[i]));", "outside-domain"),
        ("w[32u + i] = w[i] * PICK(3u, 5u) + 7u / w[0];", "division-by-zero"),
        ("w[32u + i] = w[i] * PICK(3u, 5u) + w[5000u + i];", "out-of"),
    ] {
        let builds = Builds::of(SIXTEEN, body);
        assert_eq!(builds.compare("")["verdict"], "differs", "{body}");
        let undefined = builds.assert_found("")["undefined"].to_string();
        assert!(undefined.contains(kind), "{body}: {undefined}");
    }
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn undefined_behaviour_excuses_a_difference_that_it_can_explain() {
    for body in [
        // A compiler has resolved it in its own way.
        "w[32u + i] = w[i] + PICK((1u << (w[0] + 32u)), 77u);",
        // It has resolved one of two, although they have the same operands.
        "uint n = w[0] + 32u, m = w[1] + 31u; w[32u + i] = (1u << n) + PICK((1u << m), 77u);",
        // The results that are undefined are not the same ones.
        "w[32u + i] = (w[i] + PICK(1u, 2u)) << (w[0] + 32u);",
    ] {
        assert_eq!(Builds::of(SIXTEEN, body).compare("")["verdict"], "uncertain", "{body}");
    }
}
