//! `spvsect bisect -- APP`.

use serde_json::{Value, json};

use super::Game;
use crate::support::run;

const FAULTY: &str = "bisect --json --options fault.yaml --allow-commands";
const APP: &str = "./app module add.spv triple.spv -clear.spv";

#[track_caller]
fn assert_blames(game: &Game, report: &Value, shader: &str, function: &str) {
    let expected = json!(["found", [format!("{}.spv", game.hash(shader))], function]);
    let found = json!([report["outcome"], report["modules"], report["culprits"][0]]);
    assert_eq!(found, expected, "{report:#}");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_output_a_file_or_the_status_leads_to_the_shader() {
    let game = Game::computing();
    game.plant("OpIMul", "OpISub");
    for watching in [
        format!("-- {APP}"),
        format!("--watch file:result -- sh -c '{APP} > result; date +%N'"),
        format!("--watch status -- sh -c '{APP} | grep -qx 3321'"),
    ] {
        let report = game.spvsect(&format!("{FAULTY} --fresh -o out {watching}")).ok().json();
        assert_blames(&game, &report, "triple.spv", "change");
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_presented_frame_is_compared_with_a_tolerance_with_recent_tools() {
    let (game, watching) = (Game::drawing(), "--watch frame:3 -- ./app present v.spv f.spv");
    game.plant("OpFAdd", "OpFSub");
    assert_blames(
        &game,
        &game.spvsect(&format!("{FAULTY} {watching}")).ok().json(),
        "f.spv",
        "shade",
    );
    game.plant("0.25$", "0.255");
    game.spvsect(&format!("{FAULTY} {watching}")).exits(1);
    game.spvsect("bisect --opt=-O --watch frame:3 -- ./app draw v.spv f.spv")
        .exits(2)
        .says("never presented frame 3");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn with_no_pipeline_a_stub_cures_a_crash_or_no_shader_is_to_blame() {
    let game = Game::computing();
    let crashing = |condition| {
        let app = "./app module add.spv triple.spv";
        game.spvsect(&format!(
            "bisect --json -o out -- sh -c '{app} | {condition} && kill -SEGV $$; true'"
        ))
    };
    let report = crashing("awk \"END { exit \\$1 < 1000 }\"").ok().json();
    assert_blames(&game, &report, "add.spv", "main");
    assert_eq!(report["symptom"], "crash");
    assert_eq!(
        crashing("cat").exits(3).says("even with every shader stubbed").json()["modules"],
        json!([])
    );
    game.spvsect(&format!("bisect -- {APP}")).exits(1).says("no shader is to blame");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_person_is_asked_after_each_start() {
    let game = Game::computing();
    game.plant("OpIMul", "OpISub");
    game.0.write("answers", "good\n");
    let mut command = game.command(&format!("{FAULTY} --manual -- {APP}"));
    let report =
        run(command.stdin(std::fs::File::open(game.0.path("answers")).unwrap())).exits(1).json();
    assert_eq!(report["starts"], 2);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn nothing_is_blamed_without_grounds() {
    let game = Game::computing();
    let hunt = |rest: &str| game.spvsect(&format!("bisect --opt='--freeze-spec-const -O' {rest}"));
    hunt(&format!("-- {APP}")).exits(1).says("created 3 shaders, and used 2");
    hunt(&format!("-- sh -c '{APP}; date +%N'")).exits(3).says("does not repeat itself");
    hunt(&format!("-- sh -c '{APP} > /dev/null'")).exits(3).says("prints nothing");
    hunt(&format!("--watch file:add.spv -- {APP}")).exits(2).says("did not write");
    hunt(&format!("-- env -u SPVSECT_LAYER_FOLDER {APP}")).exits(2).says("never reported");
    let once = format!("test -e ran && unset SPVSECT_LAYER_FOLDER; touch ran; {APP}");
    hunt(&format!("-- sh -c '{once}'")).exits(2).says("never reported");
    hunt("-- sh -c 'echo no config >&2; exit 5'")
        .exits(2)
        .says("runs without spvsect. It exited with status 5")
        .says("no config");
    hunt("-- ./absent").exits(2).says("could not be started");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn dropping_the_only_pass_is_offered_when_the_application_judges_every_probe() {
    let game = Game::computing();
    game.compute("scale.spv", "value * 77777u");
    game.plant("77777$", "77779");
    // The four uses that are captured multiply zero, so only the application shows the bug.
    let app = format!("./app module clear.spv {}add.spv scale.spv", "scale.spv ".repeat(4));
    let ran = game.spvsect(&format!("{FAULTY} -o out -- {app}")).ok();
    let report = ran.says("went on through the application").json();
    assert_blames(&game, &report, "scale.spv", "change");
    assert_eq!(report["workaround"]["description"], "drop pass 1, command", "{report:#}");
}
