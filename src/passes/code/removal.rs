//! `remove-code`, `keep-outputs` and `remove-operands`.

use rustc_hash::FxHashSet;

use super::dependence::Dependence;
use super::reference::CodeRef;
use super::rewriter::{Result, Rewriter, refuse};
use crate::ir::spirv::Op;
use crate::ir::{Instruction, OperandClass, Site};

fn is_frame(instruction: &Instruction) -> bool {
    use Op::{Function, FunctionEnd, FunctionParameter, Label};
    instruction.is_terminator()
        || instruction.is_merge()
        || matches!(instruction.op(), Function | FunctionEnd | FunctionParameter | Label)
}

fn is_used(rewriter: &Rewriter, instruction: &Instruction) -> bool {
    let users = instruction.result().map_or(&[][..], |id| rewriter.index.users(id));
    users.iter().any(|it| !it.is_non_semantic())
}

fn remove_sites(rewriter: &mut Rewriter, sites: &FxHashSet<Site>) {
    for (function, code) in (0..).zip(&mut rewriter.code) {
        let mut all = (0..).map(|index| Site { function: Some(function), index });
        code.retain(|_| all.next().is_some_and(|site| !sites.contains(&site)));
    }
}

pub fn remove_code(rewriter: &mut Rewriter, targets: &[CodeRef]) -> Result<()> {
    let mut sites = FxHashSet::default();
    for &target in targets {
        rewriter.find_in_code(target)?;
        let (site, instruction) = rewriter.find(target)?;
        if is_frame(instruction) {
            return refuse(format!("{target} is part of the control flow; use `force-branch`"));
        }
        if is_used(rewriter, instruction) {
            return refuse(format!("{target} is still used; use `set-value` first"));
        }
        sites.insert(site);
    }
    remove_sites(rewriter, &sites);
    Ok(())
}

/// Whether an instruction with an effect does nothing but hand a value to the outside.
pub fn is_output(instruction: &Instruction) -> bool {
    instruction.is_store()
        || matches!(instruction.op(), Op::ImageWrite | Op::CopyMemory | Op::AtomicStore)
}

pub fn keep_outputs(rewriter: &mut Rewriter, kept: &[CodeRef]) -> Result<()> {
    let dependence = Dependence::of(rewriter.input);
    let effects = dependence.effects().into_iter().map(|node| dependence.instructions[node]);
    let mut sites: FxHashSet<Site> =
        effects.filter(|(_, it)| is_output(it)).map(|(site, _)| site).collect();
    let all = sites.clone();
    for &target in kept {
        let (site, _) = rewriter.find(target)?;
        if !all.contains(&site) {
            return refuse(format!("{target} does not store to an output"));
        }
        sites.remove(&site);
    }
    remove_sites(rewriter, &sites);
    Ok(())
}

/// An instruction without its hints and optional operands, if it has any.
pub fn without_options(instruction: &Instruction) -> Option<Instruction> {
    let words = instruction.words();
    let mut mask = None;
    instruction.for_each_operand(|operand| {
        use rspirv::grammar::OperandKind::{ImageOperands, MemoryAccess};
        if matches!(operand.class, OperandClass::Enumerant(ImageOperands | MemoryAccess)) {
            mask.get_or_insert(operand.words.start);
        }
    });
    let plain = match (instruction.op(), words) {
        (Op::LoopMerge, &[merge, continuing, ..]) => vec![merge, continuing, 0],
        (Op::SelectionMerge, &[merge, _]) => vec![merge, 0],
        (Op::BranchConditional, _) => words.get(..3)?.to_vec(),
        (Op::Function, &[returned, id, _, type_id]) => vec![returned, id, 0, type_id],
        _ => words[..mask?].to_vec(),
    };
    (plain != words).then(|| instruction.with_words(&plain))
}

pub fn remove_operands(rewriter: &mut Rewriter, targets: &[CodeRef]) -> Result<()> {
    for &target in targets {
        let (function, at) = rewriter.find_in_code(target)?;
        match without_options(rewriter.find(target)?.1) {
            Some(plain) => rewriter.code[function][at] = plain,
            None => return refuse(format!("{target} has no optional operands")),
        }
    }
    Ok(())
}
