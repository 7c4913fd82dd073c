//! An instruction that a hunt blames, with all that a report says of it.

use serde::Serialize;

use super::input_source::InputSource;
pub use crate::blame::Grounds;
use crate::ir::{Id, IdSet, Instruction, Module, Printer, Site, SourceMap};

/// How many lines of source, and of code, are shown on each side of the guilty one.
const CONTEXT: usize = 3;
/// `instructions` holds no more than this.
pub const MOST_INSTRUCTIONS: usize = 5;

/// Texts hold the module's own names: escape them before they reach a terminal.
#[derive(Clone, Debug, Serialize)]
pub struct GuiltyInstruction {
    pub id: Option<Id>,
    /// Between two builds, `id` is the bad one's and this the good one's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub good_id: Option<Id>,
    pub opcode: String,
    /// The name of an extended instruction, such as `Atan2`.
    pub operation: Option<String>,
    /// The function that it was written in, as far as the debug info tells.
    pub function: Option<String>,
    /// The function that holds it now, if that is another.
    pub inlined_in: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Whether it has no line of its own, so that `line` is that of the code next to it or using it.
    pub line_is_nearest: bool,
    pub source: Option<String>,
    pub grounds: Grounds,
    pub invocation: Option<[u32; 3]>,
    pub expected: Option<String>,
    pub got: Option<String>,
    /// Of the run in which those values were seen.
    pub input_source: Option<InputSource>,
    /// What the bad side has in its place.
    pub became: Option<String>,
    /// What the good side has, if the bad side has another instruction in its place.
    #[serde(skip)]
    pub was: Option<String>,
    /// The function of the user's module that holds it.
    #[serde(skip)]
    pub holder: Option<Id>,
    /// Numbered lines around it.
    #[serde(skip)]
    pub source_around: Vec<(u32, String)>,
    /// A few lines of code, each marked as in a diff.
    #[serde(skip)]
    pub code_around: Vec<String>,
}

impl GuiltyInstruction {
    pub fn at(module: &Module, site: Site, grounds: Grounds) -> Option<Self> {
        let (instruction, holder) = (module.at(site)?, module.function_at(site));
        let mut guilty = Self {
            id: instruction.result(),
            good_id: None,
            opcode: format!("Op{:?}", instruction.op()),
            operation: instruction.extension().map(|_| instruction.name()),
            function: None,
            inlined_in: None,
            file: None,
            line: None,
            line_is_nearest: false,
            source: None,
            grounds,
            invocation: None,
            expected: None,
            got: None,
            input_source: None,
            became: None,
            was: None,
            holder: holder.map(|function| function.id()),
            source_around: Vec::new(),
            code_around: code_around(module, site)
                .into_iter()
                .map(|(at, line)| marked(at == site, '>', &line))
                .collect(),
        };
        guilty.locate(module, site);
        Some(guilty)
    }

    fn locate(&mut self, module: &Module, site: Site) {
        let in_code = if site.function.is_some() { Some(site) } else { first_use(module, site) };
        let Some(in_code) = in_code else { return };
        let Some(function) = module.function_at(in_code) else { return };
        let sources = SourceMap::of(module);
        let nearest = sources.nearest_with_line(function, in_code.index as usize);
        if site.function.is_none() && nearest.is_none() {
            return;
        }
        let location = sources.location(function, in_code.index as usize);
        let holder = module.globals.function_name(function.id());
        self.inlined_in = (holder != location.function).then_some(holder);
        self.function = Some(location.function);
        (self.file, self.line, self.source) = (location.file, location.line, location.text);
        let Some(nearest) = nearest else { return };
        self.line_is_nearest = site != Site { index: nearest as u32, ..in_code };
        if let Some(position) = sources.positions(function)[nearest] {
            self.source_around = sources.lines_around(position, CONTEXT as u32);
        }
    }

    /// Why it has no line in the user's module, if it has none.
    pub fn why_no_line(&self, module: &Module) -> Option<&'static str> {
        if self.line.is_some() {
            return None;
        }
        let sources = SourceMap::of(module);
        Some(if self.function.is_none() {
            "the instruction is outside every function"
        } else if module.functions.iter().any(|it| sources.location(it, 0).line.is_some()) {
            "that function has no line information"
        } else {
            "the module has no line information; compile it with debug info, such as -g"
        })
    }

    /// `taa.comp:56  uint back = -rows;   (rowOffset, inlined in main)`, or what is known of it.
    pub fn place(&self) -> String {
        let holder =
            self.inlined_in.as_ref().map(|it| format!(", inlined in {it}")).unwrap_or_default();
        let function = self.function.as_ref().map(|name| format!("{name}{holder}"));
        match (self.file.as_ref().zip(self.line), function) {
            (Some((file, line)), function) => {
                let source =
                    self.source.as_ref().map(|text| format!("  {text}")).unwrap_or_default();
                let nearest = if self.line_is_nearest { "; the nearest line" } else { "" };
                format!("{file}:{line}{source}   ({}{nearest})", function.unwrap_or_default())
            }
            (None, Some(function)) if function.starts_with('%') => {
                format!("in function {function}")
            }
            (None, Some(function)) => format!("in {function}"),
            (None, None) => "at module scope".to_owned(),
        }
    }

    /// `%1461 OpSNegate in invocation (3,1,0): expected 4205810759, got 0`, or what is known of it.
    pub fn behaviour(&self) -> String {
        let parts = [
            self.id.map(|id| format!("%{id} ")),
            Some(self.opcode.clone()),
            self.operation.as_ref().map(|name| format!(" {name}")),
            self.invocation.map(|[x, y, z]| format!(" in invocation ({x},{y},{z})")),
            self.expected.as_ref().map(|value| format!(": expected {value}")),
            self.got.as_ref().map(|value| format!(", got {value}")),
            self.input_source.and_then(InputSource::warning).map(|inputs| format!(", on {inputs}")),
        ];
        parts.into_iter().flatten().collect()
    }
}

/// The first instruction of a function that uses a constant or a variable of the module scope,
/// directly or through other constants.
fn first_use(module: &Module, declaration: Site) -> Option<Site> {
    let declared = module.at(declaration)?;
    declared.result_type()?;
    let mut ids = IdSet::from_iter(declared.result());
    for (site, instruction) in module.sites() {
        let mut is_user = false;
        instruction.for_each_use(|id| is_user |= ids.contains(&id));
        if !is_user || instruction.is_non_semantic() {
            continue;
        }
        if site.function.is_some() {
            return Some(site);
        }
        ids.extend(instruction.result());
    }
    None
}

pub fn marked(is_marked: bool, mark: char, line: &str) -> String {
    format!("{} {line}", if is_marked { mark } else { ' ' })
}

/// An instruction, after the nearest definitions that it depends on within its function.
pub fn code_around(module: &Module, site: Site) -> Vec<(Site, String)> {
    let (printer, mut wanted, mut sites) = (Printer::new(module), Vec::new(), vec![site]);
    let want = |wanted: &mut Vec<Id>, it: &Instruction| it.for_each_use(|id| wanted.push(id));
    if let Some(instruction) = module.at(site) {
        want(&mut wanted, instruction);
    }
    if site.function.is_some() {
        for index in (0..site.index).rev() {
            let earlier = Site { index, ..site };
            let is_wanted = |it: &&Instruction| {
                it.result().is_some_and(|id| wanted.contains(&id)) && it.result_type().is_some()
            };
            if let Some(definition) =
                module.at(earlier).filter(is_wanted).filter(|it| !it.is_variable())
            {
                want(&mut wanted, definition);
                sites.push(earlier);
            }
            if sites.len() > CONTEXT {
                break;
            }
        }
    }
    sites.into_iter().rev().filter_map(|at| Some((at, printer.line(module.at(at)?).text))).collect()
}
