//! `spvsect -- APP`.

use super::Game;
use crate::interface::Terminal;

#[test]
#[ignore = "needs glslang, Vulkan and tmux"]
fn shaders_are_listed_and_one_key_starts_the_application_again_with_their_steps() {
    let game = Game::computing();
    let script = "cd \"$0\" && ./app module add.spv triple.spv -clear.spv";
    let folder = game.0.path("");
    let terminal =
        Terminal::with(&["--", "sh", "-c", script, folder.to_str().unwrap()], "", "Shaders 3");
    terminal.sees("status 0: 3510").sees(&format!("{}.spv  used", game.hash("triple.spv")));
    terminal.press("/used\r").sees("Shaders 2");
    terminal.press("mA").sees("with 1 shader changed, the application exited with status 0: 189");
    terminal.press("\r").sees("Functions").press("/change\rnA").sees("with 2 shaders changed");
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
    terminal.press("B").sees("│  r the application").press("r");
    terminal.sees("Found").sees("Application starts").sees("OpIMul");
    // Reducing has inlined the culprit, which is no cause for a warning.
    terminal.press("\r").sees(&game.hash("triple.spv")).sees("= OpISub");
    terminal.sees("these steps reproduce the bug");
}
