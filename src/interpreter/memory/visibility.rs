//! Which accesses of a workgroup its fences and barriers have ordered so far.
//!
//! A fence releases what its invocation has done to the classes of memory that it names, within its
//! scope. The next barrier publishes what was released, and all that follows is ordered after that.

use super::races::Moment;
use crate::interpreter::program::{Fence, MemoryClass};

/// Counts of one invocation's fences for one class of memory. An access carries the count that it
/// was made at, and is covered by any greater count.
#[derive(Clone, Copy, Debug, Default)]
struct Counts {
    fences: u32,
    released_to_workgroup: u32,
    published_to_subgroup: u32,
    published_to_workgroup: u32,
}

#[derive(Debug, Default)]
pub struct Visibility {
    /// By invocation and class, up to the last invocation that has run a fence.
    counts: Vec<[Counts; 4]>,
    /// By class, the barriers that have published anything.
    epochs: [u32; 4],
}

impl Visibility {
    pub fn start_group(&mut self) {
        self.counts.clear();
        self.epochs = [0; 4];
    }

    #[inline]
    fn counts(&self, invocation: u16, class: MemoryClass) -> Counts {
        self.counts.get(usize::from(invocation)).map(|own| own[class as usize]).unwrap_or_default()
    }

    /// The epoch and the count of fences that an access made now carries.
    #[inline]
    pub fn stamp(&self, invocation: u16, class: MemoryClass) -> (u32, u32) {
        (self.epochs[class as usize], self.counts(invocation, class).fences)
    }

    pub fn fence(&mut self, invocation: u16, fence: Fence) {
        let invocation = usize::from(invocation);
        if invocation >= self.counts.len() {
            self.counts.resize(invocation + 1, Default::default());
        }
        for (counts, is_named) in self.counts[invocation].iter_mut().zip(fence.classes) {
            if is_named {
                counts.fences = counts.fences.saturating_add(1);
                if fence.reaches_workgroup {
                    counts.released_to_workgroup = counts.fences;
                }
            }
        }
    }

    pub fn subgroup_barrier(&mut self, invocation: u16) {
        for counts in self.counts.get_mut(usize::from(invocation)).into_iter().flatten() {
            counts.published_to_subgroup = counts.fences;
        }
    }

    pub fn workgroup_barrier(&mut self) {
        for (class, epoch) in self.epochs.iter_mut().enumerate() {
            let mut has_news = false;
            for counts in self.counts.iter_mut().map(|own| &mut own[class]) {
                has_news |= counts.published_to_subgroup != counts.fences
                    || counts.published_to_workgroup != counts.released_to_workgroup;
                counts.published_to_subgroup = counts.fences;
                counts.published_to_workgroup = counts.released_to_workgroup;
            }
            *epoch = epoch.wrapping_add(has_news.into());
        }
    }

    /// Whether an earlier access is ordered before one that is being made now.
    #[inline]
    pub fn orders(&self, class: MemoryClass, earlier: Moment, now: Moment) -> bool {
        if earlier.group != now.group {
            return false;
        }
        if earlier.invocation == now.invocation {
            return true;
        }
        let counts = self.counts(earlier.invocation, class);
        earlier.fences < counts.published_to_workgroup
            || earlier.subgroup == now.subgroup && earlier.fences < counts.published_to_subgroup
    }
}
