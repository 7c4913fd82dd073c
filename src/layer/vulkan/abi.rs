//! Vulkan's conventions for handles, arrays, structure chains and function pointers.

use std::ffi::{CStr, c_char, c_void};

/// A dispatchable handle. The others are `u64`.
pub type Handle = usize;
pub type Opaque = *const c_void;
pub type Status = i32;
pub type Function = Option<unsafe extern "system" fn()>;
pub type GetFunction = unsafe extern "system" fn(Handle, *const c_char) -> Function;

/// A hook, under each of its names.
pub type Hook = (&'static [&'static CStr], *const ());

macro_rules! hooks {
    ($($function:ident $($name:literal)+,)*) => {
        &[$((&[$($name),+], $function as *const ())),*]
    };
}

pub(super) use hooks;

/// A structure that has a number of its own in a chain.
pub trait Chained {
    const TYPE: u32;
}

#[repr(C)]
pub struct Header {
    pub s_type: u32,
    pub p_next: Opaque,
}

/// Physical devices share their instance's, and queues and command buffers their device's.
pub unsafe fn dispatch_key(handle: Handle) -> usize {
    (handle as *const usize).as_ref().map_or(0, |key| *key)
}

pub unsafe fn array<'a, T>(first: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        Ok(count) if count > 0 && !first.is_null() => std::slice::from_raw_parts(first, count),
        _ => &[],
    }
}

pub unsafe fn text(first: *const c_char) -> String {
    if first.is_null() { String::new() } else { CStr::from_ptr(first).to_string_lossy().into() }
}

/// The structures of one type in a chain.
pub unsafe fn chained_as(chain: Opaque, s_type: u32) -> impl Iterator<Item = Opaque> {
    let present = |link: Opaque| (!link.is_null()).then_some(link);
    std::iter::successors(present(chain), move |link| present((*link.cast::<Header>()).p_next))
        .filter(move |link| (*link.cast::<Header>()).s_type == s_type)
}

pub unsafe fn chained<'a, T: Chained>(chain: Opaque) -> Option<&'a T> {
    chained_as(chain, T::TYPE).next()?.cast::<T>().as_ref()
}
