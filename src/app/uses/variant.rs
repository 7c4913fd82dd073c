//! A shader as a pipeline has it: with one entry point, and with values for its constants.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ash::vk::ShaderStageFlags;

use crate::app::log::Boundary;
use crate::app::protocol::{OpenedDevice, Stage};
use crate::app::specialization::specialized;
use crate::host::files;
use crate::ir::spirv::ExecutionModel;
use crate::ir::{MODULE_SIZE_LIMIT, Module, ShaderHash};

const STAGES: [(ShaderStageFlags, ExecutionModel, &str); 14] = [
    (ShaderStageFlags::VERTEX, ExecutionModel::Vertex, "vertex"),
    (
        ShaderStageFlags::TESSELLATION_CONTROL,
        ExecutionModel::TessellationControl,
        "tessellation-control",
    ),
    (
        ShaderStageFlags::TESSELLATION_EVALUATION,
        ExecutionModel::TessellationEvaluation,
        "tessellation-evaluation",
    ),
    (ShaderStageFlags::GEOMETRY, ExecutionModel::Geometry, "geometry"),
    (ShaderStageFlags::TASK_EXT, ExecutionModel::TaskEXT, "task"),
    (ShaderStageFlags::MESH_EXT, ExecutionModel::MeshEXT, "mesh"),
    (ShaderStageFlags::FRAGMENT, ExecutionModel::Fragment, "fragment"),
    (ShaderStageFlags::COMPUTE, ExecutionModel::GLCompute, "compute"),
    (ShaderStageFlags::RAYGEN_KHR, ExecutionModel::RayGenerationKHR, "ray-generation"),
    (ShaderStageFlags::INTERSECTION_KHR, ExecutionModel::IntersectionKHR, "intersection"),
    (ShaderStageFlags::ANY_HIT_KHR, ExecutionModel::AnyHitKHR, "any-hit"),
    (ShaderStageFlags::CLOSEST_HIT_KHR, ExecutionModel::ClosestHitKHR, "closest-hit"),
    (ShaderStageFlags::MISS_KHR, ExecutionModel::MissKHR, "miss"),
    (ShaderStageFlags::CALLABLE_KHR, ExecutionModel::CallableKHR, "callable"),
];
/// The stages from here on in that table are those of ray tracing.
const FIRST_RAY_STAGE: usize = 8;

pub struct Variant {
    pub number: u32,
    pub stage: Stage,
    pub device: Arc<OpenedDevice>,
    /// Holds the code that the driver is given, apart from the log, for as long as the launch lasts.
    pub(super) file: PathBuf,
    pub(super) log_failure: OnceLock<String>,
}

impl Variant {
    /// Of the module as the application has it.
    pub fn shader(&self) -> ShaderHash {
        ShaderHash(self.stage.shader)
    }

    /// Earlier stages of a pipeline come first.
    pub fn stage_position(&self) -> usize {
        let position = STAGES.iter().position(|(flag, ..)| flag.as_raw() == self.stage.stage);
        position.unwrap_or(STAGES.len())
    }

    pub fn stage_name(&self) -> &'static str {
        STAGES.get(self.stage_position()).map_or("unknown", |(.., name)| name)
    }

    pub fn is(&self, model: ExecutionModel) -> bool {
        STAGES.get(self.stage_position()).is_some_and(|(_, own, _)| *own == model)
    }

    pub fn traces_rays(&self) -> bool {
        self.stage_position() >= FIRST_RAY_STAGE
    }

    /// With its constants at their own defaults.
    pub fn open(&self) -> Result<Module, String> {
        let code = files::read(&self.file, MODULE_SIZE_LIMIT).map_err(|error| error.to_string())?;
        Module::from_bytes(&code).map_err(|error| error.to_string())
    }

    /// With the pipeline's constants written in.
    pub fn module(&self) -> Result<Module, String> {
        let module = specialized(&self.open()?, &self.stage.constants);
        module.ok_or_else(|| "its specialisation constants do not fit their values".to_owned())
    }

    pub fn boundary(&self) -> Result<Boundary, String> {
        let module = self.module()?;
        let entry = module.globals.entry_points().iter().find(|entry| {
            let model = ExecutionModel::from_u32(entry.model);
            entry.name == self.stage.entry_point && model.is_some_and(|model| self.is(model))
        });
        Boundary::of(&module, entry.ok_or("the module lacks the pipeline's entry point")?)
    }

    /// Why a use of it came without a log.
    pub fn no_log_reason(&self) -> &str {
        self.log_failure.get().map_or("the driver refused it once it had a log", String::as_str)
    }

    /// What the device lacks for this stage to log.
    pub(super) fn missing_support(&self) -> Option<String> {
        let device = &self.device;
        let feature = if self.is(ExecutionModel::Fragment) {
            (!device.has_fragment_stores).then_some("fragmentStoresAndAtomics")
        } else if self.stage.stage & ShaderStageFlags::ALL_GRAPHICS.as_raw() != 0 {
            (!device.has_vertex_stores).then_some("vertexPipelineStoresAndAtomics")
        } else {
            None
        };
        device.no_log_reason.clone().or(feature.map(|name| format!("the device lacks {name}")))
    }
}
