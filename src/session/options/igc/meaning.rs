//! What the keys of an Options.txt do to one module.

use std::path::Path;

use super::Setting;
use super::filter::{PassRange, fold_name};
use super::keys::{Key, Value};
use crate::host::files;
use crate::passes::{Note, Stub};
use crate::session::options::{Chosen, Entry, Options, Place, Request, SIZE_LIMIT};
use crate::session::source::{self, OpenError};
use crate::session::{FunctionTable, InlineTarget, Selector, Step};

/// What a replay is asked to show along the way.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub lists_passes: bool,
    pub wants_dump: bool,
    dumps_only_ends: bool,
    dump_filter: Option<regex_lite::Regex>,
    print_before: Vec<String>,
    print_after: Vec<String>,
}

impl Trace {
    pub fn prints_before(&self, step: &Step) -> bool {
        names(&self.print_before, step)
    }

    pub fn prints_after(&self, step: &Step) -> bool {
        names(&self.print_after, step)
    }

    /// `is_end` is true for the input and the final module.
    pub fn dumps(&self, file_name: &str, is_end: bool) -> bool {
        (is_end || !self.dumps_only_ends)
            && self.dump_filter.as_ref().is_none_or(|filter| filter.is_match(file_name))
    }
}

fn names(list: &[String], step: &Step) -> bool {
    list.iter().any(|name| name == "all" || *name == fold_name(step.pass_name()))
}

/// The settings that are in force for one shader, the winning one for each key first.
struct InForce<'a>(Vec<&'a Setting>);

impl<'a> InForce<'a> {
    fn get(&self, key: Key) -> Option<&'a Setting> {
        self.0.iter().copied().find(|setting| setting.key == key)
    }

    fn number(&self, key: Key) -> i32 {
        if let Some(Setting { value: Value::Number(number), .. }) = self.get(key) {
            *number
        } else {
            0
        }
    }

    fn is_on(&self, key: Key) -> bool {
        self.number(key) != 0
    }

    fn text(&self, key: Key) -> Option<&'a str> {
        if let Some(Setting { value: Value::Text(text), .. }) = self.get(key) {
            Some(text)
        } else {
            None
        }
    }

    fn entry(&self, key: Key, step: Step) -> Entry<Request> {
        Entry {
            place: self.get(key).map_or(Place::Nowhere, |setting| Place::Line(setting.line)),
            ..Entry::new(Request::Step(step))
        }
    }
}

pub fn apply(options: &Options, chosen: &mut Chosen) -> Result<(), OpenError> {
    if options.igc.is_empty() {
        return Ok(());
    }
    let hash = chosen.module.hash();
    let rank = |setting: &Setting| setting.scope.rank(hash, chosen.module.globals.entry_points());
    let mut settings: Vec<&Setting> =
        options.igc.iter().filter(|setting| rank(setting).is_some()).collect();
    settings.sort_by_key(|setting| rank(setting));
    let keys = InForce(settings);
    if keys.is_on(Key::ShaderOverride) {
        let folder = options
            .folder()
            .join(keys.text(Key::ShaderOverrideFromDir).unwrap_or("ShaderOverride"));
        let substitute = folder.join(format!("OCL_asm{hash}.spv"));
        if substitute.exists() {
            chosen.module = source::open(&substitute, &[])?;
            chosen.is_substituted = true;
            chosen.notes.push(Note::changed(format!(
                "ShaderOverride: using {} in place of the input",
                substitute.display()
            )));
        } else {
            chosen
                .notes
                .push(Note::left(format!("ShaderOverride: there is no {}", substitute.display())));
        }
    }
    choose_inlining(&keys, options.folder(), chosen)?;
    if keys.is_on(Key::ForceFunctionsToNop) {
        chosen.steps.push(keys.entry(
            Key::ForceFunctionsToNop,
            Step::Nop { functions: vec![Selector::everything()], stub: Stub::default() },
        ));
    }
    chosen.filter.skips_inlining = keys.is_on(Key::DisableInlining);
    for key in [Key::ShaderPassDisable, Key::DisablePassToggles] {
        if let Some(Setting { value: Value::Passes(ranges), .. }) = keys.get(key) {
            chosen.filter.skipped.extend_from_slice(ranges);
        }
    }
    let last_pass = usize::try_from(keys.number(Key::ShaderDisableOptPassesAfter))
        .ok()
        .filter(|&last| last > 0);
    chosen.filter.skipped.extend(last_pass.map(PassRange::above));
    chosen.trace = trace(&keys);
    Ok(())
}

fn trace(keys: &InForce) -> Trace {
    let passes = |key| {
        keys.text(key).into_iter().flat_map(|list| list.split([',', ';'])).map(fold_name).collect()
    };
    Trace {
        lists_passes: keys.is_on(Key::ShaderDisplayAllPassesNames),
        wants_dump: keys.is_on(Key::ShaderDumpEnable) || keys.is_on(Key::ShaderDumpEnableAll),
        dumps_only_ends: keys.is_on(Key::ShaderDumpEnable) && !keys.is_on(Key::ShaderDumpEnableAll),
        dump_filter: keys.get(Key::ShaderDumpRegexFilter).and_then(|it| {
            if let Value::Pattern(pattern) = &it.value { Some(pattern.clone()) } else { None }
        }),
        print_before: passes(Key::PrintBefore),
        print_after: passes(Key::PrintAfter),
    }
}

/// SPIR-V has no calling conventions, so every mode that keeps a call can only mean `DontInline`.
fn choose_inlining(keys: &InForce, folder: &Path, chosen: &mut Chosen) -> Result<(), OpenError> {
    let may_inline = !keys.is_on(Key::DisableInlining);
    if keys.number(Key::SelectiveFunctionControl) == 1 {
        let path = folder
            .join(keys.text(Key::SelectiveFunctionControlFile).unwrap_or("FunctionDebug.txt"));
        let [inlined, kept] = read_function_list(&path, chosen)?;
        if !kept.is_empty() {
            chosen.steps.push(keys.entry(Key::SelectiveFunctionControl, Step::DontInline(kept)));
        }
        if !inlined.is_empty() && may_inline {
            chosen.steps.push(keys.entry(
                Key::SelectiveFunctionControl,
                Step::Inline(InlineTarget { callees: inlined, ..InlineTarget::default() }),
            ));
        }
    }
    match keys.number(Key::FunctionControl) {
        1 if may_inline => chosen.steps.push(keys.entry(Key::FunctionControl, Step::InlineAll)),
        2..=4 => chosen
            .steps
            .push(keys.entry(Key::FunctionControl, Step::DontInline(vec![Selector::everything()]))),
        _ => {}
    }
    Ok(())
}

/// The functions to inline, and those to keep as calls.
fn read_function_list(path: &Path, chosen: &mut Chosen) -> Result<[Vec<Selector>; 2], OpenError> {
    let text = files::text_of(&files::read(path, SIZE_LIMIT)?);
    let table = FunctionTable::of(&chosen.module);
    let (mut lists, mut current, mut unknown) = ([Vec::new(), Vec::new()], None, 0);
    for line in
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//"))
    {
        match (line.strip_prefix("FLAG_FCALL_"), current) {
            (Some("FORCE_INLINE:"), _) => current = Some(0),
            (Some("FORCE_SUBROUTINE:" | "FORCE_STACKCALL:" | "FORCE_INDIRECTCALL:"), _) => {
                current = Some(1)
            }
            (Some("DEFAULT:"), _) => current = None,
            _ if table.matches(&Selector::new(line)).ids.is_empty() => unknown += 1,
            (_, Some(list)) => lists[list].push(Selector::new(line)),
            (_, None) => {}
        }
    }
    if unknown > 0 {
        chosen.notes.push(Note::left(format!(
            "{unknown} of the names in {} are not in this module",
            path.display()
        )));
    }
    Ok(lists)
}
