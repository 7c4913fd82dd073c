//! A variant in the form in which the interpreter runs it beside logs.

use std::sync::Arc;
use std::time::Duration;

use crate::app::Variant;
use crate::app::log::{Boundary, Emphasis, Isolated, Placeholder, Replay};
use crate::host::process::Cancel;
use crate::host::scratch::Scratch;
use crate::interpreter::{self, Config, Interpretation, Stopped, Tracer, WARP_SIZE};
use crate::ir::spirv::ExecutionModel;
use crate::ir::{Instruction, Module, Site};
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

    /// The shader's own instruction that one of `module` is, or that a placeholder stands for.
    pub fn original(&self, site: Site) -> Option<Site> {
        let (shader, instruction) = (&self.boundary.module, self.module.at(site)?);
        let placeholder = instruction.result().and_then(|id| self.isolated.placeholders.get(&id));
        if let Some(&Placeholder::Value { record, value }) = placeholder {
            return Some(self.boundary.records[record].values[value].site);
        }
        // The shader's ids and the order of its code are kept, so the search starts at the last id.
        let earlier = self.module.function_at(site)?.code()[..=site.index as usize].iter().rev();
        let start = earlier.filter_map(Instruction::result).find_map(|id| shader.site_of(id))?;
        let is_original = |own: &Instruction| match placeholder {
            Some(_) => own.is_terminator(),
            None => own.op() == instruction.op() && own.words() == instruction.words(),
        };
        let later = &shader.function_at(start)?.code()[start.index as usize..];
        Some(Site { index: start.index + later.iter().position(is_original)? as u32, ..start })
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
            stand_in: None,
            files: Arc::new(scratch),
        })
    }
}
