//! The child process: the only code that loads Vulkan.
//!
//! It does one job and exits, so it destroys nothing: every handle and mapping lives to the end.
//! That, and the checks against the device's features and limits, are what its `unsafe` calls
//! rely on.

use std::fs;
use std::path::Path;

use super::instance::{self, Instance};
use super::job::{self, Answer, Job, Report, read};
use super::{execute, limits};
use crate::host::system::own_process;
use crate::workload::RunError;

/// Does the job in a folder, writes the answer beside it, and ends the process.
pub fn serve(folder: &Path) -> ! {
    // A crash is an expected answer, and a hung shader must not outlive a killed spvsect.
    own_process::become_expendable();
    let written = serde_json::to_vec(&answer(folder))
        .is_ok_and(|answer| fs::write(folder.join(job::ANSWER_FILE), answer).is_ok());
    // A driver's exit handlers can block on its threads.
    own_process::exit_at_once(if written { 0 } else { job::UNWRITTEN_ANSWER })
}

fn answer(folder: &Path) -> Answer {
    let job: Job = serde_json::from_slice(&read(folder, job::JOB_FILE)?)
        .map_err(|error| RunError::Unavailable(format!("cannot read the job: {error}")))?;
    let instance = Instance::new(job.validate_api)?;
    let devices = instance.devices(&job.selector)?;
    let mut shortened = None;
    if let (Some(work), Some(&(physical, _))) = (&job.work, devices.first()) {
        let properties = unsafe { instance.handle.get_physical_device_properties(physical) };
        shortened = limits::shortened(&work.slots, &properties.limits);
        if shortened.is_none() {
            execute::execute(&instance, physical, work, folder, job.only_compiles)?;
        }
    }
    let devices = devices.into_iter().map(|(_, info)| info).collect();
    Ok(Report { devices, api_errors: instance::api_errors(), shortened })
}
