//! Chooses the invocation and the window to log, and runs the device as seldom as it can.

use super::confirm::{Confirmation, Unlogged};
use super::format::{CHECKPOINTS, LogPlan, WINDOW};
use super::instrument::instrumented;
use super::replay::{Departure, Replay, Survey};
use crate::blame::suspect::{Suspect, Suspects};
use crate::interpreter::{Config, Interpretation, Location, Subgroups, Tracer};
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Instruction, Module};
use crate::run::{Device, Limits, ModuleRun, Runner, resource_and_bit};
use crate::trace::{self, Invocation};
use crate::workload::{
    BindingSettings, DeviceInfo, Inputs, Number, Result, Role, RunError, RunSettings, Values,
    refused,
};

/// A value may be wrong only because another invocation stored it so.
const MOST_INVOCATIONS: usize = 3;

/// A module that a device runs wrongly.
pub struct WrongRun<'a> {
    pub module: &'a Module,
    /// The module that the inputs were made from, and their settings.
    pub whole: &'a Module,
    pub inputs: &'a Inputs,
    pub settings: &'a RunSettings,
    pub device: &'a Device,
    /// Some of the wrong values, as a comparison has their places.
    pub places: &'a [u64],
}

pub enum Logged {
    /// One suspect, which is decided only if the module without a log upholds it.
    Found(Suspects, Confirmation),
    /// Every logged value is allowed, and the output is right.
    BugIsHidden,
    /// Every logged value is allowed, and the output is still wrong.
    ValuesAreRight,
}

pub fn first_forbidden_value(wrong: &WrongRun, limits: Limits) -> Result<Logged> {
    let session = Session::new(wrong, limits)?;
    let mut invocation = writer_of_outputs(wrong, limits)?;
    let mut latest = None;
    let mut is_complete = false;
    for _ in 0..MOST_INVOCATIONS {
        // The values that the bug needs out of sight are seldom Booleans.
        let mut seen = session.examine(invocation, false)?;
        let is_light = matches!(seen, Err(Logged::BugIsHidden));
        if is_light {
            seen = session.examine(invocation, true)?;
        }
        let found = match seen {
            Ok(found) => found,
            Err(_) if latest.is_some() => break,
            Err(nothing) => return Ok(nothing),
        };
        let writer = match found.departure.location {
            Some(location) => session.other_writer(location, invocation)?,
            None => None,
        };
        // A light log does not show the operands, and another writer may have stored a wrong value.
        is_complete = found.is_gross && !is_light && writer.is_none();
        latest = Some(found);
        let Some(writer) = writer else { break };
        invocation = writer;
    }
    let Some(found) = latest else { return Ok(Logged::ValuesAreRight) };
    let confirmation = session.confirm(&found, is_complete)?;
    let Departure { site, grounds, sighting, .. } = found.departure;
    let suspect = Suspect {
        good: Some(site),
        bad: Some(site),
        sighting: Some(sighting),
        ..Suspect::on(grounds)
    };
    let suspects = Suspects { list: vec![suspect], is_decided: confirmation.upholds() };
    Ok(Logged::Found(suspects, confirmation))
}

fn writer_of_outputs(wrong: &WrongRun, limits: Limits) -> Result<[u32; 3]> {
    let places = wrong.places.iter().map(|&place| resource_and_bit(place));
    match trace::writer(wrong.module, wrong.inputs, places, limits) {
        Err(RunError::Refused(_)) => Ok([0; 3]),
        writer => Ok(writer?.unwrap_or_default().0),
    }
}

/// A departure, with the log that shows it.
struct Found {
    departure: Departure,
    /// Whether it is too large to come from rounding.
    is_gross: bool,
    plan: LogPlan,
    log: DeviceLog,
}

struct DeviceLog {
    run: ModuleRun,
    /// The log's position among the run's resources.
    resource: usize,
    words: Vec<u32>,
}

struct Session<'a> {
    wrong: &'a WrongRun<'a>,
    /// Has the hunt's inputs, and an empty buffer for the log.
    runner: Runner,
    binding: u32,
    device: Option<DeviceInfo>,
    limits: Limits<'a>,
}

impl<'a> Session<'a> {
    fn new(wrong: &'a WrongRun, limits: Limits<'a>) -> Result<Self> {
        let globals = &wrong.whole.globals;
        let variables = globals.instructions().iter().filter_map(Instruction::result);
        let taken = variables
            .filter_map(|id| globals.decoration(id, Decoration::Binding)?.first().copied());
        let binding = taken.max().map_or(0, |highest| highest.saturating_add(1));
        let mut settings = wrong.settings.clone();
        let values = Some(Values::All(Number::Unsigned(0)));
        settings.bindings.push(BindingSettings {
            set: Some(0),
            binding: Some(binding),
            values,
            ..Default::default()
        });
        let labels = wrong.whole.instructions().filter(|it| it.is(Op::Label));
        let every_block = LogPlan {
            logged: labels.filter_map(Instruction::result).collect(),
            ..LogPlan::default()
        };
        let runner = Runner::new(
            &with_log(wrong.whole, wrong.inputs, &every_block, binding)?,
            &settings,
            wrong.inputs.seed,
        )?;
        let device = runner.describe(wrong.device);
        Ok(Self { wrong, runner, binding, device, limits })
    }

    fn config(&self) -> Config<'a> {
        let mut config = Config::new(self.limits.timeout, self.limits.cancel);
        if let Some(device) = &self.device {
            config.subgroups = Subgroups::Among(device.subgroup_sizes);
            config.robustness = device.robustness;
        }
        config
    }

    fn trace(&self, tracer: &mut dyn Tracer) -> Result<Option<Interpretation>> {
        Ok(trace::run_traced(self.wrong.module, self.runner.inputs(), &self.config(), tracer)?.ok())
    }

    fn log(&self, plan: &LogPlan) -> Result<DeviceLog> {
        let module = with_log(self.wrong.module, self.wrong.inputs, plan, self.binding)?;
        let run = self.runner.run(&module, self.wrong.device, self.limits)?;
        let is_log = |role| matches!(role, Role::Descriptor { set: 0, binding, .. } if binding == self.binding);
        let output = run.outputs().outputs.iter().find(|it| is_log(it.item.role));
        let output = output.ok_or_else(|| refused("its log was not read back"))?;
        let (resource, words) = (
            output.resource,
            output.item.bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect(),
        );
        Ok(DeviceLog { run, resource, words })
    }

    /// The first departure in one invocation.
    fn examine(&self, invocation: [u32; 3], is_light: bool) -> Result<Result<Found, Logged>> {
        let module = self.wrong.module;
        let mut survey = Survey::new(module, invocation, is_light);
        self.trace(&mut survey)?;
        let mut plan = survey.finish();
        let mut expected = Replay::new(module, &plan, None);
        self.trace(&mut expected)?;
        let (is_long, checkpoints) = (expected.length > WINDOW, expected.checkpoints);
        plan.checkpoints.retain(|_| is_long);
        let log = self.log(&plan)?;
        let logged_checkpoints = log.words.iter().skip(WINDOW as usize).take(CHECKPOINTS as usize);
        let window = checkpoints
            .iter()
            .zip(logged_checkpoints)
            .position(|(own, logged)| is_long && own != logged);
        let first = self.replay(&plan, &log.words)?;
        if let Some(window) = window
            && first.as_ref().is_none_or(|(_, is_gross)| !is_gross)
        {
            // The last right checkpoint is at the end of the window before, but for one round.
            let start = (window as u32 * WINDOW).saturating_sub(WINDOW / 8);
            for start in [start, start + WINDOW] {
                let plan = LogPlan { start, ..plan.clone() };
                let log = self.log(&plan)?;
                if let Some((departure, is_gross)) = self.replay(&plan, &log.words)? {
                    return Ok(Ok(Found { departure, is_gross, plan, log }));
                }
            }
        }
        if let Some((departure, is_gross)) = first {
            return Ok(Ok(Found { departure, is_gross, plan, log }));
        }
        let reference = self.runner.run(module, &Device::interpreter(), self.limits)?;
        let check = reference.compare(&log.run, self.limits)?;
        let is_wrong = check.comparison().is_some_and(|comparison| {
            comparison.places.iter().any(|&place| resource_and_bit(place).0 != log.resource)
        });
        Ok(Err(if is_wrong { Logged::ValuesAreRight } else { Logged::BugIsHidden }))
    }

    fn replay(&self, plan: &LogPlan, log: &[u32]) -> Result<Option<(Departure, bool)>> {
        let mut replay = Replay::new(self.wrong.module, plan, Some(log));
        self.trace(&mut replay)?;
        Ok(replay.gross.map(|it| (it, true)).or(replay.slight.map(|it| (it, false))))
    }

    /// Tests a departure on the module without a log. `is_complete` says that the log showed
    /// its operands to be right.
    fn confirm(&self, found: &Found, is_complete: bool) -> Result<Confirmation> {
        let Found { departure, plan, log, .. } = found;
        let unlogged =
            Unlogged::run(&self.runner, self.wrong.module, self.wrong.device, self.limits)?;
        if let Some(target) = departure.target
            && is_complete
            && unlogged.is_cured_without_branch(departure.site, target)?
        {
            return Ok(Confirmation::BranchIsNeeded);
        }
        // A logged value says something of the module without a log only if the two fail alike.
        if !unlogged.has_same_wrong_outputs(&log.run, log.resource)? {
            return Ok(Confirmation::LogChangesBug);
        }
        if !is_complete || departure.target.is_some() {
            return Ok(Confirmation::Inconclusive);
        }
        let mut replay = Replay::new(self.wrong.module, plan, Some(&log.words));
        replay.runs_to_end = true;
        Ok(match self.trace(&mut replay)? {
            Some(with_wrong_value) => unlogged.explained_by(&with_wrong_value),
            None => Confirmation::Inconclusive,
        })
    }

    fn other_writer(&self, location: Location, reader: [u32; 3]) -> Result<Option<[u32; 3]>> {
        let (module, inputs) = (self.wrong.module, self.runner.inputs());
        let writer =
            trace::last_writer(module, inputs, location, Invocation(reader), &self.config())?;
        Ok(writer.map(|writer| writer.0).filter(|&writer| writer != reader))
    }
}

fn with_log(
    module: &Module,
    inputs: &Inputs,
    plan: &LogPlan,
    binding: u32,
) -> Result<Module, RunError> {
    let entry =
        module.globals.entry_points().iter().find(|it| it.name == inputs.work().entry_point);
    entry
        .and_then(|entry| instrumented(module, entry, plan, binding))
        .ok_or_else(|| refused("it cannot log in this stage"))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::host::process::Cancel;

    #[test]
    fn a_right_log_blames_nothing_and_a_changed_word_does() {
        let module =
            Module::from_bytes(include_bytes!("../../../options/clusters.comp.spv")).unwrap();
        let (settings, device) = (RunSettings::default(), Device::interpreter());
        let runner = Runner::new(&module, &settings, 0).unwrap();
        let (module, inputs) = (&module, runner.inputs());
        let wrong = WrongRun {
            module,
            whole: module,
            inputs,
            settings: &settings,
            device: &device,
            places: &[],
        };
        let limits = Limits { timeout: Duration::from_secs(120), cancel: &Cancel::default() };
        assert!(!matches!(first_forbidden_value(&wrong, limits).unwrap(), Logged::Found(..)));

        let session = Session::new(&wrong, limits).unwrap();
        let mut survey = Survey::new(module, [0; 3], false);
        session.trace(&mut survey).unwrap();
        let plan = LogPlan { checkpoints: Default::default(), ..survey.finish() };
        let mut log = session.log(&plan).unwrap().words;
        let position = (50..log.len()).find(|&at| log[at] > module.header.bound).unwrap();
        let right = log[position];
        log[position] += 7;
        let (Departure { sighting, .. }, is_gross) = session.replay(&plan, &log).unwrap().unwrap();
        let bits = |text: &str| text.parse::<i64>().unwrap() as u32;
        assert_eq!(
            (bits(&sighting.expected), bits(&sighting.got), is_gross),
            (right, right + 7, true)
        );
    }
}
