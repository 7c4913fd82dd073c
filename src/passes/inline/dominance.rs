//! Mends the uses that their definitions no longer dominate once returns have become breaks.
//!
//! Such a use is never reached along the new edges, so a phi with `OpUndef` on them is exact.
//! Pointers and images cannot pass through a phi and are computed again where they are used.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{CalleeDraft, phi};
use super::refusal::Refusal;
use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Dominance, Flow, Id, IdMap, Instruction};

/// How long a chain of instructions may be computed again.
const LONGEST_CHAIN: usize = 200;

struct Repair<'d, 'a, 'm> {
    draft: &'d mut CalleeDraft<'a, 'm>,
    flow: Flow,
    dominance: Dominance,
    /// Each value's block and instruction.
    definitions: IdMap<(usize, Instruction)>,
    /// What stands for a value in a block that its definition does not dominate.
    stand_ins: FxHashMap<(Id, usize), Id>,
    /// Phis that have an id but no entries yet: the value, the block and the phi.
    unfilled: Vec<(Id, usize, Id)>,
}

/// `exit_edges` are the new edges, as pairs of labels.
pub fn repair(draft: &mut CalleeDraft, exit_edges: &FxHashSet<(Id, Id)>) -> Result<(), Refusal> {
    let flow = draft.flow();
    let mut definitions = IdMap::default();
    for (index, block) in draft.blocks.iter().enumerate() {
        definitions.extend(
            block
                .iter()
                .filter(|it| it.result_type().is_some())
                .filter_map(|it| Some((it.result()?, (index, it.clone())))),
        );
    }
    let indices: IdMap<usize> =
        flow.blocks.iter().enumerate().map(|(index, block)| (block.label, index)).collect();
    let dominance = Dominance::of(&flow);
    let mut repair = Repair {
        draft,
        flow,
        dominance,
        definitions,
        stand_ins: FxHashMap::default(),
        unfilled: Vec::new(),
    };
    for index in 0..repair.draft.blocks.len() {
        repair.mend_block(index, &indices)?;
    }
    repair.fill_phis(exit_edges)
}

impl Repair<'_, '_, '_> {
    fn is_out_of_reach(&self, value: Id, block: usize) -> bool {
        let is_below = |(home, _): &(usize, Instruction)| self.dominance.dominates(*home, block);
        self.dominance.is_reachable(block)
            && self.definitions.get(&value).is_some_and(|it| !is_below(it))
    }

    fn mend_block(&mut self, block: usize, indices: &IdMap<usize>) -> Result<(), Refusal> {
        let mut code = Vec::with_capacity(self.draft.blocks[block].len());
        for mut instruction in std::mem::take(&mut self.draft.blocks[block]) {
            if instruction.is(Op::Phi) {
                // A phi uses each value at the end of the block that it comes from.
                for [value, from] in
                    instruction.words_as_ids_mut().as_chunks_mut().0.iter_mut().skip(1)
                {
                    *value = indices.get(from).map_or(*value, |&from| self.merged(*value, from));
                }
            } else if instruction.is_non_semantic()
                && instruction
                    .ids()
                    .iter()
                    .any(|&id| !instruction.is_line() && self.is_out_of_reach(id, block))
            {
                continue;
            } else {
                self.mend_uses(&mut instruction, block, &mut code, 0)?;
            }
            code.push(instruction);
        }
        self.draft.blocks[block] = code;
        Ok(())
    }

    fn mend_uses(
        &mut self,
        user: &mut Instruction,
        block: usize,
        code: &mut Vec<Instruction>,
        depth: usize,
    ) -> Result<(), Refusal> {
        let own = user.result();
        let mut outcome = Ok(());
        user.map_ids(|id| {
            if Some(id) == own || outcome.is_err() || !self.is_out_of_reach(id, block) {
                return id;
            }
            self.stand_in(id, block, code, depth).unwrap_or_else(|refusal| {
                outcome = Err(refusal);
                id
            })
        });
        outcome
    }

    fn stand_in(
        &mut self,
        value: Id,
        block: usize,
        code: &mut Vec<Instruction>,
        depth: usize,
    ) -> Result<Id, Refusal> {
        if let Some(&known) = self.stand_ins.get(&(value, block)) {
            return Ok(known);
        }
        let mut definition = self.definitions[&value].1.clone();
        let type_id = definition.type_id();
        // Even where a phi could take a pointer, it would put it under the rules for variable
        // pointers.
        let is_repeatable = depth < LONGEST_CHAIN && self.is_repeatable(&definition);
        let id = if self.draft.can_merge(type_id)
            && !(is_repeatable && self.draft.editor.globals.is_logical_pointer(type_id))
        {
            self.merged(value, block)
        } else if is_repeatable {
            self.mend_uses(&mut definition, block, code, depth + 1)?;
            let id = self.placeholder_for(value);
            definition.set_result(id);
            code.push(definition);
            id
        } else {
            return Err(Refusal::UnmovableValue(value));
        };
        self.stand_ins.insert((value, block), id);
        Ok(id)
    }

    /// Whether an instruction gives the same result wherever its operands are available.
    fn is_repeatable(&self, instruction: &Instruction) -> bool {
        use Op::*;
        let globals = self.draft.editor.globals;
        match instruction.op() {
            AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR => true,
            ImageTexelPointer
            | SampledImage
            | Image
            | CopyObject
            | CompositeExtract
            | Undef
            | ConvertUToAccelerationStructureKHR => true,
            Load => {
                let pointer = instruction.id(0);
                let pointer_type =
                    self.draft.parameter_types.get(&pointer).copied().or_else(|| {
                        self.definitions
                            .get(&pointer)
                            .map(|(_, it)| it)
                            .or_else(|| globals.definition(pointer))?
                            .result_type()
                    });
                pointer_type.and_then(|it| globals.storage_class(it))
                    == Some(StorageClass::UniformConstant)
            }
            _ => false,
        }
    }

    fn placeholder_for(&mut self, value: Id) -> Id {
        let id = self.draft.placeholder();
        let original = self.draft.stands_for.get(&value).copied().unwrap_or(value);
        self.draft.stands_for.insert(id, original);
        id
    }

    fn undef_like(&mut self, value: Id) -> Id {
        self.draft.editor.undef(self.definitions[&value].1.type_id())
    }

    /// The value as a block sees it, through a phi where paths with and without it join.
    fn merged(&mut self, value: Id, mut block: usize) -> Id {
        if !self.is_out_of_reach(value, block) {
            return value;
        }
        let home = self.definitions[&value].0;
        // The definition can lie between a block and its dominator only if that dominates it too.
        block = self.dominance.highest_apart_from(block, home);
        loop {
            if let Some(&known) = self.stand_ins.get(&(value, block)) {
                return known;
            }
            let Some(parent) = self.dominance.parent(block) else { return self.undef_like(value) };
            if self.flow.blocks[block].predecessors.len() > 1 {
                let id = self.placeholder_for(value);
                self.stand_ins.insert((value, block), id);
                self.unfilled.push((value, block, id));
                return id;
            }
            block = parent;
        }
    }

    fn fill_phis(&mut self, exit_edges: &FxHashSet<(Id, Id)>) -> Result<(), Refusal> {
        while let Some((value, block, id)) = self.unfilled.pop() {
            let mut entries = Vec::new();
            for from in self.flow.blocks[block].predecessors.clone() {
                let edge = (self.flow.blocks[from].label, self.flow.blocks[block].label);
                let is_unused = exit_edges.contains(&edge) || !self.dominance.is_reachable(from);
                entries.push([
                    if is_unused { self.undef_like(value) } else { self.merged(value, from) },
                    edge.0,
                ]);
            }
            let type_id = self.definitions[&value].1.type_id();
            self.draft.blocks[block].insert(1, phi(type_id, id, entries)?);
        }
        Ok(())
    }
}
