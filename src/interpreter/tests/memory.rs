use super::support::{TestRun, compile, compute};
use crate::interpreter::{Determinacy, Reason, StopReason, Subgroups};
use crate::workload::Scalar;

const TILE: &str = "shared uint tile[128];";

#[test]
#[ignore = "needs glslang"]
fn a_barrier_orders_shared_memory_across_warps() {
    let run =
        TestRun::of(&compute(128, TILE, "tile[i] = i * 3u; barrier(); w[i] = tile[127u - i];"));
    assert_eq!(
        (run.words(0), run.words(127)),
        (["381", "378"].map(String::from), ["0"].map(String::from))
    );
    assert_eq!(run.undefined(), []);
}

#[test]
#[ignore = "needs glslang"]
fn a_read_races_with_a_store_that_runs_after_it() {
    let body = "tile[i] = i; barrier();\nw[i] = tile[i < 4u ? 100u : i];\ntile[i] = 999u;";
    let run = TestRun::of(&compute(128, TILE, body));
    assert_eq!(run.words(3), ["anything", "4"]);
    assert_eq!(run.undefined(), [(Reason::DataRace, Some(11))]);
    assert_eq!(run.result.undefined[0].origin.as_ref().unwrap().line, Some(12));
}

#[test]
#[ignore = "needs glslang"]
fn a_barrier_orders_a_buffer_only_with_a_fence() {
    let with = |fence| {
        TestRun::of(&compute(
            4,
            "",
            &format!("w[i] = 50u + i; {fence} barrier(); w[i + 8u] = w[3u - i];"),
        ))
    };
    assert_eq!(with("memoryBarrierBuffer();").words(8), ["53", "52", "51", "50"]);
    assert_eq!(with("").undefined(), [(Reason::DataRace, Some(10))]);
}

#[test]
#[ignore = "needs glslang"]
fn stores_of_one_value_agree_and_of_two_race() {
    let run = TestRun::of(&compute(
        4,
        "",
        "w[8] = 5u;\nw[9] = i / 3u + 20u;\nw[10] = i == 0u ? 10u : 11u;",
    ));
    assert_eq!(run.words(8), ["5", "anything", "anything"]);
    assert_eq!(run.undefined(), [(Reason::DataRace, Some(11)), (Reason::DataRace, Some(12))]);
}

#[test]
#[ignore = "needs glslang"]
fn neighbouring_bytes_do_not_race_and_read_back_as_words() {
    let bytes = "layout(binding = 0) buffer Bytes { uint8_t b[]; };";
    let body =
        "b[i] = uint8_t(i + 1u); memoryBarrierBuffer(); barrier(); if (i == 0u) w[5] = w[0];";
    let run = TestRun::of(&compute(4, bytes, body));
    assert_eq!(run.result.bytes(0).unwrap()[20..24], [1, 2, 3, 4]);
    assert!(run.result.allowed(0, 5 * 32, Scalar::WORD).cause().is_none());
    assert_eq!(run.undefined(), []);
}

#[test]
#[ignore = "needs glslang"]
fn atomics_that_commute_leave_an_exact_value() {
    let body = "w[i + 16u] = atomicAdd(w[0], i); atomicMax(w[1], i); atomicAdd(w[2], 1u); atomicXor(w[2], 4u); \
                atomicExchange(w[3], 40u + i); w[i + 32u] = atomicAdd(w[i + 64u], 1u);";
    let run = TestRun::of(&compute(8, "", body));
    assert_eq!(run.words(0), ["28", "7", "anything", "40 to 47"]);
    assert_eq!(run.doubt(".w[16]"), (Determinacy::Open, Some(Reason::AtomicOrder)));
    assert_eq!(run.words(32), ["64", "65"]);
    assert_eq!(run.undefined(), []);
}

#[test]
#[ignore = "needs glslang"]
fn a_counter_that_is_cleared_without_a_barrier_races() {
    let body = "if (i == 0u) tile[0] = 0u;\natomicAdd(tile[0], 1u);\nbarrier(); w[i] = tile[0];";
    assert_eq!(TestRun::of(&compute(8, TILE, body)).undefined(), [(Reason::DataRace, Some(11))]);
}

#[test]
#[ignore = "needs glslang"]
fn threads_change_no_answer() {
    let bodies = [
        "w[i] = w[i] * 3u;",
        "atomicAdd(w[0], i);",
        "w[i] = w[(i + 100u) % 256u] + 1u;",
        "if (i % 200u == 0u) w[7] = i + 9u;",
    ];
    for body in bodies {
        let module = compute(32, "", body);
        let [one, many] = [1, 4].map(|threads| {
            TestRun::with(&module, r#""dispatch": [8]"#, |it| it.threads = threads).unwrap()
        });
        assert_eq!(
            (one.result.bytes(0), &one.result.undefined),
            (many.result.bytes(0), &many.result.undefined),
            "{body}"
        );
        assert_eq!(one.words::<9>(0), many.words::<9>(0), "{body}");
        assert_eq!(
            one.result.undefined.is_empty(),
            body == bodies[0] || body == bodies[1],
            "{body}"
        );
    }
}

#[test]
#[ignore = "needs glslang"]
fn an_index_within_a_range_reads_and_writes_each_place() {
    let body = "uint at = uint(float(w[41] * 3u) / 41.0); w[100] = w[at + 10u]; w[at + 20u] = 21u;";
    let run = TestRun::of(&compute(1, "", body));
    assert_eq!(run.words(100), ["12 to 13"]);
    assert_eq!(run.words(21), ["21", "21 to 22", "21 to 23", "24"]);
}

#[test]
#[ignore = "needs glslang"]
fn a_store_past_the_buffer_is_dropped_only_with_robustness() {
    let module = compute(1, "", "w[w[1] * 5000u] = 1u; w[2] = 9u;");
    let plain = TestRun::of(&module);
    assert_eq!(plain.words(1), ["anything"; 2]);
    assert_eq!(plain.undefined(), [(Reason::OutOfBounds, Some(10))]);
    let robust = TestRun::with(&module, "", |it| it.robustness.buffers = true).unwrap();
    assert_eq!((robust.words(1), robust.undefined()), (["1", "9"].map(String::from), vec![]));
}

#[test]
#[ignore = "needs glslang"]
fn a_subgroup_has_the_stated_size_or_any() {
    let module = compute(64, "", "w[i] = subgroupAdd(1u); w[i + 64u] = subgroupShuffleXor(i, 1u);");
    let stated = TestRun::with(&module, "", |it| it.subgroups = Subgroups::Fixed(8)).unwrap();
    let any = TestRun::of(&module);
    assert_eq!((stated.shown(".w[0]"), any.shown(".w[0]")), ("8".into(), "4 to 64".into()));
    assert_eq!(any.doubt(".w[0]").1, Some(Reason::SubgroupSize));
    assert_eq!(any.words(64), ["1", "0", "3"]);
}

#[test]
#[ignore = "needs glslang"]
fn a_device_address_is_followed_but_its_bits_are_open() {
    let with = |body: &str| {
        let source = format!(
            "#version 460\n#extension GL_EXT_buffer_reference2 : require\n\
             #extension GL_EXT_shader_explicit_arithmetic_types : require\n\
             layout(buffer_reference) buffer List {{ uint items[]; }};\n\
             layout(push_constant) uniform Push {{ List list; }};\n\
             layout(binding = 0) buffer Words {{ uint w[]; }};\nvoid main() {{ {body} }}"
        );
        TestRun::with(&compile("comp", &source), "", |_| {})
    };
    let run = with(
        "w[0] = List(uint64_t(list) + 16ul).items[1]; w[1] = uint(uint64_t(list)); w[2] = uint(uint64_t(list) != 0ul);",
    );
    assert_eq!(run.unwrap().words(0), ["5", "anything", "1"]);
    let stopped = with("w[0] = list.items[0] + List(uint64_t(w[64])).items[0];").err().unwrap();
    assert!(matches!(stopped.reason, StopReason::WildAddress(_)), "{stopped}");
}

#[test]
#[ignore = "needs glslang"]
fn a_counter_that_barriers_guard_is_no_race_however_many_rounds_it_has() {
    let rounds = |count: &str| {
        let body = "uint s = 0u; for (uint k = 0u; k < 40u; ++k) { if (i == 0u) COUNT = 0u; WAIT
                    atomicAdd(COUNT, 1u); WAIT s += COUNT; WAIT } w[i] = s;";
        let body =
            body.replace("COUNT", count).replace("WAIT", "memoryBarrierBuffer(); barrier();");
        TestRun::of(&compute(64, TILE, &body))
    };
    let (in_shared, in_buffer) = (rounds("tile[0]"), rounds("w[100]"));
    assert_eq!(in_shared.words(0), ["2560"]);
    assert_eq!([in_shared.undefined(), in_buffer.undefined()], [[], []]);
}

#[test]
#[ignore = "needs glslang"]
fn only_a_fence_without_a_barrier_may_order_a_race_through_atomics() {
    let last_reads = |fence: &str| {
        let body = format!(
            "if (i == 0u) tile[8] = 0u; memoryBarrierShared(); barrier(); tile[i] = i + 1u; {fence}
             if (atomicAdd(tile[8], 1u) == 7u) {{ {fence} w[0] = tile[0]; }}
             w[i + 1u] = tile[7u - i];"
        );
        TestRun::of(&compute(8, TILE, &body)).undefined()
    };
    assert_eq!(last_reads("memoryBarrierShared();"), []);
    assert!(last_reads("").iter().any(|it| it.0 == Reason::DataRace));
}

#[test]
#[ignore = "needs glslang"]
fn a_sum_of_floats_between_invocations_allows_every_order() {
    let sum = |statement: &str| {
        let source = format!(
            "#version 460
             #extension GL_EXT_shader_atomic_float : require
             #extension GL_KHR_shader_subgroup_arithmetic : require
             layout(local_size_x = 64) in; layout(binding = 0) buffer B {{ float sum; }};
             void main() {{ uint i = gl_LocalInvocationIndex; float term = i == 63u ? 1024.0 : 0.00006;
             if (i == 0u) sum = 0.0; memoryBarrierBuffer(); barrier(); {statement} }}"
        );
        TestRun::with(&compile("comp", &source), "", |it| it.subgroups = Subgroups::Fixed(64))
            .unwrap()
    };
    for statement in ["atomicAdd(sum, term);", "term = subgroupAdd(term); if (i == 0u) sum = term;"]
    {
        let run = sum(statement);
        assert!(run.permits(".sum", 1024.0) && run.permits(".sum", 1024.0038), "{statement}");
    }
    assert_eq!(sum("atomicAdd(sum, 2.0);").shown(".sum"), "128.0");
}

#[test]
#[ignore = "needs glslang"]
fn addresses_are_ordered_only_within_one_buffer() {
    let declarations = "#extension GL_EXT_buffer_reference2 : require
        layout(buffer_reference, buffer_reference_align = 4) buffer List { uint x; };
        layout(push_constant) uniform P { List a; List b; };";
    let body =
        "w[0] = uint(uint64_t(a) < uint64_t(a + 1)); w[1] = uint(uint64_t(a) != uint64_t(b));
        w[2] = uint(uint64_t(a) < uint64_t(b)); w[3] = uint(uint64_t(a)) - uint(uint64_t(b));
        w[4] = a.x + b.x;";
    let run = TestRun::of(&compute(1, declarations, body));
    assert_eq!(run.words(0), ["1", "1"]);
    assert!([".w[2]", ".w[3]"].iter().all(|it| run.doubt(it).0 != Determinacy::Exact));
}

#[test]
#[ignore = "needs glslang"]
fn with_non_uniform_indexing_a_descriptor_s_index_may_differ_between_subgroups() {
    let declarations = "#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 1) readonly buffer Table { uint v; } t[16];
        layout(binding = 2) readonly buffer Other { uint v; } u[16];";
    let undefined = |index: &str| {
        let body = format!(
            "w[i] = t[{index}].v; w[64u + i] = u[nonuniformEXT(i & 15u)].v + gl_SubgroupID;"
        );
        TestRun::of(&compute(64, declarations, &body)).undefined()
    };
    assert_eq!(undefined("gl_SubgroupID"), []);
    assert_eq!(undefined("gl_LocalInvocationIndex & 1u")[0].0, Reason::DivergentDescriptor);
}

#[test]
#[ignore = "needs glslang"]
fn a_ray_query_commits_nothing_until_it_proceeds() {
    let declarations = "#extension GL_EXT_ray_query : require
        layout(binding = 1) uniform accelerationStructureEXT scene;";
    let body = "rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0u, 255u, vec3(0), 0.0, vec3(1, -2, -3), 100.0);
        w[0] = rayQueryGetIntersectionTypeEXT(q, true); while (rayQueryProceedEXT(q)) {}
        w[1] = rayQueryGetIntersectionTypeEXT(q, true);";
    assert_eq!(TestRun::of(&compute(1, declarations, body)).words(0), ["0", "1"]);
}
