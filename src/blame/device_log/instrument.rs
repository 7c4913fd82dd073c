//! Adds the code that logs.

use super::format::{CHECKPOINTS, DISCARD, HASH_FACTOR, LogPlan, WINDOW};
use crate::ir::spirv::Op;
use crate::ir::{EntryPoint, Id, Module, words};
use crate::passes::EntryEditor;

struct Logger<'a> {
    shader: EntryEditor<'a>,
    buffer: Id,
    /// Private variables: the stream's length, its hash, and 1 in the invocation that logs.
    length: Id,
    hash: Id,
    is_chosen: Id,
}

/// The module with a buffer for the log at `binding` of set 0. `None` for a stage that cannot log.
pub fn instrumented(
    module: &Module,
    entry: &EntryPoint,
    plan: &LogPlan,
    binding: u32,
) -> Option<Module> {
    let mut shader = EntryEditor::new(module, entry);
    let buffer = shader.buffer(binding, Some(DISCARD + 1));
    let [length, hash, is_chosen] = [(); 3].map(|()| shader.private_word());
    let mut logger = Logger { shader, buffer, length, hash, is_chosen };
    let [log, hash_and_log] =
        [false, true].map(|is_hashed| logger.log_function(plan.start, is_hashed));
    for (position, function) in module.functions.iter().enumerate() {
        let (mut label, mut has_chosen) = (None, function.id() != entry.function);
        for instruction in function.code() {
            let leads_block = instruction.is(Op::Phi)
                || instruction.is_variable()
                || instruction.is_non_semantic();
            if let Some(label) = label.take_if(|_| !leads_block) {
                if !std::mem::replace(&mut has_chosen, true) {
                    logger.choose(plan.invocation)?;
                }
                if plan.logged.contains(&label) {
                    let word = logger.shader.out.editor.uint(label.word());
                    logger.shader.call(hash_and_log, &[word]);
                }
                if plan.checkpoints.contains(&label) {
                    logger.checkpoint();
                }
            }
            logger.shader.out.code.push(instruction.clone());
            match (instruction.result(), instruction.result_type()) {
                (Some(id), None) if instruction.is(Op::Label) => label = Some(id),
                (Some(id), Some(type_id)) if plan.logged.contains(&id) => {
                    let function = if plan.hashed.contains(&id) { hash_and_log } else { log };
                    for word in logger.shader.out.split(id, type_id) {
                        logger.shader.call(function, &[word]);
                    }
                }
                _ => {}
            }
        }
        let out = &mut logger.shader.out;
        out.editor.set_code(position, std::mem::take(&mut out.code));
    }
    logger.shader.finish(entry.function).ok()
}

impl Logger<'_> {
    /// Stores a word at an index below `limit`, plus `base`, if this is the invocation that logs.
    fn write(&mut self, index: Id, limit: u32, base: u32, word: Id) {
        let out = &mut self.shader.out;
        let chosen = out.word(Op::Load, &words![self.is_chosen]);
        let limit = out.with_constant(Op::IMul, chosen, limit);
        let is_wanted = out.test(Op::ULessThan, &[index, limit]);
        let place = out.with_constant(Op::IAdd, index, base);
        let discard = out.editor.uint(DISCARD);
        let place = out.word(Op::Select, &words![is_wanted, place, discard]);
        let pointer = self.shader.word_in(self.buffer, place);
        self.shader.out.push(Op::Store, &words![pointer, word]);
    }

    fn log_function(&mut self, start: u32, is_hashed: bool) -> Id {
        let (function, parameters) = self.shader.begin_function(1);
        let (out, word) = (&mut self.shader.out, parameters[0]);
        let length = out.word(Op::Load, &words![self.length]);
        let longer = out.with_constant(Op::IAdd, length, 1);
        out.push(Op::Store, &words![self.length, longer]);
        let index = out.with_constant(Op::ISub, length, start);
        self.write(index, WINDOW, 0, word);
        if is_hashed {
            let out = &mut self.shader.out;
            let hash = out.word(Op::Load, &words![self.hash]);
            let hash = out.with_constant(Op::IMul, hash, HASH_FACTOR);
            let hash = out.word(Op::IAdd, &words![hash, word]);
            out.push(Op::Store, &words![self.hash, hash]);
        }
        self.shader.end_function();
        function
    }

    fn checkpoint(&mut self) {
        let out = &mut self.shader.out;
        let [length, hash] = [self.length, self.hash].map(|it| out.word(Op::Load, &words![it]));
        let window = out.with_constant(Op::UDiv, length, WINDOW);
        self.write(window, CHECKPOINTS, WINDOW, hash);
    }

    /// Starts the entry point by finding out whether this is the invocation that logs.
    fn choose(&mut self, invocation: [u32; 3]) -> Option<()> {
        let coordinates = self.shader.coordinates()?;
        let out = &mut self.shader.out;
        let (zero, mut chosen) = (out.editor.uint(0), out.editor.uint(1));
        for (coordinate, wanted) in coordinates.into_iter().zip(invocation) {
            let wanted = out.editor.uint(wanted);
            let is_equal = out.test(Op::IEqual, &[coordinate, wanted]);
            chosen = out.word(Op::Select, &words![is_equal, chosen, zero]);
        }
        out.push(Op::Store, &words![self.is_chosen, chosen]);
        Some(())
    }
}
