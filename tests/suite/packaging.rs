//! What installing needs of the repository.

use std::ffi::OsStr;

use crate::support::in_repository;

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
