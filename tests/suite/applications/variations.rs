//! Valid uses of Vulkan that a capture must reproduce, or else name, and never disturb.

use super::{Game, numbers, words};
use crate::support::Ran;

const WORDS: &str = "set-0-binding-0.bin";
const FAR: &str = "layout(buffer_reference) buffer Far { uint word; };
    layout(binding = 2) uniform Pointers { uint unused; Far far; };";

impl Game {
    /// Checks that the application prints the numbers that it prints without a capture.
    fn capture_all(&self, application: &str) -> Ran {
        let launch = |flags| self.validated(&format!("launch {flags} -- ./app {application}")).ok();
        let ran = launch("--dump dump --capture all");
        assert_eq!(numbers(&ran), numbers(&launch("")), "{application}");
        ran
    }

    fn set_each_word(&self, declarations: &str, value: &str) {
        self.kernel(declarations, &format!("words[at] = {value};"));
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
fn a_dispatch_that_cannot_be_copied_is_saved_as_its_logs_with_recent_tools() {
    assert_eq!(replayed("module+base", "", "thousand"), 1000);
    assert_eq!(replayed("module+indirect", "", "thousand"), 1000);
    for route in ["base+shifted", "buffered"] {
        let game = Game::computing();
        let ran = game.capture_all(&format!("module+{route} add.spv"));
        assert!(!ran.stderr.contains("warning"), "{ran:?}");
        let outgoing = game.replay("add.spv", "", "interpreter", "set-0-binding-1.bin");
        assert!(outgoing.contains(&(63 + 1107)), "{route}: {outgoing:?}");
    }
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn a_sampler_s_minimum_and_a_required_subgroup_size_are_named_with_recent_tools() {
    let game = Game::empty();
    game.set_each_word("", "uint(textureLod(tiles, vec2(0.5), 0.0).g * 255.0)");
    game.capture_all("module+minimum c.spv").says("its sampler takes a minimum or a maximum");
    game.capture_all("module+lanes c.spv").says("that its pipeline requires");
}

#[test]
#[ignore = "needs glslang, Vulkan and recent validation layers"]
fn render_pass_objects_stay_valid_with_recent_tools() {
    let game = Game::drawing();
    game.capture_all("draw+pass+depth v.spv f.spv").says("captured");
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
