//! Launches each stage: what its invocations are given, and where their outputs go.

mod built_ins;
mod fragments;
mod groups;
mod ports;
mod required;
mod schedule;
mod vertices;

pub use schedule::{Ending, Launcher};
