//! `inline-in-place` and `remove-parameters`.

use super::blocks::{Blocks, label_of, rename_edge};
use super::rewriter::{Result, Rewriter, refuse};
use crate::ir::spirv::{FunctionParameterAttribute, Op};
use crate::ir::{CallGraph, Id, Instruction, Words, debug_info, words};
use crate::passes::variables::{add_variables, split_initializer};

/// Moves a function to its only call. Unlike a copy, the code keeps its ids.
pub fn inline_in_place(rewriter: &mut Rewriter, function: Id) -> Result<()> {
    let graph = CallGraph::of(rewriter.input);
    let (position, _) = rewriter.find_in_code(function)?;
    let (callee, sites) = (&rewriter.input.functions[position], graph.sites_of(function));
    let site = match sites {
        [site] if site.caller != function && !graph.roots().contains(&function) => site,
        _ => return refuse(format!("%{function} is not a function with one call; use `inline`")),
    };
    let is_copied = |id| rewriter.globals.has_attribute(id, FunctionParameterAttribute::ByVal);
    if callee.parameters().filter_map(Instruction::result).any(is_copied) {
        return refuse(format!("%{function} has a ByVal parameter; use `inline`"));
    }
    let mut moved = Blocks::of(callee.code())?;
    let nesting = moved.flow().nesting();
    let returns: Vec<usize> =
        (0..nesting.len()).filter(|&it| moved.terminator(it).is_return()).collect();
    let last = match returns[..] {
        [last] if nesting[last].is_some_and(|it| it.depth == 0) => last,
        _ => return refuse(format!("%{function} does not return once, at its end; use `inline`")),
    };
    let (holder, _) = rewriter.find_in_code(site.call)?;
    let mut blocks = Blocks::of(&rewriter.code[holder])?;
    let is_call = |it: &Instruction| it.result() == Some(site.call);
    let mut places = blocks.blocks.iter().enumerate();
    let place = places.find_map(|(block, code)| Some((block, code.iter().position(is_call)?)));
    let is_plain = |&(block, _): &(usize, usize)| {
        let has_scopes = callee.code().iter().any(|it| it.debug_info() == Some(debug_info::SCOPE));
        !has_scopes && !blocks.blocks[block].iter().any(|it| it.is(Op::LoopMerge))
    };
    let Some((block, at)) = place.filter(is_plain) else {
        return refuse("the call is in a loop's header, or there are debug scopes; use `inline`");
    };

    let mut rest = blocks.blocks[block].split_off(at);
    let call = rest.remove(0);
    for (parameter, &argument) in callee.parameters().zip(call.ids_from(1)) {
        rewriter.substitute(parameter.result_id(), argument);
    }
    if moved.terminator(last).is(Op::ReturnValue) {
        rewriter.substitute(site.call, moved.terminator(last).id(0));
    }
    let mut variables = Vec::new();
    for instruction in std::mem::take(&mut moved.blocks[0]) {
        if instruction.is_variable() {
            let (variable, store) = split_initializer(rewriter.globals, &instruction);
            variables.push(variable);
            moved.blocks[0].extend(store);
        } else {
            moved.blocks[0].push(instruction);
        }
    }
    let line = blocks.blocks[block].iter().rfind(|it| it.is_line()).cloned();
    moved.blocks[last].pop();
    moved.blocks[last].extend(line.into_iter().chain(rest));
    blocks.blocks[block].push(Instruction::branch(label_of(&moved.blocks[0])));
    let (old, new) = (label_of(&blocks.blocks[block]), label_of(&moved.blocks[last]));
    for code in &mut blocks.blocks {
        rename_edge(code, old, new);
    }
    blocks.blocks.splice(block + 1..block + 1, moved.blocks);
    rewriter.code[holder] = blocks.to_code();
    add_variables(&mut rewriter.code[holder], variables);
    rewriter.code[position].clear();
    Ok(())
}

/// Functions that only this module calls lose their unused parameters, and a result that none uses.
pub fn remove_parameters(rewriter: &mut Rewriter) {
    let (input, graph) = (rewriter.input, CallGraph::of(rewriter.input));
    let roots = graph.roots();
    for (position, function) in input.functions.iter().enumerate() {
        let (id, sites) = (function.id(), graph.sites_of(function.id()));
        let uses =
            |id: Id| rewriter.index.users(id).iter().filter(|it| !it.is_non_semantic()).count();
        let is_kept: Vec<bool> = function.parameters().map(|it| uses(it.result_id()) > 0).collect();
        let loses_result = rewriter.globals.op_of(function.return_type()) != Op::TypeVoid
            && sites.iter().all(|site| uses(site.call) == 0);
        let is_private = function.has_body() && !roots.contains(&id) && uses(id) == sites.len();
        if !is_private || !loses_result && is_kept.iter().all(|it| *it) {
            continue;
        }
        let kept = |items: &[Id]| -> Vec<Id> {
            items.iter().zip(&is_kept).filter_map(|(it, is_kept)| is_kept.then_some(*it)).collect()
        };
        let void = loses_result.then(|| rewriter.editor.intern(Op::TypeVoid, None, &[]));
        let returned = void.unwrap_or(function.return_type());
        let types = Vec::from_iter(function.parameters().filter_map(Instruction::result_type));
        let signature = [vec![returned], kept(&types)].concat();
        let type_id = rewriter.editor.intern(Op::TypeFunction, None, signature.as_words());
        let (code, mut parameters) = (&mut rewriter.code[position], is_kept.iter());
        code[0] = Instruction::new(
            Op::Function,
            &words![returned, id, function.control().bits(), type_id],
        );
        code.retain(|it| !it.is(Op::FunctionParameter) || parameters.next() == Some(&true));
        for returning in code.iter_mut().filter(|it| it.is(Op::ReturnValue) && loses_result) {
            *returning = Instruction::new(Op::Return, &[]);
        }
        for caller in graph.callers(id).into_iter().filter_map(|it| graph.position(it)) {
            let calls = rewriter.code[caller].iter_mut();
            for call in calls.filter(|it| it.is(Op::FunctionCall) && it.id(0) == id) {
                let head = vec![returned, call.result_id(), id];
                *call = call.with_words(&words![head, kept(call.ids_from(1))]);
            }
        }
    }
}
