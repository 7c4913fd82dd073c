//! Replays the examples in `options/`, each on the shader that its first line names.

use std::fs;
use std::path::{Path, PathBuf};

use crate::spvsect;
use crate::support::{Workspace, files_in, in_repository, validate, vkrun};

/// Each options file and its shader, among those that do or do not need spirv-opt.
fn examples(needs_optimizer: bool) -> Vec<(PathBuf, PathBuf)> {
    let folder = in_repository("options");
    let mut examples = Vec::new();
    for file in [files_in(&folder, "yaml"), files_in(&folder, "txt")].concat() {
        let text = fs::read_to_string(&file).unwrap();
        let named = text.strip_prefix("# Shader: ").and_then(|it| it.split_whitespace().next());
        let shader = folder.join(named.unwrap_or_else(|| panic!("{file:?} names no shader")));
        if text.contains("- spirv-opt:") == needs_optimizer {
            examples.push((file, shader));
        }
    }
    assert!(!examples.is_empty());
    examples
}

/// The modules that an example writes. Each differs from its input.
fn replay(workspace: &Workspace, options: &Path, shader: &Path) -> Vec<PathBuf> {
    let output = workspace.fresh("out");
    spvsect!["replay", options, shader, "-o", output, "--no-validate"].ok();
    if !shader.is_dir() {
        assert_ne!(fs::read(&output).unwrap(), fs::read(shader).unwrap(), "{options:?}");
        return vec![output];
    }
    let written = files_in(&output, "spv");
    let names: Vec<_> = written.iter().map(|path| path.file_name().unwrap()).collect();
    assert_eq!(names, ["blur.frag.spv", "particles.comp.spv"], "a hash in {options:?} is stale");
    written
}

#[test]
fn examples_replay_with_nothing_installed() {
    let workspace = Workspace::new();
    for (options, shader) in examples(false) {
        replay(&workspace, &options, &shader);
    }
}

#[test]
#[ignore = "needs spirv-opt and spirv-val"]
fn every_example_writes_valid_modules() {
    let workspace = Workspace::new();
    for (options, shader) in [examples(false), examples(true)].concat() {
        for module in replay(&workspace, &options, &shader) {
            validate(&module, "spv1.5").ok();
        }
    }
}

#[test]
#[ignore = "needs a C compiler and lavapipe"]
fn the_particles_example_keeps_its_result() {
    let workspace = Workspace::new();
    let shader = in_repository("options/particles.comp.spv");
    let inlined = replay(&workspace, &in_repository("options/particles.yaml"), &shader);
    let expected = vkrun(&shader);
    assert_ne!(expected[..4], [0, 1, 2, 3]);
    assert_eq!(vkrun(&inlined[0]), expected);
}
