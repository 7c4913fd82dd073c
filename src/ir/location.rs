//! Where an instruction stands in the user's source: its function, file and line.

use std::fmt;

use super::debug_info::{self, Marker, OPERANDS};
use super::demangle::short_name;
use super::source::SourceMap;
use super::spirv::Op;
use super::{Function, Globals, Id, IdMap, Instruction};

/// Scopes of a damaged module can form a circle.
const DEEPEST_SCOPE: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLocation {
    /// For inlined code, the function that it was written in, where the module records that.
    /// The name is the module's own: escape it before it reaches a terminal.
    pub function: String,
    /// The file's name and the text are safe to print.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub text: Option<String>,
}

/// `blur.frag:12 in tap`, or `tap` alone.
impl fmt::Display for SourceLocation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(out, "{file}:{line} in ")?;
        }
        out.write_str(&self.function)
    }
}

impl SourceMap {
    /// The location of `function.code()[index]`, for a finding. An instruction that has no line of
    /// its own gets that of its [`Self::nearest_with_line`].
    pub fn location(&self, function: &Function, index: usize) -> SourceLocation {
        self.locations(function)(self.nearest_with_line(function, index).unwrap_or(index))
    }

    /// The instruction whose line stands for that of `function.code()[index]`: itself, if it has a
    /// line. `None` if nothing in the function has one.
    ///
    /// A phi takes the line of the loop or the selection whose paths it joins. Other code without a
    /// line is taken to continue the statement before it, since compilers mark where a line starts.
    pub fn nearest_with_line(&self, function: &Function, index: usize) -> Option<usize> {
        let positions = self.positions(function);
        let has_line = |at: &usize| positions.get(*at).is_some_and(Option::is_some);
        if has_line(&index) {
            return Some(index);
        }
        let start = construct_joined_by(function.code(), index).unwrap_or(index);
        (0..=start).rev().find(has_line).or_else(|| (start..positions.len()).find(has_line))
    }

    /// Scans a function once, to give the exact location of any index into [`Function::code`].
    pub fn locations(&self, function: &Function) -> impl Fn(usize) -> SourceLocation {
        let (positions, scopes) = (self.positions(function), scopes(function));
        move |index| {
            let line = positions.get(index).and_then(|&position| self.line(position?));
            let inlined_from = function.code().get(index).and_then(|it| it.origin());
            let scope = scopes.get(index).copied().flatten();
            SourceLocation {
                function: scope
                    .and_then(|scope| function_of_scope(&self.globals, scope))
                    .unwrap_or_else(|| {
                        self.globals.function_name(inlined_from.unwrap_or(function.id()))
                    }),
                file: line.map(|it| it.file.to_owned()),
                line: line.map(|it| it.line),
                text: line.and_then(|it| it.text).map(str::to_owned),
            }
        }
    }
}

/// For a phi, the index of the merge instruction of the loop that its block heads, or else of the
/// construct that ends at its block.
fn construct_joined_by(code: &[Instruction], phi: usize) -> Option<usize> {
    if !code.get(phi)?.is(Op::Phi) {
        return None;
    }
    let label = code[..phi].iter().rfind(|earlier| earlier.is(Op::Label))?.result()?;
    let mut rest_of_block = code[phi..].iter().take_while(|later| !later.is_terminator());
    match rest_of_block.position(|later| later.is(Op::LoopMerge)) {
        Some(distance) => Some(phi + distance),
        None => code.iter().position(|other| other.is_merge() && other.id(0) == label),
    }
}

/// What is left, in one function, of another that was inlined into it.
#[derive(Clone, Debug)]
pub struct InlinedCode {
    /// The module's own text: escape it before it reaches a terminal.
    pub name: String,
    /// An index into [`Function::code`].
    pub first: usize,
    pub instructions: usize,
}

impl InlinedCode {
    /// As the debug info tells it, in the order of the code.
    pub fn all_in(function: &Function, globals: &Globals) -> Vec<Self> {
        let (mut all, mut of_scope, mut current) = (Vec::<Self>::new(), IdMap::default(), None);
        for (index, instruction) in function.code().iter().enumerate() {
            match (instruction.marker(), current) {
                (Some((Marker::Scope, Some(&[_, _, scope, _inlined_at]))), _) => {
                    current = *of_scope.entry(Id(scope)).or_insert_with(|| {
                        let name = function_of_scope(globals, Id(scope))?;
                        all.iter().position(|it| it.name == name).or_else(|| {
                            all.push(Self { name, first: index, instructions: 0 });
                            Some(all.len() - 1)
                        })
                    });
                }
                (Some((Marker::Scope, _)), _) => current = None,
                (_, Some(at)) if !instruction.is_non_semantic() => {
                    if all[at].instructions == 0 {
                        all[at].first = index;
                    }
                    all[at].instructions += 1;
                    if instruction.is_terminator() {
                        current = None;
                    }
                }
                _ => {}
            }
        }
        all.retain(|it| it.instructions > 0);
        all
    }
}

/// The debug scope that holds at each instruction.
fn scopes(function: &Function) -> Vec<Option<Id>> {
    let code = function.code();
    let mut current = None;
    let scope_at = |index: usize| {
        match code[index].marker() {
            // spirv-opt ends the scope before a merge, though the branch still belongs to it.
            Some((Marker::Scope, None)) if code.get(index + 1).is_some_and(|it| it.is_merge()) => {}
            Some((Marker::Scope, operands)) => {
                current = operands.and_then(|it| it.get(OPERANDS)).copied().map(Id);
            }
            _ => {}
        }
        if code[index].is_terminator() { current.take() } else { current }
    };
    (0..code.len()).map(scope_at).collect()
}

fn function_of_scope(globals: &Globals, mut scope: Id) -> Option<String> {
    for _ in 0..DEEPEST_SCOPE {
        let definition = globals.definition(scope)?;
        scope = match definition.debug_info()? {
            debug_info::LEXICAL_BLOCK => definition.id(OPERANDS + 3),
            debug_info::LEXICAL_BLOCK_DISCRIMINATOR => definition.id(OPERANDS + 2),
            debug_info::FUNCTION => {
                let name = globals.definition(definition.id(OPERANDS))?.string_arg(0).0;
                return (!name.is_empty()).then(|| short_name(&name));
            }
            _ => return None,
        };
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Module;

    fn location_of(fixture: &str, op: Op) -> SourceLocation {
        let path = format!("{}/tests/fixtures/locations/{fixture}", env!("CARGO_MANIFEST_DIR"));
        let module = Module::from_bytes(&std::fs::read(path).unwrap()).unwrap();
        let found = module.functions.iter().find_map(|function| {
            Some((function, function.code().iter().position(|it| it.is(op))?))
        });
        let (function, index) = found.unwrap();
        SourceMap::of(&module).location(function, index)
    }

    #[test]
    fn code_without_a_line_takes_that_of_its_construct_or_of_its_neighbour() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/locations/gaps.spv");
        let module = Module::from_bytes(&std::fs::read(path).unwrap()).unwrap();
        let (sources, function) = (SourceMap::of(&module), &module.functions[0]);
        let lines_of = |op: Op| -> Vec<u32> {
            let indices = (0..function.code().len()).filter(|&at| function.code()[at].is(op));
            indices.map(|at| sources.location(function, at).line.unwrap()).collect()
        };
        assert_eq!(lines_of(Op::Phi), [10, 20], "the selection, and then the loop");
        assert_eq!(lines_of(Op::Store), [10], "the first line, since none comes before it");
        assert_eq!(lines_of(Op::IMul), [12], "the line before it");
    }

    #[test]
    fn both_kinds_of_debug_info_give_the_function_the_line_and_its_text() {
        for fixture in ["lines.spv", "scopes.spv", "scopes-inlined.spv"] {
            let location = location_of(fixture, Op::UDiv);
            assert_eq!(location.to_string(), "rows.comp:6 in rowOf", "{fixture}");
            assert_eq!(location.text.as_deref(), Some("return cell / 12u;"), "{fixture}");
            assert_eq!(location_of(fixture, Op::IMul).to_string(), "rows.comp:11 in main");
        }
        assert_eq!(location_of("scopes-inlined.spv", Op::BranchConditional).function, "rowOf");
    }
}
