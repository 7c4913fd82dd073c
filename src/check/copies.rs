//! Runs a dispatch on copies of its resources, and compares the result with the device's.

use std::sync::Arc;
use std::time::Duration;

use super::logs::is_not_finite;
use super::suspicion::{FindingKind, Occasion, Reproducer, Suspicion};
use crate::app::CopiedDispatch;
use crate::app::protocol::Capture;
use crate::host::process::Cancel;
use crate::host::scratch::Scratch;
use crate::interpreter::{self, Config, Interpretation, Reach, Reason, Subgroups, Undefined};
use crate::ir::spirv::{Capability, StorageClass};
use crate::ir::{Instruction, Module, Site};
use crate::trace::{self, Invocation};
use crate::workload::{DeviceInfo, Inputs, Launch, Robustness, RunSettings, SubgroupSizes};

/// A dispatch with more invocations than this has only its first and its last workgroups run.
const WHOLE_INVOCATIONS: u64 = 4096;
const GROUPS_AT_EACH_END: u64 = 2;
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct CopyCheck<'a> {
    pub occasion: &'a Occasion,
    /// Whether logs show the shader's arithmetic, so that only what they cannot see is wanted here.
    pub has_logs: bool,
    /// Finds the device, which takes a process of its own.
    pub device: &'a dyn Fn() -> Option<DeviceInfo>,
    pub cancel: &'a Cancel,
}

fn uses_subgroups(module: &Module) -> bool {
    let range = Capability::GroupNonUniform as u32..=Capability::GroupNonUniformQuad as u32;
    let older = [
        Capability::SubgroupBallotKHR,
        Capability::SubgroupVoteKHR,
        Capability::CooperativeMatrixKHR,
    ];
    module
        .globals
        .capabilities()
        .any(|it| range.contains(&it) || older.iter().any(|&own| own as u32 == it))
}

/// An invocation of the first workgroup of each part that is run, or `None` for the whole.
fn parts(launch: Launch) -> Vec<Option<[u32; 3]>> {
    let Launch::GLCompute { dispatch, workgroup } = launch else { return vec![None] };
    let groups = dispatch.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    if launch.invocations() <= WHOLE_INVOCATIONS || groups <= 2 * GROUPS_AT_EACH_END {
        return vec![None];
    }
    let mut rest = groups - GROUPS_AT_EACH_END;
    let late = [0, 1, 2].map(|axis| {
        let position = rest % u64::from(dispatch[axis]);
        rest /= u64::from(dispatch[axis]);
        (position as u32).saturating_mul(workgroup[axis])
    });
    vec![Some([0; 3]), Some(late)]
}

struct Dispatch<'a> {
    check: &'a CopyCheck<'a>,
    copied: CopiedDispatch,
    inputs: Inputs,
    files: Arc<Scratch>,
}

impl CopyCheck<'_> {
    /// The error says why nothing could be checked.
    pub fn run(&self, capture: &Capture) -> Result<Vec<Suspicion>, String> {
        let files = Arc::new(Scratch::new().map_err(|error| error.to_string())?);
        let copied = CopiedDispatch::save(capture, &self.occasion.variant, files.path())?;
        // With anything made up, the run would be of another dispatch than the application's.
        if let Some(omission) = copied.omissions.first() {
            return Err(format!("not copied: {omission}"));
        }
        let inputs = Inputs::new(&copied.module, &copied.run, 0).map_err(|it| it.to_string())?;
        let config = self.config(&copied.module)?;
        let dispatch = Dispatch { check: self, copied, inputs, files };
        let (module, work) = (&dispatch.copied.module, dispatch.inputs.work());
        let mut suspicions = Vec::new();
        for only_around in parts(work.launch) {
            let config = Config { only_around, groups_around: GROUPS_AT_EACH_END, ..config };
            let run = interpreter::interpret(module, work, &dispatch.inputs.items, &config);
            let run = run.map_err(|stopped| stopped.to_string())?;
            suspicions.extend(run.undefined.iter().filter_map(|it| dispatch.undefined(it)));
            // Other workgroups add to what an atomic leaves.
            if only_around.is_none() || !module.instructions().any(Instruction::is_atomic) {
                suspicions.extend(dispatch.compare(&run, &config));
            }
        }
        Ok(suspicions)
    }

    fn config(&self, module: &Module) -> Result<Config<'_>, String> {
        let variant = &self.occasion.variant;
        let sizes = match variant.stage.required_subgroup_size {
            Some(size) => SubgroupSizes { least: size, stated: size, most: size },
            None if uses_subgroups(module) => {
                (self.device)()
                    .ok_or("the size of the device's subgroups is not known")?
                    .subgroup_sizes
            }
            None => SubgroupSizes::ANY,
        };
        // Robust accesses need not give zero, but a mismatch that follows from that is not confirmed.
        let device = &variant.device;
        let robustness =
            Robustness { buffers: device.has_robust_buffers, images: device.has_robust_images };
        let subgroups = Subgroups::Among(sizes);
        Ok(Config { subgroups, robustness, threads: 1, ..Config::new(TIMEOUT, self.cancel) })
    }
}

impl Dispatch<'_> {
    fn suspicion(&self, kind: FindingKind, site: Option<Site>, message: String) -> Suspicion {
        let module = &self.copied.module;
        let run = RunSettings { spec_constants: Default::default(), ..self.copied.run.clone() };
        let reproducer = Reproducer {
            module: module.clone(),
            run,
            replayed: None,
            stand_in: None,
            files: self.files.clone(),
        };
        let reproducer = Some(reproducer);
        Suspicion { site, reproducer, ..Suspicion::new(kind, self.check.occasion, module, message) }
    }

    fn undefined(&self, undefined: &Undefined) -> Option<Suspicion> {
        use Reason::*;
        let origin = undefined.sites[1].and_then(|site| self.copied.module.at(site));
        let is_beyond_logs = match undefined.kind {
            DataRace | DivergentBarrier | DivergentDescriptor | InactiveInvocation
            | DivergentOperand => true,
            Misaligned | OutOfBounds | TexelOutOfRange | SampleOutOfRange => true,
            Uninitialized => origin.is_some_and(|it| it.arg(0) == StorageClass::Workgroup as u32),
            _ => false,
        };
        if self.check.has_logs && !is_beyond_logs {
            return None;
        }
        let reached = match undefined.reaches {
            Reach::Output => "; the value reaches an output",
            Reach::Branch => "; the value decides a branch",
            Reach::Address => "; the value is used in an address",
            Reach::Barrier => "",
        };
        let message = format!("{}{reached}", undefined.message);
        let suspicion = self.suspicion(FindingKind::Undefined, undefined.sites[0], message);
        Some(Suspicion {
            invocation: undefined.invocation,
            is_decided: true,
            reason: Some(undefined.kind),
            origin: undefined.origin.clone(),
            ..suspicion
        })
    }

    /// The first scalar that the device left wrong, or else the first NaN that the shader made.
    fn compare(&self, run: &Interpretation, config: &Config) -> Option<Suspicion> {
        let (module, mut not_finite) = (&self.copied.module, None);
        for (resource, item) in self.inputs.items.iter().enumerate() {
            let result = run.wrote(resource).then(|| self.copied.result(item.role)).flatten();
            let Some(result) = result else { continue };
            let mut wrong = None;
            item.walk_near(run.touched_bits(resource), |leaf| {
                let is_copied =
                    leaf.offset + u64::from(leaf.scalar.bits) <= result.len() as u64 * 8;
                if wrong.is_some()
                    || !is_copied
                    || leaf.pointer.is_some()
                    || !run.wrote_scalar(resource, leaf.offset)
                {
                    return;
                }
                let (allowed, got) =
                    (run.allowed(resource, leaf.offset, leaf.scalar), leaf.load(&result));
                let cause = allowed.cause().filter(|cause| cause.reason() == Reason::NotFinite);
                if !allowed.permits(got) {
                    wrong = Some((leaf.offset, item.place(leaf.path), allowed, got));
                } else if let Some(cause) = cause
                    && is_not_finite(&allowed, got)
                {
                    not_finite.get_or_insert((cause, resource, leaf.offset));
                }
            });
            if let Some((bit, place, allowed, got)) = wrong {
                let invocation = run.writer(resource, bit).unwrap_or_default();
                let site = trace::store_to(
                    module,
                    &self.inputs,
                    (resource, bit),
                    Invocation(invocation),
                    config,
                );
                let message = format!("the dispatch leaves a wrong value in {place}");
                return Some(Suspicion {
                    invocation,
                    expected: Some(allowed.to_string()),
                    got: Some(allowed.meaning().show(got)),
                    // Another queue or the host may have written there meanwhile.
                    stands_alone: false,
                    ..self.suspicion(FindingKind::WrongValue, site, message)
                });
            }
        }
        if self.check.has_logs {
            return None;
        }
        let (cause, resource, bit) = not_finite?;
        let explanation = run.explain(cause);
        let site = explanation.place.id.and_then(|id| module.site_of(id));
        let message = format!("{}; it reaches an output", explanation.message);
        Some(Suspicion {
            invocation: run.writer(resource, bit).unwrap_or_default(),
            is_decided: true,
            ..self.suspicion(FindingKind::NotFinite, site, message)
        })
    }
}
