//! The flags of a bisect, which the interface takes too.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use super::input::ToolFlags;
use super::judge_flags::JudgeFlag;
use crate::bisect::{Course, HuntSettings, known_switches};
use crate::judge::{JudgeOptions, SWITCHES, parse_switch};
use crate::run::Device;
use crate::session::options::Options;
use crate::workload::Tolerance;

/// More threads than this would only wait for each other.
const MOST_JOBS: usize = 256;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Bisecting")]
pub struct HuntFlags {
    #[command(flatten)]
    choice: JudgeFlag,
    /// For the built-in runner: `interpreter`, an index, part of a name, or the path of a driver's manifest
    #[arg(long, value_name = "DEVICE", conflicts_with_all = ["test", "compare", "interesting", "manual"])]
    pub device: Option<Device>,
    /// The device whose results are trusted [default: the same one, before the pipeline]
    #[arg(long, value_name = "DEVICE", conflicts_with = "judge")]
    reference_device: Option<Device>,
    /// For the built-in runner: switch off the driver's guards against stray accesses
    #[arg(long, conflicts_with = "judge")]
    no_robustness: bool,
    /// How far floats may differ, relative above 1 [default: 0.001; exact for --compare]
    #[arg(long, value_name = "EPSILON", value_parser = tolerance)]
    #[arg(conflicts_with_all = ["test", "interesting", "manual"])]
    tolerance: Option<Tolerance>,
    /// With --tolerance, read words of 8 hexadecimal digits in --compare's output as floats
    #[arg(long, requires_all = ["compare", "tolerance"])]
    hex_floats: bool,
    /// Set a variable for the test, the application or the runner's driver; it may hold {limit} or {switches}
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    env: Vec<(String, String)>,
    /// What {switches} may stand for; the smallest set that cures is found
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', value_parser = parse_switch, allow_hyphen_values = true)]
    switches: Vec<String>,
    /// For flaky tests: a candidate is good only after passing this many times
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// How many probes run at once
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// The folder for the report, the reproducer and the journal [default: NAME.bisect]
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// Discard the journal of an earlier run
    #[arg(long)]
    fresh: bool,
    /// Give every probe the whole --timeout, not ten times the slowest run so far
    #[arg(long)]
    full_timeout: bool,
    /// Stop once the cause is known, without cutting the reproducer down
    #[arg(long)]
    pub no_reduce: bool,
}

fn tolerance(text: &str) -> Result<Tolerance, &'static str> {
    text.parse::<f64>().map_err(|_| "expected a number, such as 1e-4")?.try_into()
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    let (name, value) =
        text.split_once('=').filter(|(name, _)| is_name(name)).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Finds a placeholder that lacks its values, or values that lack their placeholder.
pub fn check_placeholders(options: &JudgeOptions, switches: &[String]) -> anyhow::Result<()> {
    match (options.has_placeholder(SWITCHES), switches.is_empty()) {
        (true, true) => {
            anyhow::bail!("{SWITCHES} needs a list to choose from, as in --switches noopt,nosched")
        }
        (false, false) => anyhow::bail!(
            "--switches needs {SWITCHES} in the test or in an --env, as in --env ACO_DEBUG={SWITCHES}"
        ),
        _ => Ok(()),
    }
}

impl HuntFlags {
    /// Without `--switches`, those that are known for the variable which holds the placeholder.
    fn switches(&self) -> Vec<String> {
        let holder = self.env.iter().find(|(_, value)| value.contains(SWITCHES));
        match holder {
            Some((name, _)) if self.switches.is_empty() => known_switches(name),
            _ => self.switches.clone(),
        }
    }

    /// Those that the built-in runner would use; none for any other judge.
    pub fn devices(&self) -> Vec<Device> {
        if self.choice.0.kind.help.is_some() {
            return Vec::new();
        }
        let device = self.device.clone().unwrap_or_default().with_environment(self.env.clone());
        [device].into_iter().chain(self.reference_device.clone()).collect()
    }

    pub fn settings(
        &self,
        input: &Path,
        options_file: Option<&Path>,
        options: &Options,
        tools: &ToolFlags,
    ) -> HuntSettings {
        let mut run = options.run.clone();
        run.tolerance = self.tolerance.or(run.tolerance);
        run.robustness = self.no_robustness.then_some(false).or(run.robustness);
        let mut judge = self.choice.0.clone();
        judge.options.hex_floats = self.hex_floats;
        judge.options.environment = self.env.clone();
        judge.options.device = self.device.clone();
        judge.options.reference_device = self.reference_device.clone();
        let defaults = HuntSettings::new(input, judge);
        HuntSettings {
            options: options_file.map(Path::to_owned),
            compiler_flags: tools.source.words(),
            output: self.output.clone().unwrap_or(defaults.output),
            run,
            jobs: self.jobs.get().min(MOST_JOBS),
            repeat: self.repeat.get(),
            fresh: self.fresh,
            full_timeout: self.full_timeout,
            course: if self.no_reduce { Course::NoReduce } else { Course::Whole },
            switches: self.switches(),
            ..defaults
        }
    }
}
