//! On Windows, a named pipe that only its owner can open, and only from this machine.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle, RawHandle};
use std::path::Path;
use std::ptr::null_mut;
use std::sync::{Mutex, Once, PoisonError};

pub type Stream = File;

const PIPE_ACCESS_DUPLEX: u32 = 3;
const FILE_FLAG_FIRST_PIPE_INSTANCE: u32 = 0x8_0000;
const PIPE_REJECT_REMOTE_CLIENTS: u32 = 8;
const PIPE_UNLIMITED_INSTANCES: u32 = 255;
const SECURITY_ANONYMOUS: u32 = 0;
const ERROR_PIPE_BUSY: i32 = 231;
const ERROR_PIPE_CONNECTED: i32 = 535;
const PIN_MODULE_AT_ADDRESS: u32 = 1 | 4;
const BUFFER_BYTES: u32 = 1 << 16;
/// All access for the owner, and none for anyone else.
const OWNER_ONLY: &str = "D:P(A;;GA;;;OW)";

#[repr(C)]
struct SecurityAttributes {
    length: u32,
    descriptor: *mut c_void,
    is_inherited: i32,
}

#[link(name = "kernel32")]
unsafe extern "system" {
    fn CreateNamedPipeW(
        name: *const u16,
        open_mode: u32,
        pipe_mode: u32,
        instances: u32,
        out_bytes: u32,
        in_bytes: u32,
        timeout: u32,
        security: *const SecurityAttributes,
    ) -> HandleOrInvalid;
    fn ConnectNamedPipe(pipe: RawHandle, overlapped: *mut c_void) -> i32;
    fn WaitNamedPipeW(name: *const u16, milliseconds: u32) -> i32;
    fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut RawHandle) -> i32;
    fn LocalFree(memory: *mut c_void) -> *mut c_void;
}

#[link(name = "advapi32")]
unsafe extern "system" {
    fn ConvertStringSecurityDescriptorToSecurityDescriptorW(
        text: *const u16,
        revision: u32,
        descriptor: *mut *mut c_void,
        size: *mut u32,
    ) -> i32;
}

fn wide(text: &str) -> Vec<u16> {
    text.encode_utf16().chain([0]).collect()
}

/// The last two parts of the folder's path are random.
fn name_of(folder: &Path) -> String {
    let parts: Vec<_> = folder.iter().rev().take(2).map(|it| it.to_string_lossy()).collect();
    format!(r"\\.\pipe\spvsect-{}", parts.join("-"))
}

fn new_instance(name: &str, flags: u32) -> io::Result<File> {
    let length = size_of::<SecurityAttributes>() as u32;
    let mut security = SecurityAttributes { length, descriptor: null_mut(), is_inherited: 0 };
    let (name, rights, descriptor) = (wide(name), wide(OWNER_ONLY), &raw mut security.descriptor);
    // SAFETY: the strings end in 0, and the descriptor is freed only after its use.
    unsafe {
        if ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rights.as_ptr(),
            1,
            descriptor,
            null_mut(),
        ) == 0
        {
            return Err(io::Error::last_os_error());
        }
        let pipe = CreateNamedPipeW(
            name.as_ptr(),
            PIPE_ACCESS_DUPLEX | flags,
            PIPE_REJECT_REMOTE_CLIENTS,
            PIPE_UNLIMITED_INSTANCES,
            BUFFER_BYTES,
            BUFFER_BYTES,
            0,
            &security,
        );
        let pipe = OwnedHandle::try_from(pipe).map_err(|_| io::Error::last_os_error());
        LocalFree(security.descriptor);
        pipe.map(File::from)
    }
}

pub struct Listener {
    name: String,
    /// There is always an instance, so that the name stays ours.
    next: Mutex<File>,
}

impl Listener {
    pub fn bind(folder: &Path) -> io::Result<Self> {
        let name = name_of(folder);
        Ok(Self { next: new_instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE)?.into(), name })
    }

    pub fn accept(&self) -> io::Result<Stream> {
        let mut next = self.next.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the handle is open, and was not made for overlapped calls.
        let has_failed = unsafe { ConnectNamedPipe(next.as_raw_handle(), null_mut()) } == 0;
        let error = has_failed.then(io::Error::last_os_error);
        let stream = std::mem::replace(&mut *next, new_instance(&self.name, 0)?);
        error.filter(|it| it.raw_os_error() != Some(ERROR_PIPE_CONNECTED)).map_or(Ok(stream), Err)
    }

    pub fn wake(&self) {
        // If the instance is busy, the wait is ending anyway.
        let _ = open(&self.name);
    }
}

fn open(name: &str) -> io::Result<Stream> {
    File::options().read(true).write(true).security_qos_flags(SECURITY_ANONYMOUS).open(name)
}

pub fn connect(folder: &Path) -> io::Result<Stream> {
    static PINNED: Once = Once::new();
    // Otherwise vkDestroyInstance unloads the layer, and its count of frames with it.
    // SAFETY: the address is inside this library.
    PINNED.call_once(|| unsafe {
        GetModuleHandleExW(PIN_MODULE_AT_ADDRESS, (&raw const PINNED).cast(), &mut null_mut());
    });
    let name = name_of(folder);
    loop {
        match open(&name) {
            // SAFETY: the string ends in 0.
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => unsafe {
                WaitNamedPipeW(wide(&name).as_ptr(), 100);
            },
            result => return result,
        }
    }
}
