//! Saving, writing, editing and reloading.

use std::fs;

use super::{User, blur, in_repository, replay};
use crate::session::source;
use crate::tui::app::TerminalRequest;

#[test]
fn a_file_written_by_hand_is_not_replaced_without_asking() {
    let text = "# mine\nsteps: [{nop: noise}]\n";
    let mut user = User::open(&blur(), Some(text));
    let path = user.path("steps.yaml");
    user.press("nw").sees("saving over it would lose");
    user.type_ahead(&format!("{}\n", path.display())).settle().sees("Overwrite?").press("n");
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
    user.type_ahead(&format!("w{}\ny", path.display())).settle().sees("1 pending step");
    user.press("s");
    assert_eq!(user.write_module("out.spv"), replay(&path, &blur()));
}

#[test]
fn a_change_from_outside_is_not_replaced_either() {
    let mut user = User::open(&blur(), None);
    user.press("nw").sees("saved");
    fs::write(user.path("steps.yaml"), "steps: [inline-all]").unwrap();
    user.press("w").sees("Save the options file as");
}

#[test]
fn the_input_is_not_replaced_without_asking() {
    let scratch = tempfile::tempdir().unwrap();
    let input = scratch.path().join("input.spv");
    fs::copy(blur(), &input).unwrap();
    let mut user = User::open(&input, None);
    user.type_ahead(&format!("nW{}\n", input.display())).settle().sees("is the input module");
    user.press("\n\x1b");
    assert_eq!(fs::read(input).unwrap(), fs::read(blur()).unwrap());
}

#[test]
fn the_selected_step_can_be_written_alone() {
    let mut user = User::open(&blur(), None);
    user.press("n{W").sees("after 1 step (Tab: 0)").press("\t");
    user.type_ahead(&format!("{}\n", user.path("out.spv").display())).settle();
    user.sees("--stop-after 0");
    assert_eq!(fs::read(user.path("out.spv")).unwrap(), fs::read(blur()).unwrap());
}

#[test]
fn a_failed_save_loses_nothing() {
    let mut user = User::open(&blur(), None);
    user.type_ahead(&format!("n\x13{}\n", user.path("no/such.yaml").display())).settle();
    user.sees("cannot write").press("\x1b").sees("[modified]").press("qw");
    assert_eq!(user.app.terminal_request, Some(TerminalRequest::Quit));
    assert!(fs::read_to_string(user.path("steps.yaml")).unwrap().contains("nop: main"));
}

#[test]
fn the_file_is_saved_for_the_editor_and_reloaded() {
    let mut user = User::open(&blur(), None);
    let path = user.path("steps.yaml");
    assert_eq!(
        user.press("/tap\n1ne").app.terminal_request.take(),
        Some(TerminalRequest::Edit(path.clone()))
    );
    let saved = fs::read_to_string(&path).unwrap();
    fs::write(&path, format!("{saved}  - inlin-all\n")).unwrap();
    user.app.edited(Ok(()));
    user.settle().sees("line 5").sees("`inline-all`").press("\x1b").sees("Steps 1");
    fs::write(&path, format!("{saved}  - inline-all\n")).unwrap();
    user.press("R").sees("1/2 nop tap").sees("inline-all pending").misses("[modified]");
}

#[test]
fn saving_warns_that_a_substitute_module_is_left_out() {
    let overrides = tempfile::tempdir().unwrap();
    let name = format!("OCL_asm{}.spv", source::open(&blur(), &[]).unwrap().hash());
    fs::copy(in_repository("options/library.spv"), overrides.path().join(name)).unwrap();
    let options = format!(
        "hash:0-ffffffffffffffff\nShaderOverride=1\nShaderOverrideFromDir={}",
        overrides.path().display()
    );
    let mut user = User::open(&blur(), Some(&options));
    let saved = user.path("other.yaml");
    user.sees("square").type_ahead(&format!("w{}\n", saved.display())).settle();
    user.sees("without the ShaderOverride");
}
