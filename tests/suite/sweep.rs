//! The long checks, over material that is not part of the project. `SPVSECT_SWEEP` names a folder
//! with `corpus/` (public modules) and `miscompiles/` (real bugs); see docs/testing.md.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::command;
use crate::support::material::{corpus, material};
use crate::support::{
    SPVSECT, Workspace, checks, files_in, run, seeds, stem, variable, vkrun_program,
};

fn check_module(work: &Workspace, module: &Path) {
    checks::round_trips(work, module);
    checks::reassembles(work, module);
    checks::survives_every_pass(work, module);
}

#[test]
#[ignore = "part of the sweep"]
fn the_corpus_survives_everything() {
    let work = Workspace::new();
    corpus(&work).par_iter().for_each(|module| check_module(&work, module));
}

#[test]
#[ignore = "part of the sweep"]
fn libclc_survives_everything() {
    check_module(&Workspace::new(), &crate::support::libclc());
}

#[test]
#[ignore = "part of the sweep"]
fn generated_shaders_compute_the_same_after_inlining() {
    seeds(20).into_par_iter().for_each(|seed| {
        let work = Workspace::new();
        checks::inlining_keeps_the_result(
            &work,
            &work.generate(20, seed, &[]),
            &format!("generated shader {seed}"),
        );
    });
}

#[test]
#[ignore = "part of the sweep"]
fn tangled_programs_compute_the_same_after_inlining() {
    seeds(20).into_par_iter().for_each(|seed| {
        let debug_flags = [&[][..], &["-g"], &[], &["-gVS"], &[]][seed as usize % 5];
        checks::tangled_program_survives_inlining(&Workspace::new(), seed + 100, debug_flags);
    });
}

/// Debian 12's spirv-opt and lavapipe have the bugs; the recent lavapipe is the reference for oak.
fn hunt(case: &Path, judge: &[&str]) {
    let answer = fs::read_to_string(case.join("answer.txt")).unwrap();
    let field = |key: &str| {
        answer.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).unwrap()
    };
    let (work, input) = (Workspace::new(), case.join("shader.spv"));
    let optimizer =
        work.script("counting-opt", "echo >> starts\nexec \"$SPIRV_OPT_2023_1\" \"$@\"");
    let mut bisect = command![
        SPVSECT,
        "bisect",
        input,
        "--json",
        "--spirv-opt",
        optimizer,
        "-o",
        work.path("out")
    ];
    bisect.args((field("tool") == "spirv-opt").then(|| format!("--opt={}", field("flags"))));
    let started = std::time::Instant::now();
    let report =
        run(bisect.args(judge).env("VK_ICD_FILENAMES", variable("SYSTEM_ICD"))).ok().json();
    let pass = &report["first_bad_pass"];
    let found = if pass.is_null() {
        "none (driver) none".to_owned()
    } else {
        format!("{} {}", pass["name"].as_str().unwrap(), pass["index"])
    };
    assert_eq!(
        found,
        format!("{} {}", field("first_bad_pass"), field("first_bad_pass_index")),
        "{case:?}"
    );
    assert_eq!(report["culprits"][0], field("guilty_function"), "{case:?}");
    let [probes, reducing, repro, whole] =
        ["probes", "reduction_probes", "repro_bytes", "input_bytes"]
            .map(|key| report[key].as_u64().unwrap());
    let starts = work.count_lines("starts");
    println!(
        "{}: {probes} probes, {reducing} to reduce, {starts} starts, {:.1?}, {whole} to {repro} bytes",
        stem(case),
        started.elapsed()
    );
    assert!(
        probes <= 80 && starts <= 100 + 3 * reducing as usize && repro * 2 <= whole,
        "{case:?}"
    );
}

fn real_bugs() -> Vec<PathBuf> {
    files_in(&material().join("miscompiles"), "txt")
        .iter()
        .map(|answer| answer.parent().unwrap().to_owned())
        .collect()
}

fn answer_has(case: &Path, line: &str) -> bool {
    fs::read_to_string(case.join("answer.txt")).unwrap().lines().any(|it| it == line)
}

#[test]
#[ignore = "part of the sweep"]
fn real_bugs_are_found_with_an_outside_judge() {
    let vkrun = format!("'{}'", vkrun_program().display());
    let two_drivers = format!(
        "test \"$({vkrun} {{}})\" = \"$(VK_ICD_FILENAMES='{}' {vkrun} {{}})\"",
        variable("VK_ICD_FILENAMES")
    );
    for case in real_bugs() {
        match (answer_has(&case, "tool: lavapipe"), answer_has(&case, "kind: wrong-result")) {
            (true, _) => hunt(&case, &["--test", &two_drivers]),
            (false, true) => hunt(&case, &["--compare", &vkrun]),
            (false, false) => hunt(&case, &[]),
        }
    }
}

#[test]
#[ignore = "part of the sweep"]
fn real_bugs_are_found_by_the_built_in_runner() {
    for case in real_bugs().iter().filter(|case| answer_has(case, "kind: wrong-result")) {
        let devices = [
            "--device",
            &variable("SYSTEM_ICD"),
            "--reference-device",
            &variable("VK_ICD_FILENAMES"),
        ];
        hunt(case, if answer_has(case, "tool: lavapipe") { &devices } else { &[] });
    }
}

#[test]
#[ignore = "part of the sweep"]
fn edits_at_random_places_keep_the_corpus_valid_or_refuse() {
    let work = Workspace::new();
    let tallies: Vec<_> = (corpus(&work).par_iter())
        .map(|module| {
            crate::debugging::edit_at_random_places(&work, module, seeds(30).end.div_ceil(10))
        })
        .collect();
    let [applied, refused] = [0, 1].map(|at| tallies.iter().map(|it| it[at]).sum::<usize>());
    println!("{applied} edits were applied, and {refused} refused");
    assert!(applied > refused);
}
