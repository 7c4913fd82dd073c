//! Rewrites a copy of a module, instruction by instruction, for a trial run.
//! Unlike a pass, it may put a new constant just before the variable that it initialises.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ir::spirv::Op;
use crate::ir::{Globals, Id, Instruction, Module};

pub struct Rewriter {
    bound: Id,
    /// The copy's globals so far.
    pub globals: Vec<Instruction>,
    /// Constants and types, by their opcode and their words without the result.
    declared: FxHashMap<(u16, Vec<u32>), Id>,
}

impl Rewriter {
    pub fn new(module: &Module) -> Self {
        Self { bound: module.header.bound, globals: Vec::new(), declared: FxHashMap::default() }
    }

    pub fn keeping_globals(module: &Module) -> Self {
        Self { globals: module.globals.instructions().to_vec(), ..Self::new(module) }
    }

    /// A bound that saturates makes the copy invalid, which only costs the trial.
    pub fn fresh_id(&mut self) -> Id {
        let id = self.bound;
        self.bound = id.saturating_add(1);
        id
    }

    pub fn constant(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        let key = (op as u16, [&[type_id], operands].concat());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.fresh_id();
        self.globals.push(Instruction::new(op, &[&[type_id, id], operands].concat()));
        self.declared.insert(key, id);
        id
    }

    /// The module's own, if it has one: a type may not be declared twice.
    pub fn declared_type(&mut self, op: Op, operands: &[u32]) -> Id {
        let key = (op as u16, operands.to_vec());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let own = self.globals.iter().find(|it| it.is(op) && it.args() == operands);
        let id = own.and_then(Instruction::result).unwrap_or_else(|| {
            let id = self.fresh_id();
            self.globals.push(Instruction::new(op, &[&[id], operands].concat()));
            id
        });
        self.declared.insert(key, id);
        id
    }

    /// `replace` appends what takes each instruction's place, or gives up on the whole module.
    /// Also `None` if nothing changed.
    pub fn rewrite(
        mut self,
        module: &Module,
        mut replace: impl FnMut(&mut Self, &Instruction, &mut Vec<Instruction>) -> Option<()>,
    ) -> Option<Module> {
        let mut edited = module.clone();
        for function in &mut edited.functions {
            let mut code = Vec::new();
            function.code().iter().try_for_each(|it| replace(&mut self, it, &mut code))?;
            *function = Arc::new(function.with_code(code));
        }
        edited.globals = Arc::new(Globals::new(self.globals));
        edited.header.bound = self.bound;
        (edited.header.bound != module.header.bound).then_some(edited)
    }
}
