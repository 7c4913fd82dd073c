//! Seeded, quick versions of the fuzz targets.

use std::fs;

use fastrand::Rng;

use crate::support::damage::mutate_module;
use crate::support::{files_in, fixture, in_repository, properties};

#[test]
fn mutated_modules_never_panic() {
    let mut rng = Rng::with_seed(1);
    for path in files_in(&fixture("traps"), "spv") {
        let bytes = fs::read(path).unwrap();
        (0..40).for_each(|_| properties::module_holds(&mutate_module(&bytes, &mut rng)));
        properties::module_holds(&bytes[..rng.usize(..bytes.len())]);
    }
}

#[test]
fn mutated_options_never_panic() {
    let mut rng = Rng::with_seed(2);
    let examples = in_repository("options");
    for path in [files_in(&examples, "yaml"), files_in(&examples, "txt")].concat() {
        let text = fs::read_to_string(path).unwrap().replace("spirv-opt", "inline");
        for _ in 0..150 {
            let mut bytes = text
                .lines()
                .filter(|line| !line.starts_with('#'))
                .collect::<Vec<_>>()
                .join("\n")
                .into_bytes();
            let at = rng.usize(..bytes.len());
            let end = bytes.len().min(at + rng.usize(..6));
            bytes.splice(
                at..end,
                rng.choose_multiple(*b"\n\t -:,[]{}\"'%*&!=#0x9\xff", rng.clone().usize(..3)),
            );
            properties::options_hold(&bytes);
        }
    }
}

#[test]
fn mutated_function_text_never_panics() {
    let mut rng = Rng::with_seed(3);
    let text =
        crate::spvsect!["show", fixture("debugging/rounds.spv"), "--function", "main"].ok().stdout;
    for _ in 0..300 {
        let (mut bytes, at) = (text.clone().into_bytes(), rng.usize(..text.len()));
        bytes[at] = rng.choice(*b"\n %=\";!-09.x\xff").unwrap();
        properties::function_text_holds(&bytes);
    }
}
