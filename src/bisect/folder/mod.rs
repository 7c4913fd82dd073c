//! A hunt in a folder of dumped shaders: which shaders, and then on inside the first of them.

mod captures;
mod cures;
mod dump;
mod hunt;
mod overrides;
mod survey;

pub use captures::{Capture, InPlace};
pub use cures::find_cures;
pub use dump::{Dump, Selection};
pub use hunt::{bisect_folder, go_inside};
pub use overrides::Overrides;
