//! Runs an application under the Vulkan layer of `src/layer/`.
//!
//! `installation` writes the embedded layer to a private folder, and `launcher` starts the
//! application and answers the layer's requests. Each shader that the application creates passes
//! through a rewriter, which may replace it. `uses` follows each use of a shader, which is a
//! dispatch or its draws in one render pass. `log` adds the code that logs an invocation, and
//! `capture` saves a use for later.
//!
//! This assumes that the application reaches Vulkan through the loader. It judges nothing: `check`
//! and `judge` do that.

mod activity;
mod capture;
mod frame;
mod installation;
mod launcher;
pub mod log;
// Each end uses its own half of the transport.
#[allow(dead_code, unused_imports)]
#[path = "../layer/protocol/mod.rs"]
pub mod protocol;
mod rewriters;
mod serving;
mod specialization;
mod texels;
mod uses;

pub use activity::{Activity, Event, file_name};
pub use capture::{Captured, Collector, CopiedDispatch, FRAMES_AHEAD, Wanted};
pub use installation::never_reported;
pub use launcher::Launcher;
pub use rewriters::{Overrides, Rewriter, Steps};
pub use specialization::{needs_constants, specialized};
pub use uses::{CopyChoice, Inspector, Interest, SubmittedUse, Variant};
pub use uses::{Pick, Picked, Stepper, Stop, Timeline};
