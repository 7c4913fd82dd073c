//! Runs an application under the Vulkan layer of `src/layer/`.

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
pub use installation::NEVER_REPORTED;
pub use launcher::Launcher;
pub use rewriters::{Overrides, Rewriter, Steps};
pub use specialization::{needs_constants, specialized};
pub use uses::{CopyChoice, Inspector, Interest, SubmittedUse, Variant};
pub use uses::{Pick, Picked, Stepper, Stop, Timeline};
