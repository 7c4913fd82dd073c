//! What a hunt has seen to take the bug away: workarounds, a compiler's switches, a limit on its
//! passes.

use serde::Serialize;

use super::guilty::GuiltyInstruction;
use crate::host::wording::counted;
use crate::ir::ShaderHash;
use crate::judge::Failure;
use crate::passes::workarounds::Workaround;
use crate::session::{Step, WorkaroundStep};

#[derive(Clone, Default)]
pub struct Remedies {
    /// What they cure. It is known once they have been looked for.
    pub failure: Option<Failure>,
    /// The likeliest explanation first.
    pub cures: Vec<Cure>,
    pub limit: Option<BadLimit>,
    pub switches: Option<Switches>,
    pub notes: Vec<String>,
}

impl Remedies {
    pub fn is_empty(&self) -> bool {
        self.cures.is_empty() && self.limit.is_none() && self.switches.is_none()
    }
}

/// One workaround, narrowed as far as the hunt could afford.
#[derive(Clone, Debug)]
pub struct Cure {
    /// The workaround for a whole shader, which names it.
    pub step: Step,
    /// Each shader that needs it, with all its steps. The workaround is the last.
    pub shaders: Vec<(ShaderHash, Vec<Step>)>,
    /// Their names in a folder.
    pub files: Vec<String>,
    /// Whether the steps need a rule, since there are other shaders.
    pub is_among_others: bool,
    /// The first place that needs it, and how many it acts on.
    pub place: Option<(GuiltyInstruction, usize)>,
    /// The matching fault that the interpreter sees at that place.
    pub fault: Option<String>,
    pub is_confirmed: bool,
}

impl Cure {
    /// As an options file has it, without the ids.
    pub fn name(&self) -> String {
        match &self.step {
            Step::Driver(settings) => format!("driver: {{{settings}}}"),
            step => step.key().to_owned(),
        }
    }

    pub fn advice(&self) -> &'static str {
        match &self.step {
            Step::Workaround(WorkaroundStep { kind, .. }) => kind.advice(),
            Step::Driver(settings) if settings.serialize.is_some() => {
                "add a pipeline barrier before or after the commands that run this shader"
            }
            Step::Driver(settings) if settings.subgroup_size.is_some() => {
                "require this subgroup size in the pipeline, or make the shader work with any"
            }
            _ => "create its pipeline with VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT",
        }
    }

    /// Any edit can hide a driver's bug, so a cure alone blames nobody.
    pub fn verdict(&self) -> String {
        if let Some(fault) = &self.fault {
            return format!("the shader is at fault: {fault}");
        }
        match &self.step {
            Step::Driver(settings) if settings.serialize.is_some() => {
                "the application probably lacks synchronisation"
            }
            Step::Driver(settings) if settings.optimization.is_some() => {
                "the driver's optimiser is probably at fault, unless the shader is undefined"
            }
            Step::Workaround(WorkaroundStep { kind: Workaround::FullPrecision, .. }) => {
                "not known. The shader allows low precision there, and probably needs more than it \
                 asks for. But the change may also only hide a bug of the driver's"
            }
            _ => {
                "not known. The interpreter saw nothing undefined there. So the shader may count on \
                 more than Vulkan promises, or the change may only hide a bug of the driver's"
            }
        }
        .to_owned()
    }

    /// Such as `flush-nans at boids.comp:19  …, in shader 26cb21b545a10874`.
    pub fn sentence(&self) -> String {
        let mut text = self.name();
        if let Some((place, count)) = &self.place {
            text +=
                &format!("{}{}", if place.line.is_some() { " at " } else { " " }, place.place());
            if *count > 1 {
                text += &format!(" and {}", counted(count - 1, "more place"));
            }
        }
        if self.is_among_others {
            let hashes = self.shaders.iter().map(|(hash, _)| hash);
            let plural = if self.shaders.len() > 1 { "s" } else { "" };
            text += &format!(", in shader{plural} {}", crate::host::wording::listed(hashes, 4));
        }
        if self.is_confirmed { text } else { format!("probably {text}") }
    }
}

/// The least number for `{limit}` that is bad.
#[derive(Clone, Debug, Serialize)]
pub struct BadLimit {
    pub limit: u32,
    /// The line of LLVM's log for the pass with that number.
    pub pass: Option<String>,
    /// The numbers between this and `limit`, if any, could not be judged.
    pub last_good: u32,
}

#[derive(Clone, Debug)]
pub struct Switches {
    pub names: Vec<String>,
    /// How to set them, such as `ACO_DEBUG=noopt`, if they go into the environment.
    pub setting: Option<String>,
}
