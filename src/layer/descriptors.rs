//! What descriptor sets hold.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::protocol::BufferRange;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Descriptor {
    Buffer(BufferRange),
    BufferView(u64),
    /// Either handle may be null.
    Image {
        view: u64,
        layout: u32,
        sampler: u64,
    },
    /// An element of an inline uniform block.
    Byte(u8),
}

#[derive(Clone, Default)]
pub struct Binding {
    pub count: u32,
    pub is_dynamic: bool,
    /// Whether a shader can write through it.
    pub is_storage: bool,
    /// Partially bound, or updated after binding: what it holds at recording may never be read.
    pub is_loose: bool,
    pub immutable_samplers: Vec<u64>,
}

pub type SetLayout = BTreeMap<u32, Binding>;

/// Consecutive descriptors, which may run on into the following bindings.
pub struct Write {
    pub binding: u32,
    pub element: u32,
    pub descriptors: Vec<Descriptor>,
}

#[derive(Clone, Default)]
pub struct Set {
    pub layout: Arc<SetLayout>,
    /// By binding and element.
    contents: BTreeMap<(u32, u32), Descriptor>,
}

/// The binding and element of each descriptor from one on.
fn places(layout: &SetLayout, binding: u32, element: u32) -> impl Iterator<Item = (u32, u32)> {
    let all = layout.range(binding..);
    all.flat_map(|(&number, it)| (0..it.count).map(move |at| (number, at))).skip(element as usize)
}

impl Set {
    pub fn new(layout: Arc<SetLayout>) -> Self {
        let mut contents = BTreeMap::new();
        for (&number, binding) in layout.iter() {
            for (element, &sampler) in (0..).zip(&binding.immutable_samplers) {
                contents
                    .insert((number, element), Descriptor::Image { view: 0, layout: 0, sampler });
            }
        }
        Self { layout, contents }
    }

    pub fn write(&mut self, write: Write) {
        let places = places(&self.layout, write.binding, write.element);
        for ((binding, element), mut descriptor) in places.zip(write.descriptors) {
            let samplers = self.layout.get(&binding).map(|it| &it.immutable_samplers);
            if let Descriptor::Image { sampler, .. } = &mut descriptor
                && let Some(&immutable) = samplers.and_then(|it| it.get(element as usize))
            {
                *sampler = immutable;
            }
            self.contents.insert((binding, element), descriptor);
        }
    }

    /// One that was never written reads as null.
    pub fn read(&self, binding: u32, element: u32, count: u32) -> Vec<Descriptor> {
        let places = places(&self.layout, binding, element).take(count as usize);
        places.map(|at| *self.contents.get(&at).unwrap_or(&Descriptor::BufferView(0))).collect()
    }

    pub fn dynamic_count(&self, before_binding: u32) -> usize {
        let dynamic = self.layout.range(..before_binding).filter(|(_, it)| it.is_dynamic);
        dynamic.map(|(_, it)| it.count as usize).sum()
    }

    /// The written elements of a binding, as a shader sees them.
    pub fn elements(&self, binding: u32, dynamic_offsets: &[u32]) -> Vec<(u32, Descriptor)> {
        let is_dynamic = self.layout.get(&binding).is_some_and(|it| it.is_dynamic);
        let offsets =
            if is_dynamic { dynamic_offsets.get(self.dynamic_count(binding)..) } else { None };
        let moved = |(&(_, element), &descriptor): (&(u32, u32), _)| match descriptor {
            Descriptor::Buffer(range) => {
                let more =
                    offsets.and_then(|it| it.get(element as usize)).map_or(0, |&it| it.into());
                let offset = range.offset.saturating_add(more);
                (element, Descriptor::Buffer(BufferRange { offset, ..range }))
            }
            other => (element, other),
        };
        self.contents.range((binding, 0)..=(binding, u32::MAX)).map(moved).collect()
    }
}

#[derive(Clone, Copy)]
pub struct TemplateEntry {
    pub binding: u32,
    pub element: u32,
    pub count: u32,
    pub descriptor_type: u32,
    pub offset: usize,
    pub stride: usize,
}

pub struct Template {
    pub entries: Vec<TemplateEntry>,
    pub bind_point: u32,
}

#[derive(Default)]
pub struct Descriptors {
    pub set_layouts: HashMap<u64, Arc<SetLayout>>,
    pub pipeline_layouts: HashMap<u64, Vec<Arc<SetLayout>>>,
    pub templates: HashMap<u64, Arc<Template>>,
    pub sets: HashMap<u64, Set>,
}

impl Descriptors {
    pub fn set_layout(&self, handle: u64) -> Arc<SetLayout> {
        self.set_layouts.get(&handle).cloned().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_runs_on_into_the_next_binding_and_dynamic_offsets_follow_binding_order() {
        let dynamic = |count| Binding { count, is_dynamic: true, ..Binding::default() };
        let mut set = Set::new(Arc::new([(0, dynamic(2)), (3, dynamic(1))].into()));
        let buffer = |buffer, offset| Descriptor::Buffer(BufferRange { buffer, offset, size: 4 });
        set.write(Write { binding: 0, element: 1, descriptors: vec![buffer(7, 1), buffer(8, 2)] });
        assert_eq!(set.elements(0, &[10, 20, 30]), [(1, buffer(7, 21))]);
        assert_eq!(set.elements(3, &[10, 20, 30]), [(0, buffer(8, 32))]);
    }
}
