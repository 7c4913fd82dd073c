//! The steps that change where a value comes from, or where it goes.

use super::arguments::{
    ID, IDS, Syntax, label, label_ids, label_pairs, read_id, read_instruction, read_pairs,
    write_id, write_instruction, write_list, write_mapping, write_pairs,
};
use super::kind::{About, EditKind, Effect, StepKind};
use crate::host::wording::listed;
use crate::ir::Id;
use crate::passes::code::{Binding, CodeRef, Literal, output, promote, rewrite, values};
use crate::passes::show_value;
use crate::session::StepError;
use crate::session::syntax::located::{Fault, Located};
use crate::session::syntax::yaml::Node;

/// Some values, and the binding of the new uniform buffer that they are read from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LoadedValues {
    pub ids: Vec<Id>,
    pub binding: Binding,
}

/// A value, and the store that is to write it. Without one, the value gets a new output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OutputValue {
    pub id: Id,
    pub store: Option<CodeRef>,
}

/// A value, and the scalars of the constant that takes its place.
pub type Assignment = (Id, Vec<Literal>);

pub const SHOW_VALUE: StepKind<Id> = StepKind {
    about: About {
        name: "show-value",
        summary: "Send a value to the first colour output",
        example: "show-value: \"%52\"",
        effect: Effect::ChangesResults,
    },
    syntax: ID,
    apply: |&id, input| {
        show_value(input.module, id).map_err(|refusal| StepError::BadTarget(refusal.to_string()))
    },
};

pub const SET_VALUE: EditKind<Vec<Assignment>> = EditKind {
    about: About {
        name: "set-value",
        summary: "Give the later uses of a value a constant",
        example: "set-value: {id: \"%52\", value: [1, 0, 0.5]}",
        effect: Effect::ChangesResults,
    },
    syntax: Syntax::new(
        |step, list| list.each(|item| read_assignment(step, item)),
        |assignments| Some(write_list(assignments, write_assignment)),
        |assignments| label(assignments.iter().map(label_assignment)),
    ),
    apply: |assignments, module| rewrite(module, |code| values::set(code, assignments)),
};

/// Each pair is a value, and the one that takes its place.
pub const REPLACE_VALUE: EditKind<Vec<(Id, Id)>> = EditKind {
    about: About {
        name: "replace-value",
        summary: "Give the uses of a value an earlier one",
        example: "replace-value: {id: \"%52\", with: \"%48\"}",
        effect: Effect::ChangesResults,
    },
    syntax: Syntax::new(
        |step, list| read_pairs(step, list, ["id", "with"]),
        |pairs| Some(write_pairs(pairs, ["id", "with"])),
        |pairs| label_pairs(pairs),
    ),
    apply: |pairs, module| rewrite(module, |code| values::replace(code, pairs)),
};

pub const LOAD_VALUE: EditKind<LoadedValues> = EditKind {
    about: About {
        name: "load-value",
        summary: "Read a value from a new uniform buffer",
        example: "load-value: {id: \"%52\", binding: 3}",
        effect: Effect::ChangesResults,
    },
    syntax: Syntax::new(read_loaded, write_loaded, |loaded| label_ids(&loaded.ids)),
    apply: |loaded, module| rewrite(module, |code| values::load(code, &loaded.ids, loaded.binding)),
};

pub const OUTPUT_VALUE: EditKind<OutputValue> = EditKind {
    about: About {
        name: "output-value",
        summary: "Send a value straight to an output",
        example: "output-value: {id: \"%52\", store: \"%90+1\"}",
        effect: Effect::ChangesResults,
    },
    syntax: Syntax::new(read_output, write_output, |value| label_ids(&[value.id])),
    apply: |value, module| rewrite(module, |code| output::output(code, value.id, value.store)),
};

/// An empty list stands for every variable.
pub const PROMOTE_VARIABLES: EditKind<Vec<Id>> = EditKind {
    about: About {
        name: "promote-variables",
        summary: "Turn variables into plain values",
        example: "promote-variables: [\"%12\"]",
        effect: Effect::KeepsResults,
    },
    syntax: Syntax {
        read: read_variables,
        write: |ids| if ids.is_empty() { None } else { Some(write_list(ids, write_id)) },
        absent: || Some(Vec::new()),
        ..IDS
    },
    apply: |ids, module| rewrite(module, |code| promote::promote(code, ids)),
};

fn read_assignment(step: &str, item: &Located) -> Result<Assignment, Fault> {
    let [id, value] = item.values(step, ["id", "value"], 2)?;
    Ok((read_id(&id)?, read_literals(&value)?))
}

/// Lists may nest, as the value does.
fn read_literals(value: &Located) -> Result<Vec<Literal>, Fault> {
    match value.node {
        Node::List(_) => Ok(value.each(read_literals)?.concat()),
        _ => Ok(vec![value.parse("a number, true or false, or a list of them")?]),
    }
}

fn write_assignment((id, value): &Assignment) -> String {
    format!("{{id: {}, value: {}}}", write_id(id), write_list(value, Literal::to_string))
}

fn label_assignment((id, value): &Assignment) -> String {
    format!("%{id} = {}", listed(value.iter().map(Literal::to_string), 4))
}

fn read_loaded(step: &str, argument: &Located) -> Result<LoadedValues, Fault> {
    let [ids, binding] = argument.values(step, ["id", "binding"], 2)?;
    Ok(LoadedValues { ids: ids.each(read_id)?, binding: binding.parse("a binding's number")? })
}

fn write_loaded(LoadedValues { ids, binding }: &LoadedValues) -> Option<String> {
    Some(format!("{{id: {}, binding: {binding}}}", write_list(ids, write_id)))
}

fn read_output(step: &str, argument: &Located) -> Result<OutputValue, Fault> {
    let [id, store] = argument.values(step, ["id", "store"], 1)?;
    let store = if store.is_absent() { None } else { Some(read_instruction(&store)?) };
    Ok(OutputValue { id: read_id(&id)?, store })
}

fn write_output(OutputValue { id, store }: &OutputValue) -> Option<String> {
    Some(write_mapping([
        ("id", Some(write_id(id))),
        ("store", store.as_ref().map(write_instruction)),
    ]))
}

fn read_variables(_step: &str, list: &Located) -> Result<Vec<Id>, Fault> {
    if list.items().is_empty() {
        return list.fault("name a variable, or write just `- promote-variables` for all");
    }
    list.each(read_id)
}
