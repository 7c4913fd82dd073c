//! Writes the user's values into a module as the defaults of its specialisation constants.
//! Setting them at run time instead would make a pass that freezes the defaults look guilty.

use std::collections::BTreeMap;

use super::data::Kind;
use super::data::Number;
use super::error::{Result, RunError};
use super::reflect::{scalar_type, spec_id};
use super::settings::{Key, RunSettings};
use crate::ir::spirv::Op;
use crate::ir::{Editor, Globals, Id, Instruction, Module};

/// Apply it to the original module, before any step and before making [`super::Inputs`].
pub fn specialize(module: &Module, settings: &RunSettings) -> Result<Module> {
    write_defaults(module, settings, false)
}

/// For a folder, most of whose shaders lack the constants that are set for one of them.
pub fn specialize_where_present(module: &Module, settings: &RunSettings) -> Result<Module> {
    write_defaults(module, settings, true)
}

/// A hint for each SpecId whose constants have different defaults. glslang gives a workgroup size
/// the default 1, whatever its named twin has, and no application runs a shader in that state.
pub fn conflicting_defaults(module: &Module) -> Vec<String> {
    let (globals, mut defaults) = (&module.globals, BTreeMap::<u32, [u64; 2]>::new());
    let constants = globals.instructions().iter().filter(|it| it.is(Op::SpecConstant));
    let stated = constants.filter_map(|constant| {
        Some((spec_id(globals, constant)?, globals.integer_value(constant.result()?)?))
    });
    for (spec_id, value) in stated {
        let [least, greatest] = defaults.entry(spec_id).or_insert([value; 2]);
        (*least, *greatest) = (value.min(*least), value.max(*greatest));
    }
    let conflicts = defaults.into_iter().filter(|(_, [least, greatest])| least != greatest);
    let hint = |(spec_id, [least, greatest]): (u32, [u64; 2])| {
        format!(
            "SpecId {spec_id} defaults to both {least} and {greatest}; try `spec_constants: {{{spec_id}: {greatest}}}` in the run: section"
        )
    };
    conflicts.map(hint).collect()
}

fn write_defaults(module: &Module, settings: &RunSettings, skips_absent: bool) -> Result<Module> {
    if settings.spec_constants.is_empty() {
        return Ok(module.clone());
    }
    let globals = &module.globals;
    let (instructions, mut editor) = (globals.instructions(), Editor::new(module));
    let constants: Vec<(usize, u32, Option<String>)> = (instructions.iter().enumerate())
        .filter_map(|(position, instruction)| {
            Some((position, spec_id(globals, instruction)?, globals.name(instruction.result()?)))
        })
        .collect();
    for (key, &number) in &settings.spec_constants {
        let failed = |cause| RunError::Settings(format!("spec_constants: {key}: {cause}"));
        let chosen = constants.iter().find(|(_, spec_id, name)| match key {
            Key::Index(index) => index == spec_id,
            Key::Name(wanted) => name.as_ref() == Some(wanted) || *wanted == spec_id.to_string(),
        });
        if chosen.is_none() && skips_absent {
            continue;
        }
        let &(_, chosen, _) = chosen.ok_or_else(|| failed(offer(&constants)))?;
        // Constants may share a SpecId, as a workgroup size and its named twin do.
        for &(position, ..) in constants.iter().filter(|&&(_, spec_id, _)| spec_id == chosen) {
            let constant =
                with_default(globals, &instructions[position], number).map_err(failed)?;
            editor.set_global(position, vec![constant]);
        }
    }
    editor.finish().map_err(|error| RunError::Settings(error.to_string()))
}

fn offer(constants: &[(usize, u32, Option<String>)]) -> String {
    let describe = |(_, spec_id, name): &(_, u32, Option<String>)| match name {
        Some(name) => format!("{spec_id} ({name})"),
        None => spec_id.to_string(),
    };
    let known: Vec<_> = constants.iter().map(describe).collect();
    if known.is_empty() {
        "the module has no specialisation constants".to_owned()
    } else {
        format!("no such constant; the module has {}", known.join(", "))
    }
}

fn with_default(
    globals: &Globals,
    constant: &Instruction,
    number: Number,
) -> Result<Instruction, String> {
    let (type_id, id): (Id, Id) =
        (constant.result_type().unwrap_or(0), constant.result().unwrap_or(0));
    if globals.op_of(type_id) == Op::TypeBool {
        return match number {
            Number::Bool(true) | Number::Unsigned(1) => Ok(Op::SpecConstantTrue),
            Number::Bool(false) | Number::Unsigned(0) => Ok(Op::SpecConstantFalse),
            _ => Err(format!("{number} is neither true nor false")),
        }
        .map(|op| Instruction::new(op, &[type_id, id]));
    }
    let scalar = scalar_type(globals, type_id).ok_or("the constant is not a number")?;
    let raw = scalar.encode(number)?;
    let literal = if scalar.kind == Kind::Signed { scalar.sign_extended(raw) as u64 } else { raw };
    let words = [type_id, id, literal as u32, (literal >> 32) as u32];
    Ok(Instruction::new(Op::SpecConstant, &words[..if scalar.bits > 32 { 4 } else { 3 }]))
}
