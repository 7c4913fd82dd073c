//! The source with its values, and the first minutes of a new user.

use std::fs;

use super::{User, blur, fixture, on_the_interpreter, replay};
use crate::session::source::open;
use crate::tui::draw::parts::{telling_cell, wrap};
use crate::tui::overlay::Tone;

fn rounds() -> User {
    let inputs =
        "run: {bindings: [{name: settings, values: {rounds: 4, scale: 2, shift: [0, 0]}}]}";
    User::reading(false, &fixture("debugging/rounds.spv"), Some(inputs), on_the_interpreter)
}

#[test]
fn the_source_comes_first_and_the_ir_is_one_key_away_at_the_same_place() {
    let mut user = rounds();
    user.sees("rounds.comp · input").misses("OpLoad").press("@2\n").go_to("100u * index");
    user.sees("▸ 11 uint sum = 100u * index; │ 200").sees("sum = 200");
    user.press("h").sees("IMul of 100 and 2 = 200");
    user.press("y").sees("▸ %40 = OpIMul %uint 100 %39 │ 200").press("y").sees("▸ 11 uint sum");
}

#[test]
fn an_edit_of_a_line_shows_in_the_values_of_the_source() {
    let mut user = rounds();
    user.press("V").go_to("100u * index").press("=7\n").misses("OpStore").sees("→");
    user.press("v").sees("+ OpStore %sum 7");
}

#[test]
fn the_screen_says_where_the_inputs_come_from() {
    User::open(&blur(), None).sees("blur.frag.spv made-up inputs");
    rounds().sees("partly made-up inputs");
}

#[test]
fn two_builds_open_on_their_first_wrong_line() {
    let good = fixture("blame/swizzle.good.spv");
    let mut user = User::reading(false, &fixture("blame/swizzle.bad.spv"), None, |launch| {
        on_the_interpreter(launch);
        launch.good = Some((good.clone(), open(&good, &[]).unwrap()));
    });
    user.sees("◀").sees("expected").misses("OpLoad");
}

#[test]
fn after_a_search_n_goes_to_the_next_match_and_stubs_nothing() {
    let mut user = User::open(&blur(), None);
    user.press("/noise\nnnN").misses("NOP").misses("[modified]").sees("n next match");
    user.takes("end search").takes("nop").sees("nop noise");
}

#[test]
fn names_that_are_cut_still_tell_two_functions_apart() {
    let names = ["Lanczos2ApproxSqNoClamp", "Lanczos2ApproxNoClamp"];
    let cut = names.map(|name| telling_cell(name, 14, 14, Default::default()).content);
    assert!(cut[0].contains("Sq") && cut[1].contains("No"), "{cut:?}");
}

#[test]
fn a_long_fact_stays_in_its_column() {
    let lines = wrap(&[Tone::Plain.labels("Culprit", "one two three four five six seven")], 30);
    let lines = Vec::from_iter(lines.iter().map(|line| line.to_string().trim_end().to_owned()));
    assert_eq!(lines, ["Culprit  one two three four", "         five six seven"]);
}

#[test]
fn a_name_in_txt_is_saved_as_an_options_txt_that_gives_the_same_bytes() {
    let mut user = User::open(&blur(), None);
    let (path, again) = (user.path("Options.txt"), user.path("again.txt"));
    user.press("/noise\n1n/tap\nI/glow\n1n");
    user.type_ahead(&format!("\x13{}\n", path.display())).settle().sees("saved");
    let text = fs::read_to_string(&path).unwrap();
    let lines = "ForceFunctionsToNop=noise\nInlineFunctions=tap\nForceFunctionsToNop=glow\n";
    assert_eq!(text, format!("hash:0-ffffffffffffffff\n{lines}"));
    assert_eq!(user.write_module("out.spv"), replay(&path, &blur()));

    let mut reader = User::open(&blur(), Some(&text));
    reader.type_ahead(&format!("S\x13{}\n", again.display())).settle();
    assert_eq!(fs::read_to_string(again).unwrap(), text);

    // The message starts with the path, so its lines may break between any two words.
    user.press("uu/tap\niw").sees("Not saved").sees("hold").sees("inlines");
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
}
