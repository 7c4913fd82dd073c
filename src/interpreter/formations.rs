//! Runs a shader again for each other way in which a device may form its subgroups.
//!
//! Sizes are few, so each is tried, both with full subgroups and with fewer invocations than the
//! shader is told. The numberings of a workgroup of several rows are too many, and two very unlike
//! ones stand for them all. Nor can a warp hold 128 lanes. If one of those ways matters, one more
//! run marks all that an operation across a subgroup can reach, and that is left open. The same run
//! names the operation that an output has its dependence from.

use super::machine::{Formation, Numbering, WARP_SIZE};
use super::memory::Object;
use super::program::Traits;
use super::value::{Cause, Reason};
use super::verdict::{Alternatives, agree};
use crate::workload::SubgroupSizes;

/// What is known of the shader.
pub struct Shader {
    pub traits: Traits,
    /// `None` in a stage without workgroups.
    pub workgroup: Option<[u32; 3]>,
    /// From SPIR-V 1.6 on, subgroups are full if a workgroup's rows can be divided into them.
    pub has_full_subgroups: bool,
}

impl Shader {
    /// Vulkan does not say which invocations form a subgroup. In a workgroup of one row, every device
    /// takes consecutive ones.
    pub fn formation(&self, size: u32) -> Formation {
        let formation = Formation::of_size(size);
        let is_known =
            self.workgroup.is_some_and(|[x, y, z]| y == 1 && z == 1 || x % formation.lanes == 0);
        if is_known { formation } else { Formation { known_lanes: 0, ..formation } }
    }

    fn other_sizes(&self, sizes: SubgroupSizes) -> Vec<Formation> {
        let is_full = self.has_full_subgroups
            && self.workgroup.is_some_and(|[x, ..]| x.is_multiple_of(sizes.stated));
        let own = Formation::of_size(sizes.stated);
        let mut formations = Vec::new();
        for size in
            (0..8).map(|power| 1 << power).filter(|size| (sizes.least..=sizes.most).contains(size))
        {
            let formation = self.formation(size);
            let is_new = formations.iter().chain([&own]).all(|it| it.lanes != formation.lanes);
            // Where this run has left all subgroups open, only the size that is stated can add to it.
            let tells_more = is_new && self.formation(sizes.stated).is_known();
            if tells_more || self.traits.sees_stated_size && size != sizes.stated {
                formations.push(formation);
            }
            if self.traits.sees_stated_size && size < sizes.stated && !is_full {
                formations.push(Formation { stated_size: sizes.stated, ..formation });
            }
        }
        formations
    }

    /// `own` is what the stated size left. `run` gives `None` if the shader does not end.
    pub fn alternatives<E>(
        &self,
        sizes: SubgroupSizes,
        own: &[Object],
        run: impl Fn(Formation) -> Result<Option<Vec<Object>>, E>,
    ) -> Result<Option<Alternatives>, E> {
        let Some(site) = self.traits.subgroup_site else { return Ok(None) };
        let differs =
            |other: &Option<Vec<Object>>| other.as_ref().is_none_or(|other| !agree(own, other));
        let sizes_left =
            self.other_sizes(sizes).into_iter().map(&run).collect::<Result<Vec<_>, E>>()?;
        let size_matters = sizes_left.iter().any(differs);

        let (stated, [x, y, z]) = (self.formation(sizes.stated), self.workgroup.unwrap_or([1; 3]));
        let mut numbering_matters = false;
        if y * z > 1 {
            let smallest = self.formation(sizes.least);
            for (formation, numbering) in
                [(stated, Numbering::Columns), (smallest, Numbering::Scrambled)]
            {
                numbering_matters = numbering_matters
                    || formation.is_known() && differs(&run(Formation { numbering, ..formation })?);
            }
        }
        // For a device that may have any size, the sizes that were run stand for the largest.
        let is_too_wide = sizes.most.min(x * y * z) > WARP_SIZE as u32
            && (size_matters || sizes != SubgroupSizes::ANY);
        let is_too_narrow = sizes.least < Formation::of_size(sizes.least).lanes;

        let (known_lanes, doubt) = if numbering_matters && !size_matters {
            (0, Reason::Subgroup)
        } else if numbering_matters {
            (0, Reason::SubgroupSize)
        } else {
            (sizes.least, Reason::SubgroupSize)
        };
        let is_open = numbering_matters || is_too_wide || is_too_narrow;
        let marked = if is_open || size_matters {
            run(Formation { known_lanes, doubt, stays_in_warp: !is_open, ..stated })?
        } else {
            None
        };
        Ok(Some(Alternatives {
            sizes: sizes_left,
            marked,
            is_open,
            cause: Cause::new(doubt, site),
        }))
    }
}
