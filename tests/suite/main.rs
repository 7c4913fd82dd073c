//! Drives the built program as a user would. Tests that need outside tools are ignored by plain
//! `cargo test`; `tests/run` installs the tools and runs them all.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a panic fails the test"
)]

mod applications;
mod bisecting;
mod comparing;
mod conformance;
mod debugging;
mod examples;
mod folders;
mod inlining;
mod interface;
mod layers;
mod modules;
mod options;
mod outside_tools;
mod packaging;
mod passes;
mod reducing;
mod robustness;
mod runner;
mod support;
mod sweep;
