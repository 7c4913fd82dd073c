//! Faults that compute no wrong value, or that a hunt's own inputs once hid, are named for what they
//! are. In each pair of builds, the bad one is the source with its marked line changed, after `-O`.

use serde_json::{Value, json};

use super::Scene;
use crate::command;
use crate::support::{Workspace, fixture, run};

/// The first instruction of a hunt that is decided.
fn decided(name: &str) -> Value {
    let [good, bad, options] =
        ["good.spv", "bad.spv", "yaml"].map(|suffix| fixture(&format!("blame/{name}.{suffix}")));
    let mut flags = vec!["--good", good.to_str().unwrap(), "--device", "interpreter"];
    if options.exists() {
        flags.extend(["--options", options.to_str().unwrap()]);
    }
    let report = Scene::of(&bad).bisect(&flags).ok().json();
    assert_eq!(report["instruction_decided"], true, "{name}: {report:#}");
    report["instructions"][0].clone()
}

#[test]
fn each_kind_of_fault_has_its_own_grounds_and_its_line() {
    for (name, grounds, line) in [
        ("barrier", "lost-barrier", 14),
        ("loopbound", "loop-bound", 18),
        ("swizzle", "wrong-source", 13),
        ("powneg", "loop-bound", 12),
        ("quad", "wrong-value", 13),
        ("floatbits", "wrong-value", 14),
        ("unusedspec", "wrong-value", 12),
        ("wgsize", "wrong-value", 13),
    ] {
        let first = decided(name);
        assert_eq!(json!([first["grounds"], first["line"]]), json!([grounds, line]), "{name}");
    }
}

#[test]
fn a_changed_declaration_is_quoted_and_has_the_line_that_it_first_affects() {
    for (name, became, line) in [("stride", "ArrayStride 16", 12), ("specid", "no SpecId 3", 11)] {
        let first = decided(name);
        assert_eq!(
            json!([first["grounds"], first["became"], first["line"]]),
            json!(["declaration", became, line])
        );
    }
}

/// The good line undoes an earlier one, so its result has a partner in the bad run by chance. The
/// optimiser folds the bad line into a value that the next line could as well have taken wrongly.
#[test]
fn an_update_of_the_wrong_component_is_not_blamed_on_the_next_line() {
    let [good, bad] = ["good", "bad"].map(|side| fixture(&format!("blame/update.{side}.spv")));
    let flags = ["--good", good.to_str().unwrap(), "--device", "interpreter"];
    let report = Scene::of(&bad).bisect(&flags).ok().json();
    assert_eq!(report["instructions"][0]["line"], 18, "{report:#}");
}

/// No optimiser can fold the bound, so the loop went because its only statement had gone.
#[test]
#[ignore = "needs glslang and spirv-opt"]
fn a_lost_store_comes_before_the_loop_that_it_leaves_empty() {
    let work = Workspace::new();
    let [good, bad] = ["w[64u + k] = w[k] * 3u;", ""].map(|statement| {
        let glsl = format!(
            "#version 450
             layout(binding = 0) buffer Words {{ uint w[]; }};
             void main() {{
                 for (uint k = 0u; k < w[5]; ++k) {{
                     {statement}
                 }}
                 w[9] += 1u;
             }}"
        );
        work.compile("comp", &glsl, &["-g"])
    });
    run(&mut command!["spirv-opt", "-O", bad, "-o", bad]).ok();
    let flags = ["--good", good.to_str().unwrap(), "--device", "interpreter"];
    let report = Scene::of(&bad).bisect(&flags).ok().json();
    assert_eq!(report["instructions"][0]["line"], 5, "{report:#}");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn a_switch_that_lost_its_cases_shows_no_pair_of_equal_values() {
    let work = Workspace::new();
    let glsl = "#version 450\nlayout(local_size_x = 8) in;
        layout(binding = 0) buffer B { uint v[]; };
        void main() { uint at = gl_LocalInvocationID.x, x = v[at];
            switch (at % 4u) { case 1u: x *= 3u; break; default: x += 1u; break; MORE }
            v[at] = x; }";
    let [good, bad] = ["case 2u: x ^= 9u; break; case 3u: x -= 7u; break;", ""]
        .map(|more| work.compile("comp", &glsl.replace("MORE", more), &["-g"]));
    let flags = ["--good", good.to_str().unwrap(), "--device", "interpreter"];
    let report = Scene::of(&bad).bisect(&flags).ok().json();
    let first = &report["instructions"][0];
    assert_eq!(json!([first["opcode"], first["line"]]), json!(["OpSwitch", 5]), "{report:#}");
    assert!(first["got"].is_null() || first["got"] != first["expected"], "{first:#}");
}
