//! `strip-debug`.

use std::sync::Arc;

use super::rewriter::Result;
use crate::ir::debug_info::{self, Marker, OPERANDS};
use crate::ir::spirv::Op;
use crate::ir::{Editor, ExtSet, Globals, Id, IdSet, Instruction, Module, string_words};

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
    let shortened = |length| old.with_words(&old.words()[..old.words().len().min(length)]);
    let stays = match (old.op(), old.debug_info()) {
        _ if matches!(old.marker(), Some((Marker::Line | Marker::DebugLine, _)))
            && !keeps(DebugPart::Lines) =>
        {
            false
        }
        (Op::Name | Op::MemberName, _) => keeps(DebugPart::Names),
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
                    let file = globals.definition(old.arg(OPERANDS))?.arg(OPERANDS);
                    let line = globals.integer_value(old.arg(OPERANDS + 1))?;
                    Some(Instruction::new(Op::Line, &[file, line as u32, 0]))
                }
                _ => None,
            };
        }
        (_, Some(debug_info::SOURCE)) if !keeps(DebugPart::Source) => return Some(shortened(5)),
        (_, Some(debug_info::SOURCE_CONTINUED)) => keeps(DebugPart::Source),
        (_, Some(number)) => !ABOUT_THE_BUILD.contains(&number) || keeps(DebugPart::Paths),
    };
    stays.then(|| old.clone())
}

pub fn strip(module: &Module, kept: &[DebugPart]) -> Result<Module> {
    let (mut editor, globals) = (Editor::new(module), &*module.globals);
    let (mut used, mut files, mut gone) = (IdSet::default(), IdSet::default(), Vec::new());
    let mut rewrite = |code: &[Instruction]| -> Vec<Instruction> {
        let one = |old: &Instruction| {
            let new = stripped(globals, kept, old);
            gone.extend(
                old.result().filter(|_| new.as_ref().is_none_or(|it| it.result().is_none())),
            );
            let new = new?;
            new.for_each_possible_use(|id| _ = used.insert(id));
            files.extend(match (new.op(), new.debug_info()) {
                (Op::Line, _) => Some(new.arg(0)),
                (Op::Source, _) | (_, Some(debug_info::SOURCE)) => Some(new.arg(2)),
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
    let mut numbers = 1..;
    for (position, string) in globals.instructions().iter().enumerate() {
        let Some(id) = string.result().filter(|_| string.is(Op::String)) else { continue };
        if !used.contains(&id) {
            gone.push(id);
        } else if files.contains(&id) && !kept.contains(&DebugPart::Paths) {
            let name = format!("file{}", numbers.next().unwrap_or(0));
            let words: Vec<Id> = [id].into_iter().chain(string_words(&name)).collect();
            editor.set_global(position, vec![string.with_words(&words)]);
        }
    }
    gone.into_iter().for_each(|id| editor.remove(id));
    Ok(Module { trailer, ..editor.finish()? })
}
