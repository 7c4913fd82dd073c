//! The allocator asks for huge pages. They speed up large work, but a virtual machine can take
//! milliseconds to supply each, which a command that does little never wins back.

use parking_lot::Mutex;

static ARE_FORGONE: Mutex<bool> = Mutex::new(false);

/// Says whether that changed anything.
#[cfg(target_os = "linux")]
fn set_disabled(is_disabled: bool) -> bool {
    use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};
    transparent_huge_pages_are_disabled() == Ok(!is_disabled)
        && disable_transparent_huge_pages(is_disabled).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn set_disabled(_: bool) -> bool {
    false
}

/// This process takes no more of them.
pub fn forgo() {
    *ARE_FORGONE.lock() |= set_disabled(true);
}

/// A child inherits the setting, and must get the user's.
pub fn as_at_start<T>(spawn: impl FnOnce() -> T) -> T {
    let are_forgone = ARE_FORGONE.lock();
    let is_lifted = *are_forgone && set_disabled(false);
    let child = spawn();
    if is_lifted {
        set_disabled(true);
    }
    child
}
