//! The values that the difference between two builds starts from. Both builds read them from one
//! new buffer, so that the reduced pair computes from its inputs and not from constants.

use rustc_hash::FxHashSet;

use super::pair::{Pair, Proposal, both};
use crate::ir::{Id, Index, Module};
use crate::judge::Result;
use crate::passes::code::{Dependence, Literal, components, free_binding};
use crate::reduce::agreement::{Computed, Difference, rounded};
use crate::reduce::behaviour::Path;
use crate::reduce::inputs::Loaded;
use crate::reduce::task::Interface;
use crate::session::{CodeEdit, LoadedValues};

/// Each costs about five instructions more than a constant. No operation has more operands.
const MOST_LOADED: usize = 4;

/// A value that one build's differing code takes from the code that both builds share.
struct SharedInput {
    id: Id,
    /// The operands of its scalar type's declaration; `None` unless it is a scalar or a vector.
    scalar: Option<Vec<u32>>,
    value: Vec<Literal>,
}

fn shared_inputs(module: &Module, path: &Path, other: &Computed) -> Vec<SharedInput> {
    let (dependence, index) = (Dependence::of(module), Index::of(module));
    let describe = |node: usize| {
        let id = dependence.instructions[node].1.result()?;
        let scalar = components(&module.globals, index.type_of(id))
            .map(|(scalar, _)| scalar.args().to_vec());
        Some(SharedInput { id, scalar, value: path.value(id)?.to_vec() })
    };
    let nodes = Difference::of(module, &dependence, path, other).shared_inputs;
    nodes.into_iter().filter_map(describe).collect()
}

/// For each build, the values that may give way to constants, and those that its differing code
/// starts from. Where only one build starts from a value that both compute, it may have taken a
/// right value from the wrong place, so the code behind that value counts as differing too.
fn common_ground(pair: &Pair) -> Result<([Computed; 2], [Vec<SharedInput>; 2])> {
    let modules = pair.modules();
    let (paths, mut others) = pair.survey()?;
    loop {
        let inputs = [0, 1].map(|side| shared_inputs(&modules[side], &paths[side], &others[side]));
        let mut has_grown = false;
        for side in [0, 1] {
            let taken_by_other: FxHashSet<Literal> = inputs[1 - side]
                .iter()
                .flat_map(|input| &input.value)
                .copied()
                .map(rounded)
                .collect();
            for SharedInput { value, .. } in &inputs[side] {
                if !value.iter().any(|&scalar| taken_by_other.contains(&rounded(scalar))) {
                    has_grown |= others[side].forget(value);
                }
            }
        }
        if !has_grown {
            return Ok((others, inputs));
        }
    }
}

/// Moves the first few shared values to a buffer. Returns, for each build, the values that may then
/// give way to constants.
pub fn load_shared_values(pair: &mut Pair) -> Result<[Computed; 2]> {
    let (others, inputs) = common_ground(pair)?;
    let loaded = load(pair, inputs)?;
    if loaded.is_empty() {
        return Ok(others);
    }
    let (mut others, _) = common_ground(pair)?;
    for other in &mut others {
        for value in &loaded {
            other.forget(value);
        }
    }
    Ok(others)
}

/// Returns the values that are now loaded.
fn load(pair: &mut Pair, [good, bad]: [Vec<SharedInput>; 2]) -> Result<Vec<Vec<Literal>>> {
    if pair.reducer.task.interface != Interface::Runner || !pair.reducer.has_one_invocation() {
        return Ok(Vec::new());
    }
    let modules = pair.modules();
    let mut ids: [Vec<Id>; 2] = Default::default();
    let mut values: Vec<Vec<Literal>> = Vec::new();
    for SharedInput { id, scalar, value } in good {
        let counterpart = bad.iter().find(|other| other.scalar == scalar && other.value == value);
        if let Some(counterpart) = counterpart
            && scalar.is_some()
            && values.len() < MOST_LOADED
            && !values.contains(&value)
        {
            ids[0].push(id);
            ids[1].push(counterpart.id);
            values.push(value);
        }
    }
    let is_taken = |binding| {
        let is_named =
            pair.reducer.best.settings.bindings.iter().any(|entry| entry.binding == Some(binding));
        is_named || free_binding(&modules[1].globals, |lower| lower < binding) != binding
    };
    let binding = free_binding(&modules[0].globals, is_taken);
    let load = |side: usize| {
        let edit = CodeEdit::LoadValue(LoadedValues { ids: ids[side].clone(), binding });
        let build = pair.tidied(pair.builds()[side].clone().then(edit)?)?;
        let keeps_anchor = pair.anchor(side, &build.module) == pair.anchor(side, &modules[side]);
        keeps_anchor.then_some(build)
    };
    if !values.is_empty()
        && let Some(builds) = both([load(0), load(1)])
    {
        let loaded = Some(Loaded { binding, values: values.concat() });
        if pair.attempt(Proposal { loaded, ..Proposal::of(builds) })? {
            return Ok(values);
        }
    }
    Ok(Vec::new())
}
