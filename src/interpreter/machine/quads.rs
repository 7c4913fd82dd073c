//! Derivatives. Each four lanes are a quad, in rows.

use super::warp::{Warp, lanes};
use crate::interpreter::arithmetic::{self, Precision};
use crate::interpreter::program::{Axis, Difference, Op};
use crate::interpreter::value::{Cause, Domain, Reason, Value};

pub fn derivative(
    warp: &mut Warp,
    op: &Op,
    axis: Axis,
    difference: Difference,
    precision: Precision,
) {
    let (along, across) = if axis == Axis::X { (1, 2) } else { (2, 1) };
    for lane in lanes(warp.active) {
        let quad = lane & !3;
        let present = if difference == Difference::Slope { warp.launched } else { warp.active };
        if present >> quad & 15 != 15 {
            let mut undefined = Value::because(0, Reason::DivergentDerivative, op.site);
            // The quad may have been parted only by a branch that could go either way.
            if let Some(doubt) = warp.doubt_among(15 << quad).filter(|doubt| !doubt.is_undefined())
            {
                undefined = doubt;
            }
            warp.set(op.results[0], lane, undefined);
            continue;
        }
        let in_line_of = |lane: usize| {
            let [from, to] = [lane & !along, lane | along].map(|it| warp.get(op.operands[0], it));
            arithmetic::subtract(precision, to, from, op.site)
        };
        let result = match difference {
            Difference::Fine | Difference::Slope => in_line_of(lane),
            Difference::Coarse => in_line_of(quad),
            Difference::Either { is_fine } => {
                let own = if is_fine { lane } else { quad };
                let cause = Cause::new(Reason::Derivative, op.site);
                in_line_of(own).join(
                    &in_line_of(own ^ across),
                    Domain::Float(precision.width),
                    cause,
                )
            }
        };
        let doubt =
            if difference != Difference::Slope { warp.doubt_among(15 << quad) } else { None };
        warp.set(op.results[0], lane, doubt.map_or(result, |doubt| result.depending_on(&doubt)));
    }
}
