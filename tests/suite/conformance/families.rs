//! Random programs over each family of instructions, on which no driver may be blamed.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Device, assert_none, objection, report_of, small_images};
use crate::command;
use crate::support::{Workspace, files_in, fixture, grammar, run, seeds, stem};

/// `floats.comp` and the like. `SPVSECT_FAMILY` chooses one.
pub fn families() -> Vec<String> {
    let wanted = std::env::var("SPVSECT_FAMILY").unwrap_or_default();
    let files = files_in(&fixture("families"), "rules");
    let names = files.iter().map(|file| stem(file).to_owned());
    names.filter(|name| name.contains('.') && name.starts_with(&wanted)).collect()
}

/// The source stays in Cargo's folder for tests, so that a failure can be looked into.
fn write_program(family: &str, seed: u64) -> PathBuf {
    let rules = |name| fs::read_to_string(fixture(&format!("families/{name}.rules"))).unwrap();
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{seed}-{family}"));
    let draft = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::write(&draft, grammar::generate(&(rules("common") + &rules(family)), seed)).unwrap();
    draft.persist(&path).unwrap();
    path
}

/// Every other program is optimised, for the phis and selects that glslang does not emit.
pub fn compile(work: &Workspace, family: &str, seed: u64) -> PathBuf {
    let source = fs::read_to_string(write_program(family, seed)).unwrap();
    let module = match family.rsplit('.').next().unwrap() {
        "spvasm" => return work.assemble(&source, "spv1.4"),
        stage => work.compile(stage, &source, &["-g"]),
    };
    if seed % 2 == 1 {
        run(&mut command!["spirv-opt", "-O", "--scalar-block-layout", module, "-o", module]).ok();
    }
    module
}

struct Tally {
    ran: u64,
    complaints: Vec<String>,
    /// Of the scalars written, those that are exact or within a range, and all.
    determined: [u64; 2],
}

fn try_family(family: &str, device: Device) -> Tally {
    let work = Workspace::new();
    let try_seed = |seed: u64| {
        let mut trial = device.trial(&compile(&work, family, seed));
        (seed, report_of(trial.args(small_images(&work)).args(["--seed", &(seed % 4).to_string()])))
    };
    let mut tally = Tally { ran: 0, complaints: Vec::new(), determined: [0; 2] };
    for (seed, report) in seeds(2).into_par_iter().map(try_seed).collect::<Vec<_>>() {
        let message = report["message"].as_str().unwrap_or("");
        if device == Device::SwiftShader && message.contains("lacks the feature") {
            continue;
        }
        let undefined = report["undefined"].get(0).map(|first| format!("undefined: {first}"));
        let complaint = objection(&report).or(undefined);
        tally.complaints.extend(complaint.map(|text| format!("{seed}-{family}: {text}")));
        tally.ran += 1;
        let count = |key: &str| report["determined"][key].as_u64().unwrap_or(0);
        tally.determined[0] += count("exact") + count("range");
        tally.determined[1] +=
            ["exact", "range", "open", "undefined"].map(count).iter().sum::<u64>();
    }
    tally
}

fn no_family_blames(device: Device, left_out: &[&str]) {
    let mut complaints = Vec::new();
    for family in families().iter().filter(|it| !left_out.contains(&it.as_str())) {
        let Tally { ran, complaints: own, determined: [determined, all] } =
            try_family(family, device);
        let share = 100.0 * determined as f64 / all.max(1) as f64;
        println!("{device:?}, {family}: {ran} ran, {} failed, {share:.1}% determined", own.len());
        complaints.extend(own);
        // An interpreter that allowed anything would blame nobody.
        complaints.extend((share < 75.0).then(|| format!("{family}: {share:.1}% is determined")));
    }
    assert_none(complaints);
}

#[test]
#[ignore = "needs glslang, spirv-opt and a recent lavapipe"]
fn lavapipe_stays_within_the_ranges_with_recent_tools() {
    no_family_blames(Device::Lavapipe, &[]);
}

#[test]
#[ignore = "needs glslang, spirv-opt and SwiftShader"]
fn swiftshader_stays_within_the_ranges_with_recent_tools() {
    // It lacks variable pointers, and offers device addresses but crashes on any use of one.
    no_family_blames(Device::SwiftShader, &["pointers.spvasm", "addresses.comp"]);
}
