//! A change to try, and what to say if it holds.

use super::edit::Edit;
use crate::blame::suspect::Grounds;
use crate::ir::Site;
use crate::trace::Cell;

#[derive(Clone, Debug)]
pub struct Hypothesis {
    pub edit: Edit,
    /// The instruction of the good build that it blames.
    pub site: Site,
    /// What the bad build has in its place, if that is known.
    pub bad_site: Option<Site>,
    pub grounds: Grounds,
    /// The scalar of the good run, and that of the bad run, from which it was made.
    pub cells: [Option<Cell>; 2],
    /// How much it changes beyond one word. Of two changes that hold, the smaller is believed.
    pub size: usize,
    /// Whether a fault further up would look the same, once an optimiser has folded it in here.
    /// No experiment can tell the two apart, since the bad run has no trace of the earlier step.
    pub may_be_folded: bool,
    /// Whether it only says that some other value is used, which nearly any fault comes down to.
    pub is_general: bool,
}

impl Hypothesis {
    pub(super) fn new(edit: Edit, site: Site, grounds: Grounds) -> Self {
        let cells = [None; 2];
        Self {
            edit,
            site,
            bad_site: None,
            grounds,
            cells,
            size: 0,
            may_be_folded: false,
            is_general: false,
        }
    }
}
