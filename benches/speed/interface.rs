//! How soon the interface answers on 2,000 functions, and how much memory it takes.

use std::path::Path;
use std::time::Duration;

use crate::support::Workspace;
use crate::terminal::Terminal;

const STEPS: usize = 1000;
const IDLE: Duration = Duration::from_secs(5);

fn row(name: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    println!("| {name} | median {median:.1?}, worst {worst:.1?}, of {} |", times.len());
}

pub fn measure(work: &Workspace) {
    println!("\n| In the interface | Result |\n|---|---|");
    let shader = work.generate(2000, 1, &[]);
    opening(&shader);
    keys(&shader);
    many_steps(&shader);
    values(work);
    let (dump, kilobytes) = crate::write_dump(work);
    let mut terminal = Terminal::open(&dump, &[]);
    let first = terminal.until(|text| text.contains("Shaders")) - terminal.started;
    let all = terminal.until(|text| !text.contains("working…")) - terminal.started;
    let peak = terminal.peak_megabytes();
    println!(
        "| 10,000 modules of {kilobytes} kB: first frame; all read | {first:.2?}; {all:.2?}, \
         {peak} MB |"
    );
}

fn opening(shader: &Path) {
    let time_until = |wanted: &str| {
        let mut terminal = Terminal::open(shader, &[]);
        terminal.until(|text| text.contains(wanted)) - terminal.started
    };
    row("first frame", (0..10).map(|_| time_until("Functions")).collect());
    row("first frame with code", (0..10).map(|_| time_until("OpLabel")).collect());
}

fn settled(shader: &Path, flags: &[&str]) -> Terminal {
    let mut terminal = Terminal::open(shader, flags);
    terminal.until(|text| text.contains("OpLabel"));
    terminal.settle();
    terminal
}

fn answer(terminal: &mut Terminal, keys: &str, holds: impl Fn(&str) -> bool) -> Duration {
    let pressed = terminal.press(keys);
    terminal.until(holds) - pressed
}

fn keys(shader: &Path) {
    let mut terminal = settled(shader, &[]);
    let ticks = terminal.cpu_ticks();
    std::thread::sleep(IDLE);
    println!("| CPU time in {IDLE:?} of idling | {} ticks |", terminal.cpu_ticks() - ticks);

    let mut look = |key: char| {
        let before = terminal.text();
        let time = answer(&mut terminal, &key.to_string(), |text| text != before);
        terminal.settle();
        time
    };
    let looking = ["j".repeat(60), "oooocGgcff".repeat(4), "j".to_owned()].concat();
    row("a key that moves, sorts or changes the view", looking.chars().map(&mut look).collect());

    let (mut edits, mut meanwhile, mut diffs) = (Vec::new(), Vec::new(), Vec::new());
    for step in 1..=30 {
        terminal.press("j");
        terminal.settle();
        let pressed = terminal.press("n");
        edits.push(terminal.until(|text| text.contains(&format!("Steps {step} "))) - pressed);
        meanwhile.push(answer(&mut terminal, "f", |text| !text.contains("Steps")));
        terminal.press("1");
        let is_shown = |text: &str| text.contains("▸NOP") && text.contains("Steps");
        diffs.push(terminal.until(is_shown) - pressed);
    }
    row("a key that adds a step", edits);
    row("a key while that step is computed", meanwhile);
    row("from `n` to its diff", diffs);
}

fn many_steps(shader: &Path) {
    // spirv-val would take a second for each step, in a process of its own.
    let mut terminal = settled(shader, &["--spirv-val", "/bin/true"]);
    let steps = |text: &str| -> Option<usize> {
        text.split_once("Steps ")?.1.split(' ').next()?.parse().ok()
    };
    // Not every function has a call to inline.
    while steps(&terminal.text()).unwrap() < STEPS {
        terminal.press(&"ji".repeat(20));
        terminal.settle();
    }
    let count = steps(&terminal.text()).unwrap();
    println!("| {count} single-site steps | {} MB |", terminal.peak_megabytes());
}

/// One function of 50,000 instructions, which a loop makes a million steps.
fn long_function(work: &Workspace) -> std::path::PathBuf {
    let statement = |number: u32| {
        format!("if (a != {number}u) {{ a = a * 3u + b; }} b ^= a >> {}u;\n", number % 31)
    };
    let glsl = format!(
        "#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer B {{ uint w[]; }};\n\
         void main() {{ uint a = w[0], b = 1u;\nfor (int i = 0; i < 22; i++) {{\n{}}}\nw[0] = a + b; }}",
        String::from_iter((0..3125).map(statement))
    );
    work.compile("comp", &glsl, &[])
}

fn values(work: &Workspace) {
    let mut terminal = settled(&long_function(work), &["--spirv-val", "/bin/true"]);
    let shown = answer(&mut terminal, "Vj", |text| text.contains("step "));
    terminal.settle();
    let text = terminal.text();
    let steps = text.rsplit_once(" of ").and_then(|it| it.1.split_whitespace().next()).unwrap();
    println!("| from `V` to the values of {steps} steps | {shown:.2?} |");
    let mut look = |key: char| {
        let before = terminal.text();
        let time = answer(&mut terminal, &key.to_string(), |text| text != before);
        terminal.settle();
        time
    };
    let looking = [">".repeat(60), ")))((<<<Gkkkkkkkkd\x7f".into(), "k".repeat(30)].concat();
    row("a key among the values of 50,000 instructions", looking.chars().map(&mut look).collect());
    println!("| the whole process, with that trace | {} MB |", terminal.peak_megabytes());
}
