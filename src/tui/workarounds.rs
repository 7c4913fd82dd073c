//! The list of workarounds and driver settings that `O` offers.

use super::overlay::{Choice, Pick};
use crate::ir::{DriverSettings, Module, Site, SourceMap};
use crate::passes::workarounds::{Target, Workaround};
use crate::session::{Selector, Step, WorkaroundStep};

/// What the user is looking at.
pub struct Sight<'a> {
    pub module: &'a Module,
    pub cursor: Option<Site>,
    /// Its position in the module, and its name.
    pub function: Option<(usize, Selector)>,
}

fn choice(name: impl ToString, detail: String, step: Step) -> Choice {
    Choice { name: name.to_string(), detail, pick: Pick::NewStep(step) }
}

/// Those at the cursor's line, or without lines at its instruction.
fn at_cursor(module: &Module, cursor: Site, targets: &[Target]) -> Vec<Target> {
    let (Some(function), sources) = (module.function_at(cursor), SourceMap::of(module)) else {
        return Vec::new();
    };
    let positions = sources.positions(function);
    let line = |site: Site| positions.get(site.index as usize).copied().flatten();
    let is_there = |target: &&Target| {
        target.site == cursor
            || target.site.function == cursor.function
                && line(cursor).is_some()
                && line(target.site) == line(cursor)
    };
    targets.iter().filter(is_there).copied().collect()
}

/// The narrowest come first. With a module, only those that would change it are offered.
pub fn choices(sight: Option<Sight>) -> Vec<Choice> {
    let (mut here, mut in_function, mut everywhere) = (Vec::new(), Vec::new(), Vec::new());
    for kind in Workaround::ALL {
        let Some(Sight { module, cursor, function }) = &sight else {
            everywhere.push(choice(
                kind.key(),
                "in the whole shader".to_owned(),
                Step::everywhere(kind),
            ));
            continue;
        };
        let targets = kind.targets(module);
        let describe = |place: &str, count| {
            format!("{place}: {}", crate::host::wording::counted(count, kind.noun()))
        };
        let near = cursor.map(|cursor| at_cursor(module, cursor, &targets)).unwrap_or_default();
        if !near.is_empty() {
            let step = Step::Workaround(WorkaroundStep {
                kind,
                functions: Vec::new(),
                ids: near.iter().map(|it| it.name).collect(),
            });
            here.push(choice(kind.key(), describe("on this line", near.len()), step));
        }
        if let Some((position, name)) = function {
            let count =
                targets.iter().filter(|target| target.belongs_to(module, *position)).count();
            if count > 0 && count < targets.len() {
                let step = Step::Workaround(WorkaroundStep {
                    kind,
                    functions: vec![name.clone()],
                    ids: Vec::new(),
                });
                let shown = module.globals.function_name(module.functions[*position].id());
                in_function.push(choice(kind.key(), describe(&format!("in {shown}"), count), step));
            }
        }
        if !targets.is_empty() {
            everywhere.push(choice(
                kind.key(),
                describe("in the whole shader", targets.len()),
                Step::everywhere(kind),
            ));
        }
    }
    let settings = DriverSettings::worth_trying(Some([8, 64]), true).into_iter();
    let driver =
        settings.map(|settings| choice("driver", settings.to_string(), Step::Driver(settings)));
    [here, in_function, everywhere, driver.collect()].concat()
}
