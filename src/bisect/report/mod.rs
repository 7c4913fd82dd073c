//! What a hunt leaves: its report, and a folder from which anyone can see the bug again.
//!
//! `summary` turns the findings into a `Report`. The JSON, `report.md` and the terminal's summary
//! all come from that, so they cannot disagree. `contents` gathers the other files, and `files`
//! writes the folder.
//!
//! The report is written once before reducing and once after. Only files that spvsect wrote are
//! replaced, and an earlier finding is moved aside whole.

mod commands;
mod contents;
mod excerpt;
mod files;
mod markdown;
mod private_paths;
mod remedies;
mod reproducer;
mod saved;
mod schema;
mod summary;

pub use files::{check_output, check_own_copy, save_progress, write};
pub use saved::{Given, INPUT_FILE, OPTIONS_FILE, SavedFinding};
pub use schema::{Conclusion, Group, Report};
pub use summary::FolderFindings;
