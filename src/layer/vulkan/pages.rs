//! Host memory that has the same address in every run.
//!
//! The log's address is a constant in each shader. A driver that runs on the processor gives host
//! addresses, which are random, so it would never find a shader in its cache. It can import these
//! pages instead.

/// Far from where Linux puts a program, its heap and its libraries. It is only a hint.
#[cfg(target_os = "linux")]
const WANTED_ADDRESS: u64 = 0x3f00_0000_0000;

#[cfg(target_os = "linux")]
unsafe extern "C" {
    fn mmap(hint: usize, size: usize, rights: i32, flags: i32, file: i32, offset: isize) -> usize;
    fn munmap(start: usize, size: usize) -> i32;
}

#[cfg(target_os = "linux")]
pub unsafe fn reserve(size: u64) -> Option<usize> {
    const READ_AND_WRITE: i32 = 3;
    const PRIVATE_AND_ANONYMOUS: i32 = 0x22;
    let hint = WANTED_ADDRESS as usize;
    let start = mmap(hint, size as usize, READ_AND_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0);
    (start != usize::MAX).then_some(start)
}

#[cfg(target_os = "linux")]
pub unsafe fn release(start: usize, size: u64) {
    munmap(start, size as usize);
}

#[cfg(not(target_os = "linux"))]
pub unsafe fn reserve(_size: u64) -> Option<usize> {
    None
}

#[cfg(not(target_os = "linux"))]
pub unsafe fn release(_start: usize, _size: u64) {}
