//! The child process: the only code that loads Vulkan.
//!
//! It does one job and exits, so it destroys nothing: every handle and mapping lives to the end.
//! That, and the checks against the device's features and limits, are what its `unsafe` calls
//! rely on.

mod descriptors;
mod execute;
mod features;
mod gpu;
mod graphics;
mod images;
mod instance;
mod limits;
mod requirements;
mod scene;

use std::fs;
use std::path::Path;

use ash::prelude::VkResult;
use ash::vk;
use rustix::process::{Resource, Rlimit};

use super::error::{Result, RunError, refused};
use super::job::{self, Answer, Job, Report};
use crate::host::files;
use instance::Instance;

/// Does the job in a folder, writes the answer beside it, and ends the process.
pub fn serve(folder: &Path) -> ! {
    // A crash is an expected answer, and a hung shader must not outlive a killed spvsect.
    let _ =
        rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL));
    let written = serde_json::to_vec(&answer(folder))
        .is_ok_and(|answer| fs::write(folder.join(job::ANSWER_FILE), answer).is_ok());
    // A driver's exit handlers can block on its threads.
    signal_hook::low_level::exit(if written { 0 } else { 2 })
}

fn answer(folder: &Path) -> Answer {
    let job: Job = serde_json::from_slice(&read(folder, job::JOB_FILE)?)
        .map_err(|error| RunError::Unavailable(format!("cannot read the job: {error}")))?;
    let instance = Instance::new(job.validate_api)?;
    let devices = instance.devices(&job.selector)?;
    if let (Some(work), Some(&(physical, _))) = (&job.work, devices.first()) {
        execute::execute(&instance.handle, physical, work, folder)?;
    }
    let devices = devices.into_iter().map(|(_, info)| info).collect();
    Ok(Report { devices, api_errors: instance::api_errors() })
}

fn read(folder: &Path, name: &str) -> Result<Vec<u8>> {
    Ok(files::read(&folder.join(name), u32::MAX.into())?)
}

trait Doing<T> {
    /// Says what a failed call was for. Running out of memory is no fault of the driver.
    fn doing(self, what: &str) -> Result<T>;
}

impl<T> Doing<T> for VkResult<T> {
    fn doing(self, what: &str) -> Result<T> {
        self.map_err(|code| match code {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_TOO_MANY_OBJECTS => {
                refused(format!("the device has too little memory to {what}"))
            }
            _ => RunError::Crashed(format!("the driver failed to {what}: VK_{code:?}")),
        })
    }
}
