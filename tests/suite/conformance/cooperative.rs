//! Cooperative matrices, against lavapipe's.

use std::path::PathBuf;

use super::{Device, report_of};
use crate::command;
use crate::support::{SPVSECT, Workspace, run};

const PRODUCT: &str = "#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUse##use>
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer In { float16_t first[256], second[256]; };
layout(binding = 1) buffer Out { float results[256]; };
void main() {
    MATRIX(float16_t, A) a; MATRIX(float16_t, B) b; MATRIX(float, Accumulator) c;
    coopMatLoad(a, first, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, second, 8, 16, gl_CooperativeMatrixLayoutColumnMajor);
    coopMatLoad(c, results, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
    c = coopMatMulAdd(a, b, c * 0.5);
    EXTRA
    coopMatStore(c, results, 0, SIDE, gl_CooperativeMatrixLayoutRowMajor);
}";

fn compile(work: &Workspace, glsl: &str, side: u32, extra: &str) -> PathBuf {
    work.compile("comp", &glsl.replace("SIDE", &side.to_string()).replace("EXTRA", extra), &["-g"])
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_product_agrees_with_lavapipe_unless_it_asks_who_holds_what_with_recent_tools() {
    let work = Workspace::new();
    for (extra, bounded) in [
        ("", 64),
        ("for (int i = 0; i < c.length(); ++i) c[i] = max(c[i], 2.5);", 64),
        ("c[0] = 0.0;", 0),
    ] {
        let report = report_of(&mut Device::Lavapipe.trial(&compile(&work, PRODUCT, 8, extra)));
        assert!(report["outcome"] == "ran" && report["verdict"] != "differs", "{extra}: {report}");
        let count = |key: &str| report["determined"][key].as_u64().unwrap();
        assert_eq!(count("exact") + count("range"), bounded, "{extra}");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_changed_layout_is_traced_to_its_line_with_recent_tools() {
    let work = Workspace::new();
    let [good, bad] =
        [PRODUCT, &PRODUCT.replace("ColumnMajor", "RowMajor")].map(|it| compile(&work, it, 8, ""));
    let mut bisect = command![SPVSECT, "bisect", bad, "--good", good, "--json", "--no-reduce"];
    let report = report_of(bisect.arg("-o").arg(work.path("out")));
    assert_eq!(report["instructions"][0]["line"], 13, "{report}");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_size_that_the_device_lacks_is_refused_with_recent_tools() {
    let work = Workspace::new();
    run(&mut Device::Lavapipe.run(&compile(&work, PRODUCT, 4, "")))
        .exits(2)
        .says("multiply-add 4x4x4");
}
