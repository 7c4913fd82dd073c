//! IGC's ways of skipping passes, applied to the pipeline.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::passes::Note;
use crate::session::Step;
use crate::session::options::Entry;

/// Positions count from 0; with a name, they are that pass's occurrences, and count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassRange {
    name: Option<String>,
    positions: RangeInclusive<usize>,
}

/// IGC compares pass names without case and punctuation.
pub fn fold_name(name: &str) -> String {
    name.split('=')
        .next()
        .unwrap_or(name)
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .collect::<String>()
        .to_lowercase()
}

impl PassRange {
    /// `N`, `N-M`, `N-`, `Name`, or a name, a colon and one of the first three.
    pub fn parse(item: &str) -> Result<Self, String> {
        let (name, range) = match item.split_once(':') {
            Some((name, range)) => (Some(name), range),
            None if item.starts_with(|it: char| it.is_ascii_digit()) => (None, item),
            None => (Some(item), "1-"),
        };
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        let high = if high.trim().is_empty() { Ok(usize::MAX) } else { high.trim().parse() };
        match (low.trim().parse(), high) {
            (Ok(low), Ok(high)) => Ok(Self { name: name.map(fold_name), positions: low..=high }),
            _ => Err(format!("`{item}` is not a pass; write 5, 5-9, 5-, Name or Name:2")),
        }
    }

    pub fn of_bits(text: &str) -> Option<Vec<Self>> {
        let digits: Vec<u32> = text
            .trim_start_matches("0x")
            .chars()
            .rev()
            .map(|it| it.to_digit(16))
            .collect::<Option<_>>()?;
        let set = (0..digits.len() * 4).filter(|bit| digits[bit / 4] >> (bit % 4) & 1 == 1);
        Some(set.map(|bit| Self { name: None, positions: bit..=bit }).collect())
    }

    pub fn above(position: usize) -> Self {
        Self { name: None, positions: position + 1..=usize::MAX }
    }
}

#[derive(Debug, Default)]
pub struct PassFilter {
    pub(super) skipped: Vec<PassRange>,
    pub(super) skips_inlining: bool,
}

impl PassFilter {
    pub fn switch_off(&self, pipeline: &mut [Entry<Step>]) -> Vec<Note> {
        if self.skipped.is_empty() && !self.skips_inlining {
            return Vec::new();
        }
        let mut occurrences = FxHashMap::<String, usize>::default();
        let mut skipped = Vec::new();
        for (position, entry) in pipeline.iter_mut().enumerate() {
            let name = fold_name(entry.step.pass_name());
            let occurrence =
                *occurrences.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            let is_listed = self.skipped.iter().any(|range| match &range.name {
                Some(wanted) => *wanted == name && range.positions.contains(&occurrence),
                None => range.positions.contains(&position),
            });
            if is_listed || self.skips_inlining && name.starts_with("inline") {
                entry.is_on = false;
                skipped.push(format!("{position} ({})", entry.step.pass_name()));
            }
        }
        let unknown = self
            .skipped
            .iter()
            .filter_map(|range| range.name.as_ref())
            .filter(|name| !occurrences.contains_key(*name));
        let mut notes: Vec<Note> = unknown
            .map(|name| {
                Note::warning(format!(
                    "ShaderPassDisable names `{name}`, which is not in the pipeline (give one \
                     with --opt)"
                ))
            })
            .collect();
        if !skipped.is_empty() {
            notes.push(Note::left(format!(
                "Options.txt skips these passes, counted from 0: {}",
                skipped.join(", ")
            )));
        } else if !self.skipped.is_empty() && notes.is_empty() {
            notes.push(Note::warning(format!(
                "Options.txt skips no pass: the pipeline has {} (give one with --opt)",
                pipeline.len()
            )));
        }
        notes
    }
}
