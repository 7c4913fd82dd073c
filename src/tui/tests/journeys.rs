//! From a real bug to its cure on 80 by 24 cells, pressing only what the footer offers.

use super::viewing::CLICK;
use super::{User, fixture, on_the_interpreter};

impl User {
    /// Presses the key that the footer gives for a label.
    #[track_caller]
    pub fn takes(&mut self, label: &str) -> &mut Self {
        let footer = self.lines().pop().unwrap();
        let key =
            footer.split("  ").find_map(|hint| hint.trim().strip_suffix(label)?.strip_suffix(' '));
        match key.unwrap_or_else(|| panic!("no hint {label:?} in\n{}", self.lines().join("\n"))) {
            "Esc" => self.press("\x1b"),
            key => self.press(key),
        }
    }
}

fn optimised(module: &str, optimizer: Option<String>, step: Option<usize>) -> User {
    optimised_for(true, module, optimizer, step)
}

fn optimised_for(
    prefers_ir: bool,
    module: &str,
    optimizer: Option<String>,
    step: Option<usize>,
) -> User {
    let mut user = User::reading(prefers_ir, &fixture(module), None, |launch| {
        // A small picture keeps an unoptimised interpreter quick.
        let size = module.contains("alder").then(|| serde_json::from_str("16").unwrap());
        std::sync::Arc::make_mut(&mut launch.options).run.image_size = size;
        on_the_interpreter(launch);
        launch.hunt.course = crate::bisect::Course::Whole;
        (launch.opt, launch.step) = (vec!["-O".into()], step);
        (launch.settings.spirv_opt, launch.settings.spirv_val) = (optimizer.map(Into::into), None);
    });
    user.resize(80, 24);
    user
}

/// spirv-opt 2023.1 moves a negation into the constant of an unsigned division.
pub fn amber(step: Option<usize>) -> User {
    optimised("debugging/amber.spv", Some(std::env::var("SPIRV_OPT_2023_1").unwrap()), step)
}

#[test]
#[ignore = "needs spirv-opt 2023.1"]
fn with_recent_tools_a_bisect_ends_on_the_wrong_value_and_one_edit_cures_it() {
    let mut user = amber(None);
    user.takes("bisect").sees("Found").takes("stay with the full shader");
    user.sees("simplify-instr").sees("OpUDiv").sees("◀ wrong").sees("OpSNegate");
    user.takes("edit").edit_text(|text| {
        text.replace("OpUDiv %uint %1453 %uint_4294967284", "OpSNegate %uint %1459")
    });
    user.takes("save").replays_alike().press("t!").sees("sees no wrong");
}

#[test]
#[ignore = "needs spirv-opt"]
fn with_recent_tools_a_wrong_pixel_leads_to_its_first_wrong_value() {
    let mut user = optimised("debugging/alder.spv", None, Some(16));
    user.takes("run").sees("The output differs");
    let canvas = user.app.screens.shader.as_ref().unwrap().panes.viewer.canvases[2];
    let buffer = user.terminal.backend().buffer();
    let is_lit =
        |it: &ratatui::layout::Position| buffer[*it].fg != ratatui::style::Color::Rgb(0, 0, 0);
    let wrong = canvas.positions().find(is_lit).unwrap();
    user.point(CLICK, wrong.into()).sees("expected").sees("◀");
    // This phi should take `coated | finish`, whose store was lost.
    user.takes("edit").edit_text(|text| text.replace("%518 %232 %185 %226", "%518 %232 %261 %226"));
    user.takes("save").replays_alike().press("tr").sees("The output is the same");
}

#[test]
#[ignore = "needs spirv-opt"]
fn with_recent_tools_the_wrong_line_is_found_without_reading_any_ir() {
    let mut user = optimised_for(false, "debugging/alder.spv", None, None);
    user.misses("OpLoad").takes("bisect").takes("stay with the full shader").misses("OpLoad");
    user.sees("▸ 76 finish = coated | finish;").sees("◀").sees("true → false");
    user.takes("origin").sees("Follow which value?").press("coated\n").sees("▸ 74 coated = 1;");
}

#[test]
#[ignore = "needs glslang"]
fn an_undefined_shift_is_traced_to_its_amount_and_cured() {
    let mut user = User::open(&fixture("debugging/shift-by-width.comp"), None);
    user.resize(80, 24)
        .takes("values")
        .takes("first wrong")
        .sees("OpShiftLeftLogical")
        .sees("undefined ◀");
    user.takes("origin").sees("OpLoad %uint %bits │ 32").takes("set").press("31\n").takes("save");
    user.takes("first wrong").sees("sees no wrong, undefined or NaN value").replays_alike();
}
