//! Changes planted in real shaders, and then optimised, must be traced to their instruction.

use std::fs;

use rayon::prelude::*;
use serde_json::Value;

use crate::command;
use crate::support::material::application_shaders;
use crate::support::planting::{Planted, another_constant, another_operation};
use crate::support::{SPVSECT, Workspace, count_from, run};

fn share_traced(plant: fn(&[u8], &mut fastrand::Rng) -> Option<Planted>) -> f64 {
    let work = Workspace::new();
    let (shaders, wanted) =
        (application_shaders(&work), count_from("SPVSECT_PLANTED", 40) as usize);
    let options = work.write("small.yaml", "run: {image_size: 16}");
    let is_traced = |attempt: usize| {
        let rng =
            &mut fastrand::Rng::with_seed(attempt as u64 + count_from("SPVSECT_FIRST_SEED", 0));
        let good = rng.choice(&shaders)?;
        let planted = plant(&fs::read(good).unwrap(), rng)?;
        let (changed, bad) =
            (work.write(&format!("{attempt}.planted"), planted.bytes), work.fresh("spv"));
        run(&mut command![
            "spirv-opt",
            "-O",
            "--compact-ids",
            "--scalar-block-layout",
            changed,
            "-o",
            bad
        ]);
        let report = |mut command: std::process::Command| {
            let ran =
                run(command.args(["--json", "--device", "interpreter", "--options"]).arg(&options));
            serde_json::from_str::<Value>(&ran.stdout).unwrap_or_default()
        };
        (report(command![SPVSECT, "run", good, "--against", bad])["verdict"] == "differs")
            .then_some(())?;
        let found = report(command![
            SPVSECT,
            "bisect",
            bad,
            "--good",
            good,
            "--no-reduce",
            "-o",
            work.fresh("out")
        ]);
        let is_traced =
            planted.description.starts_with(&format!("%{}:", found["instructions"][0]["good_id"]));
        if !is_traced {
            println!("{attempt}, {good:?}, {}: {}", planted.description, found["instructions"]);
        }
        Some(is_traced)
    };
    let mut results: Vec<bool> = Vec::new();
    for round in 0..wanted {
        if results.len() < wanted {
            results
                .par_extend((round * 16..(round + 1) * 16).into_par_iter().filter_map(is_traced));
        }
    }
    let traced = results.iter().take(wanted).filter(|it| **it).count();
    println!("{traced} of {wanted} changes were traced to their instruction");
    traced as f64 / wanted as f64
}

#[test]
#[ignore = "part of the sweep"]
fn planted_operations_are_traced() {
    assert!(share_traced(another_operation) >= 0.9);
}

/// No slip that spvsect tries is of this kind, so it stands for faults that nobody foresaw.
#[test]
#[ignore = "part of the sweep"]
fn planted_constants_are_traced() {
    assert!(share_traced(another_constant) >= 0.6);
}
