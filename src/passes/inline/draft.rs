//! A callee while it is being reshaped into a template.

use super::refusal::Refusal;
use crate::ir::spirv::{Decoration, FunctionParameterAttribute, Op, StorageClass};
use crate::ir::{Editor, FIRST_PLACEHOLDER, Flow, Id, IdMap, Instruction, debug_info, words};
use crate::passes::variables::{local_variable, split_initializer};

/// Its new ids are placeholders, which every copy renumbers anyway.
pub struct CalleeDraft<'a, 'm> {
    pub editor: &'a mut Editor<'m>,
    pub is_structured: bool,
    /// Each from its label to its terminator.
    pub blocks: Vec<Vec<Instruction>>,
    pub stands_for: IdMap<Id>,
    pub parameter_types: IdMap<Id>,
    pub copied_parameters: Vec<Id>,
    pub variables: Vec<Instruction>,
    next_placeholder: Id,
}

impl<'a, 'm> CalleeDraft<'a, 'm> {
    pub fn new(editor: &'a mut Editor<'m>, is_structured: bool) -> Self {
        Self {
            editor,
            is_structured,
            blocks: Vec::new(),
            stands_for: IdMap::default(),
            parameter_types: IdMap::default(),
            copied_parameters: Vec::new(),
            variables: Vec::new(),
            next_placeholder: FIRST_PLACEHOLDER,
        }
    }

    pub fn placeholder(&mut self) -> Id {
        self.next_placeholder = self.next_placeholder.plus(1);
        self.next_placeholder
    }

    pub fn flow(&self) -> Flow {
        Flow::of_blocks(&self.blocks)
    }

    /// Takes the blocks that a branch or a merge instruction leads to, and their locals.
    pub fn take_blocks(&mut self, body: &[Instruction]) -> Result<(), Refusal> {
        let flow = Flow::of(body);
        if !flow.is_well_formed
            || flow.blocks.first().is_none_or(|entry| {
                !entry.predecessors.is_empty() || entry.continue_target.is_some()
            })
        {
            return Err(Refusal::Malformed);
        }
        let mut dropped = IdMap::default();
        for (block, nesting) in flow.blocks.iter().zip(flow.nesting()) {
            let code = &body[block.code.clone()];
            if nesting.is_none() {
                dropped.extend(code.iter().filter_map(|it| Some((it.result()?, it.result_type()))));
                continue;
            }
            let mut kept = Vec::with_capacity(code.len());
            for instruction in
                code.iter().filter(|it| it.debug_info() != Some(debug_info::FUNCTION_DEFINITION))
            {
                if instruction.is_variable() {
                    let (variable, store) = split_initializer(self.editor.globals, instruction);
                    self.variables.push(variable);
                    kept.extend(store);
                } else {
                    kept.push(instruction.clone());
                }
            }
            self.blocks.push(kept);
        }
        if !dropped.is_empty() {
            self.forget(&dropped);
        }
        Ok(())
    }

    /// Clears the mentions of dropped labels and values; the latter are given with their types.
    fn forget(&mut self, dropped: &IdMap<Option<Id>>) {
        for instruction in self.blocks.iter_mut().flatten() {
            if instruction.is(Op::Phi)
                && let Some((head, entries)) = instruction.words().split_at_checked(2)
            {
                let entries = entries
                    .as_chunks()
                    .0
                    .iter()
                    .filter(|[_, parent]| !dropped.contains_key(&Id(*parent)));
                *instruction = instruction
                    .with_words(&head.iter().chain(entries.flatten()).copied().collect::<Vec<_>>());
            }
            instruction.map_ids(|id| {
                dropped.get(&id).copied().flatten().map_or(id, |type_id| self.editor.undef(type_id))
            });
        }
    }

    /// The id that the argument replaces. A parameter that must differ from its argument
    /// becomes a local copy of it.
    pub fn bind(&mut self, parameter: &Instruction) -> Result<Id, Refusal> {
        let globals = self.editor.globals;
        let &[type_id, id] = Id::slice(parameter.words()) else { return Err(Refusal::Malformed) };
        self.parameter_types.insert(id, type_id);
        let argument = self.placeholder();
        let copy = if globals.has_attribute(id, FunctionParameterAttribute::ByVal) {
            if globals.pointee(type_id).is_none()
                || globals.storage_class(type_id) != Some(StorageClass::Function)
            {
                return Err(Refusal::UncopyableParameter);
            }
            self.variables.push(local_variable(type_id, id));
            Instruction::new(Op::CopyMemory, &words![id, argument])
        } else if globals.decoration(id, Decoration::NonUniform).is_some()
            && globals.storage_class(type_id).is_none()
        {
            Instruction::new(Op::CopyObject, &words![type_id, id, argument])
        } else {
            return Ok(id);
        };
        self.blocks[0].insert(1, copy);
        self.copied_parameters.push(id);
        Ok(argument)
    }

    /// Whether `OpPhi` may produce a type.
    pub fn can_merge(&self, type_id: Id) -> bool {
        let globals = self.editor.globals;
        !self.is_structured
            || !globals.is_storage_only(type_id)
                && !globals.type_contains(type_id, false, |part| {
                    globals.is_handle(part)
                        || globals.is_logical_pointer(part) && !globals.is_variable_pointer(part)
                })
    }
}

/// An `OpPhi` of values and the blocks that they come from.
pub fn phi(
    type_id: Id,
    id: Id,
    entries: impl IntoIterator<Item = [Id; 2]>,
) -> Result<Instruction, Refusal> {
    let words: Vec<u32> =
        [type_id, id].into_iter().chain(entries.into_iter().flatten()).map(Id::word).collect();
    if words.len() < usize::from(u16::MAX) {
        Ok(Instruction::new(Op::Phi, &words))
    } else {
        Err(Refusal::TooManyExits)
    }
}

pub fn label(id: Id) -> Instruction {
    Instruction::new(Op::Label, &words![id])
}
