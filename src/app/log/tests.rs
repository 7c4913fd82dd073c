//! spirv-val must pass what is made of any valid shader.

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::*;
use crate::session::{ExternalTools, Validator, Validity, source};

/// The project's own shaders, and the sweep's if it names some.
fn shader_files() -> Vec<PathBuf> {
    let own =
        ["tests/fixtures", "options"].map(|it| PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(it));
    let folders = own.into_iter().chain(std::env::var_os("SPVSECT_SWEEP").map(PathBuf::from));
    let files = folders.flat_map(walkdir::WalkDir::new).map(|entry| entry.unwrap().into_path());
    files.filter(|file| file.extension().is_some_and(|it| it == "spv" || it == "spvasm")).collect()
}

#[test]
#[ignore = "needs a recent SPIRV-Tools"]
fn with_recent_tools_a_valid_shader_stays_valid_with_a_log_and_as_a_replay() {
    let tools = Arc::new(ExternalTools::new(Default::default()));
    let check = |file: &PathBuf| {
        let module = source::open(file, &[]).ok()?;
        let validator = Validator::new(&module, tools.clone());
        let is_for_vulkan = validator.flags().iter().any(|flag| flag.starts_with("vulkan"));
        if !validator.input_validity().is_valid() || !is_for_vulkan || module.needs_legalization() {
            return None;
        }
        // One that uses the highest id leaves none for the log.
        if module.header.bound > 4_000_000 {
            return None;
        }
        let boundary = Boundary::of(&module, module.globals.entry_points().first()?).ok()?;
        let isolated = Isolated::of(&boundary).unwrap();
        let replay = Replay::new(&boundary, &isolated, &[&[]], &Emphasis::default()).unwrap();
        let mut complaints = Vec::new();
        for made in [instrumented(&boundary, 3, 1 << 40).unwrap(), replay.module] {
            let validator = Validator::new(&made, tools.clone());
            let flags = validator.flags();
            match validator.input_validity() {
                Validity::Valid { .. } if flags.iter().any(|flag| flag.starts_with("vulkan")) => {}
                Validity::Invalid { message } => complaints.push(format!("{file:?}: {message}")),
                _ => complaints.push(format!("{file:?} is valid only with {flags:?}")),
            }
        }
        Some(complaints)
    };
    let results: Vec<_> = shader_files().par_iter().filter_map(check).collect();
    assert!(results.len() > 50, "only {} shaders were tried", results.len());
    assert!(results.iter().all(Vec::is_empty), "{}", results.concat().join("\n"));
}
