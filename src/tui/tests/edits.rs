//! Edits inside a function.

use std::fs;

use super::{User, blur, fixture, on_the_interpreter, replay, rounds};
use crate::ir::Module;
use crate::ir::spirv::Op;

fn without_inputs() -> User {
    User::open(&fixture("debugging/rounds.spv"), None)
}

#[test]
fn each_edit_is_a_step_with_a_diff_that_is_undone_saved_and_replayed() {
    let mut user = without_inputs();
    user.go_to("%40 =").press("=7\n").sees("1/1 set-value").sees("+ OpStore %sum 7");
    user.press("v")
        .go_to("%62 =")
        .press("F")
        .sees("true %63")
        .sees("false %64")
        .press("false\n")
        .sees("2/2 force-branch");
    user.press("v")
        .go_to("%100 =")
        .press("X")
        .sees("3/3 return-at")
        .press("Y")
        .sees("4/4 strip-debug");
    user.press("u").misses("strip-debug").press("Uw").replays_alike();
}

#[test]
fn a_refused_edit_leaves_no_step() {
    let mut user = without_inputs();
    user.go_to("OpLoopMerge")
        .press("=")
        .sees("gives no value")
        .press("F")
        .sees("no choice of branches");
    user.go_to("%40 =")
        .press("=x\n")
        .sees("`x` is not a number")
        .press("=1, 2\n")
        .press("C")
        .sees("only a fragment shader");
    user.sees("Steps 0").misses("[modified]");
}

#[test]
fn an_edit_of_older_code_goes_before_the_pipeline_and_one_of_its_own_after_it() {
    let mut user = User::open(&fixture("debugging/rounds.spv"), Some("pipeline: [inline-all]"));
    user.press("Sv")
        .go_to("%40 =")
        .press("=7\n")
        .sees("it went before the pipeline")
        .sees("1/2 set-value");
    user.press("u").sees("1/1 inline-all").go_to("OpLoad %float %param_91").press("=7\n");
    user.sees("no longer on trial").sees("2/2 set-value");
}

#[test]
fn a_value_becomes_the_colour() {
    let mut user = User::launch(&blur(), None, |launch| {
        on_the_interpreter(launch);
        std::sync::Arc::make_mut(&mut launch.options).run.image_size =
            serde_json::from_str("4").unwrap();
    });
    user.go_to("OpFunctionCall %v3float %tap").press("V");
    let shader = user.app.screens.shader.as_ref().unwrap();
    let value =
        shader.panes.viewer.values.reading(shader.panes.viewer.spot().unwrap()).unwrap().numbers();
    user.press("C").sees("1/1 show-value").press("wr").sees("The output differs").replays_alike();
    let run = &user.app.screens.shader.as_ref().unwrap().steps.progress.run.as_ref().unwrap().1;
    assert_eq!(
        Vec::from_iter(run.items[0].members.iter().map(|it| it.first[0].clone()))[..3],
        value[..]
    );
}

#[test]
fn a_good_build_opens_on_its_diff_and_lends_its_functions() {
    let (home, good) = (tempfile::tempdir().unwrap(), fixture("debugging/rounds.spv"));
    let (options, bad) = (home.path().join("bug.yaml"), home.path().join("bad.spv"));
    fs::write(&options, "steps: [{replace-value: {id: '%21', with: '%19'}}]").unwrap();
    fs::write(&bad, replay(&options, &good)).unwrap();
    let inputs = "run: {bindings: [{name: settings, values: {rounds: 4, shift: 0}}]}";
    let mut user = User::launch(&bad, Some(inputs), |launch| {
        on_the_interpreter(launch);
        launch.good = Some((good.clone(), Module::from_bytes(&fs::read(&good).unwrap()).unwrap()));
    });
    user.sees("rounds.spv → input")
        .sees("- OpReturnValue %21")
        .press("r")
        .sees("The output differs");
    user.press("!")
        .sees("▸- OpReturnValue %21")
        .sees("22 ◀ probably wrong")
        .sees("T take good")
        .press("1T")
        .sees("1/1 graft twice");
    user.press("tr").sees("The output is the same").press("uub").sees("Found");
}

#[test]
#[ignore = "needs spirv-as and spirv-val"]
fn a_function_is_edited_by_hand_and_a_typo_is_shown_at_its_line() {
    let mut user =
        User::launch(&fixture("debugging/rounds.spv"), None, |it| it.settings.spirv_val = None);
    user.press("jE").edit_text(|text| text).sees("no new step");
    let mut line = 0;
    user.press("E").edit_text(|text| {
        line = text.lines().position(|it| it.contains("OpIMul")).unwrap() + 1;
        text.replace("OpIMul %uint %19 %uint_2", "OpIMull %uint %19 %uint_77")
    });
    user.sees(&format!("rounds.twice.spvasm:{line}: Invalid Opcode name 'OpIMull'")).press("\n");
    user.edit_text(|text| {
        assert!(text.lines().nth(line).unwrap().starts_with("; ^^^ Invalid Opcode"), "{text}");
        text.replace("OpIMull %uint %19", "OpIMul %uint %valeu")
    });
    user.sees(&format!(":{line}: %valeu is not defined; did you mean %value_10?")).press("\x1bE");
    user.edit_text(|text| text.replace("%valeu %", "%value_10 %"))
        .sees(&format!(":{line}: "))
        .sees("Expected");
    user.press("\n").edit_text(|text| text.replace("%value_10 %uint_77", "%19 %uint_77"));
    user.sees("1/1 edit rounds.twice.spvasm").sees("+ %21 = OpIMul %uint %19 77").sees("✓");
    assert!(!fs::read_to_string(user.path("rounds.twice.spvasm")).unwrap().contains("^^^"));
    user.press("w").replays_alike();
    assert!(fs::read_to_string(user.path("steps.yaml")).unwrap().contains("edit: rounds.twice"));
}

#[test]
#[ignore = "needs spirv-val"]
fn a_module_whose_only_fault_is_its_debug_info_is_offered_a_cure() {
    let home = tempfile::tempdir().unwrap();
    let (path, mut module) =
        (home.path().join("bad.spv"), rounds().app.screens.shader.unwrap().original);
    let mut code = module.functions[0].code().to_vec();
    code.iter_mut().find(|it| it.is(Op::Line)).unwrap().set_id(0, module.functions[0].id());
    module.functions[0] = module.functions[0].with_code(code).into();
    fs::write(&path, module.to_bytes()).unwrap();
    let mut user = User::launch(&path, Some("pipeline: [inline-all]"), |it| {
        on_the_interpreter(it);
        it.settings.spirv_val = None;
    });
    user.sees("Only the debug info is at fault").press("b").sees("Strip the debug info?");
    user.press("y").sees("Not reproduced").press("\x1b").sees("strip-debug").sees("✓");
}

#[test]
fn a_step_that_shows_no_code_takes_no_edit() {
    let mut user = User::open(&fixture("debugging/rounds.spv"), Some("steps: [hoist-variables]"));
    user.go_to("%40 =").press("}").misses("= set").press("X").sees("this step shows no code");
}

#[test]
#[ignore = "needs glslang"]
fn cases_are_offered_by_their_own_labels() {
    let home = tempfile::tempdir().unwrap();
    let glsl = "#version 450\nlayout(binding = 0) buffer B { uint u; int s; };
        void main() { switch (u) { case 4000000000u: u = 1u; } switch (s) { case -7: s = 1; } }";
    fs::write(home.path().join("cases.comp"), glsl).unwrap();
    let mut user = User::open(&home.path().join("cases.comp"), None);
    user.go_to("OpSwitch").press("F").sees("case 4000000000").press("\x1b");
    user.go_to(" -7 ").press("F").sees("case -7");
}
