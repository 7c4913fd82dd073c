//! `spvsect -- APP`.

use super::{Game, RESOURCES};
use crate::interface::Terminal;

#[test]
#[ignore = "needs glslang, Vulkan and tmux"]
fn shaders_are_listed_and_one_key_starts_the_application_again_with_their_steps() {
    let game = Game::computing();
    let script = "cd \"$0\" && ./app module add.spv triple.spv -clear.spv";
    let folder = game.0.path("");
    let terminal =
        Terminal::with(&["--", "sh", "-c", script, folder.to_str().unwrap()], "", "Shaders 3");
    terminal.sees("status 0: 3510").sees(&game.hash("triple.spv")).sees("✓").sees("unused");
    terminal.press("/used\r").sees("Shaders 2");
    terminal.press("mA").sees("with 1 shader changed, the application exited with status 0: 189");
    terminal.press("\r").sees("Functions").press("/change\r1nA").sees("with 2 shaders changed");
    terminal.sees("status 0: 0");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools, Vulkan and tmux"]
fn a_bisect_from_the_list_goes_through_the_application_and_opens_its_finding() {
    let game = Game::computing();
    game.plant("OpIMul", "OpISub");
    // Its output differs each time, so only the status can lead anywhere.
    let script = "cd \"$0\" && date +%N && ./app module add.spv triple.spv | grep -qx 3321";
    let paths = ["fault.yaml", ""].map(|name| game.0.path(name));
    let [fault, folder] = paths.each_ref().map(|path| path.to_str().unwrap());
    let flags = ["--options", fault, "--allow-commands", "--watch", "status"];
    let arguments = [&flags[..], &["--", "sh", "-c", script, folder]].concat();
    let terminal = Terminal::with(&arguments, "", "Shaders 2");
    terminal.sees("the application exited with status 1");
    terminal.press("B").sees("m manual").sees("r the application").press("r");
    terminal.sees("Found").sees("Application starts").sees("OpIMul");
    // Reducing has inlined the culprit, which is no cause for a warning.
    terminal.press("\r").sees(&game.hash("triple.spv")).sees("= OpISub");
    terminal.sees("these steps reproduce the bug");
}

impl Game {
    /// `line` runs in the game's folder.
    fn in_the_interface(&self, line: &str) -> Terminal {
        let (script, folder) = (format!("cd \"$0\" && {line}"), self.0.path(""));
        Terminal::with(&["--", "sh", "-c", &script, folder.to_str().unwrap()], "", "Shaders")
    }

    /// Writes `f.spv`, which holds its source.
    fn fragment_with_source(&self, lines: &str) {
        let code = format!(
            "{RESOURCES}layout(location = 0) in vec4 tint; layout(location = 0) out vec4 pixel;\n{lines}"
        );
        std::fs::rename(self.0.compile("frag", &code, &["-g"]), self.0.path("f.spv")).unwrap();
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools, Vulkan and tmux"]
fn the_footer_leads_from_an_application_to_its_nan_and_the_real_operand() {
    let game = Game::drawing();
    game.fragment_with_source(
        "void main() {
           vec2 away = vec2(float(hundred) - 100.0);
           pixel = vec4(normalize(away), tint.zw);
         }",
    );
    let terminal = game.in_the_interface("./app draw+named v.spv f.spv");
    terminal.sees("Findings 1").sees("Normalize at line").takes("open");
    terminal
        .sees("real inputs: frame 1, pixel")
        .sees("Normalize of (0.0, 0.0)")
        .sees("the device gave (NaN");
    terminal.takes("origin").sees("away = (0.0, 0.0)");
    terminal.takes("set").press("3,4\r").sees("→ (0.6, 0.8");
    terminal.takes("back").sees("now has the 1 step that you tried");
    terminal.press("A").sees("with 1 shader changed").sees("0 findings");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools, Vulkan and tmux"]
fn with_recent_tools_a_picked_pixel_of_a_held_frame_leads_to_the_driver_s_wrong_instruction() {
    let game = Game::drawing();
    game.fragment_with_source(
        "void main() {
           vec4 level = floor(tint * 3.0 + 0.1);
           pixel = level / 4.0;
         }",
    );
    game.0.faulty_driver_around(&crate::support::variable("VK_ICD_FILENAMES"));
    let terminal =
        game.in_the_interface("VK_ICD_FILENAMES=./faulty-driver.json ./app present v.spv f.spv");
    terminal.sees("1 finding").takes("hold").sees("held").takes("pick pixel").sees(", pixel (");
    terminal.takes("open").sees("real inputs").sees("allowed (").sees("◀").sees("Floor of (");
    terminal.takes("back").takes("go on").sees("running").takes("hold").sees("held");
    terminal.press("q").is_restored(0);
}

#[test]
#[ignore = "needs glslang, Vulkan and tmux"]
fn an_invocation_of_a_dispatch_is_picked_in_an_application_that_has_ended_before() {
    let game = Game::empty();
    game.kernel("", "words[at] = at * 1000u + thousand;");
    let terminal = game.in_the_interface("./app module+reused c.spv");
    terminal.sees("ended").takes("hold").press("2\r").sees("frame 2, held");
    terminal.takes("pick").press("37\r").sees("Frame 3, invocation (37, 0, 0)");
    terminal.sees("as allowed").sees("= 37600").sees("frame 3, held");
    terminal.takes("go on").sees("frame 6, ended");
}
