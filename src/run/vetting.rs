//! What one run leaves to chance, and how much of its output is determined.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;

use serde::Serialize;

use super::comparison::{Comparison, Relation};
use super::doubt::Doubt;
use super::output_checker::{AllowedDifference, doubts};
use crate::interpreter::{Allowed, Determinacy, Explanation, Interpretation, Undefined};
use crate::workload::{Item, Outputs, Tolerance};

#[derive(Debug, Default)]
pub struct Vetting {
    pub doubts: Vec<Doubt>,
    /// `None` if the interpreter could not run the shader, so that trial runs stood in.
    pub undefined: Option<Vec<Undefined>>,
    pub not_finite: Vec<Explanation>,
    pub unset_outputs: Vec<Explanation>,
    pub api_errors: Vec<String>,
}

impl Vetting {
    pub(super) fn of(
        interpretation: &Interpretation,
        outputs: &Outputs,
        tolerance: Option<Tolerance>,
    ) -> Self {
        let tolerance = tolerance.unwrap_or(Tolerance::INVISIBLE);
        let mut differences = BTreeMap::<_, Comparison>::new();
        for output in outputs.outputs.iter().filter(|it| it.is_shown) {
            output.item.walk_near(interpretation.touched_bits(output.resource), |leaf| {
                let allowed = interpretation.allowed(output.resource, leaf.offset, leaf.scalar);
                let value = leaf.load(&output.item.bytes);
                if let Some(cause) = allowed.cause()
                    && is_loose(&allowed, value, tolerance)
                {
                    let show = || [allowed.meaning().show(value), allowed.to_string()];
                    differences
                        .entry(AllowedDifference::BySpecification(cause))
                        .or_default()
                        .add_as(output, &leaf, Relation::MayBe, show);
                }
            });
        }
        let undefined = Some(interpretation.undefined.clone());
        Self {
            doubts: doubts(interpretation, differences),
            undefined,
            not_finite: interpretation.not_finite.clone(),
            unset_outputs: interpretation.unset_outputs.clone(),
            api_errors: Vec::new(),
        }
    }
}

/// Whether a value that does not agree with this one would be allowed too.
fn is_loose(allowed: &Allowed, raw: u64, tolerance: Tolerance) -> bool {
    let scalar = allowed.meaning();
    if allowed.determinacy() != Determinacy::Range {
        return allowed.determinacy() != Determinacy::Exact && !allowed.is_unread();
    }
    if scalar.is_integer() {
        return allowed
            .integer_ends()
            .is_none_or(|[low, high]| !allowed.finds_close(low, high, tolerance));
    }
    let value = scalar.to_float(raw);
    let step = 2.0 * scalar.leeway(tolerance) * value.abs().max(1.0);
    step == 0.0
        || [value - step, value + step]
            .into_iter()
            .map(|it| scalar.nearest(it))
            .any(|it| it != raw && allowed.permits(it))
}

/// How many scalars of an output were written, and how well those are determined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Determined {
    pub scalars: u64,
    pub written: u64,
    pub exact: u64,
    pub range: u64,
    /// Any value is allowed, through no fault of the shader's.
    pub open: u64,
    /// Also counts what should have been written, and was not.
    pub undefined: u64,
}

impl Determined {
    pub(super) fn of(interpretation: &Interpretation, resource: usize, item: &Item) -> Self {
        let mut tally = Self { scalars: item.scalar_count(), ..Self::default() };
        interpretation.for_each_touched(resource, item, |is_written, allowed| {
            tally.written += u64::from(is_written);
            match allowed.determinacy() {
                _ if allowed.is_unread() => {}
                Determinacy::Exact => tally.exact += u64::from(is_written),
                Determinacy::Range => tally.range += 1,
                Determinacy::Open => tally.open += 1,
                Determinacy::Undefined => tally.undefined += 1,
            }
        });
        tally
    }

    /// How many values a wrong result could be told from.
    pub fn checked(&self) -> u64 {
        self.exact + self.range
    }
}

impl Sum for Determined {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            scalars: sum.scalars + part.scalars,
            written: sum.written + part.written,
            exact: sum.exact + part.exact,
            range: sum.range + part.range,
            open: sum.open + part.open,
            undefined: sum.undefined + part.undefined,
        })
    }
}

impl fmt::Display for Determined {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "wrote {} of {} values", self.written, self.scalars)?;
        let kinds = [
            (self.exact, "exact"),
            (self.range, "within a range"),
            (self.open, "left to chance"),
            (self.undefined, "undefined"),
        ];
        let mut kinds = kinds.into_iter().filter(|&(count, _)| count > 0).enumerate();
        kinds.try_for_each(|(index, (count, kind))| {
            write!(formatter, "{} {count} {kind}", if index == 0 { ":" } else { "," })
        })
    }
}
