//! What a shader leaves on devices that form their subgroups in other ways.

use crate::interpreter::memory::Object;
use crate::interpreter::value::{Cause, Domain, Form, Reason, Value};

pub struct Alternatives {
    /// For each other size; `None` for one with which the shader does not end.
    pub sizes: Vec<Option<Vec<Object>>>,
    /// A run in which all that an operation across a subgroup reaches is open.
    pub marked: Option<Vec<Object>>,
    /// Whether devices have ways that were not run, so that those values stay open.
    pub is_open: bool,
    /// For a value that the marked run does not explain.
    pub cause: Cause,
}

impl Alternatives {
    /// Widens the interpreter's own value of a scalar to all that these leave there.
    pub fn widen(&self, own: Value, resource: usize, place: (u32, u8), domain: Domain) -> Value {
        let held = |objects: &Vec<Object>| objects[resource].held(place);
        let marked = self.marked.as_ref().map(held);
        let cause = match marked {
            Some(marked) if marked.form() == Form::Open => marked.cause(),
            _ => self.cause,
        };
        let open = own.depending_on(&Value::anything(0, cause));
        if own.is_unbounded() {
            return own;
        }
        if self.is_open && marked.is_none_or(|marked| marked.is_unbounded()) {
            return open;
        }
        self.sizes.iter().fold(own, |all, objects| match objects.as_ref().map(held) {
            Some(other) if other == all => all,
            Some(other) if !all.is_exact() && is_alike(&own, &other) => {
                all.join(&other, domain, all.cause())
            }
            Some(other) => all.join(&other, domain, cause),
            None => open,
        })
    }
}

/// Whether two runs left the same values, but for rounding.
pub fn agree(own: &[Object], others: &[Object]) -> bool {
    own.iter().zip(others).all(|(own, other)| {
        let mut places =
            own.all_stored().chain(other.all_stored()).map(|(offset, size, _)| (offset, size));
        (own.smear.is_some() || other.smear.is_none())
            && places.all(|place| is_alike(&own.held(place), &other.held(place)))
    })
}

fn is_alike(own: &Value, other: &Value) -> bool {
    if own.is_unbounded() || other.is_unbounded() {
        return own.is_unbounded();
    }
    if own.form() == Form::Floats && other.form() == Form::Floats {
        let ([own_low, own_high], [low, high]) = (own.float_ends(), other.float_ends());
        return own_low <= high && low <= own_high;
    }
    own.bits == other.bits
        || !own.is_exact() && !other.is_exact() && own.cause().reason() == Reason::Reconvergence
}
