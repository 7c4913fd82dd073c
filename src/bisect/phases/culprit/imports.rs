//! A declaration without a body cannot be stubbed, but it can be given one.

use super::examination::FEED_VALUES;
use crate::bisect::findings::Findings;
use crate::bisect::phases::stubs::PROBE_STUB;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::ir::Id;
use crate::judge::Result;
use crate::passes::Stub;
use crate::search::{Reduction, Verdict};
use crate::session::{FunctionTable, Step, Stubs};

/// The imports that must stay imports for the pipeline to fail.
pub fn guilty_imports(
    prober: &Prober,
    findings: &Findings,
    table: &FunctionTable,
) -> Result<Vec<Id>> {
    let imports: Vec<Id> =
        table.functions().iter().filter(|it| !it.has_body).map(|it| it.id).collect();
    if imports.is_empty() || findings.bug.judge.is_some() {
        return Ok(Vec::new());
    }
    let leaving = |items: &[usize]| {
        let defined = (0..imports.len()).filter(|item| !items.contains(item));
        let functions: Vec<_> = defined.map(|item| table.selector_for(imports[item])).collect();
        // Out of line and not zero, so that the stand-in is as opaque to an optimiser as the import.
        let stub = Stub { value: FEED_VALUES[0], ..PROBE_STUB };
        let steps = [
            Step::DefineImports(Stubs { functions: functions.clone(), stub }),
            Step::DontInline(functions),
        ];
        if items.len() < imports.len() {
            findings.reproducer.then(steps)
        } else {
            findings.reproducer.clone()
        }
    };
    let judge = |items: &Vec<usize>| prober.verdict(&leaving(items), &findings.bug);
    if judge(&Vec::new())? != Verdict::Good {
        return Ok(Vec::new());
    }
    prober.confirm(&leaving(&[]), &findings.bug, Certainty::Final)?;
    let needed = prober.search(Phase::Culprit, Reduction::of(imports.len(), 3), |_| {}, judge)?;
    prober.confirm(&leaving(&needed.items), &findings.bug, findings.bug.certainty_of_evidence())?;
    Ok(needed.items.into_iter().map(|item| imports[item]).collect())
}
