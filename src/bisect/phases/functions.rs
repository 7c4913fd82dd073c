//! Which functions the bug needs.

use super::stubs::Stubs;
use crate::bisect::findings::{Findings, Method, Needed, Tidying};
use crate::bisect::guide;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::progress::Phase;
use crate::bisect::verdicts::Certainty;
use crate::ir::{Id, IdSet};
use crate::judge::Result;
use crate::passes::name_list;
use crate::search::Reduction;
use crate::session::{Graft, Step};

pub fn find(prober: &Prober, mut findings: Findings) -> Result<Findings> {
    if findings.is_unconditional {
        let evidence =
            "The pass fails in the same way on an empty shader, so no function is at fault.";
        findings.commentary.evidence.push(evidence.to_owned());
        return Ok(findings);
    }
    let progress = prober.context.progress;
    progress.enter(Phase::Functions, 12);
    let mut search = FunctionSearch { prober, findings };
    search.run()?;
    let functions = &search.findings.needed.functions;
    progress.update(|it| it.functions = Some(functions.clone()));
    if !functions.is_empty() {
        progress.announce(&format!("functions needed: {}", name_list(prober.module(), functions)));
    }
    Ok(search.findings)
}

struct FunctionSearch<'a> {
    prober: &'a Prober<'a>,
    findings: Findings,
}

impl FunctionSearch<'_> {
    fn keeping(&self, stubs: &Stubs, kept: &[Id]) -> Probe {
        Probe::new(&stubs.keeping(kept), &self.findings.passes)
    }

    fn is_bad(&self, probe: &Probe) -> Result<bool> {
        self.prober.is_bad(probe, &self.findings.bug)
    }

    /// For a verdict that decides which way the search goes.
    fn is_surely_bad(&self, probe: &Probe) -> Result<bool> {
        let is_bad = self.is_bad(probe)?;
        if is_bad {
            let bug = &self.findings.bug;
            self.prober.confirm(probe, bug, bug.certainty_of_evidence())?;
        }
        Ok(is_bad)
    }

    fn run(&mut self) -> Result<()> {
        let module = self.prober.module();
        let mut stubs = Stubs::new(module, Tidying::DeadFunctions);
        // A tool can trip over a function that nothing calls.
        if !self.is_bad(&self.keeping(&stubs, &stubs.order))? {
            stubs = Stubs::new(module, Tidying::Nothing);
        }
        let all_stubbed = self.keeping(&stubs, &[]);
        if !self.is_surely_bad(&all_stubbed)? {
            return self.by_stubbing(&stubs);
        }
        let has_pipeline = !self.findings.passes.is_empty();
        if has_pipeline
            && self.findings.bug.judge.is_some()
            && self.is_surely_bad(&all_stubbed.under(&[]))?
        {
            return self.by_keeping_behaviour(&stubs);
        }
        let lean = Stubs::new(module, Tidying::Globals);
        if !self.is_surely_bad(&self.keeping(&lean, &[]))? {
            if self.is_bad(&self.keeping(&lean, &lean.order))? {
                self.findings.commentary.evidence.push(
                    "The fault is in a declaration at module scope; the functions named are those \
                     that use it."
                        .to_owned(),
                );
                return self.by_stubbing(&lean);
            }
        } else if !has_pipeline {
            self.give_up(
                "the judge objects even with every function stubbed. If the test expects a fixed \
                 output, make it compare with a trusted run of the same candidate, since a stub \
                 changes the right output",
            );
            return Ok(());
        }
        self.findings.commentary.evidence.push(
            "The bug stays with every function stubbed, so the fault is at module scope, in no \
             function's code."
                .to_owned(),
        );
        self.findings.needed.method = Method::Stubbing(stubs.tidying);
        self.findings.reproducer = all_stubbed;
        Ok(())
    }

    /// Gives the bad probe with the fewest functions, if the search got that far.
    fn reduce(
        &mut self,
        (stubs, search, method): (&Stubs, Reduction, Method),
        probe: impl Fn(&[Id]) -> Probe + Sync,
    ) -> Result<Option<Probe>> {
        let (prober, bug) = (self.prober, &self.findings.bug);
        let show = |items: &[usize]| {
            prober.context.progress.update(|it| it.functions = Some(stubs.ids(items)))
        };
        let found =
            guide::reduce(prober, &self.findings, (Phase::Functions, search), show, |items| {
                probe(&stubs.ids(items))
            })?;
        if !found.is_minimal || found.items.is_empty() {
            return Ok(None);
        }
        let (functions, unsure) = (stubs.ids(&found.items), stubs.ids(&found.unsure));
        let smallest = probe(&functions);
        // Only stubbing leads on to the reproducer, which is confirmed in its turn.
        let is_stubbing = matches!(method, Method::Stubbing(_));
        prober.confirm(
            &smallest,
            bug,
            if is_stubbing { Certainty::Confirmed } else { bug.certainty_of_evidence() },
        )?;
        self.findings.needed = Needed { method, functions, unsure };
        Ok(Some(smallest))
    }

    fn by_stubbing(&mut self, stubs: &Stubs) -> Result<()> {
        let (passes, method) = (self.findings.passes.clone(), Method::Stubbing(stubs.tidying));
        let mut search = stubs.reduction();
        let suspected = self.findings.suspected_function();
        if let Some(item) = stubs.order.iter().position(|&id| Some(id) == suspected) {
            let path: Vec<usize> =
                std::iter::successors(Some(item), |&item| *search.dominators.get(item)?).collect();
            if self.findings.is_instruction_decided {
                // With the culprit known, stubs only make the reproducer smaller, and few probes are due.
                search.fixed = path;
                search.most_rounds = 1;
            } else if self.suffices(stubs, &path)? {
                // A fault may be in several functions. The search should find the one with the guess.
                search.fixed = path;
            }
        }
        match self
            .reduce((stubs, search, method), |kept| Probe::new(&stubs.keeping(kept), &passes))?
        {
            Some(smallest) => self.findings.reproducer = smallest,
            None => self.give_up(
                "the bug went away, or could not be judged, with almost any function stubbed",
            ),
        }
        Ok(())
    }

    /// Whether the bug shows with only a function and its callers, and not with the callers alone.
    fn suffices(&self, stubs: &Stubs, path: &[usize]) -> Result<bool> {
        Ok(self.is_bad(&self.keeping(stubs, &stubs.ids(path)))?
            && !self.is_bad(&self.keeping(stubs, &stubs.ids(&path[1..])))?)
    }

    /// A test against a fixed expectation can judge only candidates that compute the same.
    fn by_keeping_behaviour(&mut self, stubs: &Stubs) -> Result<()> {
        self.findings.commentary.notes.push(
            "the test fails on any stubbed shader, even before the pipeline, so only probes that \
             keep the behaviour were used; with --compare, repro.spv would be smaller"
                .to_owned(),
        );
        if self.findings.guilty_function().is_some() {
            return Ok(());
        }
        let passes = self.findings.passes.clone();
        let out_of_line_except = |free: &[Id]| {
            let free: IdSet = free.iter().copied().collect();
            let others =
                Vec::from_iter(stubs.order.iter().copied().filter(|id| !free.contains(id)));
            let step = (!others.is_empty()).then(|| Step::DontInline(stubs.selectors(&others)));
            Probe::new(step.as_slice(), &passes)
        };
        let apart = out_of_line_except(&[]);
        let donor = if self.is_bad(&apart)? { self.prober.donor_file(&apart)? } else { None };
        let graft = |functions: &[Id]| {
            let step = donor
                .clone()
                .map(|from| Step::Graft(Graft { from, functions: stubs.selectors(functions) }));
            apart.under(if functions.is_empty() { &[] } else { step.as_slice() })
        };
        let found = if donor.is_some() && self.is_bad(&graft(&stubs.order))? {
            self.reduce((stubs, stubs.flat_reduction(), Method::Grafting), graft)?
        } else {
            self.reduce((stubs, stubs.reduction(), Method::Inlining), out_of_line_except)?
        };
        if found.is_none() {
            self.give_up("keeping functions out of line does not change the bug");
        }
        Ok(())
    }

    fn give_up(&mut self, reason: &'static str) {
        if self.findings.guilty_function().is_none() {
            self.findings.stubbing_obstacle = Some(reason);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::fake::{self, FakeJudge, has_code, is_marked};
    use super::*;

    fn needed(judge: FakeJudge) -> (Method, Vec<String>, usize) {
        fake::after(judge, &[find], |prober, mut findings| {
            findings.explain_stubbing_obstacle(false);
            let Findings { needed, commentary, .. } = findings;
            (needed.method, fake::names(prober, &needed.functions), commentary.doubts.len())
        })
    }

    #[test]
    fn a_function_is_needed_with_a_path_of_callers() {
        let (method, names, doubts) = needed(FakeJudge::bad_if(|_, it| has_code(it, "hash")));
        assert_eq!((method, doubts), (Method::Stubbing(Tidying::DeadFunctions), 0));
        assert_eq!(names, fake::PATH_TO_HASH);
    }

    #[test]
    fn a_judge_that_objects_to_everything_names_no_function() {
        assert_eq!(needed(FakeJudge::bad_if(|_, _| true)), (Method::None, Vec::new(), 1));
    }

    #[test]
    fn a_fixed_expectation_is_met_only_by_probes_that_keep_the_behaviour() {
        let judge = FakeJudge::bad_if(|reference, it| {
            !has_code(it, "main") || is_marked(it) && !fake::is_out_of_line(reference, "hash")
        });
        let (method, names, _) = needed(judge);
        assert_eq!((method, names.last().unwrap().as_str()), (Method::Inlining, "hash"));
    }
}
