//! Drives the built program as a user would. Tests that need outside tools are ignored by plain
//! `cargo test`; `tests/run` installs the tools and runs them all.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a panic fails the test"
)]

#[cfg(unix)]
mod applications;
#[cfg(unix)]
mod bisecting;
mod comparing;
mod conformance;
mod debugging;
mod examples;
mod folders;
mod inlining;
mod interface;
mod layers;
#[cfg(unix)]
mod manual;
mod modules;
mod options;
mod outside_tools;
#[cfg(unix)]
mod packaging;
mod passes;
#[cfg(unix)]
mod reducing;
mod robustness;
mod runner;
mod sources;
#[cfg_attr(windows, allow(dead_code, reason = "the tests that need `sh` use the rest"))]
mod support;
mod sweep;
mod systems;
mod workarounds;
