//! Gives each name in the text its id, has spirv-as assemble it, and puts the function in place.

use std::fmt::{self, Write};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::words::{IdWord, constant_named, id_words};
use crate::host::scratch::Scratch;
use crate::host::wording::nearest;
use crate::host::{files, process, tools};
use crate::ir::spirv::Op;
use crate::ir::{
    Editor, Function, Id, IdSet, Instruction, MODULE_SIZE_LIMIT, Module, Names, Printer,
};
use crate::passes::{Note, Outcome};
use crate::session::external_tools::ExternalTools;
use crate::session::failure::StepError;
use crate::session::validator::Validator;

const ADVICE: &str = "; Edit this function, then save and quit. New ids may have any name.
; A constant such as %uint_7 or %float_n0_5 declares itself; other declarations go above the function.";

/// The message holds the user's text: escape it before it reaches a terminal.
#[derive(Clone, Debug)]
pub struct TextMistake {
    /// From 1.
    pub line: Option<usize>,
    pub message: String,
}

impl TextMistake {
    fn anywhere(message: impl fmt::Display) -> Self {
        Self { line: None, message: message.to_string() }
    }

    fn at(word: &IdWord, message: String) -> Self {
        Self { line: Some(word.line), message }
    }

    /// `main.spvasm:12: ...`
    pub fn in_file(&self, path: &Path) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", path.file_name().unwrap_or_default().display(), self.message)
    }
}

/// The text that an edit starts from.
pub fn text_of(module: &Module, function: &Function) -> String {
    let mut bytes = format!("{ADVICE}\n").into_bytes();
    let emit = |out: &mut Vec<u8>, line: &crate::ir::Line| {
        std::io::Write::write_all(out, line.text.as_bytes())
    };
    // Writing to memory cannot fail.
    let _ = Printer::new(module).write_function(&mut bytes, function, emit);
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn apply_file(
    module: &Module,
    path: &Path,
    tools: &ExternalTools,
) -> Result<Outcome, StepError> {
    tools::SPIRV_AS.find(None).map_err(|missing| StepError::Host(Arc::new(missing)))?;
    let text = files::text_of(&files::read(path, MODULE_SIZE_LIMIT)?);
    apply_text(module, &text, tools).map_err(|mistake| StepError::BadTarget(mistake.in_file(path)))
}

/// A result that is invalid, where the module was valid, is a mistake too.
pub fn apply_text(
    module: &Module,
    text: &str,
    tools: &ExternalTools,
) -> Result<Outcome, TextMistake> {
    let (mut editor, words) = (Editor::new(module), id_words(text));
    let numbering = Numbering::of(module, &words, &mut editor)?;
    let (context, known) = context_of(module);
    let (mut source, mut done) = (context + &numbering.constants + "\n", 0);
    for word in &words {
        let _ = write!(source, "{}%{}", &text[done..word.bytes.start], numbering.ids[word.name]);
        done = word.bytes.end;
    }
    let assembled = assemble(&(source + &text[done..]), tools)?;
    let [function] = &assembled.functions[..] else {
        return Err(TextMistake::anywhere("the text must hold one whole function"));
    };
    if !assembled.trailer.is_empty() {
        return Err(TextMistake::anywhere("declarations belong above the function"));
    }
    let declared = assembled.globals.instructions().iter().skip(known).chain(function.preamble());
    declared.filter(|it| !it.is_line()).for_each(|it| editor.declare(it.clone()));
    let old = &module.functions[numbering.function];
    old.defined_ids().difference(function.defined_ids()).for_each(|&id| editor.remove(id));
    editor.set_code(numbering.function, function.code().to_vec());
    let edited = editor.finish().map_err(TextMistake::anywhere)?;
    let validator = Validator::new(module, Arc::new(tools.lenient(tools.settings.timeout)));
    if let Some(message) = validator.regression(&edited) {
        return Err(TextMistake { line: line_blamed(&message, text, &words, &numbering), message });
    }
    let note = format!("{} is as the text has it", module.globals.function_name(old.id()));
    Ok(Outcome { module: edited, notes: vec![Note::changed(note)] })
}

struct Numbering<'a> {
    ids: FxHashMap<&'a str, Id>,
    /// The position of the function that is replaced.
    function: usize,
    /// The declarations that names such as `%uint_7` ask for.
    constants: String,
}

impl<'a> Numbering<'a> {
    fn of(module: &Module, words: &[IdWord<'a>], editor: &mut Editor) -> Result<Self, TextMistake> {
        let names = Names::of(module);
        let defined: IdSet = module.instructions().filter_map(Instruction::result).collect();
        let named: FxHashMap<_, _> =
            defined.iter().filter_map(|&id| Some((names.get(id)?, id))).collect();
        let known = |name: &str| {
            named.get(name).copied().or(name.parse().ok().filter(|id| defined.contains(id)))
        };
        let head = words.iter().find(|word| word.is_function);
        let head = head.ok_or_else(|| TextMistake::anywhere("the text holds no OpFunction"))?;
        let function = module.functions.iter().position(|it| Some(it.id()) == known(head.name));
        let missing = || {
            TextMistake::at(head, format!("the module has no function %{} to replace", head.name))
        };
        let mut numbering = Self {
            ids: FxHashMap::default(),
            function: function.ok_or_else(missing)?,
            constants: String::new(),
        };
        let own = module.functions[numbering.function].defined_ids();
        // Another step may have given the module a name or a number that is new in this text.
        for word in words.iter().filter(|word| word.is_result) {
            let id =
                known(word.name).filter(|id| own.contains(id)).unwrap_or_else(|| editor.fresh_id());
            if numbering.ids.insert(word.name, id).is_some() {
                return Err(TextMistake::at(word, format!("%{} is defined twice", word.name)));
            }
        }
        for word in words {
            if numbering.ids.contains_key(word.name) {
                continue;
            }
            let scalar = |name| {
                known(name)
                    .filter(|&id| matches!(module.globals.op_of(id), Op::TypeInt | Op::TypeFloat))
            };
            let constant = constant_named(word.name)
                .and_then(|(name, literal)| Some((scalar(name)?, literal)));
            let id = match (known(word.name).filter(|id| !own.contains(id)), constant) {
                (Some(id), _) => id,
                (None, Some((type_id, literal))) => {
                    let id = editor.fresh_id();
                    let _ = write!(numbering.constants, " %{id} = OpConstant %{type_id} {literal}");
                    id
                }
                (None, None) => {
                    let others = named.keys().copied().filter(|&name| name != word.name);
                    let is_name = known(word.name).is_none() && word.name.parse::<Id>().is_err();
                    let hint = if is_name { nearest(word.name, others, 1).pop() } else { None };
                    let hint =
                        hint.map(|name| format!("; did you mean %{name}?")).unwrap_or_default();
                    return Err(TextMistake::at(
                        word,
                        format!("%{} is not defined{hint}", word.name),
                    ));
                }
            };
            numbering.ids.insert(word.name, id);
        }
        Ok(numbering)
    }
}

/// On one line, what spirv-as must know to read literals and extended instructions; and how many
/// instructions that is.
fn context_of(module: &Module) -> (String, usize) {
    let (printer, globals) = (Printer::with_names(module, Names::default()), &module.globals);
    let mut lines = vec!["OpMemoryModel Logical GLSL450".to_owned()];
    for instruction in globals.instructions() {
        let integer = instruction.result_type().filter(|&id| globals.op_of(id) == Op::TypeInt);
        match (instruction.op(), integer.zip(instruction.result())) {
            (Op::ExtInstImport | Op::TypeInt | Op::TypeFloat, _) => {
                lines.push(printer.line(instruction).text)
            }
            // Any of these may select a switch's case.
            (_, Some((type_id, id))) => lines.push(format!("%{id} = OpUndef %{type_id}")),
            _ => {}
        }
    }
    (lines.join(" "), lines.len())
}

fn assemble(source: &str, external: &ExternalTools) -> Result<Module, TextMistake> {
    let attempt = || -> anyhow::Result<Result<Module, String>> {
        let (mut command, scratch) = (Command::new(tools::SPIRV_AS.find(None)?), Scratch::new()?);
        let output = scratch.path().join("function.spv");
        command.arg("--preserve-numeric-ids").arg("-o").arg(&output);
        command.arg(scratch.write("function.spvasm", source.as_bytes())?);
        let finished = process::run(&mut command, external.settings.timeout, &external.cancel)?;
        if !finished.succeeded() {
            return Ok(Err(finished.message()));
        }
        Ok(Ok(Module::from_bytes(&files::read(&output, MODULE_SIZE_LIMIT)?)?))
    };
    attempt().map_err(TextMistake::anywhere)?.map_err(|message| {
        // `error: LINE: COLUMN: TEXT`, where the first line is the context.
        match message.trim().splitn(4, ": ").collect::<Vec<_>>()[..] {
            [_, line, _, text] if line.parse::<usize>().is_ok() => TextMistake {
                line: line.parse::<usize>().ok().filter(|&line| line > 1).map(|line| line - 1),
                message: text.to_owned(),
            },
            _ => TextMistake::anywhere(message),
        }
    })
}

/// spirv-val ends its message with the instruction, in much the same names as the text's.
fn line_blamed(
    message: &str,
    text: &str,
    words: &[IdWord],
    numbering: &Numbering,
) -> Option<usize> {
    let blamed: Vec<_> = message.trim_end().lines().skip(1).last()?.split_whitespace().collect();
    if let [result, "=", ..] = blamed[..] {
        let name = result.trim_start_matches('%');
        let is_it =
            |word: &&IdWord| word.name == name || name.parse() == Ok(numbering.ids[word.name]);
        return words.iter().filter(|word| word.is_result).find(is_it).map(|word| word.line);
    }
    let number = |word: &str| Some(format!("%{}", numbering.ids.get(word.strip_prefix('%')?)?));
    let likeness = |line: &str| {
        let pairs = line.split_whitespace().zip(&blamed);
        let is_same =
            |(own, other): &(&str, &&str)| own == *other || number(own).as_deref() == Some(other);
        pairs.filter(is_same).count()
    };
    let candidates = (1..)
        .zip(text.lines())
        .filter(|(_, line)| line.split_whitespace().next() == blamed.first().copied());
    candidates.min_by_key(|(_, line)| std::cmp::Reverse(likeness(line))).map(|(number, _)| number)
}
