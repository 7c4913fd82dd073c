//! The edits that take one instruction out of a module, or leave it with no other use.

use crate::ir::spirv::{Capability, MemoryAccess, Op, StorageClass};
use crate::ir::{Editor, Flow, Id, Index, Instruction, Module, Site, words};
use crate::passes::code::{
    CodeRef, Dependence, Literal, after_definition, flow_of, is_output, without_options,
};
use crate::session::{CodeEdit, OutputValue};

/// A way to take an instruction out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Knockout {
    /// It is removed, and its users get a constant.
    Value(Id),
    /// It is removed. It has no result, or none that is used.
    Statement(CodeRef),
    /// A loop or a selection loses its hints, such as `Unroll`.
    Hints(CodeRef),
    /// The loop with this header runs once.
    Loop(Id),
    /// A block always goes to the same one of these targets. Each is tried.
    Branch(Id, Vec<Id>),
    /// An instruction that ends the invocation becomes a return.
    Exit(CodeRef),
}

impl Knockout {
    /// Every knockout that the functions of a module offer, in the order of the code.
    pub fn all(module: &Module) -> Vec<(Site, Self)> {
        let index = Index::of(module);
        let flows: Vec<Flow> =
            module.functions.iter().map(|function| flow_of(function.code())).collect();
        let mut all = Vec::new();
        for (reference, site, instruction) in CodeRef::all(module) {
            let Some(flow) = site.function.map(|position| &flows[position as usize]) else {
                continue;
            };
            let block =
                || flow.blocks.iter().find(|block| block.code.contains(&(site.index as usize)));
            if instruction.is_merge() {
                if without_options(instruction).is_some() {
                    all.push((site, Self::Hints(reference)));
                }
                if instruction.is(Op::LoopMerge) {
                    all.extend(block().map(|header| (site, Self::Loop(header.label))));
                }
            } else if instruction.ends_invocation() {
                all.push((site, Self::Exit(reference)));
            } else if instruction.is_terminator() {
                let Some(block) = block().filter(|block| block.successors.len() > 1) else {
                    continue;
                };
                let targets = block.successors.iter().map(|&target| flow.blocks[target].label);
                all.push((site, Self::Branch(block.label, targets.collect())));
            } else if is_computation(instruction) {
                let used = instruction
                    .result()
                    .filter(|&id| index.users(id).iter().any(|user| !user.is_non_semantic()));
                match used {
                    None => all.push((site, Self::Statement(reference))),
                    // A pointer or a handle has no stand-in. It goes with its users.
                    Some(id) if module.globals.is_opaque(index.type_of(id)) => {}
                    Some(id) if module.globals.storage_class(index.type_of(id)).is_some() => {}
                    Some(id) => all.push((site, Self::Value(id))),
                }
            }
        }
        all
    }

    /// Whether it only removes code, so that it can be made together with others that do.
    pub fn is_removal(&self) -> bool {
        matches!(self, Self::Value(_) | Self::Statement(_))
    }

    /// The alternatives for one that changes the control flow.
    pub fn control_edits(&self) -> Vec<CodeEdit> {
        match self {
            Self::Value(_) | Self::Statement(_) => Vec::new(),
            Self::Hints(reference) => vec![CodeEdit::RemoveOperands(vec![*reference])],
            Self::Loop(header) => vec![CodeEdit::RunOnce(vec![*header])],
            Self::Branch(block, targets) => targets
                .iter()
                .map(|&target| CodeEdit::ForceBranch(vec![(*block, target)]))
                .collect(),
            Self::Exit(reference) => vec![CodeEdit::ReturnAt(*reference)],
        }
    }

    /// Completes "the bug goes when that instruction ...".
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Value(_) => "is replaced by a constant",
            Self::Statement(_) => "is removed",
            Self::Hints(_) => "loses its hints",
            Self::Loop(_) => "no longer repeats",
            Self::Branch(..) => "always goes one way",
            Self::Exit(_) => "is replaced by a return",
        }
    }
}

fn is_computation(instruction: &Instruction) -> bool {
    !instruction.is_non_semantic()
        && !instruction.is_variable()
        && !matches!(
            instruction.op(),
            Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label
        )
}

/// Gives the users of some values the constant 1, with which no division becomes undefined. A type
/// that has no such constant, like a 128-bit integer or a cooperative matrix, gets its null.
pub fn without_uses(module: &Module, ids: impl Iterator<Item = Id>) -> Option<Module> {
    let (index, mut editor) = (Index::of(module), Editor::new(module));
    let (mut ones, mut nulls) = (Vec::new(), Vec::new());
    for id in ids {
        let type_id = index.type_of(id);
        if module.globals.can_have_constant(type_id) {
            ones.push((id, vec![Literal::ONE]));
        } else {
            nulls.push((id, editor.null(type_id)));
        }
    }
    let with_nulls = CodeEdit::ReplaceValue(nulls).edited(&editor.finish().ok()?).ok()?;
    CodeEdit::SetValue(ones).edited(&with_nulls).ok()
}

/// Makes several removals at once. `None` if one is refused.
pub fn with_removals(module: &Module, removals: &[&Knockout]) -> Option<Module> {
    let (mut values, mut removed) = (Vec::new(), Vec::new());
    for removal in removals {
        match **removal {
            Knockout::Value(id) => {
                values.push(id);
                removed.push(id.into());
            }
            Knockout::Statement(reference) => removed.push(reference),
            _ => {}
        }
    }
    CodeEdit::RemoveCode(removed).edited(&without_uses(module, values.into_iter())?).ok()
}

/// Makes an unused value one that no compiler can drop as dead code. `may_add_buffer` says that
/// nobody relies on the shader's interface.
pub fn kept_alive(module: &Module, id: Id, may_add_buffer: bool) -> Option<Module> {
    if module.globals.declares(Capability::Kernel) {
        return with_volatile_store(module, id);
    }
    let output = |store| CodeEdit::OutputValue(OutputValue { id, store }).edited(module).ok();
    if may_add_buffer && let Some(with_buffer) = output(None) {
        return Some(with_buffer);
    }
    let (dependence, references) = (Dependence::of(module), CodeRef::by_site(module));
    let effects = dependence.effects().into_iter().map(|node| dependence.instructions[node]);
    let stores = effects.filter(|(_, instruction)| is_output(instruction));
    stores.rev().find_map(|(site, _)| output(Some(*references.get(&site)?)))
}

/// A kernel has no private variable through which a value could reach an output. Its compilers do
/// keep a volatile store to a local one.
fn with_volatile_store(module: &Module, id: Id) -> Option<Module> {
    let site = module.site_of(id)?;
    let mut code = module.function_at(site)?.code().to_vec();
    let mut editor = Editor::new(module);
    let class = StorageClass::Function as u32;
    let pointer =
        editor.intern(Op::TypePointer, None, &words![class, module.at(site)?.result_type()?]);
    let variable = editor.fresh_id();
    let store = Instruction::new(Op::Store, &words![variable, id, MemoryAccess::VOLATILE.bits()]);
    code.insert(after_definition(&code, site.index as usize), store);
    let first_label = code.iter().position(|instruction| instruction.is(Op::Label))?;
    code.insert(first_label + 1, Instruction::new(Op::Variable, &words![pointer, variable, class]));
    editor.set_code(site.function? as usize, code);
    editor.finish().ok()
}
