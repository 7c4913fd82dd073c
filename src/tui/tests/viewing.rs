//! The lists, the diff and the listing.

use crossterm::event::{MouseButton, MouseEventKind};
use ratatui::style::{Color, Modifier};

use super::{User, blur, in_repository};
use crate::tui::keys::{GROUPS, Scope, groups};

pub const CLICK: MouseEventKind = MouseEventKind::Down(MouseButton::Left);

#[test]
fn functions_are_sorted_searched_and_shown_as_a_tree() {
    let mut user = User::open(&blur(), None);
    user.press("oo").sees("by size");
    assert!(user.find("noise").1 < user.find("hash  ").1);
    user.press("/ap").sees("2 found").misses("noise").press("\x1b").sees("%5 main");
    user.press("/zz\n").sees("no function matches `zz`").sees("noise");
    user.press("c").sees("▾main").sees("·tap %247").sees("▾noise").sees("▹noise");
    user.press("jji").sees("inline tap → main %247").misses("·tap %247");
    user.press("gh").sees("▹main").misses("·hash");
}

#[test]
fn the_diff_marks_operands_and_has_two_layouts() {
    let mut user = User::open(&blur(), None);
    user.press("/tap\ni").sees("unchanged lines");
    assert_eq!(user.cell("%v2float").fg, Color::Cyan);
    user.press("3j\n").sees("%main = OpFunction").press("z").misses("unchanged lines");
    user.press("zL").sees("; blur.frag:25: if (any(").press("Lf|").misses("Functions 6");
    assert!(user.find("+ OpSelectionMerge").0 > 55 && user.find("%217 = OpLoad").0 < 5);
    user.press("|/opswitch\n").sees("/opswitch 1/1");
    assert!(user.cell("OpSwitch").modifier.contains(Modifier::REVERSED));

    let mut user = User::open(&in_repository("options/library.spv"), None);
    user.press("/square\ni").sees("- %").press("ipinline-all\nt").sees("total, input → 2/2");
}

#[test]
fn a_changed_operand_stands_out() {
    let mut user = User::open(&blur(), None);
    user.press("/tap\npdont\n");
    let (changed, kept) = (user.cell("DontInline %"), user.cell("OpFunction "));
    assert_eq!((changed.fg, changed.modifier), (Color::Green, Modifier::REVERSED));
    assert!(!kept.modifier.contains(Modifier::REVERSED));
    user.resize(80, 24).press("|").sees("DontInline");
}

#[test]
fn an_id_leads_to_its_definition_and_back() {
    let mut user = User::open(&blur(), None);
    user.press("\n/Call %v3float %tap\n\x1b\n").sees("tap · input").sees("▸%tap = OpFunction");
    user.press("l\n").sees("module scope").sees("▸ %v3float = OpTypeVector");
    user.press("\x7f\x7f").sees("main · input").sees("▸ %218 = OpFunctionCall");
}

#[test]
fn the_command_line_can_open_a_finding() {
    let options = "steps: [{skip: inline-all}, {nop: [hash, tonemap]}, inline-all]";
    let mut user = User::launch(&blur(), Some(options), |launch| {
        (launch.step, launch.function) = (Some(1), Some("tonemap".into()));
    });
    user.sees("1/2 nop").sees("▸NOP •tonemap").sees("@@ tonemap").misses("@@ hash");
    user.sees("inline-all pending");
}

#[test]
fn the_mouse_selects_opens_and_scrolls() {
    let mut user = User::open(&blur(), None);
    let glow = user.find("glow");
    user.point(CLICK, glow).sees("glow · input").press("n").sees("nop glow");
    let input = user.find("0 input");
    user.point(CLICK, input).sees("glow · input").sees("%glow = OpFunction");
    user.point(MouseEventKind::ScrollDown, (80, 10)).misses("%glow = OpFunction");
}

#[test]
fn a_missing_validator_never_shows_as_valid() {
    let mut user = User::open(&blur(), None);
    user.sees("Unchecked:").press("n").misses("✓").press("2").sees("unchecked: absent-validator");
}

#[test]
#[ignore = "needs spirv-val"]
fn validity_is_shown_for_each_step() {
    let module = in_repository("tests/fixtures/traps/hoist-late-in-first-block.illegal.spv");
    let mut user = User::launch(&module, None, |launch| launch.settings.spirv_val = None);
    user.sees("0 input ✗").sees("Invalid:").press("phoist\n").sees("✓").misses("Invalid");
}

#[test]
fn without_colour_nothing_is_lost() {
    let mut user = User::open(&blur(), None);
    user.is_coloured = false;
    user.press("/tap\ni").sees("+ OpSelectionMerge");
    let cells = &user.terminal.backend().buffer().content;
    assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert!(user.cell("INLINE").modifier.contains(Modifier::REVERSED));
}

#[test]
fn no_key_has_two_meanings_and_the_manual_lists_each() {
    for scope in [Scope::Shader, Scope::Folder, Scope::Application] {
        let bindings = groups(scope).flat_map(|group| group.bindings);
        let mut keys: Vec<_> = bindings.flat_map(|it| it.keys.split(' ')).collect();
        keys.sort_unstable();
        assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
    let manual = std::fs::read_to_string(in_repository("docs/keys.md")).unwrap();
    for binding in GROUPS.iter().flat_map(|group| group.bindings) {
        let keys = binding.keys.replace(' ', "` `").replace('|', "\\|");
        let row = format!("| `{keys}` | {} |", binding.help);
        assert!(manual.contains(&row), "docs/keys.md lacks the row {row}");
    }
}

#[test]
fn a_search_finds_what_a_fold_hides() {
    let mut user = User::open(&blur(), None);
    user.press("/tap\ni3").misses("%main = OpFunction").press("/%main = OpF\n");
    user.sees("/%main = OpF 1/1").sees("with a match").press("\n").sees("%main = OpFunction");
    user.misses("with a match").sees("/%main = OpF 1/1");
}
