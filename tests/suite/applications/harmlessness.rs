//! A check leaves the application as it was, whatever the device lacks and whatever becomes of spvsect.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{Game, findings, numbers};
use crate::support::{Ran, run};

impl Game {
    fn check_on_mock(&self, (variable, value): (&str, &str), application: &str) -> Ran {
        let mut command = self.command(&format!("check --json -o out -- ./app {application}"));
        run(command.envs(self.0.mock_device()).env(variable, value))
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_device_that_lacks_what_the_log_needs_is_checked_as_far_as_it_can_be() {
    let game = Game::drawing();
    let report = game.check_on_mock(("MOCK_LACKS", "stores"), "draw v.spv f.spv").ok().json();
    let reason = "the device lacks vertexPipelineStoresAndAtomics";
    assert_eq!(
        report["coverage"]["unchecked"],
        json!([{"shader": game.hash("v.spv"), "reason": reason}])
    );

    let no_addresses = ("MOCK_LACKS", "addresses");
    game.check_on_mock(no_addresses, "draw v.spv f.spv")
        .exits(3)
        .says("no buffer device addresses");
    // A dispatch still has its copies.
    game.kernel("", "words[at] = floatBitsToUint(1.0 / float(at));");
    let report = game.check_on_mock(no_addresses, "module c.spv").exits(1).json();
    assert_eq!(findings(&report), json!([["not-finite", "compute", "OpFDiv"]]), "{report:#}");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn with_two_queues_every_use_is_checked_and_no_image_changes_its_layout() {
    let game = Game::empty();
    game.kernel("", "words[at] = thousand + uint(textureLod(tiles, vec2(0.1), 0.0).g * 90.0);");
    let report = game.check_on_mock(("MOCK_QUEUES", "1"), "module+reused+queues c.spv").ok().json();
    let coverage = &report["coverage"];
    assert_eq!(json!([coverage["checked_uses"], coverage["copied_dispatches"]]), json!([6, 0]));
    let report = game.check("", "module+reused c.spv").ok().json();
    assert_ne!(report["coverage"]["copied_dispatches"], 0);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_application_goes_on_rightly_when_spvsect_is_killed() {
    let game = Game::computing();
    // The application's first round is checked, and it has run hundreds more before head has enough.
    let script = "./app forever add.spv | { read -r first; kill -9 $PPID; head -n 64000 | tail -n 1 > last; }; touch ended";
    game.spvsect(&format!("check -o out -- sh -c '{script}'"));
    let started = Instant::now();
    while !game.0.path("ended").exists() && started.elapsed() < Duration::from_secs(120) {
        std::thread::sleep(Duration::from_millis(50));
    }
    assert_eq!(fs::read_to_string(game.0.path("last")).unwrap(), format!("{}\n", 1001 * 1107));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn an_interrupted_check_still_gives_its_summary() {
    let game = Game::computing();
    let script = "./app forever add.spv | { head -n 6400 > /dev/null; kill -TERM $PPID; }; sleep 5";
    let report = game.spvsect(&format!("check --json -o out -- sh -c '{script}'")).json();
    assert_eq!(
        json!([report["coverage"]["shaders"], report["notes"]]),
        json!([1, ["the check was interrupted"]])
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_application_s_output_passes_through_unless_json_is_wanted() {
    let game = Game::computing();
    let expected = numbers(&game.spvsect("launch -- ./app module add.spv").ok());
    let lines = String::from_iter(expected.iter().map(|word| format!("{word}\n")));
    assert!(game.spvsect("check -- ./app module add.spv").ok().stdout.starts_with(&lines));
    assert!(game.check("", "module add.spv").ok().stderr.starts_with(&lines));
}
