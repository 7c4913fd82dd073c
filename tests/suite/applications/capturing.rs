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
        let corners = floats(game.replay("v.spv", "", "llvmpipe", "output-Position.bin"));
        assert_eq!(corners, [-1., -1., 0., 1., 3., -1., 0., 1., -1., 3., 0., 1.]);
        // The indices start the triangle at its blue corner. Alpha is the same all over.
        let colours = floats(game.replay("f.spv", "", "llvmpipe", "location-0.raw"));
        let texel = [216., 204., 192.].map(|level: f32| level / 255.0 / 4.0);
        let expected = [texel[0], texel[1], texel[2] + 0.2];
        assert!(
            colours.iter().zip(expected).all(|(it, near)| (it - near).abs() < 0.01),
            "{:?}",
            &colours[..4]
        );
        assert!(pixels.iter().all(|pixel| pixel >> 24 == 255));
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
