//! `--capture`, and the hunt that carries on without the application.

use std::fs;

use serde_json::json;

use super::{Game, numbers, words};
use crate::support::run;

impl Game {
    /// Captures with the validation layer below ours, and returns what the application printed.
    fn capture(&self, flags: &str, application: &str) -> Vec<u32> {
        let mut command =
            self.command(&format!("launch --dump dump {flags} -- ./app {application}"));
        // Debian's validation layer objects to a linked pipeline, with or without ours.
        if !application.starts_with("library") {
            command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        }
        let ran = run(&mut command).ok();
        assert!(!ran.stderr.contains("warning"), "{ran:?}");
        numbers(&ran)
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_dispatch_replays_to_what_the_application_got() {
    let game = Game::computing();
    game.compute(
        "tile.spv",
        "value + uint(textureLod(tiles, vec2(1.3), float(value & 1u)).g * 255.0 + 0.5)",
    );
    for route in ["module", "chained"] {
        let flags = format!(
            "--capture {} --capture {} --uses 2",
            game.hash("add.spv"),
            game.hash("tile.spv")
        );
        let printed = game.capture(&flags, &format!("{route} add.spv triple.spv add.spv tile.spv"));
        let summed = |at| (at + 1107) * 3 + 1107;
        // The last texel of the first level, or the only one of the second.
        assert_eq!(printed, words(|at| summed(at) + [156, 204][summed(at) as usize % 2]));
        for device in ["llvmpipe", "interpreter"] {
            let replay =
                |shader, capture| game.replay(shader, capture, device, "set-0-binding-0.bin");
            assert_eq!(replay("add.spv", ""), words(|at| at + 1107));
            assert_eq!(replay("add.spv", ".2"), words(summed));
            assert_eq!(replay("tile.spv", ""), printed);
        }
        assert!(!game.0.path(&format!("dump/{}.yaml", game.hash("triple.spv"))).exists());
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_draw_replays_its_vertex_and_fragment_shaders() {
    let game = Game::drawing();
    for route in ["draw", "library"] {
        let pixels = game.capture("--capture all", &format!("{route} v.spv f.spv"));
        let floats = |words: Vec<u32>| Vec::from_iter(words.into_iter().map(f32::from_bits));
        for device in ["llvmpipe", "interpreter"] {
            let outgoing = |shader| floats(game.replay(shader, "", device, "set-0-binding-1.bin"));
            let corners = outgoing("v.spv");
            for corner in [[-1., -1., 0., 1.], [3., -1., 0., 1.], [-1., 3., 0., 1.]] {
                assert!(corners.windows(4).any(|own| own == corner), "{corners:?}");
            }
            // Each logged fragment gives the colour of a pixel, before that is rounded to bytes.
            let colours = outgoing("f.spv");
            assert!(colours.len() >= 4 * 32);
            for &[red, green, blue, _] in colours.as_chunks().0 {
                let is_near = |pixel: &u32| {
                    let levels = pixel.to_le_bytes().map(|level| f32::from(level) / 255.0);
                    levels
                        .iter()
                        .zip([blue, green, red])
                        .all(|(own, it)| (own - it.min(1.0)).abs() < 0.003)
                };
                assert!(pixels.iter().any(is_near), "{:?}", [red, green, blue]);
            }
        }
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_shader_that_never_runs_is_said_not_to_be_captured() {
    let game = Game::computing();
    let line = format!(
        "launch --dump dump --capture {} -- ./app module -clear.spv",
        game.hash("clear.spv")
    );
    game.spvsect(&line).ok().says("was never dispatched or drawn");
    game.spvsect("launch --capture xyz -- ./app").exits(2).says("hexadecimal");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_hunt_finishes_on_captured_inputs_and_its_finding_needs_no_application() {
    let game = Game::computing();
    // No made-up input reaches the fault.
    game.compute("rare.spv", "value + hundred == 1000u * 3u + 421u ? value >> 3u : value");
    game.plant("OpShiftRightLogical", "OpShiftLeftLogical");
    let hunt = "bisect --json --options fault.yaml --allow-commands -o out";
    let report =
        game.spvsect(&format!("{hunt} -- ./app module add.spv triple.spv rare.spv")).ok().json();
    let first = &report["instructions"][0];
    assert_eq!(
        json!([first["opcode"], first["function"], first["expected"], first["got"]]),
        json!(["OpShiftRightLogical", "change", "415", "26568"]),
        "{report:#}"
    );
    assert!(report["starts"].as_u64().unwrap() <= 7, "{report:#}");
    fs::remove_file(game.0.path("app")).unwrap();
    game.spvsect("recheck out --allow-commands").exits(1);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn uses_are_counted_as_they_are_submitted_from_a_frame_on() {
    let game = Game::empty();
    game.kernel("", "words[at] = thousand;");
    game.capture("--capture all --frame 3 --uses 2", "module+reused c.spv");
    let first_word =
        |capture| game.replay("c.spv", capture, "interpreter", "set-0-binding-0.bin")[0];
    assert_eq!([first_word(""), first_word(".2")], [600, 400]);
    let late =
        format!("launch --capture {} --frame 7 -- ./app module+reused c.spv", game.hash("c.spv"));
    game.spvsect(&late).ok().says("was never dispatched or drawn from frame 7 on");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_hunt_in_a_dump_uses_the_captures_of_dispatches_and_of_draws() {
    let game = Game::drawing();
    // No made-up input reaches either fault.
    game.compute("rare.spv", "value + thousand == 1041u && hundred == 100u ? value >> 3u : value");
    let rare = "float(thousand * hundred == 100000u ? thousand >> 3u : 0u)";
    game.shader(
        "f.spv",
        "frag",
        &format!("layout(location = 0) out vec4 pixel; void main() {{ pixel = vec4({rare}); }}"),
    );
    game.plant("OpShiftRightLogical", "OpShiftLeftLogical");
    for (application, expected) in [("module rare.spv", "5"), ("draw v.spv f.spv", "125")] {
        game.capture("--capture all", application);
        let ran = game.spvsect(
            "bisect dump --json --no-reduce --fresh --options fault.yaml --allow-commands",
        );
        let report = ran.ok().says("it fails on the inputs in dump/").json();
        let first = &report["instructions"][0];
        assert_eq!(
            json!([first["opcode"], first["expected"]]),
            json!(["OpShiftRightLogical", expected]),
            "{report:#}"
        );
        fs::remove_dir_all(game.0.path("dump")).unwrap();
    }
}
