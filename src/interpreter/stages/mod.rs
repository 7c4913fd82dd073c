//! Launches each stage: what its invocations are given, and where their outputs go.
//!
//! `schedule` divides a launch into workgroups or batches, and runs them on the machine. The file
//! for each stage fills in the built-ins and inputs first, and collects the outputs afterwards.
//!
//! Only one stage runs. There is no rasteriser beyond one triangle, no blending or depth test, and
//! no ray stage.

mod built_ins;
mod fragments;
mod groups;
mod ports;
mod required;
mod schedule;
mod vertices;

pub use schedule::{Ending, Launcher};
