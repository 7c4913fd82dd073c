//! Imports point down the layers of docs/architecture.md.

use std::fs;

use crate::support::{files_in, in_repository};

/// From the bottom up. Layers in one row do not know each other.
const LAYERS: [&[&str]; 10] = [
    &["host"],
    &["ir"],
    &["workload"],
    &["vulkan"],
    &["passes", "diff", "run"],
    &["session"],
    &["search", "judge"],
    &["bisect"],
    &["tui"],
    &["cli"],
];

#[test]
fn imports_point_down() {
    for (height, layer) in LAYERS
        .iter()
        .enumerate()
        .flat_map(|(height, row)| row.iter().map(move |layer| (height, layer)))
    {
        let forbidden: Vec<&str> = LAYERS[if *layer == "search" { 0 } else { height }..].concat();
        for file in files_in(&in_repository("src").join(layer), "rs") {
            let source = fs::read_to_string(&file).unwrap();
            for other in forbidden.iter().filter(|other| *other != layer) {
                assert!(!source.contains(&format!("crate::{other}")), "{file:?} imports {other}");
            }
        }
    }
}
