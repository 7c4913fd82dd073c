//! Decides for each difference between two runs whether the specification allows it.

use std::collections::BTreeMap;

use super::check::{Check, Mismatch};
use super::comparison::{Comparison, Relation};
use super::doubt::{Cause, Doubt, Grounds};
use crate::interpreter::{self, Determinacy, Interpretation, Reason};
use crate::workload::{Leaf, Output, Outputs, Tolerance};

/// A shader with more doubts than this has other problems.
const LISTED_DOUBTS: usize = 8;
/// Differences in no more than one of this many values of a picture are scattered.
const SCATTERED: u64 = 1000;

pub struct OutputChecker<'a> {
    /// The reference module, under the choices of the suspect's device.
    pub allowed: &'a Interpretation,
    /// The reference module, under the choices of its own device.
    pub allowed_to_reference: &'a Interpretation,
    /// The reference module under any choices, if the two devices have other sizes of subgroup.
    pub on_any_device: Option<&'a Interpretation>,
    /// The suspect module, if it is another and the interpreter can run it.
    pub suspect: Option<&'a Interpretation>,
    pub is_one_module: bool,
    /// Both modules, with the undefined results that they share pinned to the same values.
    pub pinned: Option<&'a [Interpretation; 2]>,
    /// The user's own. A difference within it never counts.
    pub tolerance: Option<Tolerance>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AllowedDifference {
    WrongReference,
    /// Each side is right under its own device's choices.
    OtherChoices,
    BySpecification(interpreter::Cause),
}

enum Ruling {
    /// Legal, and too small to speak of.
    Negligible,
    Allowed(AllowedDifference),
    Forbidden {
        blames_device: bool,
    },
    MadeUndefined,
}

impl OutputChecker<'_> {
    pub fn compare(&self, reference: &Outputs, suspect: &Outputs) -> Check {
        let undefined = self.suspect.map(|it| self.allowed.newly_undefined(it)).unwrap_or_default();
        let (mut comparison, mut differences) =
            (Comparison::default(), BTreeMap::<_, Comparison>::new());
        let mut blames_only_device = !self.is_one_module && undefined.is_empty();
        for (before, after) in reference.outputs.iter().zip(&suspect.outputs) {
            if undefined.is_empty() && before.item.bytes == after.item.bytes {
                continue;
            }
            let interpreted = self.suspect.map(|it| it.bytes(before.resource));
            let interpreted = interpreted.as_ref().map(|bytes| bytes.as_deref());
            let invisible = self.tolerance.unwrap_or_else(|| invisible(before, after));
            before.item.walk(|leaf| {
                let (expected, found) =
                    (leaf.load(&before.item.bytes), leaf.load(&after.item.bytes));
                let ruling = if self.is_made_undefined(before, &leaf) && !undefined.is_empty() {
                    Ruling::MadeUndefined
                } else if expected == found {
                    return;
                } else {
                    let interpreted = interpreted.map(|bytes| bytes.map(|it| leaf.load(it)));
                    self.rule(before, &leaf, [expected, found], interpreted, invisible)
                };
                let scalar =
                    self.allowed.allowed(before.resource, leaf.offset, leaf.scalar).meaning();
                let leaf = Leaf { scalar, ..leaf };
                match ruling {
                    Ruling::Negligible => {}
                    Ruling::Allowed(difference) => {
                        comparison.allow(before, &leaf);
                        differences
                            .entry(difference)
                            .or_default()
                            .add(before, &leaf, expected, found);
                    }
                    Ruling::Forbidden { blames_device } => {
                        blames_only_device &= blames_device;
                        comparison.add(before, &leaf, expected, found);
                    }
                    Ruling::MadeUndefined => {
                        comparison.add_as(before, &leaf, Relation::Became, || {
                            [
                                leaf.scalar.show(expected),
                                format!("undefined ({} here)", leaf.scalar.show(found)),
                            ]
                        })
                    }
                }
            });
        }
        if !comparison.is_same() || !undefined.is_empty() {
            Check::Differs(
                Mismatch { comparison, undefined, blames_device: blames_only_device }.into(),
            )
        } else if differences.is_empty() {
            Check::Same
        } else {
            Check::Undetermined { comparison, doubts: doubts(self.allowed, differences) }
        }
    }

    fn is_made_undefined(&self, output: &Output, leaf: &Leaf<'_, '_>) -> bool {
        let of = |it: &Interpretation| {
            it.allowed(output.resource, leaf.offset, leaf.scalar).determinacy()
        };
        self.suspect.is_some_and(|suspect| of(suspect) == Determinacy::Undefined)
            && matches!(of(self.allowed), Determinacy::Exact | Determinacy::Range)
    }

    /// Whether both modules leave a value undefined, and differ on it even once the undefined
    /// behaviour that they share is resolved in one way. If the suspect defines the value, a
    /// compiler has resolved that behaviour in a way of its own, as it may.
    fn differs_when_pinned(&self, output: &Output, leaf: &Leaf<'_, '_>) -> bool {
        let (Some([reference, suspect]), Some(unpinned)) = (self.pinned, self.suspect) else {
            return false;
        };
        let allowed_by =
            |run: &Interpretation| run.allowed(output.resource, leaf.offset, leaf.scalar);
        let is_undefined = |run| allowed_by(run).determinacy() == Determinacy::Undefined;
        let (expected, found) = (allowed_by(reference), allowed_by(suspect));
        let tolerance = self.tolerance.unwrap_or(Tolerance::NONE);
        is_undefined(self.allowed)
            && is_undefined(unpinned)
            && found.determinacy() <= Determinacy::Range
            && !expected.permits(found.bits())
            && !leaf.scalar.agree(expected.bits(), found.bits(), tolerance)
    }

    /// `interpreted` is the interpreter's own value for the suspect module, within `Some` if it ran
    /// that, and `None` within if it stored nothing to this output.
    fn rule(
        &self,
        output: &Output,
        leaf: &Leaf<'_, '_>,
        [expected, found]: [u64; 2],
        interpreted: Option<Option<u64>>,
        invisible: Tolerance,
    ) -> Ruling {
        let (scalar, tolerance) = (leaf.scalar, self.tolerance);
        let allowed_by = |it: &Interpretation| it.allowed(output.resource, leaf.offset, scalar);
        let allowed = allowed_by(self.allowed);
        let meaning = if tolerance.is_some() { allowed.meaning() } else { scalar };
        if meaning.agree(expected, found, tolerance.unwrap_or(Tolerance::NONE))
            || allowed.is_unread()
        {
            return Ruling::Negligible;
        }
        let is_reference_right = allowed_by(self.allowed_to_reference).permits(expected);
        let is_small = allowed.meaning().agree(expected, found, tolerance.unwrap_or_default());
        let is_invisible = allowed.cause().is_some_and(|it| {
            matches!(Cause::of(it.reason()), Cause::Rounding | Cause::FloatRange)
        }) && allowed.finds_close(expected, found, invisible);
        let tolerated =
            |difference| if is_small { Ruling::Negligible } else { Ruling::Allowed(difference) };
        let is_module_right = self.is_one_module
            || interpreted.is_some_and(|value| match value {
                Some(value) => allowed.permits(value),
                None => !self.allowed.wrote_scalar(output.resource, leaf.offset),
            });
        let is_allowed_to_suspect = self.suspect.is_some_and(|it| allowed_by(it).permits(found));
        match (is_reference_right, allowed.permits(found)) {
            (true, true) if self.differs_when_pinned(output, leaf) => {
                Ruling::Forbidden { blames_device: false }
            }
            (true, true) if is_invisible => Ruling::Negligible,
            (true, true) => {
                let of_size = self.on_any_device.and_then(|it| allowed_by(it).cause());
                let of_size = of_size
                    .filter(|it| it.reason() == Reason::SubgroupSize && !allowed.permits(expected));
                tolerated(
                    of_size.or(allowed.cause()).map_or(
                        AllowedDifference::OtherChoices,
                        AllowedDifference::BySpecification,
                    ),
                )
            }
            (false, true) => tolerated(AllowedDifference::WrongReference),
            // Where both runs are wrong, only the interpreter can show that the module is.
            (false, false) if is_module_right => tolerated(AllowedDifference::WrongReference),
            // Rearranged arithmetic has rounding errors of its own.
            (true, false) if is_module_right && is_allowed_to_suspect && is_small => {
                Ruling::Negligible
            }
            (_, false) => {
                Ruling::Forbidden { blames_device: is_module_right && !is_allowed_to_suspect }
            }
        }
    }
}

/// How far an output's values may be rounded apart without anyone seeing it.
fn invisible(before: &Output, after: &Output) -> Tolerance {
    if before.item.pictured().is_none() {
        return Tolerance::INVISIBLE;
    }
    let mut count = 0;
    before.differences(after, |leaf, first, second| {
        count += u64::from(!leaf.scalar.agree(first, second, Tolerance::INVISIBLE));
    });
    if count * SCATTERED <= before.item.scalar_count() {
        Tolerance::FAINT
    } else {
        Tolerance::INVISIBLE
    }
}

/// The gravest first, and then those that touch the most values.
pub fn doubts(
    interpretation: &Interpretation,
    differences: BTreeMap<AllowedDifference, Comparison>,
) -> Vec<Doubt> {
    let doubt = |(difference, evidence)| {
        let (cause, explanation) = match difference {
            AllowedDifference::WrongReference => (Cause::WrongReference, None),
            AllowedDifference::OtherChoices => (Cause::DeviceChoice, None),
            AllowedDifference::BySpecification(cause) => {
                (Cause::of(cause.reason()), Some(interpretation.explain(cause)))
            }
        };
        Doubt { cause, evidence, grounds: Grounds::Interpreter { explanation } }
    };
    let mut doubts: Vec<_> = differences.into_iter().map(doubt).collect();
    doubts.sort_by_key(|doubt| (doubt.cause, usize::MAX - doubt.evidence.count));
    doubts.truncate(LISTED_DOUBTS);
    doubts
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::Duration;

    use super::*;
    use crate::host::process::Cancel;
    use crate::interpreter::{Config, interpret};
    use crate::ir::Module;
    use crate::run::back_end::Interpreter;
    use crate::workload::{Inputs, RunSettings};

    #[test]
    fn a_wrong_value_is_blamed_on_the_side_and_the_party_that_gave_it() {
        let module = Module::from_bytes(include_bytes!("../../options/blur.frag.spv")).unwrap();
        let settings: RunSettings = serde_yaml::from_str("image_size: 2").unwrap();
        let (inputs, cancel) = (Inputs::new(&module, &settings, 0).unwrap(), Cancel::default());
        let (work, items) = (inputs.work(), &inputs.items);
        let allowed =
            interpret(&module, work, items, &Config::new(Duration::from_secs(60), &cancel))
                .unwrap();
        let right = Outputs::new(Interpreter::info(), work, items, |it| allowed.bytes(it));
        let with_alpha = |alpha: f32| {
            let mut wrong = right.clone();
            Arc::make_mut(&mut wrong.outputs[0].item.bytes)[12..16]
                .copy_from_slice(&alpha.to_le_bytes());
            wrong
        };
        let compare = |reference: &Outputs, suspect: &Outputs| {
            let (allowed, suspect_module) = (&allowed, Some(&allowed));
            OutputChecker {
                allowed,
                allowed_to_reference: allowed,
                on_any_device: None,
                suspect: suspect_module,
                is_one_module: false,
                pinned: None,
                tolerance: None,
            }
            .compare(reference, suspect)
        };
        let Check::Differs(mismatch) = compare(&right, &with_alpha(5.0)) else {
            panic!("not blamed")
        };
        assert!(mismatch.blames_device && mismatch.comparison.count == 1);
        for suspect in [right.clone(), with_alpha(6.0)] {
            assert_eq!(
                compare(&with_alpha(5.0), &suspect).doubts()[0].cause,
                Cause::WrongReference
            );
        }
    }
}
