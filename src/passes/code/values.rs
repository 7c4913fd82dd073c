//! `set-value`, `replace-value` and `load-value`: later uses of a value get another.

use super::blocks::{flow_of, is_available};
use super::buffers::{Binding, Buffer};
use super::constants::{Literal, constant};
use super::rewriter::{Result, Rewriter, after_definition, refuse};
use crate::ir::spirv::Op;
use crate::ir::{Dominance, Flow, Id, Site};
use crate::passes::PassError;

/// The type of an id whose uses may be given another value.
fn value_type(rewriter: &mut Rewriter, id: Id) -> Result<Id> {
    let (site, definition) = rewriter.find(id)?;
    let is_specialized = matches!(
        definition.op(),
        Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantOp
            | Op::Undef
    );
    match definition.result_type() {
        _ if definition.is(Op::Function) => refuse(format!("%{id} is not a value")),
        Some(type_id) if site.function.is_some() || is_specialized => Ok(type_id),
        Some(_) if !definition.is_variable() => refuse(format!(
            "%{id} is a constant, which unrelated code may share; name a value made from it"
        )),
        Some(_) => refuse(format!("%{id} is a variable; name a load of it")),
        None => refuse(format!("%{id} is not a value")),
    }
}

pub fn set(rewriter: &mut Rewriter, values: &[(Id, Vec<Literal>)]) -> Result<()> {
    for (id, value) in values {
        let type_id = value_type(rewriter, *id)?;
        let made = constant(&mut rewriter.editor, type_id, value)
            .map_err(|cause| PassError::Refused(format!("%{id} cannot be set: {cause}")))?;
        let scalar = rewriter.globals.definition(type_id).filter(|it| it.is(Op::TypeInt));
        let is_negative = scalar.is_some_and(|it| {
            value[0].to_bits(it).is_some_and(|bits| it.arg(1) == 1 && (bits as i64) < 0)
        });
        if is_negative && rewriter.index.users(*id).iter().any(|it| it.is_chain()) {
            return refuse(format!("%{id} is an index, and a constant one may not be negative"));
        }
        rewriter.substitute(*id, made);
    }
    Ok(())
}

pub fn replace(rewriter: &mut Rewriter, pairs: &[(Id, Id)]) -> Result<()> {
    let mut shapes = rustc_hash::FxHashMap::<u32, (Flow, Dominance)>::default();
    let mut is_any_global = false;
    for &(id, with) in pairs {
        let type_id = value_type(rewriter, id)?;
        let ((old, _), (new, other)) = (rewriter.find(id)?, rewriter.find(with)?);
        if other.result_type() != Some(type_id) || other.is(Op::Function) {
            return refuse(format!("%{with} is not a value of the type of %{id}"));
        }
        let is_known = match (old, new) {
            (Site { function: Some(function), .. }, _) if old.function == new.function => {
                let (flow, dominance) = shapes.entry(function).or_insert_with(|| {
                    let flow = flow_of(&rewriter.code[function as usize]);
                    let dominance = Dominance::of(&flow);
                    (flow, dominance)
                });
                is_available(flow, dominance, new.index as usize, old.index as usize)
            }
            _ => new.function.is_none() && new < old,
        };
        if !is_known {
            return refuse(format!("%{with} is not always computed before %{id}"));
        }
        is_any_global |= old.function.is_none();
        rewriter.substitute(id, with);
    }
    for (position, old) in rewriter.globals.instructions().iter().enumerate() {
        if is_any_global && old.result_type().is_some() {
            let new = rewriter.with_substitutes(old);
            rewriter.editor.set_global(position, vec![new]);
        }
    }
    Ok(())
}

pub fn load(rewriter: &mut Rewriter, ids: &[Id], binding: Binding) -> Result<()> {
    let mut loads = Vec::new();
    for &id in ids {
        loads.push((rewriter.find_in_code(id)?, id, value_type(rewriter, id)?));
    }
    let types: Vec<Id> = loads.iter().map(|(.., type_id)| *type_id).collect();
    let buffer = Buffer::for_reading(rewriter, binding, &types)?;
    let mut insertions = Vec::new();
    for (member, ((function, at), id, _)) in loads.into_iter().enumerate() {
        let mut code = Vec::new();
        let loaded = buffer.load(rewriter, &mut code, member)?;
        rewriter.substitute(id, loaded);
        insertions.push((function, after_definition(&rewriter.code[function], at), code));
    }
    insertions.sort_by_key(|(_, at, _)| *at);
    for (function, at, code) in insertions.into_iter().rev() {
        rewriter.code[function].splice(at..at, code);
    }
    Ok(())
}
