//! Decides what to copy for one dispatch, and where it goes in a staging buffer.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::descriptors::{Descriptor, Descriptors};
use crate::holds::Object;
use crate::protocol::{
    BoundResource, BufferCopy, BufferRange, Capture, CaptureRequest, Dispatch, ImageCopy, Resource,
};
use crate::recording::{BindPoint, BoundSet};
use crate::resources::{Buffer, COLOR_ASPECT, Image, Resources, View, texel_bytes};

const GENERAL_LAYOUT: u32 = 1;
/// A multiple of 4 and of every texel's size, as copies demand.
const ALIGNMENT: u64 = 96;
const LOOSE: &str = "partially bound or updated after binding";

#[derive(Clone, Copy)]
pub enum Moment {
    Before,
    After,
}

/// Its places in the staging buffer.
#[derive(Clone)]
pub struct Staged<T> {
    pub source: T,
    before: Range<u64>,
    after: Option<Range<u64>>,
}

impl<T> Staged<T> {
    pub fn offset(&self, moment: Moment) -> Option<u64> {
        match moment {
            Moment::Before => Some(self.before.start),
            Moment::After => self.after.as_ref().map(|range| range.start),
        }
    }

    fn read(&self, staging: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let part = |range: &Range<u64>| {
            staging.get(range.start as usize..range.end as usize).unwrap_or_default().to_vec()
        };
        (part(&self.before), self.after.as_ref().map(part).unwrap_or_default())
    }
}

#[derive(Clone)]
pub struct ImageSource {
    pub image: Image,
    /// With real counts.
    pub view: View,
    pub layout: u32,
    /// Each level's number, extent and size in bytes.
    pub levels: Vec<(u32, [u32; 3], u64)>,
}

/// A binding that the application may still write once the command is recorded.
struct Watched {
    handle: u64,
    set: u32,
    binding: u32,
    elements: Vec<(u32, Descriptor)>,
}

#[derive(Default)]
pub struct Plan {
    /// Without the bytes.
    capture: Capture,
    pub buffers: Vec<Staged<BufferRange>>,
    pub images: Vec<Staged<ImageSource>>,
    pub size: u64,
    byte_limit: u64,
    /// What the copies of buffers read.
    pub sources: Vec<Object>,
    watched: Vec<Watched>,
}

/// A plan whose copies are recorded in a command buffer.
pub struct StagedCopy {
    pub plan: Plan,
    /// The staging buffer, as the host sees it. It lasts for as long as this is shared.
    pub bytes: &'static [u8],
}

impl StagedCopy {
    /// For once the command buffer has finished.
    pub fn read(&self, descriptors: &Descriptors) -> Capture {
        let mut capture = self.plan.capture.clone();
        self.plan.omit_rewritten(&mut capture, descriptors);
        for (copy, staged) in capture.buffers.iter_mut().zip(&self.plan.buffers) {
            (copy.before, copy.after) = staged.read(self.bytes);
        }
        for (copy, staged) in capture.images.iter_mut().zip(&self.plan.images) {
            (copy.before, copy.after) = staged.read(self.bytes);
        }
        capture
    }
}

impl Plan {
    pub fn new(
        resources: &Resources,
        descriptors: &Descriptors,
        point: &BindPoint,
        dispatch: Dispatch,
        request: &CaptureRequest,
    ) -> Result<Self, String> {
        let mut plan = Self { byte_limit: request.byte_limit, ..Self::default() };
        plan.capture.push_constants = point.push_constants.clone();
        let indirect =
            dispatch.indirect.map(|it| plan.add_buffer(resources, it, false)).transpose()?;
        plan.capture.dispatch = Dispatch { indirect, ..dispatch };
        for &[set, binding] in &request.bindings {
            plan.add_binding(resources, descriptors, point, set, binding)?;
        }
        if request.follows_addresses {
            plan.add_addressed(resources);
        }
        Ok(plan)
    }

    /// Any buffer with an address might be read. Those that push constants lead to surely matter,
    /// so they get the room first, and are trusted to last even in the host's own pages.
    fn add_addressed(&mut self, resources: &Resources) {
        let pushed = self.capture.push_constants.as_chunks().0;
        let describe = |(&buffer, it): (&u64, &Buffer)| {
            let range = it.address?..it.address?.saturating_add(it.size);
            let is_pushed = pushed.iter().any(|&word| range.contains(&u64::from_ne_bytes(word)));
            let is_safe = is_pushed || !resources.is_in_host_memory(buffer);
            is_safe.then_some((!is_pushed, it.size, buffer))
        };
        for (.., buffer) in BTreeSet::from_iter(resources.buffers.iter().filter_map(describe)) {
            // spvsect names an address that leads to no copy.
            let _ = self.add_buffer(resources, BufferRange { buffer, offset: 0, size: !0 }, true);
        }
    }

    fn add_binding(
        &mut self,
        resources: &Resources,
        descriptors: &Descriptors,
        point: &BindPoint,
        set: u32,
        binding: u32,
    ) -> Result<(), String> {
        let (contents, offsets) = match point.sets.get(&set) {
            Some(BoundSet::Allocated { set, dynamic_offsets }) => {
                (descriptors.sets.get(set), &dynamic_offsets[..])
            }
            Some(BoundSet::Pushed(set)) => (Some(set), &[][..]),
            Some(BoundSet::InDescriptorBuffer) => {
                return Err(format!("set {set} is in a descriptor buffer"));
            }
            None => return Err(format!("set {set} is not bound, or is in a descriptor heap")),
        };
        let Some(contents) = contents else { return Ok(()) };
        let is_written = contents.layout.get(&binding).is_some_and(|it| it.is_storage);
        let is_loose = contents.layout.get(&binding).is_some_and(|it| it.is_loose);
        if is_loose && let Some(&BoundSet::Allocated { set: handle, .. }) = point.sets.get(&set) {
            let elements = contents.elements(binding, &[]);
            self.watched.push(Watched { handle, set, binding, elements });
        }
        let add_buffer = |plan: &mut Self, range: BufferRange| {
            if is_loose && resources.is_in_host_memory(range.buffer) {
                return Err(format!("it is {LOOSE}, so its host memory may not last"));
            }
            plan.add_buffer(resources, range, is_written)
        };
        let mut bytes = Vec::new();
        for (element, descriptor) in contents.elements(binding, offsets) {
            let resource = match descriptor {
                Descriptor::Byte(byte) => {
                    bytes.resize(element as usize, 0);
                    bytes.push(byte);
                    continue;
                }
                Descriptor::Buffer(range) => {
                    add_buffer(self, range).map(|range| Resource::Buffer { range })
                }
                Descriptor::BufferView(view) => match resources.buffer_views.get(&view) {
                    Some(&(range, format)) => {
                        add_buffer(self, range).map(|range| Resource::TexelBuffer { range, format })
                    }
                    None => Err("it is null".to_owned()),
                },
                Descriptor::Image { view: 1.., .. } if is_loose => {
                    Err(format!("it is {LOOSE}, so its image's layout is not known"))
                }
                Descriptor::Image { view, layout, sampler } => {
                    let sampler = resources.samplers.get(&sampler).copied();
                    let image =
                        (view != 0).then(|| self.add_image(resources, view, layout, is_written));
                    image.transpose().map(|image| Resource::Image { image, sampler })
                }
            };
            let resource = resource.unwrap_or_else(|reason| Resource::Omitted { reason });
            self.capture.resources.push(BoundResource { set, binding, element, resource });
        }
        if !bytes.is_empty() {
            let resource = Resource::InlineBlock { bytes };
            self.capture.resources.push(BoundResource { set, binding, element: 0, resource });
        }
        Ok(())
    }

    fn stage<T>(&mut self, source: T, size: u64, is_written: bool) -> Result<Staged<T>, String> {
        let room = self.byte_limit.saturating_sub(self.size);
        if size.saturating_mul(1 + u64::from(is_written)) > room {
            return Err(format!("the copies would take more than {} MiB", self.byte_limit >> 20));
        }
        let mut reserve = || {
            let start = self.size;
            self.size = (start + size).next_multiple_of(ALIGNMENT);
            start..start + size
        };
        Ok(Staged { source, before: reserve(), after: is_written.then(reserve) })
    }

    /// Returns the range with its real size.
    fn add_buffer(
        &mut self,
        resources: &Resources,
        range: BufferRange,
        is_written: bool,
    ) -> Result<BufferRange, String> {
        let buffer = resources.buffers.get(&range.buffer).ok_or("its buffer is null or gone")?;
        let size = range.size.min(buffer.size.saturating_sub(range.offset));
        if !buffer.can_copy || size == 0 {
            return Err("its buffer is empty, sparse, or cannot be a copy's source".to_owned());
        }
        let memory = buffer.memory.ok_or("its buffer has no memory")?;
        let range = BufferRange { size, ..range };
        if !self.buffers.iter().any(|it| it.source == range && (it.after.is_some() || !is_written))
        {
            let staged = self.stage(range, size, is_written)?;
            self.buffers.push(staged);
            self.sources.extend([Object::Buffer(range.buffer), Object::Memory(memory)]);
            let address = buffer.address.map_or(0, |address| address.wrapping_add(range.offset));
            self.capture.buffers.push(BufferCopy { range, address, ..BufferCopy::default() });
        }
        Ok(range)
    }

    /// Returns its position among the images.
    fn add_image(
        &mut self,
        resources: &Resources,
        view: u64,
        layout: u32,
        is_written: bool,
    ) -> Result<u32, String> {
        let mut view = *resources.views.get(&view).ok_or("its view is gone")?;
        let image =
            *resources.images.get(&view.image).ok_or("its image is a swapchain's, or gone")?;
        if image.is_multisampled {
            return Err("its image is multisampled".to_owned());
        } else if !image.can_copy {
            return Err("its image cannot be a copy's source".to_owned());
        }
        // A copy changes any other layout, which would race with another queue that reads the
        // image. Only a graphics queue is sure to be able to copy depth or stencil.
        let is_depth = image.aspects(&view, false) != COLOR_ASPECT;
        if resources.has_several_queues && layout != GENERAL_LAYOUT {
            return Err("another queue may be reading its image".to_owned());
        } else if resources.has_queue_without_graphics && is_depth {
            return Err(
                "its image holds depth or stencil, which this queue may not copy".to_owned()
            );
        }
        let texel = texel_bytes(view.format, view.aspect).ok_or_else(|| {
            format!("its format, {}, is compressed, Y'CbCr or unknown", view.format)
        })?;
        view.levels = view.levels.min(image.levels.saturating_sub(view.first_level));
        view.layers = view.layers.min(image.layers.saturating_sub(view.first_layer));
        if image.extent[2] > 1 && view.first_layer > 0 {
            return Err("it is a slice of a volume".to_owned());
        }
        let is_same = |it: &Staged<ImageSource>| {
            it.source.view == view && (it.after.is_some() || !is_written)
        };
        if let Some(known) = self.images.iter().position(is_same) {
            return Ok(known as u32);
        }
        let level = |level| {
            let extent = image.extent_of(view.aspect, level);
            let texels: u64 = extent.into_iter().chain([view.layers]).map(u64::from).product();
            (level, extent, texels * texel)
        };
        let levels = Vec::from_iter((view.first_level..).take(view.levels as usize).map(level));
        let size = levels.iter().map(|(.., bytes)| bytes).sum();
        let staged = self.stage(ImageSource { image, view, layout, levels }, size, is_written)?;
        self.images.push(staged);
        self.capture.images.push(ImageCopy {
            format: view.copied_format(),
            swizzle: view.swizzle,
            extent: image.extent_of(view.aspect, view.first_level),
            layers: view.layers,
            levels: view.levels,
            ..ImageCopy::default()
        });
        Ok(self.images.len() as u32 - 1)
    }

    /// The copies are of what the descriptors held when the command was recorded.
    fn omit_rewritten(&self, capture: &mut Capture, descriptors: &Descriptors) {
        let key = |it: &BoundResource| (it.set, it.binding, it.element);
        let all = capture.resources.drain(..);
        let mut all = BTreeMap::from_iter(all.map(|it| (key(&it), it)));
        for &Watched { handle, set, binding, ref elements } in &self.watched {
            let now = descriptors.sets.get(&handle).map(|it| it.elements(binding, &[]));
            for (element, descriptor) in now.unwrap_or_default() {
                let before = elements.binary_search_by_key(&element, |it| it.0);
                if !before.is_ok_and(|at| elements[at].1 == descriptor) {
                    let element = if let Descriptor::Byte(_) = descriptor { 0 } else { element };
                    let reason = "it was written after the command was recorded".to_owned();
                    let resource = Resource::Omitted { reason };
                    let omitted = BoundResource { set, binding, element, resource };
                    all.insert(key(&omitted), omitted);
                }
            }
        }
        capture.resources.extend(all.into_values());
    }
}
