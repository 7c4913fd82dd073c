use super::support::{TestRun, compile};
use crate::interpreter::Reason;

/// `map` is 4 by 4 texels, or has that size for each face or layer.
fn run(declaration: &str, body: &str) -> TestRun {
    let source = format!(
        "#version 460\n#extension GL_EXT_ray_query : enable\n{declaration};\nlayout(binding = 1) buffer B {{ vec4 v[4]; }};\nvoid main() {{ {body} }}"
    );
    TestRun::with(&compile("comp", &source), r#""image_size": [4, 4]"#, |it| {
        it.sub_texel_bits = Some(8)
    })
    .unwrap()
}

fn texel(run: &TestRun, place: &str) -> f32 {
    run.shown(&format!("map({place}).r")).parse().unwrap()
}

#[test]
#[ignore = "needs glslang"]
fn a_linear_filter_blends_across_the_edge_within_a_narrow_range() {
    let run = run(
        "layout(binding = 0) uniform sampler2D map",
        "v[0] = texture(map, vec2(0.375, 1.0 / 16.0));",
    );
    let expected = 0.75 * texel(&run, "1, 0") + 0.25 * texel(&run, "1, 3");
    assert!((run.nominal(".v[0][0]") - expected).abs() < 1e-6);
    assert!(
        run.permits(".v[0][0]", expected + 0.0004) && !run.permits(".v[0][0]", expected + 0.01)
    );
}

#[test]
#[ignore = "needs glslang"]
fn a_gather_is_exact_between_texels_and_open_to_either_at_a_centre() {
    let body = "v[0] = textureGatherOffset(map, vec2(0.25), ivec2(1, 0)); v[1] = textureGather(map, vec2(0.375, 0.25));";
    let run = run("layout(binding = 0) uniform sampler2D map", body);
    for (channel, place) in ["1, 1", "2, 1", "2, 0", "1, 0"].into_iter().enumerate() {
        assert_eq!(run.shown(&format!(".v[0][{channel}]")), run.shown(&format!("map({place}).r")));
    }
    assert!(
        run.permits(".v[1][3]", texel(&run, "0, 0"))
            && run.permits(".v[1][3]", texel(&run, "1, 0"))
    );
}

#[test]
#[ignore = "needs glslang"]
fn a_cube_blends_with_the_next_face() {
    let run = run(
        "layout(binding = 0) uniform samplerCube map",
        "v[0] = texture(map, vec3(1.0, 0.25, 1.0));",
    );
    let expected = (texel(&run, "0, 1, 0") + texel(&run, "3, 1, 4")) / 2.0;
    assert!((run.nominal(".v[0][0]") - expected).abs() < 1e-6);
}

#[test]
#[ignore = "needs glslang"]
fn a_depth_comparison_passes_what_is_nearer() {
    let body = "v[0] = vec4(texture(map, vec4(0.125, 0.125, 1.0, 0.01)), texture(map, vec4(0.125, 0.125, 9.0, 0.99)), textureSize(map, 0).xz);";
    let run = run("layout(binding = 0) uniform sampler2DArrayShadow map", body);
    assert_eq!(
        [0, 1, 2, 3].map(|it| run.shown(&format!(".v[0][{it}]"))),
        ["1.0", "0.0", "4.0", "4.0"]
    );
}

#[test]
#[ignore = "needs glslang"]
fn a_normalised_texel_may_round_either_way_and_one_outside_is_undefined_to_read() {
    let body = "imageStore(map, ivec2(1, 2), vec4(0.5, 2.0, 0.0, 0.2)); imageStore(map, ivec2(4, 0), vec4(1.0));\n\
                v[0] = imageLoad(map, ivec2(-1, 0));";
    let run = run("layout(binding = 0, rgba8) uniform image2D map", body);
    assert_eq!(
        [126, 127, 128, 129].map(|it| run.allowed("map(1, 2).r").permits(it)),
        [false, true, true, false]
    );
    assert_eq!(run.shown("map(1, 2).g"), "1.0");
    assert_eq!(run.undefined(), [(Reason::TexelOutOfRange, Some(6))]);
}

#[test]
#[ignore = "needs glslang"]
fn a_ray_hits_the_face_that_it_points_at_or_nothing() {
    let body = "for (int k = 0; k < 2; ++k) { rayQueryEXT query;
                rayQueryInitializeEXT(query, scene, 0u, 255u, vec3(0.0), 0.0, vec3(k == 0 ? 1.0 : -1.0, -2.0, -3.0), 100.0);
                while (rayQueryProceedEXT(query)) {}
                v[k] = vec4(-1.0);
                if (rayQueryGetIntersectionTypeEXT(query, true) != 0u)
                v[k] = vec4(rayQueryGetIntersectionTEXT(query, true), rayQueryGetIntersectionBarycentricsEXT(query, true),
                            rayQueryGetIntersectionPrimitiveIndexEXT(query, true)); }";
    let run = run("layout(binding = 0) uniform accelerationStructureEXT scene", body);
    for (channel, expected) in [0.5, 1.0 / 3.0, 0.5, 1.0].into_iter().enumerate() {
        let place = format!(".v[0][{channel}]");
        assert!(
            run.permits(&place, expected) && !run.permits(&place, expected + 0.01),
            "{}",
            run.shown(&place)
        );
    }
    assert_eq!(run.shown(".v[1][0]"), "-1.0");
}
