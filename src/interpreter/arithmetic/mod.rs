//! What each operation on scalars gives, with all else that Vulkan lets it give.
//!
//! The bounds are those of "Precision and Operation of SPIR-V Instructions" in the Vulkan
//! specification. An instruction whose precision is inherited from a formula is lowered to that
//! formula, and so has no operation here.
//!
//! Each operation takes the ranges of its operands, and gives a range that holds every allowed
//! result. It assumes that the device keeps to those bounds, and knows no particular device.

mod convert;
mod elementary;
mod fields;
mod float;
mod integer;
mod integer_ranges;
mod partial;
mod precise;
mod precision;
mod reordering;
mod steps;

pub use elementary::{Derived, Elementary};
pub use float::{add, multiply, subtract};
pub use integer::IntegerOp;
pub use precision::{Precision, Rounding, greatest, least};
pub use steps::{Relation, Whole};

use super::value::{Cause, Domain, Reason, Site, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// The product of the first two operands plus the third, rounded once.
    Fused,
    Negate,
    Abs,
    Min,
    Max,
    Whole(Whole),
    Fract,
    /// The relation, and what a NaN gives.
    Compare(Relation, bool),
    IsNan,
    IsInf,
    Elementary(Elementary),
    /// Takes an operand and the formula's result for it, and gives the latter accurate bits.
    Derived(Derived),
    Pow,
    Atan2,
    /// The exponent is a 32-bit integer, here and for `Exponent`.
    Ldexp,
    Significand,
    Exponent,
    /// Allows what a half would hold in its place.
    Relax,
    /// Allows an error as large as the second operand.
    Widen(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Integer(IntegerOp, u8),
    /// Whether the result is what unlimited integers would give.
    Fits {
        op: IntegerOp,
        width: u8,
        signed: bool,
    },
    Float(FloatOp, Precision),
    Resize {
        from: u8,
        to: u8,
        signed: bool,
    },
    FloatToInteger {
        from: Precision,
        to: u8,
        signed: bool,
    },
    IntegerToFloat {
        from: u8,
        to: Precision,
        signed: bool,
    },
    FloatToFloat {
        from: u8,
        to: Precision,
    },
    Select(Domain),
    /// The second operand if the first is true, and else anything, for this reason.
    Require(Reason),
    /// A float that is cast to an integer of its width.
    FromFloat,
    /// An integer that is used as a pointer.
    ToPointer,
    /// A pointer that is used as an integer.
    FromPointer,
}

impl Operation {
    /// Operands that it does not take are ignored.
    pub fn evaluate(self, [a, b, c]: [&Value; 3], site: Site) -> Value {
        match self {
            Self::Integer(op, width) => op.evaluate(width, a, b, site),
            Self::Fits { op, width, signed } => integer_ranges::fits(op, width, signed, a, b),
            Self::Float(op, precision) => op.evaluate(precision, [a, b, c], site),
            Self::Resize { from, to, signed } => convert::resize(a, from, to, signed, site),
            Self::FloatToInteger { from, to, signed } => {
                convert::to_integer(a, from, to, signed, site)
            }
            Self::IntegerToFloat { from, to, signed } => {
                convert::from_integer(a, from, to, signed, site)
            }
            Self::FloatToFloat { from, to } => convert::between_floats(a, from, to, site),
            Self::Select(domain) => select(domain, a, b, c),
            Self::Require(reason) => require(reason, a, b, site),
            Self::FromFloat => a.cast_from_float(),
            Self::ToPointer if integer_ranges::is_address(a) => Value::exact(a.bits),
            Self::ToPointer => Value::exact(a.bits).depending_on(a),
            Self::FromPointer if a.is_exact() && a.bits != 0 => {
                Value::because(a.bits, Reason::DeviceAddress, site)
            }
            Self::FromPointer => Value::exact(a.bits).depending_on(a),
        }
    }
}

impl FloatOp {
    fn evaluate(self, precision: Precision, [a, b, c]: [&Value; 3], site: Site) -> Value {
        match self {
            Self::Add => add(precision, a, b, site),
            Self::Subtract => subtract(precision, a, b, site),
            Self::Multiply => multiply(precision, a, b, site),
            Self::Divide => float::divide(precision, a, b, site),
            Self::Fused => float::fused(precision, [a, b, c], site),
            Self::Negate => float::negate(precision, a, site),
            Self::Abs => steps::abs(precision, a, site),
            Self::Min => steps::extreme(precision, false, a, b, site),
            Self::Max => steps::extreme(precision, true, a, b, site),
            Self::Whole(whole) => whole.evaluate(precision, a, site),
            Self::Fract => steps::fract(precision, a, site),
            Self::Compare(relation, unordered) => {
                relation.evaluate(precision, unordered, a, b, site)
            }
            Self::IsNan => steps::classify(precision, f64::is_nan, a, site),
            Self::IsInf => steps::classify(precision, f64::is_infinite, a, site),
            Self::Elementary(function) => function.evaluate(precision, a, site),
            Self::Derived(function) => function.refine(precision, a, b),
            Self::Pow => elementary::pow(precision, a, b, site),
            Self::Atan2 => elementary::atan2(precision, a, b, site),
            Self::Ldexp => convert::ldexp(precision, a, b, site),
            Self::Significand => convert::frexp(precision, a, site)[0],
            Self::Exponent => convert::frexp(precision, a, site)[1],
            Self::Relax => convert::relax(a, site),
            Self::Widen(reason) => float::widen(precision, a, b, Cause::new(reason, site)),
        }
    }
}

fn select(domain: Domain, condition: &Value, yes: &Value, no: &Value) -> Value {
    let (chosen, other) = if condition.bits != 0 { (yes, no) } else { (no, yes) };
    if condition.is_exact() {
        *chosen
    } else if condition.is_undefined() && !yes.is_surely(no) {
        condition.spread(chosen.bits)
    } else {
        chosen.join(other, domain, condition.cause())
    }
}

fn require(reason: Reason, condition: &Value, value: &Value, site: Site) -> Value {
    match (condition.is_exact(), condition.bits != 0) {
        (true, true) => *value,
        _ if condition.is_unbounded() => value.depending_on(condition),
        (false, true) if reason.is_undefined() => {
            value.depending_on(&Value::because(0, Reason::DomainEdge, site))
        }
        // A formula's own steps fail in their own ways, which say less than this.
        _ if value.is_undefined() && value.cause().site() != site => value.spread(value.bits),
        _ => Value::because(value.bits, reason, site),
    }
}
