//! One element of `OpCooperativeMatrixMulAddKHR`: a row of A times a column of B, plus one of C.

use crate::interpreter::arithmetic::{Operation, Precision, add, multiply};
use crate::interpreter::value::{Domain, Reason, Site, Value, encode, mask, sign_extend};

/// The type of a matrix's integers.
#[derive(Clone, Copy, Debug)]
pub struct Integers {
    pub width: u8,
    pub signed: bool,
}

impl Integers {
    fn number(self, value: &Value) -> i128 {
        if self.signed { sign_extend(value.bits, self.width).into() } else { value.bits.into() }
    }

    fn range(self) -> std::ops::RangeInclusive<i128> {
        let least = if self.signed { -(1 << (self.width - 1)) } else { 0 };
        least..=least + i128::from(mask(self.width))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum MatrixProduct {
    Floats {
        /// Of A, B and C.
        widths: [u8; 3],
        result: Precision,
        /// The precision of A and B, if it is lower and a device may multiply them in it.
        factors: Option<Precision>,
    },
    Integers {
        /// Of A, B and C.
        operands: [Integers; 3],
        result: Integers,
        saturates: bool,
    },
}

impl MatrixProduct {
    /// `a` has its rows of `depth` elements one after another, and so have `b`, `c` and the result.
    pub fn evaluate(self, [a, b, c]: [&[Value]; 3], depth: usize, site: Site) -> Vec<Value> {
        match self {
            Self::Floats { widths, result, factors } => {
                let converted = |matrix: &[Value], from: u8, to: Precision| {
                    Vec::from_iter(matrix.iter().map(|value| convert(value, from, to, site)))
                };
                let c = converted(c, widths[2], result);
                let one = Value::exact(encode(result.width, 1.0));
                let wide = [converted(a, widths[0], result), converted(b, widths[1], result)];
                let mut sums = each_element([&wide[0], &wide[1]], depth, |position, terms| {
                    terms.push([c[position], one]);
                    sum(result, terms, site)
                });
                // Vulkan leaves the internal precision to the device. None is taken to be below
                // that of the factors, or to lose bits of C that the result can hold.
                if let Some(narrow) = factors {
                    let [a, b] = [converted(a, widths[0], narrow), converted(b, widths[1], narrow)];
                    sums = each_element([&a, &b], depth, |position, terms| {
                        let products =
                            convert(&sum(narrow, terms, site), narrow.width, result, site);
                        let other = add(result, &products, &c[position], site);
                        either(sums[position], other, result.width)
                    });
                }
                sums
            }
            Self::Integers { operands, result, saturates } => {
                each_element([a, b], depth, |position, terms| {
                    let own = integer_sum(operands, result, saturates, terms, &c[position], site);
                    own.depending_on(terms.iter().flatten().fold(&c[position], Value::vaguest))
                })
            }
        }
    }
}

fn sum(precision: Precision, terms: &[[Value; 2]], site: Site) -> Value {
    let products = terms.iter().map(|[a, b]| multiply(precision, a, b, site));
    products.reduce(|a, b| add(precision, &a, &b, site)).unwrap_or(Value::ZERO)
}

/// Calls `element` with each position in the result, and the pairs of factors for it.
fn each_element(
    [a, b]: [&[Value]; 2],
    depth: usize,
    mut element: impl FnMut(usize, &mut Vec<[Value; 2]>) -> Value,
) -> Vec<Value> {
    let columns = b.len() / depth;
    let mut terms = Vec::with_capacity(depth + 1);
    let mut results = Vec::new();
    for row in a.chunks(depth) {
        for column in 0..columns {
            let factors = row.iter().zip(b[column..].iter().step_by(columns));
            terms.clear();
            terms.extend(factors.map(|(&left, &right)| [left, right]));
            results.push(element(results.len(), &mut terms));
        }
    }
    results
}

fn convert(value: &Value, from: u8, to: Precision, site: Site) -> Value {
    if from == to.width {
        return *value;
    }
    Operation::FloatToFloat { from, to }.evaluate([value; 3], site)
}

/// Keeps the bits of `own`, and allows `other` too.
fn either(own: Value, other: Value, width: u8) -> Value {
    if own.is_surely(&other) {
        return own;
    }
    own.join(&other, Domain::Float(width), other.vaguest(&own).cause())
}

fn integer_sum(
    [a, b, c]: [Integers; 3],
    result: Integers,
    saturates: bool,
    terms: &[[Value; 2]],
    addend: &Value,
    site: Site,
) -> Value {
    let factors = terms.iter().map(|[left, right]| (a.number(left), b.number(right)));
    if !saturates {
        let products = factors.map(|(left, right)| left.wrapping_mul(right));
        let sum = products.fold(c.number(addend), i128::wrapping_add);
        return Value::exact(sum as u64 & mask(result.width));
    }
    // Whatever the order, each partial sum lies between these two.
    let (mut lowest, mut highest) = (0i128, 0i128);
    for product in factors.map(|(left, right)| left.saturating_mul(right)) {
        lowest = lowest.saturating_add(product.min(0));
        highest = highest.saturating_add(product.max(0));
    }
    let range = result.range();
    let sum = (lowest + highest).saturating_add(c.number(addend));
    let bits = sum.clamp(*range.start(), *range.end()) as u64 & mask(result.width);
    let is_exact = terms.iter().flatten().all(Value::is_exact);
    // Only the addition of C saturates. An overflow before it is undefined.
    if range.contains(&lowest) && range.contains(&highest) || !is_exact {
        Value::exact(bits)
    } else if range.contains(&(lowest + highest)) {
        Value::because(bits, Reason::DeviceChoice, site)
    } else {
        Value::because(bits, Reason::SignedOverflow, site)
    }
}
