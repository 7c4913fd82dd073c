//! Imports point down the layers of docs/architecture.md, and form no circle inside a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use regex_lite::Regex;

use crate::support::{files_in, in_repository};

/// From the bottom up. Layers in one row do not know each other.
const LAYERS: [&[&str]; 13] = [
    &["host"],
    &["ir"],
    &["workload"],
    &["vulkan", "interpreter"],
    &["passes", "diff", "run"],
    &["session", "trace"],
    &["blame"],
    &["app"],
    &["search", "judge", "check"],
    &["reduce", "amber"],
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

/// A path from the crate's root, such as `["ir", "print", "names"]`.
type ModulePath = Vec<String>;

/// The paths that one file mentions, outside its comments and tests.
#[derive(Default)]
struct Mentions {
    /// What each name of a `use` stands for.
    imported: BTreeMap<String, ModulePath>,
    /// All but the re-exports, which only pass a name on.
    needed: Vec<ModulePath>,
}

impl Mentions {
    fn of(module: &[String], source: &str) -> Self {
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = Regex::new(r"(?m)^\s*//.*").unwrap().replace_all(code, "");
        let use_item = Regex::new(r"(?m)^\s*(pub\S* )?use ([^;]+);").unwrap();
        let mut mentions = Self::default();
        for item in use_item.captures_iter(&code) {
            for (name, path) in use_tree(&item[2]) {
                let path = absolute(module, &path);
                mentions.needed.extend(item.get(1).is_none().then(|| path.clone()));
                mentions.imported.insert(name, path);
            }
        }
        let rest = use_item.replace_all(&code, "");
        for path in Regex::new(r"\w+(::\w+)+").unwrap().find_iter(&rest) {
            let segments: Vec<_> = path.as_str().split("::").map(String::from).collect();
            mentions.needed.push(absolute(module, &segments));
        }
        mentions
    }
}

/// Each name that a `use` brings in, with its path as written.
fn use_tree(tree: &str) -> Vec<(String, ModulePath)> {
    let (mut leaves, mut path, mut groups) = (Vec::new(), ModulePath::new(), Vec::new());
    let token = Regex::new(r"as \w+|\w+|[{},]").unwrap();
    let mut name = None;
    for token in token.find_iter(tree).map(|it| it.as_str()).chain([","]) {
        match token {
            "{" => groups.push(path.len()),
            "," | "}" => {
                leaves.extend(name.take().map(|name| (name, path.clone())));
                let kept = if token == "}" { groups.pop() } else { groups.last().copied() };
                path.truncate(kept.unwrap_or(0));
            }
            "self" => name = path.last().cloned(),
            _ if token.starts_with("as ") => name = Some(token["as ".len()..].to_owned()),
            _ => {
                path.push(token.to_owned());
                name = Some(token.to_owned());
            }
        }
    }
    leaves
}

fn absolute(module: &[String], path: &[String]) -> ModulePath {
    let mut absolute = module.to_vec();
    for segment in path {
        match segment.as_str() {
            "crate" => absolute.clear(),
            "super" => drop(absolute.pop()),
            _ => absolute.push(segment.clone()),
        }
    }
    absolute
}

/// The file that defines what a path names, through any re-exports.
fn home(files: &BTreeMap<ModulePath, Mentions>, path: &[String]) -> ModulePath {
    let depth = (0..=path.len()).rfind(|&depth| files.contains_key(&path[..depth])).unwrap();
    let (module, inside) = path.split_at(depth);
    let imported = inside.first().and_then(|name| files[module].imported.get(name));
    match imported.filter(|target| !target.starts_with(&path[..depth + 1])) {
        Some(target) => home(files, &[target, &inside[1..]].concat()),
        None => module.to_vec(),
    }
}

/// The imports that lie on a circle among the files and subfolders of one folder. A folder's
/// `mod.rs` counts as one of its files.
fn circular_imports(sources: &[(&str, &str)]) -> Vec<String> {
    let read = |(file, source): &(&str, &str)| {
        let segments = file.trim_end_matches(".rs").split('/');
        let module: ModulePath =
            segments.filter(|it| !["mod", "lib"].contains(it)).map(String::from).collect();
        (module.clone(), Mentions::of(&module, source))
    };
    let files: BTreeMap<_, _> = sources.iter().map(read).collect();
    let mut imports = BTreeMap::new();
    for (module, mentions) in &files {
        for path in &mentions.needed {
            let target = home(&files, path);
            let shared = module.iter().zip(&target).take_while(|(a, b)| a == b).count();
            let entry = |path: &[String]| {
                let name = path.get(shared).map_or("mod.rs", String::as_str);
                format!("{}/{name}", path[..shared].join("/"))
            };
            let names: &mut BTreeSet<_> =
                imports.entry((entry(module), entry(&target))).or_default();
            names.extend(path.last().cloned());
        }
    }
    let leads_to = |start: &String, goal: &String| {
        let (mut pending, mut seen) = (vec![start], BTreeSet::new());
        while let Some(next) = pending.pop() {
            let targets = imports.keys().filter(|(from, _)| from == next).map(|(_, to)| to);
            pending.extend(targets.filter(|to| seen.insert(*to)));
        }
        seen.contains(goal)
    };
    let circular = imports.iter().filter(|((from, to), _)| from != to && leads_to(to, from));
    circular.map(|((from, to), names)| format!("{from} -> {to}: {names:?}")).collect()
}

#[test]
fn a_circle_is_seen_through_a_re_export() {
    let sources = |last| {
        [
            ("lib.rs", ""),
            ("a/mod.rs", "pub use b::{self, B as Renamed};\npub use c::d::D;"),
            ("a/b.rs", "use crate::a::D;"),
            ("a/c/mod.rs", ""),
            ("a/c/d.rs", last),
        ]
    };
    assert_eq!(circular_imports(&sources("fn f(_: super::super::Renamed) {}")).len(), 2);
    assert!(circular_imports(&sources("// crate::a::Renamed")).is_empty());
}

#[test]
fn no_folder_has_an_import_circle() {
    let root = in_repository("src");
    let read = |file: PathBuf| {
        let name = file.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        (name, fs::read_to_string(file).unwrap())
    };
    let files: Vec<_> = files_in(&root, "rs").into_iter().map(read).collect();
    let sources = files.iter().map(|(name, source)| (name.as_str(), source.as_str()));
    let sources: Vec<_> = sources.filter(|(name, _)| !name.contains("tests")).collect();
    // The Vulkan layer is a crate of its own.
    let sources: Vec<_> =
        sources.into_iter().filter(|(name, _)| !name.starts_with("layer")).collect();
    let circular = circular_imports(&sources);
    assert!(circular.is_empty(), "these imports form circles:\n{}", circular.join("\n"));
}

#[test]
fn every_folder_opens_with_more_than_a_title() {
    for file in files_in(&in_repository("src"), "rs") {
        let is_root = file.ends_with("mod.rs") || file.ends_with("lib.rs");
        if is_root && !file.with_file_name("").ends_with("tests") {
            let source = fs::read_to_string(&file).unwrap();
            let comment = source.lines().take_while(|line| line.starts_with("//!")).count();
            assert!(comment >= 4, "{file:?} should say how its folder works");
        }
    }
}
