//! YAML as spvsect reads it, below both the steps and the options files that hold them.
//!
//! `yaml` turns text into a tree whose scalars are still the text that was typed, so a hash such as
//! `12e4` is never taken for a float. `located` walks that tree and remembers the path, so that each
//! mistake can name its line. Neither knows any key or step.

pub mod located;
pub mod yaml;
