//! Readable names for ids, in the manner of spirv-dis.

use std::cell::OnceCell;

use rspirv::grammar::OperandKind;
use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use super::numbers::NumberType;
use crate::ir::{Globals, Id, IdMap, IdSet, Instruction, Module, enumerant_name};

const LONGEST_NAME: usize = 96;

/// Distinct names, without the `%`. The default has none, so every id prints as its number.
#[derive(Clone, Debug, Default)]
pub struct Names(IdMap<String>);

impl Names {
    pub fn of(module: &Module) -> Self {
        let mut names = [Self::suggested(module)];
        Self::make_distinct(&mut names);
        let [names] = names;
        names
    }

    /// Names for two modules in one numbering. No name stands for one id here and another there,
    /// and an `OpName` that only one of them has serves both if both define its id alike.
    pub fn of_both(first: &Module, second: &Module) -> [Self; 2] {
        let mut both = [first, second].map(Self::suggested);
        let definitions = OnceCell::new();
        let is_alike = |id: Id| {
            let [first, second] = definitions.get_or_init(|| [first, second].map(definitions_of));
            first.get(&id).zip(second.get(&id)).is_none_or(|(first, second)| first == second)
        };
        for (lender, module) in [first, second].into_iter().enumerate() {
            let named = module.globals.instructions().iter().filter(|it| it.is(Op::Name));
            for id in named.map(|it| it.id(0)) {
                if both[1 - lender].get(id).is_none()
                    && let Some(name) = both[lender].0.get(&id).cloned()
                    && is_alike(id)
                {
                    both[1 - lender].0.insert(id, name);
                }
            }
        }
        Self::make_distinct(&mut both);
        both
    }

    fn suggested(module: &Module) -> Self {
        let globals = &module.globals;
        let mut names = Self::default();
        for function in &module.functions {
            if globals.declared_function_name(function.id()).is_some() {
                names.suggest(function.id(), &globals.function_name(function.id()));
            }
        }
        for instruction in globals.instructions() {
            if instruction.is(Op::Name) {
                names.suggest(instruction.id(0), &instruction.string_arg(1).0);
            } else if let Some(id) = instruction.result().filter(|id| !names.0.contains_key(id))
                && let Some(name) = names.describe(id, instruction, globals)
            {
                names.suggest(id, &name);
            }
        }
        // An id inside an unknown instruction prints as a number, so it must do so everywhere.
        module
            .instructions()
            .flat_map(Instruction::unknown_words)
            .for_each(|&word| drop(names.0.remove(&Id(word))));
        names
    }

    pub fn get(&self, id: Id) -> Option<&str> {
        self.0.get(&id).map(String::as_str)
    }

    fn suggest(&mut self, id: Id, name: &str) {
        if !name.is_empty() {
            self.0.entry(id).or_insert_with(|| {
                name.chars()
                    .take(LONGEST_NAME)
                    .map(|it| if it.is_ascii_alphanumeric() { it } else { '_' })
                    .collect()
            });
        }
    }

    fn or_number(&self, id: Id) -> String {
        self.get(id).map_or_else(|| id.to_string(), str::to_owned)
    }

    fn describe(&self, id: Id, instruction: &Instruction, globals: &Globals) -> Option<String> {
        let (first, second) = (instruction.arg(0), instruction.arg(1));
        let type_name = || self.or_number(instruction.type_id());
        let storage = || enumerant_name(OperandKind::StorageClass, first);
        Some(match instruction.op() {
            Op::TypeVoid => "void".to_owned(),
            Op::TypeBool => "bool".to_owned(),
            Op::TypeSampler => "sampler".to_owned(),
            Op::TypeInt => integer_name(first, second != 0),
            Op::TypeFloat => match (first, instruction.args().len()) {
                (16, 1) => "half".to_owned(),
                (32, 1) => "float".to_owned(),
                (64, 1) => "double".to_owned(),
                _ => enumerant_name(OperandKind::FPEncoding, second)?,
            },
            Op::TypeVector => format!("v{second}{}", self.or_number(Id(first))),
            Op::TypeMatrix => format!("mat{second}{}", self.or_number(Id(first))),
            Op::TypeArray => {
                format!("_arr_{}_{}", self.or_number(Id(first)), self.or_number(Id(second)))
            }
            Op::TypeRuntimeArray => format!("_runtimearr_{}", self.or_number(Id(first))),
            Op::TypePointer => format!("_ptr_{}_{}", storage()?, self.or_number(Id(second))),
            Op::TypeUntypedPointerKHR => format!("_ptr_{}", storage()?),
            Op::TypeStruct => format!("_struct_{id}"),
            Op::ConstantTrue => "true".to_owned(),
            Op::ConstantFalse => "false".to_owned(),
            Op::ConstantNull => format!("null_{}", type_name()),
            Op::Undef => format!("undef_{}", type_name()),
            Op::Constant => {
                let value = NumberType::of(globals.definition(instruction.result_type()?)?)?
                    .format(instruction.args())?;
                format!("{}_{}", type_name(), value.replace('-', "n"))
            }
            Op::Variable => format!(
                "gl_{}",
                enumerant_name(
                    OperandKind::BuiltIn,
                    *globals.decoration(id, Decoration::BuiltIn)?.first()?
                )?
            ),
            _ => return None,
        })
    }

    /// Every holder of a shared name gets its id appended, so none depends on the others' order.
    fn make_distinct(tables: &mut [Self]) {
        let mut owners = FxHashMap::<&str, Id>::default();
        let mut ambiguous = IdSet::default();
        for (&id, name) in tables.iter().flat_map(|names| &names.0) {
            if let Some(other) = owners.insert(name, id).filter(|&other| other != id) {
                ambiguous.extend([id, other]);
            } else if name.starts_with(|it: char| it.is_ascii_digit()) {
                ambiguous.insert(id);
            }
        }
        let distinct = |names: &Self, id| {
            let mut name = format!("{}_{id}", names.get(id)?);
            while owners.contains_key(name.as_str()) {
                name.push('_');
            }
            Some((id, name))
        };
        let renamed = |names| ambiguous.iter().filter_map(|&id| distinct(names, id)).collect();
        let renamed: Vec<Vec<_>> = tables.iter().map(renamed).collect();
        tables.iter_mut().zip(renamed).for_each(|(names, renamed)| names.0.extend(renamed));
    }
}

/// The instruction that defines each id, with the function that holds it.
fn definitions_of(module: &Module) -> IdMap<(Option<Id>, &Instruction)> {
    let holder = |site| module.function_at(site).map(|function| function.id());
    module.sites().filter_map(|(site, it)| Some((it.result()?, (holder(site), it)))).collect()
}

fn integer_name(width: u32, signed: bool) -> String {
    let prefix = if signed { "" } else { "u" };
    match width {
        8 => format!("{prefix}char"),
        16 => format!("{prefix}short"),
        32 => format!("{prefix}int"),
        64 => format!("{prefix}long"),
        _ => format!("{prefix}int{width}"),
    }
}
