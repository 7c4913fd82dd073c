//! The modules that are not part of the project. `SPVSECT_SWEEP` names their folder.

use std::fs;
use std::path::PathBuf;

use super::Workspace;

/// The projects in the corpus whose shaders were written to be run.
const APPLICATIONS: [&str; 4] = ["SaschaWillems/", "/Vulkan-Samples", "Rust-GPU/", "/Granite"];

pub fn material() -> PathBuf {
    std::env::var_os("SPVSECT_SWEEP").expect("SPVSECT_SWEEP must name the folder to sweep").into()
}

pub fn corpus(work: &Workspace) -> Vec<PathBuf> {
    corpus_where(work, |_| true)
}

/// The applications' shaders, but for the ray stages.
pub fn application_shaders(work: &Workspace) -> Vec<PathBuf> {
    let mut shaders =
        corpus_where(work, |source| APPLICATIONS.iter().any(|it| source.contains(it)));
    shaders.retain(|module| {
        let listing = crate::spvsect!["list", module, "--json"].ok().json();
        listing["entry_points"][0]["stage"].as_str().is_some_and(|stage| {
            !["Ray", "Hit", "Miss", "Callable", "Intersection"].iter().any(|it| stage.contains(it))
        })
    });
    shaders
}

fn corpus_where(work: &Workspace, wants_repository: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let folder = material().join("corpus");
    let index = fs::read_to_string(folder.join("INDEX.tsv")).unwrap();
    let binary = |row: &str| match row.split('\t').collect::<Vec<_>>()[..] {
        [_, _, _, repository, ..] if !wants_repository(repository) => None,
        [file, "-", ..] => Some(folder.join(file)),
        [file, environment, ..] => {
            let assembled =
                work.assemble(&fs::read_to_string(folder.join(file)).unwrap(), environment);
            Some(work.write(&format!("{file}.spv"), fs::read(assembled).unwrap()))
        }
        _ => panic!("bad row {row}"),
    };
    index.lines().skip(1).filter_map(binary).collect()
}
