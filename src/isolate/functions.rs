//! Which functions the bug needs.

use super::hunt::Hunt;
use super::processor::Trial;
use super::variants::{Tidying, Variants};
use super::{Phase, Result};
use crate::ir::{Id, IdSet, Module};
use crate::passes::{dont_inline, name_list};
use crate::search::{Question, Reduction, Verdict};

/// How the functions were narrowed down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Stubbing,
    /// The judge objects to any stub, so functions were only kept from being inlined.
    Inlining,
    /// The judge objects to any stub, so functions were optimised one by one.
    Grafting,
    /// Nothing could be left out.
    Failed,
}

pub struct Narrowed {
    pub variants: Variants,
    pub method: Method,
    /// Callers first.
    pub needed: Vec<Id>,
    /// Those without which the candidate could not be judged.
    pub unsure: Vec<Id>,
    /// The variant that keeps the needed functions, which is bad.
    pub module: Module,
}

impl Hunt<'_> {
    fn variants(&self, tidying: Tidying) -> Variants {
        Variants::new(self.module, tidying, self.prober.court.tools)
    }

    pub fn find_functions(&mut self) -> Result<Narrowed> {
        self.enter(Phase::Functions, 12);
        let mut variants = self.variants(Tidying::DeadFunctions);
        // A tool can trip over a function that nothing calls.
        if self.judge_module(&variants.keeping(&variants.order)?)? != Verdict::Bad {
            variants = self.variants(Tidying::Nothing);
        }
        let all_stubbed = variants.keeping(&[])?;
        let narrowed = if self.judge_module(&all_stubbed)? == Verdict::Bad {
            self.without_help_from_stubs(variants, &all_stubbed)?
        } else {
            self.by_stubbing(variants)?
        };
        self.prober.court.show(|progress| progress.functions = Some(narrowed.needed.clone()));
        self.report.needed =
            narrowed.needed.iter().map(|&id| self.module.globals.function_name(id)).collect();
        if !narrowed.needed.is_empty() {
            self.announce(&format!(
                "functions needed: {}",
                name_list(self.module, &narrowed.needed)
            ));
        }
        Ok(narrowed)
    }

    /// The functions, and those of them that are unsure.
    fn reduce_functions(
        &self,
        variants: &Variants,
        search: Reduction,
        judge: impl Fn(&[Id]) -> Result<Verdict> + Sync,
    ) -> Result<Option<[Vec<Id>; 2]>> {
        let show = |question: &Question<Vec<usize>>| {
            self.prober
                .court
                .show(|progress| progress.functions = Some(variants.ids(&question.suspects)));
            self.enter(Phase::Functions, question.remaining);
        };
        let needed = self.prober.court.search(search, show, |items| judge(&variants.ids(items)))?;
        Ok(needed.is_minimal.then(|| [variants.ids(&needed.items), variants.ids(&needed.unsure)]))
    }

    fn by_stubbing(&mut self, variants: Variants) -> Result<Narrowed> {
        match self.reduce_functions(&variants, variants.reduction(), |kept| {
            self.judge_module(&variants.keeping(kept)?)
        })? {
            Some([needed, unsure]) => Ok(Narrowed {
                module: variants.keeping(&needed)?,
                variants,
                method: Method::Stubbing,
                needed,
                unsure,
            }),
            None => Ok(self.give_up(
                variants,
                "the bug went away, or could not be judged, with almost any function stubbed",
            )),
        }
    }

    /// In a folder the shader is the answer, and stays certain when no function stands out.
    fn give_up(&mut self, variants: Variants, reason: &str) -> Narrowed {
        let text = format!("no function can be named: {reason}");
        if self.prober.surroundings.is_some() {
            self.report.notes.push(text)
        } else {
            self.report.doubt(text)
        }
        Narrowed {
            variants,
            method: Method::Failed,
            needed: Vec::new(),
            unsure: Vec::new(),
            module: self.module.clone(),
        }
    }

    /// The candidate is bad even with every function stubbed.
    fn without_help_from_stubs(
        &mut self,
        variants: Variants,
        all_stubbed: &Module,
    ) -> Result<Narrowed> {
        if !self.passes.is_empty() && !self.bug.in_pipeline && self.is_bad(all_stubbed, &[])? {
            return self.by_keeping_behaviour(variants);
        }
        let lean = self.variants(Tidying::Globals);
        if self.judge_module(&lean.keeping(&[])?)? != Verdict::Bad {
            if self.judge_module(&lean.keeping(&lean.order)?)? == Verdict::Bad {
                self.report.evidence.push(
                    "The fault is in a declaration at module scope; the functions named are those \
                     that use it."
                        .to_owned(),
                );
                return self.by_stubbing(lean);
            }
        } else if self.passes.is_empty() {
            let advice = "If the test expects a fixed output, make it compare with a trusted run \
                          of the same candidate, since a stub changes the right output";
            return Ok(self.give_up(
                variants,
                &format!("the judge objects even with every function stubbed. {advice}"),
            ));
        }
        self.report.evidence.push(
            "The bug stays with every function stubbed, so the fault is at module scope, in no \
             function's code."
                .to_owned(),
        );
        Ok(Narrowed {
            variants,
            method: Method::Stubbing,
            needed: Vec::new(),
            unsure: Vec::new(),
            module: all_stubbed.clone(),
        })
    }

    /// A test against a fixed expectation can judge only candidates that compute the same.
    fn by_keeping_behaviour(&mut self, variants: Variants) -> Result<Narrowed> {
        self.report.notes.push(
            "the test fails on any stubbed shader, even before the pipeline, so only probes that \
             keep the behaviour were used, and repro.spv is not reduced; with --compare it would \
             be"
            .to_owned(),
        );
        let out_of_line_except = |free: &[Id]| -> Result<Module> {
            let free: IdSet = free.iter().copied().collect();
            Ok(dont_inline(
                self.module,
                &variants.order.iter().copied().filter(|id| !free.contains(id)).collect(),
            )?
            .module)
        };
        let apart = out_of_line_except(&[])?;
        let graft = |functions: &[Id]| {
            self.judge(Trial { graft: Some(functions), ..Trial::new(&apart, self.passes) })
        };
        let (method, found) = if self.judge_module(&apart)? == Verdict::Bad
            && graft(&variants.order)? == Verdict::Bad
        {
            (
                Method::Grafting,
                self.reduce_functions(
                    &variants,
                    Reduction {
                        dominators: Vec::new(),
                        callers: Vec::new(),
                        ..variants.reduction()
                    },
                    graft,
                )?,
            )
        } else {
            (
                Method::Inlining,
                self.reduce_functions(&variants, variants.reduction(), |free| {
                    self.judge_module(&out_of_line_except(free)?)
                })?,
            )
        };
        Ok(match found.filter(|[needed, _]| !needed.is_empty()) {
            Some([needed, unsure]) => {
                Narrowed { variants, method, needed, unsure, module: self.module.clone() }
            }
            None => self.give_up(variants, "keeping functions out of line does not change the bug"),
        })
    }
}
