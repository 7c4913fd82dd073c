//! Names the made-up inputs that a piece of undefined behaviour follows from. With the application's
//! own values there, it may never happen.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::invocation::Invocation;
use super::recorder::record_with;
use super::recording::{Cell, Moment, Recording};
use crate::interpreter::{Config, Location, Reason, Undefined};
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Id, Index, Module};
use crate::run::Limits;
use crate::workload::{Inputs, Result, Role, RunError, RunSettings, Wiring};

/// Each invocation takes a run to record.
const MOST_INVOCATIONS: usize = 8;

/// Fills in `inputs`, and puts first what follows from none.
pub fn name_inputs(
    undefined: &mut [Undefined],
    module: &Module,
    (inputs, settings): (&Inputs, &RunSettings),
    limits: Limits,
) -> Result<()> {
    if undefined.is_empty() {
        return Ok(());
    }
    let names = Names::new(module, inputs, settings)?;
    let (index, mut recordings) = (Index::of(module), BTreeMap::new());
    for entry in undefined.iter_mut().filter(|entry| !entry.is_foreseen()) {
        if !recordings.contains_key(&entry.invocation) && recordings.len() < MOST_INVOCATIONS {
            let config = Config {
                only_around: Some(entry.invocation),
                ..Config::new(limits.timeout, limits.cancel)
            };
            match record_with(module, inputs, Invocation(entry.invocation), &config) {
                Ok(recording) => _ = recordings.insert(entry.invocation, recording),
                Err(RunError::Cancelled) => return Err(RunError::Cancelled),
                Err(_) => {}
            }
        }
        if let Some(recording) = recordings.get(&entry.invocation) {
            entry.inputs = names.behind(recording, causes(recording, &index, entry));
        }
    }
    undefined.sort_by_key(|entry| !entry.inputs.is_empty());
    Ok(())
}

/// The steps whose values made it happen.
fn causes(recording: &Recording, index: &Index<'_>, undefined: &Undefined) -> Vec<Moment> {
    let [Some(site), origin] = undefined.sites else { return Vec::new() };
    let result_at = |site| recording.module.at(site)?.result();
    let moments = recording.moments(site);
    let is_undefined = |&&moment: &&Moment| {
        recording.cells(moment).any(|cell| recording.value(cell).is_undefined())
    };
    let first = moments.iter().find(is_undefined).map_or(moments, std::slice::from_ref);
    let operands = first.iter().flat_map(|&moment| recording.operands(moment)).copied();
    let guards = first.iter().filter_map(|&moment| recording.guard(moment));
    match undefined.kind {
        Reason::UnwrittenOutput => recording.branches_around_stores(
            index,
            result_at(site).unwrap_or(Id::INVALID),
            recording.span().end,
        ),
        Reason::Uninitialized => {
            let variable = origin.and_then(result_at).unwrap_or(Id::INVALID);
            let branches = recording.branches_around_stores(
                index,
                variable,
                first.first().copied().unwrap_or(0),
            );
            operands.chain(branches).collect()
        }
        // A phi's operand is chosen by the branch that leads to it, and by whatever that runs under.
        Reason::UndefinedValue if recording.module.at(site).is_some_and(|it| it.is(Op::Phi)) => {
            let branches = first.iter().filter_map(|&phi| recording.branch_before(phi));
            let causes = |branch| {
                recording
                    .guard(branch)
                    .into_iter()
                    .chain(recording.operands(branch).iter().copied())
            };
            branches.flat_map(causes).collect()
        }
        Reason::UndefinedValue
        | Reason::Unreachable
        | Reason::DivergentBarrier
        | Reason::DivergentDerivative => guards.collect(),
        // Which invocations race depends on where they access, and not on what they store.
        Reason::DataRace => {
            first.iter().filter_map(|&moment| recording.operands(moment).first().copied()).collect()
        }
        // Of a quotient, a shift or an access, only the last operand can be at fault.
        Reason::DivisionByZero | Reason::ShiftOutOfRange => {
            first.iter().filter_map(|&moment| recording.operands(moment).last().copied()).collect()
        }
        Reason::OutOfBounds | Reason::Misaligned => {
            first.iter().filter_map(|&moment| recording.operands(moment).first().copied()).collect()
        }
        _ => operands.collect(),
    }
}

struct Names<'a> {
    module: &'a Module,
    inputs: &'a Inputs,
    wiring: Wiring,
    /// By resource.
    is_given: Vec<bool>,
}

impl<'a> Names<'a> {
    fn new(module: &'a Module, inputs: &'a Inputs, settings: &RunSettings) -> Result<Self> {
        let wiring = Wiring::of(module, inputs.work())?;
        Ok(Self { module, inputs, wiring, is_given: inputs.given_items(module, settings) })
    }

    /// Follows values back from some steps, to where they came in.
    fn behind(&self, recording: &Recording, mut steps: Vec<Moment>) -> Vec<String> {
        let (mut names, mut cells) = (BTreeSet::new(), Vec::<Cell>::new());
        let (mut seen_steps, mut seen_cells) = (FxHashSet::default(), FxHashSet::default());
        loop {
            if let Some(cell) = cells.pop() {
                if !seen_cells.insert(cell) {
                    continue;
                }
                let moment = recording.moment_of(cell);
                let Some(instruction) = recording.instruction(moment) else { continue };
                if instruction.is(Op::Phi) {
                    steps.extend(recording.guard(moment));
                }
                match recording.source(cell) {
                    Some(source) => cells.push(source),
                    None => {
                        names.extend(
                            recording.location(cell).and_then(|location| self.at(location)),
                        );
                        steps.extend(recording.operands(moment));
                    }
                }
            } else if let Some(moment) = steps.pop() {
                if !seen_steps.insert(moment) {
                    continue;
                }
                cells.extend(recording.cells(moment));
                // A pointer or a handle has no scalars.
                if recording.cells(moment).is_empty() {
                    steps.extend(recording.operands(moment));
                    let load = recording.instruction(moment).filter(|it| it.is(Op::Load));
                    names.extend(load.and_then(|load| self.of_image(load.id(0))));
                }
            } else {
                return names.into_iter().collect();
            }
        }
    }

    fn at(&self, location: Location) -> Option<String> {
        match location {
            Location::Resource { resource, offset } => {
                let item = self.inputs.items.get(resource)?;
                if self.is_given[resource] {
                    return None;
                }
                Some(item.member_at(u64::from(offset) * 8))
            }
            Location::Variable { id, .. } => {
                let wire = self.wiring.get(id).filter(|wire| !wire.is_output)?;
                let resource = wire.cells.iter().flatten().next()?.resource;
                let name = self.module.globals.name(id).filter(|name| !name.is_empty());
                if self.is_given[resource] {
                    None
                } else {
                    name.or(Some(self.inputs.items[resource].name.clone()))
                }
            }
            Location::Nowhere => None,
        }
    }

    fn of_image(&self, variable: Id) -> Option<String> {
        let globals = &self.module.globals;
        globals
            .definition(variable)
            .filter(|it| it.arg(0) == StorageClass::UniformConstant as u32)?;
        let number = |decoration| globals.decoration(variable, decoration)?.first().copied();
        let role = Role::Descriptor {
            set: number(Decoration::DescriptorSet)?,
            binding: number(Decoration::Binding)?,
            element: None,
        };
        let resource = self.inputs.items.iter().position(|item| item.role == role)?;
        self.at(Location::Resource { resource, offset: 0 })
    }
}
