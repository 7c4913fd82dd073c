//! Where each id is defined, what type it has and which instructions use it.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::{Function, Globals, Id, IdMap, Instruction, Module};

/// An index of one function or of a whole module. It also finds the module scope's definitions.
pub struct Index<'a> {
    globals: &'a Globals,
    /// The runs of instructions whose uses count.
    parts: Vec<&'a [Instruction]>,
    definitions: IdMap<&'a Instruction>,
    users: OnceLock<IdMap<SmallVec<[&'a Instruction; 2]>>>,
}

impl<'a> Index<'a> {
    pub fn of(module: &'a Module) -> Self {
        let functions = module.functions.iter().flat_map(|it| [it.preamble(), it.code()]);
        let mut index = Self::of_parts(&module.globals, functions.collect());
        index.parts.extend([module.globals.instructions(), &module.trailer]);
        index
    }

    pub fn of_function(globals: &'a Globals, function: &'a Function) -> Self {
        Self::of_parts(globals, vec![function.code()])
    }

    fn of_parts(globals: &'a Globals, parts: Vec<&'a [Instruction]>) -> Self {
        let defined = parts.iter().copied().flatten().filter_map(|it| Some((it.result()?, it)));
        Self { globals, definitions: defined.collect(), parts, users: OnceLock::new() }
    }

    pub fn globals(&self) -> &'a Globals {
        self.globals
    }

    pub fn definition(&self, id: Id) -> Option<&'a Instruction> {
        self.definitions.get(&id).copied().or_else(|| self.globals.definition(id))
    }

    /// A value's type, or 0 if it has none.
    pub fn type_of(&self, id: Id) -> Id {
        self.definition(id).and_then(Instruction::result_type).unwrap_or(Id::INVALID)
    }

    /// The instructions that use an id, once for each use. Naming or decorating it is no use, and
    /// any word of an unknown instruction may be one.
    pub fn users(&self, id: Id) -> &[&'a Instruction] {
        let users = self.users.get_or_init(|| {
            let mut users = IdMap::<SmallVec<_>>::default();
            for user in self.parts.iter().copied().flatten() {
                if user.annotated_id().is_none() {
                    user.for_each_possible_use(|id| users.entry(id).or_default().push(user));
                }
            }
            users
        });
        users.get(&id).map_or(&[], SmallVec::as_slice)
    }
}
