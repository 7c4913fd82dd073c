//! An entry point's stage, resources, inputs and outputs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::usage::Usage;
use super::variable::number;
use super::workgroup::{shared_bytes, workgroup_size};
use super::{Binding, Constants, Variable, array_type, scalar_type};
use crate::ir::spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{EntryPoint, Globals, IdSet, Module};
use crate::workload::data::Scalar;
use crate::workload::error::{Result, RunError, refused};

/// More colour attachments than any device has.
const LOCATION_LIMIT: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute { workgroup: [u32; 3] },
    Fragment,
}

/// A colour attachment that a fragment shader writes.
#[derive(Clone, Debug)]
pub struct Target {
    pub name: String,
    pub scalar: Scalar,
    pub channels: u8,
}

/// Only what the entry point's code names: the rest needs no descriptor.
#[derive(Clone, Debug)]
pub struct Interface {
    pub entry: EntryPoint,
    pub stage: Stage,
    pub bindings: BTreeMap<(u32, u32), Binding>,
    pub push_constants: Option<Variable>,
    /// What a fragment shader needs from a vertex stage, used or not.
    pub varyings: Vec<Variable>,
    pub targets: BTreeMap<u32, Target>,
    pub writes_depth: bool,
    /// The least that its workgroup variables can take.
    pub shared_bytes: u64,
    pub forges_addresses: bool,
}

impl Interface {
    pub fn read(module: &Module, entry_name: Option<&str>) -> Result<Self> {
        let globals = &module.globals;
        let constants = Constants::of(globals);
        let entry = choose_entry(globals, entry_name)?;
        let usage = Usage::of(module, entry.function);
        let stage = if entry.is(ExecutionModel::Fragment) {
            Stage::Fragment
        } else {
            Stage::Compute { workgroup: workgroup_size(globals, &constants, entry.function)? }
        };
        let mut interface = Self {
            entry: entry.clone(),
            stage,
            bindings: BTreeMap::new(),
            push_constants: None,
            varyings: Vec::new(),
            targets: BTreeMap::new(),
            writes_depth: false,
            shared_bytes: shared_bytes(globals, &constants, &usage.used),
            forges_addresses: usage.forges_addresses,
        };
        let listed: IdSet = entry.interface.iter().copied().collect();
        for variable in Variable::all(globals) {
            let is_varying = variable.class == StorageClass::Input && listed.contains(&variable.id);
            if is_varying || usage.used.contains(&variable.id) {
                interface.add(globals, &constants, &usage, variable)?;
            }
        }
        Ok(interface)
    }

    fn add(
        &mut self,
        globals: &Globals,
        constants: &Constants<'_>,
        usage: &Usage,
        variable: Variable,
    ) -> Result<()> {
        use StorageClass::*;
        match (variable.class, variable.built_in(globals)) {
            (Input, None) => self.varyings.push(variable),
            (Output, None) => self.add_targets(globals, constants, &variable)?,
            (Output, Some(built_in)) => self.writes_depth |= built_in == BuiltIn::FragDepth as u32,
            (PushConstant, _) => self.push_constants = Some(variable),
            (UniformConstant, Some(_)) => {
                return Err(refused("the runner cannot fill a descriptor heap; use --test"));
            }
            (Uniform | UniformConstant | StorageBuffer, _) => {
                let binding = Binding::read(globals, constants, usage, variable)?;
                match self.bindings.entry((binding.set, binding.binding)) {
                    Entry::Occupied(mut shared) => shared.get_mut().merge(binding)?,
                    Entry::Vacant(slot) => drop(slot.insert(binding)),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_targets(
        &mut self,
        globals: &Globals,
        constants: &Constants<'_>,
        output: &Variable,
    ) -> Result<()> {
        let decoration = |decoration| number(globals, output.id, decoration);
        // The second source of a blend reaches no attachment by itself.
        if decoration(Decoration::Index).is_some_and(|index| index != 0) {
            return Ok(());
        }
        let name = output.name();
        let unfit = || refused(format!("no render target fits the output `{name}`"));
        let array = array_type(globals, output.type_id);
        let count = array.map_or(Ok(1), |array| constants.value(array.arg(1)))?;
        let element = array.map_or(output.type_id, |array| array.arg(0));
        let vector = globals.definition(element).filter(|it| it.is(Op::TypeVector));
        let (component_type, width) = vector.map_or((element, 1), |it| (it.arg(0), it.arg(1)));
        let scalar = scalar_type(globals, component_type).ok_or_else(unfit)?;
        let first = decoration(Decoration::Location).ok_or_else(unfit)?;
        let component = decoration(Decoration::Component).unwrap_or(0);
        if count.saturating_add(first.into()) > LOCATION_LIMIT
            || width.saturating_add(component) > 4
        {
            return Err(unfit());
        }
        for index in 0..count as u32 {
            let name = if array.is_some() { format!("{name}[{index}]") } else { name.clone() };
            let target =
                self.targets.entry(first + index).or_insert(Target { name, scalar, channels: 0 });
            target.channels |= ((1 << width) - 1) << component;
        }
        Ok(())
    }
}

/// The one that is named, else `main`, else the first that can run.
fn choose_entry<'a>(globals: &'a Globals, name: Option<&str>) -> Result<&'a EntryPoint> {
    let entries = globals.entry_points();
    let can_run =
        |it: &EntryPoint| it.is(ExecutionModel::GLCompute) || it.is(ExecutionModel::Fragment);
    let candidates = entries.iter().filter(|entry| name.is_none_or(|name| entry.name == name));
    match (candidates.min_by_key(|entry| (!can_run(entry), entry.name != "main")), name) {
        (Some(entry), _) if can_run(entry) => Ok(entry),
        (Some(entry), _) => Err(refused(format!(
            "`{}` is a {} entry point, and the runner takes Vulkan compute and fragment shaders; \
             judge it with a command of your own, through bisect's --test or --compare",
            entry.name,
            entry.stage()
        ))),
        (None, Some(name)) if !entries.is_empty() => {
            let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
            let names = names.join(", ");
            Err(RunError::Settings(format!(
                "no entry point is called `{name}`; there are: {names}"
            )))
        }
        (None, _) => Err(refused("it has no entry point; judge it through bisect's --test")),
    }
}
