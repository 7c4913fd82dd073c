//! Isolates SPIR-V shader bugs: which shader, which pass, which function and which line.
//!
//! spvsect is first of all a program. As a library it reads, prints and compares modules, and
//! replays options files on them:
//!
//! ```
//! use std::path::Path;
//!
//! let path = Path::new("options/blur.frag.spv");
//! let module = spvsect::Module::from_bytes(&std::fs::read(path)?)?;
//! let options = spvsect::Options::parse(b"steps: [{nop: noise}]", Path::new("steps.yaml"))?;
//! let stubbed = options.replay(&module, path)?.module;
//! assert!(spvsect::diff(&module, &stubbed).contains("@@ noise"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amber;
mod api;
mod app;
mod bisect;
mod blame;
mod check;
mod cli;
mod diff;
mod host;
mod interpreter;
mod ir;
mod judge;
mod passes;
mod reduce;
mod run;
mod search;
mod session;
mod trace;
mod tui;
mod vulkan;
mod workload;

pub use api::{Error, Options, Replayed, diff, disassemble, interpret};
pub use cli::main;
#[doc(hidden)]
pub use host::allocator::EndingWhenExhausted;
pub use ir::{Module, ReadError, ShaderHash};
