//! Steps: the values that turn one module into the next.
//!
//! Each step is declared once, as a constant of the type `StepKind`. That holds its name, its help,
//! the syntax of its argument, and the function that applies it. One line in `step.rs` puts it in
//! the enum `Step`. The options reader and writer, `spvsect passes`, the pass picker, undo, diffs
//! and hunts all follow from that line.
//!
//! To add a step, copy a declaration from `cleanup.rs`, and add its line to `step.rs`. Set its
//! `effect`, which says whether the step is meant to change what the shader computes. Its function
//! edits the module through `ir::Editor`. That may stand beside the declaration; only a long one
//! belongs in `passes`. `arguments` has ready syntaxes for functions, ids and files. Only an edit
//! that the reducer is to make is an `EditKind` instead, with its line in `code_edit.rs`. The
//! workarounds share one declaration, which `passes::workarounds` fills in.
//!
//! A step assumes nothing about validity, and does not validate its result; its callers do.

mod apply;
mod arguments;
mod cleanup;
mod code_edit;
mod control;
mod declarations;
mod driver;
mod inlining;
mod kind;
mod other_files;
mod outside;
mod step;
mod stubs;
mod values;
mod workarounds;

pub use apply::{apply_all, single_sites};
pub use arguments::{Keep, write_list};
pub use code_edit::CodeEdit;
pub use declarations::{Narrowing, Spared};
pub use driver::read_driver_settings;
pub use other_files::Graft;
pub use step::{CATALOG, PassInfo, Step, find_pass, prefix_keys};
pub use stubs::Stubs;
pub use values::{LoadedValues, OutputValue};
pub use workarounds::WorkaroundStep;
