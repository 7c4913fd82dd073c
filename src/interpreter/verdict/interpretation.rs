//! A finished run, as the measure of any other.

use std::collections::BTreeMap;

use super::alternatives::Alternatives;
use super::coverage::Coverage;
use super::report::{Explanation, Reporter, Undefined};
use crate::interpreter::allowed::Allowed;
use crate::interpreter::machine::{Occurrences, Reach};
use crate::interpreter::memory::{CHANNELS, Contents, Object};
use crate::interpreter::value::{Cause, Domain, Reason, Value};
use crate::workload::{Kind, Scalar};

pub struct Interpretation {
    /// In the order of the module's code.
    pub undefined: Vec<Undefined>,
    /// The instructions that make a NaN or an infinity from finite operands, where that reaches an
    /// output.
    pub not_finite: Vec<Explanation>,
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
fn locate(object: &Object, bit: u64, width: u8) -> (u32, u8) {
    let Contents::Texels(_, format) = object.contents else {
        return ((bit / 8) as u32, width.div_ceil(8));
    };
    let (texel, within) = (bit / format.texel_bits(), bit % format.texel_bits());
    let channel = format.channels().position(|(_, offset)| offset == within).unwrap_or(0);
    (texel as u32 * CHANNELS + channel as u32, 1)
}

fn is_written(value: &Value) -> bool {
    value.is_exact()
        || !matches!(value.cause().reason(), Reason::UnwrittenOutput | Reason::UnreadOutput)
}

impl Interpretation {
    /// What a resource holds afterwards; `None` if nothing was stored to it.
    pub fn bytes(&self, resource: usize) -> Option<Vec<u8>> {
        let object = self.objects.get(resource).filter(|_| self.wrote(resource))?;
        let (Contents::Bytes(given, _) | Contents::Texels(given, _)) = &object.contents else {
            return None;
        };
        let mut bytes = given.to_vec();
        object.overwrite(&mut bytes);
        if let Contents::Bytes(_, addresses) = &object.contents {
            addresses.iter().for_each(|&at| {
                bytes.iter_mut().skip(at as usize).take(4).for_each(|byte| *byte = 0)
            });
        }
        Some(bytes)
    }

    pub fn wrote(&self, resource: usize) -> bool {
        self.objects
            .get(resource)
            .is_some_and(|it| it.all_stored().any(|(_, _, value)| is_written(value)))
    }

    /// How many scalars were stored to, in all resources together.
    pub fn scalars_written(&self) -> usize {
        let stored = self.objects.iter().flat_map(|object| object.all_stored());
        stored.filter(|(_, _, value)| is_written(value)).count()
    }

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
    pub fn allowed(&self, resource: usize, bit: u64, scalar: Scalar) -> Allowed {
        let keeps_sign =
            self.keeps_signs[usize::from(scalar.bits >= 32) + usize::from(scalar.bits >= 64)];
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
            for place in stored.chain(own.filter(|_| object.smear.is_some())) {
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
