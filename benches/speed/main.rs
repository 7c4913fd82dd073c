//! Times whole spvsect processes beside SPIRV-Tools, and prints Markdown tables.
//! Arguments choose among the sections: `peers`, `scaling`, `shapes`, `folder`, `interface`,
//! `application`, `interpreter` and `work`. With `SPVSECT_BASELINE` set to another build, that is the only peer.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a panic ends the benchmark"
)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/suite/support/mod.rs"]
mod support;

mod application;
mod cost;
mod interface;
mod interpreter;
mod terminal;
mod work;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cost::{BASELINE, Cost, measure};
use support::{SPVSECT, Workspace, shapes};

fn replay(work: &Workspace, steps: &str, input: &Path, output: &Path) -> Cost {
    let options = work.write("steps.yaml", format!("steps: {steps}"));
    measure(work, command![SPVSECT, "replay", options, input, "--no-validate", "-o", output])
}

fn inline(work: &Workspace, input: &Path) -> (Cost, PathBuf) {
    let output = work.fresh("spv");
    (replay(work, support::checks::INLINE_ALL, input, &output), output)
}

fn peers(work: &Workspace) {
    println!("\n| Work | spvsect | SPIRV-Tools | Faster |\n|---|---|---|---|");
    let row = |name: &str, ours: Cost, theirs: Command| {
        if BASELINE.is_some() {
            return println!("| {name} | {ours} | | |");
        }
        let theirs = measure(work, theirs);
        println!("| {name} | {ours} | {theirs} | {:.1}× |", theirs.seconds / ours.seconds)
    };
    let output = work.fresh("spv");
    let optimize = |input: &Path, passes: &[&str]| {
        let mut command = command!["spirv-opt", "--skip-validation", input, "-o", output];
        command.args(passes);
        command
    };
    row(
        "load and write libclc",
        replay(work, "[]", &support::libclc(), &work.fresh("spv")),
        optimize(&support::libclc(), &[]),
    );
    row(
        "`show` libclc",
        measure(work, command![SPVSECT, "show", support::libclc()]),
        command!["spirv-dis", support::libclc()],
    );
    for functions in [500, 2000] {
        let input = work.generate(functions, 1, &[]);
        let (ours, inlined) = inline(work, &input);
        let passes =
            ["--merge-return", "--inline-entry-points-exhaustive", "--eliminate-dead-functions"];
        row(&format!("inline {functions} functions"), ours, optimize(&input, &passes));
        if BASELINE.is_some() {
            support::run(&mut optimize(&input, &passes)).ok();
        }
        for (inliner, after) in [("spvsect", &inlined), ("spirv-opt", &output)] {
            let ours = measure(work, command![SPVSECT, "diff", input, after]);
            let theirs = command!["spirv-diff", input, after];
            row(&format!("`diff` across {inliner}'s inlining of {functions}"), ours, theirs);
        }
    }
}

fn costs(work: &Workspace, input: &Path) -> [Cost; 5] {
    let (inlining, inlined) = inline(work, input);
    let [list, show] = ["list", "show"].map(|name| measure(work, command![SPVSECT, name, input]));
    [
        list,
        show,
        replay(work, "[{nop: '*'}]", input, &work.fresh("spv")),
        inlining,
        measure(work, command![SPVSECT, "diff", input, inlined]),
    ]
}

const COLUMNS: &str =
    "`list` | `show` | nop all | inline all | `diff` across it |\n|---|---|---|---|---|---|";

fn scaling(work: &Workspace) {
    println!("\n| Functions | {COLUMNS}");
    let [small, large] =
        [200, 2000].map(|functions| costs(work, &work.generate(functions, 1, &[])));
    println!(
        "| 200 | {} |\n| 2,000 | {} |",
        small.map(|it| it.to_string()).join(" | "),
        large.map(|it| it.to_string()).join(" | ")
    );
    let ratio = |(small, large): (&Cost, &Cost)| {
        format!("{:.1}×, {:.1}×", large.seconds / small.seconds, large.megabytes / small.megabytes)
    };
    println!("| ratio | {} |", small.iter().zip(&large).map(ratio).collect::<Vec<_>>().join(" | "));
}

fn extreme_shapes(work: &Workspace) {
    println!("\n| Shape | {COLUMNS}");
    let shader = |body: String| {
        let glsl = format!(
            "#version 450\nlayout(binding = 0) buffer B {{ uint w[]; }};\nuint f(uint x, uint y) \
             {{\n{body} return y; }}\nvoid main() {{ w[0] = f(w[0], w[1]); }}"
        );
        work.compile("comp", &glsl, &[])
    };
    let statements = "if (x == y) return x; x = x * 3u + y; y ^= x >> 3u;\n";
    let one_loop = format!("for (uint i = 0u; i < w[2]; ++i) {{ {} }}", statements.repeat(10_000));
    let many_loops = format!("do {{ {statements} }} while (x < 7u);").repeat(10_000);
    for (name, input) in [
        ("one function of 200,000 instructions, with 10,000 returns in a loop", shader(one_loop)),
        ("10,000 loops that each hold a return", shader(many_loops)),
        ("a call chain 10,000 deep", work.write("deep.spv", shapes::call_chain(10_000, 1))),
        ("10,000 calls in one block", work.write("wide.spv", shapes::call_chain(1, 10_000))),
    ] {
        println!("| {name} | {} |", costs(work, &input).map(|it| it.to_string()).join(" | "));
    }
}

/// 10,000 copies of a few shaders, told apart by their generator words, and their size in kB.
fn write_dump(work: &Workspace) -> (PathBuf, usize) {
    let models: Vec<Vec<u8>> =
        (0..8).map(|seed| fs::read(work.generate(3 + seed, seed as u64, &[])).unwrap()).collect();
    for (number, model) in (0..10_000_u32).zip(models.iter().cycle()) {
        work.write(
            &format!("dump/{number:05}.comp"),
            [&model[..8], &number.to_le_bytes(), &model[12..]].concat(),
        );
    }
    (work.path("dump"), models.iter().map(Vec::len).sum::<usize>() / models.len() / 1000)
}

fn folder(work: &Workspace) {
    let (dump, average) = write_dump(work);
    println!("\n| On 10,000 modules of {average} kB | Cost |\n|---|---|");
    println!("| `list --json` | {} |", measure(work, command![SPVSECT, "list", dump, "--json"]));
    println!(
        "| `replay`, stubbing all | {} |",
        replay(work, "[{nop: '*'}]", &dump, &work.path("overrides"))
    );
    let pipeline = work.write("pipeline.yaml", "pipeline: [{dont-inline: '*'}]");
    for (name, test, options) in [
        ("by stubbing", "test -e {}/07777.comp", None),
        (
            "for a pair, with a pipeline",
            "! test -e {}/01234.comp -a -e {}/07777.comp",
            Some(&pipeline),
        ),
    ] {
        // A validator that accepts everything: spirv-val's time is not spvsect's.
        let mut bisect = command![
            SPVSECT,
            "bisect",
            dump,
            "--fresh",
            "--spirv-val",
            "/bin/true",
            "-o",
            work.path("found"),
            "--test",
            test
        ];
        bisect.args(options.into_iter().flat_map(|path| ["--options".as_ref(), path.as_os_str()]));
        let cost = measure(work, bisect);
        let report: serde_json::Value =
            serde_json::from_slice(&fs::read(work.path("found/report.json")).unwrap()).unwrap();
        println!(
            "| `bisect` {name} | {cost}; {} in {} probes |",
            report["modules"], report["module_probes"]
        );
    }
}

fn main() {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let sections = [
        ("peers", peers as fn(&Workspace)),
        ("scaling", scaling),
        ("shapes", extreme_shapes),
        ("folder", folder),
        ("interface", interface::measure),
        ("application", application::measure),
        ("interpreter", interpreter::measure),
        ("work", work::measure),
    ];
    for (name, section) in sections {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            section(&Workspace::new());
        }
    }
}
