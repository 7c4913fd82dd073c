//! A callee made ready for copying: its locals apart, and one exit at the end.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::draft::CalleeDraft;
use super::refusal::Refusal;
use super::single_exit;
use crate::ir::spirv::{Capability, MemoryModel, Op};
use crate::ir::{Block, Editor, Flow, Function, Globals, Id, IdMap, Instruction, Nesting};
use crate::passes::variables::is_variable_length_array;

/// What the splicer must know about a block.
#[derive(Clone, Copy, Default)]
pub struct BlockContext {
    pub depth: u32,
    pub in_continue: bool,
    pub is_loop_header: bool,
    pub is_single_block_loop: bool,
}

/// The place of each block, in order. A kernel's constructs are only hints, and set no rules.
pub fn places(body: &[Instruction], is_structured: bool) -> Rc<[BlockContext]> {
    let flow = Flow::of(body);
    let describe = |(index, (block, nesting)): (usize, (&Block, Option<Nesting>))| {
        let nesting = if is_structured { nesting.unwrap_or_default() } else { Default::default() };
        let continues_itself = block.continue_target == Some(index);
        let is_single_block_loop = continues_itself && block.successors.contains(&index);
        BlockContext {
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
    pub places: Rc<[BlockContext]>,
    pub result: Option<Id>,
    /// For ids made while reshaping, the id of the callee whose decorations they carry.
    pub stands_for: IdMap<Id>,
    pub depth: u32,
}

impl Template {
    fn of(mut draft: CalleeDraft, callee: &Function, in_continue: bool) -> Result<Self, Refusal> {
        draft.take_blocks(callee.body())?;
        let parameters =
            callee.parameters().map(|parameter| draft.bind(parameter)).collect::<Result<_, _>>()?;
        let result = single_exit::make(&mut draft, callee.return_type(), in_continue)?;
        let code = draft.blocks.concat();
        let places = places(&code, draft.is_structured);
        Ok(Self {
            parameters,
            copied_parameters: draft.copied_parameters,
            variables: draft.variables,
            result,
            stands_for: draft.stands_for,
            depth: places.iter().map(|place| place.depth).max().unwrap_or(0),
            places,
            code,
        })
    }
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
            Template::of(CalleeDraft::new(editor, is_structured), callee, in_continue).map(Rc::new)
        };
        self.made.entry((callee.id(), in_continue)).or_insert_with(build).clone()
    }
}

fn check_copyable(callee: &Function) -> Result<(), Refusal> {
    for instruction in callee.body() {
        let unknown = instruction.unknown_words();
        // With an unknown opcode, any word could be a result that a second copy would define again.
        let is_wholly_unknown = unknown.len() == instruction.words().len();
        if unknown.iter().any(|word| is_wholly_unknown || callee.defined_ids().contains(&Id(*word)))
        {
            return Err(Refusal::UnknownInstruction(instruction.opcode()));
        }
    }
    let frees_stack = || callee.body().iter().any(|it| it.is(Op::RestoreMemoryINTEL));
    if callee.body().iter().any(is_variable_length_array) && !frees_stack() {
        return Err(Refusal::UnfreedStack);
    }
    Ok(())
}
