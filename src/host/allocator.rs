//! Makes running out of memory an ordinary failure. Rust's own answer is an abort, which would leave
//! the terminal raw, and a journal that says that the hunt died on a shader.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::shutdown;
use super::system::own_process;

/// That of any command that fails.
const STATUS: i32 = 2;

/// An allocator that ends the program tidily when the one within it has no more memory.
pub struct EndingWhenExhausted<A>(pub A);

#[inline(always)]
fn unless_null(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { end() } else { memory }
}

#[cold]
fn end() -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, Ordering::Relaxed) {
        // Another thread is tidying up, or this one was and needed memory for it.
        std::thread::sleep(Duration::from_secs(1));
    } else {
        shutdown::interrupt(|| {
            let message =
                "error: memory exhausted; give spvsect more, or the shader smaller inputs\n";
            _ = std::io::stderr().write_all(message.as_bytes());
        });
    }
    own_process::exit_at_once(STATUS)
}

// SAFETY: every call goes to the allocator within, with the caller's own arguments.
unsafe impl<A: GlobalAlloc> GlobalAlloc for EndingWhenExhausted<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unless_null(unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unless_null(unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unless_null(unsafe { self.0.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { self.0.dealloc(memory, layout) }
    }
}
