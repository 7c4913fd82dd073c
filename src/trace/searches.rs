//! Finds the invocation that is worth recording.

use super::invocation::Invocation;
use super::run::run_traced;
use super::value::Value;
use crate::interpreter::{self, Config, Location, Step, StopReason, Tracer};
use crate::ir::spirv::Op;
use crate::ir::{Instruction, Module, ScalarKind, ScalarType, Site};
use crate::run::Limits;
use crate::workload::{Inputs, Launch, Result, RunError};

struct NanWatch<'a> {
    module: &'a Module,
    found: Option<Invocation>,
}

impl NanWatch<'_> {
    fn shape(&self, instruction: &Instruction) -> &[ScalarType] {
        instruction.result_type().map_or(&[], |type_id| self.module.globals.scalars(type_id))
    }
}

impl Tracer for NanWatch<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        let mut scalars = self.shape(instruction).iter();
        scalars.any(|scalar| matches!(scalar.kind, ScalarKind::Float { .. }))
    }

    fn follows(&self, _: [u32; 3]) -> bool {
        self.found.is_none()
    }

    fn step(&mut self, step: &mut Step) {
        let Some(instruction) = self.module.at(step.site) else { return };
        let mut scalars = step.scalars.iter().zip(self.shape(instruction));
        let has_nan = scalars.any(|(traced, scalar)| Value::new(traced, scalar.kind).is_nan());
        if has_nan && step.site.function.is_some() {
            self.found = Some(Invocation(step.invocation));
        }
    }

    fn is_done(&self) -> bool {
        self.found.is_some()
    }
}

/// The first invocation in which an instruction gives a NaN.
pub fn first_nan(module: &Module, inputs: &Inputs, limits: Limits) -> Result<Option<Invocation>> {
    let mut watch = NanWatch { module, found: None };
    _ = run_traced(module, inputs, &Config::new(limits.timeout, limits.cancel), &mut watch)?;
    Ok(watch.found)
}

/// The invocation that last stores to the first of some places that any does. A place is a resource
/// and a bit in it.
pub fn writer(
    module: &Module,
    inputs: &Inputs,
    places: impl IntoIterator<Item = (usize, u64)>,
    limits: Limits,
) -> Result<Option<Invocation>> {
    let (work, config) = (inputs.work_for(module)?, Config::new(limits.timeout, limits.cancel));
    let ended = interpreter::interpret(module, &work, &inputs.items, &config);
    let ended = ended.map_err(|stopped| match stopped.reason {
        StopReason::Cancelled => RunError::Cancelled,
        _ => RunError::Refused(stopped.to_string()),
    })?;
    Ok(places.into_iter().find_map(|(resource, bit)| ended.writer(resource, bit)).map(Invocation))
}

struct StoreWatch<'a> {
    module: &'a Module,
    location: Location,
    reader: Invocation,
    has_read: bool,
    writer: Option<Invocation>,
}

impl Tracer for StoreWatch<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        instruction.is_load() || instruction.is_store()
    }

    fn follows(&self, _: [u32; 3]) -> bool {
        !self.has_read
    }

    fn step(&mut self, step: &mut Step) {
        if !step.locations.contains(&self.location) {
            return;
        }
        if self.module.at(step.site).is_some_and(Instruction::is_store) {
            self.writer = Some(Invocation(step.invocation));
        } else if self.writer.is_some() && step.invocation == self.reader.0 {
            self.has_read = true;
        }
    }

    fn is_done(&self) -> bool {
        self.has_read
    }
}

/// The invocation whose store a reader gets when it first loads what was stored at a location.
pub fn last_writer(
    module: &Module,
    inputs: &Inputs,
    location: Location,
    reader: Invocation,
    config: &Config,
) -> Result<Option<Invocation>> {
    let mut watch = StoreWatch { module, location, reader, has_read: false, writer: None };
    _ = run_traced(module, inputs, config, &mut watch)?;
    Ok(watch.writer)
}

struct LastStore<'a> {
    module: &'a Module,
    location: Location,
    writer: Invocation,
    site: Option<Site>,
}

impl Tracer for LastStore<'_> {
    fn wants(&self, instruction: &Instruction) -> bool {
        instruction.effects().writes_memory
    }

    fn follows(&self, invocation: [u32; 3]) -> bool {
        invocation == self.writer.0
    }

    fn step(&mut self, step: &mut Step) {
        let writes_image = self.module.at(step.site).is_some_and(|it| it.is(Op::ImageWrite));
        if step.locations.contains(&self.location) || writes_image && self.site.is_none() {
            self.site = Some(step.site);
        }
    }

    fn is_done(&self) -> bool {
        false
    }
}

/// The instruction by which an invocation last stores to the scalar at a bit of a resource. For an
/// image, it is that invocation's first write to any.
pub fn store_to(
    module: &Module,
    inputs: &Inputs,
    (resource, bit): (usize, u64),
    writer: Invocation,
    config: &Config,
) -> Option<Site> {
    let location = Location::Resource { resource, offset: (bit / 8) as u32 };
    let mut watch = LastStore { module, location, writer, site: None };
    let config = Config { only_around: Some(writer.0), groups_around: 1, ..*config };
    run_traced(module, inputs, &config, &mut watch).ok()?.ok()?;
    watch.site
}

/// The invocation that gave a pixel of an output image its value.
pub fn pixel_writer(
    module: &Module,
    inputs: &Inputs,
    image: &str,
    [x, y]: [u32; 2],
    limits: Limits<'_>,
) -> Result<Option<Invocation>> {
    if matches!(inputs.work().launch, Launch::Fragment { .. }) {
        return Ok(Some(Invocation([x, y, 0])));
    }
    for (resource, item) in inputs.items.iter().enumerate() {
        if item.name == image
            && let Some(picture) = item.image
        {
            let texel = u64::from(y) * u64::from(picture.size[0]) + u64::from(x);
            return writer(
                module,
                inputs,
                [(resource, texel * picture.format.texel_bits())],
                limits,
            );
        }
    }
    Ok(None)
}
