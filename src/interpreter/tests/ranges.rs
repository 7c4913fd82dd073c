//! The arithmetic by itself: each range holds what a device may compute, and little else.

use fastrand::Rng;

use super::support::{TestRun, compute};
use crate::interpreter::allowed::{Allowed, Determinacy};
use crate::interpreter::arithmetic::{
    Elementary, FloatOp, IntegerOp, Operation, Precision, Relation, Rounding, Whole,
};
use crate::interpreter::value::{Cause, Reason, Value, mask};
use crate::workload::{Kind, Scalar};

const SINGLE: Precision = Precision::of(32);

fn number(number: f32) -> Value {
    Value::exact(number.to_bits().into())
}

fn apply(operation: Operation, a: Value, b: Value) -> Value {
    operation.evaluate([&a, &b, &b], 1)
}

fn float(op: FloatOp, a: Value, b: Value) -> Value {
    apply(Operation::Float(op, SINGLE), a, b)
}

fn unary(op: FloatOp, a: Value) -> Value {
    float(op, a, a)
}

fn allowed(value: Value, kind: Kind, bits: u8) -> Allowed {
    Allowed { value, scalar: Scalar { kind, bits }, keeps_sign: false }
}

fn permits(value: Value, number: f32) -> bool {
    allowed(value, Kind::Float, 32).permits(number.to_bits().into())
}

fn ulps(number: f32, count: i32) -> f32 {
    f32::from_bits(number.to_bits().wrapping_add_signed(count))
}

/// Of any sign and of widely differing sizes, some with few bits.
fn random(rng: &mut Rng) -> f32 {
    let significand = if rng.bool() { rng.f32() + 1.0 } else { rng.u32(1..64) as f32 / 16.0 };
    significand * 2f32.powi(rng.i32(-12..12)) * if rng.bool() { 1.0 } else { -1.0 }
}

#[test]
fn a_range_holds_every_rearrangement() {
    use FloatOp::*;
    // MinGW's `fmaf` rounds wrongly.
    let fused = |a: f32, b: f32, c: f32| (f64::from(a) * f64::from(b) + f64::from(c)) as f32;
    let mut rng = Rng::with_seed(1);
    for _ in 0..10_000 {
        let [a, b, c] = [(); 3].map(|()| random(&mut rng));
        let [x, y, z] = [a, b, c].map(number);
        let cases = [
            (float(Add, float(Add, x, y), z), [a + (b + c), (a + c) + b]),
            (float(Subtract, float(Add, x, y), x), [b, a + b - a]),
            (float(Multiply, float(Multiply, x, y), z), [a * (b * c), (a * c) * b]),
            (float(Add, float(Multiply, x, y), z), [fused(a, b, c), a * b + c]),
            (float(Multiply, float(Subtract, x, y), z), [a * c - b * c, fused(a, c, -(b * c))]),
            (float(Divide, float(Multiply, x, y), z), [a * (b / c), a * b * (1.0 / c)]),
            (float(Divide, float(Add, x, y), z), [a / c + b / c, (a + b) * (1.0 / c)]),
        ];
        for (position, (value, others)) in cases.into_iter().enumerate() {
            assert!(
                others.iter().all(|&other| permits(value, other)),
                "case {position} of {a}, {b}, {c}"
            );
        }
    }
}

#[test]
fn small_whole_numbers_stay_exact_and_a_product_stays_narrow() {
    let exact =
        float(FloatOp::Add, float(FloatOp::Multiply, number(3.0), number(0.25)), number(100.0));
    assert!(exact.is_exact() && permits(exact, 100.75));
    let product = float(FloatOp::Multiply, number(0.7), number(0.0009));
    assert!(permits(product, 0.7 * 0.0009) && !permits(product, ulps(0.7 * 0.0009, 4)));
}

#[test]
fn a_precise_operation_rounds_once_and_as_it_is_told() {
    let sum = |rounding| {
        let precise = Precision { is_precise: true, rounding, ..SINGLE };
        let sum = apply(Operation::Float(FloatOp::Add, precise), number(0.1), number(1e7));
        [-1, 0, 1, 2].map(|steps| permits(sum, ulps(1e7, steps)))
    };
    assert_eq!(sum(Rounding::Unstated), [false, true, true, false]);
    assert_eq!(sum(Rounding::Nearest), [false, true, false, false]);
}

#[test]
fn approximations_have_vulkans_bounds() {
    let quotient = float(FloatOp::Divide, number(6.0), number(4.0));
    assert!(permits(quotient, ulps(1.5, 2)) && !permits(quotient, ulps(1.5, 7)));
    let sine = |angle| unary(FloatOp::Elementary(Elementary::Sin), number(angle));
    assert!(permits(sine(1.0), 1f32.sin() + 0.00048) && !permits(sine(1.0), 1f32.sin() + 0.0005));
    assert!(permits(sine(4.0), 0.9));
    let power = unary(FloatOp::Elementary(Elementary::Exp2), number(10.0));
    assert!(permits(power, ulps(1024.0, 23)) && !permits(power, ulps(1024.0, 24)));
    let logarithm = unary(FloatOp::Elementary(Elementary::Log2), number(1.0));
    assert!(permits(logarithm, -4e-7) && !permits(logarithm, 6e-7));
    let angle = float(FloatOp::Atan2, number(0.0), number(-1.0));
    assert!(permits(angle, -std::f32::consts::PI));
}

#[test]
fn a_threshold_makes_a_jump_of_a_range_that_spans_it() {
    let three = float(FloatOp::Divide, number(123.0), number(41.0));
    let floor = unary(FloatOp::Whole(Whole::Floor), three);
    assert_eq!(
        (allowed(floor, Kind::Float, 32).to_string(), floor.cause().reason()),
        ("2.0 to 3.0".into(), Reason::Discontinuity)
    );
    assert!(unary(FloatOp::Whole(Whole::Round), three).is_exact());
    let is_less = |limit| float(FloatOp::Compare(Relation::Less, false), three, number(limit));
    assert!(!is_less(3.0).is_exact() && is_less(3.001).is_surely(&Value::exact(1)));
}

#[test]
fn special_values_are_open_unless_they_are_kept() {
    let sum = |precision| {
        apply(Operation::Float(FloatOp::Add, precision), number(f32::INFINITY), number(1.0))
    };
    assert_eq!(allowed(sum(SINGLE), Kind::Float, 32).determinacy(), Determinacy::Open);
    assert!(sum(Precision { keeps_specials: true, ..SINGLE }).is_exact());
    let denormal = float(FloatOp::Multiply, number(1e-40), number(1e30));
    assert!(permits(denormal, 0.0) && permits(denormal, 1e-40 * 1e30));
    assert!(permits(float(FloatOp::Multiply, denormal, number(1e14)), f32::INFINITY));
    let zero = allowed(float(FloatOp::Multiply, number(-2.0), number(0.0)), Kind::Unsigned, 32);
    assert!(zero.permits(0) && zero.permits(1 << 31) && !zero.permits(1 << 30));
}

#[test]
fn a_conversion_rounds_as_it_is_told_or_either_way() {
    let half = |rounding| {
        let to = Precision { rounding, ..Precision::of(16) };
        let value = apply(Operation::FloatToFloat { from: 32, to }, number(-1.0007), Value::ZERO);
        [0xbbff, 0xbc00, 0xbc01, 0xbc02].map(|bits| allowed(value, Kind::Float, 16).permits(bits))
    };
    assert_eq!(half(Rounding::Unstated), [false, true, true, false]);
    assert_eq!(half(Rounding::Zero), [false, true, false, false]);
    assert_eq!(half(Rounding::Nearest), [false, false, true, false]);
    let to_unsigned = |it| {
        apply(
            Operation::FloatToInteger { from: SINGLE, to: 32, signed: false },
            number(it),
            Value::ZERO,
        )
    };
    assert!(
        to_unsigned(-0.5).is_surely(&Value::ZERO)
            && to_unsigned(-1.0).is_undefined()
            && to_unsigned(4294967296.0).is_undefined()
    );
}

#[test]
fn an_integer_range_holds_the_result_of_any_operands_within_theirs() {
    use IntegerOp::*;
    let ops = [
        Add,
        Subtract,
        Multiply,
        UMultiplyHigh,
        UDivide,
        SDivide,
        URemainder,
        SRemainder,
        SModulo,
        ShiftLeft,
        ShiftRight,
        ShiftRightArithmetic,
        And,
        Or,
        Xor,
        UMin,
        UMax,
        SMin,
        SMax,
        Equal,
        NotEqual,
        ULess,
        SLessOrEqual,
        Count,
        Highest,
    ];
    let (mut rng, cause, mut bounded) = (Rng::with_seed(2), Cause::new(Reason::Rounding, 1), 0);
    for _ in 0..30_000 {
        let (op, width) = (ops[rng.usize(..ops.len())], [8, 16, 32, 64][rng.usize(..4)]);
        // A range, and one value in it besides the nominal one.
        let [a, b] = [(); 2].map(|()| {
            let low =
                [rng.u64(..20), rng.u64(..), rng.u64(..4) << 8, 0xff << rng.u32(..9), u64::MAX - 9]
                    [rng.usize(..5)];
            let span = [0, 0, 1, 3, 200][rng.usize(..5)];
            let [low, high, nominal, other] = [0, span, rng.u64(..=span), rng.u64(..=span)]
                .map(|it| low.wrapping_add(it) & mask(width));
            (Value::integers(nominal, [low, high], cause), other)
        });
        let (result, (other, fault)) =
            (apply(Operation::Integer(op, width), a.0, b.0), op.apply(width, a.1, b.1));
        let is_held = allowed(result, Kind::Unsigned, width).permits(other);
        assert!(
            is_held && (fault.is_none() || result.is_unbounded()),
            "{op:?} in {width} bits of {a:?} and {b:?}: {result:?}"
        );
        bounded += usize::from(!result.is_unbounded());
    }
    assert!(bounded > 18_000, "{bounded}");
}

#[test]
fn packed_fields_keep_their_own_ranges() {
    let cause = Cause::new(Reason::Rounding, 1);
    let integer = |op, a, b| apply(Operation::Integer(op, 32), a, b);
    let high = integer(
        IntegerOp::ShiftLeft,
        Value::integers(0x3c00, [0x3bff, 0x3c01], cause),
        Value::exact(16),
    );
    let packed = integer(IntegerOp::Or, high, Value::integers(0x10, [0x10, 0x11], cause));
    assert_eq!(
        [0x3bff_0011, 0x3c00_0012].map(|bits| allowed(packed, Kind::Unsigned, 32).permits(bits)),
        [true, false]
    );
    assert_eq!(
        integer(IntegerOp::And, packed, Value::exact(0xffff)).integer_range(32),
        Some([0x10, 0x11])
    );
}

#[test]
#[ignore = "needs glslang"]
fn a_zero_times_a_huge_factor_may_have_met_an_infinity() {
    let body = "w[0] = floatBitsToUint(float(i) * 8.0 * 3.0e38);";
    assert_eq!(TestRun::of(&compute(1, "", body)).doubt(".w[0]").1, Some(Reason::PossibleOverflow));
}
