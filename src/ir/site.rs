//! Where an instruction stands in its module. Not every instruction has an id.

use super::{Function, Id, Instruction, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    /// A position among the module's functions; `None` is the module scope.
    pub function: Option<u32>,
    /// Into the function's code, or into the instructions of the module scope.
    pub index: u32,
}

impl Module {
    pub(crate) fn function_at(&self, site: Site) -> Option<&Function> {
        self.functions.get(site.function? as usize).map(|function| &**function)
    }

    pub(crate) fn at(&self, site: Site) -> Option<&Instruction> {
        match site.function {
            Some(_) => self.function_at(site)?.code().get(site.index as usize),
            None => self.globals.instructions().get(site.index as usize),
        }
    }

    /// The module scope, then each function's code.
    pub(crate) fn sites(&self) -> impl Iterator<Item = (Site, &Instruction)> {
        let functions =
            (0..).zip(&self.functions).map(|(position, it)| (Some(position), it.code()));
        [(None, self.globals.instructions())].into_iter().chain(functions).flat_map(
            |(function, code)| {
                (0..).zip(code).map(move |(index, it)| (Site { function, index }, it))
            },
        )
    }

    pub(crate) fn site_of(&self, id: Id) -> Option<Site> {
        self.sites().find(|(_, it)| it.result() == Some(id)).map(|(site, _)| site)
    }
}
