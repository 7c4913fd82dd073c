//! The interpreter beside Oclgrind and lavapipe.

use std::path::Path;
use std::process::Command;

use crate::support::material::application_shaders;
use crate::support::{SPVSECT, Workspace, run};
use crate::{command, time};

const INVOCATIONS: u32 = 1024;
const ROUNDS: u32 = 1000;

/// The same text is GLSL and OpenCL C. Its branch, loads and stores depend on the data.
fn integer_loop(rounds: u32) -> String {
    format!(
        "uint x = words[i], y = i;
         for (uint k = 0u; k < {rounds}u; ++k) {{
             x = x * 1664525u + 1013904223u;
             y += (x >> 16) ^ (y << 3);
             if ((x & 256u) != 0u) y ^= k; else words[i] += y;
         }}
         words[i] += x + y;"
    )
}

fn fastest(command: &mut Command, runs: u32) -> f64 {
    (0..runs).map(|_| time(command)).fold(f64::INFINITY, f64::min)
}

fn interpreter_loop(work: &Workspace, rounds: u32, is_optimized: bool, cores: &str) -> Command {
    let glsl = format!(
        "#version 450
         layout(local_size_x = 64) in;
         layout(binding = 0) buffer Words {{ uint words[]; }};
         void main() {{ uint i = gl_GlobalInvocationID.x; {} }}",
        integer_loop(rounds)
    );
    let module = work.compile("comp", &glsl, &[]);
    if is_optimized {
        run(&mut command!["spirv-opt", "-O", module, "-o", module]).ok();
    }
    let options = work.write("run.yaml", format!("run: {{dispatch: {}}}", INVOCATIONS / 64));
    let mut command =
        command!["taskset", "-c", cores, SPVSECT, "run", module, "--options", options];
    command.args(["--device", "interpreter"]);
    command
}

fn oclgrind_loop(work: &Workspace, rounds: u32, is_optimized: bool) -> Command {
    let body = integer_loop(rounds);
    let kernel =
        format!("kernel void f(global uint *words) {{ uint i = get_global_id(0); {body} }}");
    let name = format!("loop-{rounds}");
    work.write(&format!("{name}.cl"), kernel);
    let (bytes, last) = (INVOCATIONS * 4, INVOCATIONS - 1);
    let simulation = work.write(
        &format!("{name}.sim"),
        format!("{name}.cl\nf\n{INVOCATIONS} 1 1\n64 1 1\n<size={bytes} range=0:1:{last} dump>\n"),
    );
    let mut command = command!["taskset", "-c", "0", "oclgrind-kernel", "--num-threads", "1"];
    command.args(["--data-races", "--uninitialized"]);
    command
        .args((!is_optimized).then_some(["--build-options", "-cl-opt-disable"]).iter().flatten());
    command.arg(simulation).current_dir(work.path(""));
    command
}

/// Both programs must compute the same words, or the race means nothing.
fn check_same_words(work: &Workspace) {
    let results = work.fresh("results");
    run(interpreter_loop(work, 9, true, "0").arg("-o").arg(&results)).ok();
    let bytes = std::fs::read(results.join("set-0-binding-0.bin")).unwrap();
    let last = u32::from_le_bytes(bytes.as_chunks().0[INVOCATIONS as usize - 1]);
    run(&mut oclgrind_loop(work, 9, true)).ok().says(&format!("[{}] = {last}", INVOCATIONS - 1));
}

fn against_oclgrind(work: &Workspace) {
    check_same_words(work);
    println!(
        "\n| Integer loop | Interpreter | On all cores | Oclgrind | Faster |\n|---|---|---|---|---|"
    );
    let cores = format!("0-{}", std::thread::available_parallelism().unwrap().get() - 1);
    for (name, is_optimized) in [("Unoptimised", false), ("Optimised", true)] {
        // The time of no rounds at all is that of starting and compiling.
        let net = |command: &dyn Fn(u32) -> Command, runs| {
            fastest(&mut command(ROUNDS), runs) - fastest(&mut command(0), runs)
        };
        let [one, all] = ["0", &cores]
            .map(|cores| net(&|rounds| interpreter_loop(work, rounds, is_optimized, cores), 5));
        let theirs = net(&|rounds| oclgrind_loop(work, rounds, is_optimized), 2);
        let [one_ms, all_ms] = [one, all].map(|it| it * 1e3);
        println!(
            "| {name} | {one_ms:.0} ms | {all_ms:.0} ms | {theirs:.1} s | {:.0}× |",
            theirs / one
        );
    }
}

fn against_lavapipe(work: &Workspace) {
    let seconds = |module: &Path, device| {
        let mut command = command![SPVSECT, "run", module, "--timeout", "10", "--device", device];
        (run(&mut command).status == Some(0)).then(|| fastest(&mut command, 3))
    };
    let both = |module: &_| Some([seconds(module, "interpreter")?, seconds(module, "llvmpipe")?]);
    let times: Vec<[f64; 2]> = application_shaders(work).iter().filter_map(|it| both(it)).collect();
    println!("\n| {} shaders | Median | 90th percentile | Worst |\n|---|---|---|---|", times.len());
    let row = |name: &str, value: fn(&[f64; 2]) -> f64| {
        let mut values: Vec<f64> = times.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        let at = |percent: usize| values[(values.len() - 1) * percent / 100];
        println!("| {name} | {:.2} | {:.2} | {:.2} |", at(50), at(90), at(100));
    };
    row("Interpreter, ms", |it| it[0] * 1e3);
    row("Lavapipe, ms", |it| it[1] * 1e3);
    row("Ratio, shader by shader", |it| it[0] / it[1]);
}

pub fn measure(work: &Workspace) {
    against_oclgrind(work);
    match std::env::var_os("SPVSECT_SWEEP") {
        Some(_) => against_lavapipe(work),
        None => println!("\nSPVSECT_SWEEP names no corpus, so lavapipe is not timed."),
    }
}
