//! A callee made ready for copying: its locals apart, and one exit at the end.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::refusal::Refusal;
use super::single_exit;
use crate::ir::spirv::{
    Capability, Decoration, FunctionParameterAttribute, MemoryModel, Op, StorageClass,
};
use crate::ir::{
    Block, Editor, FIRST_PLACEHOLDER, Flow, Function, Globals, Id, IdMap, Instruction, Nesting,
    debug_info,
};
use crate::passes::variables::{is_variable_length_array, local_variable, split_initializer};

/// What the splicer must know about a block.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub depth: u32,
    pub in_continue: bool,
    pub is_loop_header: bool,
    pub is_single_block_loop: bool,
}

/// The place of each block, in order. A kernel's constructs are only hints, and set no rules.
pub fn places(body: &[Instruction], is_structured: bool) -> Rc<[Place]> {
    let flow = Flow::of(body);
    let describe = |(index, (block, nesting)): (usize, (&Block, Option<Nesting>))| {
        let nesting = nesting.filter(|_| is_structured).unwrap_or_default();
        let continues_itself = block.continue_target == Some(index);
        let is_single_block_loop = continues_itself && block.successors.contains(&index);
        Place {
            depth: nesting.depth + u32::from(is_structured && block.continue_target.is_some()),
            in_continue: nesting.in_continue
                || is_structured && continues_itself && !is_single_block_loop,
            is_loop_header: block.continue_target.is_some(),
            is_single_block_loop,
        }
    };
    flow.blocks.iter().zip(flow.nesting()).enumerate().map(describe).collect()
}

pub struct Template {
    pub parameters: Vec<Id>,
    /// The parameters that live on as a local copy of their argument.
    pub copied_parameters: Vec<Id>,
    pub variables: Vec<Instruction>,
    /// Starts with the entry's label, and ends in the middle of the exit block.
    pub code: Vec<Instruction>,
    pub places: Rc<[Place]>,
    pub result: Option<Id>,
    /// For ids made while reshaping, the id of the callee whose decorations they carry.
    pub stands_for: IdMap<Id>,
    pub depth: u32,
}

/// A callee being reshaped. Its new ids are placeholders, which every copy renumbers anyway.
pub struct Draft<'a, 'm> {
    pub editor: &'a mut Editor<'m>,
    pub is_structured: bool,
    /// Each from its label to its terminator.
    pub blocks: Vec<Vec<Instruction>>,
    pub stands_for: IdMap<Id>,
    pub parameter_types: IdMap<Id>,
    copied_parameters: Vec<Id>,
    variables: Vec<Instruction>,
    next_placeholder: Id,
}

pub struct Templates {
    pub is_structured: bool,
    /// By callee, and by whether the copy is for a continue construct.
    made: FxHashMap<(Id, bool), Result<Rc<Template>, Refusal>>,
}

impl Templates {
    pub fn new(globals: &Globals) -> Self {
        let memory_model = globals.instructions().iter().find(|it| it.is(Op::MemoryModel));
        let is_kernel = memory_model.is_some_and(|it| it.arg(1) == MemoryModel::OpenCL as u32);
        Self {
            is_structured: !is_kernel || globals.declares(Capability::Shader),
            made: FxHashMap::default(),
        }
    }

    pub fn get(
        &mut self,
        editor: &mut Editor,
        callee: &Function,
        in_continue: bool,
    ) -> Result<Rc<Template>, Refusal> {
        let is_structured = self.is_structured;
        let build = || {
            check_copyable(callee)?;
            let draft = Draft {
                editor,
                is_structured,
                blocks: Vec::new(),
                stands_for: IdMap::default(),
                parameter_types: IdMap::default(),
                copied_parameters: Vec::new(),
                variables: Vec::new(),
                next_placeholder: FIRST_PLACEHOLDER,
            };
            draft.build(callee, in_continue).map(Rc::new)
        };
        self.made.entry((callee.id(), in_continue)).or_insert_with(build).clone()
    }
}

fn check_copyable(callee: &Function) -> Result<(), Refusal> {
    for instruction in callee.body() {
        let unknown = instruction.unknown_words();
        // With an unknown opcode, any word could be a result that a second copy would define again.
        let is_wholly_unknown = unknown.len() == instruction.words().len();
        if unknown.iter().any(|word| is_wholly_unknown || callee.defined_ids().contains(word)) {
            return Err(Refusal::UnknownInstruction(instruction.opcode()));
        }
    }
    let frees_stack = || callee.body().iter().any(|it| it.is(Op::RestoreMemoryINTEL));
    if callee.body().iter().any(is_variable_length_array) && !frees_stack() {
        return Err(Refusal::UnfreedStack);
    }
    Ok(())
}

impl Draft<'_, '_> {
    pub fn placeholder(&mut self) -> Id {
        self.next_placeholder += 1;
        self.next_placeholder
    }

    pub fn flow(&self) -> Flow {
        // Only labels, merges and terminators matter, and blocks keep their indices.
        let outline = self
            .blocks
            .iter()
            .flatten()
            .filter(|it| it.is(Op::Label) || it.is_merge() || it.is_terminator());
        Flow::of(&outline.cloned().collect::<Vec<_>>())
    }

    fn build(mut self, callee: &Function, in_continue: bool) -> Result<Template, Refusal> {
        self.take_blocks(callee.body())?;
        let parameters =
            callee.parameters().map(|parameter| self.bind(parameter)).collect::<Result<_, _>>()?;
        let result = single_exit::make(&mut self, callee.return_type(), in_continue)?;
        let code = self.blocks.concat();
        let places = places(&code, self.is_structured);
        Ok(Template {
            parameters,
            copied_parameters: self.copied_parameters,
            variables: self.variables,
            result,
            stands_for: self.stands_for,
            depth: places.iter().map(|place| place.depth).max().unwrap_or(0),
            places,
            code,
        })
    }

    /// Takes the blocks that a branch or a merge instruction leads to, and their locals.
    fn take_blocks(&mut self, body: &[Instruction]) -> Result<(), Refusal> {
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
            if let Some((head, entries)) =
                instruction.words().split_at_checked(2).filter(|_| instruction.is(Op::Phi))
            {
                let entries = entries
                    .as_chunks()
                    .0
                    .iter()
                    .filter(|[_, parent]| !dropped.contains_key(parent));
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
    fn bind(&mut self, parameter: &Instruction) -> Result<Id, Refusal> {
        let globals = self.editor.globals;
        let &[type_id, id] = parameter.words() else { return Err(Refusal::Malformed) };
        self.parameter_types.insert(id, type_id);
        let argument = self.placeholder();
        let copy = if globals.has_attribute(id, FunctionParameterAttribute::ByVal) {
            if globals.pointee(type_id).is_none()
                || globals.storage_class(type_id) != Some(StorageClass::Function)
            {
                return Err(Refusal::UncopyableParameter);
            }
            self.variables.push(local_variable(type_id, id));
            Instruction::new(Op::CopyMemory, &[id, argument])
        } else if globals.decoration(id, Decoration::NonUniform).is_some()
            && globals.storage_class(type_id).is_none()
        {
            Instruction::new(Op::CopyObject, &[type_id, id, argument])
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
    let words: Vec<u32> = [type_id, id].into_iter().chain(entries.into_iter().flatten()).collect();
    if words.len() < usize::from(u16::MAX) {
        Ok(Instruction::new(Op::Phi, &words))
    } else {
        Err(Refusal::TooManyExits)
    }
}

pub fn label(id: Id) -> Instruction {
    Instruction::new(Op::Label, &[id])
}

pub fn branch(target: Id) -> Instruction {
    Instruction::new(Op::Branch, &[target])
}
