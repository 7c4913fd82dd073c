//! `remove-declarations` and `set-workgroup-size`.

use rspirv::grammar::OperandKind;

use super::rewriter::{Result, Rewriter, refuse};
use crate::ir::spirv::{BuiltIn, Decoration, ExecutionMode, Op};
use crate::ir::{Id, IdSet, Instruction, Module, enumerant_name, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DeclarationKind {
    EntryPoint,
    Mode,
    Decoration,
    Capability,
    Extension,
}

impl DeclarationKind {
    pub const ALL: [Self; 5] =
        [Self::EntryPoint, Self::Mode, Self::Decoration, Self::Capability, Self::Extension];

    /// Its key in an options file.
    pub fn key(self) -> &'static str {
        match self {
            Self::EntryPoint => "entry_points",
            Self::Mode => "modes",
            Self::Decoration => "decorations",
            Self::Capability => "capabilities",
            Self::Extension => "extensions",
        }
    }
}

fn declaration(instruction: &Instruction) -> Option<(DeclarationKind, String)> {
    let named = |kind, operand, at| Some((kind, enumerant_name(operand, instruction.arg(at))?));
    match instruction.op() {
        Op::EntryPoint => Some((DeclarationKind::EntryPoint, instruction.string_arg(2).0)),
        Op::Extension => Some((DeclarationKind::Extension, instruction.string_arg(0).0)),
        Op::Capability => named(DeclarationKind::Capability, OperandKind::Capability, 0),
        Op::ExecutionMode | Op::ExecutionModeId => {
            named(DeclarationKind::Mode, OperandKind::ExecutionMode, 1)
        }
        Op::Decorate | Op::DecorateId | Op::DecorateString => {
            named(DeclarationKind::Decoration, OperandKind::Decoration, 1)
        }
        Op::MemberDecorate | Op::MemberDecorateString => {
            named(DeclarationKind::Decoration, OperandKind::Decoration, 2)
        }
        _ => None,
    }
}

/// Each once, in the order in which one kind may need the next.
pub fn declarations_of(module: &Module) -> Vec<(DeclarationKind, String)> {
    let mut all: Vec<_> = module.globals.instructions().iter().filter_map(declaration).collect();
    all.sort_unstable();
    all.dedup();
    all
}

pub fn remove(rewriter: &mut Rewriter, targets: &[(DeclarationKind, String)]) -> Result<()> {
    let present = declarations_of(rewriter.input);
    if let Some((kind, name)) = targets.iter().find(|it| !present.contains(it)) {
        return refuse(format!("`{name}` is not among the module's {}", kind.key()));
    }
    let goes = |it: &Instruction| declaration(it).is_some_and(|it| targets.contains(&it));
    let all = rewriter.globals.instructions();
    let entered: IdSet =
        all.iter().filter(|it| it.is(Op::EntryPoint) && !goes(it)).map(|it| it.id(1)).collect();
    for (position, instruction) in all.iter().enumerate() {
        let is_mode = matches!(instruction.op(), Op::ExecutionMode | Op::ExecutionModeId);
        if goes(instruction) || is_mode && !entered.contains(&instruction.id(0)) {
            rewriter.editor.set_global(position, Vec::new());
        }
    }
    Ok(())
}

/// Code that reads the built-in size keeps seeing the old one.
pub fn set_workgroup_size(rewriter: &mut Rewriter, size: [u32; 3]) -> Result<()> {
    let sizes = [ExecutionMode::LocalSize as u32, ExecutionMode::LocalSizeId as u32];
    let built_in = [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32];
    let mode =
        |function: Id| Instruction::new(Op::ExecutionMode, &words![function, sizes[0], size]);
    let mut has_size = false;
    for (position, it) in rewriter.globals.instructions().iter().enumerate() {
        let is_constant = rewriter.globals.definition(it.id(0)).is_some_and(|it| !it.is_variable());
        match it.op() {
            Op::ExecutionMode | Op::ExecutionModeId if sizes.contains(&it.arg(1)) => {
                rewriter.editor.set_global(position, vec![mode(it.id(0))]);
                has_size = true;
            }
            Op::Decorate if it.args_from(1) == built_in && is_constant => {
                rewriter.editor.set_global(position, Vec::new());
            }
            _ => {}
        }
    }
    if has_size { Ok(()) } else { refuse("no entry point states a workgroup size") }
}
