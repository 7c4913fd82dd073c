//! The ways of running a shader.

use super::limits::Limits;
use super::subject::{Choices, RunSubject, error_of, ordinary_config};
use crate::interpreter::{self, Interpretation, Reason, StopReason};
use crate::vulkan::Vulkan;
use crate::workload::{DeviceInfo, Outputs, Result, Robustness, SubgroupSizes, Work, refused};

pub trait BackEnd {
    fn devices(&self) -> Result<Vec<DeviceInfo>>;
    fn run(&self, subject: &RunSubject, limits: Limits<'_>) -> Result<Outputs>;
}

impl BackEnd for Vulkan {
    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        self.devices()
    }

    fn run(&self, subject: &RunSubject, limits: Limits<'_>) -> Result<Outputs> {
        let RunSubject { module, work, .. } = subject;
        // Following a made-up integer as an address would crash, and look like the driver's fault.
        if work.forges_addresses {
            match subject.allowed_results(Choices::default(), limits)? {
                Err(reason @ StopReason::WildAddress(_)) => return Err(error_of(reason)),
                Err(_) if work.links.is_empty() => {
                    return Err(refused("it takes device addresses as plain integers; use --test"));
                }
                _ => {}
            }
        }
        if !work.is_robust
            && let Ok(allowed) = subject.allowed_results(Choices::default(), limits)?
            && let Some(stray) = allowed.undefined.iter().find(|it| it.kind.is_stray_access())
        {
            return Err(refused(format!("without robustness it could damage any memory: {stray}")));
        }
        let check_shortened = |shortened: &Work| {
            let config = ordinary_config(limits);
            let ran =
                interpreter::interpret(module, shortened, &subject.inputs().items, &config).ok();
            let mut undefined = ran.iter().flat_map(|it| &it.undefined);
            undefined.find(|it| it.kind == Reason::IndexOutOfRange).map_or(Ok(()), |stray| {
                Err(refused(format!(
                    "the device's descriptor arrays are too short for these inputs: {stray}"
                )))
            })
        };
        self.run(module, subject.inputs(), work, (limits.timeout, limits.cancel), &check_shortened)
    }
}

pub struct Interpreter;

impl Interpreter {
    pub const NAME: &str = "interpreter";

    pub(super) fn outputs(subject: &RunSubject, interpretation: &Interpretation) -> Outputs {
        Outputs::new(Self::info(), &subject.work, &subject.inputs().items, |resource| {
            interpretation.bytes(resource)
        })
    }

    /// It makes none of a device's choices, and so allows them all.
    pub fn info() -> DeviceInfo {
        DeviceInfo {
            index: 0,
            name: Self::NAME.to_owned(),
            kind: Self::NAME.to_owned(),
            driver: "spvsect".to_owned(),
            driver_version: env!("CARGO_PKG_VERSION").to_owned(),
            vulkan_version: String::new(),
            subgroup_size: None,
            subgroup_sizes: SubgroupSizes::ANY,
            sub_texel_bits: None,
            robustness: Robustness::default(),
        }
    }
}

impl BackEnd for Interpreter {
    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(vec![Self::info()])
    }

    fn run(&self, subject: &RunSubject, limits: Limits<'_>) -> Result<Outputs> {
        let interpretation = subject.interpret(Choices::default(), limits).map_err(error_of)?;
        Ok(Self::outputs(subject, &interpretation))
    }
}
