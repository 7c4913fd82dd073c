//! Runs a module in a child process, so that a driver's crash or hang is only an answer.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::data::Item;
use super::device::{Device, DeviceInfo};
use super::error::{Result, RunError};
use super::inputs::Inputs;
use super::job::{self, Answer, Job, Report, Work};
use super::outputs::{Output, Outputs};
use crate::host::files;
use crate::host::process::{self, Cancel, End, Finished};
use crate::host::scratch::Scratch;
use crate::ir::Module;

/// The hidden subcommand that calls [`super::serve`] on the folder that follows it.
pub const CHILD_COMMAND: &str = "vulkan-child";

const LISTING_TIMEOUT: Duration = Duration::from_secs(60);
/// How much of what a dying driver printed is passed on.
const LAST_LINES: usize = 12;

/// Every device that a choice matches. A run takes the first.
pub fn list_devices(device: &Device) -> Result<Vec<DeviceInfo>> {
    Ok(ask(&Scratch::new()?, device, None, LISTING_TIMEOUT, &Cancel::default())?.devices)
}

/// What all the runs of a comparison share.
pub struct Runner<'a> {
    pub inputs: &'a Inputs,
    pub device: &'a Device,
    /// For compiling and running together.
    pub timeout: Duration,
    pub cancel: &'a Cancel,
}

impl Runner<'_> {
    /// Hands the driver the module's exact words.
    pub fn run(&self, module: &Module) -> Result<Outputs> {
        self.perform(module, self.inputs.work_for(module)?)
    }

    pub(super) fn perform(&self, module: &Module, work: Work) -> Result<Outputs> {
        let (scratch, items) = (Scratch::new()?, &self.inputs.items);
        scratch.write(job::MODULE_FILE, &module.to_bytes())?;
        if let Some(vertex_shader) = &self.inputs.vertex_shader {
            scratch.write(job::VERTEX_FILE, vertex_shader)?;
        }
        let contents: Vec<&[u8]> = items.iter().map(|item| item.bytes.as_slice()).collect();
        let memory_file = scratch.write(job::MEMORY_FILE, &contents.concat())?;
        let resources = work.resources.clone();
        let report = ask(&scratch, self.device, Some(work), self.timeout, self.cancel)?;
        let memory = files::read(&memory_file, u32::MAX.into())?;
        let cut_short = || RunError::Unavailable("the Vulkan process's answer is cut short".into());
        let mut outputs = Vec::new();
        for (resource, item) in resources.into_iter().zip(items).filter(|(it, _)| it.is_output()) {
            let bytes = memory.get(resource.bytes).ok_or_else(cut_short)?;
            let changed = *bytes != **item.bytes;
            let bytes = if changed { Arc::new(bytes.to_vec()) } else { item.bytes.clone() };
            outputs.push(Output::new(Item { bytes, ..item.clone() }, changed || resource.written));
        }
        let device = report.devices.into_iter().next().ok_or_else(cut_short)?;
        Ok(Outputs { device, api_errors: report.api_errors, outputs })
    }
}

fn ask(
    scratch: &Scratch,
    device: &Device,
    work: Option<Work>,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Report> {
    let job = Job { selector: device.selector.clone(), validate_api: device.validate_api, work };
    let job = serde_json::to_vec(&job).map_err(|it| RunError::Unavailable(it.to_string()))?;
    scratch.write(job::JOB_FILE, &job)?;
    let finished = process::run(&mut child(scratch.path(), device)?, timeout, cancel)?;
    let read = |name| fs::read(scratch.path().join(name)).unwrap_or_default();
    match serde_json::from_slice::<Answer>(&read(job::ANSWER_FILE)) {
        Ok(Err(RunError::Crashed(message))) => {
            Err(RunError::Crashed(message + &last_words(&finished)))
        }
        Ok(answer) => answer,
        Err(_) => Err(death(&finished, &String::from_utf8_lossy(&read(job::PHASE_FILE)), timeout)),
    }
}

fn child(folder: &Path, device: &Device) -> Result<Command> {
    // The link still works after the program on disk has been replaced.
    let link = Path::new("/proc/self/exe");
    let program = if link.exists() { Ok(link.to_owned()) } else { std::env::current_exe() };
    let program = program
        .map_err(|error| RunError::Unavailable(format!("cannot find spvsect itself: {error}")))?;
    let mut command = Command::new(program);
    command.arg(CHILD_COMMAND).arg(folder);
    // A cached or substituted shader would hide the compiler under test, and a dump folder
    // would fill with probes.
    command
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .env("__GL_SHADER_DISK_CACHE", "0")
        .env("AMD_VK_USE_PIPELINE_CACHE", "false")
        .env_remove("MESA_SPIRV_READ_PATH")
        .env_remove("MESA_SPIRV_DUMP_PATH");
    if let Some(manifest) = &device.manifest {
        fs::metadata(manifest).map_err(files::failed_to("find the driver's manifest", manifest))?;
        command
            .env("VK_DRIVER_FILES", manifest)
            .env("VK_ICD_FILENAMES", manifest)
            .env_remove("VK_ADD_DRIVER_FILES");
    }
    Ok(command)
}

/// Until the child names a phase it has not touched the module, which is then not to blame.
fn death(finished: &Finished, phase: &str, timeout: Duration) -> RunError {
    let (end, said) = (finished.end, last_words(finished));
    match (end, phase) {
        (_, "") => RunError::Unavailable(format!("Vulkan did not start: its process {end}{said}")),
        (End::TimedOut, _) => {
            RunError::Hung(format!("the driver was still {phase} after {timeout:?}{said}"))
        }
        _ => RunError::Crashed(format!("the driver crashed while {phase}: it {end}{said}")),
    }
}

fn last_words(finished: &Finished) -> String {
    let message = finished.message();
    let lines: Vec<_> = message.lines().collect();
    lines[lines.len().saturating_sub(LAST_LINES)..].iter().flat_map(|line| ["\n", line]).collect()
}
