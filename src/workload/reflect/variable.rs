//! A variable at module scope.

use super::array_type;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Globals, Id, Instruction};

#[derive(Clone, Debug)]
pub struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// Of its content.
    pub type_id: Id,
    /// Its own name and its block's, where it has them.
    pub names: Vec<String>,
    pub set: Option<u32>,
    pub binding: Option<u32>,
}

impl Variable {
    pub fn all(globals: &Globals) -> impl Iterator<Item = Self> {
        let variables = globals.instructions().iter().filter(|it| it.is_variable());
        variables.filter_map(|variable| Self::read(globals, variable))
    }

    fn read(globals: &Globals, variable: &Instruction) -> Option<Self> {
        let id = variable.result()?;
        let type_id = globals.pointee(variable.result_type()?).unwrap_or(variable.id(1));
        let block = array_type(globals, type_id).map_or(type_id, |array| array.id(0));
        let block_name =
            if globals.op_of(block) == Op::TypeStruct { globals.name(block) } else { None };
        Some(Self {
            id,
            class: StorageClass::from_u32(variable.arg(0))?,
            type_id,
            names: globals.name(id).into_iter().chain(block_name).collect(),
            set: number(globals, id, Decoration::DescriptorSet),
            binding: number(globals, id, Decoration::Binding),
        })
    }

    pub fn name(&self) -> String {
        self.names.first().cloned().unwrap_or_else(|| format!("%{}", self.id))
    }

    pub fn built_in(&self, globals: &Globals) -> Option<u32> {
        let of_type = globals.decorations(self.type_id);
        let mut decorations = globals.decorations(self.id).chain(of_type);
        let built_in = decorations.find(|it| it.decoration == Decoration::BuiltIn as u32)?;
        built_in.parameters.first().copied()
    }
}

pub(super) fn number(globals: &Globals, id: Id, decoration: Decoration) -> Option<u32> {
    globals.decoration(id, decoration)?.first().copied()
}
