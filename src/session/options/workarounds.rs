//! Reads and writes the arguments of the workarounds, and the settings of the driver.

use super::code_edits::{code_ref, list};
use super::located::{Fault, Located, selectors};
use super::yaml::{Node, scalar};
use crate::ir::DriverSettings;
use crate::passes::code::CodeRef;
use crate::passes::workarounds::Workaround;
use crate::session::{Selector, Step};

/// Without keys, the argument names functions, as that of `nop` does.
pub fn read(kind: Workaround, argument: &Located) -> Result<Step, Fault> {
    let (mut functions, mut ids) = (Vec::new(), Vec::new());
    if !matches!(argument.node, Node::Map(_)) {
        return Ok(Step::Workaround { kind, functions: selectors(argument)?, ids });
    }
    for (key, value) in argument.fields(&format!("`{}`", kind.key()), &["functions", "ids"])? {
        if key == "functions" {
            functions = selectors(&value)?;
        } else {
            value.texts("an id such as \"%52\", or a list of them")?;
            ids = value.items().iter().map(code_ref).collect::<Result<_, _>>()?;
        }
    }
    Ok(Step::Workaround { kind, functions, ids })
}

pub fn write(functions: &[Selector], ids: &[CodeRef]) -> Option<String> {
    let mut fields = Vec::new();
    if !functions.is_empty() {
        fields.push(format!("functions: {}", list(functions, |it| scalar(it.as_str()))));
    }
    if !ids.is_empty() {
        fields.push(format!("ids: {}", list(ids, |id| format!("\"{id}\""))));
    }
    (!fields.is_empty()).then(|| format!("{{{}}}", fields.join(", ")))
}

pub fn read_driver(argument: &Located) -> Result<Step, Fault> {
    let mut settings = DriverSettings::default();
    for (key, value) in argument.fields("`driver`", &DriverSettings::KEYS)? {
        match key {
            "optimization" => settings.optimization = Some(value.flag()?),
            "serialize" => settings.serialize = Some(value.flag()?),
            _ => {
                let expected = "a subgroup size: a power of two from 1 to 128";
                let size = value.parse(expected)?;
                if !DriverSettings::SUBGROUP_SIZES.contains(&size) {
                    return value.fault(format!("expected {expected}"));
                }
                settings.subgroup_size = Some(size);
            }
        }
    }
    if settings == DriverSettings::default() {
        return argument.fault("`driver` needs a setting, as in `driver: {optimization: false}`");
    }
    Ok(Step::Driver(settings))
}
