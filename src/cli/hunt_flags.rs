//! The flags of a bisect, which the interface takes too.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use super::input::ToolFlags;
use super::judge_flags::JudgeFlag;
use crate::bisect::{Course, HuntSettings};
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
    #[arg(long, value_name = "DEVICE", conflicts_with = "judge")]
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

impl HuntFlags {
    /// Those that the built-in runner would use; none for any other judge.
    pub fn devices(&self) -> Vec<Device> {
        if self.choice.0.kind.help.is_some() {
            return Vec::new();
        }
        let device = self.device.clone().unwrap_or_default();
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
            ..defaults
        }
    }
}
