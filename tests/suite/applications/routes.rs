//! However a shader is drawn or bound, `check` sees a driver's fault in it, and nothing without one.

use std::fs;

use serde_json::json;

use super::{FRAGMENT, Game, VERTEX, findings};
use crate::support::{run, variable};

/// The planted bug makes this 1.0 in place of 0.0.
const ZERO: &str = "floor(float(hundred) / 300.0)";

impl Game {
    /// Checks on a correct driver under validation, and then on the faulty one.
    #[track_caller]
    fn finds_floor(&self, application: &str, shaders: usize, stages: &[&str]) {
        let check = format!("check --json -o out -- sh -c './app {application} > printed'");
        let report = self.validated(&check).ok().json();
        let coverage = &report["coverage"];
        assert_eq!(
            json!([coverage["shaders"], coverage["checked"]]),
            json!([shaders, shaders]),
            "{application}"
        );
        let alone = self.validated(&format!("launch -- ./app {application}")).ok();
        assert_eq!(super::numbers(&alone).len(), 64, "{application}");
        assert_eq!(
            fs::read_to_string(self.0.path("printed")).unwrap(),
            alone.stdout,
            "{application}"
        );

        let driver = self.0.faulty_driver_around(&variable("VK_ICD_FILENAMES"));
        let report = run(self.command(&check).env("VK_ICD_FILENAMES", driver)).exits(1).json();
        let expected = Vec::from_iter(stages.iter().map(|stage| ["wrong-value", stage, "Floor"]));
        assert_eq!(findings(&report), json!(expected), "{application}: {report:#}");
    }

    /// A shader with none of the usual declarations but the push constant.
    fn bare_shader(&self, name: &str, stage: &str, code: &str) {
        let extension =
            if matches!(stage, "task" | "mesh") { "mesh_shader" } else { "nonuniform_qualifier" };
        let source = format!(
            "#version 460\n#extension GL_EXT_{extension} : enable
             layout(push_constant) uniform Pushed {{ uint hundred; }};\n{code}"
        );
        fs::rename(self.0.compile(stage, &source, &[]), self.0.path(name)).unwrap();
    }
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn every_way_to_draw_is_checked_with_recent_tools() {
    let game = Game::drawing();
    game.shader("f.spv", "frag", &FRAGMENT.replace("0.25", &format!("({ZERO} + 0.25)")));
    for route in [
        "indirect",
        "counted",
        "multi",
        "secondary",
        "suspended",
        "reused",
        "buffered",
        "compressed",
    ] {
        game.finds_floor(&format!("draw+{route} v.spv f.spv"), 2, &["fragment"]);
    }
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn every_way_to_reach_a_resource_is_checked_with_recent_tools() {
    let game = Game::empty();
    let far = "layout(buffer_reference) buffer Far { uint word; };
        layout(binding = 2) uniform Pointers { uint unused; Far far; };";
    game.kernel(far, "words[at] = uint(floor(float(far.word) / 3.0));");
    game.finds_floor("module+address c.spv", 1, &["compute"]);
    game.kernel("", "words[at] = uint(floor(textureLod(tiles, vec2(0.1), 0.0).g * 90.0 + 0.3));");
    for route in ["buffered", "compressed", "indirect", "reused"] {
        game.finds_floor(&format!("module+{route} c.spv"), 1, &["compute"]);
    }
    let bindless = "layout(local_size_x = 32) in;
        layout(binding = 0) buffer Words { uint words[]; };
        layout(binding = 3) uniform sampler2D all[];
        void main() {
          uint at = gl_GlobalInvocationID.x;
          words[at] = uint(floor(textureLod(all[nonuniformEXT(at % 2u * 7u)], vec2(0.1), 0.0).g * 90.0));
        }";
    game.bare_shader("c.spv", "comp", bindless);
    game.finds_floor("module+bindless c.spv", 1, &["compute"]);
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn every_stage_before_the_fragment_is_checked_with_recent_tools() {
    let game = Game::drawing();
    game.shader("v.spv", "vert", &VERTEX.replace("corner, 0", &format!("corner, {ZERO} * 0.5")));
    let passing = |name, stage, code: &str| {
        let ports = "layout(location = 0) in vec4 given[];";
        game.bare_shader(name, stage, &format!("{ports} {}", code.replace("ZERO", ZERO)));
    };
    passing(
        "tc.spv",
        "tesc",
        "layout(vertices = 3) out; layout(location = 0) out vec4 tint[];
         void main() {
           gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
           tint[gl_InvocationID] = given[gl_InvocationID] + ZERO;
           gl_TessLevelOuter[gl_InvocationID] = 2.0; gl_TessLevelInner[0] = 2.0;
         }",
    );
    passing(
        "te.spv",
        "tese",
        "layout(triangles) in; layout(location = 0) out vec4 tint;
         void main() {
           gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
           tint = given[0] + ZERO;
         }",
    );
    passing(
        "g.spv",
        "geom",
        "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out; layout(location = 0) out vec4 tint;
         void main() {
           for (int at = 0; at < 3; at++) { gl_Position = gl_in[at].gl_Position; tint = given[at] + ZERO; EmitVertex(); }
         }",
    );
    let stages = ["vertex", "tessellation-control", "tessellation-evaluation", "geometry"];
    game.finds_floor("draw v.spv tc.spv te.spv g.spv f.spv", 5, &stages);

    let payload = "layout(local_size_x = 1) in; taskPayloadSharedEXT float shade;";
    game.bare_shader(
        "t.spv",
        "task",
        &format!("{payload} void main() {{ shade = {ZERO}; EmitMeshTasksEXT(1, 1, 1); }}"),
    );
    let mesh = format!(
        "{payload} layout(triangles, max_vertices = 3, max_primitives = 1) out;
         layout(location = 0) out vec4 tint[];
         void main() {{
           SetMeshOutputsEXT(3, 1);
           for (int at = 0; at < 3; at++) {{
             gl_MeshVerticesEXT[at].gl_Position = vec4(at % 2 * 4 - 1, at / 2 * 4 - 1, 0, 1);
             tint[at] = vec4(shade + {ZERO});
           }}
           gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
         }}"
    );
    game.bare_shader("m.spv", "mesh", &mesh);
    game.finds_floor("draw+mesh t.spv m.spv f.spv", 3, &["task", "mesh"]);
}

#[test]
#[ignore = "needs glslang and SwiftShader"]
fn a_vertex_shader_is_replayed_on_swiftshader_which_has_no_geometry_shaders() {
    let game = Game::drawing();
    game.shader("v.spv", "vert", &VERTEX.replace("corner, 0", &format!("corner, {ZERO} * 0.5")));
    let driver = game.0.faulty_driver_around(&variable("SWIFTSHADER_ICD"));
    let mut check = game.command("check --json -o out -- ./app draw v.spv f.spv");
    let report = run(check.env("VK_ICD_FILENAMES", driver)).exits(1).json();
    assert_eq!(findings(&report), json!([["wrong-value", "vertex", "Floor"]]), "{report:#}");
    assert_eq!(report["findings"][0]["decided"], true);
}
