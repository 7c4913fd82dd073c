//! What the keys of an Options.txt do to one module.

use std::path::Path;

use super::Setting;
use super::filter::{PassFilter, PassRange, fold_name};
use super::keys::{IgcKey, Value};
use crate::host::files;
use crate::ir::{DriverSettings, Module};
use crate::passes::{Note, Stub};
use crate::session::options::mistake::OptionsText;
use crate::session::options::{Entry, FilePosition, Request};
use crate::session::source::{self, OpenError};
use crate::session::{FunctionTable, InlineTarget, Selector, Step, Stubs, WorkaroundStep};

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
    fn get(&self, key: IgcKey) -> Option<&'a Setting> {
        self.0.iter().copied().find(|setting| setting.key == key)
    }

    fn number(&self, key: IgcKey) -> i32 {
        let Some(winner) = self.get(key) else { return 0 };
        let mut own = self.0.iter().filter(|it| it.key == key && it.scope == winner.scope);
        let number = own.find_map(|setting| match setting.value {
            Value::Number(number) => Some(number),
            _ => None,
        });
        number.unwrap_or(0)
    }

    fn is_on(&self, key: IgcKey) -> bool {
        self.number(key) != 0
    }

    fn text(&self, key: IgcKey) -> Option<&'a str> {
        if let Some(Setting { value: Value::Text(text), .. }) = self.get(key) {
            Some(text)
        } else {
            None
        }
    }

    /// A step for each line that names functions or a workaround, in the file's order. A key may be repeated
    /// within the scope that wins for it.
    fn steps_in_order(&self) -> Vec<Entry<Request>> {
        let mut settings = self.0.clone();
        settings.retain(|it| self.get(it.key).is_some_and(|winner| winner.scope == it.scope));
        settings.sort_by_key(|setting| setting.line);
        let step = |setting: &Setting| {
            let step = self.step_for(setting)?;
            Some(Entry {
                place: FilePosition::Line(setting.line),
                ..Entry::new(Request::Step(step))
            })
        };
        settings.into_iter().filter_map(step).collect()
    }

    fn step_for(&self, setting: &Setting) -> Option<Step> {
        let driver = DriverSettings::default();
        Some(match (setting.key, setting.key.workaround(), setting.value.clone()) {
            (_, _, Value::Number(0)) => return None,
            (_, Some(kind), Value::Functions(names)) => {
                let (ids, functions): (Vec<_>, _) =
                    names.into_iter().partition(|name| name.as_code().is_some());
                Step::Workaround(WorkaroundStep {
                    kind,
                    functions,
                    ids: ids.iter().filter_map(Selector::as_code).collect(),
                })
            }
            (_, Some(kind), _) => Step::everywhere(kind),
            (IgcKey::SubgroupSize, _, Value::Number(size)) => {
                Step::Driver(DriverSettings { subgroup_size: Some(size as u32), ..driver })
            }
            (IgcKey::DisableDriverOptimization, ..) => {
                Step::Driver(DriverSettings { optimization: Some(false), ..driver })
            }
            (IgcKey::SerializeCommands, ..) => {
                Step::Driver(DriverSettings { serialize: Some(true), ..driver })
            }
            (IgcKey::InlineFunctions, ..) if self.is_on(IgcKey::DisableInlining) => return None,
            (IgcKey::InlineFunctions, _, Value::Functions(callees)) => {
                Step::Inline(InlineTarget { callees, ..InlineTarget::default() })
            }
            (IgcKey::DontInlineFunctions, _, Value::Functions(names)) => Step::DontInline(names),
            (_, _, Value::Functions(functions)) => {
                Step::Nop(Stubs { functions, stub: Stub::default() })
            }
            _ => return None,
        })
    }

    fn entry(&self, key: IgcKey, step: Step) -> Entry<Request> {
        Entry {
            place: self
                .get(key)
                .map_or(FilePosition::Nowhere, |setting| FilePosition::Line(setting.line)),
            ..Entry::new(Request::Step(step))
        }
    }
}

/// What an Options.txt asks for on one module.
pub struct Effects {
    pub module: Module,
    /// Whether `module` is another than the one that was read.
    pub is_substituted: bool,
    pub steps: Vec<Entry<Request>>,
    pub notes: Vec<Note>,
    pub filter: PassFilter,
    pub trace: Trace,
}

pub fn apply(settings: &[Setting], folder: &Path, module: Module) -> Result<Effects, OpenError> {
    let (steps, notes, filter, nothing) = Default::default();
    let mut effects =
        Effects { module, is_substituted: false, steps, notes, filter, trace: nothing };
    if settings.is_empty() {
        return Ok(effects);
    }
    let hash = effects.module.hash();
    let rank = |setting: &Setting| setting.scope.rank(hash, effects.module.globals.entry_points());
    let mut settings: Vec<&Setting> = settings.iter().filter(|it| rank(it).is_some()).collect();
    settings.sort_by_key(|setting| rank(setting));
    let keys = InForce(settings);
    if keys.is_on(IgcKey::ShaderOverride) {
        let folder =
            folder.join(keys.text(IgcKey::ShaderOverrideFromDir).unwrap_or("ShaderOverride"));
        let substitute = folder.join(format!("OCL_asm{hash}.spv"));
        if substitute.exists() {
            effects.module = source::open(&substitute, &[])?;
            effects.is_substituted = true;
            effects.notes.push(Note::changed(format!(
                "ShaderOverride: using {} in place of the input",
                substitute.display()
            )));
        } else {
            effects
                .notes
                .push(Note::left(format!("ShaderOverride: there is no {}", substitute.display())));
        }
    }
    effects.steps = keys.steps_in_order();
    choose_inlining(&keys, folder, &mut effects)?;
    if keys.is_on(IgcKey::ForceFunctionsToNop) {
        effects.steps.push(keys.entry(
            IgcKey::ForceFunctionsToNop,
            Step::Nop(Stubs { functions: vec![Selector::everything()], stub: Stub::default() }),
        ));
    }
    effects.filter.skips_inlining = keys.is_on(IgcKey::DisableInlining);
    for key in [IgcKey::ShaderPassDisable, IgcKey::DisablePassToggles] {
        if let Some(Setting { value: Value::Passes(ranges), .. }) = keys.get(key) {
            effects.filter.skipped.extend_from_slice(ranges);
        }
    }
    let last_pass = usize::try_from(keys.number(IgcKey::ShaderDisableOptPassesAfter))
        .ok()
        .filter(|&last| last > 0);
    effects.filter.skipped.extend(last_pass.map(PassRange::above));
    effects.trace = trace(&keys);
    Ok(effects)
}

fn trace(keys: &InForce) -> Trace {
    let passes = |key| {
        keys.text(key).into_iter().flat_map(|list| list.split([',', ';'])).map(fold_name).collect()
    };
    Trace {
        lists_passes: keys.is_on(IgcKey::ShaderDisplayAllPassesNames),
        wants_dump: keys.is_on(IgcKey::ShaderDumpEnable) || keys.is_on(IgcKey::ShaderDumpEnableAll),
        dumps_only_ends: keys.is_on(IgcKey::ShaderDumpEnable)
            && !keys.is_on(IgcKey::ShaderDumpEnableAll),
        dump_filter: keys.get(IgcKey::ShaderDumpRegexFilter).and_then(|it| {
            if let Value::Pattern(pattern) = &it.value { Some(pattern.clone()) } else { None }
        }),
        print_before: passes(IgcKey::PrintBefore),
        print_after: passes(IgcKey::PrintAfter),
    }
}

/// SPIR-V has no calling conventions, so every mode that keeps a call can only mean `DontInline`.
fn choose_inlining(keys: &InForce, folder: &Path, effects: &mut Effects) -> Result<(), OpenError> {
    let may_inline = !keys.is_on(IgcKey::DisableInlining);
    if keys.number(IgcKey::SelectiveFunctionControl) == 1 {
        let path = folder
            .join(keys.text(IgcKey::SelectiveFunctionControlFile).unwrap_or("FunctionDebug.txt"));
        let [inlined, kept] = read_function_list(&path, effects)?;
        if !kept.is_empty() {
            effects
                .steps
                .push(keys.entry(IgcKey::SelectiveFunctionControl, Step::DontInline(kept)));
        }
        if !inlined.is_empty() && may_inline {
            effects.steps.push(keys.entry(
                IgcKey::SelectiveFunctionControl,
                Step::Inline(InlineTarget { callees: inlined, ..InlineTarget::default() }),
            ));
        }
    }
    match keys.number(IgcKey::FunctionControl) {
        1 if may_inline => effects.steps.push(keys.entry(IgcKey::FunctionControl, Step::InlineAll)),
        2..=4 => effects.steps.push(
            keys.entry(IgcKey::FunctionControl, Step::DontInline(vec![Selector::everything()])),
        ),
        _ => {}
    }
    Ok(())
}

/// The functions to inline, and those to keep as calls.
fn read_function_list(path: &Path, effects: &mut Effects) -> Result<[Vec<Selector>; 2], OpenError> {
    let text = files::text_of(&files::read(path, OptionsText::SIZE_LIMIT)?);
    let table = FunctionTable::of(&effects.module);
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
        effects.notes.push(Note::left(format!(
            "{unknown} of the names in {} are not in this module",
            path.display()
        )));
    }
    Ok(lists)
}
