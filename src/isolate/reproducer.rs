//! The small input that still shows the bug, and what the bad pass does to it.

use super::culprit::Culprit;
use super::functions::{Method, Narrowed};
use super::hunt::{Hunt, THRIFT};
use super::processor::Trial;
use super::{Phase, Result};
use crate::diff::{Diff, TextOptions};
use crate::ir::{CallGraph, Id, IdSet, Module, Printer};
use crate::judge::{Observation, Processed};
use crate::passes::dont_inline;
use crate::search::{Reduction, Verdict};
use crate::session::Step;

pub struct Reproducer {
    pub module: Module,
    /// From the prepared module to this one.
    pub steps: Vec<Step>,
    /// The passes under which it was seen to be bad.
    pub passes: Vec<Step>,
    pub excerpt: Option<Excerpt>,
}

/// Code for the report.
pub struct Excerpt {
    pub title: String,
    pub is_diff: bool,
    pub text: String,
}

impl Hunt<'_> {
    pub fn make_reproducer(
        &mut self,
        narrowed: &Narrowed,
        culprits: &[Culprit],
        passes: Vec<Step>,
    ) -> Result<Reproducer> {
        self.enter(Phase::Reproducer, 4);
        let variants = &narrowed.variants;
        let mut steps = if narrowed.method == Method::Stubbing {
            variants.steps(&narrowed.needed)
        } else {
            Vec::new()
        };
        let mut module = narrowed.module.clone();
        let mut whole_fails = self.fails_whole_pipeline(&module)?;
        if !whole_fails
            && narrowed.method == Method::Stubbing
            && self.prober.court.probes() < THRIFT
            && let Some(kept) = self.widen(narrowed, &passes)?
        {
            (steps, module, whole_fails) = (variants.steps(&kept), variants.keeping(&kept)?, true);
        }
        for tidying in self.further_tidying(narrowed) {
            let smaller = variants.apply(&tidying, &module)?;
            if smaller.has_same_instructions(&module) {
                continue;
            }
            if self.is_bad(&smaller, &passes)?
                && (!whole_fails || self.fails_whole_pipeline(&smaller)?)
            {
                steps.extend(tidying);
                module = smaller;
                break;
            }
        }
        if !whole_fails {
            self.report.notes.push(
                "repro.spv shows the bug under the minimal passes, but later passes of the whole \
                 pipeline hide it"
                    .to_owned(),
            );
        }
        if let Observation::Bad(failure) =
            self.prober.observe_for(Trial::new(&module, &passes), &self.bug)?
        {
            self.report.detail = Some(failure.detail);
        }
        let excerpt = self.excerpt(&module, &passes, culprits)?;
        Ok(Reproducer { module, steps, passes, excerpt })
    }

    /// Later passes may turn the same fault into another message, so only the symptom counts.
    fn fails_whole_pipeline(&self, module: &Module) -> Result<bool> {
        let observation = self.prober.observe_for(Trial::new(module, self.pipeline), &self.bug)?;
        Ok(observation.shows(self.bug.symptom))
    }

    /// Stubs give constants, with which later passes can fold the faulty code away.
    fn widen(&self, narrowed: &Narrowed, passes: &[Step]) -> Result<Option<Vec<Id>>> {
        let variants = &narrowed.variants;
        let fixed = (0..variants.order.len())
            .filter(|&item| narrowed.needed.contains(&variants.order[item]))
            .collect();
        let search = Reduction { fixed, most_rounds: 2, ..variants.reduction() };
        let judge = |items: &Vec<usize>| {
            Ok(if self.fails_whole_pipeline(&variants.keeping(&variants.ids(items))?)? {
                Verdict::Bad
            } else {
                Verdict::Good
            })
        };
        let wider = self.prober.court.search(
            search,
            |question| self.enter(Phase::Reproducer, question.remaining),
            judge,
        )?;
        let kept = variants.ids(&wider.items);
        Ok((wider.is_minimal && self.is_bad(&variants.keeping(&kept)?, passes)?).then_some(kept))
    }

    /// What else may go, most first. A library's stubbed exports would otherwise all stay.
    fn further_tidying(&self, narrowed: &Narrowed) -> Vec<Vec<Step>> {
        if narrowed.method != Method::Stubbing || self.module.functions.len() < 2 {
            return Vec::new();
        }
        let table = &narrowed.variants.table;
        let (needed, others): (Vec<_>, Vec<_>) = table
            .functions()
            .iter()
            .filter(|it| it.linkage.is_exported())
            .partition(|it| narrowed.needed.contains(&it.id));
        let keep = needed.iter().map(|it| table.selector_for(it.id)).collect();
        let internalize = (!others.is_empty())
            .then(|| vec![Step::FinalizeLinkage { keep }, Step::RemoveUnusedGlobals]);
        internalize.into_iter().chain([vec![Step::RemoveUnusedGlobals]]).collect()
    }

    /// The probes on which the answer rests are judged once more.
    pub fn check_judge_agrees(
        &mut self,
        narrowed: &Narrowed,
        culprits: &[Culprit],
        reproducer: &Reproducer,
    ) -> Result<()> {
        let (module, pipeline) = (self.module, self.pipeline);
        self.recheck(Trial::new(&reproducer.module, &reproducer.passes), "the reproducer")?;
        if let Some(pass) =
            self.report.first_bad_pass.clone().filter(|pass| pass.range.is_none() && pass.index > 1)
        {
            self.recheck(
                Trial::new(module, &pipeline[..pass.index - 1]),
                &format!("the pipeline before pass {}", pass.index),
            )?;
        }
        if let Some(culprit) = culprits.first().filter(|it| {
            narrowed.method == Method::Stubbing
                && narrowed.needed.len() > 1
                && narrowed.needed.contains(&it.id)
        }) {
            let others: Vec<Id> =
                narrowed.needed.iter().copied().filter(|&id| id != culprit.id).collect();
            let passes = self.passes;
            self.recheck(
                Trial::new(&narrowed.variants.keeping(&others)?, passes),
                "the module without the culprit",
            )?;
        }
        Ok(())
    }

    fn excerpt(
        &self,
        module: &Module,
        passes: &[Step],
        culprits: &[Culprit],
    ) -> Result<Option<Excerpt>> {
        let ids: IdSet = culprits.iter().map(|it| it.id).collect();
        let names = culprits
            .iter()
            .map(|it| module.globals.function_name(it.id))
            .collect::<Vec<_>>()
            .join(", ");
        let Some((bad_pass, earlier)) = passes.split_last() else {
            return Ok(listing(module, &ids, format!("The code of {names}")));
        };
        let output = |module: &Module, passes: &[Step]| -> Result<Option<Module>> {
            Ok(
                if let Processed::Module(output) =
                    self.prober.processor.output(Trial::new(module, passes))?
                {
                    Some(output)
                } else {
                    None
                },
            )
        };
        let Some(mut before) = output(module, earlier)? else { return Ok(None) };
        let is_called =
            |module: &Module| CallGraph::of(module).live().iter().any(|id| ids.contains(id));
        let (mut source, mut remark) = (module.clone(), "");
        if !is_called(&before) && culprits.iter().all(|it| it.survives_out_of_line == Some(true)) {
            let apart = dont_inline(module, &ids)?.module;
            if let Some(unmixed) =
                output(&apart, earlier)?.filter(|_| self.is_bad(&apart, passes).unwrap_or(false))
            {
                (source, before, remark) = (apart, unmixed, ", kept out of line");
            }
        }
        let (shown, subject) = match is_called(&before) {
            true => (ids, format!("{names}{remark}")),
            false if ids.is_empty() => (IdSet::default(), "the module".to_owned()),
            false => {
                (CallGraph::of(&before).live(), format!("the code that {names} is inlined into"))
            }
        };
        let Some(after) = output(&source, passes)? else {
            return Ok(listing(
                &before,
                &shown,
                format!("What {} is given: {subject}", bad_pass.pass_name()),
            ));
        };
        let whole = Diff::between(&before, &after);
        let narrow = whole.of_functions(|_, id| shown.contains(&id));
        let text = if narrow.is_empty() { &whole } else { &narrow }
            .to_text(TextOptions { source: true, ..TextOptions::default() });
        Ok(Some(Excerpt {
            title: format!("What {} does to {subject}", bad_pass.pass_name()),
            is_diff: true,
            text,
        }))
    }
}

fn listing(module: &Module, functions: &IdSet, title: String) -> Option<Excerpt> {
    let printer = Printer::new(module);
    let code =
        module.functions.iter().filter(|it| functions.contains(&it.id())).flat_map(|it| it.code());
    let text: String = code.map(|instruction| printer.line(instruction).text + "\n").collect();
    (!text.is_empty()).then_some(Excerpt { title, is_diff: false, text })
}
