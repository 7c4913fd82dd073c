//! Finds the outputs that a shader leaves to chance, which no compiler can be blamed for.
//!
//! A driver on a CPU repeats itself even when invocations race, so a second run proves little.
//! The shader is therefore also run in other ways that a compiler or a device may choose. A sound
//! shader cannot tell them apart, so whatever changes was never determined.

mod indices;
mod mirror;
mod rewriter;
mod rounding;
mod undefined;

use std::fmt;

use serde::Serialize;

use super::runner::Runner;
use crate::host::wording::counted;
use crate::ir::Module;
use crate::workload::{Comparison, Launch, Outputs, Result, Role, RunError, Tolerance, Work};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The same run gave other values.
    Unrepeatable,
    /// The invocations gave other values in another order.
    Racy,
    /// The values depend on something that was never written, or on an index out of bounds.
    Undefined,
    /// Floats moved past the tolerance when arithmetic rounded differently.
    Rounding,
}

impl Cause {
    /// A race may reach further than the values that it was seen to change, so the others are
    /// suspect too. With the other causes, the rest can be judged.
    pub fn is_race(self) -> bool {
        matches!(self, Self::Unrepeatable | Self::Racy)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Doubt {
    pub cause: Cause,
    /// The first run against the one that differed.
    pub evidence: Comparison,
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verdict, change) = match self.cause {
            Cause::Unrepeatable => ("is racy", "when it ran again"),
            Cause::Racy => ("is racy", "when its invocations ran in another order"),
            Cause::Undefined => (
                "uses undefined values",
                "when unwritten variables were preset and stray indices wrapped",
            ),
            Cause::Rounding => ("magnifies rounding errors", "when its arithmetic was nudged"),
        };
        let values = counted(self.evidence.count, "value");
        write!(formatter, "the shader {verdict}: {values} changed {change}")?;
        self.evidence.first.first().map_or(Ok(()), |first| write!(formatter, " ({first})"))
    }
}

impl Runner<'_> {
    /// Runs the module up to five more times, and marks in its `outputs` the values that changed.
    /// A comparison excuses those when these are the reference. Use a trusted device.
    pub fn vet(
        &self,
        module: &Module,
        outputs: &mut Outputs,
        tolerance: Tolerance,
    ) -> Result<Vec<Doubt>> {
        let work = self.inputs.work_for(module)?;
        let again = self.perform(module, work.clone())?;
        // Once runs differ by themselves, no other change proves anything.
        if let Some(doubt) = mark(outputs, &again, Cause::Unrepeatable, tolerance) {
            return Ok(vec![doubt]);
        }
        let with_work = |variant: Option<Module>| variant.map(|variant| (variant, work.clone()));
        let trials = [
            (Cause::Racy, reordered(module, &work)),
            (Cause::Undefined, with_work(defined(module))),
            (Cause::Rounding, with_work(rounding::nudged(module, false))),
            (Cause::Rounding, with_work(rounding::nudged(module, true))),
        ];
        let mut doubts = Vec::new();
        for (cause, trial) in trials {
            match trial.map(|(variant, work)| self.perform(&variant, work)) {
                Some(Ok(other)) => doubts.extend(mark(outputs, &other, cause, tolerance)),
                None
                | Some(Err(RunError::Crashed(_) | RunError::Hung(_) | RunError::Refused(_))) => {}
                Some(Err(error)) => return Err(error),
            }
        }
        doubts.dedup_by_key(|doubt| doubt.cause);
        Ok(doubts)
    }
}

fn defined(module: &Module) -> Option<Module> {
    let preset = undefined::preset(module);
    indices::wrapped(preset.as_ref().unwrap_or(module)).or(preset)
}

fn reordered(module: &Module, work: &Work) -> Option<(Module, Work)> {
    let mut work = work.clone();
    match &mut work.launch {
        Launch::GLCompute { dispatch, workgroup } => {
            Some((mirror::mirrored(module, *dispatch, *workgroup)?, work))
        }
        Launch::Fragment { backwards, .. } => {
            *backwards = true;
            let shares_memory = work.resources.iter().any(|it| {
                it.descriptor.is_some() && it.written || matches!(it.role, Role::Pointee { .. })
            });
            shares_memory.then(|| (module.clone(), work))
        }
    }
}

fn mark(
    outputs: &mut Outputs,
    other: &Outputs,
    cause: Cause,
    tolerance: Tolerance,
) -> Option<Doubt> {
    outputs.api_errors.extend_from_slice(&other.api_errors);
    let mut evidence = Comparison::default();
    for (output, other) in outputs.outputs.iter_mut().zip(&other.outputs) {
        let mut changed = Vec::new();
        output.differences(other, tolerance, |leaf, before, after| {
            // Integers are held to be exact, even those made from floats.
            if cause != Cause::Rounding || !leaf.scalar.is_integer() {
                evidence.add(output, &leaf, before, after);
                changed.push(leaf.offset);
            }
        });
        output.unsteady.extend(changed);
    }
    (!evidence.is_same()).then_some(Doubt { cause, evidence })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::{Inputs, RunSettings};

    #[test]
    fn damaged_modules_are_planned_and_rewritten_without_a_panic() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/traps");
        let mut paths: Vec<_> =
            std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|it| it == "spv"));
        paths.sort();
        let (mut rng, mut planned) = (fastrand::Rng::with_seed(1), 0);
        let settings: RunSettings =
            serde_yaml::from_str("{image_size: 4, buffer_words: 16}").unwrap();
        for path in paths.iter().cycle().take(400) {
            let mut words = Module::from_bytes(&std::fs::read(path).unwrap()).unwrap().to_words();
            for _ in 0..3 {
                let position = rng.usize(5..words.len());
                let values = [0, rng.u32(..64), words[position] ^ 1, u32::MAX];
                // Leaving the first words of instructions alone keeps most modules readable.
                if words[position] >> 16 == 0 {
                    words[position] = values[rng.usize(..values.len())];
                }
            }
            let bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
            let Ok(module) = Module::from_bytes(&bytes) else { continue };
            let Ok(inputs) = Inputs::new(&module, &settings, rng.u64(..4)) else { continue };
            let work = inputs.work_for(&module).unwrap();
            drop((reordered(&module, &work), defined(&module), rounding::nudged(&module, true)));
            planned += usize::from(inputs.summary().entry_point == work.entry_point);
        }
        assert!(planned > 100, "only {planned} modules were planned");
    }
}
