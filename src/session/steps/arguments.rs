//! How a step's argument is read, written and shown, and the kinds of argument that steps share.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::host::files::portable;
use crate::host::wording::listed;
use crate::ir::Id;
use crate::passes::code::CodeRef;
use crate::session::Selector;
use crate::session::syntax::located::{Fault, Located};
use crate::session::syntax::yaml::scalar;

/// A label names at most so many things, and counts the rest.
const MOST_IN_LABEL: usize = 4;
pub const EXPECTED_FUNCTIONS: &str =
    "a function's name, a glob, an id such as \"%42\", or a list of them";

pub struct Syntax<A> {
    /// Reads it from an options file. It is given the step's name, for its messages.
    pub read: fn(&str, &Located) -> Result<A, Fault>,
    /// `None` if the step's name alone gives this argument.
    pub write: fn(&A) -> Option<String>,
    /// What follows the step's name in a list. It is empty, or starts with its own separator.
    pub label: fn(&A) -> String,
    /// The argument of a step that is written without one, if that is allowed.
    pub absent: fn() -> Option<A>,
    pub names_functions: fn(&A) -> bool,
}

impl<A> Syntax<A> {
    /// For an argument that must be given, and that names no function.
    pub const fn new(
        read: fn(&str, &Located) -> Result<A, Fault>,
        write: fn(&A) -> Option<String>,
        label: fn(&A) -> String,
    ) -> Self {
        Self { read, write, label, absent: || None, names_functions: |_| false }
    }
}

/// The things that a step leaves alone.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Keep<T>(pub Vec<T>);

pub const NO_ARGUMENT: Syntax<()> = Syntax {
    absent: || Some(()),
    ..Syntax::new(
        |step, value| value.fault(format!("`{step}` takes no argument; write just `- {step}`")),
        |()| None,
        |()| String::new(),
    )
};

pub const FUNCTIONS: Syntax<Vec<Selector>> = Syntax {
    names_functions: |_| true,
    ..Syntax::new(
        |_, value| read_functions(value),
        |functions| Some(write_functions(functions)),
        |functions| label_functions(functions),
    )
};

pub const ID: Syntax<Id> =
    Syntax::new(|_, value| read_id(value), |id| Some(write_id(id)), |id| label_ids(&[*id]));

pub const IDS: Syntax<Vec<Id>> = Syntax::new(
    |_, value| value.each(read_id),
    |ids| Some(write_list(ids, write_id)),
    |ids| label_ids(ids),
);

pub const INSTRUCTION: Syntax<CodeRef> = Syntax::new(
    |_, value| read_instruction(value),
    |instruction| Some(write_instruction(instruction)),
    |instruction| label([instruction.to_string()]),
);

pub const INSTRUCTIONS: Syntax<Vec<CodeRef>> = Syntax::new(
    |_, value| value.each(read_instruction),
    |instructions| Some(write_list(instructions, write_instruction)),
    |instructions| label(instructions.iter().map(CodeRef::to_string)),
);

pub const FILE: Syntax<PathBuf> = Syntax::new(
    |_, value| read_path(value),
    |file| Some(write_path(file)),
    |file| label([file_name(file)]),
);

pub fn read_functions(value: &Located) -> Result<Vec<Selector>, Fault> {
    Ok(value.texts(EXPECTED_FUNCTIONS)?.into_iter().map(Selector::new).collect())
}

pub fn read_id(value: &Located) -> Result<Id, Fault> {
    value.id("an id")
}

pub fn read_instruction(value: &Located) -> Result<CodeRef, Fault> {
    value.parse("an id such as \"%52\", or \"%52+1\" for the instruction after it")
}

pub fn read_numbers<T: FromStr>(list: &Located) -> Result<Vec<T>, Fault> {
    list.each(|number| number.parse("a whole number"))
}

pub fn read_path(value: &Located) -> Result<PathBuf, Fault> {
    Ok(value.text("the path of a file")?.into())
}

/// A list, or its only item.
pub fn write_list<T>(items: &[T], write: impl Fn(&T) -> String) -> String {
    match items {
        [only] => write(only),
        _ => format!("[{}]", Vec::from_iter(items.iter().map(write)).join(", ")),
    }
}

/// A field without a value is left out.
pub fn write_mapping<const N: usize>(fields: [(&str, Option<String>); N]) -> String {
    let stated = fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?)));
    format!("{{{}}}", Vec::from_iter(stated).join(", "))
}

pub fn write_functions(functions: &[Selector]) -> String {
    write_list(functions, |function| scalar(function.as_str()))
}

pub fn write_id(id: &Id) -> String {
    format!("\"%{id}\"")
}

pub fn write_instruction(instruction: &CodeRef) -> String {
    format!("\"{instruction}\"")
}

pub fn write_path(file: &Path) -> String {
    scalar(&portable(file))
}

pub fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().display().to_string()
}

/// A space and the first few of some things, or nothing if there are none.
pub fn label(things: impl IntoIterator<Item = String>) -> String {
    let things = Vec::from_iter(things);
    if things.is_empty() { String::new() } else { format!(" {}", listed(things, MOST_IN_LABEL)) }
}

pub fn label_functions(functions: &[Selector]) -> String {
    label(functions.iter().map(|function| function.as_str().to_owned()))
}

pub fn label_ids(ids: &[Id]) -> String {
    label(ids.iter().map(|id| format!("%{id}")))
}

/// Reads a list of mappings that each hold two ids, under these keys.
pub fn read_pairs(
    step: &str,
    list: &Located,
    keys: [&'static str; 2],
) -> Result<Vec<(Id, Id)>, Fault> {
    list.each(|item| {
        let [first, second] = item.values(step, keys, 2)?;
        Ok((read_id(&first)?, read_id(&second)?))
    })
}

pub fn write_pairs(pairs: &[(Id, Id)], keys: [&str; 2]) -> String {
    write_list(pairs, |(first, second)| {
        write_mapping([(keys[0], Some(write_id(first))), (keys[1], Some(write_id(second)))])
    })
}

pub fn label_pairs(pairs: &[(Id, Id)]) -> String {
    label(pairs.iter().map(|(from, to)| format!("%{from} → %{to}")))
}
