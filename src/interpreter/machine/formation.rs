//! One way in which a device may divide a workgroup into subgroups.

use super::warp::WARP_SIZE;
use crate::interpreter::value::Reason;

/// A prime above the size of any workgroup, so that multiplying by it permutes the invocations.
const SCRAMBLING_PRIME: u64 = 1_048_583;

/// The order in which a workgroup's invocations fill its subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    Rows,
    Columns,
    Scrambled,
}

impl Numbering {
    /// The coordinates of the one that comes at a position, among so many along each axis.
    pub fn coordinates(self, position: u64, size: [u32; 3]) -> [u32; 3] {
        let [width, height, depth] = size.map(u64::from);
        let number = match self {
            Self::Rows => position,
            Self::Columns => {
                let within_column = position % (height * depth);
                within_column * width + position / (height * depth)
            }
            Self::Scrambled => position * SCRAMBLING_PRIME % (width * height * depth),
        };
        [number % width, number / width % height, number / width / height].map(|it| it as u32)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Formation {
    /// How many invocations run together.
    pub lanes: u32,
    /// The size that the shader is told, which is larger if subgroups are not full.
    pub stated_size: u32,
    pub numbering: Numbering,
    /// An operation across more lanes than this gives an open value, for `doubt`.
    pub known_lanes: u32,
    pub doubt: Reason,
    /// Whether no subgroup reaches beyond a warp, or is made of other invocations than that has.
    pub stays_in_warp: bool,
}

impl Formation {
    /// Subgroups that are full, as far as a warp can hold them.
    pub fn of_size(size: u32) -> Self {
        Self {
            lanes: size.clamp(4, WARP_SIZE as u32).next_power_of_two(),
            stated_size: size,
            numbering: Numbering::Rows,
            known_lanes: u32::MAX,
            doubt: Reason::Subgroup,
            stays_in_warp: false,
        }
    }

    pub fn is_known(&self) -> bool {
        self.known_lanes == u32::MAX
    }
}
