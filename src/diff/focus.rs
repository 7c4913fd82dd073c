//! Narrows a diff to some functions.

use super::section::Sides;
use super::{Diff, RowKind, Section, SectionSubject, Side};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdSet, Instruction};

impl Diff {
    /// Only the chosen functions, and the changed declarations that they depend on: a function
    /// whose constant has changed is not the same. `chosen` is given each module's own ids.
    pub fn of_functions(&self, chosen: impl Fn(Side, Id) -> bool) -> Self {
        let mut functions = IdSet::default();
        for side in Side::BOTH {
            let own_id = |id| match side {
                Side::Before => self.original_ids.get(&id).copied().unwrap_or(id),
                Side::After => id,
            };
            let ids = self.modules[side].functions.iter().map(|function| function.id());
            functions.extend(ids.filter(|&id| chosen(side, own_id(id))));
        }
        let narrow = |(position, section): (usize, &Section)| match section.subject {
            SectionSubject::Header => None,
            SectionSubject::ModuleScope => Some(self.declarations_for(position, &functions)),
            SectionSubject::Function { .. } => {
                let id = |side| Some(self.modules[side].functions[section.functions[side]?].id());
                let mut ids = Side::BOTH.into_iter().filter_map(id);
                ids.any(|id| functions.contains(&id)).then(|| section.clone())
            }
        };
        let sections = self.sections.iter().enumerate().filter_map(narrow);
        let sections = sections.filter(Section::has_changes).collect();
        let narrowed = Self::of_sections(self.modules.clone(), self.original_ids.clone(), sections);
        Self { input: self.input.clone(), ..narrowed }
    }

    fn declarations_for(&self, scope: usize, functions: &IdSet) -> Section {
        let needed = Sides::of(|side| self.ids_needed(side, functions));
        let mut narrowed = Section::new(SectionSubject::ModuleScope, Sides::default());
        for row in self.sections[scope].rows(scope, 0).filter(|row| row.kind != RowKind::Same) {
            let matters = |side| {
                let described = self.instruction(row, side).map(described_ids);
                described.into_iter().flatten().any(|id| needed[side].contains(&id))
            };
            if Side::BOTH.into_iter().any(matters) {
                narrowed.push(row.kind, row.before as usize, row.after as usize);
            }
        }
        narrowed
    }

    /// The ids that some functions define or use, and those that their declarations use in turn.
    fn ids_needed(&self, side: Side, functions: &IdSet) -> IdSet {
        let module = &self.modules[side];
        let mut pending = Vec::new();
        for function in module.functions.iter().filter(|it| functions.contains(&it.id())) {
            for instruction in function.code() {
                pending.extend(instruction.result());
                instruction.for_each_possible_use(|id| pending.push(id));
            }
        }
        let mut needed = IdSet::default();
        for instruction in module.globals.instructions() {
            if instruction.is(Op::ExecutionModeId) && functions.contains(&instruction.id(0)) {
                instruction.for_each_use(|id| pending.push(id));
            }
        }
        while let Some(id) = pending.pop() {
            if !needed.insert(id) {
                continue;
            }
            let decorations = module.globals.decorations(id).map(|it| it.instruction);
            for instruction in module.globals.definition(id).into_iter().chain(decorations) {
                instruction.for_each_possible_use(|id| pending.push(id));
            }
        }
        needed
    }
}

/// The ids that a module-scope instruction defines or says something about.
fn described_ids(instruction: &Instruction) -> Vec<Id> {
    match instruction.op() {
        Op::EntryPoint => vec![instruction.id(1)],
        Op::ExecutionMode | Op::ExecutionModeId => vec![instruction.id(0)],
        Op::GroupDecorate => instruction.ids_from(1).to_vec(),
        Op::GroupMemberDecorate => instruction.ids_from(1).iter().step_by(2).copied().collect(),
        _ => instruction.result().or(instruction.annotated_id()).into_iter().collect(),
    }
}
