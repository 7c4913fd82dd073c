//! Readable code, the source pane, and finding one's way.

use super::{User, blur, fixture, rounds};

#[test]
fn code_is_indented_and_shows_values_and_names() {
    let mut user = rounds();
    user.sees("%gl_GlobalInvocationID .x").sees("%settings .rounds").misses("OpLine");
    let column = |user: &User, text| user.find(text).0;
    assert_eq!(column(&user, "%59 =") + 2, column(&user, "%65 ="));
    assert_eq!(column(&user, "%40 =") + 2, column(&user, "%59 ="));
    user.press("D").sees("OpLine").press("D3G").sees("OpDot %float %105 (0.0, 0.5)");
}

#[test]
fn variables_and_constructs_fold() {
    let mut user = rounds();
    user.sees("⋯ 6 variables").misses("OpVariable");
    user.go_to("OpLoopMerge").press("-").sees("⋯ 28 instructions").misses("%60 =");
    user.press("/OpUMod\n").sees("with a match").press("\n").sees("▸ %60 =").press("\x1b");
    user.go_to("OpStore %sum %71")
        .press("\n")
        .sees("▸ %sum = OpVariable")
        .press("\x7f")
        .sees("▸ OpStore %sum %71");
    user.press("z").misses("%60 =").sees("6 variables").press("z").sees("%60 =").sees("OpVariable");
}

#[test]
fn uses_are_listed_across_functions() {
    let mut user = rounds();
    user.go_to("%60 =").press("l*").sees("Uses of %uint_2").sees("twice %21 = OpIMul");
    user.press("mul\n").sees("twice · input").sees("▸ %21 =").press("\x7f").sees("▸ %60 =");
}

#[test]
fn overloads_and_inlined_functions_are_told_apart() {
    rounds().sees("twice(uint)").sees("twice(float)");
    let mut user = User::open(&fixture("locations/scopes-inlined.spv"), None);
    user.press("j")
        .sees("↳ rowOf")
        .sees("rowOf, inlined in main")
        .press("n")
        .sees("this was inlined");
    user.press("\nP").sees("rows.comp").misses("▸ 11");
}

#[test]
fn the_source_pane_follows_the_cursor_and_wraps() {
    let mut user = rounds();
    user.press("P")
        .go_to("%40 =")
        .sees("▸ 11 uint sum = 100u * index;")
        .sees("// Only the odd")
        .sees("↪")
        .sees("LAST");
    user.go_to("%67 =").sees("▸ 15 sum += twice(turn + 10u);");
}

#[test]
#[ignore = "needs spirv-cross"]
fn without_embedded_source_the_pane_shows_glsl() {
    let mut user = rounds();
    user.press("YvP").go_to("%60 =").sees("GLSL from spirv-cross");
    let lines = user.lines();
    assert!(
        lines.iter().any(|line| line.contains('▸') && line.contains("% 2u) == 1u")),
        "{lines:#?}"
    );
}

#[test]
fn after_a_search_of_the_code_n_finds_the_next_match() {
    let mut user = User::open(&blur(), None);
    user.press("/tap\ni3").type_ahead("/OpLabel\nn").settle().sees("/OpLabel 2/").misses("NOP");
    user.press("N").sees("/OpLabel 1/").press("\x1bn").sees("NOP");
}

#[test]
fn switching_between_diff_and_listing_keeps_the_place() {
    let mut user = User::open(&blur(), None);
    user.press("/tap\ni").go_to("OpSwitch").press("v").sees("main · 1/1").sees("▸ OpSwitch");
    user.press("v").sees("▸+ OpSwitch").press("vGkv").sees("▸ OpReturn").misses("main · 1/1");
}

#[test]
fn a_narrow_screen_gives_the_diff_every_column() {
    let mut user = User::open(&blur(), None);
    user.resize(80, 24).press("/tap\ni").sees("Functions").sees("Steps");
    assert_eq!(user.app.screens.shader.as_ref().unwrap().panes.viewer.cursor.area.width, 78);
    user.press("3").misses("Functions").press("\x1b").sees("Functions");
}

#[test]
fn every_action_can_be_found_by_its_words() {
    let mut user = rounds();
    user.press(":each value")
        .sees("V Show each value")
        .misses("Nop")
        .press("\n")
        .sees("invocation (0,0,0)");
    user.press(":zzz\n").sees("nothing matches").press("\x1b").misses("nothing matches");
}

#[test]
fn the_footer_offers_what_applies_to_the_line() {
    let mut user = rounds();
    user.go_to("%40 =").sees("= set").misses("F force").misses("next round");
    user.press("V")
        .go_to("OpBranchConditional %62")
        .sees("F force")
        .sees(") next round")
        .misses("= set");
}
