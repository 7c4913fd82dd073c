use super::support::{TestRun, compile, compute, config, inputs};
use crate::host::process::Cancel;
use crate::interpreter::{
    Determinacy, Interpretation, Reach, Reason, StopReason, Stopped, interpret, interpret_beside,
};
use crate::workload::Scalar;

/// True or false, as the division rounds, in invocation 2 alone.
const AT_THRESHOLD: &str = "float(i * 41u) / 41.0 >= 2.0";

#[test]
#[ignore = "needs glslang"]
fn lanes_part_and_meet_in_loops_switches_and_calls() {
    let steps = "uint steps(uint n) { for (uint k = 0u;; ++k) { if (n <= 1u) return k; \
                 if (n % 2u == 0u) { n /= 2u; continue; } n = 3u * n + 1u; } }";
    let body = "uint x = steps(i + 1u); \
                switch (i) { case 1u: x += 100u; case 2u: x += 1000u; break; } \
                x += subgroupAdd(0u); if (i != 6u) w[i] = x;";
    let run = TestRun::of(&compute(8, steps, body));
    assert_eq!(run.words(0), ["0", "1101", "1007", "2", "5", "8", "6", "3"]);
    assert!(!run.result.wrote_scalar(0, 6 * 32) && run.result.wrote_scalar(0, 7 * 32));
    assert_eq!(run.result.writer(0, 7 * 32), Some([7, 0, 0]));
}

#[test]
#[ignore = "needs glslang"]
fn a_branch_at_a_threshold_excuses_only_what_depends_on_it() {
    let body = format!("uint x = 5u, y = 6u; if ({AT_THRESHOLD}) x = 7u; w[i] = x; w[i + 8u] = y;");
    let run = TestRun::of(&compute(4, "", &body));
    assert_eq!(run.words(0), ["5", "5", "anything", "7"]);
    assert_eq!(run.words(8), ["6"; 4]);
    assert_eq!(run.doubt(".w[2]"), (Determinacy::Open, Some(Reason::Discontinuity)));
    assert_eq!(run.undefined(), []);
}

#[test]
#[ignore = "needs glslang"]
fn stores_on_the_path_not_taken_are_in_doubt_and_no_others() {
    let body = format!("if ({AT_THRESHOLD}) {{ w[i] = 70u; return; }} mark(i);");
    let run = TestRun::of(&compute(4, "void mark(uint i) { w[i + 8u] = 80u; }", &body));
    assert_eq!(run.words(0), ["0", "1", "anything", "70"]);
    assert_eq!(run.words(8), ["80", "80", "anything", "11"]);
}

#[test]
#[ignore = "needs glslang"]
fn a_path_too_long_to_try_puts_its_whole_buffer_in_doubt() {
    let body = format!(
        "if (i == 2u && !({AT_THRESHOLD})) for (uint k = 0u; k < w[900] * 1000u; ++k) w[k & 7u] = k;"
    );
    assert_eq!(TestRun::of(&compute(4, "", &body)).words(500), ["anything"]);
}

#[test]
#[ignore = "needs glslang"]
fn undefined_values_count_only_where_they_lead() {
    let body = "uint unset, copy = unset, zero = w[0];\n\
                w[i + 8u] = mix(copy, 3u, zero == 0u) + (unset & 0u) + (copy / zero) * 0u;\n\
                if (i == 1u) w[20] = 9u /\nzero;";
    let run = TestRun::of(&compute(2, "", body));
    assert_eq!(run.words(8), ["3", "3"]);
    let [undefined] = &run.result.undefined[..] else { panic!("{:?}", run.result.undefined) };
    assert_eq!(
        (undefined.kind, undefined.invocation, undefined.reaches),
        (Reason::DivisionByZero, [1, 0, 0], Reach::Output)
    );
}

#[test]
#[ignore = "needs glslang"]
fn a_branch_on_an_unset_variable_names_it() {
    let run = TestRun::of(&compute(1, "", "bool found;\nif (found) w[1] = 5u;\nw[2] = 6u;"));
    let text = run.result.undefined[0].to_string();
    assert!(
        text.starts_with("a.comp:11 in main: ")
            && text.contains("reads `found` where it is not set"),
        "{text}"
    );
    assert_eq!(run.result.undefined[0].reaches, Reach::Branch);
    assert_eq!(run.words(1), ["anything", "6"]);
}

#[test]
#[ignore = "needs glslang"]
fn the_endless_loop_is_named_among_those_that_end() {
    let body = "for (uint a = 0u; a < 3u; ++a)\n\
                while (w[1] == 1u)\n\
                for (uint b = 0u; b < 9u; ++b) w[5] += b;";
    let stopped =
        TestRun::with(&compute(1, "", body), "", |it| it.step_budget = 20_000).err().unwrap();
    assert!(
        matches!(&stopped.reason, StopReason::Endless(text) if text.contains("a.comp:11 in main")),
        "{stopped}"
    );
    assert!(stopped.coverage.blocks.len() > 8);
}

#[test]
#[ignore = "needs glslang"]
fn coverage_gives_the_constant_that_was_never_met() {
    let run = TestRun::of(&compute(2, "", "if (i == 0u) w[8] = 1u; if (w[3] == 777u) w[9] = 1u;"));
    let operands: Vec<_> =
        run.result.coverage.one_way.iter().map(|it| (it.left, it.right)).collect();
    assert_eq!(operands, [(3, 777)]);
}

#[test]
#[ignore = "needs glslang"]
fn what_it_lacks_is_refused_by_name() {
    let source = "#version 460\n#extension GL_AMD_gcn_shader : require\n\
                  layout(binding = 0) buffer B { float f; };\nvoid main() { f = cubeFaceIndexAMD(vec3(f)); }";
    let stopped = TestRun::with(&compile("comp", source), "", |_| {}).err().unwrap();
    assert!(
        matches!(&stopped.reason, StopReason::Refused(text) if text.contains("CubeFaceIndexAMD (a.comp:4 in main)")),
        "{stopped}"
    );
}

#[test]
#[ignore = "needs glslang"]
fn a_variant_that_makes_a_value_undefined_is_found_with_equal_bytes() {
    let body = "w[i] = keep(true) + keep(false);";
    let [good, bad] = ["uint kept; uint keep(bool sets) {", "uint keep(bool sets) { uint kept;"]
        .map(|start| {
            TestRun::of(&compute(1, &format!("{start} if (sets) kept = 0u; return kept; }}"), body))
        });
    assert_eq!(good.result.bytes(0), bad.result.bytes(0));
    let kinds: Vec<_> = good.result.newly_undefined(&bad.result).iter().map(|it| it.kind).collect();
    assert_eq!(kinds, [Reason::Uninitialized]);
    assert_eq!(bad.result.newly_undefined(&good.result), []);
    assert_eq!(bad.result.newly_undefined(&bad.result), []);
}

#[test]
#[ignore = "needs glslang"]
fn a_function_that_both_sides_call_gives_them_no_room() {
    let with = |expression: &str| compute(1, "", &format!("w[0] = floatBitsToUint({expression});"));
    let [reference, scaled, folded] =
        ["sin(float(w[9]))", "sin(float(w[9])) * 1.001", "float(w[9]) * 0.0"].map(with);
    let (inputs, cancel) = (inputs(&reference, ""), Cancel::default());
    let permits = |run: Result<Interpretation, Stopped>, number: f32| {
        run.unwrap().allowed(0, 0, Scalar::WORD).permits(number.to_bits().into())
    };
    let beside =
        |other| interpret_beside(&reference, other, inputs.work(), &inputs.items, &config(&cancel));
    assert!(permits(interpret(&reference, inputs.work(), &inputs.items, &config(&cancel)), 0.0));
    assert!(permits(beside(&scaled), 9f32.sin()) && !permits(beside(&scaled), 9f32.sin() * 1.001));
    assert!(permits(beside(&folded), 0.0));
}
