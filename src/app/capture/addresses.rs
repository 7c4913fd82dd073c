//! The buffers that device addresses lead to.

use std::collections::BTreeMap;

use super::draft::{CaptureDraft, padded};
use crate::workload::Role;

/// A run gives each address a buffer of its own. Its bytes go from the address to the end of the
/// application's buffer, and may hold more addresses, so the run is planned again after each.
pub fn add_pointees(draft: &mut CaptureDraft) -> Result<(), String> {
    let mut known = BTreeMap::<usize, u64>::new();
    loop {
        let inputs = draft.inputs()?;
        let (work, items) = (inputs.work(), &inputs.items);
        if work.forges_addresses {
            draft.omit(
                "the buffers behind device addresses",
                "the shader computes addresses from integers",
            );
            return Ok(());
        }
        let is_real = |holder: usize| {
            !matches!(items[holder].role, Role::Pointee { .. })
                || known.get(&holder).is_some_and(|&it| it != 0)
        };
        let mut links = work.links.iter().filter(|link| is_real(link.holder)).map(|link| {
            let bytes = items[link.holder].bytes.get(link.offset..).and_then(|it| it.first_chunk());
            (link.target, bytes.map_or(0, |&bytes| u64::from_le_bytes(bytes)))
        });
        let unsettled = links.clone().filter(|(target, _)| !known.contains_key(target));
        let Some((target, address)) =
            unsettled.min_by_key(|&(target, address)| (target, address == 0))
        else {
            // A target that was left out has been named already.
            let is_taken =
                |target, address| known.get(&target).is_some_and(|it| ![0, address].contains(it));
            if links.any(|(target, address)| address != 0 && is_taken(target, address)) {
                draft.omit(
                    "the buffers behind device addresses",
                    "there are more than a run can hold",
                );
            }
            return Ok(());
        };
        let (item, copies) = (&items[target], &draft.capture.buffers);
        let found = copies.iter().filter(|copy| copy.address != 0).filter_map(|copy| {
            let start = usize::try_from(address.checked_sub(copy.address)?).ok()?;
            Some([
                copy.before.get(start..).filter(|it| !it.is_empty())?,
                copy.after.get(start..).unwrap_or_default(),
            ])
        });
        let added = match found.max_by_key(|[before, after]| (before.len(), after.len())) {
            Some([before, after]) => {
                let before = padded(before, item.shape.bits);
                draft.add(item.role, CaptureDraft::entry(item.role), [&before, after])
            }
            None => Err("its address is in no buffer that could be copied".to_owned()),
        };
        known.insert(target, if added.is_ok() { address } else { 0 });
        if let (Err(reason), 1..) = (added, address) {
            draft.omit(&item.name, reason);
        }
    }
}
