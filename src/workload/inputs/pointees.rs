//! The buffers that device addresses lead to.

use super::given::Given;
use super::planner::Planner;
use super::selectors::Identity;
use crate::ir::{Id, IdMap};
use crate::workload::data::Role;
use crate::workload::error::Result;
use crate::workload::work::Link;

/// Chains of device addresses end in null after this many links, so that lists end.
const POINTEE_DEPTH: usize = 4;
/// The addresses of one type in one buffer lead to this many buffers in turn.
const POINTEES_PER_TYPE: usize = 4;

impl Planner<'_> {
    pub fn add_pointees(&mut self, holder: usize, depth: usize) -> Result<()> {
        if depth == POINTEE_DEPTH || !self.items[holder].shape.has_addresses {
            return Ok(());
        }
        let item = self.items[holder].clone();
        let mut addresses: Vec<(Id, usize, String)> = Vec::new();
        item.shape.walk(0, item.bytes.len() as u64 * 8, &mut |leaf| {
            let offset = (leaf.offset / 8) as usize;
            addresses.extend(leaf.pointer.map(|pointer| (pointer, offset, item.place(leaf.path))));
        });
        let mut targets = IdMap::<Vec<usize>>::default();
        for (turn, (pointer, offset, name)) in addresses.into_iter().enumerate() {
            let known = targets.entry(pointer).or_default();
            // The parameters' own addresses never share, as they are often a source and a result.
            let is_parameter = depth == 0 && !self.work.resources[holder].is_output();
            let target = if known.len() < POINTEES_PER_TYPE * if is_parameter { 8 } else { 1 } {
                let target = self.items.len();
                known.push(target);
                self.add_pointee(pointer, name)?;
                self.add_pointees(target, depth + 1)?;
                target
            } else {
                known[turn % known.len()]
            };
            self.work.links.push(Link { holder, offset, target });
        }
        Ok(())
    }

    fn add_pointee(&mut self, pointer: Id, name: String) -> Result<()> {
        let (role, shape) =
            (Role::Pointee { number: self.pointees }, self.layouts.behind(pointer)?);
        self.pointees += 1;
        let entries = self.entries_selecting(&[Identity { role, names: Vec::new() }]);
        let item = self.filled(&Given { name: &name, entries }, role, &[shape], &[], true)?;
        self.push(item, None, false);
        Ok(())
    }
}
