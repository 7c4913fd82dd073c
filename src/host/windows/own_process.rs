//! How this process starts and ends.

use std::io;
use std::path::PathBuf;
use std::ptr::{from_mut, null_mut};
use std::sync::OnceLock;

use windows_sys::Win32::Security::{GetTokenInformation, TokenElevation};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_DWORD, RegGetValueW};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
use windows_sys::w;

use super::handle::succeeded;

/// Calls `prepare` on another thread after Ctrl-C or the console's closing, and then ends the program.
pub fn on_interruption(prepare: fn()) -> io::Result<()> {
    static PREPARE: OnceLock<fn()> = OnceLock::new();
    extern "system" fn handle(_event: u32) -> i32 {
        if let Some(prepare) = PREPARE.get() {
            prepare();
        }
        // Not handled, so the system's own handler ends the process.
        0
    }
    PREPARE.get_or_init(|| prepare);
    succeeded(unsafe { SetConsoleCtrlHandler(Some(handle), 1) })
}

/// Differs after the machine has restarted. Empty if the system does not say.
pub fn boot_id() -> String {
    let key = w!(
        r"SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management\PrefetchParameters"
    );
    let (mut boots, mut size) = (0u32, 4);
    let (name, answer) = (w!("BootId"), from_mut(&mut boots).cast());
    let error = unsafe {
        RegGetValueW(HKEY_LOCAL_MACHINE, key, name, RRF_RT_REG_DWORD, null_mut(), answer, &mut size)
    };
    if error == 0 { boots.to_string() } else { String::new() }
}

pub fn program() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// The parent's job object has seen to that.
pub fn become_expendable() {}

/// Runs no library's exit handler.
pub fn exit_at_once(status: i32) -> ! {
    unsafe { TerminateProcess(GetCurrentProcess(), status as u32) };
    std::process::exit(status)
}

/// Whether the Vulkan loader ignores this process's environment.
pub fn is_elevated() -> bool {
    const OWN_TOKEN: isize = -4;
    let (mut is_elevated, mut size) = (0u32, 4);
    let answer = from_mut(&mut is_elevated).cast();
    unsafe { GetTokenInformation(OWN_TOKEN as _, TokenElevation, answer, size, &mut size) };
    is_elevated != 0
}
