//! Edits SPIR-V: an `Editor` collects changes to a module, and then builds the next module from
//! them.
//!
//! Ids that survive never change, and untouched functions stay shared with the input. New ids
//! follow the module's bound.
//!
//! `set_code` replaces a function's code, `set_global` replaces or deletes one instruction at
//! module scope, and `remove` deletes an id with its names and decorations. The editor reuses a
//! type or a constant that the module already has, and puts each new declaration in its proper
//! section.
//!
//! It does not validate. Whoever edits must keep the code valid.

mod constants;
mod layout;
mod removal;

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::spirv::{Capability, Op, StorageClass};
use super::{
    Function, Globals, ID_BOUND_LIMIT, Id, IdMap, IdSet, Instruction, Module, string_words,
};
use crate::ir::words;
use layout::Section;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the result would need ids above SPIR-V's limit of {ID_BOUND_LIMIT}; if the module's ids are \
     sparse, run `spirv-opt: --compact-ids` first"
)]
pub struct OutOfIds;

/// Ids from here up are never given out, so an edit may use them as placeholders.
pub const FIRST_PLACEHOLDER: Id = Id(1 << 31);

/// Questions about [`Self::globals`] see the input, not what has been added since.
pub struct Editor<'a> {
    pub input: &'a Module,
    pub globals: &'a Globals,
    first_id: u32,
    /// Counted apart from the ids, which saturate when a module claims the largest bound.
    fresh_ids: u64,
    /// New module-scope instructions, for the end of each section.
    added: BTreeMap<Section, Vec<Instruction>>,
    /// New declarations that something in the module scope needs, by the position of that.
    inserted: BTreeMap<usize, Vec<Instruction>>,
    insert_before: Option<usize>,
    /// Types and constants by content, with a result id of 0. Each with the first position in the
    /// module scope that can refer to it.
    interned: Option<FxHashMap<Instruction, (Id, usize)>>,
    /// For each new id that has decorations, the id of the input that they came from.
    decorated_like: IdMap<Id>,
    /// What stands in the place of a module-scope instruction, by its position.
    changed_globals: FxHashMap<usize, Vec<Instruction>>,
    changed_functions: FxHashMap<usize, Function>,
    new_functions: Vec<Function>,
    removed: IdSet,
}

impl<'a> Editor<'a> {
    pub fn new(input: &'a Module) -> Self {
        // An invalid module may understate its bound.
        let outside = input
            .globals
            .instructions()
            .iter()
            .chain(input.trailer.iter())
            .filter_map(Instruction::result);
        let highest = input
            .functions
            .iter()
            .map(|it| it.highest_id())
            .chain(outside)
            .max()
            .unwrap_or(Id::INVALID);
        let first_id = input.header.bound.max(highest.word().saturating_add(1));
        Self {
            input,
            globals: &input.globals,
            first_id,
            fresh_ids: 0,
            added: BTreeMap::new(),
            inserted: BTreeMap::new(),
            insert_before: None,
            interned: None,
            decorated_like: IdMap::default(),
            changed_globals: FxHashMap::default(),
            changed_functions: FxHashMap::default(),
            new_functions: Vec::new(),
            removed: IdSet::default(),
        }
    }

    /// Running out is reported by [`Self::finish`].
    pub fn fresh_id(&mut self) -> Id {
        let id = Id(self.bound());
        self.fresh_ids += 1;
        id
    }

    fn bound(&self) -> u32 {
        u32::try_from(u64::from(self.first_id) + self.fresh_ids).unwrap_or(u32::MAX)
    }

    pub fn check_ids(&self) -> Result<(), OutOfIds> {
        // Whoever made a module that is already past the limit has raised it.
        let limit =
            if self.first_id > ID_BOUND_LIMIT { FIRST_PLACEHOLDER.word() } else { ID_BOUND_LIMIT };
        if self.fresh_ids > 0 && self.bound() > limit { Err(OutOfIds) } else { Ok(()) }
    }

    /// Adds any module-scope instruction, at the end of the section where its kind belongs.
    pub fn declare(&mut self, instruction: Instruction) {
        match (Section::of(&instruction), self.insert_before) {
            (Section::Declarations, Some(position)) => self.inserted.entry(position).or_default(),
            (section, _) => self.added.entry(section).or_default(),
        }
        .push(instruction);
    }

    /// Makes constants that the module-scope instruction at a position can refer to.
    pub fn before_global<T>(&mut self, position: usize, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.insert_before.replace(position);
        let made = make(self);
        self.insert_before = outer;
        made
    }

    /// The id of a type or constant, declaring it unless the module has it.
    pub fn intern(&mut self, op: Op, result_type: Option<Id>, args: &[u32]) -> Id {
        let build = |id| Instruction::new(op, &words![result_type, id, args]);
        let globals = self.globals;
        let known = self.interned.get_or_insert_with(|| reusable_declarations(globals));
        let here = self.insert_before.unwrap_or(usize::MAX);
        if let Some(&(id, _)) = known.get(&build(0)).filter(|(_, visible)| *visible <= here) {
            return id;
        }
        let id = self.fresh_id();
        self.interned.get_or_insert_default().insert(build(0), (id, here));
        self.declare(build(id.word()));
        id
    }

    /// Whether a module may declare a type of this kind only once.
    pub fn is_unique_type(op: Op) -> bool {
        use Op::*;
        op.is_type()
            && !matches!(
                op,
                TypeStruct | TypeArray | TypeRuntimeArray | TypePointer | TypeUntypedPointerKHR
            )
    }

    /// Appends an instruction with a new id, and gives that.
    pub fn emit(&mut self, code: &mut Vec<Instruction>, op: Op, type_id: Id, args: &[u32]) -> Id {
        let id = self.fresh_id();
        code.push(Instruction::new(op, &words![type_id, id, args]));
        id
    }

    /// Whether an entry point must list a variable that it uses. From SPIR-V 1.4 on it lists all.
    pub fn must_list(&self, class: StorageClass) -> bool {
        matches!(class, StorageClass::Input | StorageClass::Output)
            || self.input.version() >= (1, 4)
    }

    /// Declares a module-scope variable that every entry point may use.
    pub fn add_global(&mut self, class: StorageClass, pointer: Id, initial: Option<Id>) -> Id {
        let (id, input) = (self.fresh_id(), self.input);
        self.declare(Instruction::new(Op::Variable, &words![pointer, id, class as u32, initial]));
        for (position, entry) in input.globals.instructions().iter().enumerate() {
            if entry.is(Op::EntryPoint) && self.must_list(class) {
                self.set_global(position, vec![entry.with_words(&words![entry.words(), id])]);
            }
        }
        id
    }

    pub fn require(&mut self, capability: Capability) {
        self.declare_once(Instruction::new(Op::Capability, &words![capability as u32]));
    }

    pub fn require_extension(&mut self, name: &str) {
        self.declare_once(Instruction::new(Op::Extension, &string_words(name)));
    }

    fn declare_once(&mut self, instruction: Instruction) {
        if !self.globals.instructions().contains(&instruction) {
            self.declare(instruction);
        }
    }

    pub fn name(&mut self, id: Id, name: &str) {
        self.declare(Instruction::new(Op::Name, &words![id, string_words(name)]));
    }

    pub fn uint_type(&mut self, width: u32) -> Id {
        self.intern(Op::TypeInt, None, &words![width, 0])
    }

    pub fn uint(&mut self, value: u32) -> Id {
        let uint = self.uint_type(32);
        self.intern(Op::Constant, Some(uint), &words![value])
    }

    pub fn null(&mut self, type_id: Id) -> Id {
        self.intern(Op::ConstantNull, Some(type_id), &[])
    }

    pub fn undef(&mut self, type_id: Id) -> Id {
        self.intern(Op::Undef, Some(type_id), &[])
    }

    fn decoration_source(&self, id: Id) -> Id {
        self.decorated_like.get(&id).copied().unwrap_or(id)
    }

    pub fn is_decorated(&self, id: Id) -> bool {
        self.globals.decorations(self.decoration_source(id)).next().is_some()
    }

    /// Gives a new id the decorations of an old or new one, grouped ones included.
    pub fn copy_decorations(&mut self, from: Id, to: Id) {
        let source = self.decoration_source(from);
        for decorated in self.globals.decorations(source).filter(|it| it.member.is_none()) {
            self.decorate_as(decorated.instruction, to);
            self.decorated_like.insert(to, source);
        }
    }

    /// Repeats a decorating instruction for another target.
    pub fn decorate_as(&mut self, decoration: &Instruction, target: Id) {
        let mut copy = decoration.clone();
        copy.set_id(0, target);
        self.declare(copy);
    }

    pub fn copy_name(&mut self, from: Id, to: Id) {
        if let Some(mut name) = self.globals.naming(from).cloned() {
            name.set_id(0, to);
            self.declare(name);
        }
    }

    /// Replaces the module-scope instruction at a position with any number of others.
    pub fn set_global(&mut self, position: usize, replacement: Vec<Instruction>) {
        self.changed_globals.insert(position, replacement);
    }

    /// A function as it stands now.
    pub fn function(&self, position: usize) -> &Function {
        self.changed_functions.get(&position).unwrap_or(&self.input.functions[position])
    }

    pub fn set_code(&mut self, position: usize, code: Vec<Instruction>) {
        self.changed_functions.insert(position, self.input.functions[position].with_code(code));
    }

    pub fn set_function(
        &mut self,
        position: usize,
        preamble: Vec<Instruction>,
        code: Vec<Instruction>,
    ) {
        self.changed_functions.insert(position, Function::new(preamble, code));
    }

    pub fn add_function(&mut self, code: Vec<Instruction>) {
        self.new_functions.push(Function::new(Vec::new(), code));
    }

    /// Deletes a function or module-scope declaration, and all that names or decorates an id.
    pub fn remove(&mut self, id: Id) {
        self.removed.insert(id);
    }

    /// Rewrites every function: `replace` appends what takes each instruction's place, or gives up
    /// on the whole module. Also `None` if nothing has changed, or the ids ran out.
    pub fn rewrite(
        mut self,
        mut replace: impl FnMut(&mut Self, &Instruction, &mut Vec<Instruction>) -> Option<()>,
    ) -> Option<Module> {
        let input = self.input;
        for (position, function) in input.functions.iter().enumerate() {
            let mut code = Vec::with_capacity(function.code().len());
            function.code().iter().try_for_each(|it| replace(&mut self, it, &mut code))?;
            if code != function.code() {
                self.set_code(position, code);
            }
        }
        self.finish().ok().filter(|edited| edited != input)
    }

    pub fn finish(mut self) -> Result<Module, OutOfIds> {
        let mut module = self.input.clone();
        for (position, function) in self.changed_functions.drain() {
            module.functions[position] = Arc::new(function);
        }
        module.functions.extend(self.new_functions.drain(..).map(Arc::new));
        if let Some(globals) = self.edited_globals() {
            module.globals = Arc::new(Globals::new(globals));
        }
        let removed = std::mem::take(&mut self.removed);
        removal::remove(&mut module, removed, || self.fresh_id());
        self.check_ids()?;
        if self.fresh_ids > 0 {
            module.header.bound = self.bound();
        }
        Ok(module)
    }

    fn edited_globals(&mut self) -> Option<Vec<Instruction>> {
        if self.added.is_empty() && self.inserted.is_empty() && self.changed_globals.is_empty() {
            return None;
        }
        let old = self.globals.instructions();
        for (section, added) in std::mem::take(&mut self.added) {
            self.inserted.entry(section.end(old)).or_default().extend(added);
        }
        let mut globals =
            Vec::with_capacity(old.len() + self.inserted.values().map(Vec::len).sum::<usize>());
        for (position, instruction) in old.iter().enumerate() {
            globals.extend(self.inserted.remove(&position).into_iter().flatten());
            match self.changed_globals.remove(&position) {
                Some(replacement) => globals.extend(replacement),
                None => globals.push(instruction.clone()),
            }
        }
        globals.extend(self.inserted.remove(&old.len()).into_iter().flatten());
        Some(globals)
    }
}

fn reusable_declarations(globals: &Globals) -> FxHashMap<Instruction, (Id, usize)> {
    let mut known = FxHashMap::default();
    for (position, instruction) in globals.instructions().iter().enumerate() {
        let Some(id) = instruction.result() else { continue };
        let is_reusable = match instruction.op() {
            op if Editor::is_unique_type(op) => true,
            Op::Constant
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::ConstantNull
            | Op::ConstantComposite
            | Op::Undef => globals.decorations(id).next().is_none(),
            _ => false,
        };
        if is_reusable {
            let mut key = instruction.clone();
            key.words_mut()[usize::from(instruction.result_type().is_some())] = 0;
            known.entry(key).or_insert((id, position + 1));
        }
    }
    known
}
