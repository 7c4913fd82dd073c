//! Two builds of one shader, side by side in one numbering.

use crate::diff::{renumber_like, with_ids};
use crate::ir::spirv::Decoration;
use crate::ir::{IdMap, Instruction, Module};

pub struct Builds {
    pub good: Module,
    pub bad: Module,
    /// The bad build with the good one's ids, as far as they can be matched. Its sites are the same.
    pub(super) renumbered: Module,
    /// Whether an id is known to mean the same in both, and was not just matched by its looks.
    pub(super) shares_ids: bool,
}

impl Builds {
    /// Before and after a pass that keeps the ids of what it keeps.
    pub fn across_pass(good: Module, bad: Module) -> Self {
        Self { renumbered: bad.clone(), good, bad, shares_ids: true }
    }

    pub fn unrelated(good: Module, bad: Module) -> Self {
        let renumbered = with_variables_matched(&good, renumber_like(&bad, &good).0);
        Self { renumbered, good, bad, shares_ids: false }
    }
}

/// What tells a module-scope variable from others without its name: its storage class, its place in
/// the interface, and for one that has no such place, its size.
fn identity(module: &Module, variable: &Instruction) -> Option<impl PartialEq + use<>> {
    use Decoration::{Binding, BuiltIn, Component, DescriptorSet, Location};
    let (globals, id) = (&module.globals, variable.result()?);
    let place = [DescriptorSet, Binding, Location, Component, BuiltIn]
        .map(|decoration| globals.decoration(id, decoration)?.first().copied());
    let size = globals.scalar_count(globals.pointee(variable.result_type()?)?);
    Some((variable.id(0), place, if place == [None; 5] { size } else { 0 }))
}

/// The diff leaves a variable unmatched if it is in any doubt. Here every load and store of it
/// would then go unpaired, so what is left over is matched by its identity.
fn with_variables_matched(good: &Module, bad: Module) -> Module {
    fn left_over<'a>(module: &'a Module, other: &Module) -> Vec<&'a Instruction> {
        let is_in_other = |own: &Instruction| other.site_of(own.result_id()).is_some();
        let declarations = module.globals.instructions().iter();
        declarations.filter(|own| own.is_variable() && !is_in_other(own)).collect()
    }
    let mut unmatched = left_over(good, &bad);
    let mut new_ids = IdMap::default();
    for variable in left_over(&bad, good) {
        let wanted = identity(&bad, variable);
        if let Some(position) = unmatched.iter().position(|own| identity(good, own) == wanted) {
            new_ids.extend(variable.result().zip(unmatched.remove(position).result()));
        }
    }
    if new_ids.is_empty() { bad } else { with_ids(&bad, &new_ids) }
}
