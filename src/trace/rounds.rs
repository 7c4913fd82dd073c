//! Finds the executions that belong together: those of one call, and of one round of a loop.

use std::ops::Range;

use super::recording::{Moment, Recording};
use crate::ir::{Outline, Site};

impl Recording {
    /// Which of its instruction's executions a moment is, from 0, and how many there are.
    pub fn round(&self, moment: Moment) -> (usize, usize) {
        let all = self.site(moment).map_or(&[][..], |site| self.moments(site));
        (all.partition_point(|&other| other < moment), all.len())
    }

    pub fn outline(&self, site: Site) -> Option<&Outline> {
        self.outlines.get(site.function? as usize)
    }

    /// The execution of an instruction that belongs with a moment: in the same call and the same
    /// round of the loops around both, and there the nearest.
    pub fn execution_near(&self, site: Site, now: Moment) -> Option<Moment> {
        let (here, window) = (self.site(now)?, self.window(site, now));
        let all = self.moments(site);
        let (earlier, later) = all.split_at(all.partition_point(|&it| it <= now));
        let mut nearest = [earlier.last(), later.first()];
        if here.function == site.function && site.index > here.index {
            nearest.reverse();
        }
        nearest.into_iter().flatten().copied().find(|moment| window.contains(moment))
    }

    fn window(&self, site: Site, now: Moment) -> Range<Moment> {
        let mut window = 0..Moment::MAX;
        let here = self.site(now).filter(|here| here.function == site.function);
        let Some((here, outline)) = here.zip(self.outline(site)) else { return window };
        let moments_at = |index: usize| self.moments(Site { index: index as u32, ..site });
        let first_label = self.module.function_at(site).map_or(0, |it| it.signature().len());
        let entry = (1..=first_label).find(|&index| !moments_at(index).is_empty());
        let loops = outline.loops(here.index as usize).into_iter();
        let shared = loops.zip(outline.loops(site.index as usize)).take_while(|it| it.0 == it.1);
        for starts in entry.into_iter().chain(shared.map(|it| it.0)).map(moments_at) {
            let (earlier, later) = starts.split_at(starts.partition_point(|&it| it <= now));
            window.start = earlier.last().map_or(window.start, |&it| it.max(window.start));
            window.end = later.first().map_or(window.end, |&it| it.min(window.end));
        }
        window
    }

    /// Whether an instruction's block belongs with a moment, as [`Self::execution_near`] has it.
    pub fn has_run_near(&self, site: Site, now: Moment) -> bool {
        let Some((outline, function)) = self.outline(site).zip(self.module.function_at(site))
        else {
            return true;
        };
        let label = outline.label(site.index as usize).unwrap_or(function.signature().len());
        self.execution_near(Site { index: label as u32, ..site }, now).is_some()
    }
}
