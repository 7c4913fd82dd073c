//! Valid uses of Vulkan that a capture must reproduce, or else name, and never disturb.

use super::{Game, numbers, words};
use crate::support::{Ran, run, variable};

const WORDS: &str = "set-0-binding-0.bin";
const FAR: &str = "layout(buffer_reference) buffer Far { uint word; };
    layout(binding = 2) uniform Pointers { uint unused; Far far; };";

impl Game {
    /// The validation layer is below ours, and prints to standard output.
    fn validated(&self, words: &str) -> Ran {
        let mut command = self.command(words);
        command.env("VK_LAYER_PATH", variable("RECENT_LAYERS"));
        run(command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"))
    }

    /// Checks that the application prints the numbers that it prints without a capture.
    fn capture_all(&self, application: &str) -> Ran {
        let launch = |flags| self.validated(&format!("launch {flags} -- ./app {application}")).ok();
        let ran = launch("--dump dump --capture all");
        assert_eq!(numbers(&ran), numbers(&launch("")), "{application}");
        ran
    }

    fn set_each_word(&self, declarations: &str, value: &str) {
        let code = format!(
            "layout(local_size_x = 32) in; {declarations}
             void main() {{ words[gl_GlobalInvocationID.x] = {value}; }}"
        );
        self.shader("c.spv", "comp", &code);
    }
}

/// The first word that the application got, once both devices have replayed them all exactly.
fn replayed(route: &str, declarations: &str, value: &str) -> u32 {
    let game = Game::empty();
    game.set_each_word(declarations, value);
    let ran = game.capture_all(&format!("{route} c.spv"));
    assert!(!ran.stderr.contains("warning"), "{ran:?}");
    for device in ["llvmpipe", "interpreter"] {
        assert_eq!(game.replay("c.spv", "", device, WORDS), numbers(&ran), "{route} {device}");
    }
    numbers(&ran)[0]
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn a_buffer_that_no_shader_reads_may_be_destroyed_early_with_recent_tools() {
    assert_eq!(replayed("module+address", FAR, "far.word"), 5000);
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn converted_depth_and_stencil_textures_keep_their_values_with_recent_tools() {
    let fetch = |channel| format!("floatBitsToUint(texelFetch(tiles, ivec2(1), 0).{channel})");
    assert_eq!(f32::from_bits(replayed("module+swizzle", "", &fetch("g"))), 100_001.5);
    for route in ["module", "module+apart"] {
        let depth = "uint(texelFetch(tiles, ivec2(1), 0).r * 1e5 + 0.5)";
        assert_eq!(replayed(&format!("{route}+depth"), "", depth), 99_980);
        let (marks, mark) =
            ("layout(binding = 3) uniform usampler2D marks;", "texelFetch(marks, ivec2(1), 0).r");
        assert_eq!(replayed(&format!("{route}+stencil"), marks, mark), 7);
    }
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn one_resource_is_omitted_by_name_and_the_rest_replays_with_recent_tools() {
    let unread = "hundred == 0u ? uint(texelFetch(tiles, ivec2(0), 0).r) : 0u";
    for (route, value, omission) in [
        ("rebound", "again[0]", "binding 1: it was written after the command was recorded"),
        ("address+big", "far.word", "it takes more than the 128 MiB that a run allows"),
        ("partial", unread, "binding 3: it is partially bound or updated after binding"),
    ] {
        let game = Game::empty();
        let own = "words[gl_GlobalInvocationID.x] + hundred";
        let declarations = if value.contains("far") { FAR } else { "" };
        game.set_each_word(declarations, &format!("{own} + ({value}) * (hundred - 100u)"));
        let ran = game.capture_all(&format!("module+{route} c.spv")).says(omission);
        assert_eq!(ran.stderr.matches("warning").count(), 1, "{ran:?}");
        assert_eq!(game.replay("c.spv", "", "llvmpipe", WORDS), words(|at| at + 100));
    }
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn a_command_is_captured_or_named_with_recent_tools() {
    assert_eq!(replayed("module+base", "", "thousand"), 1000);
    Game::computing()
        .capture_all("module+base+shifted add.spv")
        .says("was not captured: its workgroups do not start at 0");
    Game::drawing()
        .capture_all("draw+counted v.spv f.spv")
        .says("was not captured: it was drawn with vkCmdDrawIndirectCount");
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn attributes_follow_the_stride_and_the_divisor_in_force_with_recent_tools() {
    let game = Game::drawing();
    let replay = |route: &str, output| {
        game.capture_all(&format!("draw+{route} v.spv f.spv"));
        Vec::from_iter(game.replay("v.spv", "", "llvmpipe", output).into_iter().map(f32::from_bits))
    };
    for route in ["stride", "restated"] {
        let corners = replay(route, "output-Position.bin");
        assert_eq!(corners, [-1., -1., 0., 1., 3., -1., 0., 1., -1., 3., 0., 1.], "{route}");
    }
    // Of each drawn instance's first vertex. The second colour is the green one.
    let tints = replay("divisor", "output-location-0.bin");
    assert_eq!([1, 2, 3, 4].map(|instance| tints[instance * 12 + 1]), [1., 1., 0., 0.]);
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn render_pass_objects_stay_valid_with_recent_tools() {
    let game = Game::drawing();
    game.capture_all("draw+pass+depth v.spv f.spv")
        .says("binding 3: its image is an attachment of the render pass");
    let ran = game.capture_all("draw+pass+imageless v.spv f.spv").says("captured");
    assert!(!ran.stderr.contains("warning"), "{ran:?}");
    let application = "sh -c './app present+pass+imageless v.spv f.spv >> log'";
    game.0.write("log", "");
    game.validated(&format!("bisect --opt=-O --watch frame:2 -- {application}")).exits(1);
    assert_eq!(std::fs::read_to_string(game.0.path("log")).unwrap(), "");
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_shader_binary_is_refused_only_while_spvsect_answers_with_recent_tools() {
    let game = Game::computing();
    let status = |prefix| {
        numbers(&game.spvsect(&format!("launch -- {prefix} ./app object+binary add.spv")).ok())
    };
    assert_eq!(status(""), [1_000_482_000]);
    assert_eq!(status("env -u SPVSECT_LAYER_FOLDER"), [0]);
}
