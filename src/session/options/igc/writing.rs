//! Writes steps as an Options.txt, or says which of them that syntax cannot hold.

use super::keys::{IgcKey, KEYS, Kind, Value};
use crate::ir::DriverSettings;
use crate::passes::Stub;
use crate::session::options::rule::hash_range_text;
use crate::session::options::{Document, Entry};
use crate::session::{InlineTarget, Selector, Step, Stubs, WorkaroundStep};

const EVERY_SHADER: &str = "0-ffffffffffffffff";

/// The error is what the syntax cannot hold.
pub fn write(document: &Document) -> Result<String, String> {
    let in_rules = document.rules.iter().flat_map(|rule| rule.pipeline.iter().flatten());
    if let Some(entry) = document.pipeline.iter().chain(in_rules).next() {
        return Err(format!("the step `{}` of the pipeline", entry.step));
    }
    if !document.run.is_default() {
        return Err("the inputs of a `run:` section".to_owned());
    }
    let mut text = String::new();
    // For each key only the first scope that matches counts, so a rule repeats the common steps.
    for rule in &document.rules {
        if !rule.entry_points.is_empty() || !rule.files.is_empty() {
            return Err("a rule that goes by more than hashes".to_owned());
        }
        let hashes = Vec::from_iter(rule.hashes.iter().map(hash_range_text));
        text += &section(&hashes.join(","), &[&document.steps[..], &rule.steps].concat())?;
    }
    if !document.steps.is_empty() || document.rules.is_empty() {
        text += &section(EVERY_SHADER, &document.steps)?;
    }
    Ok(text)
}

fn section(hashes: &str, entries: &[Entry<Step>]) -> Result<String, String> {
    let mut text = format!("hash:{hashes}\n");
    for (position, Entry { step, is_on, .. }) in entries.iter().enumerate() {
        if !is_on {
            return Err(format!("the step `{step}`, which is switched off"));
        }
        let assignments = match step {
            Step::Driver(settings) => {
                driver_assignments(settings).ok_or(format!("the step `{step}`"))?
            }
            _ => vec![assignment(step, position + 1 == entries.len())?],
        };
        for (key, value) in assignments {
            text += &format!("{key:?}={value}\n");
        }
    }
    Ok(text)
}

/// `None` for a setting that takes an earlier one back.
fn driver_assignments(settings: &DriverSettings) -> Option<Vec<(IgcKey, String)>> {
    if settings.optimization == Some(true) || settings.serialize == Some(false) {
        return None;
    }
    let all = [
        (IgcKey::SubgroupSize, settings.subgroup_size),
        (IgcKey::DisableDriverOptimization, settings.optimization.map(|_| 1)),
        (IgcKey::SerializeCommands, settings.serialize.map(|_| 1)),
    ];
    Some(all.into_iter().filter_map(|(key, value)| Some((key, value?.to_string()))).collect())
}

/// IGC's own keys act after all that name functions, so only the last step can be one of them.
fn assignment(step: &Step, is_last: bool) -> Result<(IgcKey, String), String> {
    let narrowed;
    let (key, functions) = match step {
        Step::Workaround(WorkaroundStep { kind, functions, ids }) => {
            let key =
                KEYS.iter().map(|(_, key, _)| *key).find(|key| key.workaround() == Some(*kind));
            let key = key.ok_or(format!("the step `{step}`"))?;
            let ids = ids.iter().map(|id| Selector::new(id.to_string()));
            narrowed = Vec::from_iter(functions.iter().cloned().chain(ids));
            if narrowed.is_empty() {
                return Ok((key, "1".to_owned()));
            }
            (key, &narrowed)
        }
        Step::Nop(Stubs { functions, stub }) if *stub == Stub::default() => {
            if is_last && *functions == [Selector::everything()] {
                return Ok((IgcKey::ForceFunctionsToNop, "1".to_owned()));
            }
            (IgcKey::ForceFunctionsToNop, functions)
        }
        Step::Nop(_) => return Err(format!("the step `{step}`, which is no plain nop")),
        Step::Inline(InlineTarget { callees, caller: None, site: None, call: None }) => {
            (IgcKey::InlineFunctions, callees)
        }
        Step::Inline(_) => return Err(format!("the step `{step}`, which inlines only some calls")),
        Step::DontInline(functions) => (IgcKey::DontInlineFunctions, functions),
        Step::InlineAll if is_last => return Ok((IgcKey::FunctionControl, "1".to_owned())),
        Step::InlineAll => return Err(format!("the step `{step}` before another")),
        _ => return Err(format!("the step `{step}`")),
    };
    let list = Vec::from_iter(functions.iter().map(Selector::as_str)).join(";");
    let is_read_back = matches!(
        Kind::Functions.parse(&list),
        Ok((Value::Functions(read), _)) if read == *functions
    );
    let breaks_line = list.contains(char::is_control) || list.contains(['=', '#', '/']);
    if !is_read_back || breaks_line {
        return Err(format!("the names in the step `{step}`"));
    }
    Ok((key, list))
}
