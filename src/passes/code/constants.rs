//! Numbers as a step states them, and the constants that they make.

use std::fmt;
use std::str::FromStr;

use super::rewriter::{Result, refuse};
use crate::host::wording::counted;
use crate::ir::spirv::Op;
use crate::ir::{Editor, Globals, Id, Instruction, ScalarKind};

/// A larger value is not worth spelling out.
const MOST_SCALARS: usize = 4096;
const NO_CONSTANT: &str = "its type can have no constant made of numbers";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
        let float = |value: f64| Self::Float(value.to_bits());
        let kind = ScalarKind::of(scalar);
        match kind {
            ScalarKind::Bool => Self::Bool(bits != 0),
            ScalarKind::Float { width: 16 } => float(half::f16::from_bits(bits as u16).into()),
            // The shortest decimal that reads back as the same float.
            ScalarKind::Float { width: 32 } => {
                let exact = f32::from_bits(bits as u32);
                let short = exact.to_string().parse::<f64>().ok().filter(|it| *it as f32 == exact);
                float(short.unwrap_or(exact.into()))
            }
            ScalarKind::Float { .. } => Self::Float(bits),
            ScalarKind::Integer { is_signed: true, .. } => {
                Self::Integer((kind.extend(bits) as i64).into())
            }
            _ => Self::Integer(kind.extend(bits).into()),
        }
    }

    fn float(self) -> f64 {
        match self {
            Self::Bool(value) => u8::from(value).into(),
            Self::Integer(value) => value as f64,
            Self::Float(bits) => f64::from_bits(bits),
        }
    }

    /// An integer of either signedness is taken, since SPIR-V's is only a hint.
    pub fn to_bits(self, scalar: &Instruction) -> Option<u64> {
        let whole = match self {
            Self::Integer(value) => Some(value),
            _ => Some(self.float()).filter(|it| it.fract() == 0.0).map(|it| it as i128),
        };
        let kind = ScalarKind::of(scalar);
        let range = match kind {
            ScalarKind::Bool => 0..2,
            ScalarKind::Integer { width, .. } => -(1 << (width - 1))..1 << width,
            _ => return kind.nearest_float(self.float()),
        };
        whole.filter(|whole| range.contains(whole)).map(|whole| kind.extend(whole as u64))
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

/// The type of each scalar, in declaration order; `None` if the type can have no constant.
pub fn scalar_types(globals: &Globals, type_id: Id) -> Option<Vec<&Instruction>> {
    // A constant would no longer fit such an array once the module is specialised.
    let has_open_length = |part: Id| {
        globals.definition(part).is_some_and(|declaration| {
            declaration.is(Op::TypeArray) && globals.op_of(declaration.id(1)) != Op::Constant
        })
    };
    if globals.scalar_count(type_id) > MOST_SCALARS
        || !globals.can_have_constant(type_id)
        || globals.type_contains(type_id, false, has_open_length)
    {
        return None;
    }
    globals.scalars(type_id).iter().map(|scalar| globals.definition(scalar.id)).collect()
}

/// One number fills every scalar.
pub fn constant(editor: &mut Editor, type_id: Id, value: &[Literal]) -> Result<Id> {
    let Some(scalars) = scalar_types(editor.globals, type_id) else {
        return refuse(NO_CONSTANT);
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
        parts.push(bits);
    }
    editor.constant(type_id, &parts).map_or_else(|| refuse(NO_CONSTANT), Ok)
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
        Op::TypeVector => (globals.definition(definition.id(0))?, definition.arg(1)),
        _ => (definition, 1),
    };
    let is_plain = matches!(scalar.op(), Op::TypeBool | Op::TypeInt | Op::TypeFloat);
    (is_plain && (1..=16).contains(&count)).then_some((scalar, count))
}

/// The type of a composite's part.
pub fn part_type(globals: &Globals, composite: Id, index: Option<u64>) -> Option<Id> {
    let definition = globals.definition(composite)?;
    match definition.op() {
        Op::TypeStruct => definition.ids().get(usize::try_from(index?).ok()?).copied(),
        _ => Some(definition.id(0)),
    }
}
