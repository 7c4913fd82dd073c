//! The code that a report shows: what the bad pass does to the culprit.

use crate::bisect::findings::Findings;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::diff::{Diff, TextOptions};
use crate::ir::{CallGraph, IdSet, Module, Printer};
use crate::judge::Result;
use crate::session::{FunctionTable, Step};

pub struct Excerpt {
    pub title: String,
    pub is_diff: bool,
    pub text: String,
}

pub fn of(prober: &Prober, findings: &Findings) -> Result<Option<Excerpt>> {
    let (reproducer, culprits) = (&findings.reproducer, findings.culprit_ids());
    let output = |probe: &Probe| prober.output(probe).map(Result::ok);
    let Some(module) = output(&reproducer.under(&[]))? else { return Ok(None) };
    let ids: IdSet = culprits.iter().copied().collect();
    let names =
        Vec::from_iter(culprits.iter().map(|&id| module.globals.function_name(id))).join(", ");
    let Some((bad_pass, earlier)) = reproducer.pipeline.split_last() else {
        return Ok(listing(&module, &ids, format!("The code of {names}")));
    };
    let Some(mut before) = output(&reproducer.under(earlier))? else { return Ok(None) };
    let is_called =
        |module: &Module| CallGraph::of(module).live().iter().any(|id| ids.contains(id));
    let (mut probe, mut remark) = (reproducer.clone(), "");
    if !is_called(&before)
        && !ids.is_empty()
        && findings.culprits.iter().all(|it| it.survives_out_of_line == Some(true))
    {
        let table = FunctionTable::of(&module);
        let apart = reproducer
            .then([Step::DontInline(culprits.iter().map(|&id| table.selector_for(id)).collect())]);
        if let Some(unmixed) = output(&apart.under(earlier))?
            && prober.is_bad(&apart, &findings.bug).unwrap_or(false)
        {
            (probe, before, remark) = (apart, unmixed, ", kept out of line");
        }
    }
    let (shown, subject) = if is_called(&before) {
        (ids.clone(), format!("{names}{remark}"))
    } else if ids.is_empty() {
        (IdSet::default(), "the module".to_owned())
    } else {
        (CallGraph::of(&before).live(), format!("the code that {names} is inlined into"))
    };
    let pass = bad_pass.pass_name();
    let Some(after) = output(&probe)? else {
        return Ok(listing(&before, &shown, format!("What {pass} is given: {subject}")));
    };
    let whole = Diff::between(&before, &after);
    let narrow = whole.of_functions(|_, id| shown.contains(&id));
    let text = if narrow.is_empty() { &whole } else { &narrow }
        .to_text(TextOptions { source: true, ..TextOptions::default() });
    let title = if prober.prepared.is_two_builds() {
        format!("From the good build to the bad one, in {subject}")
    } else {
        format!("What {pass} does to {subject}")
    };
    Ok(Some(Excerpt { title, is_diff: true, text }))
}

fn listing(module: &Module, functions: &IdSet, title: String) -> Option<Excerpt> {
    let printer = Printer::new(module);
    let code =
        module.functions.iter().filter(|it| functions.contains(&it.id())).flat_map(|it| it.code());
    let text: String = code.map(|instruction| printer.line(instruction).text + "\n").collect();
    (!text.is_empty()).then_some(Excerpt { title, is_diff: false, text })
}
