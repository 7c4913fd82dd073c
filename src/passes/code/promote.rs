//! `promote-variables`: loads and stores of a variable become plain values and phis.

use rustc_hash::FxHashMap;

use super::blocks::Blocks;
use super::constants::{scalar_types, zero};
use super::rewriter::{Result, Rewriter, refuse};
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{
    CallGraph, FIRST_PLACEHOLDER, Flow, Function, Id, IdMap, Index, Instruction, Module, words,
};

/// A variable, and the constant indices that lead to a part of it.
type Pointers = IdMap<(Id, Vec<u32>)>;

/// Every pointer into a variable, if all are only loaded and stored through, within one function.
fn pointers_into(module: &Module, index: &Index, function: &Function, id: Id) -> Option<Pointers> {
    let globals = &module.globals;
    scalar_types(globals, globals.pointee(index.type_of(id))?)?;
    let (mut pointers, mut pending) = (Pointers::default(), vec![(id, Vec::new())]);
    let code = function.code().as_ptr_range();
    while let Some((pointer, path)) = pending.pop() {
        for &user in index.users(pointer) {
            if user.is(Op::EntryPoint) || user.is_non_semantic() {
                continue;
            }
            if !code.contains(&std::ptr::from_ref(user)) || user.id(0) != pointer {
                return None;
            }
            if user.is_chain() && !pointers.contains_key(&user.result()?) {
                let mut longer = path.clone();
                for &step in user.ids_from(1) {
                    let value = if globals.op_of(step) == Op::Constant {
                        globals.integer_value(step)
                    } else {
                        None
                    };
                    longer.push(value?.try_into().ok()?);
                }
                pending.push((user.result()?, longer));
            } else if !user.is(Op::Load) && !user.is(Op::Store) {
                return None;
            }
        }
        pointers.insert(pointer, (id, path));
    }
    Some(pointers)
}

/// For each function, the variables that can be promoted, with their pointers.
fn candidates(module: &Module, index: &Index) -> Vec<Vec<(Id, Pointers)>> {
    let graph = CallGraph::of(module);
    let is_private = |it: &&Instruction| it.arg(0) == StorageClass::Private as u32;
    let of_function = |function: &Function| {
        // Only a function that runs once sees a private variable's first value on entry.
        let runs_once = module.globals.first_entry_point(function.id()).is_some()
            && graph.sites_of(function.id()).is_empty();
        let private =
            module.globals.instructions().iter().take(if runs_once { usize::MAX } else { 0 });
        let variables = function.code().iter().chain(private.filter(is_private));
        let ids = variables.filter(|it| it.is(Op::Variable)).filter_map(Instruction::result);
        ids.filter_map(|id| Some((id, pointers_into(module, index, function, id)?))).collect()
    };
    module.functions.iter().map(|it| of_function(it)).collect()
}

pub fn promotable(module: &Module) -> Vec<Id> {
    candidates(module, &Index::of(module)).into_iter().flatten().map(|(id, _)| id).collect()
}

/// With no variables named, all that can be are promoted.
pub fn promote(rewriter: &mut Rewriter, variables: &[Id]) -> Result<()> {
    let all = candidates(rewriter.input, &rewriter.index);
    if let Some(id) = variables.iter().find(|&id| !all.iter().flatten().any(|(it, _)| it == id)) {
        return refuse(format!("%{id} is not a variable that one function only loads and stores"));
    }
    for (function, candidates) in all.into_iter().enumerate() {
        let chosen =
            candidates.into_iter().filter(|(id, _)| variables.is_empty() || variables.contains(id));
        let pointers: Pointers = chosen.flat_map(|(_, pointers)| pointers).collect();
        if !pointers.is_empty() {
            let blocks = Blocks::of(&rewriter.code[function])?;
            let (flow, phis) = (blocks.flow(), Vec::new());
            let reached = flow.reachable(|_| false);
            let (at_start, at_end) = Default::default();
            let promotion = Promotion { rewriter, flow, reached, phis, at_start, at_end };
            rewriter.code[function] = promotion.run(blocks, &pointers)?;
        }
    }
    Ok(())
}

/// A variable's value on entry to a block. Its id is a placeholder until it proves to be needed.
struct Phi {
    block: usize,
    variable: Id,
    values: Vec<Id>,
}

/// After Braun and others, "Simple and Efficient Construction of Static Single Assignment Form".
struct Promotion<'a, 'm> {
    rewriter: &'a mut Rewriter<'m>,
    flow: Flow,
    reached: Vec<bool>,
    phis: Vec<Phi>,
    at_start: FxHashMap<(usize, Id), Id>,
    at_end: FxHashMap<(usize, Id), Id>,
}

impl Promotion<'_, '_> {
    fn type_in(&self, variable: Id) -> Id {
        self.rewriter.globals.pointee(self.rewriter.index.type_of(variable)).unwrap_or(Id::INVALID)
    }

    fn current(&mut self, block: usize, variable: Id) -> Id {
        let key = (block, variable);
        self.at_end.get(&key).copied().unwrap_or_else(|| {
            *self.at_start.entry(key).or_insert_with(|| {
                self.phis.push(Phi { block, variable, values: Vec::new() });
                FIRST_PLACEHOLDER.plus(self.phis.len() - 1)
            })
        })
    }

    fn run(mut self, mut blocks: Blocks, pointers: &Pointers) -> Result<Vec<Instruction>> {
        for (block, code) in blocks.blocks.iter_mut().enumerate() {
            for instruction in std::mem::take(code) {
                let is_access = instruction.is(Op::Load) || instruction.is(Op::Store);
                match pointers.get(&instruction.id(0)) {
                    Some((variable, path)) if is_access => {
                        self.access(code, block, &instruction, *variable, path)
                    }
                    _ if instruction.result().is_some_and(|id| pointers.contains_key(&id)) => {}
                    _ => code.push(instruction),
                }
            }
        }
        self.link_phis()?;
        for (placeholder, phi) in self.needed_phis() {
            let id = self.rewriter.editor.fresh_id();
            self.rewriter.substitute(placeholder, id);
            let from = self.flow.blocks[phi.block].predecessors.iter();
            let pairs = phi
                .values
                .iter()
                .zip(from)
                .flat_map(|(&it, &from)| [it, self.flow.blocks[from].label]);
            let words: Vec<u32> =
                [self.type_in(phi.variable), id].into_iter().chain(pairs).map(Id::word).collect();
            blocks.blocks[phi.block].insert(1, Instruction::new(Op::Phi, &words));
        }
        // The next function uses the same placeholders.
        let code = blocks.to_code().iter().map(|it| self.rewriter.with_substitutes(it)).collect();
        self.rewriter.forget_substitutes();
        Ok(code)
    }

    fn access(
        &mut self,
        code: &mut Vec<Instruction>,
        block: usize,
        access: &Instruction,
        variable: Id,
        path: &[u32],
    ) {
        match (access.result(), path) {
            (Some(id), []) => {
                let value = self.current(block, variable);
                self.rewriter.substitute(id, value);
            }
            (Some(_), _) => {
                let words = words![access.words()[..2], self.current(block, variable), path];
                code.push(Instruction::new(Op::CompositeExtract, &words));
            }
            (None, []) => _ = self.at_end.insert((block, variable), access.id(1)),
            (None, _) => {
                let args = words![access.id(1), self.current(block, variable), path];
                let whole =
                    self.rewriter.emit(code, Op::CompositeInsert, self.type_in(variable), &args);
                self.at_end.insert((block, variable), whole);
            }
        }
    }

    /// A variable that was never given a value reads as zero.
    fn link_phis(&mut self) -> Result<()> {
        let mut next = 0;
        while let Some(&Phi { block, variable, .. }) = self.phis.get(next) {
            let own = FIRST_PLACEHOLDER.plus(next);
            self.phis[next].values = if block == 0 || !self.reached[block] {
                let (type_id, declared) =
                    (self.type_in(variable), self.rewriter.index.definition(variable));
                let initial = declared.and_then(|it| it.ids().get(1).copied());
                vec![initial.map_or_else(|| zero(&mut self.rewriter.editor, type_id), Ok)?]
            } else {
                let from = self.flow.blocks[block].predecessors.clone().into_iter();
                from.map(|it| if self.reached[it] { self.current(it, variable) } else { own })
                    .collect()
            };
            next += 1;
        }
        Ok(())
    }

    /// Those that choose between several values. The others give way to their one value.
    fn needed_phis(&mut self) -> Vec<(Id, Phi)> {
        let mut phis: Vec<_> = (0..)
            .map(|count| FIRST_PLACEHOLDER.plus(count))
            .zip(std::mem::take(&mut self.phis))
            .collect();
        phis.sort_by_key(|(_, phi)| phi.block);
        loop {
            let count = phis.len();
            phis.retain(|(own, phi)| {
                let values = phi.values.iter().map(|&it| self.rewriter.resolve(it));
                let mut values = values.filter(|it| it != own);
                let only = values.next().filter(|&first| values.all(|it| it == first));
                only.inspect(|&value| self.rewriter.substitute(*own, value)).is_none()
            });
            if phis.len() == count {
                return phis;
            }
        }
    }
}
