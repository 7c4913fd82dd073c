//! Finds what takes a bug away, by trying one change at a time.
//!
//! `workarounds` tries each workaround on every shader at once, and narrows one that cures to its
//! shaders and then to its instructions. `switches` bisects someone else's compiler through the
//! user's own command, in which `{limit}` stands for a number of passes, and `{switches}` for a
//! list of its debug options. Neither needs the interpreter, but `hints` lets it say what to try
//! first. A cure is evidence and no proof, and only changes that cure by themselves are found.

mod driver_switches;
mod hints;
mod subjects;
mod switches;
mod workarounds;

pub use driver_switches::known_switches;
pub use hints::Hint;
pub use subjects::{CureSubject, Subjects};
pub use switches::Variations;
pub use workarounds::{Platform, seek};
