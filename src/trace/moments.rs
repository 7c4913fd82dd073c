//! Chooses the execution that best shows a value or a fault.

use super::invocation::Invocation;
use super::recording::{Moment, Recording};
use crate::interpreter::Undefined;
use crate::ir::Site;

impl Recording {
    /// The first execution of an instruction that gives a value, or else the first of all.
    pub fn first_giving(&self, site: Site, value: Option<&str>) -> Option<Moment> {
        let gives = |&moment: &Moment| {
            let numbers = self.reading(moment).map(|reading| reading.numbers()).unwrap_or_default();
            numbers.iter().any(|number| Some(number.as_str()) == value)
        };
        let all = self.moments(site);
        all.iter().copied().find(gives).or(all.first().copied())
    }

    /// Of some undefined behaviour in a launch, that which this recording of `invocation` meets first.
    pub fn earliest_of<'a>(
        &self,
        reports: &'a [Undefined],
        invocation: Invocation,
    ) -> Option<(Moment, &'a Undefined)> {
        let first_moment = |report: &Undefined| {
            let moments = self.moments(self.module.site_of(report.place.id?)?);
            let is_undefined =
                |&moment: &Moment| self.reading(moment).is_some_and(|value| value.is_undefined());
            match moments.iter().copied().find(is_undefined) {
                None if report.invocation == invocation.0 => moments.first().copied(),
                found => found,
            }
        };
        let met = reports.iter().filter_map(|report| Some((first_moment(report)?, report)));
        met.min_by_key(|(moment, _)| *moment)
    }
}
