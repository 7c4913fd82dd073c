//! Runs a module in a child process, so that a driver's crash or hang is only an answer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::execute::stage_of;
use super::failure::{death, last_words};
use super::job::{self, Answer, Job, Report, Selector};
use super::losses;
use crate::host::files;
use crate::host::process::{self, Cancel};
use crate::host::scratch::Scratch;
use crate::host::system::own_process;
use crate::ir::Module;
use crate::workload::{DeviceInfo, Inputs, Outputs, Result, RunError, Work};

/// The hidden subcommand that calls [`super::serve`] on the folder that follows it.
pub const CHILD_COMMAND: &str = "vulkan-child";

/// A hit in one of these would hide a compiler's crash.
pub const CACHES_OFF: [(&str, &str); 4] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("VK_ENABLE_PIPELINE_CACHE", "0"),
    ("__GL_SHADER_DISK_CACHE", "0"),
    ("AMD_VK_USE_PIPELINE_CACHE", "false"),
];

const LISTING_TIMEOUT: Duration = Duration::from_secs(60);

/// A choice among Vulkan's devices. The default is the first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Vulkan {
    pub selector: Selector,
    /// The only driver to load.
    pub manifest: Option<PathBuf>,
    /// Whether to run under Khronos's validation layer, which must then be installed.
    pub validate_api: bool,
    /// Variables for the driver's process.
    pub environment: Vec<(String, String)>,
}

impl Vulkan {
    /// Every device that the choice matches. A run takes the first.
    pub fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(ask(&Scratch::new()?, self, None, LISTING_TIMEOUT, &Cancel::default())?.devices)
    }

    /// A device that does not answer after a hang is taken to be a GPU that is resetting.
    fn is_gpu(&self) -> bool {
        !self
            .devices()
            .is_ok_and(|devices| devices.first().is_some_and(|first| first.kind == "cpu"))
    }

    /// Whether any device could be given this kind of work.
    pub fn takes(work: &Work) -> bool {
        stage_of(work).is_ok()
    }

    /// Creates the work's pipeline and no more, which a device without memory can do too.
    pub fn compile(
        &self,
        module: &Module,
        inputs: &Inputs,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<()> {
        let (scratch, mut work) = (lay_out(module, inputs)?, inputs.work().clone());
        while let Some(slots) =
            ask(&scratch, self, Some((work.clone(), true)), timeout, cancel)?.shortened
        {
            work.slots = slots;
        }
        Ok(())
    }

    /// The timeout is for compiling and running. If the device needs shorter descriptor arrays,
    /// `check_shortened` may object to the work that has them.
    pub fn run(
        &self,
        module: &Module,
        inputs: &Inputs,
        work: &Work,
        (timeout, cancel): (Duration, &Cancel),
        check_shortened: &dyn Fn(&Work) -> Result<()>,
    ) -> Result<Outputs> {
        let scratch = lay_out(module, inputs)?;
        let ask_for = |work: &Work| {
            losses::paced(
                cancel,
                || ask(&scratch, self, Some((work.clone(), false)), timeout, cancel),
                || self.is_gpu(),
            )
        };
        let mut report = ask_for(work)?;
        if let Some(slots) = report.shortened.take() {
            let shortened = Work { slots, ..work.clone() };
            check_shortened(&shortened)?;
            report = ask_for(&shortened)?;
        }
        let memory = job::read(scratch.path(), job::MEMORY_FILE)?;
        let is_whole = memory.len() == work.resources.last().map_or(0, |it| it.bytes.end);
        let device = if is_whole { report.devices.into_iter().next() } else { None };
        let device = device.ok_or_else(|| {
            RunError::Unavailable("the Vulkan process's answer is cut short".into())
        })?;
        let left = |resource: usize| Some(memory[work.resources[resource].bytes.clone()].to_vec());
        let mut outputs = Outputs::new(device, work, &inputs.items, left);
        outputs.api_errors = report.api_errors;
        Ok(outputs)
    }
}

fn lay_out(module: &Module, inputs: &Inputs) -> Result<Scratch> {
    stage_of(inputs.work())?;
    let scratch = Scratch::new()?;
    scratch.write(job::MODULE_FILE, &module.to_bytes())?;
    if let Some(vertex_shader) = &inputs.vertex_shader {
        scratch.write(job::VERTEX_FILE, vertex_shader)?;
    }
    let contents: Vec<&[u8]> = inputs.items.iter().map(|item| item.bytes.as_slice()).collect();
    scratch.write(job::MEMORY_FILE, &contents.concat())?;
    Ok(scratch)
}

/// `work` comes with whether it is only to be compiled.
fn ask(
    scratch: &Scratch,
    device: &Vulkan,
    work: Option<(Work, bool)>,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Report> {
    let (work, only_compiles) = work.map_or((None, false), |(work, only)| (Some(work), only));
    let (selector, validate_api) = (device.selector.clone(), device.validate_api);
    let job = Job { selector, validate_api, work, only_compiles };
    let job = serde_json::to_vec(&job).map_err(|it| RunError::Unavailable(it.to_string()))?;
    scratch.write(job::JOB_FILE, &job)?;
    // An earlier child may have left these.
    for name in [job::ANSWER_FILE, job::PHASE_FILE] {
        _ = fs::remove_file(scratch.path().join(name));
    }
    let finished = process::run(&mut child(scratch.path(), device)?, timeout, cancel)?;
    let read = |name| fs::read(scratch.path().join(name)).unwrap_or_default();
    match serde_json::from_slice::<Answer>(&read(job::ANSWER_FILE)) {
        Ok(Err(RunError::Fault(mut fault))) => {
            fault.message += &last_words(&finished);
            Err(RunError::Fault(fault))
        }
        Ok(Err(RunError::NoVulkan(message))) if device.manifest.is_some() => {
            Err(RunError::NoSuchDevice(message))
        }
        Ok(answer) => answer,
        Err(_) => {
            Err(death(&finished, serde_json::from_slice(&read(job::PHASE_FILE)).ok(), timeout))
        }
    }
}

fn child(folder: &Path, device: &Vulkan) -> Result<Command> {
    let program = own_process::program()
        .map_err(|error| RunError::Unavailable(format!("cannot find spvsect itself: {error}")))?;
    let mut command = Command::new(program);
    command.arg(CHILD_COMMAND).arg(folder);
    // A substituted shader would hide the one under test, and a dump folder would fill with probes.
    command.envs(CACHES_OFF).env_remove("MESA_SPIRV_READ_PATH").env_remove("MESA_SPIRV_DUMP_PATH");
    command.envs(device.environment.iter().cloned());
    if let Some(manifest) = &device.manifest {
        if own_process::is_elevated() {
            let cause =
                "an elevated program cannot choose a driver by its manifest; use the device's name";
            return Err(RunError::NoSuchDevice(cause.to_owned()));
        }
        fs::metadata(manifest)
            .map_err(files::failed_to("find the driver's manifest", manifest))
            .map_err(|error| RunError::NoSuchDevice(error.to_string()))?;
        command
            .env("VK_DRIVER_FILES", manifest)
            .env("VK_ICD_FILENAMES", manifest)
            .env_remove("VK_ADD_DRIVER_FILES");
    }
    Ok(command)
}
