//! `spvsect launch`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::{Game, numbers, words};
use crate::support::{files_in, run};

/// The validation layer, below ours, prints to standard output, which must hold only numbers.
fn stubs_one_shader(route: &str, validates: bool) {
    let game = Game::computing();
    let rule = format!("rules: [{{hash: '{}', steps: [{{nop: main}}]}}]", game.hash("triple.spv"));
    game.0.write("steps.yaml", rule);
    let launch = |flags| {
        let mut command =
            game.command(&format!("launch {flags} -- ./app {route} add.spv triple.spv -clear.spv"));
        command.envs(validates.then_some(("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")));
        run(&mut command).ok()
    };
    assert_eq!(numbers(&launch("--dump dump")), words(|at| (at + 1107) * 3));
    let stubbed = launch("--options steps.yaml").says("3 shaders created, 2 used, 1 changed");
    assert_eq!(numbers(&stubbed), words(|at| at + 1107));
    let name = |shader| format!("{}.spv", game.hash(shader));
    let read = |path: &str| fs::read(game.0.path(path)).unwrap();
    assert_eq!(files_in(&game.0.path("dump"), "spv").len(), 3);
    assert_eq!(read(&format!("dump/{}", name("clear.spv"))), read("clear.spv"));
    assert_eq!(
        read("dump/used.txt"),
        format!("{}\n{}\n", name("add.spv"), name("triple.spv")).as_bytes()
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn steps_reach_modules_and_chained_code_and_an_identifier_is_no_way_round() {
    for route in ["module", "chained", "identifier"] {
        stubs_one_shader(route, true);
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn steps_reach_shader_objects_and_a_binary_is_no_way_round_with_recent_tools() {
    stubs_one_shader("object", false);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn steps_reach_pipeline_libraries() {
    let game = Game::drawing();
    game.0.write("steps.yaml", "steps: [{nop: shade}]");
    let plain = numbers(&game.spvsect("launch -- ./app draw v.spv f.spv").ok());
    assert_eq!(numbers(&game.spvsect("launch -- ./app library v.spv f.spv").ok()), plain);
    let stubbed = game.spvsect("launch --options steps.yaml -- ./app library v.spv f.spv").ok();
    assert_eq!(numbers(&stubbed.says("2 shaders created, 2 used, 1 changed")), [0; 64]);
    assert!(!plain.contains(&0));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn constants_are_frozen_at_the_pipeline_s_values() {
    let ran =
        Game::computing().spvsect("launch --opt='--freeze-spec-const -O' -- ./app module add.spv");
    assert_eq!(numbers(&ran.ok().says("1 changed")), words(|at| at + 1107));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_step_that_fails_or_breaks_a_shader_leaves_it_as_it_was() {
    let game = Game::computing();
    game.plant("OpIMul", "OpFMul");
    game.0.write("crash.yaml", "steps: [{command: 'kill -SEGV $$ # {input} {output}'}]");
    for options in ["fault.yaml", "crash.yaml"] {
        let line = format!("launch --options {options} -- ./app module triple.spv");
        game.spvsect(&line).exits(2).says("--allow-commands");
        let ran = game.spvsect(&line.replace(" -- ", " --allow-commands -- ")).ok();
        let warning = format!("shader {} stays as it was", game.hash("triple.spv"));
        assert_eq!(numbers(&ran.says(&warning)), words(|at| at * 3));
    }
}

#[test]
fn status_and_output_pass_through_and_the_folder_is_private_and_goes() {
    let game = Game(crate::support::Workspace::new());
    let script = "stat -c %a $SPVSECT_LAYER_FOLDER; echo $SPVSECT_LAYER_FOLDER; exit 7";
    let ran = game.spvsect(&format!("launch -- sh -c '{script}'")).exits(7);
    let ran = ran.says("Check first that it runs without spvsect. It exited with status 7");
    let (mode, folder) = ran.stdout.trim().split_once('\n').unwrap();
    assert!(mode == "700" && !fs::exists(folder).unwrap(), "{ran:?}");
    game.spvsect("launch -- sh -c 'kill -SEGV $$'").exits(139).says("SIGSEGV");
    game.spvsect("launch -- ./absent").exits(2).says("cannot run ./absent");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_layer_loads_whatever_the_environment() {
    let game = Game::computing();
    let deep = game.0.path(&"long name ".repeat(15));
    fs::create_dir(&deep).unwrap();
    fs::set_permissions(&deep, fs::Permissions::from_mode(0o777)).unwrap();
    let mut command = game.command("launch -- ./app module add.spv");
    command
        .env("TMPDIR", deep)
        .env("VK_LAYER_PATH", "/absent")
        .env("VK_LOADER_LAYERS_DISABLE", "~all~");
    run(&mut command).ok().says("1 shader created, 1 used");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_application_outlives_spvsect() {
    let game = Game::computing();
    let mut command = game.command("launch -- ./app forever add.spv");
    let mut spvsect =
        command.env("TMPDIR", game.0.path("")).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(spvsect.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "1107");
    spvsect.kill().unwrap();
    spvsect.wait().unwrap();
    // More than the pipe can have held. Closing it then ends the application.
    assert_eq!(lines.nth(64 * 200 - 1).unwrap(), (201 * 1107).to_string());
}

#[test]
#[cfg(target_os = "linux")]
fn the_application_gets_the_huge_pages_that_spvsect_does_without() {
    let script = "grep THP_enabled /proc/self/status";
    let alone = run(&mut crate::command!["sh", "-c", script]).stdout;
    let launch = |script| {
        run(&mut crate::command![crate::support::SPVSECT, "launch", "--", "sh", "-c", script]).ok()
    };
    assert!(alone.contains("THP_enabled"));
    assert_eq!(launch(script).stdout, alone);
    // On a busy machine, the thread that watches signals may start late and take one.
    let own = || launch("grep AnonHugePages /proc/$PPID/smaps_rollup").stdout;
    assert!((0..20).any(|_| own().ends_with(" 0 kB\n")), "{}", own());
}
