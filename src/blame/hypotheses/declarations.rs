//! A fault may lie in a declaration, and then no instruction computes anything wrong.

use std::collections::BTreeMap;

use super::edit::Edit;
use super::hypothesis::Hypothesis;
use crate::blame::suspect::Grounds;
use crate::ir::spirv::{Decoration, Op};
use crate::ir::{Id, IdSet, Instruction, Module, Site};

/// What a decoration or an execution mode says something about: the id, the member and the kind.
type Declared = (Id, Option<u32>, u16, u32);

fn subject_of(declaration: &Instruction) -> Option<Declared> {
    let (member, kind) = match declaration.op() {
        Op::Decorate | Op::ExecutionMode => (None, declaration.arg(1)),
        Op::MemberDecorate => (Some(declaration.arg(1)), declaration.arg(2)),
        _ => return None,
    };
    // These two answer one question.
    let is_row_major = member.is_some() && kind == Decoration::RowMajor as u32;
    let kind = if is_row_major { Decoration::ColMajor as u32 } else { kind };
    Some((declaration.id(0), member, declaration.opcode(), kind))
}

/// One hypothesis for each decoration, execution mode or specialisation constant that differs.
/// Both builds must be in one numbering.
pub fn changed_declarations(good: &Module, bad: &Module) -> Vec<Hypothesis> {
    let mut versions = BTreeMap::<Declared, [Option<(u32, &Instruction)>; 2]>::new();
    for (side, module) in [good, bad].into_iter().enumerate() {
        for (index, declaration) in (0..).zip(module.globals.instructions()) {
            if let Some(subject) = subject_of(declaration) {
                versions.entry(subject).or_default()[side] = Some((index, declaration));
            }
        }
    }
    let ids =
        |module: &Module| IdSet::from_iter(module.instructions().filter_map(|own| own.result()));
    let shared = &ids(good) & &ids(bad);
    let at = |index| Site { function: None, index };
    let mut hypotheses = Vec::new();
    for ((id, ..), [own, other]) in versions {
        let is_precision = |(_, declaration): (u32, &Instruction)| {
            subject_of(declaration).is_some_and(|(.., op, kind)| {
                op != Op::ExecutionMode as u16 && kind == Decoration::RelaxedPrecision as u32
            })
        };
        // The interpreter's own result is the same at any precision.
        if !shared.contains(&id) || own.or(other).is_some_and(is_precision) {
            continue;
        }
        let constant = changed_constant(good, bad, id);
        let (replaced, added, site) = match (own, other) {
            (Some((_, own)), Some((_, other))) if own == other => match constant {
                Some((index, _)) => (Vec::new(), Vec::new(), Some(at(index))),
                None => continue,
            },
            (Some((index, _)), _) => {
                let replacement = other.map(|(_, declaration)| declaration.clone());
                (vec![(index, replacement)], Vec::new(), Some(at(index)))
            }
            (None, _) => (Vec::new(), Vec::from_iter(other.map(|o| o.1.clone())), good.site_of(id)),
        };
        let Some(site) = site else { continue };
        let is_only_constant = replaced.is_empty() && added.is_empty();
        let replaced = replaced.into_iter().chain(constant.map(|(index, new)| (index, Some(new))));
        let edit = Edit::Declarations { replaced: replaced.collect(), added };
        let bad_site = if is_only_constant { bad.site_of(id) } else { other.map(|o| at(o.0)) };
        hypotheses
            .push(Hypothesis { bad_site, ..Hypothesis::new(edit, site, Grounds::Declaration) });
    }
    hypotheses
}

/// The position of a specialisation constant that has another value in the bad build, and its
/// definition there. A constant that lost its `SpecId` also misses the value that the user gave.
fn changed_constant(good: &Module, bad: &Module, id: Id) -> Option<(u32, Instruction)> {
    good.globals.decoration(id, Decoration::SpecId)?;
    let (own, other) = (good.globals.definition(id)?, bad.globals.definition(id)?);
    if own == other || own.result_type() != other.result_type() {
        return None;
    }
    Some((good.site_of(id)?.index, other.clone()))
}
