//! A module and its steps: loading, options files, running steps and their history.
//!
//! An options file and a command line give a `Plan`: the steps for one module. `steps` declares
//! what each step does, and `apply_all` runs a list of them. The terminal interface edits that list
//! through a `History`, and gets the module after any prefix from `Snapshots`.
//!
//! This is the layer that knows names, files and outside tools. It runs no shader, and judges
//! nothing but validity.

mod decompile;
mod external_tools;
mod failure;
pub mod folder;
mod function_table;
pub mod function_text;
mod history;
pub mod options;
pub mod overrides;
pub mod pass_dumps;
mod plan;
mod selector;
mod snapshots;
pub mod source;
mod spirv_opt;
mod steps;
mod syntax;
mod targets;
mod validator;

pub use decompile::Decompiled;
pub use external_tools::{ExternalTools, ToolSettings};
pub use failure::{StepError, StepFailure, ToolFailure, ToolFault};
pub use function_table::FunctionTable;
pub use history::{History, Slot};
pub use plan::{Plan, PlanError};
pub use selector::Selector;
pub use snapshots::Snapshots;
pub use spirv_opt::{OptPass, empty_shader};
pub use steps::{
    CATALOG, CodeEdit, Graft, Keep, LoadedValues, Narrowing, OutputValue, PassInfo, Spared, Step,
    Stubs, WorkaroundStep, apply_all, prefix_keys, single_sites,
};
pub use targets::InlineTarget;
pub use validator::{Validator, Validity, parse_environment};
