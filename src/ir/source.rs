//! The source lines that a module's debug info points at.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::spirv::Op;
use super::{Function, Globals, Id, IdMap, Instruction, Module, debug_info, string_bytes};
use crate::host::text;

/// Minified source can be one endless line, which would be repeated above every row.
const LONGEST_TEXT: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourcePosition {
    pub file: u32,
    pub line: u32,
}

/// The file's name and the text are safe to print.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine<'a> {
    pub file: &'a str,
    pub line: u32,
    /// Without indentation. Absent if the module lacks it, or if `#line` makes it ambiguous.
    pub text: Option<&'a str>,
}

impl fmt::Display for SourceLine<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)?;
        self.text.map_or(Ok(()), |text| write!(out, ": {text}"))
    }
}

pub struct SourceMap {
    pub(super) globals: Arc<Globals>,
    files: Vec<String>,
    files_by_name: FxHashMap<String, u32>,
    /// The file that each `OpString` or `DebugSource` stands for.
    files_by_id: IdMap<u32>,
    texts: FxHashMap<SourcePosition, Option<String>>,
    indents: FxHashMap<SourcePosition, u8>,
    /// Comments and directives, with their indentation.
    asides: FxHashMap<SourcePosition, String>,
}

impl SourceMap {
    pub fn of(module: &Module) -> Self {
        let (mut map, texts) = Self::declared_in(module);
        for (file, text) in texts {
            map.add_text(file, &String::from_utf8_lossy(&text));
        }
        map
    }

    /// Knows no line's text, which is most of the work.
    pub fn of_files(module: &Module) -> Self {
        Self::declared_in(module).0
    }

    fn declared_in(module: &Module) -> (Self, Vec<(u32, Vec<u8>)>) {
        let mut map = Self {
            globals: module.globals.clone(),
            files: Vec::new(),
            files_by_name: FxHashMap::default(),
            files_by_id: IdMap::default(),
            texts: FxHashMap::default(),
            indents: FxHashMap::default(),
            asides: FxHashMap::default(),
        };
        let texts = map.read_declarations(&module.globals);
        (map, texts)
    }

    /// Learns the files, and returns their texts. A piece may end inside a character.
    fn read_declarations(&mut self, globals: &Globals) -> Vec<(u32, Vec<u8>)> {
        let mut texts: Vec<(u32, Vec<u8>)> = Vec::new();
        // Each string is taken once, however many instructions name it.
        let mut strings = IdMap::<&[u32]>::default();
        for instruction in globals.instructions() {
            let result = instruction.result_id();
            let (file, piece) = match (instruction.op(), instruction.debug_info()) {
                (Op::String, _) => {
                    let file = self.file_named(&instruction.string_arg(0).0);
                    self.files_by_id.insert(result, file);
                    strings.insert(result, instruction.args());
                    continue;
                }
                (Op::Source, _) => (Some(instruction.id(2)), Some(instruction.args_from(3))),
                (Op::SourceContinued, _) => (None, Some(instruction.args())),
                (_, Some(debug_info::SOURCE)) => {
                    if let Some(&file) = self.files_by_id.get(&instruction.id(2)) {
                        self.files_by_id.insert(result, file);
                    }
                    (Some(instruction.id(2)), strings.remove(&instruction.id(3)))
                }
                (_, Some(debug_info::SOURCE_CONTINUED)) => {
                    (None, strings.remove(&instruction.id(2)))
                }
                _ => continue,
            };
            if let Some(id) = file {
                texts.push((self.files_by_id.get(&id).copied().unwrap_or(u32::MAX), Vec::new()));
            }
            if let Some((_, text)) = texts.last_mut() {
                text.extend(string_bytes(piece.unwrap_or_default()));
            }
        }
        texts
    }

    fn file_named(&mut self, name: &str) -> u32 {
        *self.files_by_name.entry(shown(name)).or_insert_with_key(|name| {
            self.files.push(if name.is_empty() { "(unnamed)".to_owned() } else { name.clone() });
            self.files.len() as u32 - 1
        })
    }

    fn add_text(&mut self, file: u32, text: &str) {
        let mut next = SourcePosition { file, line: 1 };
        let mut directive_names_itself = false;
        for whole in text.lines() {
            let line = whole.trim();
            let position = next;
            next.line = next.line.saturating_add(1);
            if let Some(version) = directive(line, "version") {
                // Before GLSL 3.30, `#line` gave the number of its own line, not of the next.
                directive_names_itself = version.parse().is_ok_and(|it: u32| it < 330);
            } else if let Some((number, name)) = directive(line, "line").and_then(line_directive) {
                next.line = number.saturating_add(directive_names_itself.into());
                next.file = name.map_or(next.file, |name| self.file_named(&name));
            } else if !(line.is_empty() || line.starts_with('#') || line.starts_with("//")) {
                // What is skipped makes no code, and often shares its number with a line that does,
                // as the comments that glslang puts first do.
                let blanks = whole.chars().take_while(|it| it.is_whitespace());
                let indent: usize = blanks.map(|it| if it == '\t' { 4 } else { 1 }).sum();
                self.indents.insert(position, indent.try_into().unwrap_or(u8::MAX));
                let line = Some(shown(line));
                let known = self.texts.entry(position).or_insert_with(|| line.clone());
                known.take_if(|known| Some(&*known) != line.as_ref());
            } else {
                self.asides.insert(position, shown(whole));
            }
        }
    }

    /// Where each instruction of [`Function::code`] came from.
    pub fn positions(&self, function: &Function) -> Vec<Option<SourcePosition>> {
        let mut current = None;
        let mut step = |instruction: &Instruction| {
            current = self.marked_position(instruction).unwrap_or(current);
            if instruction.is_terminator() { current.take() } else { current }
        };
        let all = function.preamble().iter().chain(function.code()).map(&mut step);
        all.collect::<Vec<_>>().split_off(function.preamble().len())
    }

    /// For a line marker, the position that holds from there on.
    fn marked_position(&self, instruction: &Instruction) -> Option<Option<SourcePosition>> {
        let at = |file: Id, line: u32| {
            if line == 0 {
                return None;
            }
            Some(SourcePosition { file: *self.files_by_id.get(&file)?, line })
        };
        match instruction.debug_info() {
            Some(debug_info::LINE) => {
                let line = self.globals.integer_value(instruction.id(3));
                Some(line.and_then(|line| at(instruction.id(2), line.try_into().ok()?)))
            }
            Some(debug_info::NO_LINE) => Some(None),
            _ if instruction.is(Op::Line) => Some(at(instruction.id(0), instruction.arg(1))),
            _ => instruction.is(Op::NoLine).then_some(None),
        }
    }

    /// The lines of code within some distance of a position, numbered, and indented as they were.
    pub fn lines_around(&self, position: SourcePosition, distance: u32) -> Vec<(u32, String)> {
        let numbers =
            position.line.saturating_sub(distance)..=position.line.saturating_add(distance);
        let text = |line| {
            let at = SourcePosition { line, ..position };
            let indent = " ".repeat((*self.indents.get(&at)?).into());
            Some((line, indent + self.texts.get(&at)?.as_ref()?))
        };
        numbers.filter_map(text).collect()
    }

    /// Any line as it was written. Empty if it is not known.
    pub fn whole_line(&self, position: SourcePosition) -> String {
        let code = self.lines_around(position, 0).pop().map(|(_, text)| text);
        code.or_else(|| self.asides.get(&position).cloned()).unwrap_or_default()
    }

    /// Those whose text the module holds, in no order.
    pub fn known_lines(&self) -> impl Iterator<Item = SourcePosition> {
        self.texts.keys().chain(self.asides.keys()).copied()
    }

    /// The file in which the first entry point is written.
    pub fn main_file(&self, module: &Module) -> Option<&str> {
        let function = module.function(module.globals.entry_points().first()?.function)?;
        let position = self.positions(function).into_iter().flatten().next()?;
        Some(self.line(position)?.file).filter(|file| !file.is_empty())
    }

    pub fn line(&self, position: SourcePosition) -> Option<SourceLine<'_>> {
        Some(SourceLine {
            file: self.files.get(position.file as usize)?,
            line: position.line,
            text: self.texts.get(&position).and_then(Option::as_deref),
        })
    }
}

fn shown(text: &str) -> String {
    let mut characters = text.chars().map(|it| if it == '\t' { ' ' } else { it });
    let mut start: String = characters.by_ref().take(LONGEST_TEXT).collect();
    start.extend(characters.next().map(|_| '…'));
    text::printable(&start).into_owned()
}

/// What follows the name of a preprocessor directive.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let rest = line.strip_prefix('#')?.trim_start().strip_prefix(name)?;
    rest.starts_with(char::is_whitespace).then(|| rest.trim_start())
}

fn line_directive(arguments: &str) -> Option<(u32, Option<String>)> {
    let digits = arguments.find(|it: char| !it.is_ascii_digit()).unwrap_or(arguments.len());
    let (number, rest) = arguments.split_at(digits);
    let name = rest.trim_start().strip_prefix('"').and_then(|rest| rest.split('"').next());
    Some((number.parse().ok()?, name.map(|name| name.replace("\\\\", "\\"))))
}
