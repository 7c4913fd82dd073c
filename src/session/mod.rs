//! A module and its steps: loading, options files, running steps and their history.

pub mod source;
