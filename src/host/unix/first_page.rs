//! Part of the program, not of the library. Rust's runtime allocates before `main`, which would
//! take a huge page before a command can forgo them.

#![cfg(target_os = "linux")]

use rustix::thread::{disable_transparent_huge_pages, transparent_huge_pages_are_disabled};

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_THE_RUNTIME: extern "C" fn() = begin_in_small_pages;

/// A range that has one small page gets no huge one on a fault.
extern "C" fn begin_in_small_pages() {
    if transparent_huge_pages_are_disabled() == Ok(false) {
        let _ = disable_transparent_huge_pages(true);
        std::hint::black_box(Box::new(0_u8));
        let _ = disable_transparent_huge_pages(false);
    }
}
