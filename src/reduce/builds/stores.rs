//! Keeps only the stores to outputs that one wrong value needs.

use std::collections::BTreeSet;

use super::outputs::OutputScalar;
use super::pair::{Pair, Proposal, both};
use crate::ir::Module;
use crate::judge::Result;
use crate::passes::code::{CodeRef, Dependence, is_output};
use crate::reduce::candidate::Candidate;
use crate::search::{Machine, Reduction, Verdict};
use crate::session::CodeEdit;

/// A search gives up after finding this many stores that must stay: one for each scalar of a
/// vector, and as many again whose values are read back.
const MOST_KEPT: usize = 8;

pub fn output_stores(module: &Module) -> Vec<CodeRef> {
    let dependence = Dependence::of(module);
    let references = CodeRef::by_site(module);
    let effects = dependence.effects().into_iter().map(|node| dependence.instructions[node]);
    let stores = effects.filter(|(_, instruction)| is_output(instruction));
    stores.filter_map(|(site, _)| references.get(&site).copied()).collect()
}

/// One build may write a vector at once where the other writes it by components. So whatever a
/// kept store of either build writes must be kept in both, which may take another search.
pub fn keep_fewest(pair: &mut Pair) -> Result<()> {
    let mut held = BTreeSet::from([pair.wrong_place]);
    for _ in 0..MOST_KEPT {
        let Some([good, bad]) = both([keeping(pair, 0, &held)?, keeping(pair, 1, &held)?]) else {
            break;
        };
        if good.1.is_subset(&held) && bad.1.is_subset(&held) {
            pair.attempt(Proposal::of([good.0, bad.0]))?;
            break;
        }
        held.extend(good.1.into_iter().chain(bad.1));
    }
    Ok(())
}

/// A build with the fewest stores that leave some places as they were, and all that those write.
fn keeping(
    pair: &Pair,
    side: usize,
    held: &BTreeSet<OutputScalar>,
) -> Result<Option<(Candidate, BTreeSet<OutputScalar>)>> {
    let build = &pair.builds()[side];
    let before = &pair.outputs[side];
    let stores = output_stores(&build.module);
    let with_only = |kept: &[usize]| -> Result<_> {
        let edit = CodeEdit::KeepOutputs(kept.iter().map(|&index| stores[index]).collect());
        let Some(edited) = build.clone().then(edit) else { return Ok(None) };
        let Some(outputs) = pair.run(side, &edited.module)? else { return Ok(None) };
        if held.iter().any(|&place| outputs.at(place) != before.at(place)) {
            return Ok(None);
        }
        Ok(Some((edited, outputs.written.into_keys().collect())))
    };
    let mut machine = Machine::new(Reduction::of(stores.len(), MOST_KEPT));
    loop {
        match machine.state() {
            Ok(needed) => return with_only(&needed.items),
            Err(question) => {
                let holds = with_only(&question.candidate)?.is_some();
                machine.record(if holds { Verdict::Bad } else { Verdict::Good });
            }
        }
    }
}
