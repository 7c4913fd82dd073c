//! Hunts for the workaround that cures an application.

use serde_json::{Value, json};

use super::{FRAGMENT, Game, numbers, words};
use crate::support::run;

impl Game {
    /// `script` fails until it is cured. Gives the report, once the saved cure has been seen to work.
    fn cure(&self, script: &str, mock: &[(&str, &str)]) -> Value {
        self.0.script("test", script);
        let spvsect =
            |words: &str| run(self.command(words).envs(self.0.mock_device()).envs(mock.to_vec()));
        let report =
            spvsect("bisect --watch status --json --no-reduce -o out -- ./test").ok().json();
        assert!(report["starts"].as_u64().unwrap() <= 30, "{report:#}");
        let file =
            report["workarounds"][0]["file"].as_str().unwrap_or_else(|| panic!("{report:#}"));
        spvsect(&format!("launch --options out/{file} -- ./test")).ok();
        assert!(report["tools"]["the application's device"].is_string(), "{report:#}");
        report
    }

    fn expect(&self, word: impl Fn(u32) -> u32) {
        self.0.write(
            "expected",
            String::from_iter(words(word).iter().map(|word| format!("{word}\n"))),
        );
    }

    /// The index is on line 11.
    fn with_overrun() -> Self {
        let game = Self::computing();
        let code = "layout(local_size_x = 32) in; const uint STEPS[9] = uint[](1u, 9u, 3u, 8u, 5u, 7u, 2u, 6u, 4u);
             uint stepOf(uint at) {
               return STEPS[at];
             }
             void main() { uint at = gl_GlobalInvocationID.x; words[at] = stepOf(at * 9u); }";
        let module = game.0.compile("comp", &format!("{}{code}", super::RESOURCES), &["-g"]);
        std::fs::rename(module, game.0.path("c.spv")).unwrap();
        game.expect(|at| if at == 0 { 3 } else { 12 });
        game
    }
}

const THREE_SHADERS: &str = "./app module add.spv c.spv triple.spv | cmp - expected";

fn brief(cure: &Value) -> Value {
    json!([cure["step"], cure["function"], cure["line"], cure["fault"].is_string()])
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and SwiftShader"]
fn on_swiftshader_a_cure_has_its_line_and_blames_the_shader_only_where_the_interpreter_agrees() {
    let game = Game::with_overrun();
    // Lavapipe happens to clamp this index by itself.
    let swiftshader = crate::support::variable("SWIFTSHADER_ICD");
    let driver = ("VK_ICD_FILENAMES", swiftshader.as_str());
    let report = game.cure(THREE_SHADERS, &[driver]);
    assert_eq!(
        brief(&report["workarounds"][0]),
        json!(["clamp-indices", "stepOf", 11, true]),
        "{report:#}"
    );
    assert_eq!(report["workarounds"][0]["shader"], game.hash("c.spv"));

    // Without device addresses nothing is logged, and a dispatch with a base is not copied.
    let script = THREE_SHADERS.replace("module", "module+base+shifted");
    let game = Game::with_overrun();
    game.expect(|at| if at < 32 { at } else { 12 });
    let report = game.cure(&script, &[driver, ("MOCK_LACKS", "addresses")]);
    assert_eq!(
        brief(&report["workarounds"][0]),
        json!(["clamp-indices", "stepOf", 11, false]),
        "{report:#}"
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_missing_barrier_between_two_commands_is_cured_by_serialising() {
    let game = Game::computing();
    game.expect(|at| (at + 1107) * 3);
    let report =
        game.cure("./app hasty add.spv triple.spv | cmp - expected", &[("MOCK_NEEDS", "barrier")]);
    let cure = &report["workarounds"][0];
    assert_eq!(
        json!([report["outcome"], cure["step"]]),
        json!(["found", "driver: {serialize: true}"])
    );
    assert_eq!(cure["shaders"].as_array().unwrap().len(), 1);
    let mut recheck = game.command("recheck out --allow-commands");
    run(recheck.envs(game.0.mock_device())).ok();
    run(recheck.env("MOCK_NEEDS", "barrier")).exits(1);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn two_shaders_that_must_agree_on_a_position_are_both_made_invariant() {
    let game = Game::empty();
    game.shader("f.spv", "frag", FRAGMENT);
    for (name, far) in [("depth.spv", "1e9"), ("colour.spv", "2e9")] {
        let code = format!(
            "layout(location = 0) in vec2 corner; layout(location = 1) in vec4 colour;
             layout(location = 0) out vec4 tint;
             void main() {{
               vec2 world = corner + {far} * float(hundred - 99u);
               gl_Position = vec4(world - {far} * float(thousand - 999u), 0, 1);
               tint = colour;
             }}"
        );
        game.shader(name, "vert", &code);
    }
    let script = "./app draw depth.spv f.spv > first && ./app draw colour.spv f.spv | cmp - first";
    let report = game.cure(script, &[("MOCK_FOLDS", "1")]);
    let cure = &report["workarounds"][0];
    assert_eq!(
        json!([cure["step"], cure["function"]]),
        json!(["invariant-position", "main"]),
        "{report:#}"
    );
    assert_eq!(cure["shaders"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn with_recent_tools_the_driver_s_optimiser_and_its_subgroup_size_are_tried() {
    for (needs, route, setting) in
        [("plain", "module", "optimization: false"), ("4", "module+lanes", "subgroup-size: 4")]
    {
        let game = Game::computing();
        game.expect(|at| at * 3);
        let script = format!("./app {route} triple.spv | cmp - expected");
        let report = game.cure(&script, &[("MOCK_NEEDS", needs), ("MOCK_SIZES", "4,8")]);
        assert_eq!(
            report["workarounds"][0]["step"],
            format!("driver: {{{setting}}}"),
            "{report:#}"
        );
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn with_recent_tools_the_driver_s_settings_pass_validation_on_every_route() {
    let game = Game::computing();
    game.shader("v.spv", "vert", super::VERTEX);
    game.shader("f.spv", "frag", FRAGMENT);
    game.0.write("all.yaml", "driver: {subgroup-size: 8, optimization: false, serialize: true}");
    let launch = |route: &str| {
        numbers(&game.validated(&format!("launch --options all.yaml -- ./app {route}")).ok())
    };
    for route in ["module+hasty", "chained", "object", "module+lanes", "module+indirect"] {
        assert_eq!(
            launch(&format!("{route} add.spv triple.spv")),
            words(|at| (at + 1107) * 3),
            "{route}"
        );
    }
    for route in ["draw", "library", "draw+pass", "draw+secondary", "draw+suspended"] {
        let plain = numbers(&game.spvsect(&format!("launch -- ./app {route} v.spv f.spv")).ok());
        assert_eq!(launch(&format!("{route} v.spv f.spv")), plain, "{route}");
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_driver_s_known_switches_are_tried_unasked() {
    let game = Game::computing();
    game.0.script("test", "./app module add.spv > /dev/null; test \"$GALLIVM_PERF\" = nopt");
    let report = game.spvsect("bisect --watch status --json -o out -- ./test").ok().json();
    assert_eq!(
        json!([report["switches"], report["workarounds"]]),
        json!([["nopt"], []]),
        "{report:#}"
    );
}
