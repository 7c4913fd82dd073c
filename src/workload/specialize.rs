//! Writes the user's values into a module as the defaults of its specialisation constants.
//! Setting them at run time instead would make a pass that freezes the defaults look guilty.

use std::collections::{BTreeMap, BTreeSet};

use super::data::{Kind, Number};
use super::error::{Result, RunError};
use super::reflect::{scalar_type, spec_id};
use super::settings::{Key, RunSettings};
use crate::ir::spirv::Op;
use crate::ir::{Editor, Globals, Id, Instruction, Module, ScalarKind, words};

/// Apply it to the original module, before any step and before making [`super::Inputs`].
pub fn specialize(module: &Module, settings: &RunSettings) -> Result<Module> {
    write_defaults(module, settings, false)
}

/// For a folder, most of whose shaders lack the constants that are set for one of them.
pub fn specialize_where_present(module: &Module, settings: &RunSettings) -> Result<Module> {
    write_defaults(module, settings, true)
}

/// For two builds of one shader, which a pipeline gives the same values by SpecId. Vulkan ignores
/// a value for a SpecId that a module lacks, so only a key that neither build has is a mistake. A
/// name need be in only one of them, since the other may have been stripped.
pub fn specialize_builds(builds: [&Module; 2], settings: &RunSettings) -> Result<[Module; 2]> {
    let constants = builds.map(|build| constants_of(&build.globals));
    let mut by_spec_id = RunSettings::default();
    for (key, &number) in &settings.spec_constants {
        let Some(spec_id) = constants.iter().find_map(|own| find(own, key)) else {
            let offer =
                offer(constants.iter().max_by_key(|own| own.len()).unwrap_or(&constants[0]));
            return Err(RunError::Settings(format!("spec_constants: {key}: {offer}")));
        };
        by_spec_id.spec_constants.insert(Key::Index(spec_id), number);
    }
    let [first, second] = builds.map(|build| specialize_where_present(build, &by_spec_id));
    Ok([first?, second?])
}

/// Constants of one SpecId whose defaults differ. glslang gives a workgroup size the default 1,
/// whatever its named twin has, and no application runs a shader in that state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Conflict {
    spec_id: u32,
    least: u64,
    greatest: u64,
}

fn conflicts(module: &Module) -> Vec<Conflict> {
    let globals = &module.globals;
    let mut defaults = BTreeMap::<u32, [u64; 2]>::new();
    let constants = globals.instructions().iter().filter(|global| global.is(Op::SpecConstant));
    let stated = constants.filter_map(|constant| {
        Some((spec_id(globals, constant)?, globals.integer_value(constant.result()?)?))
    });
    for (spec_id, value) in stated {
        let [least, greatest] = defaults.entry(spec_id).or_insert([value; 2]);
        (*least, *greatest) = (value.min(*least), value.max(*greatest));
    }
    let all = defaults.into_iter().map(|(spec_id, [least, greatest])| Conflict {
        spec_id,
        least,
        greatest,
    });
    all.filter(|conflict| conflict.least != conflict.greatest).collect()
}

/// A hint for each SpecId whose constants have different defaults.
pub fn conflicting_defaults(module: &Module) -> Vec<String> {
    let hint = |Conflict { spec_id, least, greatest }| {
        format!(
            "SpecId {spec_id} defaults to both {least} and {greatest}; try `spec_constants: {{{spec_id}: {greatest}}}` in the run: section"
        )
    };
    conflicts(module).into_iter().map(hint).collect()
}

/// Gives the constants of each such SpecId the greatest of their defaults, in one or more builds of
/// a shader, and returns a note on each. An optimiser may have dropped the named twin from a build,
/// which then takes the value that another has.
pub fn unify_defaults(builds: &mut [&mut Module]) -> Result<Vec<String>> {
    let own: Vec<Vec<Conflict>> = builds.iter().map(|build| conflicts(build)).collect();
    let all: BTreeSet<Conflict> = own.iter().flatten().copied().collect();
    for (build, own) in builds.iter_mut().zip(&own) {
        // Its own come last, and so take the place of another build's.
        let values = all
            .iter()
            .chain(own)
            .map(|conflict| (Key::Index(conflict.spec_id), Number::Unsigned(conflict.greatest)));
        let mut settings = RunSettings::default();
        settings.spec_constants.extend(values);
        **build = specialize_where_present(build, &settings)?;
    }
    let note = |Conflict { spec_id, least, greatest }| {
        format!(
            "SpecId {spec_id} defaults to both {least} and {greatest}, so it was set to {greatest}; \
             `spec_constants` in the run: section can give it another value"
        )
    };
    Ok(all.into_iter().map(note).collect())
}

/// A constant's position in the module scope, its SpecId and its name.
type SpecConstant = (usize, u32, Option<String>);

fn constants_of(globals: &Globals) -> Vec<SpecConstant> {
    let describe = |(position, instruction): (usize, &Instruction)| {
        Some((position, spec_id(globals, instruction)?, globals.name(instruction.result()?)))
    };
    globals.instructions().iter().enumerate().filter_map(describe).collect()
}

/// The SpecId that a key stands for.
fn find(constants: &[SpecConstant], key: &Key) -> Option<u32> {
    let chosen = constants.iter().find(|(_, spec_id, name)| match key {
        Key::Index(index) => index == spec_id,
        Key::Name(wanted) => name.as_ref() == Some(wanted) || *wanted == spec_id.to_string(),
    });
    chosen.map(|&(_, spec_id, _)| spec_id)
}

fn write_defaults(module: &Module, settings: &RunSettings, skips_absent: bool) -> Result<Module> {
    if settings.spec_constants.is_empty() {
        return Ok(module.clone());
    }
    let globals = &module.globals;
    let (instructions, mut editor) = (globals.instructions(), Editor::new(module));
    let constants = constants_of(globals);
    for (key, &number) in &settings.spec_constants {
        let failed = |cause| RunError::Settings(format!("spec_constants: {key}: {cause}"));
        let chosen = find(&constants, key);
        if chosen.is_none() && skips_absent {
            continue;
        }
        let chosen = chosen.ok_or_else(|| failed(offer(&constants)))?;
        // Constants may share a SpecId, as a workgroup size and its named twin do.
        for &(position, ..) in constants.iter().filter(|&&(_, spec_id, _)| spec_id == chosen) {
            let constant =
                with_default(globals, &instructions[position], number).map_err(failed)?;
            editor.set_global(position, vec![constant]);
        }
    }
    editor.finish().map_err(|error| RunError::Settings(error.to_string()))
}

fn offer(constants: &[SpecConstant]) -> String {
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
    let (type_id, id): (Id, Id) = (constant.type_id(), constant.result_id());
    if globals.op_of(type_id) == Op::TypeBool {
        return match number {
            Number::Bool(true) | Number::Unsigned(1) => Ok(Op::SpecConstantTrue),
            Number::Bool(false) | Number::Unsigned(0) => Ok(Op::SpecConstantFalse),
            _ => Err(format!("{number} is neither true nor false")),
        }
        .map(|op| Instruction::new(op, &words![type_id, id]));
    }
    let scalar = scalar_type(globals, type_id).ok_or("the constant is not a number")?;
    let raw = scalar.encode(number)?;
    let kind = ScalarKind::Integer { width: scalar.bits, is_signed: scalar.kind == Kind::Signed };
    let (_, literal) = kind.encode(raw).ok_or("the constant is not a number")?;
    Ok(Instruction::new(Op::SpecConstant, &words![type_id, id, literal]))
}
