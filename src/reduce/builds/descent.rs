//! Finds the earliest value that is wrong in the bad build, and its counterpart in the good one,
//! and sends the two straight to the output.
//!
//! Two values are counterparts if each build, given the other's value, writes what the other build
//! wrote. For values in loops, both builds first have those loops cut to one round. Couples with a
//! blamed instruction in them are tried first.

use std::rc::Rc;

use super::first_round::{FirstRound, FirstRounds};
use super::pair::{Pair, Proposal, both};
use super::stores::output_stores;
use crate::ir::spirv::Op;
use crate::ir::{Id, Index, Instruction, Module};
use crate::judge::Result;
use crate::passes::code::{CodeRef, Dependence, Literal, components, free_binding};
use crate::reduce::agreement::{Computed, Difference};
use crate::reduce::behaviour::Path;
use crate::reduce::candidate::Candidate;
use crate::reduce::repetition::Repetition;
use crate::reduce::task::Interface;
use crate::session::{CodeEdit, OutputValue};

/// How many of the earliest differing values of each build are tried against each other.
const MOST_VALUES: usize = 48;
/// The search ends after interpreting this many instructions, which takes some seconds.
const MOST_STEPS: u64 = 50_000_000;
/// How many pairs of counterparts the judge is asked about.
const MOST_PROPOSALS: usize = 3;
/// A float counts as the other build's once it is this many times nearer to that than it was.
const NEARER: f64 = 64.0;

/// A scalar or a vector that a build computes.
struct Number<'a> {
    id: Id,
    /// Whether its scalars are floats, and their width.
    scalar: (bool, u32),
    value: &'a [Literal],
    repetition: Repetition,
}

impl<'a> Number<'a> {
    fn of(
        module: &Module,
        path: &'a Path,
        instruction: &Instruction,
        repetition: Repetition,
    ) -> Option<Self> {
        let id = instruction.result()?;
        let (scalar, _) = components(&module.globals, instruction.result_type()?)?;
        let scalar = (scalar.is(Op::TypeFloat), scalar.arg(0));
        Some(Self { id, scalar, value: path.value(id)?, repetition })
    }

    fn could_match(&self, other: &Self) -> bool {
        self.scalar == other.scalar
            && self.value.len() == other.value.len()
            && self.value != other.value
    }
}

pub fn descend(pair: &mut Pair) -> Result<()> {
    let modules = pair.modules();
    let (paths, others) = pair.survey()?;
    let [goods, bads] = [0, 1].map(|side| earliest(&modules[side], &paths[side], &others[side]));
    let mut couples = Vec::new();
    for (good_rank, good) in goods.iter().enumerate() {
        let matching = bads.iter().enumerate().filter(|(_, bad)| {
            good.could_match(bad) && good.repetition.depth() == bad.repetition.depth()
        });
        couples.extend(matching.map(|(bad_rank, bad)| (good_rank + bad_rank, [good, bad])));
    }
    couples.sort_by_key(|&(rank, _)| rank);
    let affordable = MOST_STEPS / pair.outputs[1].steps().max(1);
    couples.truncate(affordable.try_into().unwrap_or(usize::MAX));
    let anchors = [0, 1].map(|side| pair.anchor(side, &modules[side]));
    let (with_anchor, others): (Vec<_>, Vec<_>) = couples
        .into_iter()
        .map(|(_, couple)| couple)
        .partition(|[good, bad]| anchors[0] == Some(good.id) || anchors[1] == Some(bad.id));
    if send_counterparts(pair, with_anchor)? {
        return Ok(());
    }
    // If the fault has several copies, mending one of them does not bring the other's output.
    if let Some([good, bad]) = blamed(pair, &modules, &paths)
        && send(pair, [&good, &bad])?
    {
        return Ok(());
    }
    send_counterparts(pair, others).map(drop)
}

/// Sends the first couple that an experiment shows to be counterparts, and says whether one went.
fn send_counterparts(pair: &mut Pair, couples: Vec<[&Number; 2]>) -> Result<bool> {
    let mut proposals = 0;
    let mut first_rounds = FirstRounds::default();
    for couple in couples {
        let Some(builds) = both([
            first_rounds.of(pair, 0, couple[0].repetition.loops().unwrap_or_default())?,
            first_rounds.of(pair, 1, couple[1].repetition.loops().unwrap_or_default())?,
        ]) else {
            continue;
        };
        if takes_over(pair, 1, &builds, couple)? && takes_over(pair, 0, &builds, couple)? {
            proposals += 1;
            if send(pair, couple)? {
                return Ok(true);
            } else if proposals == MOST_PROPOSALS {
                break;
            }
        }
    }
    Ok(false)
}

/// The two blamed instructions, if their first executions are counterparts: they differ, and are
/// either one operation with an operand in common, or have all their computed operands in common.
fn blamed<'a>(pair: &Pair, modules: &[Module; 2], paths: &'a [Path; 2]) -> Option<[Number<'a>; 2]> {
    let describe = |side: usize| {
        let (module, path) = (&modules[side], &paths[side]);
        let dependence = Dependence::of(module);
        let node = dependence.node(pair.anchor(side, module)?)?;
        let instruction = dependence.instructions[node].1;
        let number = Number::of(
            module,
            path,
            instruction,
            Repetition::of_all(module, &dependence).swap_remove(node),
        )?;
        let operands = dependence.inputs(node).iter();
        let operands =
            operands.filter_map(|&input| path.value(dependence.instructions[input].1.result()?));
        Some((number, instruction.name(), Vec::from_iter(operands)))
    };
    let [(good, good_name, good_operands), (bad, bad_name, bad_operands)] =
        both([describe(0), describe(1)])?;
    let common = good_operands.iter().filter(|operand| bad_operands.contains(operand)).count();
    let are_counterparts = common > 0
        && (good_name == bad_name || common == good_operands.len() && common == bad_operands.len());
    if are_counterparts && good.could_match(&bad) { Some([good, bad]) } else { None }
}

/// The values that only this build has. Those that follow from the fewest others come first.
fn earliest<'a>(module: &Module, path: &'a Path, other: &Computed) -> Vec<Number<'a>> {
    let dependence = Dependence::of(module);
    let is_differing = Difference::of(module, &dependence, path, other).is_differing;
    let repetitions = Repetition::of_all(module, &dependence);
    let mut ranked = Vec::new();
    for (node, (_, instruction)) in dependence.instructions.iter().enumerate() {
        if is_differing[node]
            && repetitions[node] != Repetition::Calls
            && let Some(number) = Number::of(module, path, instruction, repetitions[node].clone())
        {
            ranked.push((differing_causes(&dependence, &is_differing, node), number));
        }
    }
    ranked.sort_by_key(|&(causes, _)| causes);
    ranked.into_iter().take(MOST_VALUES).map(|(_, number)| number).collect()
}

/// How many differing values an instruction follows from, with no shared value between.
fn differing_causes(dependence: &Dependence, is_differing: &[bool], start: usize) -> usize {
    let mut is_seen = vec![false; is_differing.len()];
    let mut pending = vec![start];
    let mut count = 0;
    while let Some(node) = pending.pop() {
        let instruction = dependence.instructions[node].1;
        let is_link = instruction.result().is_none() || instruction.is(Op::Function);
        if (is_differing[node] || is_link) && !std::mem::replace(&mut is_seen[node], true) {
            count += usize::from(is_differing[node]);
            pending
                .extend(dependence.inputs(node).iter().chain(dependence.sources(node).flatten()));
        }
    }
    count
}

/// A build in which the loops around a value run only once.
fn in_first_round(build: Candidate, number: &Number) -> Option<Candidate> {
    let mut inner_first = number.repetition.loops()?.iter().rev();
    inner_first.try_fold(build, |build, &header| build.then(CodeEdit::RunOnce(vec![header])))
}

/// Whether a build writes the other's value at a wrong place, once it has the other's number.
fn takes_over(
    pair: &Pair,
    side: usize,
    builds: &[Rc<FirstRound>; 2],
    couple: [&Number; 2],
) -> Result<bool> {
    let (own, other) = (&builds[side], &builds[1 - side]);
    let mut places = own.outputs.places_differing_from(&other.outputs);
    places.retain(|&place| {
        own.outputs.writer(place).or(other.outputs.writer(place)) == Some(pair.invocation)
    });
    let Some(&place) = places.get(&pair.wrong_place).or(places.first()) else { return Ok(false) };
    let edit = CodeEdit::SetValue(vec![(couple[side].id, couple[1 - side].value.to_vec())]);
    let Ok(edited) = edit.edited(&own.module) else { return Ok(false) };
    let Some(after) = pair.run(side, &edited)? else { return Ok(false) };
    Ok(match (own.outputs.at(place), after.at(place), other.outputs.at(place)) {
        (Some(before), Some(after), Some(wanted))
            if after != wanted && !wanted.scalar.is_integer() =>
        {
            let distance =
                |bits| (wanted.scalar.to_float(bits) - wanted.scalar.to_float(wanted.bits)).abs();
            distance(after.bits) * NEARER < distance(before.bits)
        }
        (_, after, wanted) => after == wanted,
    })
}

fn send(pair: &mut Pair, couple: [&Number; 2]) -> Result<bool> {
    let modules = pair.modules();
    let stores = modules.each_ref().map(|module| {
        let [store] = output_stores(module)[..] else { return None };
        let (.., instruction) = CodeRef::all(module).find(|(reference, ..)| *reference == store)?;
        let stored = instruction.id(if instruction.is(Op::ImageWrite) { 2 } else { 1 });
        let scalars = module.globals.scalars(Index::of(module).type_of(stored));
        Some((store, stored, Vec::from_iter(scalars.iter().map(|scalar| scalar.kind))))
    });
    let stores = both(stores);
    if stores.as_ref().is_some_and(|[good, bad]| [good.1, bad.1] == couple.map(|number| number.id))
    {
        return Ok(true);
    }
    let bindings = modules.each_ref().map(|module| free_binding(&module.globals, |_| false));
    if pair.reducer.task.interface == Interface::Runner
        && pair.reducer.has_one_invocation()
        && bindings[0] == bindings[1]
        && let Some(builds) =
            both([to_new_buffer(pair, 0, couple[0])?, to_new_buffer(pair, 1, couple[1])?])
    {
        let settings = Some(pair.reducer.best.settings.clone());
        return pair.attempt(Proposal {
            settings,
            shows_other_values: true,
            ..Proposal::of(builds)
        });
    }
    // Otherwise each build's one store takes the value, which must be converted alike in both.
    let Some(stores) = stores.filter(|[good, bad]| good.2 == bad.2) else { return Ok(false) };
    let to_store = |side: usize| -> Result<Option<Candidate>> {
        let number = couple[side];
        let edit =
            CodeEdit::OutputValue(OutputValue { id: number.id, store: Some(stores[side].0) });
        let sent = pair.builds()[side].clone().then(edit);
        keeping_value(pair, sent.and_then(|build| in_first_round(build, number)), number)
    };
    match both([to_store(0)?, to_store(1)?]) {
        Some(builds) => pair.attempt(Proposal { shows_other_values: true, ..Proposal::of(builds) }),
        None => Ok(false),
    }
}

/// An edited build, unless the edit has changed the first value of a number. That may have been
/// read back from an output, or have come only in a later round of a loop.
fn keeping_value(
    pair: &Pair,
    build: Option<Candidate>,
    number: &Number,
) -> Result<Option<Candidate>> {
    let Some(build) = build else { return Ok(None) };
    let is_kept = pair.path_in(&build.module)?.value(number.id) == Some(number.value);
    Ok(is_kept.then_some(build))
}

/// A build whose only output is the first value of an instruction.
fn to_new_buffer(pair: &Pair, side: usize, number: &Number) -> Result<Option<Candidate>> {
    let output = CodeEdit::OutputValue(OutputValue { id: number.id, store: None });
    let silent = pair.builds()[side].clone().then(CodeEdit::KeepOutputs(Vec::new()));
    let first_round = silent.clone().and_then(|build| in_first_round(build, number));
    if let Some(build) = keeping_value(pair, first_round, number)? {
        return Ok(build.then(output));
    }
    let Some(build) = keeping_value(pair, silent, number)?.and_then(|build| build.then(output))
    else {
        return Ok(None);
    };
    // Returning after the store keeps the first value, in whichever round that comes.
    let module = &build.module;
    let [store] = output_stores(module)[..] else { return Ok(None) };
    let code = CodeRef::all(module).filter(|(.., instruction)| !instruction.is_non_semantic());
    let next = code.skip_while(|(reference, ..)| *reference != store).nth(1);
    let Some((next, site, _)) = next else { return Ok(None) };
    let function = module.function_at(site).map(|function| function.id());
    if function.and_then(|id| module.globals.first_entry_point(id)).is_none() {
        return Ok(None);
    }
    Ok(build.then(CodeEdit::ReturnAt(next)))
}
