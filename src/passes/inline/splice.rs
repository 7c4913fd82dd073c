//! Rewrites one caller in a single sweep, copying templates in where its calls stood.
//!
//! A copy's entry joins the block of the call and its exit joins the code after it, so a callee
//! without branches adds no block. The first part of a split block keeps its label, and with it
//! every branch and merge instruction that names it; only phis must learn of the last part.

use std::rc::Rc;

use super::debug::{InlinedAt, Position};
use super::draft::label;
use super::inliner::Inliner;
use super::refusal::{NESTING_LIMIT, Refusal};
use super::template::{BlockContext, Template, places};
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Editor, Function, Id, IdMap, IdSet, Instruction, debug_info, words};
use crate::passes::PassError;
use crate::passes::variables::{add_variables, end_of_variables};

/// The caller's body or one copy, part of the way through.
struct Frame {
    code: std::vec::IntoIter<Instruction>,
    places: Rc<[BlockContext]>,
    blocks_begun: usize,
    /// The label of the current block, as this frame's phis know it.
    label: Id,
    /// The place of the call that this is a copy for.
    outer: BlockContext,
    /// Where the source stood at that call; `None` for the caller itself.
    resume: Option<Position>,
    /// Set once the current block's `OpLoopMerge` has gone ahead, with its new continue target.
    moved_merge: Option<Option<Id>>,
}

/// A loop header that is being written, and whose `OpLoopMerge` is still to come.
struct OpenHeader {
    frame: usize,
    start: usize,
    merge: Instruction,
    is_single_block: bool,
}

struct Splicer<'i, 'a> {
    inliner: &'i mut Inliner<'a>,
    caller: Id,
    frames: Vec<Frame>,
    code: Vec<Instruction>,
    variables: Vec<Instruction>,
    /// The ids that a `DebugDeclare` may name.
    memory_objects: IdSet,
    current_label: Id,
    position: Position,
    open_header: Option<OpenHeader>,
    /// For each block that was split or joined to another, the label of its last part.
    last_parts: IdMap<Id>,
}

/// The caller's new code, or `None` if no call in it could be inlined.
pub fn expand(
    inliner: &mut Inliner,
    caller: &Function,
) -> Result<Option<Vec<Instruction>>, PassError> {
    if !inliner.calls_in(caller.id()).any(|call| inliner.is_selected(call, false)) {
        return Ok(None);
    }
    let calls_before = inliner.inlined_calls;
    let root =
        Frame::new(caller.body().to_vec(), places(caller.body(), inliner.templates.is_structured));
    let objects =
        caller.code().iter().filter(|it| it.is_variable() || it.is(Op::FunctionParameter));
    let mut splicer = Splicer {
        inliner,
        caller: caller.id(),
        frames: vec![root],
        code: caller.signature().to_vec(),
        variables: Vec::new(),
        memory_objects: objects.filter_map(Instruction::result).collect(),
        current_label: Id::INVALID,
        position: Position::default(),
        open_header: None,
        last_parts: IdMap::default(),
    };
    splicer.sweep()?;
    Ok((splicer.inliner.inlined_calls > calls_before).then(|| splicer.finish()))
}

impl Frame {
    fn new(code: Vec<Instruction>, places: Rc<[BlockContext]>) -> Self {
        Self {
            code: code.into_iter(),
            places,
            blocks_begun: 0,
            label: Id::INVALID,
            outer: BlockContext::default(),
            resume: None,
            moved_merge: None,
        }
    }

    fn place(&self) -> BlockContext {
        let own = self.places.get(self.blocks_begun.wrapping_sub(1)).copied().unwrap_or_default();
        BlockContext {
            depth: own.depth + self.outer.depth,
            in_continue: own.in_continue || self.outer.in_continue,
            ..own
        }
    }
}

impl Splicer<'_, '_> {
    fn sweep(&mut self) -> Result<(), PassError> {
        while let Some(top) = self.frames.len().checked_sub(1) {
            let Some(instruction) = self.frames[top].code.next() else {
                self.end_frame();
                continue;
            };
            match instruction.op() {
                Op::Label => self.begin_block(top, instruction),
                Op::LoopMerge => self.loop_merge(top, instruction),
                Op::FunctionCall if self.inliner.is_selected(&instruction, top > 0) => {
                    self.call(top, instruction)?
                }
                _ => self.emit(instruction),
            }
        }
        Ok(())
    }

    fn emit(&mut self, instruction: Instruction) {
        if instruction.is(Op::Label) {
            self.current_label = instruction.result_id();
            self.open_header = None;
        }
        self.position.observe(&instruction);
        self.code.push(instruction);
    }

    fn end_block(&mut self, label: Id) {
        if label != self.current_label {
            self.last_parts.insert(label, self.current_label);
        }
    }

    fn begin_block(&mut self, top: usize, instruction: Instruction) {
        let frame = &mut self.frames[top];
        let previous = std::mem::replace(&mut frame.label, instruction.result_id());
        frame.blocks_begun += 1;
        let (is_entry, place) = (frame.blocks_begun == 1, frame.place());
        if is_entry && top > 0 {
            return;
        }
        self.end_block(previous);
        self.emit(instruction);
        let merge = self.frames[top]
            .code
            .as_slice()
            .iter()
            .take_while(|_| place.is_loop_header)
            .find(|it| it.is(Op::LoopMerge));
        self.open_header = merge.map(|merge| OpenHeader {
            frame: top,
            start: self.code.len(),
            merge: merge.clone(),
            is_single_block: place.is_single_block_loop,
        });
    }

    fn end_frame(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        match frame.resume {
            Some(resume) => self.resume_at(&resume),
            None => self.end_block(frame.label),
        }
    }

    fn resume_at(&mut self, position: &Position) {
        for marker in position.restate(&self.position, &mut self.inliner.editor) {
            self.emit(marker);
        }
    }

    /// A loop's back edge must lead to the block with its `OpLoopMerge`. So before a header can be
    /// split, that instruction moves up behind the phis, and the rest becomes a block of its own.
    fn close_header(&mut self) {
        let Some(mut header) = self.open_header.take() else { return };
        let editor = &mut self.inliner.editor;
        let rest = editor.fresh_id();
        let continue_target = header.is_single_block.then(|| editor.fresh_id());
        header.merge.set_id(1, continue_target.unwrap_or(header.merge.id(1)));
        self.frames[header.frame].moved_merge = Some(continue_target);
        let phis = self.code[header.start..]
            .iter()
            .rposition(|it| it.is(Op::Phi))
            .map_or(0, |last| last + 1);
        let moved = self.code.split_off(header.start + phis);
        let mut after_phis = Position::default();
        for it in self.code[header.start..].iter() {
            after_phis.observe(it);
        }
        for it in [header.merge, Instruction::branch(rest), label(rest)] {
            self.emit(it);
        }
        self.resume_at(&after_phis);
        for it in moved {
            self.emit(it);
        }
    }

    fn loop_merge(&mut self, top: usize, merge: Instruction) {
        self.open_header = None;
        match self.frames[top].moved_merge.take() {
            None => self.emit(merge),
            Some(None) => {}
            Some(Some(continue_target)) => {
                [Instruction::branch(continue_target), label(continue_target)]
                    .into_iter()
                    .for_each(|it| self.emit(it))
            }
        }
    }

    fn call(&mut self, top: usize, call: Instruction) -> Result<(), PassError> {
        let place = self.frames[top].place();
        let template = match self.template_for(&call, place) {
            Ok(template) => template,
            Err(reason) => {
                self.inliner.refusals.add(self.caller, call.id(0), reason);
                self.emit(call);
                return Ok(());
            }
        };
        self.inliner.check_growth(self.caller, template.code.len() as u64)?;
        self.inliner.growth += template.code.len() as u64;
        self.inliner.inlined_calls += 1;
        if template.places.len() > 1 {
            self.close_header();
        }
        let code = self.instantiate(&template, &call);
        self.frames.push(Frame {
            outer: place,
            resume: Some(self.position.clone()),
            ..Frame::new(code, template.places.clone())
        });
        Ok(())
    }

    fn template_for(
        &mut self,
        call: &Instruction,
        place: BlockContext,
    ) -> Result<Rc<Template>, Refusal> {
        let inliner = &mut *self.inliner;
        inliner.check_policy(call.id(0))?;
        let callee = inliner.graph.function(call.id(0)).ok_or(Refusal::NoBody)?;
        if callee.parameters().count() != call.ids_from(1).len() {
            return Err(Refusal::ArgumentMismatch);
        }
        if place.in_continue && callee.body().iter().any(Instruction::ends_invocation) {
            return Err(Refusal::EndsInvocationInContinue);
        }
        let template = inliner.templates.get(&mut inliner.editor, callee, place.in_continue)?;
        if place.depth + template.depth > NESTING_LIMIT {
            Err(Refusal::TooDeep)
        } else {
            Ok(template)
        }
    }

    /// A copy with fresh ids. The call's own id lives on as its result, so no use of it changes.
    fn instantiate(&mut self, template: &Template, call: &Instruction) -> Vec<Instruction> {
        let editor = &mut self.inliner.editor;
        let (callee, call_id) = (call.id(0), call.result_id());
        let mut ids: IdMap<Id> =
            template.parameters.iter().copied().zip(call.ids_from(1).iter().copied()).collect();
        for instruction in template.variables.iter().chain(&template.code) {
            let Some(old) = instruction.result() else { continue };
            // A nested call must not take over the id by which a saved step knows this one.
            let is_result = template.result == Some(old)
                && !instruction.is(Op::FunctionCall)
                && !editor.is_decorated(call_id);
            let new = if is_result { call_id } else { editor.fresh_id() };
            copy_annotations(editor, template, instruction, new);
            ids.insert(old, new);
        }
        let renumber = |id| ids.get(&id).copied().unwrap_or(id);
        let copy = |instruction: &Instruction| {
            let mut copy = instruction.clone().inlined_from(callee);
            copy.map_ids(renumber);
            copy
        };
        self.variables.extend(template.variables.iter().map(copy));
        self.memory_objects
            .extend(template.variables.iter().filter_map(Instruction::result).map(renumber));
        let mut inlined_at = InlinedAt::new(&self.position);
        let mut code = Vec::with_capacity(template.code.len() + 1);
        for mut instruction in template.code.iter().map(copy) {
            let declared = instruction.id(debug_info::OPERANDS + 1);
            match instruction.debug_info() {
                Some(debug_info::SCOPE) => inlined_at.extend(&mut instruction, editor),
                Some(debug_info::DECLARE)
                    if !self.memory_objects.contains(&declared)
                        && !is_declarable(editor, declared) =>
                {
                    editor.remove(instruction.result_id());
                    continue;
                }
                _ => {}
            }
            code.push(instruction);
        }
        match template.result.map(renumber) {
            Some(result) if result == call_id => {}
            Some(result) => code.push(
                Instruction::new(Op::CopyObject, &words![call.type_id(), call_id, result])
                    .inlined_from(callee),
            ),
            None => editor.remove(call_id),
        }
        code
    }

    fn finish(mut self) -> Vec<Instruction> {
        for phi in self.code.iter_mut().filter(|it| it.is(Op::Phi)) {
            for [_, from] in phi.words_as_ids_mut().as_chunks_mut().0.iter_mut().skip(1) {
                *from = self.last_parts.get(from).copied().unwrap_or(*from);
            }
        }
        let mut code = super::sampled_images::recreate(self.code, &mut self.inliner.editor);
        add_variables(&mut code, self.variables);
        keep_definition_in_entry(&mut code);
        code.push(Instruction::new(Op::FunctionEnd, &[]));
        code
    }
}

/// Besides a local or a parameter, `DebugDeclare` takes a global variable or `DebugInfoNone`.
fn is_declarable(editor: &Editor, id: Id) -> bool {
    editor.globals.definition(id).is_some_and(|it| it.is_variable() || it.debug_info().is_some())
}

fn copy_annotations(editor: &mut Editor, template: &Template, original: &Instruction, new: Id) {
    let old = original.result_id();
    if original.is_variable() {
        editor.copy_name(old, new);
    }
    if !template.copied_parameters.contains(&old) {
        return editor.copy_decorations(template.stands_for.get(&old).copied().unwrap_or(old), new);
    }
    // The others describe a parameter as such, and are wrong on a value or a variable.
    let carries_over = [Decoration::NonUniform as u32, Decoration::Alignment as u32];
    for decorated in
        editor.globals.decorations(old).filter(|it| carries_over.contains(&it.decoration))
    {
        editor.decorate_as(decorated.instruction, new);
    }
}

/// `DebugFunctionDefinition` belongs in the first block, which a call before it may have ended.
fn keep_definition_in_entry(code: &mut [Instruction]) {
    let definition =
        code.iter().position(|it| it.debug_info() == Some(debug_info::FUNCTION_DEFINITION));
    if let Some(definition) =
        definition.filter(|&at| code[..at].iter().any(Instruction::is_terminator))
    {
        let start = end_of_variables(code).min(definition);
        code[start..=definition].rotate_right(1);
    }
}
