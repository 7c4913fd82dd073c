//! Shaders whose right values, and right doubts, can be worked out by reading them.

mod control;
mod images;
mod memory;
mod ranges;
mod stages;
mod support;
mod tracing;
