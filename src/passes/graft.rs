//! Moves functions from one build of a module into another.

use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{CallGraph, Editor, Function, Id, IdMap, IdSet, Instruction, Module, words};
use crate::passes::{PassError, name_list};

struct Graft<'a> {
    editor: Editor<'a>,
    donor: &'a Module,
    /// What each of the donor's ids is called in the result.
    ids: IdMap<Id>,
    new_variables: Vec<Id>,
}

/// The host with the donor's bodies for some functions, and the declarations that those need.
/// Both must be in one numbering. `None` if the donor has none of the functions.
pub fn graft(host: &Module, donor: &Module, functions: &[Id]) -> Result<Option<Module>, PassError> {
    let (in_host, in_donor) = (CallGraph::of(host), CallGraph::of(donor));
    let mut pending: Vec<Id> = functions
        .iter()
        .copied()
        .filter(|&id| in_donor.function(id).is_some_and(Function::has_body))
        .collect();
    let (mut moved, mut seen) = (Vec::new(), IdSet::from_iter(pending.iter().copied()));
    // A pass may have added helpers of its own.
    while let Some(id) = pending.pop() {
        moved.extend(in_donor.function(id));
        pending.extend(
            in_donor
                .dependencies(id)
                .filter(|&callee| in_host.function(callee).is_none() && seen.insert(callee)),
        );
    }
    if moved.is_empty() {
        return Ok(None);
    }
    for function in &moved {
        let count = |function: &Function| function.parameters().count();
        let has_changed =
            in_host.function(function.id()).is_some_and(|it| count(it) != count(function));
        if has_changed
            && in_host.sites_of(function.id()).iter().any(|it| !seen.contains(&it.caller))
        {
            return Err(PassError::Refused(format!(
                "{} takes other parameters in the other build; graft its callers too",
                name_list(host, &[function.id()])
            )));
        }
    }
    let mut graft = Graft {
        editor: Editor::new(host),
        donor,
        ids: IdMap::default(),
        new_variables: Vec::new(),
    };
    graft.bring_declarations(&moved);
    for function in &moved {
        let is_replacing = |id: &Id| *id == function.id() && in_host.function(*id).is_some();
        for id in
            function.code().iter().filter_map(Instruction::result).filter(|id| !is_replacing(id))
        {
            graft.rename(id);
        }
    }
    for function in moved {
        // Debug info would tie the copy to declarations that the optimiser has rewritten.
        let code = function
            .code()
            .iter()
            .filter(|it| !is_debug_info(it))
            .map(|it| graft.translated(it))
            .collect();
        match in_host.position(function.id()) {
            Some(position) => {
                host.functions[position]
                    .code()
                    .iter()
                    .skip(1)
                    .filter_map(Instruction::result)
                    .for_each(|id| graft.editor.remove(id));
                graft.editor.set_code(position, code);
            }
            None => graft.editor.add_function(code),
        }
    }
    graft.extend_interfaces();
    Ok(Some(graft.editor.finish()?))
}

fn is_debug_info(instruction: &Instruction) -> bool {
    instruction.is_line() || instruction.extension().is_some_and(|(set, _)| set.is_debug_info())
}

impl Graft<'_> {
    fn translated(&self, instruction: &Instruction) -> Instruction {
        let mut copy = instruction.clone();
        copy.map_ids(|id| self.ids.get(&id).copied().unwrap_or(id));
        copy
    }

    fn rename(&mut self, old: Id) -> Id {
        let new = self.editor.fresh_id();
        self.ids.insert(old, new);
        for decorated in self.donor.globals.decorations(old) {
            let decoration = self.translated(decorated.instruction);
            self.editor.decorate_as(&decoration, new);
        }
        new
    }

    fn bring_declarations(&mut self, moved: &[&Function]) {
        let declarations = self.donor.globals.instructions();
        for feature in
            declarations.iter().filter(|it| it.is(Op::Capability) || it.is(Op::Extension))
        {
            if !self.editor.globals.instructions().contains(feature) {
                self.editor.declare(feature.clone());
            }
        }
        let mut needed = IdSet::default();
        for instruction in moved.iter().flat_map(|it| it.code()).filter(|it| !is_debug_info(it)) {
            instruction.for_each_use(|id| _ = needed.insert(id));
        }
        for declaration in declarations.iter().rev() {
            if declaration.result().is_some_and(|id| needed.contains(&id)) {
                declaration.for_each_use(|id| _ = needed.insert(id));
            }
        }
        for declaration in declarations {
            if let Some(id) = declaration.result().filter(|id| needed.contains(id)) {
                self.bring(id, declaration);
            }
        }
    }

    fn bring(&mut self, id: Id, declaration: &Instruction) {
        let translated = self.translated(declaration);
        let same =
            self.editor.globals.definition(id).filter(|it| it.opcode() == declaration.opcode());
        // A variable is shared with the rest of the host, whatever became of its initialiser.
        let is_shared = |it: &Instruction| {
            it.is_variable() && it.words().get(..3) == translated.words().get(..3)
        };
        if same.is_some_and(|it| *it == translated || is_shared(it)) {
            return;
        }
        if Editor::is_unique_type(declaration.op()) {
            let known = self.editor.intern(declaration.op(), None, translated.args());
            self.ids.insert(id, known);
            return;
        }
        let new = self.rename(id);
        self.editor.declare(self.translated(declaration));
        let class = if declaration.is_variable() {
            StorageClass::from_u32(declaration.arg(0))
        } else {
            None
        };
        if class.is_some_and(|class| self.editor.must_list(class)) {
            self.new_variables.push(new);
        }
    }

    fn extend_interfaces(&mut self) {
        let entry_points = self
            .editor
            .globals
            .instructions()
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is(Op::EntryPoint));
        for (position, entry_point) in entry_points {
            self.editor.set_global(
                position,
                vec![entry_point.with_words(&words![entry_point.words(), self.new_variables])],
            );
        }
    }
}
