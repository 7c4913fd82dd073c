//! The time and the memory of a whole process.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fmt, fs};

use crate::command;
use crate::support::{SPVSECT, Workspace};

/// A command is repeated for this long, and its fastest run counts.
const PATIENCE: Duration = Duration::from_secs(3);
const FEWEST_PAIRS: usize = 5;

/// Another build of spvsect. It takes turns with this one, since a machine's speed drifts.
pub static BASELINE: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| env::var_os("SPVSECT_BASELINE").map(PathBuf::from));

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
    /// Each of the two, divided by the baseline's.
    ratios: Option<[f64; 2]>,
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.1} ms, {:.0} MB", self.seconds * 1e3, self.megabytes)?;
        self.ratios.iter().try_for_each(|[time, memory]| write!(out, " ({time:.2}, {memory:.2})"))
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// `diff` ends with status 1 when the modules differ.
fn time(command: &mut Command) -> f64 {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
    started.elapsed().as_secs_f64()
}

fn once(work: &Workspace, command: &Command) -> Cost {
    let report = work.fresh("txt");
    let seconds = time(
        command!["time", "-f", "%M", "-o", report, command.get_program()].args(command.get_args()),
    );
    let kilobytes: f64 =
        fs::read_to_string(report).unwrap().lines().last().unwrap().parse().unwrap();
    Cost { seconds, megabytes: kilobytes / 1024.0, ratios: None }
}

pub fn measure(work: &Workspace, mut command: Command) -> Cost {
    let started = Instant::now();
    let mut cost = once(work, &command);
    while started.elapsed() < PATIENCE {
        cost.seconds = cost.seconds.min(time(&mut command));
    }
    let baseline = BASELINE.as_ref().filter(|_| command.get_program() == SPVSECT);
    let ratios =
        baseline.map(|it| ratios(work, &command, Command::new(it).args(command.get_args())));
    Cost { ratios, ..cost }
}

/// The medians over pairs of runs. Ours comes last, since later work reads its output.
fn ratios(work: &Workspace, ours: &Command, theirs: &Command) -> [f64; 2] {
    let (started, mut pairs) = (Instant::now(), Vec::new());
    while pairs.len() < FEWEST_PAIRS || started.elapsed() < PATIENCE * 2 {
        pairs.push([theirs, ours].map(|it| once(work, it)));
    }
    let ratio = |part: fn(&Cost) -> f64| {
        median(pairs.iter().map(|[theirs, ours]| part(ours) / part(theirs)).collect())
    };
    [ratio(|it| it.seconds), ratio(|it| it.megabytes)]
}
