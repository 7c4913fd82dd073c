//! spvsect's own passes, each of which makes one module from another.
//!
//! Ids that survive a pass never change, and untouched functions stay shared with its input.
//!
//! A pass is a plain function, and takes its targets as ids. `session::steps` finds those from the
//! names that a user gives, and knows the files and options. A pass with many targets, such as
//! `inline`, gives an `Outcome`: it leaves alone what it cannot do, and explains that in a note.
//! The edits in `code` either succeed or fail whole.
//!
//! A valid module should stay valid. An invalid one must not cause a panic, and nothing more is
//! promised for it.

mod call_arguments;
pub mod code;
mod dead_functions;
mod graft;
mod hoist;
mod inline;
mod inline_control;
mod invocation;
mod linkage;
mod nop;
mod outcome;
mod pointers;
mod show_value;
mod stand_ins;
mod unused_globals;
mod variables;
pub mod words;
pub mod workarounds;

pub use call_arguments::fix_call_args;
pub use dead_functions::remove_dead_functions;
pub use graft::graft;
pub use hoist::hoist_variables;
pub use inline::{inline_all, inline_callees, inline_opaque, inline_sites};
pub use inline_control::dont_inline;
pub use invocation::EntryEditor;
pub use linkage::finalize_linkage;
pub use nop::{Stub, StubValue, nop};
use outcome::Notes;
pub use outcome::{GROWTH_LIMIT, Note, NoteKind, Outcome, PassError, name_list};
pub use show_value::show_value;
pub use stand_ins::{define_imports, hide_result, stub_calls};
pub use unused_globals::remove_unused_globals;
