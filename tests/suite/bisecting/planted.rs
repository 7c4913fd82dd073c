//! Slips that are planted in a shader, and then optimised, must be traced to their instruction.
//! Above all, an answer that is decided must be right.

use std::fs;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::Value;

use crate::command;
use crate::support::slips::{Numbered, Planted, Slip};
use crate::support::{SPVSECT, Workspace, count_from, fixture, in_repository, run};

/// How many shaders and places are tried for one slip that changes the output.
const ATTEMPTS: usize = 40;

#[derive(Clone, Copy)]
struct Answer {
    is_first: bool,
    is_decided: bool,
}

/// Of some answers, how many are first, decided, and decided but wrong.
fn tally<'a>(answers: impl Iterator<Item = &'a Answer> + Clone) -> [usize; 3] {
    let count = |holds: fn(&Answer) -> bool| answers.clone().filter(|answer| holds(answer)).count();
    [
        count(|own| own.is_first),
        count(|own| own.is_decided),
        count(|own| own.is_decided && !own.is_first),
    ]
}

struct Trial<'a> {
    work: &'a Workspace,
    shaders: &'a [PathBuf],
    options: PathBuf,
}

impl Trial<'_> {
    /// `None` if spirv-opt fails on the module.
    fn optimized(&self, module: &Path, flags: &[&str]) -> Option<PathBuf> {
        let output = self.work.fresh("spv");
        let mut optimizer = command!["spirv-opt", "--scalar-block-layout", module, "-o", output];
        if run(optimizer.args(flags)).status == Some(0) { Some(output) } else { None }
    }

    fn report(&self, mut command: std::process::Command) -> Value {
        command.args(["--json", "--device", "interpreter", "--options"]).arg(&self.options);
        serde_json::from_str(&run(&mut command).stdout).unwrap_or_default()
    }

    /// The answers with lines on both sides, and with the bad side stripped.
    fn answers(&self, seed: u64, slip: Slip) -> Option<[Answer; 2]> {
        let rng = &mut Rng::with_seed(seed);
        (0..ATTEMPTS).find_map(|_| {
            let shader = rng.choice(self.shaders)?;
            let numbered = Numbered::of(&fs::read(shader).unwrap())?;
            let planted = numbered.plant(slip, rng)?;
            let good = self.work.write(&format!("{seed}.good.spv"), numbered.bytes());
            let changed = self.work.write(&format!("{seed}.planted.spv"), &planted.bytes);
            let bad = self.optimized(&changed, &["-O", "--compact-ids"])?;
            if self.report(command![SPVSECT, "run", good, "--against", bad])["verdict"] != "differs"
            {
                return None;
            }
            let stripped = self.optimized(&bad, &["--strip-debug", "--compact-ids"])?;
            let label = format!("seed {seed}, {}", shader.display());
            Some([bad, stripped].map(|bad| self.hunt(&good, &bad, &planted, &label)))
        })
    }

    fn hunt(&self, good: &Path, bad: &Path, planted: &Planted, label: &str) -> Answer {
        let out = self.work.fresh("out");
        let report =
            self.report(command![SPVSECT, "bisect", bad, "--good", good, "--no-reduce", "-o", out]);
        let first = &report["instructions"][0];
        let is_first = match planted.id {
            Some(id) => first["good_id"] == id,
            None => first["line"] == planted.line && first["grounds"] == "lost-store",
        };
        let is_decided = report["instruction_decided"] == true;
        if !is_first {
            let (id, line, opcode) = (&first["good_id"], &first["line"], &first["opcode"]);
            println!(
                "{label}, line {}, {}: named %{id} {opcode} on line {line}, decided: {is_decided}",
                planted.line, planted.description
            );
        }
        Answer { is_first, is_decided }
    }
}

/// Plants the kinds of slip in turn. Gives the tallies with lines on both sides, and without.
fn plant_and_trace(work: &Workspace, shaders: &[PathBuf], count: u64) -> [[usize; 3]; 2] {
    let trial = Trial { work, shaders, options: work.write("small.yaml", "run: {image_size: 16}") };
    let first_seed = count_from("SPVSECT_FIRST_SEED", 0);
    let answer = |seed: u64| {
        let slip = Slip::ALL[seed as usize % Slip::ALL.len()];
        (slip, trial.answers(seed, slip).expect("no slip of this kind changes an output"))
    };
    let answers: Vec<_> = (first_seed..first_seed + count).into_par_iter().map(answer).collect();
    for slip in Slip::ALL {
        let own = answers.iter().filter(|(kind, _)| *kind == slip).map(|(_, both)| &both[0]);
        println!("{slip:?}: {:?} of {}", tally(own.clone()), own.count());
    }
    let tallies = [0, 1].map(|side| tally(answers.iter().map(|(_, both)| &both[side])));
    let [with_lines, stripped] = tallies;
    println!(
        "first, decided, decided and wrong, of {count}: {with_lines:?}; stripped {stripped:?}"
    );
    tallies
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn slips_in_our_own_shaders_are_traced() {
    // clusters.comp is left out, since spirv-opt has a fault of its own on it.
    let examples =
        ["blur.frag.spv", "particles.comp.spv"].map(|name| in_repository("options").join(name));
    let fixtures = ["loopbound", "swizzle", "floatbits"]
        .map(|name| fixture(&format!("blame/{name}.good.spv")));
    let shaders = [&examples[..], &fixtures].concat();
    let [[first, decided, wrong], [_, _, wrong_when_stripped]] =
        plant_and_trace(&Workspace::new(), &shaders, 28);
    assert!(first >= 23 && decided >= 17, "{first} came first, and {decided} were decided");
    assert_eq!([wrong, wrong_when_stripped], [0, 0]);
}

mod sweep {
    use super::*;
    use crate::support::material::application_shaders;

    #[test]
    #[ignore = "part of the sweep"]
    fn planted_slips_are_traced() {
        let work = Workspace::new();
        let count = count_from("SPVSECT_PLANTED", 140);
        let [[first, decided, wrong], [_, _, wrong_when_stripped]] =
            plant_and_trace(&work, &application_shaders(&work), count);
        let percent = |part: usize| part as f64 * 100.0 / count as f64;
        assert!(percent(first) >= 85.0 && percent(decided) >= 70.0);
        assert!(percent(wrong) <= 1.0 && percent(wrong_when_stripped) <= 1.0);
    }
}
