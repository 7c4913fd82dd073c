//! `remove-members`: a structure or an array loses the parts that no code selects.

use std::collections::BTreeSet;

use super::constants::part_type;
use super::rewriter::{Result, Rewriter, refuse};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdMap, Instruction};

/// One index of an instruction that selects a part of a composite.
pub struct Selection {
    pub composite: Id,
    /// Which of the instruction's arguments it is.
    pub argument: usize,
    /// `None` if it is not a constant.
    pub index: Option<u32>,
}

pub fn selections(rewriter: &Rewriter, instruction: &Instruction) -> Vec<Selection> {
    let (globals, type_of) = (rewriter.globals, |at| rewriter.index.type_of(instruction.id(at)));
    let (mut composite, first) = match instruction.op() {
        Op::CompositeExtract => (Some(type_of(0)), 1),
        Op::CompositeInsert => (Some(type_of(1)), 2),
        Op::ArrayLength => (globals.pointee(type_of(0)), 1),
        _ if instruction.is_chain() => (globals.pointee(type_of(0)), 1),
        _ => (None, 0),
    };
    let select = |(argument, &word): (usize, &u32)| {
        let index = if instruction.is_chain() {
            globals.integer_value(Id(word))
        } else {
            Some(word.into())
        };
        let selection =
            Selection { composite: composite?, argument, index: index.map(|it| it as u32) };
        composite = part_type(globals, selection.composite, index);
        Some(selection)
    };
    instruction.args().iter().enumerate().skip(first).map_while(select).collect()
}

/// Makes a selection choose another part.
pub fn reselect(
    rewriter: &mut Rewriter,
    instruction: &mut Instruction,
    argument: usize,
    index: u32,
) {
    let word = if instruction.is_chain() {
        let type_id = rewriter.index.type_of(instruction.id(argument));
        let wide = rewriter.globals.definition(type_id).is_some_and(|it| it.arg(0) > 32);
        rewriter
            .editor
            .intern(Op::Constant, Some(type_id), &[index, 0][..1 + usize::from(wide)])
            .word()
    } else {
        index
    };
    instruction.set_arg(argument, word);
}

pub fn remove_members(rewriter: &mut Rewriter, types: &[Id]) -> Result<()> {
    let is_array =
        |id: &Id| matches!(rewriter.globals.op_of(*id), Op::TypeArray | Op::TypeRuntimeArray);
    if types.iter().all(is_array) {
        unwrap_arrays(rewriter, types)
    } else {
        prune_structures(rewriter, types)
    }
}

/// An array of which only one element is ever selected gives way to that element.
fn unwrap_arrays(rewriter: &mut Rewriter, types: &[Id]) -> Result<()> {
    let mut used = IdMap::<Option<u32>>::default();
    for instruction in rewriter.input.instructions() {
        let chosen = selections(rewriter, instruction).into_iter();
        for Selection { composite, index, .. } in chosen.filter(|it| types.contains(&it.composite))
        {
            if index.is_none()
                || *used.entry(composite).or_insert(index) != index
                || !instruction.is_chain()
            {
                return refuse(format!("more than one element of %{composite} may be used"));
            }
        }
        if let Some(id) = instruction.result_type().filter(|it| types.contains(it)) {
            return refuse(format!("%{id} is used as a whole"));
        }
    }
    for (position, old) in rewriter.globals.instructions().iter().enumerate() {
        if let Some(id) = old.result().filter(|it| types.contains(it)) {
            rewriter.substitute(id, old.id(0));
            rewriter.editor.remove(id);
        } else if old.result().is_some() {
            let new = rewriter.with_substitutes(old);
            rewriter.editor.set_global(position, vec![new]);
        }
    }
    for (position, function) in rewriter.input.functions.iter().enumerate() {
        for (at, chain) in function.code().iter().enumerate().filter(|(_, it)| it.is_chain()) {
            let mut words = chain.words().to_vec();
            for selection in selections(rewriter, chain).into_iter().rev() {
                types.contains(&selection.composite).then(|| words.remove(2 + selection.argument));
            }
            let op = if words.len() == 3 { Op::CopyObject } else { chain.op() };
            rewriter.code[position][at] = Instruction::new(op, &words);
        }
    }
    Ok(())
}

fn prune_structures(rewriter: &mut Rewriter, types: &[Id]) -> Result<()> {
    let mut used = IdMap::<BTreeSet<u32>>::default();
    for &id in types {
        if !rewriter.find(id)?.1.is(Op::TypeStruct) {
            return refuse(format!(
                "%{id} is not a structure, and arrays take a step of their own"
            ));
        }
        used.insert(id, BTreeSet::new());
    }
    for instruction in rewriter.input.functions.iter().flat_map(|it| it.code()) {
        for Selection { composite, index, .. } in selections(rewriter, instruction) {
            used.entry(composite).and_modify(|it| it.extend(index));
        }
    }
    used.values_mut().filter(|it| it.is_empty()).for_each(|it| _ = it.insert(0));
    let renumbered = |composite, index: u32| used[&composite].iter().position(|it| *it == index);
    let rewrite = |rewriter: &mut Rewriter, old: &Instruction| -> Option<Instruction> {
        let mut new = old.clone();
        let whole = match old.op() {
            Op::TypeStruct => old.result(),
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                old.result_type()
            }
            Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString
                if used.contains_key(&old.id(0)) =>
            {
                new.set_arg(1, renumbered(old.id(0), old.arg(1))? as u32);
                None
            }
            _ => None,
        };
        if let Some(members) = whole.and_then(|it| used.get(&it)) {
            let head = &old.words()[..old.words().len() - old.args().len()];
            let parts = members.iter().map(|&it| old.arg(it as usize));
            new = old.with_words(&Vec::from_iter(head.iter().copied().chain(parts)));
        }
        for Selection { composite, argument, index } in selections(rewriter, old) {
            if used.contains_key(&composite)
                && let Some(index) = index
            {
                reselect(rewriter, &mut new, argument, renumbered(composite, index)? as u32);
            }
        }
        Some(new)
    };
    for (position, old) in rewriter.globals.instructions().iter().enumerate() {
        let new = rewrite(rewriter, old);
        rewriter.editor.set_global(position, Vec::from_iter(new));
    }
    for (position, function) in rewriter.input.functions.iter().enumerate() {
        rewriter.code[position] =
            function.code().iter().filter_map(|it| rewrite(rewriter, it)).collect();
    }
    Ok(())
}
