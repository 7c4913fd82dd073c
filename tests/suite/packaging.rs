//! What installing needs of the repository.

use std::ffi::OsStr;

use crate::command;
use crate::support::{files_in, in_repository, run};

/// `cargo install --git` looks into every folder that is not hidden, and refuses to choose.
#[test]
fn a_git_url_leads_to_one_package() {
    let is_searched = |name: &OsStr| name != "target" && !name.as_encoded_bytes().starts_with(b".");
    let entries = walkdir::WalkDir::new(in_repository("")).min_depth(1).into_iter();
    let manifests: Vec<_> = entries
        .filter_entry(|entry| is_searched(entry.file_name()))
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.ends_with("Cargo.toml"))
        .collect();
    assert_eq!(manifests, [in_repository("Cargo.toml")]);
}

/// build.rs needs the layer's sources wherever the package is installed.
#[test]
fn the_package_holds_the_layer() {
    let mut list = command![env!("CARGO"), "package", "--list", "--allow-dirty", "--offline"];
    let listed = run(list.current_dir(in_repository(""))).ok().stdout;
    let sources = files_in(&in_repository("src/layer"), "rs");
    assert!(sources.len() > 20);
    for source in sources.iter().chain([&in_repository("build.rs")]) {
        let relative = source.strip_prefix(in_repository("")).unwrap();
        assert!(
            listed.lines().any(|line| relative.to_str() == Some(line)),
            "{relative:?} is not in\n{listed}"
        );
    }
}
