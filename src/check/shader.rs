//! A variant in the form in which the interpreter runs it beside logs.

use std::sync::Arc;
use std::time::Duration;

use crate::app::Variant;
use crate::app::log::{Boundary, Emphasis, Isolated, Replay};
use crate::host::process::Cancel;
use crate::host::scratch::Scratch;
use crate::interpreter::{self, Config, Interpretation, Stopped, Tracer, WARP_SIZE};
use crate::ir::Module;
use crate::ir::spirv::ExecutionModel;
use crate::workload::{Extent, Inputs, RunSettings};

use super::suspicion::{DeviceOutput, Replayed, Reproducer};

/// For each invocation. A loop that takes more has long run out of log.
const STEP_BUDGET: u64 = 1 << 22;
const TIMEOUT: Duration = Duration::from_secs(20);

pub struct IsolatedShader {
    pub boundary: Boundary,
    pub isolated: Isolated,
    /// A compute shader in which invocation N stands for log N.
    pub module: Module,
    pub has_robust_buffers: bool,
}

impl IsolatedShader {
    pub fn of(variant: &Variant) -> Result<Self, String> {
        let boundary = variant.boundary()?;
        let isolated = Isolated::of(&boundary)?;
        let module = isolated.as_stage(ExecutionModel::GLCompute, WARP_SIZE as u32);
        let module = module.map_err(|error| error.to_string())?;
        Ok(Self {
            boundary,
            isolated,
            module,
            has_robust_buffers: variant.device.has_robust_buffers,
        })
    }

    /// Runs at least so many invocations. The outer error says why it cannot be run at all.
    pub fn run(
        &self,
        count: usize,
        tracer: &mut dyn Tracer,
        cancel: &Cancel,
    ) -> Result<Result<Interpretation, Stopped>, String> {
        let dispatch = Extent::of(&[count.div_ceil(WARP_SIZE) as u32]);
        let settings = RunSettings { dispatch, ..RunSettings::default() };
        let inputs = Inputs::new(&self.module, &settings, 0).map_err(|error| error.to_string())?;
        let config =
            Config { step_budget: STEP_BUDGET, threads: 1, ..Config::new(TIMEOUT, cancel) };
        match interpreter::trace(&self.module, inputs.work(), &inputs.items, &config, tracer) {
            Err(Stopped { reason: interpreter::StopReason::Refused(why), .. }) => Err(why),
            ended => Ok(ended),
        }
    }

    pub fn reproducer(
        &self,
        log: &[u32],
        emphasis: &Emphasis,
        outputs: Vec<DeviceOutput>,
    ) -> Option<Reproducer> {
        let replay = Replay::new(&self.boundary, &self.isolated, &[log], emphasis).ok()?;
        let scratch = Scratch::new().ok()?;
        let run = replay.save_inputs(&scratch.path().join("incoming.bin")).ok()?;
        Some(Reproducer {
            module: replay.module,
            run,
            replayed: Some(Replayed { shader: self.boundary.module.clone(), outputs }),
            shows_overrun: emphasis.overrun.is_some(),
            files: Arc::new(scratch),
        })
    }
}
