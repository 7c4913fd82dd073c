//! Decides which buffers and images a run has, and fills them.

use std::sync::Arc;

use super::given::{self, Given, ITEM_BYTE_LIMIT};
use super::made_up::Dice;
use super::sizes;
use crate::ir::{Globals, Id, IdMap};
use crate::workload::data::{Format, Image, Item, Role, Shape};
use crate::workload::error::{Result, refused};
use crate::workload::reflect::{
    Binding, Constants, Descriptor, Interface, Layouts, Stage, Variable,
};
use crate::workload::settings::{BindingSettings, RunSettings};
use crate::workload::work::{Launch, Link, Resource, Slot, Work};

/// The read-only elements of a descriptor array share this many buffers or images.
const DISTINCT_ELEMENTS: u32 = 16;
/// The length of an open array of read-only descriptors: any word index stays within it.
const OPEN_ELEMENTS: u32 = 1024;
/// Chains of device addresses end in null after this many links, so that lists end.
const POINTEE_DEPTH: usize = 4;
/// The addresses of one type in one buffer lead to this many buffers in turn.
const POINTEES_PER_TYPE: usize = 4;
const ITEM_LIMIT: usize = 4096;
const TOTAL_BYTE_LIMIT: u64 = 512 << 20;

struct Planner<'a> {
    settings: &'a RunSettings,
    seed: u64,
    layouts: Layouts<'a>,
    work: Work,
    items: Vec<Item>,
    bytes: u64,
    pointees: u32,
}

pub fn plan(
    globals: &Globals,
    interface: &Interface,
    settings: &RunSettings,
    seed: u64,
) -> Result<(Work, Vec<Item>)> {
    given::check_selectors(globals, &settings.bindings)?;
    let along = |axis| settings.dispatch.as_ref().and_then(|it| it.get(axis)).unwrap_or(1);
    let launch = match interface.stage {
        Stage::Compute { workgroup } => {
            Launch::GLCompute { dispatch: [0, 1, 2].map(along), workgroup }
        }
        Stage::Fragment => Launch::Fragment { size: sizes::of_target(settings), backwards: false },
    };
    let entry_point = interface.entry.name.clone();
    let work = Work {
        entry_point,
        launch,
        shared_bytes: interface.shared_bytes,
        slots: vec![],
        resources: vec![],
        links: vec![],
    };
    let constants = Constants::of(globals);
    let layouts = Layouts::new(globals, &constants);
    let mut planner =
        Planner { settings, seed, layouts, work, items: vec![], bytes: 0, pointees: 0 };
    interface.bindings.values().try_for_each(|binding| planner.add_binding(binding))?;
    interface
        .push_constants
        .iter()
        .try_for_each(|variable| planner.add_push_constants(variable))?;
    (0..planner.items.len()).try_for_each(|holder| planner.add_pointees(holder, 0))?;
    if interface.forges_addresses && planner.work.links.is_empty() {
        return Err(refused("it takes device addresses as plain integers; use --test"));
    }
    if let Launch::Fragment { size, .. } = launch {
        planner.add_targets(interface, size)?;
    }
    Ok((planner.work, planner.items))
}

impl<'a> Planner<'a> {
    fn entries_for(&self, variables: &[Variable]) -> Vec<&'a BindingSettings> {
        let applies = |entry: &&BindingSettings| variables.iter().any(|it| entry.selects(it));
        self.settings.bindings.iter().filter(applies).collect()
    }

    /// Call it before allocating.
    fn reserve(&mut self, name: &str, bytes: u64) -> Result<usize> {
        self.bytes = self.bytes.saturating_add(bytes);
        if bytes > ITEM_BYTE_LIMIT
            || self.bytes > TOTAL_BYTE_LIMIT
            || self.items.len() >= ITEM_LIMIT
        {
            return Err(refused(format!(
                "`{name}` passes the limits of {} MiB each, {} MiB in all, and {ITEM_LIMIT} \
                 buffers and images",
                ITEM_BYTE_LIMIT >> 20,
                TOTAL_BYTE_LIMIT >> 20
            )));
        }
        Ok(bytes as usize)
    }

    fn push(&mut self, item: Item, descriptor: Option<Descriptor>, written: bool) {
        let start = self.work.resources.last().map_or(0, |resource| resource.bytes.end);
        let (role, image, bytes) = (item.role, item.image, start..start + item.bytes.len());
        self.work.resources.push(Resource { role, descriptor, image, bytes, written });
        self.items.push(item);
    }

    fn add_binding(&mut self, binding: &Binding) -> Result<()> {
        let &Binding { set, binding: number, descriptor, sampling, written, .. } = binding;
        let (name, entries) = (binding.name(), self.entries_for(&binding.variables));
        let is_attachment = matches!(descriptor, Descriptor::InputAttachment { .. });
        let shares = !written && !is_attachment;
        let chosen_count = binding.count.or(entries.iter().rev().find_map(|entry| entry.count));
        let count = chosen_count.unwrap_or(if shares { OPEN_ELEMENTS } else { DISTINCT_ELEMENTS });
        let last_named = entries.iter().filter_map(|entry| entry.element).max().unwrap_or(0);
        if last_named >= count {
            let given = Given { name: &name, entries };
            return Err(given.error(format!("element {last_named} is not among its {count}")));
        }
        let distinct = match descriptor {
            Descriptor::Sampler | Descriptor::AccelerationStructure => 0,
            _ if shares => count.min(DISTINCT_ELEMENTS).max(last_named + 1),
            _ => count,
        };
        let start = self.items.len();
        for element in 0..distinct {
            let mut entries = entries.clone();
            entries.retain(|entry| entry.element.is_none_or(|only| only == element));
            let element = binding.is_array.then_some(element);
            let name = element.map_or_else(|| name.clone(), |element| format!("{name}[{element}]"));
            let (given, role) = (
                Given { name: &name, entries },
                Role::Descriptor { set, binding: number, element },
            );
            let item = match binding.image {
                Some(image) => self.image(&given, role, image, descriptor)?,
                None => self.block(&given, role, &binding.variables, descriptor.is_storage())?,
            };
            self.push(item, Some(descriptor), written);
        }
        let (open, resources) = (chosen_count.is_none(), start..self.items.len());
        let slot = Slot { set, binding: number, descriptor, count, open, sampling, resources };
        self.work.slots.push(slot);
        Ok(())
    }

    fn add_push_constants(&mut self, variable: &Variable) -> Result<()> {
        let variables = std::slice::from_ref(variable);
        let given = Given { name: &variable.name(), entries: self.entries_for(variables) };
        let item = self.block(&given, Role::PushConstants, variables, false)?;
        self.push(item, None, false);
        Ok(())
    }

    /// The first variable gives the types, and the largest gives the size.
    fn block(
        &mut self,
        given: &Given<'_>,
        role: Role,
        variables: &[Variable],
        is_data: bool,
    ) -> Result<Item> {
        let shapes = variables.iter().map(|variable| self.layouts.of(variable.type_id));
        let shapes = shapes.collect::<Result<Vec<_>>>()?;
        let least = shapes.iter().map(|shape| shape.bits / 8).max().unwrap_or(0);
        let default = shapes
            .iter()
            .map(|shape| sizes::of_buffer(self.settings, self.work.launch, shape))
            .max()
            .unwrap_or(0);
        let file = given.bytes()?;
        let stated = given.size().and_then(|size| size.get(0)).map(u64::from);
        let size = stated.or(file.as_ref().map(|file| file.len() as u64)).unwrap_or(default);
        if size < least {
            return Err(given.error(format!("it needs at least {least} bytes, not {size}")));
        }
        let mut bytes = self.buffer(given.name, role, &shapes[0], size, is_data)?;
        for (byte, &given) in bytes.iter_mut().zip(file.iter().flatten()) {
            *byte = given;
        }
        given.write_values(&shapes[0], &mut bytes, false)?;
        let (name, shape) = (given.name.to_owned(), shapes[0].clone());
        Ok(Item { name, role, image: None, shape, bytes: Arc::new(bytes) })
    }

    fn buffer(
        &mut self,
        name: &str,
        role: Role,
        shape: &Shape,
        size: u64,
        is_data: bool,
    ) -> Result<Vec<u8>> {
        let size = self.reserve(name, size.max(1).div_ceil(4).saturating_mul(4))?;
        let elements = shape.open_stride().map_or(1, |stride| (size as u64 * 8 / stride).max(1));
        // Members that overlap or are empty could make a small buffer endless to walk.
        if shape.parts.saturating_mul(elements) > 4096 + size as u64 * 16 * shape.parts.min(8) {
            return Err(refused(format!("the members of `{name}` overlap")));
        }
        Ok(Dice::for_item(self.seed, role).buffer(shape, size, is_data))
    }

    fn image(
        &mut self,
        given: &Given<'_>,
        role: Role,
        mut image: Image,
        descriptor: Descriptor,
    ) -> Result<Item> {
        let content = given.texels()?;
        image.size = match (self.work.launch, descriptor) {
            (
                Launch::Fragment { size: [width, height], .. },
                Descriptor::InputAttachment { .. },
            ) => [width, height, 1],
            _ => sizes::of_image(self.settings, &image, given.size(), content.as_ref()),
        };
        self.reserve(given.name, image.byte_size())?;
        let mut bytes = match content {
            Some(content) => given.fit(content, &image)?,
            None => Dice::for_item(self.seed, role).image(&image, descriptor.is_storage()),
        };
        let shape = image.shape();
        given.write_values(&shape, &mut bytes, true)?;
        let name = given.name.to_owned();
        Ok(Item { name, role, image: Some(image), shape, bytes: Arc::new(bytes) })
    }

    fn add_pointees(&mut self, holder: usize, depth: usize) -> Result<()> {
        if depth == POINTEE_DEPTH {
            return Ok(());
        }
        let item = self.items[holder].clone();
        let mut addresses: Vec<(Id, usize, String)> = Vec::new();
        item.shape.walk(0, item.bytes.len() as u64 * 8, &mut |leaf| {
            let offset = (leaf.offset / 8) as usize;
            addresses.extend(leaf.pointer.map(|pointer| (pointer, offset, item.place(leaf.path))));
        });
        let mut targets = IdMap::<Vec<usize>>::default();
        for (turn, (pointer, offset, name)) in addresses.into_iter().enumerate() {
            let known = targets.entry(pointer).or_default();
            // The parameters' own addresses never share, as they are often a source and a result.
            let is_parameter = depth == 0 && !self.work.resources[holder].is_output();
            let target = if known.len() < POINTEES_PER_TYPE * if is_parameter { 8 } else { 1 } {
                let target = self.items.len();
                known.push(target);
                self.add_pointee(pointer, name)?;
                self.add_pointees(target, depth + 1)?;
                target
            } else {
                known[turn % known.len()]
            };
            self.work.links.push(Link { holder, offset, target });
        }
        Ok(())
    }

    fn add_pointee(&mut self, pointer: Id, name: String) -> Result<()> {
        let (role, shape) =
            (Role::Pointee { number: self.pointees }, self.layouts.behind(pointer)?);
        self.pointees += 1;
        let size = sizes::of_buffer(self.settings, self.work.launch, &shape);
        let bytes = self.buffer(&name, role, &shape, size, true)?;
        self.push(Item { name, role, image: None, shape, bytes: Arc::new(bytes) }, None, false);
        Ok(())
    }

    fn add_targets(&mut self, interface: &Interface, size: [u32; 2]) -> Result<()> {
        for (&location, target) in &interface.targets {
            let format = Format::holding(target.scalar)
                .ok_or_else(|| refused(format!("no render target fits `{}`", target.name)))?;
            let image = Image::plane(format, size, target.channels);
            self.add_target(&target.name, Role::Color { location }, image, 0.0)?;
        }
        // Without colour, depth is what shows which fragments were discarded.
        if interface.writes_depth || interface.targets.is_empty() {
            self.add_target("depth", Role::Depth, Image::plane(Format::DEPTH, size, 1), 1.0)?;
        }
        Ok(())
    }

    fn add_target(&mut self, name: &str, role: Role, image: Image, blank: f32) -> Result<()> {
        let bytes = blank.to_le_bytes().repeat(self.reserve(name, image.byte_size())? / 4);
        let (name, shape) = (name.to_owned(), image.shape());
        self.push(
            Item { name, role, image: Some(image), shape, bytes: Arc::new(bytes) },
            None,
            true,
        );
        Ok(())
    }
}
