//! The interpreter gives the words that vkrun gets from a driver.

use std::fs;
use std::path::Path;

use rayon::prelude::*;

use super::Device;
use crate::support::{Workspace, programs, run, seeds, stem, traps, vkrun};

fn interpreted(work: &Workspace, module: &Path) -> Vec<u32> {
    let results = work.fresh("results");
    let ran = run(Device::Interpreter.run(module).arg("-o").arg(&results)).ok();
    assert_eq!(ran.json()["undefined"], serde_json::json!([]), "{module:?}");
    let bytes = fs::read(results.join("set-0-binding-0.bin")).unwrap();
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

/// A buffer of a fixed size is shorter than vkrun's.
fn agree(ours: &[u32], theirs: &[u32]) -> bool {
    !ours.is_empty() && theirs.starts_with(ours)
}

#[test]
fn each_trap_gives_its_recorded_words() {
    let work = Workspace::new();
    // Vulkan forbids recursion, so vkrun has no words for it.
    for trap in traps("").into_iter().filter(|it| stem(&it.path) != "inline-recursion") {
        if let Some(expected) = trap.words {
            assert!(agree(&interpreted(&work, &trap.path), &expected), "{}", stem(&trap.path));
        }
    }
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn generated_and_tangled_shaders_give_the_words_of_vkrun() {
    seeds(3).into_par_iter().for_each(|seed| {
        let work = Workspace::new();
        let tangled = work.compile("comp", &programs::tangled(seed), &[]);
        for module in [work.generate(20, seed, &[]), tangled] {
            assert!(agree(&interpreted(&work, &module), &vkrun(&module)), "seed {seed}");
        }
    });
}
