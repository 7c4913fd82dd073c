//! No module makes the interpreter panic, or take memory without bound.

use std::fs;
use std::path::Path;

use rayon::prelude::*;

use super::{assert_none, families};
use crate::command;
use crate::support::damage::mutate_module;
use crate::support::{SPVSECT, Workspace, run, seeds};

const MOST_MEGABYTES: u64 = 2048;

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn damaged_programs_of_every_family_never_panic() {
    let work = Workspace::new();
    let damage = |(family, seed): (&String, u64)| {
        let bytes = fs::read(families::compile(&work, family, seed)).unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut ran, mut panics) = (0, Vec::new());
        for round in 0..60 {
            let damaged = mutate_module(&bytes, &mut rng);
            let Ok(module) = spvsect::Module::from_bytes(&damaged) else { continue };
            let interpret = std::panic::AssertUnwindSafe(|| spvsect::interpret(&module, seed));
            match std::panic::catch_unwind(interpret) {
                Ok(result) => ran += usize::from(result.is_ok()),
                Err(_) => {
                    let name = format!("panic-{seed}-{round}-{family}.spv");
                    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
                    fs::write(&kept, damaged).unwrap();
                    panics.push(kept.display().to_string());
                }
            }
        }
        assert!(ran > 0, "no damaged {family} got as far as running");
        panics
    };
    let families = families::families();
    let all: Vec<_> = families.iter().flat_map(|it| seeds(1).map(move |seed| (it, seed))).collect();
    assert_none(all.into_par_iter().flat_map(damage).collect());
}

#[test]
#[ignore = "needs glslang and GNU time"]
fn shaders_that_ask_for_too_much_end_within_bounded_memory() {
    let work = Workspace::new();
    let doubling: String = (1..40)
        .map(|n| format!("uint f{n}(uint x) {{ return f{0}(f{0}(x)); }}\n", n - 1))
        .collect();
    for (declarations, body) in [
        ("", "uint big[500000000]; big[w[0]] = 1u; w[1] = big[w[2]];"),
        ("uint big[1000000];", "big[w[0]] = 1u; barrier(); w[1] = big[w[2]];"),
        ("shared uint big[900000000];", "big[w[0]] = 1u; w[1] = big[w[2]];"),
        (
            "struct S { mat4 m[4096]; }; S a[4096], b[4096];",
            "a = b; w[1] = uint(a[w[0]].m[1][1].x);",
        ),
        (&format!("uint f0(uint x) {{ return x + 1u; }}\n{doubling}"), "w[0] = f39(w[1]);"),
        ("", "for (uint k = 0u; k != 1u; k += 2u) atomicAdd(w[k & 1023u], 1u);"),
    ] {
        let glsl = format!(
            "#version 450\nlayout(local_size_x = 1024) in;
             layout(binding = 0) buffer Words {{ uint w[]; }};
             {declarations}\nvoid main() {{ {body} }}"
        );
        let (module, peak) = (work.compile("comp", &glsl, &[]), work.fresh("txt"));
        let mut timed = command!["time", "-f", "%M", "-o", peak, SPVSECT, "run", module];
        let ran = run(timed.args(["--device", "interpreter", "--timeout", "1", "--json"]));
        assert!(ran.json()["outcome"].is_string() && matches!(ran.status, Some(0..=3)), "{ran:?}");
        let kilobytes: u64 =
            fs::read_to_string(peak).unwrap().lines().last().unwrap().parse().unwrap();
        assert!(kilobytes >> 10 < MOST_MEGABYTES, "{} MB for {body}", kilobytes >> 10);
    }
}
