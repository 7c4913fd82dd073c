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

// The folders form layers, and each imports only from those after it in this list:
//
// - `cli` and `tui` are the command line and the terminal interface.
// - `bisect` runs a *hunt*: it changes a module in many ways, and asks a `judge` after each change
//   whether the bug is still there. `search` picks the changes, `blame` names the instruction,
//   `reduce` makes the reproducer small, and `amber` writes it as a test.
// - `check` compares what an application computed with the interpreter. `app` runs the application,
//   under the Vulkan layer of `src/layer/`.
// - `session` has the *steps*, each of which turns one module into the next, and the options files
//   that list them. `passes` has the edits behind the steps, and `diff` shows what they did.
// - `run` runs one shader, on a driver through `vulkan` or on the `interpreter`, with the inputs
//   that `workload` makes. `trace` records what one invocation computed.
// - `ir` reads, edits and writes SPIR-V, and `host` wraps the operating system.
//
// docs/architecture.md has the exact order, and docs/glossary.md the project's words.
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
