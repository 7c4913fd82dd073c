//! Small shaders on which a verdict is easy to get wrong.

use std::process::Command;

use serde_json::Value;

use super::{Device, report_of};
use crate::command;
use crate::support::{SPVSECT, Workspace, fixture, run};

/// Runs spvsect among the fixtures. `words` are parted by spaces.
pub fn spvsect(work: &Workspace, words: &str, device: Device) -> Command {
    let mut command = command![SPVSECT];
    command.args(words.split(' ')).args(["--device", &device.argument(), "--compiler-flags=-g"]);
    if words.starts_with("bisect") {
        command.args(["--no-reduce", "-o"]).arg(work.fresh("out"));
    }
    command.current_dir(fixture("verdicts"));
    command
}

fn report(words: &str, device: Device) -> Value {
    report_of(spvsect(&Workspace::new(), words, device).arg("--json"))
}

/// The report of a run of a compute shader whose `main` starts on line 6.
fn compute_report(declarations: &str, body: &str, flags: &[&str]) -> Value {
    let work = Workspace::new();
    let glsl = format!(
        "#version 460
         #extension GL_KHR_memory_scope_semantics : require
         #extension GL_KHR_shader_subgroup_arithmetic : require
         #extension GL_EXT_shader_explicit_arithmetic_types : require
         layout(local_size_x = 64) in; layout(binding = 0) buffer B {{ uint w[64], o[64]; }}; {declarations}
         void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
    );
    report_of(Device::Interpreter.run(&work.compile("comp", &glsl, &["-g"])).args(flags))
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_legal_result_is_not_blamed_with_recent_tools() {
    for (words, device, outcome) in [
        ("transform.vert --options transform.yaml", Device::Lavapipe, "not-reproduced"),
        ("factors.comp --options factors.yaml", Device::Lavapipe, "not-reproduced"),
        ("product-underflow.comp", Device::Lavapipe, "not-reproduced"),
        ("plain-texture.frag", Device::Lavapipe, "not-reproduced"),
        (
            "varying.legal.frag --good varying.frag --options varying.yaml",
            Device::Interpreter,
            "not-reproduced",
        ),
        ("waterfall.comp --opt=-O", Device::Interpreter, "uncertain"),
        (
            "clamp.legal.comp --good clamp.comp --options clamp.yaml",
            Device::Interpreter,
            "uncertain",
        ),
    ] {
        let report = report(&format!("bisect {words}"), device);
        assert_eq!(report["outcome"], outcome, "{words}: {report}");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_lost_ordering_and_a_wrong_robust_read_are_found_with_recent_tools() {
    for (words, device) in [
        ("shared.no-semantics.comp --good shared.comp", Device::Interpreter),
        ("buffer.early-fence.comp --good buffer.comp", Device::Interpreter),
        ("edge.bad.comp --good edge.comp", Device::Lavapipe),
        ("clamp.legal.comp --good clamp.comp --options clamp.yaml", Device::Lavapipe),
    ] {
        let report = report(&format!("bisect {words}"), device);
        assert_eq!(report["outcome"], "found", "{words}: {report}");
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_defined_shader_is_not_accused_with_recent_tools() {
    for name in [
        "triangle-levels.tesc",
        "partial-payload.task",
        "packed-halo.comp",
        "table-then-tail.comp",
        "buffer.comp",
        "shared.comp",
    ] {
        let report = report(&format!("run {name}"), Device::Interpreter);
        assert_eq!(report["undefined"], serde_json::json!([]), "{name}: {report}");
    }
}

#[test]
#[ignore = "needs glslang"]
fn only_the_defined_fields_of_a_word_may_be_used() {
    for (expression, is_defined) in [
        ("bitfieldExtract(bitfieldInsert(unset, i, 4, 8), 4, 8)", true),
        ("bitfieldExtract(bitfieldInsert(unset, i, 4, 8), 4, 9)", false),
        ("(unset << 16 | i) & 0xffffu", true),
        ("(unset * 256u + i) % 256u", true),
        ("((unset & 0xffu) + (i << 8)) >> 8", true),
        ("((unset & 0x1ffu) + (i << 8)) >> 16", false),
        ("uint(int(unset << 24 | i) >> 31) & 1u", false),
        ("uint(packUint2x32(uvec2(i, unset)))", true),
        ("unpackUint2x32(packUint2x32(uvec2(unset, i))).y", true),
        ("(unset | 0xffu) & (w[i] > 9u ? 0x1ffu : 0xffu)", false),
    ] {
        let report = compute_report("", &format!("uint unset; o[i] = {expression};"), &[]);
        assert_eq!(report["undefined"] == serde_json::json!([]), is_defined, "{expression}");
    }
}

#[test]
#[ignore = "needs glslang"]
fn a_fence_orders_only_what_its_scope_and_semantics_say() {
    let subgroup =
        "memoryBarrier(gl_ScopeSubgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);";
    for (fence, is_racy) in [
        ("memoryBarrierBuffer();", false),
        ("groupMemoryBarrier();", false),
        ("memoryBarrierBuffer(); o[i] = 0u;", false),
        ("if (i < 9u) memoryBarrierBuffer(); else memoryBarrier();", false),
        ("", true),
        ("memoryBarrierImage();", true),
        ("memoryBarrierShared();", true),
        ("if (i == 0u) memoryBarrierBuffer();", true),
        (subgroup, true),
    ] {
        for body in [
            format!("w[i] = i * 3u + 1u; {fence} barrier(); o[i] = w[63u - i];"),
            format!("uint old = w[63u - i]; {fence} barrier(); w[i] = old + 1u; o[i] = old;"),
        ] {
            let report = compute_report("", &body, &[]);
            assert_eq!(report["undefined"][0]["kind"] == "data-race", is_racy, "{body}");
        }
    }
}

#[test]
#[ignore = "needs glslang"]
fn the_first_infinity_is_named_if_it_reaches_an_output() {
    let body = "float16_t a = float16_t(w[i]) * 100.0hf;
                float16_t b = a * a;
                float16_t c = b - a;";
    let report =
        compute_report("", &format!("{body} o[i] = floatBitsToUint(float(c));"), &["--vet"]);
    assert_eq!(report["not_finite"].as_array().unwrap().len(), 1, "{report}");
    assert_eq!(
        [&report["not_finite"][0]["line"], &report["doubts"][0]["explanation"]["line"]],
        [7, 7]
    );
    assert_eq!(report["doubts"][0]["cause"], "not_finite");
    let unused = compute_report("", &format!("{body} o[i] = floatBitsToUint(float(a));"), &[]);
    assert!(unused["outcome"] == "ran" && unused["not_finite"].is_null());
}

#[test]
#[ignore = "needs glslang"]
fn a_dependence_on_the_subgroup_size_is_traced_to_its_line() {
    let body = "uint same = subgroupMax(7u);
                uint total = subgroupAdd(w[i]);
                o[i] = same + total;";
    let explanation =
        |body| compute_report("", body, &["--vet"])["doubts"][0]["explanation"].clone();
    let reduction = explanation(body);
    assert_eq!((&reduction["reason"], &reduction["line"]), (&"subgroup-size".into(), &7.into()));
    assert_eq!(explanation("o[i] = 1u;\n o[i] += gl_SubgroupSize;")["line"], 7);
    assert!(explanation("o[i] = subgroupMax(7u);").is_null());
}

#[test]
#[ignore = "needs glslang"]
fn reconvergence_counts_only_where_it_is_promised_with_recent_tools() {
    let body = "if (i % 4u != 0u) { if (i % 4u == 1u) w[i] = 0u; o[i] = subgroupMin(i % 4u); }";
    let open = |declarations| compute_report(declarations, body, &[])["determined"]["open"].clone();
    assert_eq!(open(""), 48);
    assert_eq!(
        open(
            "\n#extension GL_EXT_maximal_reconvergence : require\nvoid main() [[maximally_reconverges]];"
        ),
        0
    );
}

#[test]
#[ignore = "needs glslang"]
fn a_flat_index_needs_non_uniform() {
    let work = Workspace::new();
    let undefined = |index: &str| {
        let glsl = format!(
            "#version 460
             #extension GL_EXT_nonuniform_qualifier : require
             layout(location = 0) flat in uint material; layout(location = 0) out vec4 colour;
             layout(binding = 0) uniform sampler2D textures[4]; layout(push_constant) uniform P {{ uint slot; }};
             void main() {{ colour = textureLod(textures[{index}], vec2(0.5), 0.0); }}"
        );
        report_of(&mut Device::Interpreter.run(&work.compile("frag", &glsl, &["-g"])))["undefined"]
            .clone()
    };
    let missing = undefined("material & 3u");
    assert_eq!(
        (&missing[0]["kind"], &missing[0]["line"]),
        (&"divergent-descriptor".into(), &5.into())
    );
    assert_eq!(
        [undefined("nonuniformEXT(material & 3u)"), undefined("slot")],
        [[(); 0]; 2].map(|it| serde_json::json!(it))
    );
}

#[test]
#[ignore = "needs glslang"]
fn undefined_behaviour_names_the_made_up_inputs_behind_it() {
    assert_eq!(
        report("run made-up-mode.frag", Device::Interpreter)["undefined"][0]["inputs"],
        serde_json::json!(["U.mode"])
    );
    let inputs = |body| {
        let push = "layout(push_constant) uniform P { uint count, other; };";
        compute_report(push, body, &[])["undefined"][0]["inputs"].clone()
    };
    assert_eq!(inputs("o[i] = other / count;"), serde_json::json!(["P.count"]));
    assert_eq!(
        inputs("uint sum; if (other == 1u) sum += count; o[i] = sum;"),
        serde_json::json!([])
    );
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn undefined_behaviour_leads_the_summary_when_both_sides_agree() {
    let work = Workspace::new();
    let glsl = "#version 450
                layout(binding = 0) buffer B { uint w[]; };
                void main() { uint sum; sum += w[1]; w[0] = min(sum, 1u) | 1u; w[2] = w[3] / (w[4] - w[4]); }";
    let module = work.compile("comp", glsl, &["-g"]);
    let ran = run(&mut command![SPVSECT, "bisect", module, "-o", work.path("out")]);
    let summary: Vec<&str> = ran.stdout.lines().take(2).collect();
    assert!(
        summary[0].contains("has undefined behaviour") && summary[1].contains(":3 in main"),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs glslang"]
fn floats_in_an_integer_buffer_are_shown_as_floats() {
    let work = Workspace::new();
    for (expression, shown) in [
        ("floatBitsToUint(float(w[5]) * FACTOR)", ["1.5", "2.0"]),
        ("floatBitsToUint(max(float(w[0]), FACTOR))", ["0.3", "0.4"]),
        ("uint(float(w[5]) * FACTOR + 0.25)", ["1", "2"]),
    ] {
        let [good, bad] = ["0.3", "0.4"].map(|factor| {
            let start = "#version 450\nlayout(binding = 0) buffer B { uint w[]; };";
            let value = expression.replace("FACTOR", factor);
            work.compile("comp", &format!("{start} void main() {{ w[9] = {value}; }}"), &[])
        });
        let report = report_of(Device::Interpreter.run(&good).arg("--against").arg(bad));
        let first = &report["comparison"]["first"][0];
        assert_eq!([&first["reference"], &first["suspect"]], shown);
    }
}

#[test]
#[ignore = "needs a recent spirv-as"]
fn a_fused_multiply_add_rounds_once_with_recent_tools() {
    run(command![SPVSECT, "run", "--device", "interpreter"].arg(fixture("verdicts/fused.spvasm")))
        .ok()
        .says("1.4305115e-8");
}
