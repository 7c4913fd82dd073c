//! Workarounds and driver settings.

use super::{User, blur, fixture, in_repository, replay};
use crate::ir::{DriverSettings, Module};

#[test]
fn a_workaround_for_one_line_has_its_diff_and_is_undone_saved_and_replayed() {
    let mut user = User::open(&fixture("debugging/rounds.spv"), None);
    user.go_to("%86 =").press("O").sees("flush-nans on this line: 1 floating-point result");
    user.sees("flush-nans in the whole shader: 4").misses("add-barriers");
    user.press("flush\n").sees("1/1 flush-nans %86").sees("OpIsNan %bool %86");
    user.press("u").misses("flush-nans").press("Uw").replays_alike();
}

#[test]
fn a_driver_setting_for_a_folder_s_shader_is_saved_as_its_rule_s_key() {
    let mut user = User::open(&in_repository("options"), None);
    user.press("/blur.frag\nOserialize\nw");
    let saved = std::fs::read_to_string(user.path("steps.yaml")).unwrap();
    assert!(saved.contains("    driver: {serialize: true}\n"), "{saved}");
    let module = Module::from_bytes(&replay(&user.path("steps.yaml"), &blur())).unwrap();
    assert_eq!(DriverSettings::of(&module).serialize, Some(true));
}
