//! An editor with every function's code at hand, which cleans up after the ids that vanish.

use rustc_hash::FxHashMap;

use super::reference::CodeRef;
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Editor, Globals, Id, IdMap, IdSet, Index, Instruction, Module, Site, words};
use crate::passes::PassError;

pub type Result<T> = std::result::Result<T, PassError>;

pub fn refuse<T>(reason: impl Into<String>) -> Result<T> {
    Err(PassError::Refused(reason.into()))
}

/// `input`, `globals`, `index` and every [`Site`] are those of the module before the edit.
pub struct Rewriter<'a> {
    pub editor: Editor<'a>,
    pub input: &'a Module,
    pub globals: &'a Globals,
    pub index: Index<'a>,
    /// From `OpFunction` to `OpFunctionEnd`. A function that is left empty is removed.
    pub code: Vec<Vec<Instruction>>,
    substitutes: IdMap<Id>,
    sites: Option<FxHashMap<CodeRef, Site>>,
}

impl<'a> Rewriter<'a> {
    pub fn new(input: &'a Module) -> Self {
        Self {
            editor: Editor::new(input),
            input,
            globals: &input.globals,
            index: Index::of(input),
            code: input.functions.iter().map(|it| it.code().to_vec()).collect(),
            substitutes: IdMap::default(),
            sites: None,
        }
    }

    pub fn find(&mut self, target: impl Into<CodeRef>) -> Result<(Site, &'a Instruction)> {
        let (target, input) = (target.into(), self.input);
        let sites = (self.sites)
            .get_or_insert_with(|| CodeRef::all(input).map(|(it, site, _)| (it, site)).collect());
        match sites.get(&target).and_then(|&site| Some((site, input.at(site)?))) {
            Some(found) => Ok(found),
            None => refuse(format!("there is no {target}; an earlier step may have removed it")),
        }
    }

    /// The positions of an instruction's function, and of the instruction in that.
    pub fn find_in_code(&mut self, target: impl Into<CodeRef>) -> Result<(usize, usize)> {
        let target = target.into();
        match self.find(target)?.0 {
            Site { function: Some(function), index } => Ok((function as usize, index as usize)),
            Site { function: None, .. } => refuse(format!("{target} is not in a function")),
        }
    }

    /// Every use of `id` in a function becomes one of `with`.
    pub fn substitute(&mut self, id: Id, with: Id) {
        let with = self.resolve(with);
        if with != id {
            self.substitutes.insert(id, with);
        }
    }

    pub fn forget_substitutes(&mut self) {
        self.substitutes.clear();
    }

    pub fn resolve(&self, mut id: Id) -> Id {
        while let Some(&next) = self.substitutes.get(&id) {
            id = next;
        }
        id
    }

    pub fn with_substitutes(&self, instruction: &Instruction) -> Instruction {
        let (mut changed, own) = (instruction.clone(), instruction.result());
        changed.map_ids(|id| if Some(id) == own { id } else { self.resolve(id) });
        changed
    }

    /// Appends an instruction with a new id, and gives that.
    pub fn emit(&mut self, code: &mut Vec<Instruction>, op: Op, type_id: Id, args: &[u32]) -> Id {
        self.editor.emit(code, op, type_id, args)
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        let args = words![class as u32, pointee];
        let declared = self.globals.instructions().iter();
        let known = declared.filter(|it| it.is(Op::TypePointer)).find(|it| it.args() == &args[..]);
        (known.and_then(Instruction::result))
            .unwrap_or_else(|| self.editor.intern(Op::TypePointer, None, &args))
    }

    /// Declares a module-scope variable that only functions of this module use.
    pub fn add_global(&mut self, class: StorageClass, pointee: Id, initial: Option<Id>) -> Id {
        let pointer = self.pointer_type(class, pointee);
        self.editor.add_global(class, pointer, initial)
    }

    pub fn finish(mut self) -> Result<Module> {
        let mut functions = std::mem::take(&mut self.code);
        if !self.substitutes.is_empty() {
            functions.iter_mut().flatten().for_each(|it| *it = self.with_substitutes(it));
        }
        let kept: IdSet = functions.iter().flatten().filter_map(Instruction::result).collect();
        let before = self.input.functions.iter().flat_map(|it| it.code());
        let mut gone: IdSet =
            before.filter_map(Instruction::result).filter(|id| !kept.contains(id)).collect();
        for (position, mut code) in functions.into_iter().enumerate() {
            code.retain(|instruction| {
                let mut is_stale = false;
                if instruction.is_non_semantic() {
                    instruction.for_each_use(|id| is_stale |= gone.contains(&id));
                }
                if is_stale {
                    gone.extend(instruction.result());
                }
                !is_stale
            });
            let old = self.input.functions[position].code();
            if code.is_empty() {
                // Its other ids may have moved to another function, and must keep their names.
                self.editor.set_code(position, old.iter().take(1).cloned().collect());
            } else if code != old {
                self.editor.set_code(position, code);
            }
        }
        for id in gone {
            self.editor.remove(id);
        }
        Ok(self.editor.finish()?)
    }
}

/// Where code that uses the result of `code[at]` can first stand.
pub fn after_definition(code: &[Instruction], at: usize) -> usize {
    let opens_block = |it: &Instruction| {
        matches!(it.op(), Op::Phi | Op::Label | Op::FunctionParameter) || it.is_variable()
    };
    if !opens_block(&code[at]) {
        return at + 1;
    }
    let rest = code[at..].iter().take_while(|it| opens_block(it) || it.is_non_semantic());
    at + 1 + rest.enumerate().filter(|(_, it)| opens_block(it)).last().map_or(0, |(last, _)| last)
}

/// The module after one edit.
pub fn rewrite(module: &Module, edit: impl FnOnce(&mut Rewriter) -> Result<()>) -> Result<Module> {
    let mut rewriter = Rewriter::new(module);
    edit(&mut rewriter)?;
    rewriter.finish()
}
