//! A value that the good build can be given, and the code that gives it.

use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Editor, Globals, Id, Instruction, Words, words};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// A value that the good build has already.
    Id(Id),
    /// A constant index.
    Index(u32),
    /// A constant of one of the good build's types, with the same bits in each scalar.
    Splat { type_id: Id, bits: u64 },
    /// With a type of the bad build's. Without bits, it is undefined.
    Constant { type_id: Id, bits: Option<Vec<u64>> },
    /// A part of a value of the good build's, or of what a variable of some storage class holds.
    Part { whole: Id, class: Option<StorageClass>, path: Vec<u32>, type_id: Id },
    /// An instruction of the bad build's, with a term for each word that names an operand.
    Borrowed { instruction: Instruction, operands: Vec<(usize, Term)> },
}

impl Term {
    /// How much has to be written to get it. Naming a value, a constant or a variable is free.
    pub fn size(&self) -> usize {
        match self {
            // No source says "undefined", so that is never the simplest explanation.
            Self::Constant { bits: None, .. } => 1,
            Self::Id(_) | Self::Index(_) | Self::Splat { .. } | Self::Constant { .. } => 0,
            Self::Part { path, .. } => path.len(),
            Self::Borrowed { instruction, operands } => {
                let inner: usize = operands.iter().map(|(_, operand)| operand.size()).sum();
                inner + usize::from(!instruction.is_load())
            }
        }
    }

    /// Appends the code that gives it. `None` if the good build cannot have its type.
    pub fn emit(
        &self,
        editor: &mut Editor,
        bad: &Globals,
        code: &mut Vec<Instruction>,
    ) -> Option<Id> {
        Some(match self {
            Self::Id(id) => *id,
            Self::Index(index) => editor.uint(*index),
            Self::Splat { type_id, bits } => editor.constant_or_matrix(
                *type_id,
                &vec![*bits; editor.globals.scalar_count(*type_id)],
            )?,
            Self::Constant { type_id, bits } => {
                let type_id = import_type(editor, bad, *type_id)?;
                match bits {
                    Some(bits) => editor.constant_or_matrix(type_id, bits)?,
                    None => editor.undef(type_id),
                }
            }
            Self::Part { whole, class: None, path, type_id } => {
                let operands = words![*whole, path];
                editor.emit(code, Op::CompositeExtract, *type_id, &operands)
            }
            Self::Part { whole, class: Some(class), path, type_id } => {
                let pointer_type =
                    editor.intern(Op::TypePointer, None, &words![*class as u32, *type_id]);
                let mut operands = vec![*whole];
                operands.extend(path.iter().map(|&index| editor.uint(index)));
                let pointer = editor.emit(code, Op::AccessChain, pointer_type, operands.as_words());
                editor.emit(code, Op::Load, *type_id, &words![pointer])
            }
            Self::Borrowed { instruction, operands } => {
                let mut words = instruction.words().to_vec();
                for (word, operand) in operands {
                    *words.get_mut(*word)? = operand.emit(editor, bad, code)?.word();
                }
                let id = editor.fresh_id();
                let type_id = import_type(editor, bad, instruction.result_type()?)?;
                words.get_mut(..2)?.copy_from_slice(&words![type_id, id]);
                code.push(instruction.with_words(&words));
                id
            }
        })
    }
}

/// The good build's id for a type of the bad build's. Structures, arrays and images must have been
/// matched when the builds were brought to one numbering.
fn import_type(editor: &mut Editor, bad: &Globals, type_id: Id) -> Option<Id> {
    let declaration = bad.definition(type_id)?;
    // A damaged module may declare a type that holds itself, so parts must be of a simpler kind.
    let is_simpler =
        |part: Id| bad.definition(part).is_some_and(|part| part.opcode() < declaration.opcode());
    let mut args = declaration.ids().to_vec();
    let part = match declaration.op() {
        Op::TypeBool | Op::TypeInt | Op::TypeFloat => None,
        Op::TypeVector | Op::TypeMatrix | Op::TypeSampledImage => Some(args.get_mut(0)?),
        Op::TypePointer => Some(args.get_mut(1)?),
        op if editor.globals.op_of(type_id) == op => return Some(type_id),
        _ => return None,
    };
    if let Some(part) = part {
        if !is_simpler(*part) {
            return None;
        }
        *part = import_type(editor, bad, *part)?;
    }
    Some(editor.intern(declaration.op(), None, args.as_words()))
}

/// Inserts code before an instruction, or before the merge instruction that must stay next to it.
pub fn insert_before(code: &mut Vec<Instruction>, index: usize, new: Vec<Instruction>) {
    let previous = code[..index].iter().rposition(|earlier| !earlier.is_non_semantic());
    let position = previous.filter(|&earlier| code[earlier].is_merge()).unwrap_or(index);
    code.splice(position..position, new);
}
