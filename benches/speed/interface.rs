//! How soon the interface answers on 2,000 functions, and how much memory it takes.

use std::path::Path;
use std::time::Duration;

use crate::cost::{BASELINE, median};
use crate::support::{SPVSECT, Workspace};
use crate::terminal::Terminal;

const STEPS: usize = 1000;
const IDLE: Duration = Duration::from_secs(5);

/// One measurement: its row, its value and its unit.
pub type Sample = (&'static str, f64, &'static str);

pub fn timed(row: &'static str, time: Duration) -> Sample {
    (row, time.as_secs_f64() * 1e3, "ms")
}

fn peak(row: &'static str, terminal: &Terminal) -> Sample {
    (row, terminal.peak_megabytes() as f64, "MB")
}

/// Prints the rows of a session, which is repeated with this build and the baseline in turn.
pub fn rows(rounds: usize, baseline: Option<&Path>, session: impl Fn(&Path) -> Vec<Sample>) {
    let (mut ours, mut theirs, mut printed) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..rounds {
        theirs.extend(baseline.into_iter().flat_map(&session));
        ours.extend(session(Path::new(SPVSECT)));
    }
    for &(row, _, unit) in &ours {
        if printed.contains(&row) {
            continue;
        }
        printed.push(row);
        let [ours, theirs] = [&ours, &theirs]
            .map(|all| Vec::from_iter(all.iter().filter(|it| it.0 == row).map(|it| it.1)));
        let (count, worst) = (ours.len(), ours.iter().copied().fold(0.0, f64::max));
        let earlier = baseline.map(|_| format!(" (baseline: {:.2})", median(theirs)));
        let (median, earlier) = (median(ours), earlier.unwrap_or_default());
        println!("| {row} | median {median:.2} {unit}{earlier}, worst {worst:.1}, of {count} |");
    }
}

pub fn measure(work: &Workspace) {
    println!("\n| In the interface | Result |\n|---|---|");
    let (shader, baseline) = (work.generate(2000, 1, &[]), BASELINE.as_deref());
    rows(40, baseline, |program| opening(program, &shader));
    rows(3, baseline, |program| keys(program, &shader));
    rows(1, baseline, |program| many_steps(program, &shader));
    let long_function = long_function(work);
    rows(1, None, |program| values(program, &long_function));
    let (dump, _) = crate::write_dump(work);
    rows(15, baseline, |program| folder(program, &dump));
}

fn opening(program: &Path, shader: &Path) -> Vec<Sample> {
    let time_until = |(row, wanted)| {
        let mut terminal = Terminal::open(program, shader, &[]);
        timed(row, terminal.until(|text| text.contains(wanted)) - terminal.started)
    };
    [("first frame", "Functions"), ("first frame with code", "OpLabel")].map(time_until).into()
}

fn folder(program: &Path, dump: &Path) -> Vec<Sample> {
    let mut terminal = Terminal::open(program, dump, &[]);
    let first = terminal.until(|text| text.contains("Shaders")) - terminal.started;
    let all = terminal.until(|text| !text.contains("working…")) - terminal.started;
    vec![
        timed("10,000 modules: first frame", first),
        timed("10,000 modules: all read", all),
        peak("10,000 modules: memory", &terminal),
    ]
}

fn settled(program: &Path, shader: &Path, flags: &[&str]) -> Terminal {
    let mut terminal = Terminal::open(program, shader, flags);
    terminal.until(|text| text.contains("OpLabel"));
    terminal.settle();
    terminal
}

pub fn answer(terminal: &mut Terminal, keys: &str, holds: impl Fn(&str) -> bool) -> Duration {
    let pressed = terminal.press(keys);
    terminal.until(holds) - pressed
}

/// How soon each of some keys changes the screen.
fn looking(terminal: &mut Terminal, row: &'static str, keys: &[&str]) -> Vec<Sample> {
    let look = |key: char| {
        let before = terminal.text();
        let time = answer(terminal, &key.to_string(), |text| text != before);
        terminal.settle();
        timed(row, time)
    };
    keys.concat().chars().map(look).collect()
}

fn keys(program: &Path, shader: &Path) -> Vec<Sample> {
    let mut terminal = settled(program, shader, &[]);
    let ticks = terminal.cpu_ticks();
    std::thread::sleep(IDLE);
    let mut samples = vec![("CPU time while idle", (terminal.cpu_ticks() - ticks) as f64, "ticks")];
    let keys = [&"j".repeat(60), &"oooocGgcff".repeat(4), "j"];
    samples.extend(looking(&mut terminal, "a key that moves, sorts or changes the view", &keys));
    for step in 1..=30 {
        terminal.press("j");
        terminal.settle();
        let pressed = terminal.press("n");
        let added = terminal.until(|text| text.contains(&format!("Steps {step} "))) - pressed;
        let meanwhile = answer(&mut terminal, "f", |text| !text.contains("Steps"));
        terminal.press("1");
        let shown = terminal.until(|text| text.contains("▸NOP") && text.contains("Steps"));
        samples.extend([
            timed("a key that adds a step", added),
            timed("a key while that step is computed", meanwhile),
            timed("from `n` to its diff", shown - pressed),
        ]);
    }
    samples
}

fn many_steps(program: &Path, shader: &Path) -> Vec<Sample> {
    // spirv-val would take a second for each step, in a process of its own.
    let mut terminal = settled(program, shader, &["--spirv-val", "/bin/true"]);
    let steps = |text: &str| -> Option<usize> {
        text.split_once("Steps ")?.1.split(' ').next()?.parse().ok()
    };
    // Not every function has a call to inline.
    while steps(&terminal.text()).unwrap() < STEPS {
        terminal.press(&"ji".repeat(20));
        terminal.settle();
    }
    vec![peak("1,000 single-site steps", &terminal)]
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

fn values(program: &Path, shader: &Path) -> Vec<Sample> {
    let mut terminal = settled(program, shader, &["--spirv-val", "/bin/true"]);
    let shown = answer(&mut terminal, "Vj", |text| text.contains("step "));
    terminal.settle();
    let text = terminal.text();
    let steps = text.rsplit_once(" of ").and_then(|it| it.1.split_whitespace().next()).unwrap();
    let mut samples = vec![
        ("the trace of 50,000 instructions", steps.replace(',', "").parse().unwrap(), "steps"),
        timed("from `V` to its values", shown),
    ];
    let keys = [&">".repeat(60), ")))((<<<Gkkkkkkkkd\x7f", &"k".repeat(30)];
    samples.extend(looking(&mut terminal, "a key among those values", &keys));
    samples.push(peak("the whole process, with that trace", &terminal));
    samples
}
