//! Finds the outputs that depend on which invocation holds which element of a cooperative matrix.

use crate::interpreter::memory::Object;
use crate::interpreter::value::{Reason, Site, Value};

/// Leaves each object open that a run with another distribution left otherwise. Two runs can agree
/// on single values by chance, so it is the whole object. `others` is `None` if that run did not end.
pub fn open_where_different(objects: &mut [Object], others: Option<&[Object]>, site: Site) {
    let doubt = Value::because(0, Reason::DeviceChoice, site);
    for (number, object) in objects.iter_mut().enumerate() {
        let other = others.and_then(|others| others.get(number));
        let is_same = other.is_some_and(|other| {
            bounded(object).eq(bounded(other)) && (other.smear.is_none() || object.smear.is_some())
        });
        if object.is_mutable && !is_same {
            object.smear.get_or_insert(doubt);
        }
    }
}

/// The offset and the bits of each stored scalar that has bounds.
fn bounded(object: &Object) -> impl Iterator<Item = (u32, u64)> {
    let stored = object.all_stored().filter(|(_, _, value)| !value.is_unbounded());
    stored.map(|(offset, _, value)| (offset, value.bits))
}
