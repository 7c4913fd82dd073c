//! The probes that are made of one needed function.

use super::{Examination, Standing};
use crate::ir::spirv::FunctionControl;
use crate::ir::{Id, IdSet, Module};
use crate::isolate::Result;
use crate::isolate::functions::Method;
use crate::isolate::processor::Trial;
use crate::isolate::report::Confidence;
use crate::isolate::variants::PROBE_STUB;
use crate::judge::Symptom;
use crate::passes::{Stub, StubValue, define_imports, dont_inline, hide_result, name_list};
use crate::search::{Reduction, Verdict};
use crate::session::{Selector, Step};

/// No one value suits every bug: some need a large operand, and some a small or a negative one.
const FEED_VALUES: [i32; 3] = [40_503, 3, -123_456_789];

impl Examination<'_, '_> {
    /// A declaration without a body cannot be stubbed, but it can be given one.
    pub(super) fn guilty_imports(&mut self) -> Result<Vec<Id>> {
        let module = &self.narrowed.module;
        let imports: Vec<Id> =
            module.functions.iter().filter(|it| !it.has_body()).map(|it| it.id()).collect();
        if imports.is_empty() || !self.hunt.bug.in_pipeline {
            return Ok(Vec::new());
        }
        let leaving = |items: &Vec<usize>| {
            let defined = (0..imports.len())
                .filter(|item| !items.contains(item))
                .map(|item| imports[item])
                .collect();
            // Out of line and not zero, so that the stand-in is as opaque to an optimiser as the
            // import.
            let stubbed = define_imports(
                module,
                &defined,
                Stub { value: StubValue::whole(FEED_VALUES[0]), ..PROBE_STUB },
            )?;
            self.judge(&dont_inline(&stubbed, &defined)?.module)
        };
        if leaving(&Vec::new())? != Verdict::Good {
            return Ok(Vec::new());
        }
        let needed =
            self.hunt.prober.court.search(Reduction::of(imports.len(), 3), |_| {}, leaving)?;
        let guilty: Vec<Id> = needed.items.into_iter().map(|item| imports[item]).collect();
        self.record(format!(
            "Giving a body to the import {}, and changing nothing else, cures the bug.",
            name_list(module, &guilty)
        ));
        self.hunt.report.confidence = Some(Confidence::Isolated);
        self.hunt.report.needed.extend(guilty.iter().map(|&id| module.globals.function_name(id)));
        Ok(guilty)
    }

    pub(super) fn examine(&mut self, id: Id, is_leaf: bool, is_root: bool) -> Result<Standing> {
        let has_pipeline = !self.hunt.passes.is_empty();
        let can_stub = is_leaf && !is_root && self.narrowed.method == Method::Stubbing;
        if has_pipeline && !self.hunt.bug.in_pipeline {
            let standing = self.examine_optimized(id, is_root)?;
            let is_open = !standing.holds_fault() && standing != Standing::Feeder;
            return Ok(if is_open && can_stub && self.is_replaceable(id)? {
                Standing::Feeder
            } else {
                standing
            });
        }
        if can_stub && self.is_replaceable(id)? {
            return Ok(Standing::Feeder);
        }
        if has_pipeline { self.examine_optimized(id, is_root) } else { Ok(Standing::Unexamined) }
    }

    /// Whether the bug needs only some value from a function, and none of its code.
    fn is_replaceable(&mut self, id: Id) -> Result<bool> {
        let (variants, module) = (&self.narrowed.variants, &self.narrowed.module);
        let stub = |value| Step::Nop {
            functions: vec![Selector::new(format!("%{id}"))],
            stub: Stub { value: StubValue::whole(value), ..PROBE_STUB },
        };
        // To a tool that fails at compile time, a value is either constant or it is not.
        let stand_ins = match self.hunt.bug.in_pipeline {
            true => vec![(0, true), (FEED_VALUES[0], false)],
            false => FEED_VALUES.map(|value| (value, false)).to_vec(),
        };
        for (value, is_opaque) in stand_ins {
            let mut replaced =
                variants.apply(&[vec![stub(value)], variants.tidying_steps()].concat(), module)?;
            if is_opaque {
                replaced = dont_inline(&replaced, &IdSet::from_iter([id]))?.module;
            }
            if self.judge(&replaced)? == Verdict::Bad {
                let stand_in = if is_opaque {
                    "is kept out of line".to_owned()
                } else {
                    format!("returns {value}")
                };
                self.record(format!(
                    "{} only feeds the culprit: the bug stays when it is a stub that {stand_in}.",
                    self.name(id)
                ));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Judges the module with only one function optimised. A crash leaves nothing to graft from.
    fn judge_graft(&self, module: &Module, id: Id) -> Result<Verdict> {
        let bug = &self.hunt.bug;
        if bug.in_pipeline && bug.symptom != Symptom::InvalidOutput {
            return Ok(Verdict::Skip);
        }
        self.hunt.judge(Trial { graft: Some(&[id]), ..Trial::new(module, self.hunt.passes) })
    }

    fn examine_optimized(&mut self, id: Id, is_root: bool) -> Result<Standing> {
        let (module, name) = (&self.narrowed.module, self.name(id));
        let is_apart = is_root
            || module
                .function(id)
                .is_some_and(|it| it.control().contains(FunctionControl::DONT_INLINE));
        let apart = if is_apart {
            module.clone()
        } else {
            dont_inline(module, &IdSet::from_iter([id]))?.module
        };
        let out_of_line = self.judge(&apart)?;

        let (standing, evidence) = match out_of_line {
            Verdict::Skip => return Ok(Standing::Unexamined),
            Verdict::Bad => match self.judge_graft(&apart, id)? {
                Verdict::Bad => (
                    Standing::Isolated,
                    format!(
                        "With only {name} taken from the optimised module, and all else \
                         unoptimised, the bug shows."
                    ),
                ),
                Verdict::Good if !self.hunt.bug.in_pipeline => (
                    Standing::Feeder,
                    format!(
                        "{name} is optimised correctly: its optimised code, in the unoptimised \
                         module, gives the right result."
                    ),
                ),
                _ if self.hunt.bug.in_pipeline => (
                    Standing::SelfContained,
                    format!(
                        "The bug stays when {name} is kept out of line, and goes when it is \
                         stubbed."
                    ),
                ),
                _ => return Ok(Standing::Unexamined),
            },
            Verdict::Good => {
                match hide_result(module, id)?.map(|hidden| self.judge(&hidden)).transpose()? {
                    Some(Verdict::Bad) => (
                        Standing::ContainedOnceInlined,
                        format!(
                            "The bug needs {name} inlined, but stays when its result is hidden \
                             from the optimiser, so it arises before {name} returns."
                        ),
                    ),
                    Some(Verdict::Good) => (
                        Standing::Entangled,
                        format!("The bug needs the optimiser to see the result of {name}."),
                    ),
                    _ => (
                        Standing::NeedsInlining,
                        format!("The bug goes when {name} is kept out of line."),
                    ),
                }
            }
        };
        self.record(evidence);
        Ok(standing)
    }
}
