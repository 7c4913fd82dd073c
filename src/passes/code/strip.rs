//! `strip-debug`.

use std::sync::Arc;

use super::rewriter::Result;
use crate::ir::debug_info::{self, Marker, OPERANDS};
use crate::ir::spirv::Op;
use crate::ir::{
    DriverSettings, Editor, ExtSet, Globals, IdSet, Instruction, Module, string_words, words,
};

/// DebugBuildIdentifier, DebugStoragePath and DebugEntryPoint, which holds the command line.
const ABOUT_THE_BUILD: std::ops::RangeInclusive<u32> = 105..=107;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DebugPart {
    Names,
    Lines,
    /// Without this, the files that lines refer to are called `file1`, `file2` and so on.
    Paths,
    Source,
    /// The extended instructions that describe scopes, types and variables.
    DebugInfo,
}

impl DebugPart {
    pub const ALL: [Self; 5] =
        [Self::Names, Self::Lines, Self::Paths, Self::Source, Self::DebugInfo];

    pub fn name(self) -> &'static str {
        match self {
            Self::Names => "names",
            Self::Lines => "lines",
            Self::Paths => "paths",
            Self::Source => "source",
            Self::DebugInfo => "debug-info",
        }
    }
}

/// What stands in an instruction's place.
fn stripped(globals: &Globals, kept: &[DebugPart], old: &Instruction) -> Option<Instruction> {
    let keeps = |part| kept.contains(&part);
    let stays = match (old.op(), old.debug_info()) {
        _ if matches!(old.marker(), Some((Marker::Line | Marker::DebugLine, _)))
            && !keeps(DebugPart::Lines) =>
        {
            false
        }
        (Op::Name | Op::MemberName, _) => keeps(DebugPart::Names),
        _ if DriverSettings::is_held_by(old) => true,
        (Op::Source | Op::SourceContinued | Op::SourceExtension, _) => keeps(DebugPart::Source),
        (Op::ModuleProcessed, _) => keeps(DebugPart::Paths),
        (Op::ExtInstImport, _) if ExtSet::named(&old.string_arg(0).0).is_debug_info() => {
            keeps(DebugPart::DebugInfo)
        }
        (_, None) => true,
        (_, Some(number)) if !keeps(DebugPart::DebugInfo) => {
            return match number {
                debug_info::NO_LINE => Some(Instruction::new(Op::NoLine, &[])),
                debug_info::LINE => {
                    let file = globals.definition(old.id(OPERANDS))?.arg(OPERANDS);
                    let line = globals.integer_value(old.id(OPERANDS + 1))?;
                    Some(Instruction::new(Op::Line, &words![file, line as u32, 0]))
                }
                _ => None,
            };
        }
        (_, Some(number)) => !ABOUT_THE_BUILD.contains(&number) || keeps(DebugPart::Paths),
    };
    stays.then(|| old.clone())
}

fn with_text(string: &Instruction, text: &str) -> Instruction {
    string.with_words(&words![string.result(), string_words(text)])
}

/// The strings in which the debug info holds source text.
fn source_texts(globals: &Globals) -> IdSet {
    let text = |it: &Instruction| match it.debug_info()? {
        debug_info::SOURCE => Some(it.id(OPERANDS + 1)),
        debug_info::SOURCE_CONTINUED => Some(it.id(OPERANDS)),
        _ => None,
    };
    globals.instructions().iter().filter_map(text).collect()
}

fn has_columns(module: &Module) -> bool {
    let mut lines = module.instructions().filter(|it| it.debug_info() == Some(debug_info::LINE));
    lines.any(|it| module.globals.integer_value(it.id(OPERANDS + 4)) != Some(0))
}

pub fn strip(module: &Module, kept: &[DebugPart]) -> Result<Module> {
    let (mut editor, globals) = (Editor::new(module), &*module.globals);
    let (mut used, mut files, mut gone) = (IdSet::default(), IdSet::default(), Vec::new());
    let mut rewrite = |code: &[Instruction]| -> Vec<Instruction> {
        let one = |old: &Instruction| {
            let new = stripped(globals, kept, old);
            if new.as_ref().is_none_or(|it| it.result().is_none()) {
                gone.extend(old.result());
            }
            let new = new?;
            new.for_each_possible_use(|id| _ = used.insert(id));
            files.extend(match (new.op(), new.debug_info()) {
                (Op::Line, _) => Some(new.id(0)),
                (Op::Source, _) | (_, Some(debug_info::SOURCE)) => Some(new.id(2)),
                _ => None,
            });
            Some(new)
        };
        code.iter().filter_map(one).collect()
    };
    for (position, function) in module.functions.iter().enumerate() {
        editor.set_function(position, rewrite(function.preamble()), rewrite(function.code()));
    }
    for (position, declaration) in globals.instructions().iter().enumerate() {
        editor.set_global(position, rewrite(std::slice::from_ref(declaration)));
    }
    let trailer = Arc::new(rewrite(&module.trailer));
    let (mut numbers, texts) = (1.., source_texts(globals));
    let has_columns = has_columns(module);
    for (position, string) in globals.instructions().iter().enumerate() {
        if !string.is(Op::String) {
            continue;
        }
        let Some(id) = string.result() else { continue };
        if !used.contains(&id) {
            gone.push(id);
        } else if texts.contains(&id) && !kept.contains(&DebugPart::Source) {
            // spirv-val checks lines and columns against the text, and needs it for its messages.
            let blank = |it: char| if it == '\n' { Some(it) } else { has_columns.then_some(' ') };
            let text: String = string.string_arg(0).0.chars().filter_map(blank).collect();
            editor.set_global(position, vec![with_text(string, &text)]);
        } else if files.contains(&id) && !kept.contains(&DebugPart::Paths) {
            let name = format!("file{}", numbers.next().unwrap_or(0));
            editor.set_global(position, vec![with_text(string, &name)]);
        }
    }
    for id in gone {
        editor.remove(id);
    }
    Ok(Module { trailer, ..editor.finish()? })
}
