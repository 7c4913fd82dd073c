//! Runs all invocations: on several threads where that keeps the answer, and again where a later
//! store turns out to race with an earlier read.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::ports::Ports;
use super::{fragments, groups, vertices};
use crate::interpreter::machine::{Halt, Machine, Record, Setting, WARP_SIZE, Warp};
use crate::interpreter::memory::{CHANNELS, Contents, Hazards, Memory, Object};
use crate::interpreter::program::{MemoryClass, Program, pointer};
use crate::interpreter::tracer::Tracer;
use crate::interpreter::value::Value;
use crate::ir::Globals;
use crate::workload::{Item, Launch, Role, Wiring, Work};

/// The most that the registers of all threads may take.
const REGISTER_BYTES: usize = 1 << 30;
const LARGEST_WORKGROUP: u64 = 1 << 14;
/// Doubt spreads a step further with each run. What is found after this many is left out.
const RUNS: usize = 6;

/// What a run left.
pub struct Ending {
    /// By resource.
    pub objects: Vec<Object>,
    pub record: Record,
    pub halt: Option<Halt>,
    found: Hazards,
}

pub struct Launcher<'a> {
    program: &'a Program,
    work: &'a Work,
    ports: Ports<'a>,
    contents: Vec<Contents>,
    /// By object.
    is_mutable: Vec<bool>,
}

impl<'a> Launcher<'a> {
    pub fn new(
        globals: &Globals,
        program: &'a Program,
        work: &'a Work,
        items: &[Item],
        wiring: &'a Wiring,
    ) -> Self {
        let mut addresses = vec![FxHashSet::default(); items.len()];
        let mut bytes: Vec<_> = items.iter().map(|item| item.bytes.clone()).collect();
        for link in &work.links {
            let place = Arc::make_mut(&mut bytes[link.holder]).iter_mut().skip(link.offset);
            place.zip(pointer(link.target, 0).to_le_bytes()).for_each(|(byte, own)| *byte = own);
            addresses[link.holder].extend([link.offset as u32, link.offset as u32 + 4]);
        }
        let contents = bytes.into_iter().zip(addresses).zip(items).map(
            |((bytes, addresses), item)| match item.image {
                Some(image) => Contents::Texels(bytes, image.format),
                None => Contents::Bytes(bytes, Arc::new(addresses)),
            },
        );
        let mut is_mutable = vec![false; items.len()];
        is_mutable.resize(items.len() + program.shared.len(), true);
        for &object in program.everything().objects.iter() {
            is_mutable[object] = true;
        }
        Self {
            program,
            work,
            ports: Ports::new(globals, program, work, wiring),
            contents: contents.collect(),
            is_mutable,
        }
    }

    /// The size of a workgroup, in a stage that forms its subgroups from one.
    pub fn workgroup(&self) -> Option<[u32; 3]> {
        if matches!(self.work.launch, Launch::TessellationControl { .. }) {
            return None;
        }
        groups::shape(self.work.launch).map(|(_, size)| size)
    }

    /// The warps of a workgroup that shares nothing can run apart.
    fn slices(&self) -> u64 {
        match self.work.launch {
            Launch::GLCompute { workgroup, .. }
                if !self.program.traits.has_barriers && self.program.shared.is_empty() =>
            {
                workgroup
                    .into_iter()
                    .map(u64::from)
                    .fold(1, u64::saturating_mul)
                    .div_ceil(WARP_SIZE as u64)
            }
            _ => 1,
        }
    }

    /// How many workgroups or warps there are, each of which runs by itself.
    fn unit_count(&self) -> u64 {
        match (self.work.launch, groups::shape(self.work.launch)) {
            (Launch::Fragment { size, .. }, _) => fragments::warp_count(size),
            (_, Some((dispatch, _))) => {
                dispatch.into_iter().map(u64::from).fold(self.slices(), u64::saturating_mul)
            }
            (launch, None) => launch.invocations().div_ceil(WARP_SIZE as u64),
        }
    }

    /// The units that a run is to launch.
    fn units(&self, setting: &Setting<'_>) -> Range<u64> {
        let Some(invocation) = setting.config.only_around else { return 0..self.unit_count() };
        let launch = self.work.launch;
        let unit = match launch {
            Launch::Fragment { size, .. } => fragments::warp_of(size, invocation),
            _ if groups::shape(launch).is_some() => groups::group_of(launch, invocation),
            _ => vertices::warp_of(launch, invocation),
        };
        let first = unit.saturating_mul(self.slices());
        let count = self.slices().saturating_mul(setting.config.groups_around);
        first..first.saturating_add(count).min(self.unit_count())
    }

    /// How many warps a thread needs at once, and their width.
    fn warps(&self) -> Option<(usize, usize)> {
        let Some((_, size)) = groups::shape(self.work.launch) else { return Some((1, WARP_SIZE)) };
        let count = size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let count = (1..=LARGEST_WORKGROUP).contains(&count).then_some(count as usize)?;
        Some((
            if self.program.traits.has_barriers { count.div_ceil(WARP_SIZE) } else { 1 },
            count.min(WARP_SIZE),
        ))
    }

    fn objects(&self, setting: &Setting<'_>) -> Vec<Object> {
        let resources =
            self.contents.iter().zip(&self.work.resources).map(|(contents, resource)| {
                let (size, granule) = match (resource.image, resource.port) {
                    (Some(image), _) => {
                        ((image.byte_size() * 8 / image.format.texel_bits()) as u32 * CHANNELS, 1)
                    }
                    (_, Some(port)) => (resource.bytes.len() as u32, port.scalar.bits / 8),
                    _ => (resource.bytes.len() as u32, self.program.granule),
                };
                let class =
                    if resource.image.is_some() { MemoryClass::Image } else { MemoryClass::Buffer };
                (contents.clone(), class, size, granule)
            });
        let shared = self.program.shared.iter().map(|shared| {
            (
                Contents::Filled(shared.initial),
                shared.class,
                shared.size,
                if shared.has_layout { self.program.granule } else { 1 },
            )
        });
        let objects = resources.chain(shared).enumerate().map(
            |(number, (contents, class, size, granule))| {
                let mut object = Object::new(contents, class, size, granule, &setting.allowance);
                object.is_mutable = self.is_mutable[number];
                let target = self
                    .work
                    .resources
                    .get(number)
                    .filter(|it| matches!(it.role, Role::Color { .. } | Role::Depth));
                object.target_width = target.and_then(|it| it.image).map(|image| image.size[0]);
                object
            },
        );
        objects.collect()
    }

    /// A tracer sees one last run, on one thread.
    pub fn run(&self, setting: &Setting<'_>, tracer: Option<&mut dyn Tracer>) -> Ending {
        let mut hazards = Hazards::new(&setting.allowance);
        let warps = self.warps().unwrap_or((usize::MAX, WARP_SIZE));
        let bytes = warps
            .0
            .saturating_mul(warps.1 * size_of::<Value>())
            .saturating_mul(self.program.register_count.max(1));
        if bytes > REGISTER_BYTES {
            let record = Record::new(self.program);
            return Ending {
                objects: Vec::new(),
                record,
                halt: Some(self.warps().map_or(Halt::HugeWorkgroup, |_| Halt::OutOfMemory)),
                found: hazards,
            };
        }
        let wanted = match setting.config.threads {
            0 => rayon::current_num_threads(),
            threads => threads,
        };
        let units = self.units(setting);
        let count = units.end.saturating_sub(units.start);
        let mut threads = (wanted.min(REGISTER_BYTES / bytes) as u64).min(count);
        let mut runs = 1;
        let ending = loop {
            if tracer.is_some() && !self.is_mutable.contains(&true) {
                break None;
            }
            let together = (threads > 1)
                .then(|| self.run_in_parallel(setting, &hazards, warps, threads))
                .flatten();
            threads = if together.is_some() { threads } else { 1 };
            let mut ending = together
                .unwrap_or_else(|| self.run_units(setting, &hazards, warps, units.clone(), None));
            ending.objects.iter_mut().for_each(Object::forget_histories);
            if ending.halt.is_some() || runs == RUNS || !hazards.absorb(&mut ending.found) {
                break Some(ending);
            }
            runs += 1;
        };
        match (ending, tracer) {
            (Some(ending), None) => ending,
            (_, tracer) => self.run_units(setting, &hazards, warps, units.clone(), tracer),
        }
    }

    /// Each thread has memory of its own. `None` if one of them could have seen another's stores.
    fn run_in_parallel(
        &self,
        setting: &Setting<'_>,
        hazards: &Hazards,
        warps: (usize, usize),
        threads: u64,
    ) -> Option<Ending> {
        let units = self.units(setting);
        let count = u128::from(units.end - units.start);
        let start =
            |thread: u64| units.start + (count * u128::from(thread) / u128::from(threads)) as u64;
        let run = |thread| {
            self.run_units(setting, hazards, warps, start(thread)..start(thread + 1), None)
        };
        let mut endings = (0..threads).into_par_iter().map(run).collect::<Vec<_>>().into_iter();
        let mut all = endings.next()?;
        for mut later in endings {
            if all.halt.is_some() {
                break;
            }
            if !all.objects.iter_mut().zip(&mut later.objects).all(|(own, other)| own.merge(other))
            {
                return None;
            }
            all.record.merge(later.record);
            all.found.absorb(&mut later.found);
            all.halt = later.halt;
        }
        Some(all)
    }

    fn run_units(
        &self,
        setting: &Setting<'_>,
        hazards: &Hazards,
        (count, width): (usize, usize),
        mut units: Range<u64>,
        tracer: Option<&mut dyn Tracer>,
    ) -> Ending {
        let (traits, found) = (self.program.traits, Hazards::new(&setting.allowance));
        let mut machine =
            Machine::new(setting, Memory::new(self.objects(setting), traits, hazards, found));
        machine.tracer = tracer.map(|tracer| tracer as &mut dyn Tracer);
        let mut warps: Vec<_> = (0..count).map(|_| Warp::new(self.program, width)).collect();
        let halt = units.try_for_each(|unit| {
            machine.start_group();
            match self.work.launch {
                Launch::Fragment { size, .. } => {
                    fragments::run(&self.ports, &mut machine, &mut warps[0], size, unit)
                }
                launch if groups::shape(launch).is_some() => {
                    groups::run(&self.ports, &mut machine, &mut warps, unit, self.slices())
                }
                _ => vertices::run(&self.ports, &mut machine, &mut warps[0], unit),
            }
        });
        let Machine { memory: Memory { mut objects, found, .. }, record, .. } = machine;
        objects.truncate(self.contents.len());
        Ending {
            objects,
            record,
            halt: halt.err().filter(|halt| !matches!(halt, Halt::Done)),
            found,
        }
    }
}
