//! Bisecting.

use std::path::Path;

use super::{User, blur, in_repository};
use crate::ir::summarize;
use crate::judge::{JudgeChoice, JudgeOptions};
use crate::session::source;
use crate::tui::keys::Scope;

fn judge(name: &str, command: &str) -> JudgeChoice {
    JudgeChoice::named(name, JudgeOptions { command: command.into(), ..Default::default() })
        .unwrap()
}

/// The user's bug: it shows for as long as `hash` has its body.
fn shows_bug(candidate: &Path) -> bool {
    let functions = summarize(&source::open(candidate, &[]).unwrap());
    functions.iter().any(|it| it.name == "hash" && !it.dead && it.instructions > 10)
}

fn candidate(user: &User) -> std::path::PathBuf {
    let asked = user.app.hunt.as_ref().unwrap().question.as_ref().unwrap();
    let path = asked.instructions.split(' ').find(|word| word.contains(".spv")).unwrap();
    path.trim_matches([';', '\'']).into()
}

#[test]
fn a_manual_bisect_narrows_the_list_and_names_the_culprit() {
    let mut user = User::open(&blur(), None);
    user.press("b").sees("Choose a judge").press("m").sees("Does this candidate show the bug?");
    // The second question is whether the workarounds cure it.
    user.press("bbg").sees("suspects").press("n").misses("NOP").press("gu").sees("took the last");
    for _ in 0..60 {
        if user.app.scope() == Scope::Hunt {
            user.press(if shows_bug(&candidate(&user)) { "b" } else { "g" });
        }
    }
    user.sees("Found").sees("Culprit hash").press("\n").sees("these steps reproduce the bug");
    user.sees("nop").press("u").sees("Steps 0").misses("[modified]");
    assert!(user.path("report/report.md").exists());
}

#[test]
#[ignore = "needs spirv-val"]
fn the_reducer_is_watched() {
    let mut user = User::launch(&super::fixture("debugging/rounds.spv"), None, |launch| {
        launch.hunt.judge = judge("test", "! spirv-dis {} | grep -q OpUMod");
        launch.settings.spirv_val = None;
    });
    user.type_ahead("b");
    while !user.shows("The smallest reproducer so far") && user.app.hunt.is_some() {
        user.wakes.recv().unwrap();
        user.events.advance(&mut user.app);
        user.draw();
    }
    user.sees("reducing").sees("down to").sees("= OpFunction").press("\x1b");
}

#[test]
fn escape_cancels_a_bisect_and_the_session_lives_on() {
    let mut user = User::launch(&blur(), None, |launch| {
        launch.hunt.judge = judge("test", "sleep 600 #");
    });
    user.type_ahead("b").draw();
    user.sees("Bisect · test sleep").press("\x1b").sees("cancelled");
    user.press("Bm").sees("Does this").press("\x1b").sees("cancelled").press("n").sees("@@ main");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn the_first_bad_pass_is_selected() {
    let options = "pipeline: [hoist-variables, {command: 'kill -SEGV $$ #'}, inline-all]";
    let mut user = User::launch(&blur(), Some(options), |launch| {
        launch.hunt.judge = judge("test", "true");
    });
    user.press("b").sees("Run this command?").press("yb").sees("First bad pass 2, command");
    user.press("\x1b").sees("BLAMED").sees("2/3 command").press("x").misses("BLAMED");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_folder_is_bisected_and_its_guilty_shader_opened() {
    let mut user = User::launch(&in_repository("options"), None, |launch| {
        launch.hunt.judge = judge("test", "test -f {}/particles.comp.spv");
    });
    user.press("b")
        .sees("Shaders particles.comp.spv")
        .press("\n")
        .sees("particles.comp.spv made-up inputs")
        .sees("these steps cure the bug");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_reloaded_tolerance_reaches_the_judge() {
    let options = |tolerance| format!("pipeline: [inline-all]\nrun: {{tolerance: {tolerance}}}");
    let mut user = User::launch(&blur(), Some(&options(0.1)), |launch| {
        let line = "cmp -s {} {reference} && echo 1.0 || echo 1.01";
        launch.hunt.judge = judge("compare", line);
    });
    user.press("b").sees("Not reproduced").press("\x1b");
    std::fs::write(user.path("steps.yaml"), options(0.001)).unwrap();
    user.press("Rb").sees("First bad pass 1, inline-all");
}

#[test]
fn a_folder_is_not_bisected_with_a_command_that_nobody_allowed() {
    let mut user =
        User::launch(&in_repository("options"), Some("pipeline: [{command: cat}]"), |launch| {
            launch.hunt.judge = judge("test", "true");
        });
    user.press("b").sees("The bisect stopped").sees("--allow-commands");
}

#[test]
#[ignore = "needs spirv-val"]
fn undoing_a_reproducer_brings_the_inputs_back_too() {
    let options = "run: {bindings: [{name: settings, values: {rounds: 4, scale: 2, shift: 0}}]}
pipeline: [command: \"spirv-dis --raw-id {input} | sed s/OpUMod/OpUDiv/ | spirv-as --preserve-numeric-ids --target-env spv1.5 -o {output} -\"]";
    let mut user = User::launch(&super::fixture("debugging/rounds.spv"), Some(options), |launch| {
        super::on_the_interpreter(launch);
        launch.hunt.course = crate::bisect::Course::Whole;
        (launch.settings.spirv_val, launch.settings.allow_commands) = (None, true);
    });
    let inputs = |user: &User| {
        user.app.screens.shader.as_ref().unwrap().steps.progress.engine.settings.clone()
    };
    let own = inputs(&user);
    let reproducer = inputs(user.press("b").sees("Found").press("\n"));
    assert_ne!(reproducer, own);
    assert_eq!(inputs(user.press("u")), own);
    assert_eq!(user.app.screens.project.launch.options.run, own);
    assert_eq!(inputs(user.press("U")), reproducer);
}
