//! Turns an entry point into a [`Program`].
//!
//! It visits the blocks of each function in structured order. Every value becomes a list of scalar
//! registers, and `instructions` sends each instruction to the file for its family, which emits
//! operations on those. A function whose precision Vulkan defines by a formula is emitted as that
//! formula.
//!
//! A module that needs an instruction or a feature that no file handles is refused, and the message
//! names it. The module may be invalid. Whatever is lowered has operands of the right number, and
//! the machine checks every pointer, so a wrong type gives wrong bits and nothing worse.

mod access;
mod arithmetic;
mod atomics;
mod chains;
mod composites;
mod cooperative;
mod cooperative_access;
mod derivatives;
mod derived;
mod emit;
mod functions;
mod geometry;
mod globals;
mod glsl;
mod glsl_integers;
mod images;
mod instructions;
mod integers;
mod lowering;
mod modes;
mod packing;
mod pointer;
mod precision;
mod rays;
mod refusal;
mod shape;
mod subgroups;
mod tracing;
mod types;

pub use modes::Agreed;
pub use refusal::{Problem, Refusal};

use self::lowering::{Lowered, Lowering};
use self::modes::Modes;
use self::refusal::{Result, malformed, refuse};
use super::program::Program;
use super::tracer::Tracer;
use crate::ir::Module;
use crate::ir::spirv::ExecutionModel;
use crate::workload::{Launch, Resource, Role, Work};

pub fn lower(
    module: &Module,
    work: &Work,
    agreed: Agreed,
    tracer: Option<&dyn Tracer>,
) -> Result<Program> {
    let globals = &*module.globals;
    let entry = globals
        .entry_points()
        .iter()
        .find(|entry| entry.name == work.entry_point && entry.is(model(work.launch)));
    let entry =
        entry.ok_or_else(|| malformed(format!("it has no entry point `{}`", work.entry_point)))?;
    let objects = |test: &dyn Fn(&Resource) -> bool| {
        (0..work.resources.len()).filter(|&number| test(&work.resources[number])).collect()
    };
    let is_pointee = |it: &Resource| matches!(it.role, Role::Pointee { .. });
    let mut program = Program::default();
    program.resource_count = work.resources.len();
    program.writable = objects(&|it| it.descriptor.is_some_and(|it| it.is_storage()));
    program.pointees = objects(&is_pointee);
    program.granule = 4;
    let mut lowering = Lowering::new(globals, work, Modes::of(globals, entry, agreed), program);
    lowering.tracer = tracer;
    lowering.entry_point(module, entry)?;
    let Lowering { mut program, known, .. } = lowering;
    program.constants = (0..).zip(&known).filter_map(|(it, value)| Some((it, (*value)?))).collect();
    if program.traits.may_stay_diverged {
        program.mark_loop_exits();
    }
    program.allocate_registers(known.len());
    Ok(program)
}

fn model(launch: Launch) -> ExecutionModel {
    match launch {
        Launch::GLCompute { .. } => ExecutionModel::GLCompute,
        Launch::Fragment { .. } => ExecutionModel::Fragment,
        Launch::Vertex { .. } => ExecutionModel::Vertex,
        Launch::TessellationControl { .. } => ExecutionModel::TessellationControl,
        Launch::TessellationEvaluation { .. } => ExecutionModel::TessellationEvaluation,
        Launch::Geometry { .. } => ExecutionModel::Geometry,
        Launch::Mesh { .. } => ExecutionModel::MeshEXT,
        Launch::Task { .. } => ExecutionModel::TaskEXT,
    }
}
