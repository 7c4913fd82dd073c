//! The workarounds as steps. spirv-val judges their validity, and a real driver their effect.

use std::fs;
use std::path::{Path, PathBuf};

use crate::spvsect;
use crate::support::checks::{WORKAROUNDS, listing};
use crate::support::{Workspace, fixture, validate, vkrun};

fn kernel(work: &Workspace, code: &str) -> PathBuf {
    let head = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_nonuniform_qualifier : enable
layout(local_size_x = 64) in;
layout(binding = 0) buffer Words { uint words[]; };
#define AT gl_LocalInvocationIndex
";
    work.compile("comp", &format!("{head}{code}"), &[])
}

#[track_caller]
fn after(work: &Workspace, steps: &str, module: &Path) -> PathBuf {
    let output = work.replay(steps, module).0;
    validate(&output, "vulkan1.2").ok();
    output
}

/// The word that each invocation leaves at its own index.
fn results(steps: &str, code: &str) -> Vec<u32> {
    let work = Workspace::new();
    vkrun(&after(&work, steps, &kernel(&work, code)))[..64].to_vec()
}

fn each(word: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..64).map(word).collect()
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn local_private_and_shared_variables_start_at_zero() {
    let code = "uint own; shared uint sums[2];
        void main() {
          uint local;
          atomicAdd(sums[AT & 1u], 1u);
          barrier();
          words[AT] = local + own + sums[1] + AT;
        }";
    assert_eq!(results("[zero-variables]", code), each(|at| at + 32));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn an_index_is_clamped_at_either_end_whatever_its_type_and_its_array() {
    let code = "const uint TABLE[3] = uint[](10u, 20u, 30u);
        void main() {
          uvec2 pair = uvec2(100u, 200u);
          words[AT] = TABLE[int(AT) - 5] + pair[uint16_t(AT)] + words[AT * 100000u + 512u];
        }";
    let table = |at: u32| [10, 20, 30][at.clamp(5, 7) as usize - 5];
    let expected = each(|at| table(at) + if at == 0 { 100 + 512 } else { 200 + 1023 });
    assert_eq!(results("[clamp-indices]", code), expected);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_barrier_goes_where_every_invocation_reaches_it() {
    let sum = "shared uint sums[64];
        void add(uint stride) { if (AT >= stride) return; sums[AT] += sums[AT + stride]; }
        void main() {
          sums[AT] = AT;
          for (uint stride = 32u; stride > 0u; stride >>= 1) add(stride);
          words[AT] = sums[0];
        }";
    assert_eq!(results("[add-barriers]", sum), each(|_| 2016));

    // The interpreter reports a barrier that only some invocations reach.
    let divergent = [
        "if (AT > 9u) return; own[AT] = 1u;",
        "for (uint i = 0u; i < AT; i++) own[AT] += 1u;",
        "uint n = 1u; if (AT == 3u) n = 2u; for (uint i = 0u; i < n; i++) own[AT] += 1u;",
        "for (uint i = 0u; i < 4u; i++) { barrier(); if (AT == i) continue; own[AT] += 1u; }",
        "for (uint i = 0u; i < 4u; i++) { if (AT == i) break; own[AT] += 1u; }",
        "uint n; count(n); for (uint i = 0u; i < n; i++) own[AT] += 1u;",
        "if (AT % 2u == 0u) touch(); touch();",
        "if (atomicAdd(words[100], 1u) % 2u == 0u) own[AT] += 0u;",
    ];
    let work = Workspace::new();
    for body in divergent {
        let code = format!(
            "shared uint own[64];
             void count(out uint n) {{ n = AT & 3u; }}
             void touch() {{ own[AT] += 1u; }}
             void main() {{ own[AT] = 0u; {body} words[AT] = own[AT]; }}"
        );
        let (module, steps) = (kernel(&work, &code), "[add-barriers]");
        let output = after(&work, steps, &module);
        let report = spvsect!["run", output, "--device", "interpreter", "--json"].json();
        assert_eq!(report["undefined"], serde_json::json!([]), "{body}");
        assert_eq!(vkrun(&output)[..64], vkrun(&module)[..64], "{body}");
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn with_recent_tools_halves_stay_wide_through_variables_and_phis() {
    let code = "void main() {
          f16vec2 side = f16vec2(float16_t(words[AT]) + 300.0hf, 0.0hf);
          float16_t area = 0.0hf;
          for (uint i = 0u; i < words[1 + 64] - 64u; i++) area += dot(side, side);
          side.y = area;
          words[AT] = uint(sqrt(side.y) + 0.25hf);
        }";
    let expected = each(|at| at + 300);
    assert_eq!(results("[full-precision]", code), expected);
    assert_eq!(results("[{spirv-opt: -O}, full-precision]", code), expected);
    assert_ne!(results("[]", code), expected);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_nan_of_arithmetic_becomes_zero_and_one_that_is_only_copied_stays() {
    let code = "void main() {
          vec2 away = normalize(vec2(words[AT] & 1u, 0));
          float copied = uintBitsToFloat(words[AT] | 0x7fc00000u);
          words[AT] = AT < 32u ? floatBitsToUint(away.x + 2.0) : floatBitsToUint(copied);
        }";
    let expected =
        each(|at| if at < 32 { ((at & 1) as f32 + 2.0).to_bits() } else { at | 0x7fc0_0000 });
    assert_eq!(results("[flush-nans]", code), expected);
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn decorations_go_where_vulkan_looks_for_them_and_only_once() {
    let work = Workspace::new();
    let vertex = "#version 450
        #extension GL_EXT_nonuniform_qualifier : enable
        layout(binding = 0) uniform texture2D maps[];
        layout(binding = 1) uniform sampler plain;
        layout(location = 0) in mediump vec4 place;
        float height(vec2 at) { return textureLod(sampler2D(maps[int(at.x)], plain), at, 0.0).r * at.y; }
        void main() { gl_Position = place * 2.0 + height(place.xy); }";
    let module = work.compile("vert", vertex, &[]);
    let count =
        |steps: &str, text: &str| listing(&after(&work, steps, &module)).matches(text).count();
    // The index, the pointer, the image and the sampled image.
    assert_eq!(count("[non-uniform, non-uniform]", " NonUniform\n"), 4);
    assert_eq!(count("[non-uniform]", "OpCapability SampledImageArrayNonUniformIndexing"), 1);
    assert_eq!(count("[invariant-position, invariant-position]", "0 Invariant"), 1);
    assert_eq!(count("[no-contraction, no-contraction]", "NoContraction"), 3);
    assert_eq!(count("[{no-contraction: {functions: height}}]", "NoContraction"), 1);
    assert!(
        count("[]", "RelaxedPrecision") > 0 && count("[full-precision]", "RelaxedPrecision") == 0
    );
}

#[test]
fn an_options_txt_has_a_key_for_each_and_gives_the_same_bytes() {
    let (work, module) = (Workspace::new(), fixture("debugging/rounds.spv"));
    let replayed = |name: &str, text: &str| {
        let (options, output) = (work.write(name, text), work.fresh("spv"));
        spvsect!["replay", options, module, "-o", output, "--no-validate"].ok();
        fs::read(output).unwrap()
    };
    let keys = "ZeroVariables=1\nClampIndices=1\nAddBarriers=1\nNonUniform=1\nNoContraction=1\n\
                InvariantPosition=1\nFullPrecision=1\nFlushNans=1\n";
    let whole = replayed("all.yaml", &format!("steps: [{}]", WORKAROUNDS.join(", ")));
    assert_eq!(replayed("all.txt", &format!("hash:0-ffffffffffffffff\n{keys}")), whole);
    assert_ne!(whole, fs::read(&module).unwrap());

    let narrow = "hash:0-ffffffffffffffff\nFlushNans=twice(f1;;%86\nNoContraction=0\nSubgroupSize=32\nSerializeCommands=1";
    let yaml = "rules:\n- steps: [{flush-nans: {functions: twice(f1;, ids: '%86'}}]\n  driver: {subgroup-size: 32, serialize: true}";
    assert_eq!(replayed("narrow.txt", narrow), replayed("narrow.yaml", yaml));
}

#[test]
fn a_mistake_in_a_workaround_names_its_cause() {
    let (work, module) = (Workspace::new(), fixture("debugging/rounds.spv"));
    let mistakes = [
        ("steps: [{flush-nans: {ids: '%40'}}]", "%40 is no floating-point result"),
        ("steps: [{flush-nans: {ids: []}}]", "expected an id"),
        ("steps: [{clamp-indices: {function: main}}]", "did you mean `functions`"),
        ("driver: {subgroup-size: 48}", "a power of two"),
        ("driver: {optimisation: false}", "did you mean `optimization`"),
        ("driver: {}", "needs a setting"),
    ];
    for (text, cause) in mistakes {
        spvsect!["replay", work.write("bad.yaml", text), module, "-o", work.fresh("spv")]
            .exits(2)
            .says(cause);
    }
}
