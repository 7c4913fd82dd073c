//! Windows gives the allocator none unasked.

pub fn forgo() {}

pub fn as_at_start<T>(spawn: impl FnOnce() -> T) -> T {
    spawn()
}
