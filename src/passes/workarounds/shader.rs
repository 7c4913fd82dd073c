//! What every workaround asks of a module: its live code in running order, and where pointers lead.

use super::target::Target;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{CallGraph, Editor, Globals, Id, IdSet, Index, Instruction, Module, Site, words};
use crate::passes::pointers::base_pointer;

/// Access chains of a damaged module can form a circle.
pub const LONGEST_CHAIN: usize = 256;

pub struct Shader<'a> {
    pub module: &'a Module,
    pub globals: &'a Globals,
    pub index: Index<'a>,
    pub graph: CallGraph<'a>,
    /// The live functions' instructions. A function's come right after its first call.
    pub code: Vec<(Site, &'a Instruction)>,
}

impl<'a> Shader<'a> {
    pub fn of(module: &'a Module) -> Self {
        let graph = CallGraph::of(module);
        let (mut code, mut entered) = (Vec::new(), IdSet::default());
        let mut start_of = |id: Id| if entered.insert(id) { graph.position(id) } else { None };
        for root in graph.roots() {
            let mut stack = Vec::from_iter(start_of(root).map(|function| (function, 0)));
            while let Some((function, index)) = stack.pop() {
                let Some(instruction) = module.functions[function].code().get(index) else {
                    continue;
                };
                stack.push((function, index + 1));
                if !instruction.is_non_semantic() {
                    let site = Site { function: Some(function as u32), index: index as u32 };
                    code.push((site, instruction));
                }
                if instruction.is(Op::FunctionCall) {
                    stack.extend(start_of(instruction.id(0)).map(|callee| (callee, 0)));
                }
            }
        }
        Self { module, globals: &module.globals, index: Index::of(module), graph, code }
    }

    /// A target for each instruction that has a result and passes a test.
    pub fn results(&self, is_target: impl Fn(&Instruction) -> bool) -> Vec<Target> {
        let chosen = self.code.iter().filter(|(_, instruction)| is_target(instruction));
        chosen.filter_map(|&(site, it)| Some(Target { name: it.result()?.into(), site })).collect()
    }

    /// A target for each id that passes a test, at the first instruction that `names` it.
    pub fn first_mentions(
        &self,
        names: impl Fn(&Instruction) -> Vec<Id>,
        is_target: impl Fn(Id) -> bool,
    ) -> Vec<Target> {
        let (mut seen, mut targets) = (IdSet::default(), Vec::new());
        for &(site, instruction) in &self.code {
            for id in names(instruction) {
                if seen.insert(id) && is_target(id) {
                    targets.push(Target { name: id.into(), site });
                }
            }
        }
        targets
    }

    /// The variable or parameter that a pointer points into. Any other id stays as it is.
    pub fn root(&self, pointer: Id) -> Id {
        let base = |&id: &Id| {
            self.class_of(id)?;
            base_pointer(self.index.definition(id)?)
        };
        std::iter::successors(Some(pointer), base).take(LONGEST_CHAIN).last().unwrap_or(pointer)
    }

    pub fn class_of(&self, pointer: Id) -> Option<StorageClass> {
        self.globals.storage_class(self.index.type_of(pointer))
    }

    pub fn pointee_of(&self, pointer: Id) -> Option<Id> {
        self.globals.pointee(self.index.type_of(pointer))
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.globals.decoration(id, decoration).is_some()
    }

    /// For a scalar or a vector of floats: the width, and the number of components.
    pub fn floats_in(&self, type_id: Id) -> Option<(u32, u32)> {
        let definition = self.globals.definition(type_id)?;
        let (scalar, count) = match definition.op() {
            Op::TypeVector => (self.globals.definition(definition.id(0))?, definition.arg(1)),
            _ => (definition, 1),
        };
        // A second operand names another encoding than IEEE 754's.
        (scalar.is(Op::TypeFloat) && scalar.args().len() == 1).then(|| (scalar.arg(0), count))
    }

    /// Gives each function the code that `replace` appends for its instructions.
    pub fn rewrite(
        &self,
        editor: &mut Editor<'a>,
        mut replace: impl FnMut(&mut Editor<'a>, Site, &Instruction, &mut Vec<Instruction>),
    ) {
        for (position, function) in self.module.functions.iter().enumerate() {
            let mut code = Vec::with_capacity(function.code().len());
            for (index, instruction) in (0..).zip(function.code()) {
                let site = Site { function: Some(position as u32), index };
                replace(editor, site, instruction, &mut code);
            }
            if code != function.code() {
                editor.set_code(position, code);
            }
        }
    }
}

pub fn ids_of(targets: &[Target]) -> IdSet {
    targets.iter().map(|target| target.name.id).collect()
}

/// The ids that an instruction uses, without its result type.
pub fn operands(instruction: &Instruction) -> Vec<Id> {
    let mut ids = Vec::new();
    instruction.for_each_use(|id| ids.push(id));
    ids.split_off(usize::from(instruction.result_type().is_some()).min(ids.len()))
}

/// The same instruction with other operands. Its result and its type stay.
pub fn with_operands(instruction: &Instruction, map: impl FnMut(Id) -> Id) -> Instruction {
    let mut copy = instruction.clone();
    let head = instruction.words().len() - instruction.args().len();
    let (mut map, own) = (map, Id::slice(&instruction.words()[..head]));
    copy.map_ids(|id| if own.contains(&id) { id } else { map(id) });
    copy
}

pub fn decorate(editor: &mut Editor, id: Id, decoration: Decoration) {
    editor.declare(Instruction::new(Op::Decorate, &words![id, decoration as u32]));
}

/// A scalar type, or a vector of it.
pub fn vector_of(editor: &mut Editor, scalar: Id, count: u32) -> Id {
    if count == 1 { scalar } else { editor.intern(Op::TypeVector, None, &words![scalar, count]) }
}
