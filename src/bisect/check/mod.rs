//! `spvsect check`: runs an application under the checker, and makes findings of its suspicions.
//!
//! A suspicion comes with a module that needs no application. A short hunt in that module shows the
//! fault again, names the instruction if the driver is to blame, and writes an ordinary folder.
//!
//! A suspicion that does not show again there is dropped, or reported as probable. No search
//! through passes or stubs is made.

mod confirmation;
mod finding;
mod saved;
mod session;

pub use confirmation::origin_note;
pub use finding::{CheckOutcome, CheckReport, Finding};
pub use saved::{SHADER_FILE, SavedCheck, SavedInstruction};
pub use session::Check;
