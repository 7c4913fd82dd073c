//! Collects the resources of a run within the limits, and fills its buffers and images.

use std::sync::Arc;

use super::given::{Given, ITEM_BYTE_LIMIT};
use super::made_up::Dice;
use super::selectors::Identity;
use super::sizes;
use crate::workload::data::{Image, Item, Part, Role, Shape, View};
use crate::workload::error::{Result, refused};
use crate::workload::reflect::{Binding, Descriptor, FloatBits, Layouts, Variable};
use crate::workload::settings::{BindingSettings, RunSettings};
use crate::workload::work::{Launch, Resource, Slot, Work};

/// The read-only elements of a descriptor array share this many buffers or images.
const DISTINCT_ELEMENTS: u32 = 16;
/// The length of an open array of read-only descriptors: any word index stays within it.
const OPEN_ELEMENTS: u32 = 1024;
/// Far enough along a made-up wave to give another value.
const SAMPLE_SHIFT: u8 = 5;
const ITEM_LIMIT: usize = 4096;
pub const TOTAL_BYTE_LIMIT: u64 = 512 << 20;

pub struct Planner<'a> {
    pub settings: &'a RunSettings,
    pub seed: u64,
    pub layouts: Layouts<'a>,
    pub float_bits: FloatBits,
    pub work: Work,
    pub items: Vec<Item>,
    pub bytes: u64,
    pub pointees: u32,
}

impl<'a> Planner<'a> {
    fn entries_for(&self, variables: &[Variable]) -> Vec<&'a BindingSettings> {
        self.entries_selecting(&variables.iter().filter_map(Identity::of).collect::<Vec<_>>())
    }

    pub fn entries_selecting(&self, identities: &[Identity<'_>]) -> Vec<&'a BindingSettings> {
        let applies =
            |entry: &&BindingSettings| identities.iter().any(|it| it.is_selected_by(entry));
        self.settings.bindings.iter().filter(applies).collect()
    }

    /// Call it before allocating.
    pub fn reserve(&mut self, name: &str, bytes: u64) -> Result<usize> {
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

    pub fn push(&mut self, item: Item, descriptor: Option<Descriptor>, written: bool) {
        let start = self.work.resources.last().map_or(0, |resource| resource.bytes.end);
        let (role, image, bytes) = (item.role, item.image, start..start + item.bytes.len());
        self.work.resources.push(Resource { role, descriptor, image, port: None, bytes, written });
        self.items.push(item);
    }

    pub fn add_bindings<'b>(&mut self, bindings: impl Iterator<Item = &'b Binding>) -> Result<()> {
        let mut sharing = Vec::new();
        for binding in bindings {
            let (name, entries) = (binding.name(), self.entries_for(&binding.variables));
            let given = Given { name: &name, entries };
            given.check_keys(binding)?;
            match given.same_as() {
                Some(other) => sharing.push((binding, other)),
                None => self.add_binding(binding)?,
            }
        }
        for (binding, other) in sharing {
            Given { name: &binding.name(), entries: Vec::new() }.share(
                binding,
                other,
                &mut self.work,
            )?;
        }
        self.work.slots.sort_by_key(|slot| (slot.set, slot.binding));
        Ok(())
    }

    fn add_binding(&mut self, binding: &Binding) -> Result<()> {
        let &Binding {
            set, binding: number, descriptor, sampling, written, has_fixed_format, ..
        } = binding;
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
                Some(image) => self.image(&given, role, image, binding)?,
                None => self.block(&given, role, &binding.variables, descriptor.is_storage())?,
            };
            self.push(item, Some(descriptor), written);
        }
        let (open, resources) = (chosen_count.is_none(), start..self.items.len());
        let samplers = Given { name: &name, entries }.samplers(count, sampling.sampler())?;
        let slot = Slot {
            set,
            binding: number,
            descriptor,
            count,
            open,
            sampling,
            samplers,
            resources,
            has_fixed_format,
        };
        self.work.slots.push(slot);
        Ok(())
    }

    pub fn add_push_constants(&mut self, variable: &Variable) -> Result<()> {
        let variables = std::slice::from_ref(variable);
        let given = Given { name: &variable.name(), entries: self.entries_for(variables) };
        let item = self.block(&given, Role::PushConstants, variables, false)?;
        self.push(item, None, false);
        Ok(())
    }

    /// The first variable gives the types, or the one with device addresses, which need buffers
    /// behind them. The largest gives the size.
    fn block(
        &mut self,
        given: &Given<'_>,
        role: Role,
        variables: &[Variable],
        is_data: bool,
    ) -> Result<Item> {
        let shapes = variables.iter().map(|variable| self.layouts.of(variable.type_id));
        let mut shapes = shapes.collect::<Result<Vec<_>>>()?;
        shapes.sort_by_key(|shape| !shape.has_addresses);
        self.filled(given, role, &shapes, variables, is_data)
    }

    /// Gives floats to the integers of a resource that the shader reads only as floats. `part`
    /// turns the path of a scalar into the indices that the shader's code reaches it by.
    pub fn add_floats(
        &self,
        (given, role): (&Given<'_>, Role),
        variables: &[Variable],
        (shape, bytes): (&Shape, &mut [u8]),
        part: impl Fn(&[Part<'_>]) -> Vec<Option<u32>>,
    ) {
        // Variables that share a binding may each read the same bytes in another way.
        let [variable] = variables else { return };
        if !self.float_bits.has_any(variable.id) {
            return;
        }
        let is_element = matches!(role, Role::Descriptor { element: Some(_), .. });
        let float_width = |path: &[Part<'_>]| {
            let mut indices = part(path);
            if is_element {
                indices.insert(0, None);
            }
            self.float_bits.float_width(variable.id, &indices)
        };
        let mut dice = Dice::for_item(self.seed, role);
        dice.floats_in_integers(shape, bytes, given.ranges(), float_width);
    }

    pub fn filled(
        &mut self,
        given: &Given<'_>,
        role: Role,
        shapes: &[Arc<Shape>],
        variables: &[Variable],
        is_data: bool,
    ) -> Result<Item> {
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
        Dice::for_item(self.seed, role).confine(&shapes[0], &mut bytes, given.ranges(), false);
        self.add_floats((given, role), variables, (&shapes[0], &mut bytes), |path| {
            path.iter().map(|part| Some(part.position())).collect()
        });
        given.overlay(file, &shapes[0], &mut bytes, false)?;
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
        // Members that overlap or are empty could make a small buffer endless to walk.
        if shape.parts_within(size as u64 * 8) > 4096 + size as u64 * 16 * shape.parts.min(8) {
            return Err(refused(format!("the members of `{name}` overlap")));
        }
        Ok(Dice::for_item(self.seed, role).buffer(shape, size, is_data))
    }

    fn image(
        &mut self,
        given: &Given<'_>,
        role: Role,
        mut image: Image,
        binding: &Binding,
    ) -> Result<Item> {
        let &Binding { descriptor, is_leveled, has_fixed_format, .. } = binding;
        let content = given.texels()?;
        image.format = given.format(image.format, has_fixed_format)?;
        image.size = match (self.work.launch, descriptor) {
            (
                Launch::Fragment { size: [width, height], .. },
                Descriptor::InputAttachment { .. },
            ) => [width, height, 1],
            _ => sizes::of_image(self.settings, &image, given.size(), content.as_ref()),
        };
        image.levels = given.levels(&image, is_leveled && content.is_none())?;
        if image.multisampled && content.is_none() && !descriptor.is_storage() {
            image.sample_shift = SAMPLE_SHIFT;
        }
        self.reserve(given.name, image.byte_size())?;
        let shape = image.shape();
        let mut bytes = match content {
            Some(content) => given.fit(content, &image)?,
            None => {
                let mut dice = Dice::for_item(self.seed, role);
                let level = |(level, _): (Image, u64)| {
                    let mut bytes = dice.image(&level, descriptor.is_storage());
                    dice.confine(
                        &level.shape(),
                        &mut bytes,
                        given.ranges(),
                        image.view != View::Buffer,
                    );
                    let texels = (&*level.shape(), &mut bytes[..]);
                    self.add_floats((given, role), &binding.variables, texels, |path| {
                        vec![path.last().map(Part::position)]
                    });
                    bytes
                };
                image.each_level().map(level).collect::<Vec<_>>().concat()
            }
        };
        for (level, start) in image.each_level() {
            given.write_values(&level.shape(), &mut bytes[start as usize..], true)?;
        }
        let name = given.name.to_owned();
        Ok(Item { name, role, image: Some(image), shape, bytes: Arc::new(bytes) })
    }
}
