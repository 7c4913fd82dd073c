//! Collects the changes of one pass and builds the next module from them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Note, Outcome, PassError, name_list, removal};
use crate::ir::spirv::Op;
use crate::ir::{Function, Globals, ID_BOUND_LIMIT, Id, IdMap, IdSet, Instruction, Module};

/// Ids from here up are never given out, so a pass may use them as placeholders.
pub const FIRST_PLACEHOLDER: Id = 1 << 31;

/// Questions about [`Self::globals`] see the input, not what has been added since.
pub struct Editor<'a> {
    pub input: &'a Module,
    pub globals: &'a Globals,
    first_id: Id,
    /// Counted apart from the ids, which saturate when a module claims the largest bound.
    fresh_ids: u64,
    /// New types, constants and debug info, for the end of the module scope.
    declarations: Vec<Instruction>,
    /// Types and constants by content, with a result id of 0.
    interned: Option<FxHashMap<Instruction, Id>>,
    names: Vec<Instruction>,
    decorations: Vec<Instruction>,
    /// For each new id that has decorations, the id of the input that they came from.
    decorated_like: IdMap<Id>,
    /// What stands in the place of a module-scope instruction, by its position.
    changed_globals: FxHashMap<usize, Vec<Instruction>>,
    changed_functions: FxHashMap<usize, Function>,
    new_functions: Vec<Function>,
    removed: IdSet,
    pub notes: Vec<Note>,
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
        let highest =
            input.functions.iter().map(|it| it.highest_id()).chain(outside).max().unwrap_or(0);
        let first_id = input.header.bound.max(highest.saturating_add(1));
        Self {
            input,
            globals: &input.globals,
            first_id,
            fresh_ids: 0,
            declarations: Vec::new(),
            interned: None,
            names: Vec::new(),
            decorations: Vec::new(),
            decorated_like: IdMap::default(),
            changed_globals: FxHashMap::default(),
            changed_functions: FxHashMap::default(),
            new_functions: Vec::new(),
            removed: IdSet::default(),
            notes: Vec::new(),
        }
    }

    /// Running out is reported by [`Self::finish`].
    pub fn fresh_id(&mut self) -> Id {
        let id = self.bound();
        self.fresh_ids += 1;
        id
    }

    fn bound(&self) -> Id {
        Id::try_from(u64::from(self.first_id) + self.fresh_ids).unwrap_or(Id::MAX)
    }

    pub fn check_ids(&self) -> Result<(), PassError> {
        // Whoever made a module that is already past the limit has raised it.
        let limit = if self.first_id > ID_BOUND_LIMIT { FIRST_PLACEHOLDER } else { ID_BOUND_LIMIT };
        if self.fresh_ids > 0 && self.bound() > limit { Err(PassError::OutOfIds) } else { Ok(()) }
    }

    pub fn declare(&mut self, instruction: Instruction) {
        self.declarations.push(instruction);
    }

    /// The id of a type or constant, declaring it unless the module has it.
    pub fn intern(&mut self, op: Op, result_type: Option<Id>, args: &[u32]) -> Id {
        let build = |id| Instruction::new(op, &[result_type.as_slice(), &[id], args].concat());
        let globals = self.globals;
        let known = self.interned.get_or_insert_with(|| reusable_declarations(globals));
        if let Some(&id) = known.get(&build(0)) {
            return id;
        }
        let id = self.fresh_id();
        self.interned.get_or_insert_default().insert(build(0), id);
        self.declare(build(id));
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

    pub fn uint_type(&mut self, width: u32) -> Id {
        self.intern(Op::TypeInt, None, &[width, 0])
    }

    pub fn uint(&mut self, value: u32) -> Id {
        let uint = self.uint_type(32);
        self.intern(Op::Constant, Some(uint), &[value])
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
        copy.set_arg(0, target);
        self.decorations.push(copy);
    }

    pub fn copy_name(&mut self, from: Id, to: Id) {
        if let Some(mut name) = self.globals.naming(from).cloned() {
            name.set_arg(0, to);
            self.names.push(name);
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

    pub fn add_function(&mut self, code: Vec<Instruction>) {
        self.new_functions.push(Function::new(Vec::new(), code));
    }

    /// Deletes a function or module-scope declaration, and all that names or decorates an id.
    pub fn remove(&mut self, id: Id) {
        self.removed.insert(id);
    }

    /// Adds a note that ends in the names of some ids, unless there are none.
    pub fn note_about(&mut self, note: fn(String) -> Note, text: &str, ids: &[Id]) {
        if !ids.is_empty() {
            self.notes.push(note(format!("{text}: {}", name_list(self.input, ids))));
        }
    }

    pub fn finish(mut self) -> Result<Outcome, PassError> {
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
        Ok(Outcome { module, notes: self.notes })
    }

    fn edited_globals(&mut self) -> Option<Vec<Instruction>> {
        let added = self.names.len() + self.decorations.len() + self.declarations.len();
        if added + self.changed_globals.len() == 0 {
            return None;
        }
        // Names are only ever copied, so their section exists.
        let old = self.globals.instructions();
        let last_name = old.iter().rposition(|it| it.is(Op::Name));
        let first_type = old.iter().position(|it| it.op().is_type() || it.is_line());
        let mut globals = Vec::with_capacity(old.len() + added);
        for (position, instruction) in old.iter().enumerate() {
            if Some(position) == first_type {
                globals.append(&mut self.decorations);
            }
            match self.changed_globals.remove(&position) {
                Some(replacement) => globals.extend(replacement),
                None => globals.push(instruction.clone()),
            }
            if Some(position) == last_name {
                globals.append(&mut self.names);
            }
        }
        globals.append(&mut self.declarations);
        Some(globals)
    }
}

fn reusable_declarations(globals: &Globals) -> FxHashMap<Instruction, Id> {
    let mut known = FxHashMap::default();
    for instruction in globals.instructions() {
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
            known.entry(key).or_insert(id);
        }
    }
    known
}
