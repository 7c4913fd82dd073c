use super::support::{TestRun, compile};
use crate::interpreter::{Determinacy, Reason};
use crate::workload::Launch;

fn run(stage: &str, source: &str) -> TestRun {
    let extension = if matches!(stage, "mesh" | "task") {
        "mesh_shader"
    } else {
        "demote_to_helper_invocation"
    };
    let source = format!("#version 460\n#extension GL_EXT_{extension} : enable\n{source}");
    let settings = if stage == "frag" { r#""image_size": [5, 4]"# } else { "" };
    TestRun::with(&compile(stage, &source), settings, |_| {}).unwrap()
}

#[test]
#[ignore = "needs glslang"]
fn a_vertex_gets_its_own_row_and_indices() {
    let source = "layout(location = 0) in vec2 place; layout(location = 1) out ivec2 ids; layout(location = 2) out float half_set;
                  void main() { gl_Position = place.yxyx; ids = ivec2(gl_VertexIndex, gl_InstanceIndex); if (gl_VertexIndex == 0) half_set = 1.0; }";
    let run = run("vert", source);
    assert_eq!([run.shown("ids[70].x"), run.shown("ids[70].y")], ["6", "1"]);
    assert_eq!(run.shown("Position[70].x"), run.shown("place[70].y"));
    assert_eq!(run.doubt("half_set[1]"), (Determinacy::Undefined, Some(Reason::UnreadOutput)));
    assert_eq!(run.undefined(), []);
}

#[test]
#[ignore = "needs glslang"]
fn helpers_serve_derivatives_but_write_nothing() {
    let source = "layout(location = 0) out vec4 colour; layout(binding = 0) buffer B { uint count; };
                  void main() { vec2 p = gl_FragCoord.xy; if (p.x < 1.0) demote; atomicAdd(count, 1u);
                  colour = vec4(dFdxFine(p.x * p.y), dFdyCoarse(p.x * p.y), dFdx(p.x * 2.0), p.y); }";
    let run = run("frag", source);
    assert_eq!(
        ["r", "g", "b", "a"].map(|it| run.shown(&format!("(1, 3).{it}"))),
        ["3.5", "0.5 to 1.5", "2.0", "3.5"]
    );
    assert_eq!(
        [run.shown("(0, 3).a"), run.shown("(4, 0).b"), run.shown(".count")],
        ["0.0", "2.0", "16"]
    );
    assert_eq!(run.undefined(), []);
}

#[test]
#[ignore = "needs glslang"]
fn a_discard_at_a_threshold_excuses_its_own_pixel() {
    let source = "layout(location = 0) out float level;
                  void main() { if (floor(gl_FragCoord.x) * 41.0 / 41.0 >= 2.0) discard; level = 1.0; gl_FragDepth = 3.0; }";
    let run = run("frag", source);
    assert_eq!(
        [1, 2, 3].map(|x| run.shown(&format!("level({x}, 0).r"))),
        ["1.0", "anything", "0.0"]
    );
    assert_eq!(run.shown("depth(1, 0).r"), "1.0");
}

#[test]
#[ignore = "needs glslang"]
fn a_patch_shares_its_outputs_after_a_barrier() {
    let with = |barrier: &str| {
        let source = format!(
            "layout(vertices = 3) out; layout(location = 0) out int own[]; layout(location = 1) patch out int sum;
             void main() {{ own[gl_InvocationID] = gl_InvocationID + 10 * gl_PrimitiveID; {barrier}
             if (gl_InvocationID == 0) {{ sum = own[1] + own[2]; gl_TessLevelInner = float[](2.0, 3.0); }} }}"
        );
        run("tesc", &source)
    };
    let run = with("barrier();");
    assert_eq!(["own[5]", "sum[1]", "Inner[1][1]"].map(|it| run.shown(it)), ["12", "23", "3.0"]);
    assert_eq!(run.result.undefined, []);
    assert_eq!(with("").doubt("sum[1]").1, Some(Reason::DataRace));
}

#[test]
#[ignore = "needs glslang"]
fn a_point_of_a_patch_reads_that_patchs_vertices() {
    let source = "layout(triangles) in; layout(location = 0) in float height[]; layout(location = 0) out vec3 seen;
                  void main() { seen = vec3(height[2], gl_TessCoord.y, gl_PrimitiveID); }";
    let run = run("tese", source);
    let Launch::TessellationEvaluation { points, input_vertices, .. } = run.inputs.work().launch
    else {
        panic!()
    };
    let row = points + 1;
    assert_eq!(
        run.shown(&format!("seen[{row}].x")),
        run.shown(&format!("height[{}]", input_vertices + 2))
    );
    assert_eq!(run.shown(&format!("seen[{row}].y")), run.shown(&format!("TessCoord[{row}][1]")));
    assert_eq!(run.shown(&format!("seen[{row}].z")), "1.0");
}

#[test]
#[ignore = "needs glslang"]
fn emitting_a_vertex_records_its_strip_and_unsets_the_outputs() {
    let source = "layout(points) in; layout(line_strip, max_vertices = 4) out; layout(location = 0) out int number;
                  void main() { number = 7; EmitVertex(); number = 8 + gl_PrimitiveIDIn; EmitVertex(); EndPrimitive(); EmitVertex(); }";
    let run = run("geom", source);
    assert_eq!(
        [4, 5, 6, 7].map(|row| run.shown(&format!("number[{row}]"))),
        ["7", "9", "anything", "0"]
    );
    assert_eq!([4, 5, 6, 7].map(|row| run.shown(&format!("strips[{row}]"))), ["1", "2", "1", "0"]);
}

#[test]
#[ignore = "needs glslang"]
fn a_mesh_gives_as_many_vertices_as_it_says() {
    let with = |count: u32| {
        let source = format!(
            "layout(local_size_x = 4) in; layout(lines, max_vertices = 4, max_primitives = 2) out;
             layout(location = 0) out uint mark[]; taskPayloadSharedEXT uint given;
             void main() {{ SetMeshOutputsEXT({count}u, 1u); uint i = gl_LocalInvocationIndex;
             if (i < 3u) mark[i] = i + 5u + given - given; if (i == 0u) gl_PrimitiveLineIndicesEXT[0] = uvec2(2, 1); }}"
        );
        run("mesh", &source)
    };
    let run = with(3);
    assert_eq!(
        ["mark[2]", "mark[3]", "IndicesEXT[0][0]", "counts[0][0]"].map(|it| run.shown(it)),
        ["7", "0", "2", "3"]
    );
    assert_eq!(run.result.undefined, []);
    assert_eq!(with(5).result.undefined[0].kind, Reason::TooManyOutputs);
}

#[test]
#[ignore = "needs glslang"]
fn a_task_gives_its_payload_and_counts() {
    let source = "layout(local_size_x = 2) in; taskPayloadSharedEXT uint chosen[2];
                  void main() { chosen[gl_LocalInvocationIndex] = 30u + gl_LocalInvocationIndex; EmitMeshTasksEXT(3u, 2u, 1u); }";
    let run = run("task", source);
    assert_eq!(
        ["chosen[0][1]", "counts[0][0]", "counts[0][1]"].map(|it| run.shown(it)),
        ["31", "3", "2"]
    );
}

#[test]
#[ignore = "needs glslang"]
fn a_vertex_has_only_the_outputs_of_its_stream() {
    let source = "layout(points) in; layout(points, max_vertices = 2) out;
                  layout(location = 0, stream = 0) out int near; layout(location = 1, stream = 1) out int far;
                  void main() { near = 1; EmitStreamVertex(0); far = 2; EmitStreamVertex(1); }";
    let run = run("geom", source);
    assert_eq!([run.shown("near[0]"), run.shown("far[1]")], ["1", "2"]);
    assert_eq!(run.undefined(), []);
}
