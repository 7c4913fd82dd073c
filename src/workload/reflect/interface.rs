//! An entry point's stage, resources, inputs and outputs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::heap::{heap_variables, is_heap};
use super::stage::choose_entry;
use super::usage::Usage;
use super::variable::number;
use super::workgroup::shared_bytes;
use super::{Binding, Stage, Variable, Varying, array_type, scalar_type, stated_size};
use crate::ir::spirv::{BuiltIn, Decoration, Op, StorageClass};
use crate::ir::{EntryPoint, Globals, IdSet, Module};
use crate::workload::data::Scalar;
use crate::workload::error::{Result, refused};

/// More colour attachments than any device has.
const LOCATION_LIMIT: u64 = 32;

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
    /// The stage's inputs, used or not, and its outputs other than render targets.
    pub varyings: Vec<Varying>,
    pub targets: BTreeMap<u32, Target>,
    pub writes_depth: bool,
    /// The least that its workgroup variables can take.
    pub shared_bytes: u64,
    pub forges_addresses: bool,
    pub needs_legalization: bool,
    /// The set and binding of each image that is sampled through a separate sampler, and the sampler's.
    pub sampled_through: Vec<[(u32, u32); 2]>,
}

/// The sets and bindings that an entry point uses, and whether a run could follow the device
/// addresses that it reads.
pub fn resource_needs(module: &Module, entry_name: &str) -> (Vec<[u32; 2]>, bool) {
    let Ok(interface) = Interface::read(module, Some(entry_name)) else {
        return Default::default();
    };
    let bindings = interface.bindings.keys().map(|&key| key.into());
    let mut declared = module.globals.instructions().iter().filter_map(|it| it.result());
    let has_addresses = declared.any(|id| module.globals.is_physical_pointer(id));
    (bindings.collect(), has_addresses && !interface.forges_addresses)
}

/// How many invocations a compute shader's workgroup has.
pub fn workgroup_invocations(module: &Module, entry_name: &str) -> Option<u64> {
    match Interface::read(module, Some(entry_name)).ok()?.stage {
        Stage::Compute { workgroup } => {
            Some(workgroup.into_iter().map(u64::from).fold(1, u64::saturating_mul))
        }
        _ => None,
    }
}

impl Interface {
    pub fn read(module: &Module, entry_name: Option<&str>) -> Result<Self> {
        let globals = &module.globals;
        let entry = choose_entry(globals, entry_name)?;
        let usage = Usage::of(module, entry.function);
        let stage = Stage::read(globals, entry)?;
        let mut interface = Self {
            entry: entry.clone(),
            stage,
            bindings: BTreeMap::new(),
            push_constants: None,
            varyings: Vec::new(),
            targets: BTreeMap::new(),
            writes_depth: false,
            shared_bytes: shared_bytes(globals, &usage.used),
            forges_addresses: usage.forges_addresses,
            needs_legalization: module.needs_legalization(),
            sampled_through: Vec::new(),
        };
        let listed: IdSet = entry.interface.iter().copied().collect();
        for variable in Variable::all(globals) {
            let is_varying = variable.class == StorageClass::Input && listed.contains(&variable.id);
            if is_varying || usage.used.contains(&variable.id) {
                interface.add(globals, &usage, variable)?;
            }
        }
        for variable in heap_variables(globals, &usage)? {
            let binding = Binding::read(globals, &usage, variable)?;
            interface.bind(Binding { is_array: true, count: None, ..binding })?;
        }
        let key_of = |id| {
            Some((
                number(globals, id, Decoration::DescriptorSet)?,
                number(globals, id, Decoration::Binding)?,
            ))
        };
        let pairs = usage
            .sampled_through
            .iter()
            .map(|&[image, sampler]| Some([key_of(image)?, key_of(sampler)?]));
        interface.sampled_through = pairs.flatten().collect();
        Ok(interface)
    }

    fn add(&mut self, globals: &Globals, usage: &Usage, variable: Variable) -> Result<()> {
        use StorageClass::*;
        let is_fragment = self.stage == Stage::Fragment;
        match (variable.class, variable.built_in(globals)) {
            (Output, None) if is_fragment => self.add_targets(globals, &variable)?,
            (Output, Some(built_in)) if is_fragment => {
                self.writes_depth |= built_in == BuiltIn::FragDepth as u32;
            }
            (Input | Output | TaskPayloadWorkgroupEXT, _) => {
                self.varyings.extend(Varying::read(globals, usage, self.stage, variable)?);
            }
            (PushConstant, _) => self.push_constants = Some(variable),
            _ if is_heap(globals, variable.id) => {}
            (Uniform | UniformConstant | StorageBuffer, _) => {
                self.bind(Binding::read(globals, usage, variable)?)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn bind(&mut self, binding: Binding) -> Result<()> {
        match self.bindings.entry((binding.set, binding.binding)) {
            Entry::Occupied(mut shared) => shared.get_mut().merge(binding)?,
            Entry::Vacant(slot) => drop(slot.insert(binding)),
        }
        Ok(())
    }

    fn add_targets(&mut self, globals: &Globals, output: &Variable) -> Result<()> {
        let decoration = |decoration| number(globals, output.id, decoration);
        // The second source of a blend reaches no attachment by itself.
        if decoration(Decoration::Index).is_some_and(|index| index != 0) {
            return Ok(());
        }
        let name = output.name();
        let unfit = || refused(format!("no render target fits the output `{name}`"));
        let array = array_type(globals, output.type_id);
        let count = array.map_or(Ok(1), |array| stated_size(globals, array.id(1)))?;
        let element = array.map_or(output.type_id, |array| array.id(0));
        let vector = globals.definition(element).filter(|it| it.is(Op::TypeVector));
        let (component_type, width) = vector.map_or((element, 1), |it| (it.id(0), it.arg(1)));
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
