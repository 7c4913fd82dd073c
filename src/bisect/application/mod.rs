//! A hunt in a running application: which of its shaders, and then on inside the first of them.

mod checking;
mod hunt;
mod offline;
mod survey;

pub use hunt::{bisect_application, settings_for};
