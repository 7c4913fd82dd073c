//! Making, running and rearranging steps.

use std::fs;
use std::time::Duration;

use ratatui::style::{Color, Modifier};

use super::{User, blur, in_repository, replay};
use crate::tui::app::TerminalRequest;

#[test]
fn a_first_session_replays_to_the_same_bytes() {
    let mut user = User::open(&blur(), None);
    user.resize(80, 24).sees("Functions 6").sees("main frag 124").sees("0 input ?");
    user.press("/noi\n1n").sees("NOP •noise").sees("1/1 nop noise").sees("@@ noise +1");
    assert_eq!(user.cell("NOP").modifier, Modifier::REVERSED);
    assert_eq!(user.cell("- %cell").fg, Color::Red);

    user.press("/tap\ni").sees("2 inline tap → main").sees("INLINE tap - 32 2");
    user.press("i").sees("3/3 inline tap → main").sees("INLINE tap - 32 1");
    assert_eq!(user.cell("+ OpSelectionMerge").fg, Color::Green);
    assert_eq!(user.cell("NOP").fg, Color::Red);
    let (_, row) = user.find("+ OpSelectionMerge");
    assert!(user.lines()[usize::from(row)].trim_end_matches(['│', '┃']).ends_with(" tap"));

    user.press("u").sees("Steps 2").press("U").sees("Steps 3").press("u").sees("[modified]");
    user.press("q").sees("Quit?").press("n").press("w").sees("saved").misses("[modified]");
    let written = user.write_module("out.spv");
    assert_eq!(user.press("q").app.terminal_request, Some(TerminalRequest::Quit));
    assert_ne!(written, fs::read(blur()).unwrap());
    assert_eq!(replay(&user.path("steps.yaml"), &blur()), written);
}

#[test]
fn keys_typed_ahead_act_in_order() {
    let keys = "/hash\niiI/tap\n1nuiw";
    let (mut slow, mut fast) = (User::open(&blur(), None), User::open(&blur(), None));
    slow.press(keys).sees("Steps 4");
    fast.type_ahead(keys).type_ahead("q").settle();
    assert_eq!(fast.app.terminal_request, Some(TerminalRequest::Quit));
    let saved = |user: &User| fs::read_to_string(user.path("steps.yaml")).unwrap();
    assert_eq!(saved(&slow), saved(&fast));
}

#[test]
fn pending_steps_run_one_site_at_a_time() {
    let example = fs::read_to_string(in_repository("options/blur.yaml")).unwrap();
    let mut user = User::open(&blur(), Some(&example));
    user.sees("1 nop noise pending").press("ss").sees("2/5 inline tap → main");
    user.sees("INLINE tap - 32 2").press("sss").sees("5/5 remove-dead-functions");
    user.sees("Functions 4").press("s").sees("no step is pending");
    assert_eq!(user.press("q").app.terminal_request, Some(TerminalRequest::Quit));
}

#[test]
fn later_steps_are_recomputed() {
    let mut user = User::open(&blur(), Some("steps: [{nop: noise}, remove-dead-functions]"));
    user.press("S").sees("Functions 5").press("2k ").sees("- nop noise off");
    user.sees("remove-dead-functions same").press(" J").sees("1 remove-dead-functions same");
    user.sees("2 nop noise").press("H").sees("1 hidden").misses("remove-dead-functions");
    user.press("Hx").sees("Steps 1").press("uuuu").sees("1 nop noise").misses("[modified]");
}

#[test]
fn a_call_is_never_retargeted_in_silence() {
    let mut user = User::open(&blur(), None);
    user.press("/noise\nii/hash\niiiii").sees("Steps 7").press("2gjJ");
    user.sees("may now mean another call");

    let mut user = User::open(&blur(), None);
    user.press("/tap\ni/main\n1n2K").misses("may now mean").press("j");
    user.sees("failed").sees("is gone");
}

#[test]
fn an_export_can_be_kept_before_or_after_the_pass() {
    let mut user = User::open(&in_repository("options/library.spv"), None);
    user.resize(160, 40).press("/cube\nm").sees("KEEP cube - export");
    user.press("pfinal\n").sees("finalize-linkage, keep cube").sees("square - internal");
    user.press("/square\nm").sees("keep cube, square").sees("KEEP square - export");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_command_runs_only_once_it_is_allowed() {
    let scratch = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| scratch.path().join(name));
    let step = |path: &std::path::Path| format!("  - command: touch {}; cat\n", path.display());
    let mut user = User::open(&blur(), Some(&format!("steps:\n{}{}", step(&first), step(&second))));
    user.press("S").sees("Run this command?").sees("touch").press("\nn").sees("allow?");
    user.type_ahead(&format!("W{}\n", user.path("out.spv").display())).settle();
    user.sees("has not been allowed").press("\x1b");
    assert!(!first.exists());
    user.press("2k\ny").sees("same").sees("allow?");
    assert!(first.exists() && !second.exists());
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_broken_tool_is_shown_as_just_that() {
    for (line, verdict, message) in [
        ("echo boom >&2; kill -SEGV $$ #", "crashed", "boom"),
        ("sleep 60 #", "hung", "no result after"),
        ("echo nonsense #", "unreadable", "wrote an unreadable module"),
    ] {
        let options = format!("steps: [{{command: '{line}'}}, inline-all]");
        let mut user = User::launch(&blur(), Some(&options), |launch| {
            launch.settings.allow_commands = true;
            launch.settings.timeout = Duration::from_secs(if verdict == "hung" { 1 } else { 60 });
        });
        user.press("S").sees("not reached").press("2k").sees(verdict).sees(message);
        user.press(" j").sees("1/1 inline-all").sees("@@ main");
    }
}

#[test]
fn the_screen_lives_on_while_a_tool_hangs() {
    let mut user = User::launch(&blur(), Some("steps: [{command: 'sleep 20 #'}]"), |launch| {
        launch.settings.allow_commands = true;
    });
    user.type_ahead("s").draw();
    user.sees("working…").type_ahead(" /tap\n1n").settle().sees("@@ tap");
}

#[test]
#[ignore = "needs spirv-opt"]
fn an_optimiser_is_walked_and_edited() {
    let mut user = User::launch(&blur(), None, |launch| launch.opt = vec!["-O".into()]);
    let passes = user.app.screens.shader.as_ref().unwrap().steps.history.slots().len();
    assert!(passes > 40);
    for number in 1..=passes {
        user.press(if number % 2 == 0 { "j" } else { "s" }).sees(&format!(" {number}/{passes} "));
    }
    user.misses("[modified]").press("gjjj/tap\ni").sees("4│inline tap → main");
    user.press("/glow\n1n").sees("before the pipeline").sees("1 nop glow");
    user.press("p--preserve-bindings --ccp\nw");
    let written = user.write_module("out.spv");
    assert_eq!(replay(&user.path("steps.yaml"), &blur()), written);
}
