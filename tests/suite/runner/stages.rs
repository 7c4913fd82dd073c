//! The stages that only the interpreter runs, which is then the default device.

use super::Shader;
use crate::command;
use crate::support::{self, SPVSECT, Workspace};

fn compiled(stage: &str, glsl: &str) -> Shader {
    let workspace = Workspace::new();
    let module =
        workspace.compile(stage, &format!("#version 460\n{glsl}"), &["--target-env", "vulkan1.2"]);
    Shader { workspace, module }
}

#[test]
#[ignore = "needs glslang"]
fn a_geometry_shaders_vertices_and_strips_are_outputs() {
    let shader = compiled(
        "geom",
        "layout(lines) in; layout(line_strip, max_vertices = 4) out;
         layout(location = 0) in float size[]; layout(location = 0) out float twice;
         void main() {
             for (int i = 0; i < 3; i++) {
                 twice = 2 * size[i & 1]; EmitVertex();
                 if (i == 1) EndPrimitive();
             }
         }",
    );
    let section = "primitives: 2, bindings: [{name: size, values: [1, 2, 3, 4]}]";
    shader.run_with(section, &[]).ok().says("on the interpreter").says("2 primitives");
    assert_eq!(shader.floats("output-location-0.bin"), [2.0, 4.0, 2.0, 0.0, 6.0, 8.0, 6.0, 0.0]);
    assert_eq!(shader.words("output-strips.bin"), [1, 2, 1, 0].repeat(2));
    shader.run(&["--device", "0"]).exits(2).says("only `--device interpreter`");
}

#[test]
#[ignore = "needs glslang"]
fn tessellation_has_values_for_each_vertex_and_for_each_patch() {
    let control = compiled(
        "tesc",
        "layout(vertices = 2) out;
         layout(location = 0) in uint id[]; layout(location = 0) out uint next[];
         layout(location = 1) patch out uint count;
         void main() {
             next[gl_InvocationID] = id[gl_InvocationID + 1];
             if (gl_InvocationID == 0) count = gl_PatchVerticesIn + gl_PrimitiveID;
         }",
    );
    let section =
        "primitives: 2, patch_vertices: 3, bindings: [{location: 0, values: [1, 2, 3, 4, 5, 6]}]";
    control.run_with(section, &[]).ok();
    assert_eq!(control.words("output-location-0.bin"), [2, 3, 5, 6]);
    assert_eq!(control.words("output-location-1.bin"), [3, 4]);
    let evaluation = compiled(
        "tese",
        "layout(triangles) in;
         layout(location = 1) patch in float scale; layout(location = 0) out float sum;
         void main() { sum = (gl_TessCoord.x + gl_TessCoord.y + gl_TessCoord.z) * scale; }",
    );
    evaluation
        .run_with("primitives: 2, vertices: 3, bindings: [{name: scale, values: [2, 8]}]", &[])
        .ok();
    assert_eq!(evaluation.floats("output-location-0.bin"), [2.0, 2.0, 2.0, 8.0, 8.0, 8.0]);
}

#[test]
#[ignore = "needs glslang"]
fn mesh_and_task_shaders_have_counts_and_a_payload() {
    let head = "#extension GL_EXT_mesh_shader : require
        struct Payload { float scale; uint ids[2]; }; taskPayloadSharedEXT Payload payload;";
    let body = "void main() { payload = Payload(0.5, uint[](7, gl_WorkGroupID.x)); EmitMeshTasksEXT(3, 2, 1); }";
    let task = compiled("task", &format!("{head} {body}"));
    task.run_with("dispatch: 2", &[]).ok().says("payload.ids");
    assert_eq!(task.words("output-payload-1.bin"), [7, 0, 7, 1]);
    assert_eq!(task.words("output-counts.bin"), [3, 2, 1].repeat(2));
    let body = "layout(points, max_vertices = 3, max_primitives = 2) out;
        layout(location = 0) out uint id[];
        void main() {
            SetMeshOutputsEXT(2, 1);
            id[0] = payload.ids[1]; id[1] = 4; gl_PrimitivePointIndicesEXT[0] = 1;
        }";
    let mesh = compiled("mesh", &format!("{head} {body}"));
    let ran = mesh.run_with("bindings: [{name: payload.ids, values: [5, 6]}]", &["--json"]).ok();
    assert_eq!(ran.json()["undefined"], serde_json::json!([]));
    assert_eq!(mesh.words("output-location-0.bin"), [6, 4, 0]);
    assert_eq!(mesh.words("output-PrimitivePointIndicesEXT.bin"), [1, 0]);
    assert_eq!(mesh.words("output-counts.bin"), [2, 1, 0]);
}

#[test]
#[ignore = "needs glslang"]
fn the_interpreter_is_the_default_where_there_is_no_vulkan() {
    let shader = Shader::compute("void main() { w[0] = w[5] * 3; }");
    let without_vulkan = |mut command: std::process::Command| {
        support::run(
            command.env("VK_ICD_FILENAMES", "absent.json").env("VK_DRIVER_FILES", "absent.json"),
        )
        .ok()
    };
    let report = without_vulkan(command![SPVSECT, "run", shader.module, "--json"]).json();
    assert_eq!(report["device"]["name"], "interpreter");
    assert_eq!(report["outputs"][0]["members"][0]["first"][0], "15");
    assert_eq!([&report["determined"]["written"], &report["determined"]["exact"]], [1, 1]);
    without_vulkan(command![SPVSECT, "doctor"]).says("no driver, and is the default");
}
