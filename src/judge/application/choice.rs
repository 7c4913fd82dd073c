//! Which of the judges suits a hunt.

use std::sync::Arc;

use super::starter::Starter;
use super::{comparing, ending, person};
use crate::judge::interface::{Judge, Kind};
use crate::judge::watch::Watch;
use crate::workload::RunSettings;

/// They have no flags or keys of their own, as `-- APP` chooses among them.
pub static KINDS: [&Kind; 3] = [&comparing::KIND, &ending::KIND, &person::KIND];

pub fn choose(
    starter: Arc<Starter>,
    run: &RunSettings,
    is_manual: bool,
    has_pipeline: bool,
) -> (&'static Kind, Arc<dyn Judge>) {
    if is_manual {
        (&person::KIND, person::judge(starter, run))
    } else if has_pipeline && starter.watch != Watch::Status {
        (&comparing::KIND, comparing::judge(starter, run))
    } else {
        (&ending::KIND, ending::judge(starter, run))
    }
}
