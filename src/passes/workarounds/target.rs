//! The places where a workaround can act.

use crate::ir::{Module, Site};
use crate::passes::code::CodeRef;

/// A place where a workaround can act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// How a step names it.
    pub name: CodeRef,
    /// The instruction whose line stands for it. For a variable, that is its first read.
    pub site: Site,
}

impl Target {
    /// Whether it stands in a function, or is a variable of the module scope that the function uses.
    pub fn belongs_to(&self, module: &Module, function: usize) -> bool {
        if module.globals.definition(self.name.id).is_none() {
            return self.site.function == Some(function as u32);
        }
        let mut is_used = false;
        for instruction in module.functions[function].code() {
            instruction.for_each_use(|id| is_used |= id == self.name.id);
        }
        is_used
    }
}
