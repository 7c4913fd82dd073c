//! One change to the good build. The result is only for the interpreter, and is not validated.

use super::loops::LoopExit;
use super::term::{Term, insert_before};
use crate::blame::suspect::without_result;
use crate::host::wording::counted;
use crate::ir::spirv::Op;
use crate::ir::{Editor, Globals, Instruction, Module, Printer, Site, Words};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    Remove(Site),
    /// The instruction gets other words.
    Rewrite(Site, Instruction),
    /// The instruction gives a term in place of its own result.
    Result(Site, Term),
    /// Some words of instructions, all in one function, name a term that is computed at `before`.
    Operands {
        words: Vec<(Site, usize)>,
        before: Site,
        term: Term,
    },
    /// A conditional branch always goes one way.
    Branch(Site, bool),
    /// A loop runs so many rounds, whatever its condition says.
    Rounds(LoopExit, u32),
    /// Some instructions of the module scope go or are replaced, and others are added.
    Declarations {
        replaced: Vec<(u32, Option<Instruction>)>,
        added: Vec<Instruction>,
    },
}

impl Edit {
    /// What the change does, to complete "code that acts as". `None` if it only takes away.
    pub fn description(
        &self,
        good: &Module,
        changed: &Module,
        printer: &Printer,
    ) -> Option<String> {
        let site = match self {
            Self::Remove(_) | Self::Declarations { .. } => return None,
            Self::Branch(_, way) => return Some(format!("if it were always {way}")),
            Self::Rounds(_, rounds) => {
                return Some(format!("if its loop had {}", counted(*rounds as usize, "round")));
            }
            Self::Rewrite(site, _) | Self::Result(site, _) => *site,
            Self::Operands { words, .. } => words.first()?.0,
        };
        let added = changed.function_at(site)?.code().len() - good.function_at(site)?.code().len();
        let is_shifted =
            !matches!(self, Self::Operands { before, .. } if before.index > site.index);
        let index = site.index + if is_shifted { added as u32 } else { 0 };
        let mut shown = changed.at(Site { index, ..site })?;
        if matches!(self, Self::Result(..)) {
            shown = changed.at(changed.site_of(shown.id(0))?)?;
        }
        Some(without_result(&printer.line(shown).text))
    }

    pub fn apply(&self, good: &Module, bad: &Globals) -> Option<Module> {
        let mut editor = Editor::new(good);
        let site = match self {
            Self::Declarations { replaced, added } => {
                for (position, replacement) in replaced {
                    editor.set_global(*position as usize, Vec::from_iter(replacement.clone()));
                }
                for declaration in added {
                    editor.declare(declaration.clone());
                }
                return editor.finish().ok();
            }
            Self::Remove(site) | Self::Rewrite(site, _) | Self::Result(site, _) => *site,
            Self::Branch(site, _) | Self::Operands { before: site, .. } => *site,
            Self::Rounds(exit, _) => exit.branch,
        };
        let mut code = good.function_at(site)?.code().to_vec();
        let index = site.index as usize;
        let mut new = Vec::new();
        match self {
            Self::Declarations { .. } => {}
            Self::Remove(_) => _ = code.remove(index),
            Self::Rewrite(_, instruction) => code[index] = instruction.clone(),
            Self::Result(_, term) => {
                let value = term.emit(&mut editor, bad, &mut new)?;
                let words = [code[index].result_type()?, code[index].result()?, value];
                new.push(Instruction::new(Op::CopyObject, words.as_words()));
                code.splice(index..=index, new);
            }
            Self::Operands { words, term, .. } => {
                let value = term.emit(&mut editor, bad, &mut new)?;
                for (user, word) in words {
                    *code.get_mut(user.index as usize)?.words_mut().get_mut(*word)? = value.word();
                }
                insert_before(&mut code, index, new);
            }
            Self::Branch(_, is_true) => {
                let boolean = editor.intern(Op::TypeBool, None, &[]);
                let op = if *is_true { Op::ConstantTrue } else { Op::ConstantFalse };
                code[index].set_id(0, editor.intern(op, Some(boolean), &[]));
            }
            Self::Rounds(exit, rounds) => exit.count_rounds(&mut editor, &mut code, *rounds)?,
        }
        editor.set_code(site.function? as usize, code);
        editor.finish().ok()
    }
}
