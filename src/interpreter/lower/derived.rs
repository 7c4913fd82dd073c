//! The formulas from which the tangent, and the inverse and hyperbolic functions, take their ranges.

use super::Lowering;
use crate::interpreter::arithmetic::{Derived, Elementary, FloatOp, Relation};
use crate::interpreter::program::Register;
use crate::interpreter::value::Reason;

impl Lowering<'_> {
    fn elementary(&mut self, function: Elementary, x: Register) -> Register {
        self.float(FloatOp::Elementary(function), &[x])
    }

    pub(super) fn derived(&mut self, function: Derived, x: Register) -> Register {
        let [half, one] = [0.5, 1.0].map(|it| self.number(it));
        match function {
            Derived::Tan => {
                let [sine, cosine] =
                    [Elementary::Sin, Elementary::Cos].map(|it| self.elementary(it, x));
                self.divide(sine, cosine)
            }
            Derived::Asin | Derived::Acos => {
                let square = self.multiply(x, x);
                let rest = self.subtract(one, square);
                let other = self.root(rest);
                let angle = self.float(
                    FloatOp::Atan2,
                    &if function == Derived::Asin { [x, other] } else { [other, x] },
                );
                let size = self.float(FloatOp::Abs, &[x]);
                let is_within = self.relate(size, Relation::LessOrEqual, one);
                self.require(Reason::OutsideDomain, is_within, angle)
            }
            Derived::Sinh | Derived::Cosh | Derived::Tanh => {
                let negated = self.float(FloatOp::Negate, &[x]);
                let [rising, falling] = [x, negated].map(|it| self.elementary(Elementary::Exp, it));
                let (odd, even) = (self.subtract(rising, falling), self.add(rising, falling));
                match function {
                    Derived::Sinh => self.multiply(odd, half),
                    Derived::Cosh => self.multiply(even, half),
                    _ => self.divide(odd, even),
                }
            }
            Derived::Asinh | Derived::Acosh => {
                let unit = self.number(if function == Derived::Asinh { 1.0 } else { -1.0 });
                let square = self.multiply_add(x, x, unit);
                let root = self.root(square);
                let sum = self.add(x, root);
                let result = self.elementary(Elementary::Log, sum);
                if function == Derived::Asinh {
                    // Cancellation can take the sum to zero, which is no fault of the shader's.
                    let zero = self.number(0.0);
                    let is_positive = self.relate(zero, Relation::Less, sum);
                    return self.require(Reason::UnboundedError, is_positive, result);
                }
                let is_within = self.relate(one, Relation::LessOrEqual, x);
                self.require(Reason::OutsideDomain, is_within, result)
            }
            Derived::Atanh => {
                let (above, below) = (self.add(one, x), self.subtract(one, x));
                let ratio = self.divide(above, below);
                let logarithm = self.elementary(Elementary::Log, ratio);
                let (result, size) =
                    (self.multiply(logarithm, half), self.float(FloatOp::Abs, &[x]));
                let is_within = self.relate(size, Relation::Less, one);
                self.require(Reason::OutsideDomain, is_within, result)
            }
        }
    }
}
