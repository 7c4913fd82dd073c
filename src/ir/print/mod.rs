//! Disassembly: readable, safe on a terminal, and accepted by spirv-as.
//!
//! A `Printer` gives each instruction as a `Line` of tokens, which the command line and the
//! interface colour in their own ways. Assembling the plain form gives back the same words. The
//! readable form is only for people.
//!
//! There is no assembler here: spirv-as does that.

mod line;
mod names;
mod numbers;
mod readable;

use std::io::{self, Write};

use rspirv::grammar::OperandQuantifier;
use rspirv::spirv::Op;

pub use line::{Line, Token, TokenKind};
pub use names::Names;

use super::SourceMap;
use super::instruction::string_bytes;
use super::{Function, Id, IdMap, Instruction, Module, Operand, OperandClass, enumerants, grammar};
use crate::host::text;
use numbers::NumberType;
use readable::Readable;

/// The column at which opcodes start in a listing.
const OPCODE_COLUMN: usize = 15;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// One line, for a screen; strings are escaped.
    Display,
    /// What spirv-as reads; a string may span lines.
    Assembly,
    /// Assembly with the opcode as a bare word too.
    Raw,
}

/// Prints the instructions of one module.
pub struct Printer {
    module: Module,
    names: Names,
    /// The type of each switch's selector, which says whether its cases are signed.
    selector_types: std::sync::OnceLock<IdMap<Id>>,
    readable: Option<Readable>,
    sources: Option<SourceMap>,
}

impl Printer {
    pub fn new(module: &Module) -> Self {
        Self::with_names(module, Names::of(module))
    }

    pub fn with_names(module: &Module, names: Names) -> Self {
        let selector_types = std::sync::OnceLock::new();
        Self { module: module.clone(), names, selector_types, readable: None, sources: None }
    }

    /// Makes [`Self::line`] show the constants in code by value, and members by name.
    pub fn readable(self) -> Self {
        let all = 0..self.module.functions.len();
        self.readable_in(all)
    }

    /// The same, for a printer of only the module scope and the functions at these positions.
    pub fn readable_in(self, functions: impl Iterator<Item = usize>) -> Self {
        let code = functions.flat_map(|position| self.module.functions[position].code());
        Self { readable: Some(Readable::of(&self.module.globals, code)), ..self }
    }

    /// Makes listings put each source line above its code, as a comment.
    pub fn with_source_lines(self) -> Self {
        Self { sources: Some(SourceMap::of(&self.module)), ..self }
    }

    /// Without the `%`.
    pub fn name(&self, id: Id) -> String {
        self.names.get(id).map_or_else(|| id.to_string(), str::to_owned)
    }

    /// One instruction on one line, split into tokens for colouring.
    pub fn line(&self, instruction: &Instruction) -> Line {
        let mut line = Line { text: String::with_capacity(96), tokens: Vec::with_capacity(8) };
        self.print(instruction, Form::Display, &mut line);
        match &self.readable {
            Some(readable) if instruction.annotated_id().is_none() => {
                readable.rewrite(&self.module.globals, instruction, &line)
            }
            _ => line,
        }
    }

    /// Writes the whole module as assembly; `emit` writes each line after its indentation.
    pub fn write_module<W: Write>(
        &self,
        out: &mut W,
        emit: impl Fn(&mut W, &Line) -> io::Result<()>,
    ) -> io::Result<()> {
        let (major, minor) = self.module.version();
        let header = self.module.header;
        writeln!(
            out,
            "; SPIR-V\n; Version: {major}.{minor}\n; Generator: {:#010x}",
            header.generator
        )?;
        writeln!(out, "; Bound: {}\n; Schema: {}", header.bound, header.schema)?;
        let mut comments = Vec::new();
        if self.sources.is_some() {
            comments.resize(self.module.globals.instructions().len(), None);
            for function in &self.module.functions {
                comments.extend(function.preamble().iter().map(|_| None));
                comments.extend(self.source_comments(function));
            }
        }
        self.write_listing(out, self.module.instructions().collect(), &comments, emit)
    }

    pub fn write_function<W: Write>(
        &self,
        out: &mut W,
        function: &Function,
        emit: impl Fn(&mut W, &Line) -> io::Result<()>,
    ) -> io::Result<()> {
        let comments = self.source_comments(function);
        self.write_listing(out, function.code().iter().collect(), &comments, emit)
    }

    /// For each instruction, its source line if the one before had another.
    fn source_comments(&self, function: &Function) -> Vec<Option<String>> {
        let Some(sources) = &self.sources else { return Vec::new() };
        let mut last = None;
        let comment = |position: Option<_>| {
            let position = position.filter(|&it| last.replace(it) != Some(it))?;
            Some(format!("; {}", sources.line(position)?))
        };
        sources.positions(function).into_iter().map(comment).collect()
    }

    fn write_listing<W: Write>(
        &self,
        out: &mut W,
        instructions: Vec<&Instruction>,
        comments: &[Option<String>],
        emit: impl Fn(&mut W, &Line) -> io::Result<()>,
    ) -> io::Result<()> {
        // spirv-as takes a bare word for one more operand if the line before could have one.
        let mut forms = vec![Form::Assembly; instructions.len()];
        let mut before_raw = false;
        for (form, instruction) in forms.iter_mut().zip(&instructions).rev() {
            before_raw = instruction.syntax().is_none_or(|syntax| {
                before_raw
                    && syntax.operands.iter().any(|it| it.quantifier != OperandQuantifier::One)
            });
            if before_raw {
                *form = Form::Raw;
            }
        }
        let mut line = Line::default();
        for (at, (instruction, form)) in instructions.into_iter().zip(forms).enumerate() {
            if instruction.is(Op::Function) {
                out.write_all(b"\n")?;
            }
            if let Some(Some(comment)) = comments.get(at) {
                line.clear();
                line.push(TokenKind::Comment, &[comment]);
                emit(out, &line)?;
                out.write_all(b"\n")?;
            }
            line.clear();
            self.print(instruction, form, &mut line);
            out.write_all(&[b' '; OPCODE_COLUMN][line.opcode_offset().min(OPCODE_COLUMN)..])?;
            emit(out, &line)?;
            out.write_all(b"\n")?;
        }
        Ok(())
    }

    fn print(&self, instruction: &Instruction, form: Form, line: &mut Line) {
        let syntax = if form != Form::Raw { instruction.syntax() } else { None };
        match syntax {
            Some(syntax) => {
                if let Some(result) = instruction.result() {
                    self.id(TokenKind::Result, result, line);
                    line.push(TokenKind::Punctuation, &["="]);
                }
                line.push(TokenKind::Opcode, &["Op", syntax.name]);
            }
            None => {
                line.push(TokenKind::Opcode, &[&format!("!{:#010x}", instruction.first_word())])
            }
        }
        // After one bare word, spirv-as no longer knows which enumerant or number to expect.
        let mut bare = syntax.is_none();
        let mut comment = None;
        instruction.for_each_operand(|operand| {
            let words = &instruction.words()[operand.words.clone()];
            match operand.class {
                OperandClass::Result if syntax.is_some() => {}
                OperandClass::Result | OperandClass::Id => {
                    self.id(self.kind_of_use(instruction, &operand), Id(words[0]), line)
                }
                _ if !(bare && form != Form::Display)
                    && self.literal(instruction, &operand, form, line).is_some() => {}
                class => {
                    bare = true;
                    for word in words.iter() {
                        line.push(TokenKind::Number, &[&format!("!{word:#x}")]);
                    }
                    if class == OperandClass::String {
                        comment = Some(escaped(&string_bytes(words)));
                    }
                }
            }
        });
        if let Some(comment) = comment {
            line.push(TokenKind::Comment, &["; \"", &comment, "\""]);
        }
    }

    fn kind_of_use(&self, instruction: &Instruction, operand: &Operand) -> TokenKind {
        let is_type = operand.words.start == 0 && instruction.result_type().is_some();
        if is_type { TokenKind::Type } else { TokenKind::Id }
    }

    fn id(&self, kind: TokenKind, id: Id, line: &mut Line) {
        let mut digits = itoa::Buffer::new();
        line.push_id(kind, id, self.names.get(id).unwrap_or_else(|| digits.format(id.word())));
    }

    /// Prints an operand that is not an id, unless spirv-as would read that back as other words.
    fn literal(
        &self,
        instruction: &Instruction,
        operand: &Operand,
        form: Form,
        line: &mut Line,
    ) -> Option<()> {
        let words = &instruction.words()[operand.words.clone()];
        let word = words[0];
        match operand.class {
            OperandClass::Integer => {
                line.push(TokenKind::Number, &[itoa::Buffer::new().format(word)])
            }
            OperandClass::Float => {
                line.push(TokenKind::Number, &[&NumberType::FLOAT.format(words)?])
            }
            OperandClass::TypedNumber => {
                line.push(TokenKind::Number, &[&self.number_type(instruction)?.format(words)?])
            }
            OperandClass::String => {
                line.push(TokenKind::String, &["\"", &string(words, form)?, "\""])
            }
            OperandClass::Enumerant(kind) => {
                line.push(TokenKind::Enumerant, &[enumerants::lookup(kind, word).name.as_deref()?])
            }
            OperandClass::SpecConstantOpcode => {
                line.push(TokenKind::Opcode, &[grammar::core(word)?.name])
            }
            OperandClass::ExtInstNumber => {
                let (set, number) = instruction.extension()?;
                match set.syntax(number) {
                    Some(syntax) => line.push(TokenKind::Opcode, &[syntax.name]),
                    None if set.is_non_semantic() => {
                        line.push(TokenKind::Number, &[itoa::Buffer::new().format(number)])
                    }
                    None => return None,
                }
            }
            OperandClass::Result | OperandClass::Id | OperandClass::Unknown => return None,
        }
        Some(())
    }

    fn number_type(&self, instruction: &Instruction) -> Option<NumberType> {
        let type_id = instruction
            .result_type()
            .or_else(|| self.selector_types().get(&instruction.id(0)).copied())?;
        NumberType::of(self.module.globals.definition(type_id)?)
    }

    fn selector_types(&self) -> &IdMap<Id> {
        self.selector_types.get_or_init(|| {
            let switches = self.module.instructions().filter(|it| it.is(Op::Switch));
            let mut types: IdMap<Id> = switches.map(|switch| (switch.id(0), Id::INVALID)).collect();
            for instruction in self.module.instructions() {
                if let Some(slot) = instruction.result().and_then(|id| types.get_mut(&id)) {
                    *slot = instruction.type_id();
                }
            }
            types
        })
    }
}

fn escaped(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks
        .map(|chunk| {
            format!("{}{}", text::printable(chunk.valid()), chunk.invalid().escape_ascii())
        })
        .collect()
}

/// A string's text between the quotes. Assembly has no escape for a control character.
fn string(words: &[u32], form: Form) -> Option<String> {
    let bytes = string_bytes(words);
    if form == Form::Display {
        return Some(escaped(&bytes));
    }
    let content = String::from_utf8(bytes).ok()?;
    let harmless =
        content.lines().flat_map(str::chars).all(|it| it == '\t' || !text::is_unprintable(it));
    (harmless && super::string_words(&content) == words)
        .then(|| content.replace('\\', "\\\\").replace('"', "\\\""))
}
