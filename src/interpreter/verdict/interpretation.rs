//! A finished run, as the measure of any other.

use std::collections::BTreeMap;
use std::ops::Range;

use super::alternatives::Alternatives;
use super::coverage::Coverage;
use super::report::{Explanation, Reporter, Undefined};
use crate::interpreter::allowed::Allowed;
use crate::interpreter::machine::{Occurrences, Reach};
use crate::interpreter::memory::{CHANNELS, Contents, Object};
use crate::interpreter::value::{Cause, Domain, Reason, Value};
use crate::workload::{Item, Kind, Scalar};

pub struct Interpretation {
    /// In the order of the module's code.
    pub undefined: Vec<Undefined>,
    /// The instructions that make a NaN or an infinity from finite operands, where that reaches an
    /// output.
    pub not_finite: Vec<Explanation>,
    /// The outputs that are left unset, wholly or in part, and that nothing need read.
    pub unset_outputs: Vec<Explanation>,
    pub coverage: Coverage,
    /// The SPIR-V instructions that were run, summed over the invocations.
    pub steps: u64,
    /// The least `step_budget` under which it would have ended.
    pub budget_needed: u64,
    pub(in crate::interpreter) pinned: Occurrences,
    pub(in crate::interpreter) objects: Vec<Object>,
    pub(in crate::interpreter) alternatives: Option<Alternatives>,
    /// For 16, 32 and 64 bits.
    pub(in crate::interpreter) keeps_signs: [bool; 3],
    pub(in crate::interpreter) reporter: Reporter,
}

/// The offset and the size under which an object keeps a scalar.
#[inline]
fn locate(object: &Object, bit: u64, width: u8) -> (u32, u8) {
    let Contents::Texels(_, format) = object.contents else {
        return ((bit / 8) as u32, width.div_ceil(8));
    };
    // A texel of every format has a power of two of bits.
    let texel_bits = format.texel_bits();
    let (texel, within) = (bit >> texel_bits.trailing_zeros(), bit & (texel_bits - 1));
    let channel = format.channels().position(|(_, offset)| offset == within).unwrap_or(0);
    (texel as u32 * CHANNELS + channel as u32, 1)
}

fn is_written(value: Value) -> bool {
    value.is_exact()
        || !matches!(value.cause().reason(), Reason::UnwrittenOutput | Reason::UnreadOutput)
}

impl Interpretation {
    /// What a resource holds afterwards; `None` if nothing was stored to it.
    pub fn bytes(&self, resource: usize) -> Option<Vec<u8>> {
        if !self.wrote(resource) {
            return None;
        }
        let object = self.objects.get(resource)?;
        let (Contents::Bytes(given, _) | Contents::Texels(given, _)) = &object.contents else {
            return None;
        };
        let mut bytes = given.to_vec();
        object.overwrite(&mut bytes);
        if let Contents::Bytes(_, addresses) = &object.contents {
            for &at in addresses.iter() {
                bytes.iter_mut().skip(at as usize).take(4).for_each(|byte| *byte = 0)
            }
        }
        Some(bytes)
    }

    pub fn wrote(&self, resource: usize) -> bool {
        self.objects
            .get(resource)
            .is_some_and(|it| it.all_stored().any(|(_, _, value)| is_written(value)))
    }

    /// The bits of a resource outside which every scalar is exact, and as it was given.
    pub fn touched_bits(&self, resource: usize) -> Range<u64> {
        if self.alternatives.is_some() && self.objects.get(resource).is_some_and(|it| it.is_mutable)
        {
            return 0..u64::MAX;
        }
        self.objects.get(resource).and_then(Object::touched_bits).unwrap_or(0..0)
    }

    /// How many scalars were stored to, in all resources together.
    pub fn scalars_written(&self) -> usize {
        let stored = self.objects.iter().flat_map(|object| object.all_stored());
        stored.filter(|&(_, _, value)| is_written(value)).count()
    }

    /// Visits each scalar of an item that may not be as it was given, and says whether it was written.
    pub fn for_each_touched(
        &self,
        resource: usize,
        item: &Item,
        mut visit: impl FnMut(bool, Allowed),
    ) {
        let object = self
            .objects
            .get(resource)
            .filter(|it| it.smear.is_none() && self.alternatives.is_none());
        let (Some(object), Some(image)) = (object, item.image.filter(|it| it.levels == 1)) else {
            return item.walk_near(self.touched_bits(resource), |leaf| {
                visit(
                    self.wrote_scalar(resource, leaf.offset),
                    self.allowed(resource, leaf.offset, leaf.scalar),
                );
            });
        };
        // Each cell of an image is one scalar, so there is no need to look each up.
        let channels = Vec::from_iter(image.format.channels());
        object.all_stored().for_each(|(cell, _, value)| {
            if let Some(&(scalar, _)) = channels.get((cell % CHANNELS) as usize) {
                visit(
                    is_written(value),
                    Allowed { value, scalar, keeps_sign: self.keeps_sign(scalar) },
                );
            }
        });
    }

    fn keeps_sign(&self, scalar: Scalar) -> bool {
        self.keeps_signs[usize::from(scalar.bits >= 32) + usize::from(scalar.bits >= 64)]
    }

    #[inline]
    pub fn wrote_scalar(&self, resource: usize, bit: u64) -> bool {
        self.objects.get(resource).is_some_and(|object| {
            let (offset, size) = locate(object, bit, 8);
            object.first_stored(offset, size).is_some_and(is_written)
        })
    }

    /// The invocation that last stored to the scalar that starts at a bit of a resource.
    pub fn writer(&self, resource: usize, bit: u64) -> Option<[u32; 3]> {
        let object = self.objects.get(resource)?;
        object.writer(locate(object, bit, 8).0)
    }

    /// For the scalar that starts at a bit of a resource.
    #[inline]
    pub fn allowed(&self, resource: usize, bit: u64, scalar: Scalar) -> Allowed {
        let keeps_sign = self.keeps_sign(scalar);
        let Some(object) = self.objects.get(resource) else {
            return Allowed { value: Value::ZERO, scalar, keeps_sign };
        };
        let domain = match (scalar.kind, scalar.bits) {
            (Kind::Float, 16 | 32 | 64) => Domain::Float(scalar.bits),
            (Kind::Unsigned | Kind::Signed, bits) => Domain::Integer(bits),
            _ => Domain::Opaque,
        };
        Allowed {
            value: self.value(resource, locate(object, bit, scalar.bits), domain),
            scalar,
            keeps_sign,
        }
    }

    #[inline]
    fn value(&self, resource: usize, place: (u32, u8), domain: Domain) -> Value {
        let own = self.objects[resource].held(place);
        match &self.alternatives {
            Some(alternatives) => alternatives.widen(own, resource, place, domain),
            None => own,
        }
    }

    pub fn explain(&self, cause: Cause) -> Explanation {
        self.reporter.explain(cause)
    }

    /// Describes an undefined value that a tracer saw in this run.
    pub fn explain_undefined(&self, allowed: &Allowed, reach: Reach) -> Undefined {
        self.reporter.undefined(&allowed.value, reach)
    }

    /// What a variant leaves undefined where this run is defined. Both must have had the same inputs.
    pub fn newly_undefined(&self, suspect: &Self) -> Vec<Undefined> {
        // A pass may move this run's own undefined behaviour, or turn an unset variable into OpUndef.
        let class = |reason| match reason {
            Reason::UndefinedValue | Reason::UnwrittenOutput | Reason::UnreadOutput => {
                Reason::Uninitialized
            }
            Reason::OutOfBounds => Reason::IndexOutOfRange,
            other => other,
        };
        let is_new = |value: &Value| {
            let reason = class(value.cause().reason());
            value.is_undefined()
                && !self
                    .undefined
                    .iter()
                    .any(|own| class(own.kind) == reason && own.reaches != Reach::Output)
        };
        let mut found = BTreeMap::new();
        for (resource, object) in suspect.objects.iter().enumerate().take(self.objects.len()) {
            let stored = object.all_stored().map(|(offset, size, _)| (offset, size));
            let own = self.objects[resource].all_stored().map(|(offset, size, _)| (offset, size));
            let smeared = object.smear.is_some().then_some(own);
            for place in stored.chain(smeared.into_iter().flatten()) {
                let value = object.held(place);
                if !is_new(&value) {
                    continue;
                }
                let before = self.value(resource, place, Domain::Integer(64));
                if !before.is_unbounded() {
                    found.entry(value.cause()).or_insert(value);
                }
            }
        }
        let reach = |value: &Value| {
            let place = suspect.reporter.place(value.cause().site());
            suspect
                .undefined
                .iter()
                .find(|it| it.place == place)
                .map_or(Reach::Output, |it| it.reaches)
        };
        found.values().map(|value| suspect.reporter.undefined(value, reach(value))).collect()
    }
}
