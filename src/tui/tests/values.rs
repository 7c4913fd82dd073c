//! Values beside the code, and the inputs behind them.

use ratatui::style::Modifier;

use super::{User, blur, on_the_interpreter, rounds};

#[test]
fn an_invocation_s_values_stand_beside_its_instructions() {
    let mut user = rounds();
    user.press("V").sees("invocation (0,0,0)").sees("%40 = OpIMul %uint 100 %39 │ 0");
    user.press("@2\n").sees("invocation (2,0,0)").sees("%40 = OpIMul %uint 100 %39 │ 200");
    user.press("@4,0\n").sees("there is no invocation (4,0,0): the last is (3,0,0)");
    user.press("@two\n").sees("one to three whole numbers").press("@1\nV").misses("invocation (");
}

#[test]
fn code_that_did_not_run_is_dimmed() {
    let mut user = rounds();
    user.press("V").go_to("%86 =").sees("not run");
    assert!(user.cell("OpFSub").modifier.contains(Modifier::DIM));
    user.press("@3\n").sees("%86 = OpFSub %float %83 %85 │ 0.0");
    assert!(!user.cell("OpFSub").modifier.contains(Modifier::DIM));
}

#[test]
fn each_round_of_a_loop_shows_only_its_own_values() {
    let mut user = rounds();
    user.press("V").go_to("%60 =").sees("0 · round 1 of 4");
    assert!(user.cell("OpFunctionCall").modifier.contains(Modifier::DIM));
    user.press(")").sees("1 · round 2 of 4").sees("%65 10 │ 11").sees("%70 %69 │ 22");
    user.press("))").sees("%65 10 │ 13").sees("%70 %69 │ 48").press(")").sees("does not run again");
    user.press("(").misses("│ 13").misses("│ 11").go_to("%67 =").sees("not run in this round");
    user.press("(").sees("11 · round 1 of 2");
}

#[test]
fn stepping_follows_calls_both_ways() {
    let mut user = rounds();
    user.press("V").go_to("%67 =").press(")");
    user.press(">>>>").sees("twice · input").sees("▸ %21 = OpIMul %uint %19 2 │ 26");
    user.press(">>").sees("main · input").sees("26 · round 2 of 2").press("<<").sees("▸ %21 =");
    user.press("1/main\n\nGkk>>>").sees("the invocation ends here");
}

#[test]
fn a_value_leads_back_through_memory_calls_and_rounds() {
    let mut user = rounds();
    user.press("V").go_to("%101 =").sees("48 · step");
    user.press("d").sees("▸ OpStore %sum %71 │ 48").press("d").sees("▸ %71 =");
    user.press("ld").sees("▸ %69 =").press("d").sees("▸ OpReturnValue %21 │ 26");
    user.press("ddd").sees("▸ OpStore %param_68 %67 │ 13");
    user.press(&"\x7f".repeat(7)).sees("▸ %101 =");
    user.go_to("%56 =").press("d").sees("it comes from settings.rounds");
}

#[test]
fn the_first_nan_is_found_in_whichever_invocation_has_it() {
    let mut user = rounds();
    user.press("!")
        .sees("the first NaN, in invocation (3,0,0)")
        .sees("▸ %90 = OpBitcast %float %89 │ NaN ◀");
    user.go_to("%77 =").press("=false\n!").misses("the first NaN");
}

#[test]
fn a_diff_has_the_values_before_and_after() {
    let mut user = rounds();
    user.go_to("%40 =").press("=7\nzV").sees("- OpStore %sum %40 │ 0").sees("+ OpStore %sum 7 │ 7");
    user.go_to("%101 =").sees("%101 = OpLoad %uint %sum │ 48 → 55");
    user.press("v").sees("main · 1/1 set-value").sees("▸ %101 = OpLoad %uint %sum │ 48 → 55");
}

#[test]
fn an_input_is_changed_on_the_spot_and_saved() {
    let mut user = rounds();
    user.press("V").go_to("%56 =").press("a").sees("Set settings.rounds to: 4");
    user.press("0.5\n")
        .misses("[modified]")
        .press("a6\n")
        .sees("[modified]")
        .press("jk")
        .sees("6 · round 1 of 7");
    user.press("ka").sees("Change an input").press("shift\n0, 8\n").go_to("%109 =").sees("│ 4.0");
    user.press("w").misses("[modified]");
    let text = std::fs::read_to_string(user.path("steps.yaml")).unwrap();
    let mut again = User::open(&user.app.screens.project.launch.input_path, Some(&text));
    again.press("V").go_to("%56 =").sees("6 · round 1 of 7").go_to("%109 =").sees("│ 4.0");
}

#[test]
fn a_click_on_the_picture_picks_its_pixel() {
    let mut user = User::launch(&blur(), Some("run: {image_size: 8}"), on_the_interpreter);
    user.press("r").sees("Click a pixel");
    let canvas = user.app.screens.shader.as_ref().unwrap().panes.viewer.canvases[0];
    user.point(super::viewing::CLICK, (canvas.right() - 1, canvas.y)).sees("invocation (7,0,0)");
}

#[test]
fn a_shader_that_cannot_run_says_why() {
    let mut user = User::open(&super::fixture("edge/function_pointer_const.spv"), None);
    user.press("V").sees("no values:").press(">").sees("no values:").press("!").sees("no values:");
}

#[test]
fn going_back_keeps_to_the_run_with_the_present_inputs() {
    let mut user = rounds();
    user.press("V").go_to("%101 =").press("d").press("arounds\n2\n\x7f");
    user.go_to("%101 =").sees("22 · step");
}

#[test]
fn a_side_that_does_not_run_gives_no_all_clear() {
    let inputs = "run: {bindings: [{name: settings, values: {rounds: 4}}], dispatch: 1}";
    let mut user = User::launch(&super::fixture("debugging/rounds.spv"), Some(inputs), |launch| {
        on_the_interpreter(launch);
        launch.good = Some((blur(), crate::session::source::open(&blur(), &[]).unwrap()));
    });
    user.go_to("%77 =").press("=false\nt!").sees("nothing was compared");
}
