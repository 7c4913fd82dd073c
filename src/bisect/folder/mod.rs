//! A hunt in a folder of dumped shaders. It finds the guilty ones, and then looks inside the first.
//!
//! If the judge runs a whole folder, `overrides` searches for the smallest set of shaders whose
//! change matters. If it runs one shader at a time, `survey` tries each by itself. `hunt` then
//! passes the first guilty shader to the ordinary phases.
//!
//! Only that first shader is looked into. Any others are only named.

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
