//! What a function list shows about each function.

use rspirv::spirv::FunctionControl;

use super::demangle::short_name;
use super::{CallGraph, EntryPoint, Function, Globals, Id, IdMap, Linkage, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InlineControl {
    Default,
    Inline,
    DontInline,
}

/// Names are the module's own text: escape them before they reach a terminal.
#[derive(Clone, Debug)]
pub struct FunctionSummary {
    pub id: Id,
    pub name: String,
    pub full_name: String,
    pub linkage: Linkage,
    pub linkage_name: Option<String>,
    pub entry_points: Vec<EntryPoint>,
    pub inline_control: InlineControl,
    /// From `OpFunction` to `OpFunctionEnd`, both included.
    pub instructions: usize,
    pub has_body: bool,
    pub callers: Vec<Id>,
    pub call_sites: usize,
    pub dead: bool,
    /// Whether it takes or returns an image, a sampler or another handle.
    pub opaque: bool,
}

impl Globals {
    /// A function's debug name, else its linkage name, else its entry point's.
    pub fn declared_function_name(&self, id: Id) -> Option<String> {
        let entry_name = || self.first_entry_point(id).map(|entry| entry.name.clone());
        self.name(id)
            .or_else(|| self.linkage_name(id))
            .or_else(entry_name)
            .filter(|name| !name.is_empty())
    }

    /// A function's short name, or `%ID` if it has none.
    pub fn function_name(&self, id: Id) -> String {
        match self.declared_function_name(id) {
            // Messages of several lines name functions, and could not tell such a line break from theirs.
            Some(name) => short_name(&name).replace('\n', "\\n"),
            None => format!("%{id}"),
        }
    }

    pub fn has_opaque_signature(&self, function: &Function) -> bool {
        function.signature().iter().filter_map(|it| it.result_type()).any(|id| self.is_opaque(id))
    }
}

/// Describes every function, in file order.
pub fn summarize(module: &Module) -> Vec<FunctionSummary> {
    let globals = &module.globals;
    let graph = CallGraph::of(module);
    let live = graph.live();
    let mut entry_points = IdMap::<Vec<EntryPoint>>::default();
    for entry in globals.entry_points() {
        entry_points.entry(entry.function).or_default().push(entry.clone());
    }
    let describe = |function: &Function| {
        let id = function.id();
        let full_name = globals.declared_function_name(id).unwrap_or_else(|| format!("%{id}"));
        FunctionSummary {
            id,
            name: short_name(&full_name),
            full_name,
            linkage: globals.linkage(id),
            linkage_name: globals.linkage_name(id),
            entry_points: entry_points.get(&id).cloned().unwrap_or_default(),
            inline_control: match function.control() {
                control if control.contains(FunctionControl::DONT_INLINE) => {
                    InlineControl::DontInline
                }
                control if control.contains(FunctionControl::INLINE) => InlineControl::Inline,
                _ => InlineControl::Default,
            },
            instructions: function.code().len(),
            has_body: function.has_body(),
            callers: graph.callers(id),
            call_sites: graph.sites_of(id).len(),
            dead: !live.contains(&id),
            opaque: globals.has_opaque_signature(function),
        }
    };
    module.functions.iter().map(|function| describe(function)).collect()
}
