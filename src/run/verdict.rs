//! Checks a suspect against a reference's run.

use super::back_end::Interpreter;
use super::check::{Check, Mismatch};
use super::comparison::Comparison;
use super::device::Device;
use super::doubt::{Cause, Doubt, Grounds};
use super::limits::Limits;
use super::output_checker::OutputChecker;
use super::pictures::{ComparedPictures, compare_pictures};
use super::runner::ModuleRun;
use super::subject::Choices;
use super::trials::Trials;
use crate::interpreter::{Explanation, Reach, Reason, Undefined};
use crate::ir::Module;
use crate::workload::{Fault, FaultKind, Result, RunError};

/// What an undefined float is pinned to, in turn. A minimum or a maximum that follows it may hide
/// its other operand behind a small one or behind a large one, but seldom behind both.
const STAND_INS: [f64; 2] = [1.0 / 64.0, 64.0];

/// Whether the operation itself may take a driver down, wherever its result goes.
fn may_trap(kind: Reason) -> bool {
    use Reason::*;
    matches!(
        kind,
        DivisionByZero
            | SignedOverflow
            | IndexOutOfRange
            | OutOfBounds
            | Misaligned
            | TexelOutOfRange
            | SampleOutOfRange
            | DivergentDescriptor
            | TooManyOutputs
            | Unreachable
    )
}

impl ModuleRun {
    /// Runs a suspect on the same inputs, and compares it with this reference.
    pub fn check(&self, suspect: &Module, device: &Device, limits: Limits<'_>) -> Result<Check> {
        match self.run_variant(suspect, device, limits) {
            Err(RunError::Fault(fault)) => self.weigh(fault, limits),
            suspect => self.compare(&suspect?, limits),
        }
    }

    /// A stray address may crash, and an undefined condition may loop, whoever compiles them.
    fn weigh(&self, fault: Fault, limits: Limits<'_>) -> Result<Check> {
        let explains = |undefined: &&Undefined| match fault.kind {
            FaultKind::CompilerCrash | FaultKind::CompilerHang => false,
            _ if undefined.is_foreseen() => false,
            _ => undefined.reaches != Reach::Output || may_trap(undefined.kind),
        };
        let allowed = self.allowed_results(self.choices(), limits)?;
        let Some(undefined) = allowed.iter().flat_map(|it| &it.undefined).find(explains) else {
            return Ok(Check::Failed(fault));
        };
        let Undefined { kind: reason, place, message, .. } = undefined.clone();
        let grounds =
            Grounds::Interpreter { explanation: Some(Explanation { reason, place, message }) };
        let doubt = Doubt { cause: Cause::of(reason), evidence: Comparison::default(), grounds };
        Ok(Check::Undetermined { comparison: Comparison::default(), doubts: vec![doubt] })
    }

    /// Both must come from one runner.
    pub fn compare(&self, suspect: &Self, limits: Limits<'_>) -> Result<Check> {
        let is_one_module = self.subject.module == suspect.subject.module;
        let mut pairs = self.outputs.outputs.iter().zip(&suspect.outputs.outputs);
        let is_changed = pairs.any(|(before, after)| before.item.bytes != after.item.bytes);
        if is_one_module && !is_changed {
            return Ok(Check::Same);
        }
        let choices = suspect.choices();
        let allowed = match self.allowed_results(choices, limits)? {
            Some(allowed) => allowed,
            None => return self.compare_without_advice(suspect, limits),
        };
        // As the reference, the interpreter makes the choices of the device that it is to try.
        let chosen = (self.driver.is_none() && suspect.driver.is_some())
            .then(|| Interpreter::outputs(&self.subject, &allowed));
        let own =
            if chosen.is_some() { None } else { self.allowed_results(self.choices(), limits)? };
        let allowed_to_reference = own.unwrap_or_else(|| allowed.clone());
        let interpreted =
            if is_one_module { None } else { suspect.allowed_results(choices, limits)? };
        let sizes = [self, suspect].map(|run| run.outputs.device.subgroup_sizes);
        let has_two_sizes = is_changed && self.driver.is_some() && sizes[0] != sizes[1];
        let on_any_device =
            if has_two_sizes { self.allowed_results(Choices::default(), limits)? } else { None };
        let checker = OutputChecker {
            on_any_device: on_any_device.as_deref(),
            allowed: &allowed,
            allowed_to_reference: &allowed_to_reference,
            suspect: interpreted.as_deref(),
            is_one_module,
            pinned: None,
            tolerance: self.stated_tolerance(),
        };
        let check = checker.compare(chosen.as_ref().unwrap_or(&self.outputs), &suspect.outputs);
        if self.driver.is_some()
            || suspect.driver.is_some()
            || matches!(check, Check::Differs(_))
            || !is_changed
        {
            return Ok(check);
        }
        // Both modules ran on the interpreter, so its own choices cannot explain a difference.
        let Some(shared) = self.subject.beside(&suspect.subject, limits)? else { return Ok(check) };
        let checker = OutputChecker { allowed: &shared, allowed_to_reference: &shared, ..checker };
        let sharper = checker.compare(&self.outputs, &suspect.outputs);
        if matches!(sharper, Check::Differs(_)) {
            return Ok(sharper);
        }
        // Nor can undefined behaviour, if the difference stays when both resolve it in one way.
        if check.doubts().iter().any(|doubt| matches!(doubt.cause, Cause::Undefined | Cause::Racy))
        {
            for stand_in in STAND_INS {
                let Some(pinned) = self.subject.pinned_with(&suspect.subject, stand_in, limits)?
                else {
                    break;
                };
                let checker = OutputChecker { pinned: Some(&pinned), ..checker };
                let sharpest = checker.compare(&self.outputs, &suspect.outputs);
                if matches!(sharpest, Check::Differs(_)) {
                    return Ok(sharpest);
                }
            }
        }
        Ok(check)
    }

    fn compare_without_advice(&self, suspect: &Self, limits: Limits<'_>) -> Result<Check> {
        let differences =
            |trials: &Trials| trials.compare(&self.outputs, &suspect.outputs, self.tolerance());
        if differences(&Trials::default()).is_same() {
            return Ok(Check::Same);
        }
        if let Some(doubt) = self.doubt_of_stop(limits)? {
            let Comparison { count: excused, places: allowed_places, .. } =
                differences(&Trials::default());
            let comparison = Comparison { excused, allowed_places, ..Comparison::default() };
            return Ok(Check::Undetermined { comparison, doubts: vec![doubt] });
        }
        let trials = self.trials(limits)?;
        let comparison = differences(trials);
        Ok(match trials.race() {
            Some(doubt) => Check::Racy { comparison, doubt: doubt.clone().into() },
            None if comparison.is_same() => {
                Check::Undetermined { comparison, doubts: trials.doubts.clone() }
            }
            None => Check::Differs(
                Mismatch { comparison, undefined: Vec::new(), blames_device: false }.into(),
            ),
        })
    }

    /// Each image that either run wrote. `check` must be that of these two.
    pub fn pictures(&self, suspect: &Self, check: Option<&Check>) -> Vec<ComparedPictures> {
        compare_pictures(&self.outputs, &suspect.outputs, check.and_then(Check::comparison))
    }
}
