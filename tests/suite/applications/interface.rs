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
