//! Tests what a log suggests on the module that has no log.
//!
//! The code that logs is compiled by the faulty driver too. It can meet the same bug in a place
//! where the shader itself never does, and so make an innocent instruction look wrong.

use rustc_hash::FxHashSet;

use crate::interpreter::Interpretation;
use crate::ir::{Flow, Id, Module, Site};
use crate::passes::code::flow_of;
use crate::run::{Check, Device, Limits, ModuleRun, Runner, resource_and_bit};
use crate::session::CodeEdit;
use crate::workload::{Output, Result, RunError, Tolerance};

/// What the module without a log says of the instruction that the log names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confirmation {
    /// The interpreter, given the logged value, goes wrong where the device does.
    ValueSpoilsOutput,
    /// The device is right once the branch is gone.
    BranchIsNeeded,
    /// The log leaves the wrong outputs as they were, but nothing ties them to the instruction.
    Inconclusive,
    /// The device gives other wrong outputs with the log than without it.
    LogChangesBug,
}

impl Confirmation {
    pub fn upholds(self) -> bool {
        matches!(self, Self::ValueSpoilsOutput | Self::BranchIsNeeded)
    }
}

/// A resource of a run, and the bit at which a scalar starts in it.
type Places = FxHashSet<(usize, u64)>;

/// The module without a log, as the device and the interpreter run it.
pub struct Unlogged<'a> {
    runner: &'a Runner,
    module: &'a Module,
    device: &'a Device,
    limits: Limits<'a>,
    reference: ModuleRun,
    on_device: ModuleRun,
    wrong_places: Places,
}

fn wrong_places(check: &Check) -> Places {
    let Check::Differs(mismatch) = check else { return Places::default() };
    mismatch.comparison.places.iter().map(|&place| resource_and_bit(place)).collect()
}

fn output_of(run: &ModuleRun, resource: usize) -> Option<&Output> {
    run.outputs().outputs.iter().find(|output| output.resource == resource)
}

impl<'a> Unlogged<'a> {
    pub fn run(
        runner: &'a Runner,
        module: &'a Module,
        device: &'a Device,
        limits: Limits<'a>,
    ) -> Result<Self> {
        let reference = runner.run(module, &Device::interpreter(), limits)?;
        let on_device = reference.run_variant(module, device, limits)?;
        let wrong_places = wrong_places(&reference.compare(&on_device, limits)?);
        Ok(Self { runner, module, device, limits, reference, on_device, wrong_places })
    }

    /// Whether the two runs on the device agree wherever either of them is wrong.
    pub fn has_same_wrong_outputs(&self, logged: &ModuleRun, log_resource: usize) -> Result<bool> {
        let wrong_with_log = wrong_places(&self.reference.compare(logged, self.limits)?);
        let mut is_same = !self.wrong_places.is_empty();
        for output in &self.on_device.outputs().outputs {
            if output.resource == log_resource {
                continue;
            }
            let Some(other) = output_of(logged, output.resource) else { return Ok(false) };
            output.differences(other, |leaf, own, with_log| {
                let place = (output.resource, leaf.offset);
                if self.wrong_places.contains(&place) || wrong_with_log.contains(&place) {
                    is_same &= leaf.scalar.agree(own, with_log, Tolerance::default());
                }
            });
        }
        Ok(is_same)
    }

    /// Looks at a run of the interpreter in which one result was replaced by the logged one.
    pub fn explained_by(&self, with_wrong_value: &Interpretation) -> Confirmation {
        let mut spoils_output = false;
        for output in &self.reference.outputs().outputs {
            output.item.walk(|leaf| {
                if self.wrong_places.contains(&(output.resource, leaf.offset)) {
                    let allowed =
                        with_wrong_value.allowed(output.resource, leaf.offset, leaf.scalar);
                    spoils_output |= !allowed.permits(leaf.load(&output.item.bytes));
                }
            });
        }
        if spoils_output { Confirmation::ValueSpoilsOutput } else { Confirmation::Inconclusive }
    }

    /// Takes away the branch at `site`, which should have led to `target`, and runs the device.
    pub fn is_cured_without_branch(&self, site: Site, target: Id) -> Result<bool> {
        let edit = self.module.function_at(site).and_then(|function| {
            branch_removal(&flow_of(function.code()), site.index as usize, target)
        });
        let Some(edited) = edit.and_then(|edit| edit.edited(self.module).ok()) else {
            return Ok(false);
        };
        let check = self
            .runner
            .run(&edited, &Device::interpreter(), self.limits)
            .and_then(|reference| reference.check(&edited, self.device, self.limits));
        match check {
            Ok(check) => Ok(matches!(check, Check::Same) && !self.wrong_places.is_empty()),
            Err(RunError::Fault(_) | RunError::Refused(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// A selection is forced to its right target. Any other branch belongs to the loop around it, which
/// is made to run once, since forcing that branch could make the loop endless.
fn branch_removal(flow: &Flow, branch: usize, target: Id) -> Option<CodeEdit> {
    let index = flow.blocks.iter().position(|block| block.code.contains(&branch))?;
    let block = &flow.blocks[index];
    if block.continue_target.is_some() {
        return Some(CodeEdit::RunOnce(vec![block.label]));
    }
    if block.merge.is_some() {
        return Some(CodeEdit::ForceBranch(vec![(block.label, target)]));
    }
    let header = flow.nesting()[index]?.breakable?;
    Some(CodeEdit::RunOnce(vec![flow.blocks[header].label]))
}
