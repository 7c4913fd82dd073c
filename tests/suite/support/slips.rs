//! Plants one of seven kinds of slip in a module, and says which instruction has it.

use std::collections::HashMap;

use fastrand::Rng;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{GlslStd450Op, Op};

use super::planting::{FUNCTIONS, OPERATIONS, instructions, others, words_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slip {
    Operation,
    Comparison,
    Constant,
    Operand,
    Swap,
    Component,
    Store,
}

impl Slip {
    pub const ALL: [Self; 7] = {
        use Slip::*;
        [Operation, Comparison, Constant, Operand, Swap, Component, Store]
    };
}

#[derive(Clone, PartialEq, Debug)]
struct Instruction {
    op: Op,
    /// The words after the opcode.
    words: Vec<u32>,
}

impl Instruction {
    /// The type and the id of its result, if it has both.
    fn value(&self) -> Option<(u32, u32)> {
        let first = INSTRUCTION_TABLE.lookup_opcode(self.op as u32)?.operands.first()?;
        if first.kind == OperandKind::IdResultType {
            Some((self.words[0], self.words[1]))
        } else {
            None
        }
    }

    fn with(&self, changes: &[(usize, u32)]) -> Self {
        let mut changed = self.clone();
        for &(position, word) in changes {
            changed.words[position] = word;
        }
        changed
    }
}

/// A module in which each statement has a line of its own, as a compiler would give it.
pub struct Numbered {
    header: Vec<u32>,
    code: Vec<Instruction>,
}

pub struct Planted {
    pub bytes: Vec<u8>,
    /// A store has no id, but is the only store on its line.
    pub id: Option<u32>,
    pub line: u32,
    pub description: String,
}

impl Numbered {
    /// A statement ends with a store, a call or a branch. `None` if an opcode is unknown.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let words = words_of(bytes);
        let mut header = words[..5].to_vec();
        let file = header[3];
        header[3] += 1;
        let mut code: Vec<Instruction> = Vec::new();
        let (mut has_file, mut is_in_block, mut needs_line, mut line) = (false, false, true, 0);
        for (_, op, words) in instructions(&words) {
            let op = op?;
            if matches!(op, Op::Line | Op::NoLine) {
                continue;
            }
            if !has_file && (op.is_debug() || op.is_annotation() || op.is_type()) {
                has_file = true;
                let name = u32::from_le_bytes(*b"a.c\0");
                code.push(Instruction { op: Op::String, words: vec![file, name] });
            }
            is_in_block &= !matches!(op, Op::Label | Op::FunctionEnd);
            if is_in_block && needs_line {
                line += 1;
                code.push(Instruction { op: Op::Line, words: vec![file, line, 0] });
            }
            is_in_block |= op == Op::Label;
            needs_line = matches!(op, Op::Label | Op::Store | Op::ImageWrite | Op::FunctionCall);
            code.push(Instruction { op, words: words[1..].to_vec() });
        }
        Some(Self { header, code })
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut words = self.header.clone();
        for Instruction { op, words: own } in &self.code {
            words.push((own.len() as u32 + 1) << 16 | *op as u32);
            words.extend(own);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// `None` if the module has no place for such a slip.
    pub fn plant(&self, slip: Slip, rng: &mut Rng) -> Option<Planted> {
        let mut planter = Planter::new(&self.code);
        let mut options = Vec::new();
        let mut line = None;
        for (position, own) in self.code.iter().enumerate() {
            match own.op {
                Op::Line => line = Some(own.words[1]),
                Op::Label => planter.earlier.clear(),
                _ => {}
            }
            let Some(line) = line else { continue };
            if slip == Slip::Store && own.op == Op::Store {
                options.push((position, line, None));
            }
            let mut changes = planter.changes(slip, own).unwrap_or_default();
            changes.retain(|changed| changed != own);
            options.extend(rng.choice(changes).map(|changed| (position, line, Some(changed))));
            if !matches!(own.op, Op::Variable | Op::AccessChain) {
                planter.earlier.extend(own.value());
            }
        }
        let (position, line, changed) = rng.choice(options)?;
        let own = &self.code[position];
        let description = format!("{own:?} to {changed:?}");
        let mut code = self.code.clone();
        code.splice(position..=position, changed);
        let bytes = Self { header: self.header.clone(), code }.bytes();
        Some(Planted { bytes, id: own.value().map(|(_, id)| id), line, description })
    }
}

struct Planter<'a> {
    definitions: HashMap<u32, &'a Instruction>,
    constants: Vec<&'a Instruction>,
    glsl: Option<u32>,
    /// The types and ids of the values so far in this block.
    earlier: Vec<(u32, u32)>,
}

impl<'a> Planter<'a> {
    fn new(code: &'a [Instruction]) -> Self {
        let id_of = |own: &Instruction| {
            if own.op.is_type() { Some(own.words[0]) } else { own.value().map(|(_, id)| id) }
        };
        let is_glsl = |own: &&Instruction| {
            own.op == Op::ExtInstImport && own.words[1].to_le_bytes() == *b"GLSL"
        };
        let is_constant =
            |own: &&Instruction| matches!(own.op, Op::Constant | Op::ConstantComposite);
        Self {
            definitions: code.iter().filter_map(|own| Some((id_of(own)?, own))).collect(),
            constants: code.iter().filter(is_constant).collect(),
            glsl: code.iter().find(is_glsl).map(|own| own.words[0]),
            earlier: Vec::new(),
        }
    }

    fn type_of(&self, id: u32) -> Option<u32> {
        Some(self.definitions.get(&id)?.value()?.0)
    }

    /// The positions of the operands of an instruction that computes something.
    fn operands(&self, own: &Instruction) -> Option<std::ops::Range<usize>> {
        if own.op == Op::ExtInst && Some(own.words[2]) == self.glsl {
            return Some(4..own.words.len());
        }
        let computes = (Op::SNegate as u32..=Op::Dot as u32).contains(&(own.op as u32))
            || (Op::LogicalEqual as u32..=Op::Not as u32).contains(&(own.op as u32));
        if computes { Some(2..own.words.len()) } else { None }
    }

    fn changes(&self, slip: Slip, own: &Instruction) -> Option<Vec<Instruction>> {
        let mut changes = Vec::new();
        let compares =
            (Op::IEqual as u32..=Op::FUnordGreaterThanEqual as u32).contains(&(own.op as u32));
        match slip {
            Slip::Operation if own.op == Op::ExtInst => {
                self.operands(own)?;
                let functions = others(&FUNCTIONS, GlslStd450Op::from_u32(own.words[3])?);
                changes.extend(functions.map(|other| own.with(&[(3, other as u32)])));
            }
            Slip::Operation | Slip::Comparison if compares == (slip == Slip::Comparison) => {
                changes.extend(
                    others(&OPERATIONS, own.op).map(|op| Instruction { op, ..own.clone() }),
                );
            }
            Slip::Constant => {
                for position in self.operands(own)? {
                    let constant =
                        self.constants.iter().find(|it| it.words[1] == own.words[position]);
                    let Some(constant) = constant else { continue };
                    let alike =
                        self.constants.iter().filter(|other| other.words[0] == constant.words[0]);
                    changes.extend(alike.map(|other| own.with(&[(position, other.words[1])])));
                }
            }
            Slip::Operand => {
                for position in self.operands(own)? {
                    let type_id = self.type_of(own.words[position])?;
                    let alike = self.earlier.iter().filter(|(other, _)| *other == type_id);
                    changes.extend(alike.map(|&(_, id)| own.with(&[(position, id)])));
                }
            }
            Slip::Swap => {
                for first in self.operands(own)? {
                    for second in first + 1..own.words.len() {
                        let (one, other) = (own.words[first], own.words[second]);
                        if self.type_of(one) == self.type_of(other) {
                            changes.push(own.with(&[(first, other), (second, one)]));
                        }
                    }
                }
            }
            Slip::Component => return self.other_components(own),
            _ => {}
        }
        Some(changes)
    }

    fn vector_size(&self, type_id: u32) -> Option<u32> {
        let vector = self.definitions.get(&type_id).filter(|own| own.op == Op::TypeVector)?;
        Some(vector.words[2])
    }

    fn other_components(&self, own: &Instruction) -> Option<Vec<Instruction>> {
        let positions = match own.op {
            Op::CompositeExtract if own.words.len() == 4 => 3..4,
            Op::VectorShuffle => 4..own.words.len(),
            Op::AccessChain => return self.other_elements(own),
            _ => return None,
        };
        let size = self.vector_size(self.type_of(own.words[2])?)?;
        let all = positions.flat_map(|position| (0..size).map(move |index| (position, index)));
        Some(all.map(|change| own.with(&[change])).collect())
    }

    /// For an access chain that ends in a constant component of a vector.
    fn other_elements(&self, chain: &Instruction) -> Option<Vec<Instruction>> {
        let (last, outer) = chain.words[3..].split_last()?;
        let mut type_id = self.definitions[&self.type_of(chain.words[2])?].words[2];
        for index in outer {
            let composite = self.definitions[&type_id];
            let is_struct = composite.op == Op::TypeStruct;
            let member = if is_struct { self.definitions[index].words[2] as usize } else { 0 };
            type_id = composite.words[1 + member];
        }
        let size = self.vector_size(type_id)?;
        let index = self.definitions.get(last).filter(|index| index.op == Op::Constant)?;
        let alike = self
            .constants
            .iter()
            .filter(|other| other.words[0] == index.words[0] && other.words[2] < size);
        Some(alike.map(|other| chain.with(&[(chain.words.len() - 1, other.words[1])])).collect())
    }
}
