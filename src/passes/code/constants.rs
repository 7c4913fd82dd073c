//! Numbers as a step states them, and the constants that they make.

use std::fmt;
use std::str::FromStr;

use super::rewriter::{Result, refuse};
use crate::host::wording::counted;
use crate::ir::spirv::Op;
use crate::ir::{Editor, Globals, Id, Instruction};

/// A larger value is not worth spelling out.
const MOST_SCALARS: usize = 4096;
const DEEPEST_TYPE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Bool(bool),
    Integer(i128),
    /// The bits of a double, so that steps can be compared and hashed.
    Float(u64),
}

impl Literal {
    pub const ZERO: Self = Self::Integer(0);
    pub const ONE: Self = Self::Integer(1);

    /// What some bits mean as a Boolean, integer or float type.
    pub fn from_bits(scalar: &Instruction, bits: u64) -> Self {
        let unused = 64 - scalar.arg(0).clamp(1, 64);
        let float = |value: f64| Self::Float(value.to_bits());
        match (scalar.op(), scalar.args()) {
            (Op::TypeBool, _) => Self::Bool(bits != 0),
            (Op::TypeFloat, [16]) => float(half::f16::from_bits(bits as u16).into()),
            // The shortest decimal that reads back as the same float.
            (Op::TypeFloat, [32]) => {
                let exact = f32::from_bits(bits as u32);
                let short = exact.to_string().parse::<f64>().ok().filter(|it| *it as f32 == exact);
                float(short.unwrap_or(exact.into()))
            }
            (Op::TypeFloat, _) => Self::Float(bits),
            (_, [_, 1]) => Self::Integer(((bits << unused) as i64 >> unused).into()),
            _ => Self::Integer((bits << unused >> unused).into()),
        }
    }

    fn float(self) -> f64 {
        match self {
            Self::Bool(value) => u8::from(value).into(),
            Self::Integer(value) => value as f64,
            Self::Float(bits) => f64::from_bits(bits),
        }
    }

    /// Signedness is not held against an integer, since SPIR-V's is only a hint.
    pub fn to_bits(self, scalar: &Instruction) -> Option<u64> {
        let whole = match self {
            Self::Integer(value) => Some(value),
            _ => Some(self.float()).filter(|it| it.fract() == 0.0).map(|it| it as i128),
        };
        Some(match (scalar.op(), scalar.args()) {
            (Op::TypeBool, _) => whole.filter(|it| (0..=1).contains(it))? as u64,
            (Op::TypeInt, &[width @ 1..=64, signed]) => {
                let whole = whole.filter(|it| (-(1 << (width - 1))..1 << width).contains(it))?;
                let high = (whole as u64) << (64 - width);
                if signed == 0 {
                    high >> (64 - width)
                } else {
                    (high as i64 >> (64 - width)) as u64
                }
            }
            (Op::TypeFloat, [16]) => half::f16::from_f64(self.float()).to_bits().into(),
            (Op::TypeFloat, [32]) => (self.float() as f32).to_bits().into(),
            (Op::TypeFloat, [64]) => self.float().to_bits(),
            _ => return None,
        })
    }
}

impl FromStr for Literal {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        let text = text.to_ascii_lowercase();
        // YAML spells these with a dot.
        let float = || text.replace(".inf", "inf").replace(".nan", "nan").parse::<f64>().ok();
        let whole = match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => text.parse(),
        };
        (text.parse().ok().map(Self::Bool))
            .or(whole.ok().map(Self::Integer))
            .or_else(|| Some(Self::Float(float()?.to_bits())))
            .ok_or(())
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(out, "{value}"),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Float(_) => write!(out, "{:?}", self.float()),
        }
    }
}

/// The type of each part of a composite whose size is fixed and small.
pub fn part_types(globals: &Globals, composite: &Instruction) -> Option<Vec<Id>> {
    globals.part_types(composite, MOST_SCALARS as u64)
}

/// The type of each scalar, in declaration order; `None` if the type can have no constant.
pub fn scalar_types(globals: &Globals, type_id: Id) -> Option<Vec<&Instruction>> {
    let (mut scalars, mut pending) = (Vec::new(), vec![(type_id, 0)]);
    while let Some((id, depth)) = pending.pop() {
        let definition = globals.definition(id)?;
        if matches!(definition.op(), Op::TypeBool | Op::TypeInt | Op::TypeFloat) {
            scalars.push(definition);
        } else {
            let parts = part_types(globals, definition).filter(|it| !it.is_empty())?;
            pending.extend(parts.into_iter().rev().map(|part| (part, depth + 1)));
        }
        if depth > DEEPEST_TYPE || scalars.len() + pending.len() > MOST_SCALARS {
            return None;
        }
    }
    (!globals.is_storage_only(type_id)).then_some(scalars)
}

/// One number fills every scalar.
pub fn constant(editor: &mut Editor, type_id: Id, value: &[Literal]) -> Result<Id> {
    let Some(scalars) = scalar_types(editor.globals, type_id) else {
        return refuse("its type can have no constant made of numbers");
    };
    if value.len() != 1 && value.len() != scalars.len() {
        let (has, given) = (counted(scalars.len(), "scalar"), value.len());
        return refuse(format!("it has {has}, but {given} are given"));
    }
    let mut parts = Vec::new();
    for (scalar, literal) in scalars.into_iter().zip(value.iter().cycle()) {
        let Some(bits) = literal.to_bits(scalar) else {
            return refuse(format!("{literal} is not a value of its type"));
        };
        let words = [bits as u32, (bits >> 32) as u32];
        let (op, words) = match scalar.op() {
            Op::TypeBool if bits == 0 => (Op::ConstantFalse, &words[..0]),
            Op::TypeBool => (Op::ConstantTrue, &words[..0]),
            _ => (Op::Constant, &words[..scalar.arg(0).div_ceil(32) as usize]),
        };
        parts.push(editor.intern(op, scalar.result(), words));
    }
    Ok(assemble(editor, type_id, &mut parts.into_iter()))
}

fn assemble(editor: &mut Editor, type_id: Id, scalars: &mut impl Iterator<Item = Id>) -> Id {
    let globals = editor.globals;
    match globals.definition(type_id).and_then(|it| part_types(globals, it)) {
        None => scalars.next().unwrap_or(0),
        Some(types) => {
            let parts: Vec<Id> =
                types.into_iter().map(|it| assemble(editor, it, scalars)).collect();
            editor.intern(Op::ConstantComposite, Some(type_id), &parts)
        }
    }
}

/// A scalar gets an ordinary constant, which the module is likelier to have than a null.
pub fn zero(editor: &mut Editor, type_id: Id) -> Result<Id> {
    match scalar_types(editor.globals, type_id) {
        Some(scalars) if scalars.len() > 1 => Ok(editor.null(type_id)),
        _ => constant(editor, type_id, &[Literal::ZERO]),
    }
}

pub fn boolean(editor: &mut Editor, value: bool) -> Id {
    let type_id = editor.intern(Op::TypeBool, None, &[]);
    editor.intern(if value { Op::ConstantTrue } else { Op::ConstantFalse }, Some(type_id), &[])
}

/// A scalar or vector type's scalar type, and how many of that it has.
pub fn components(globals: &Globals, type_id: Id) -> Option<(&Instruction, u32)> {
    let definition = globals.definition(type_id)?;
    let (scalar, count) = match definition.op() {
        Op::TypeVector => (globals.definition(definition.arg(0))?, definition.arg(1)),
        _ => (definition, 1),
    };
    let is_plain = matches!(scalar.op(), Op::TypeBool | Op::TypeInt | Op::TypeFloat);
    (is_plain && (1..=16).contains(&count)).then_some((scalar, count))
}

/// The type of a composite's part.
pub fn part_type(globals: &Globals, composite: Id, index: Option<u64>) -> Option<Id> {
    let definition = globals.definition(composite)?;
    match definition.op() {
        Op::TypeStruct => definition.args().get(usize::try_from(index?).ok()?).copied(),
        _ => Some(definition.arg(0)),
    }
}
