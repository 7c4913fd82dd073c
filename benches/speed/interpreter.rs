//! The interpreter beside Oclgrind and lavapipe.

use std::path::Path;
use std::process::Command;

use crate::command;
use crate::support::material::application_shaders;
use crate::support::{SPVSECT, Workspace, run};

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

/// The least processor time of some runs, in seconds. `None` if the command fails.
pub fn fastest(command: &Command, runs: u32) -> Option<f64> {
    let script = r#"TIMEFORMAT='%3U %3S'; time "$@" >/dev/null 2>&1"#;
    let mut timed = command!["bash", "-c", script, "bash", command.get_program()];
    timed.args(command.get_args()).current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    (0..runs).try_fold(f64::INFINITY, |least, _| {
        let ran = run(timed.env("LC_ALL", "C"));
        let seconds = ran.stderr.split_whitespace().map(|it| it.parse::<f64>().unwrap());
        (ran.status == Some(0)).then(|| least.min(seconds.sum()))
    })
}

fn interpreter_loop(work: &Workspace, rounds: u32, is_optimized: bool) -> Command {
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
    let mut command = command!["taskset", "-c", "0", SPVSECT, "run", module, "--options", options];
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
    run(interpreter_loop(work, 9, true).arg("-o").arg(&results)).ok();
    let bytes = std::fs::read(results.join("set-0-binding-0.bin")).unwrap();
    let last = u32::from_le_bytes(bytes.as_chunks().0[INVOCATIONS as usize - 1]);
    run(&mut oclgrind_loop(work, 9, true)).ok().says(&format!("[{}] = {last}", INVOCATIONS - 1));
}

fn against_oclgrind(work: &Workspace) {
    check_same_words(work);
    println!("\n| Integer loop | Interpreter | Oclgrind | Faster |\n|---|---|---|---|");
    for (name, is_optimized) in [("Unoptimised", false), ("Optimised", true)] {
        // The time of no rounds at all is that of starting and compiling.
        let net = |command: fn(&Workspace, u32, bool) -> Command, runs| {
            let time = |rounds| fastest(&command(work, rounds, is_optimized), runs).unwrap();
            time(ROUNDS) - time(0)
        };
        let (ours, theirs) = (net(interpreter_loop, 3), net(oclgrind_loop, 1));
        println!("| {name} | {:.0} ms | {theirs:.1} s | {:.0}× |", ours * 1e3, theirs / ours);
    }
}

fn on_every_core(work: &Workspace) {
    let pinned = interpreter_loop(work, 10 * ROUNDS, true);
    let words = Vec::from_iter(pinned.get_args().skip_while(|it| *it != SPVSECT));
    let mut free = Command::new(words[0]);
    free.args(&words[1..]);
    let [one, all] = [pinned, free].map(|it| crate::measure(work, it).seconds);
    let cores = rayon::current_num_threads();
    println!("\nOn {cores} cores the loop runs {:.1} times as fast as on one.", one / all);
}

fn against_lavapipe(work: &Workspace) {
    let seconds = |module: &Path, device| {
        fastest(&command![SPVSECT, "run", module, "--timeout", "10", "--device", device], 2)
    };
    let both = |module: &_| {
        let theirs = seconds(module, "llvmpipe")?;
        Some([seconds(module, "interpreter")?, theirs])
    };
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
    if crate::cost::BASELINE.is_some() {
        return println!("\nThe interpreter is timed only against its peers.");
    }
    against_oclgrind(work);
    on_every_core(work);
    match std::env::var_os("SPVSECT_SWEEP") {
        Some(_) => against_lavapipe(work),
        None => println!("\nSPVSECT_SWEEP names no corpus, so lavapipe is not timed."),
    }
}
