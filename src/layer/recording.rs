//! What is bound in a command buffer, and what it has run so far.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::descriptors::{Descriptors, Set, Write};
use crate::shaders::{Program, ProgramStage};
use crate::uses::Uses;

pub const GRAPHICS: u32 = 0;
pub const COMPUTE: u32 = 1;
pub const RAY_TRACING: u32 = 1_000_165_000;
const GRAPHICS_STAGES: u32 = 0xdf;
const COMPUTE_STAGE: u32 = 0x20;

pub fn bind_points(stages: u32) -> impl Iterator<Item = u32> {
    let points = [(GRAPHICS, GRAPHICS_STAGES), (COMPUTE, COMPUTE_STAGE)];
    points.into_iter().filter(move |(_, own)| stages & own != 0).map(|(point, _)| point)
}

pub enum BoundSet {
    Allocated { set: u64, dynamic_offsets: Vec<u32> },
    Pushed(Set),
    InDescriptorBuffer,
}

#[derive(Default)]
pub struct BindPoint {
    /// By stage.
    pub stages: BTreeMap<u32, ProgramStage>,
    pub pipeline_name: String,
    pub sets: BTreeMap<u32, BoundSet>,
    pub push_constants: Vec<u8>,
}

#[derive(Default)]
pub struct Recording {
    pub points: BTreeMap<u32, BindPoint>,
    pub uses: Uses,
    /// The word of the log buffer that it sets at its end.
    pub marker: Option<u32>,
    /// Whether a shader that is to be serialised has been bound for the current render pass.
    pub pass_serializes: bool,
}

impl Recording {
    pub fn point(&mut self, bind_point: u32) -> &mut BindPoint {
        self.points.entry(bind_point).or_default()
    }

    pub fn bind_pipeline(&mut self, bind_point: u32, program: &Program) {
        let point = self.point(bind_point);
        point.stages = program.stages.iter().map(|it| (it.stage, it.clone())).collect();
        point.pipeline_name.clone_from(&program.name);
        self.pass_serializes |= self.serializes(GRAPHICS);
    }

    pub fn bind_object(&mut self, stage: u32, program: Option<&Program>) {
        for point in bind_points(stage) {
            let BindPoint { stages, pipeline_name, .. } = self.point(point);
            pipeline_name.clear();
            stages.remove(&stage);
            stages.extend(program.and_then(|it| Some((stage, it.stages.first()?.clone()))));
        }
        self.pass_serializes |= self.serializes(GRAPHICS);
    }

    /// Whether a shader that is to be serialised is bound there.
    pub fn serializes(&self, bind_point: u32) -> bool {
        let mut stages = self.points.get(&bind_point).into_iter().flat_map(|it| it.stages.values());
        stages.any(|stage| stage.settings.serializes)
    }

    pub fn bind_sets(
        &mut self,
        known: &Descriptors,
        bind_point: u32,
        first: u32,
        sets: &[u64],
        mut offsets: &[u32],
    ) {
        for (number, &set) in (first..).zip(sets) {
            let count = known.sets.get(&set).map_or(0, |it| it.dynamic_count(u32::MAX));
            let dynamic_offsets = offsets.split_off(..count).unwrap_or_default().to_vec();
            self.point(bind_point)
                .sets
                .insert(number, BoundSet::Allocated { set, dynamic_offsets });
        }
    }

    pub fn push_descriptors(
        &mut self,
        known: &Descriptors,
        bind_point: u32,
        pipeline_layout: u64,
        number: u32,
        writes: Vec<Write>,
    ) {
        let layouts = known.pipeline_layouts.get(&pipeline_layout);
        let Some(layout) = layouts.and_then(|it| it.get(number as usize)) else { return };
        let sets = &mut self.point(bind_point).sets;
        let mut set = match sets.remove(&number) {
            Some(BoundSet::Pushed(set)) if Arc::ptr_eq(&set.layout, layout) => set,
            _ => Set::new(layout.clone()),
        };
        for write in writes {
            set.write(write);
        }
        sets.insert(number, BoundSet::Pushed(set));
    }

    pub fn push_constants(&mut self, stages: u32, offset: u32, values: &[u8]) {
        for point in bind_points(stages) {
            let (bytes, start) = (&mut self.point(point).push_constants, offset as usize);
            bytes.resize(bytes.len().max(start + values.len()), 0);
            bytes[start..][..values.len()].copy_from_slice(values);
        }
    }
}
