//! Lines for people: constants by their values, and members by their names. spirv-as reads neither.

use rspirv::spirv::Op;

use super::line::{Line, TokenKind};
use super::numbers::NumberType;
use crate::host::text;
use crate::ir::{Globals, Id, IdMap, IdSet, Instruction};

/// A constant of more scalars keeps its id.
const MOST_SCALARS: usize = 4;
const LONGEST_MEMBER: usize = 48;

pub struct Readable {
    /// The type of each value that has parts, or points to something that has.
    types: IdMap<Id>,
    members: rustc_hash::FxHashMap<(Id, u32), String>,
}

impl Readable {
    pub fn of<'a>(globals: &'a Globals, code: impl Iterator<Item = &'a Instruction>) -> Self {
        let has_parts = |&id: &Id| {
            let whole = globals.op_of(globals.pointee(id).unwrap_or(id));
            !matches!(whole, Op::TypeInt | Op::TypeFloat | Op::TypeBool | Op::TypeVoid)
        };
        let types = globals.instructions().iter().filter(|it| it.op().is_type());
        let wholes: IdSet = types.filter_map(Instruction::result).filter(has_parts).collect();
        let typed = globals
            .instructions()
            .iter()
            .chain(code)
            .filter_map(|it| it.result().zip(it.result_type()));
        let named = globals.instructions().iter().filter(|it| it.is(Op::MemberName));
        let members = named.filter_map(|it| {
            let name: String = it.string_arg(2).0.chars().take(LONGEST_MEMBER).collect();
            let name = format!(".{}", text::printable(&name));
            (name.len() > 1).then(|| ((it.id(0), it.arg(1)), name))
        });
        Self {
            types: typed.filter(|it| wholes.contains(&it.1)).collect(),
            members: members.collect(),
        }
    }

    /// Each token keeps its place and its id.
    pub fn rewrite(&self, globals: &Globals, instruction: &Instruction, plain: &Line) -> Line {
        let members = self.members_of(globals, instruction);
        let first_index = plain.tokens.len().saturating_sub(members.len());
        let mut line = Line::default();
        for (at, token) in plain.tokens.iter().enumerate() {
            let member = at.checked_sub(first_index).and_then(|index| members[index]);
            let constant = if token.kind == TokenKind::Id { token.id } else { None };
            match (member, constant.and_then(|id| constant_text(globals, id))) {
                (Some(name), _) => line.push_token(TokenKind::Enumerant, token.id, &[name]),
                (None, Some(value)) => line.push_token(TokenKind::Number, token.id, &[&value]),
                (None, None) => line.push_token(token.kind, token.id, &[plain.text_of(token)]),
            }
        }
        line
    }

    /// For each of the indices that end an instruction, the name of the part that it picks.
    fn members_of(&self, globals: &Globals, instruction: &Instruction) -> Vec<Option<&str>> {
        let type_of = |argument| self.types.get(&instruction.id(argument)).copied();
        let pointee = || globals.pointee(type_of(0)?);
        let (mut whole, first, are_ids) = match instruction.op() {
            Op::AccessChain | Op::InBoundsAccessChain => (pointee(), 1, true),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => (pointee(), 2, true),
            Op::CompositeExtract => (type_of(0), 1, false),
            Op::CompositeInsert => (type_of(1), 2, false),
            _ => return Vec::new(),
        };
        let name = |&word: &u32| {
            let is_fixed = globals.op_of(Id(word)) == Op::Constant;
            let index = if are_ids {
                if is_fixed { globals.integer_value(Id(word)) } else { None }
            } else {
                Some(word.into())
            };
            let (id, index) = (whole.take()?, index.and_then(|it| u32::try_from(it).ok()));
            let definition = globals.definition(id)?;
            if definition.is(Op::TypeStruct) {
                whole = Some(definition.id(index? as usize));
                return self.members.get(&(id, index?)).map(String::as_str);
            }
            whole = Some(definition.id(0));
            let components = [".x", ".y", ".z", ".w"];
            if definition.is(Op::TypeVector) {
                components.get(index? as usize).copied()
            } else {
                None
            }
        };
        instruction.args_from(first).iter().map(name).collect()
    }
}

/// A specialisation constant has no one value, so it keeps its id.
fn constant_text(globals: &Globals, id: Id) -> Option<String> {
    let constant = globals.definition(id)?;
    if !constant.is(Op::ConstantComposite) || constant.args().len() > MOST_SCALARS {
        return scalar_text(globals, constant);
    }
    let parts = constant.ids().iter().map(|&id| scalar_text(globals, globals.definition(id)?));
    Some(format!("({})", parts.collect::<Option<Vec<_>>>()?.join(", ")))
}

fn scalar_text(globals: &Globals, constant: &Instruction) -> Option<String> {
    match constant.op() {
        Op::ConstantTrue => Some("true".to_owned()),
        Op::ConstantFalse => Some("false".to_owned()),
        Op::Constant => {
            let scalar = globals.definition(constant.result_type()?)?;
            let text = NumberType::of(scalar)?.format(constant.args())?;
            let is_whole = text.bytes().all(|it| it.is_ascii_digit() || it == b'-');
            Some(if scalar.is(Op::TypeFloat) && is_whole { text + ".0" } else { text })
        }
        _ => None,
    }
}
