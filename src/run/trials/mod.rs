//! Finds outputs that a shader leaves to chance, where the interpreter cannot run it.
//!
//! A driver on a CPU repeats itself even when invocations race, so a second run proves little. The
//! shader is therefore also run in four other ways that a compiler or a device may choose:
//!
//! - `mirror` runs the invocations in the opposite order.
//! - `undefined` gives every unset variable a value that is not zero.
//! - `indices` wraps each index into its array.
//! - `rounding` makes float arithmetic round a little differently.
//!
//! A well-defined shader gives the same outputs each time, so an output that changes is not
//! compared. Undefined behaviour that none of the four disturbs is missed.

mod indices;
mod mirror;
mod rounding;
mod undefined;

use rustc_hash::FxHashSet;

use super::comparison::Comparison;
use super::doubt::{Cause, Doubt, Grounds};
use crate::ir::Module;
use crate::workload::{Launch, Outputs, Result, Role, RunError, Tolerance, Work};

/// What the trial runs showed.
#[derive(Debug, Default)]
pub struct Trials {
    pub doubts: Vec<Doubt>,
    pub api_errors: Vec<String>,
    /// The resource and the offset of each scalar that changed.
    unsteady: FxHashSet<(usize, u64)>,
}

impl Trials {
    /// Runs the module up to five more times through `run`, which gave `outputs` the first time.
    pub fn run(
        module: &Module,
        work: &Work,
        outputs: &Outputs,
        tolerance: Tolerance,
        run: impl Fn(&Module, &Work) -> Result<Outputs>,
    ) -> Result<Self> {
        let mut trials = Self::default();
        match run(module, work) {
            Ok(again) => trials.note(outputs, &again, Cause::Unrepeatable, tolerance),
            Err(RunError::Fault(_)) => {
                trials.doubts.push(Doubt {
                    cause: Cause::Unrepeatable,
                    evidence: Comparison::default(),
                    grounds: Grounds::Trial,
                });
            }
            Err(error) => return Err(error),
        }
        // Once runs differ by themselves, no other change proves anything.
        if !trials.doubts.is_empty() {
            return Ok(trials);
        }
        let with_work = |variant: Option<Module>| variant.map(|variant| (variant, work.clone()));
        let variants = [
            (Cause::Racy, reordered(module, work)),
            (Cause::Undefined, with_work(defined(module))),
            (Cause::Rounding, with_work(rounding::nudged(module, false))),
            (Cause::Rounding, with_work(rounding::nudged(module, true))),
        ];
        for (cause, variant) in variants {
            match variant.map(|(variant, work)| run(&variant, &work)) {
                Some(Ok(other)) => trials.note(outputs, &other, cause, tolerance),
                None | Some(Err(RunError::Fault(_) | RunError::Refused(_))) => {}
                Some(Err(error)) => return Err(error),
            }
        }
        trials.doubts.dedup_by_key(|doubt| doubt.cause);
        Ok(trials)
    }

    /// Counts the values that changed in a trial as allowed differences.
    pub fn compare(
        &self,
        reference: &Outputs,
        suspect: &Outputs,
        tolerance: Tolerance,
    ) -> Comparison {
        let mut comparison = Comparison::default();
        for (before, after) in reference.outputs.iter().zip(&suspect.outputs) {
            before.differences(after, |leaf, expected, found| {
                if leaf.scalar.agree(expected, found, tolerance) {
                    return;
                }
                if self.unsteady.contains(&(before.resource, leaf.offset)) {
                    comparison.allow(before, &leaf);
                } else {
                    comparison.add(before, &leaf, expected, found);
                }
            });
        }
        comparison
    }

    /// A race may reach further than the values that it was seen to change, so the others are
    /// suspect too. With the other causes, the rest can be judged.
    pub fn race(&self) -> Option<&Doubt> {
        self.doubts.iter().find(|doubt| matches!(doubt.cause, Cause::Unrepeatable | Cause::Racy))
    }

    fn note(&mut self, outputs: &Outputs, other: &Outputs, cause: Cause, tolerance: Tolerance) {
        self.api_errors.extend_from_slice(&other.api_errors);
        let mut evidence = Comparison::default();
        for (output, other) in outputs.outputs.iter().zip(&other.outputs) {
            output.differences(other, |leaf, before, after| {
                // Integers are held to be exact, even those made from floats.
                if !leaf.scalar.agree(before, after, tolerance)
                    && (cause != Cause::Rounding || !leaf.scalar.is_integer())
                    && self.unsteady.insert((output.resource, leaf.offset))
                {
                    evidence.add(output, &leaf, before, after);
                }
            });
        }
        if !evidence.is_same() {
            self.doubts.push(Doubt { cause, evidence, grounds: Grounds::Trial });
        }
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
        _ => None,
    }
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
