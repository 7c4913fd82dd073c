//! How much of an application was checked.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::ir::ShaderHash;

/// What is known of one shader, in all its variants.
#[derive(Default)]
pub struct Tally {
    /// Whether a finished use of it had invocations.
    pub has_run: bool,
    /// Submitted, and not seen to finish.
    pub awaited_uses: u64,
    pub uses: u64,
    pub checked_uses: u64,
    pub invocations: u64,
    pub compared_values: u64,
    pub open_values: u64,
    /// Why the first of the open values had no range.
    pub open_reason: Option<String>,
    pub copied_dispatches: u64,
    /// A reason for which a use went unchecked.
    pub obstacle: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Unchecked {
    pub shader: String,
    pub reason: String,
}

/// A shader for some of whose values Vulkan allows anything, so that a wrong one would pass.
#[derive(Clone, Serialize)]
pub struct PartlyChecked {
    pub shader: String,
    pub compared_values: u64,
    pub open_values: u64,
    /// That of the first open value.
    pub reason: String,
}

impl PartlyChecked {
    pub fn open_share(&self) -> f64 {
        self.open_values as f64 / (self.open_values + self.compared_values) as f64
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Coverage {
    /// Those that ran.
    pub shaders: usize,
    pub checked: usize,
    #[serde(skip)]
    pub checked_shaders: BTreeSet<ShaderHash>,
    pub unchecked: Vec<Unchecked>,
    /// The largest share of open values comes first.
    pub partly_checked: Vec<PartlyChecked>,
    /// The dispatches, and for each render pass the shaders that were drawn with.
    pub uses: u64,
    pub checked_uses: u64,
    /// Those that were replayed from their logs.
    pub invocations: u64,
    /// Of the scalars that left those, how many had a range to be compared with, and how many not.
    pub compared_values: u64,
    pub open_values: u64,
    pub copied_dispatches: u64,
    /// Shaders that were bound, but of which no invocation was seen.
    pub idle: Vec<String>,
}

impl Coverage {
    pub fn of(tallies: &BTreeMap<ShaderHash, Tally>) -> Self {
        let mut coverage = Self::default();
        for (shader, tally) in tallies {
            if !tally.has_run && tally.awaited_uses == 0 {
                coverage.idle.push(shader.to_string());
                continue;
            }
            coverage.shaders += 1;
            coverage.uses += tally.uses;
            coverage.checked_uses += tally.checked_uses;
            coverage.invocations += tally.invocations;
            coverage.compared_values += tally.compared_values;
            coverage.open_values += tally.open_values;
            coverage.copied_dispatches += tally.copied_dispatches;
            if tally.checked_uses > 0 {
                coverage.checked += 1;
                coverage.checked_shaders.insert(*shader);
                if let Some(reason) = &tally.open_reason
                    && tally.open_values > 0
                {
                    coverage.partly_checked.push(PartlyChecked {
                        shader: shader.to_string(),
                        compared_values: tally.compared_values,
                        open_values: tally.open_values,
                        reason: reason.clone(),
                    });
                }
            } else {
                let unfinished = "the application never waited for a use of it to finish";
                let reason = tally.obstacle.as_deref().unwrap_or(unfinished).to_owned();
                coverage.unchecked.push(Unchecked { shader: shader.to_string(), reason });
            }
        }
        coverage.partly_checked.sort_by(|a, b| b.open_share().total_cmp(&a.open_share()));
        coverage
    }
}
