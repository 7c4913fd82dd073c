//! Job objects, and the exceptions that end a child. These take the place of signals.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::ptr::{from_mut, from_ref, null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};

use super::handle::{owned, succeeded};

/// The status after Ctrl-C or a closed console, which no fault in a program gives.
pub const KILLED: i32 = STATUS_CONTROL_C_EXIT;
pub const FILE_TOO_LARGE: Option<i32> = None;
/// cmd's status for a program that is missing, and then the loader's for one that cannot start.
pub const NOT_STARTED: [i32; 5] = [
    9009,
    STATUS_DLL_NOT_FOUND,
    STATUS_ENTRYPOINT_NOT_FOUND,
    STATUS_INVALID_IMAGE_FORMAT,
    STATUS_DLL_INIT_FAILED,
];
const CPP_EXCEPTION: i32 = 0xE06D_7363_u32 as i32;

const SEM_FAILCRITICALERRORS: u32 = 1;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn SetErrorMode(mode: u32) -> u32;
}

#[link(name = "ntdll")]
unsafe extern "system" {
    /// `Command` does not hand out the first thread, which `ResumeThread` would need.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// A child and all that it starts. They end with spvsect, however that ends.
pub struct Group(OwnedHandle);

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<(Child, Self)> {
        let group = Self(unsafe { owned(CreateJobObjectW(null(), null())) }?);
        let (job, mut limits) =
            (group.0.as_raw_handle(), JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default());
        // Without the second, a crash waits in a dialog and looks like a hang.
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        succeeded(unsafe { SetInformationJobObject(job, class, from_ref(&limits).cast(), size) })?;
        // Children inherit it. The dialog about a missing DLL would look like a hang too.
        unsafe { SetErrorMode(SEM_FAILCRITICALERRORS) };
        // Suspended, so that it starts nothing before it is in the job.
        let mut child =
            command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;
        let process = child.as_raw_handle();
        succeeded(unsafe { AssignProcessToJobObject(job, process) })
            .and_then(|()| succeeded((unsafe { NtResumeProcess(process) } >= 0).into()))
            .inspect_err(|_| drop(child.kill()))?;
        Ok((child, group))
    }

    /// Open files cannot be deleted, so it waits, but only for a second: a process stuck in a GPU
    /// driver may never die.
    pub fn kill(&self) {
        unsafe { TerminateJobObject(self.0.as_raw_handle(), KILLED as u32) };
        for _ in (0..200).take_while(|_| self.active_processes() > 0) {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn active_processes(&self) -> u32 {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        let (job, answer) = (self.0.as_raw_handle(), from_mut(&mut counts).cast());
        unsafe { QueryInformationJobObject(job, class, answer, size, null_mut()) };
        counts.ActiveProcesses
    }
}

/// Nothing can leave a job.
pub fn kill_detached(_mark: &str) {}

pub fn signal_of(status: ExitStatus) -> Option<i32> {
    status.code().and_then(signal_behind)
}

/// An exception's code becomes the exit status, and cmd passes that on. `exit -1` is none.
pub fn signal_behind(shell_status: i32) -> Option<i32> {
    let is_error_of_the_system =
        shell_status as u32 >> 16 == 0xC000 && !NOT_STARTED.contains(&shell_status);
    (is_error_of_the_system || [STATUS_BREAKPOINT, CPP_EXCEPTION].contains(&shell_status))
        .then_some(shell_status)
}

pub fn shell_status_of(signal: i32) -> i32 {
    signal
}

pub fn signal_name(signal: i32) -> String {
    let name = match signal {
        STATUS_ACCESS_VIOLATION => "an access violation",
        STATUS_STACK_OVERFLOW => "a stack overflow",
        STATUS_STACK_BUFFER_OVERRUN => "an abort",
        STATUS_ILLEGAL_INSTRUCTION => "an illegal instruction",
        STATUS_INTEGER_DIVIDE_BY_ZERO => "a division by zero",
        STATUS_CONTROL_C_EXIT => "Ctrl-C",
        _ => "an exception",
    };
    format!("{name} ({signal:#010X})")
}

/// Windows fails an allocation instead.
pub fn out_of_memory_kills() -> Option<u64> {
    None
}
