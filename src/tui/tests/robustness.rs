//! No key, size or module may cause a panic, or reach the terminal as a control sequence.

use std::fs;

use crossterm::event::{MouseButton, MouseEventKind};

use super::{User, blur, in_repository};
use crate::host::text::is_unprintable;
use crate::tui::overlay::{Overlay, Purpose};

const KEYS: &str =
    "jjjkkhlgG\t\t\n\n\x1b\x7f123nNiiImocsSp{} xJKHuuUvt|zLf[].,/?qRatV@!d><()=FXCYD*P-\x04\x15";

fn mash(user: &mut User, seed: u64, count: usize) {
    let (mut rng, keys) = (fastrand::Rng::with_seed(seed), KEYS.chars().collect::<Vec<_>>());
    let pointers = [MouseEventKind::Down(MouseButton::Left), MouseEventKind::ScrollDown];
    for _ in 0..count {
        match rng.u8(..20) {
            0 => user.resize(rng.u16(..130), rng.u16(..40)),
            1 | 2 => user.point(pointers[rng.usize(..2)], (rng.u16(..130), rng.u16(..40))),
            _ => user.press(&keys[rng.usize(..keys.len())].to_string()),
        };
        // Random text must become neither a command nor a path.
        user.app.dialog.overlay.take_if(
            |it| matches!(it, Overlay::Prompt { purpose, .. } if *purpose != Purpose::Search),
        );
        user.app.terminal_request = None;
        assert!(!user.lines().concat().contains(is_unprintable), "seed {seed}");
    }
}

#[test]
fn random_keys_do_no_harm() {
    let inputs = [
        "options/blur.frag.spv",
        "options",
        "tests/fixtures/traps/inline-recursion.spv",
        "tests/fixtures/traps/dead-cycle.spv",
        "tests/fixtures/edge",
    ];
    let rounds = std::env::var("SPVSECT_ROUNDS").map_or(1, |it| it.parse().unwrap());
    let options = "steps: [{inline: '*'}, {skip: inline-all}]\npipeline: [remove-dead-functions]";
    std::thread::scope(|scope| {
        for (first_seed, input) in (0..).zip(inputs) {
            scope.spawn(move || {
                for seed in (first_seed..).step_by(inputs.len()).take(rounds) {
                    mash(&mut User::open(&in_repository(input), Some(options)), seed, 400);
                }
            });
        }
    });
}

#[test]
fn every_size_can_be_drawn() {
    for keys in ["/tap\ni|", "?", "p", "nq", "W"] {
        let mut user = User::open(&blur(), None);
        user.press(keys);
        for (width, height) in [(0, 0), (1, 1), (29, 50), (30, 10), (31, 11), (200, 10), (400, 90)]
        {
            user.resize(width, height);
        }
        user.resize(80, 24).sees("blur.frag.spv");
    }
}

#[test]
#[cfg_attr(windows, ignore = "a file's name cannot hold a control character")]
fn names_and_source_stay_text() {
    let mut bytes = fs::read(blur()).unwrap();
    while let Some(at) = bytes.windows(7).position(|it| it == b"tonemap") {
        bytes[at..at + 7].copy_from_slice(b"t\x1b[2J\x07x");
    }
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("\x1b]0;x\x07.spv"), bytes).unwrap();
    let mut user = User::open(scratch.path(), None);
    user.sees("\\u{1b}]0;x").press("\nG").sees("t\\u{1b}[2J").press("Li").sees("inline t\\u{1b}");
    assert!(!user.lines().concat().contains(is_unprintable));
    mash(&mut user, 7, 100);
}
