//! A hunt in a running application. It finds the guilty shaders, and then looks inside the first.
//!
//! `survey` runs the application as it is. If the user suspects no optimiser, `checking` then looks
//! for a wrong value, and the workarounds are tried. After that, the application's shaders are
//! treated as a folder. `offline` goes on with captured inputs where it can, since each start of an
//! application is slow.
//!
//! This assumes that the application does the same in every run. If its first two runs differ,
//! nothing is blamed.

mod checking;
mod hunt;
mod offline;
mod survey;

pub use hunt::{SHADERS, bisect_application, settings_for};
