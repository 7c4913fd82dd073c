//! The long checks, over material that is not part of the project. `SPVSECT_SWEEP` names a folder
//! with `corpus/` (public modules) and `miscompiles/` (real bugs); see docs/testing.md.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::support::{Workspace, checks};

const LIBCLC: &str = "/usr/lib/clc/spirv64-mesa3d-.spv";

fn material() -> PathBuf {
    std::env::var_os("SPVSECT_SWEEP").expect("SPVSECT_SWEEP must name the folder to sweep").into()
}

fn corpus(work: &Workspace) -> Vec<PathBuf> {
    let folder = material().join("corpus");
    let index = fs::read_to_string(folder.join("INDEX.tsv")).unwrap();
    let binary = |row: &str| match row.split('\t').collect::<Vec<_>>()[..] {
        [file, "-", ..] => folder.join(file),
        [file, environment, ..] => {
            let assembled =
                work.assemble(&fs::read_to_string(folder.join(file)).unwrap(), environment);
            work.write(&format!("{file}.spv"), fs::read(assembled).unwrap())
        }
        _ => panic!("bad row {row}"),
    };
    index.lines().skip(1).map(binary).collect()
}

fn check_module(work: &Workspace, module: &Path) {
    checks::round_trips(work, module);
    checks::reassembles(work, module);
    checks::survives_every_pass(work, module);
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SPVSECT_SEEDS").map_or(20, |count| count.parse().unwrap())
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
    check_module(&Workspace::new(), Path::new(LIBCLC));
}

#[test]
#[ignore = "part of the sweep"]
fn generated_shaders_compute_the_same_after_inlining() {
    seeds().into_par_iter().for_each(|seed| {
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
    seeds()
        .into_par_iter()
        .for_each(|seed| checks::tangled_program_survives_inlining(&Workspace::new(), seed + 100));
}
