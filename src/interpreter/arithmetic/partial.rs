//! Integer operations that keep some bits of an undefined operand defined.

use super::IntegerOp;
use crate::interpreter::value::{BitKnowledge, Site, Value, mask, sign_extend};

/// At least one operand is undefined. `bits` is the result of the operands' own bits.
pub fn evaluate(op: IntegerOp, width: u8, bits: u64, [a, b]: [&Value; 2], site: Site) -> Value {
    let undefined = a.vaguest(b);
    match knowledge(op, width, a, b) {
        Some(known) => undefined.in_part(bits, known, width, site),
        None => undefined.spread(bits),
    }
}

fn knowledge(op: IntegerOp, width: u8, a: &Value, b: &Value) -> Option<BitKnowledge> {
    use IntegerOp::*;
    let (x, y) = (a.bit_knowledge(width), b.bit_knowledge(width));
    let both = BitKnowledge { defined: x.defined & y.defined, exact: x.exact & y.exact };
    let zeros = x.exact & !a.bits | y.exact & !b.bits;
    let ones = x.exact & a.bits | y.exact & b.bits;
    let shift = || (b.is_exact() && b.bits < width.into()).then_some(b.bits as u32);
    let power = |value: &Value| {
        if value.is_exact() && value.bits.is_power_of_two() {
            value.bits.checked_ilog2()
        } else {
            None
        }
    };
    let left = |known: BitKnowledge, by: u32| known.map(|bits| !(!bits << by));
    let right = |known: BitKnowledge, by: u32| known.map(|bits| !(!bits >> by));
    Some(match op {
        And => both.map(|bits| bits | zeros),
        Or => both.map(|bits| bits | ones),
        Xor => both,
        // Where one of the two always has a zero, nothing is carried.
        Add if zeros == u64::MAX => both,
        Multiply if power(b).is_some() => left(x, power(b)?),
        Multiply if power(a).is_some() => left(y, power(a)?),
        // A carry goes only upwards.
        Add | Subtract | Multiply => both.map(|bits| bits & !bits.wrapping_add(1)),
        ShiftLeft => left(x, shift()?),
        ShiftRight => right(x, shift()?),
        ShiftRightArithmetic => {
            let by = shift()?;
            x.map(|bits| (sign_extend(bits, width) >> by) as u64)
        }
        UDivide => right(x, power(b)?),
        URemainder => {
            let cleared = u64::MAX << power(b)?;
            x.map(|bits| bits | cleared)
        }
        Reverse => x.map(|bits| bits.reverse_bits() >> (64 - width)),
        _ => return None,
    })
}

pub fn resize(a: &Value, bits: u64, [from, to]: [u8; 2], signed: bool, site: Site) -> Value {
    let mut known = a.bit_knowledge(from);
    if signed {
        known = known.map(|bits| sign_extend(bits & mask(from), from) as u64);
    }
    a.in_part(bits, known, to, site)
}
