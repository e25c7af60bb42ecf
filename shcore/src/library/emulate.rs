//! Exact stand-ins for operations that a target has no vector instruction for.
//!
//! Each gives the bits that the table of operations defines. Its result may use other operations
//! that need emulation in turn.

use super::float::{exact_sum, with_sign};
use crate::op::Op;
use crate::scalar::Scalar::{self, *};
use crate::term::{Flow, Term, repeat, unless};

/// The instructions that a target has beyond those that all do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// Fused multiply-add.
    pub fma: bool,
    /// Rounding to a whole float.
    pub rounding: bool,
    /// Conversion between `f16` and `f32`.
    pub half: bool,
    /// Sums, products and comparisons of `f16`.
    pub half_arithmetic: bool,
    /// The [estimates](Op::is_estimate) of `f32`.
    pub estimates: bool,
}

impl Features {
    /// A target that has them all.
    pub const ALL: Self =
        Self { fma: true, rounding: true, half: true, half_arithmetic: true, estimates: true };
    /// A target that has none.
    pub const NONE: Self =
        Self { fma: false, rounding: false, half: false, half_arithmetic: false, estimates: false };
}

/// The stand-in for `op`, unless a target with `features` runs it directly.
pub fn emulate<'a>(
    flow: &'a dyn Flow,
    op: Op,
    operands: &[Term<'a>],
    features: Features,
) -> Option<Term<'a>> {
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let ty = b.ty();
    Some(match op {
        Op::Select | Op::Bitcast(_) => return None,
        Op::Cast(F32) if ty == F16 => (!features.half).then(|| widen_half(a))?,
        Op::Cast(F16) if ty == F32 => (!features.half).then(|| narrow_to_half(a))?,
        Op::Cast(F16) if ty == F64 => narrow_to_odd(a).cast(F16),
        Op::Cast(F16) => a.cast(F32).cast(F16),
        _ if ty == F16 && !(features.half_arithmetic && stays_half(op)) => {
            in_wider_float(op, operands)
        }
        Op::Cast(to) if ty.is_float() && to.is_int() => saturating_cast(a, to),
        Op::Min if ty.is_float() => b.is_nan().select(a, a.lesser(b)),
        Op::Max if ty.is_float() => b.is_nan().select(a, a.greater(b)),
        Op::Rem if ty.is_float() => float_remainder(flow, a, b),
        Op::Round => with_sign((a.abs() + just_under_half(ty)).trunc(), a),
        Op::RoundEven | Op::Trunc | Op::Floor | Op::Ceil if !features.rounding => {
            round_by_adding(op, a)
        }
        Op::Fma if !features.fma => fused(a, b, operands[2]),
        _ => return None,
    })
}

/// Whether `op` is an instruction of a target with `f16` arithmetic, or is made of those.
fn stays_half(op: Op) -> bool {
    use Op::*;
    op.is_comparison()
        || matches!(op, Add | Sub | Mul | Fma | Neg | Abs | Min | Max | Lesser | Greater)
}

fn in_wider_float<'a>(op: Op, operands: &[Term<'a>]) -> Term<'a> {
    let wide = if op == Op::Fma { F64 } else { F32 };
    let result = Term::apply(op, &operands.iter().map(|half| half.cast(wide)).collect::<Vec<_>>());
    if op.is_comparison() || matches!(op, Op::Cast(_) | Op::CastInRange(_)) {
        result
    } else {
        result.cast(F16)
    }
}

fn just_under_half(ty: Scalar) -> f64 {
    0.5 - 2f64.powi(-1 - ty.precision() as i32)
}

fn saturating_cast(value: Term<'_>, to: Scalar) -> Term<'_> {
    let (min, max) = to.int_range();
    // The greatest float that fits; above it, the result is the type's greatest value.
    let dropped = (128 - max.leading_zeros()).saturating_sub(value.ty().precision());
    let top = max >> dropped << dropped;
    let number = if min == 0 { value } else { value.is_nan().select(0, value) };
    let whole = number
        .greater(min)
        .lesser(top)
        .cast_in_range(if to.bits() < 32 { I32 } else { to })
        .cast(to);
    if top == max { whole } else { value.gt(top).select(max, whole) }
}

fn round_by_adding(op: Op, value: Term<'_>) -> Term<'_> {
    // From here on every float is whole, so adding it rounds the fraction away.
    let whole = 1i128 << (value.ty().precision() - 1);
    let size = value.abs();
    let nearest = size.lt(whole).select(size + whole - whole, size);
    let signed = with_sign(nearest, value);
    let rounded = match op {
        Op::Trunc => nearest.gt(size).select(nearest - 1, nearest),
        Op::Floor => signed.gt(value).select(signed - 1, signed).abs(),
        Op::Ceil => signed.lt(value).select(signed + 1, signed).abs(),
        _ => nearest,
    };
    with_sign(rounded, value)
}

/// Long division by multiples of the divisor, each small enough that the subtraction is exact.
fn float_remainder<'a>(flow: &'a dyn Flow, a: Term<'a>, b: Term<'a>) -> Term<'a> {
    let ty = a.ty();
    let divisor = b.abs();
    let defined = a.abs().lt(f64::INFINITY) & divisor.gt(0);
    let (dividend, divisor) =
        (defined.select(a.abs(), a.lit(0)), defined.select(divisor, a.lit(1)));
    let stride = 2f64.powi(ty.precision() as i32 - 2);
    let step = |rest: Term<'a>, by: Term<'a>| {
        let rest_after = (-(rest / by).trunc()).mul_add(by, rest);
        rest.lt(by).select(rest, rest_after.lt(0).select(rest_after + by, rest_after))
    };
    let reduce = || {
        repeat(flow, [dividend], |[rest]| {
            let [by] = repeat(flow, [divisor], |[by]| {
                let grows = (by * stride).le(rest);
                ([grows.select(by * stride, by)], grows)
            });
            let rest = step(rest, by);
            ([rest], rest.ge(divisor * stride))
        })
    };
    let [reduced] = unless(flow, dividend.ge(divisor * stride), reduce, [dividend]);
    defined.select(with_sign(step(reduced, divisor).abs(), a), a.lit(f64::NAN))
}

/// Moves an inexact `value` to its odd neighbour on the side of `error`. A later rounding to a
/// narrower type then gives what rounding the exact number would.
fn make_odd<'a>(value: Term<'a>, error: Term<'a>) -> Term<'a> {
    let inexact = error.abs().gt(0) & value.abs().lt(f64::INFINITY);
    let overshoots = (error.lt(0) & value.gt(0)) | (error.gt(0) & value.lt(0));
    let truncated = overshoots.select(value.bits() - 1, value.bits());
    inexact.select((truncated | 1).bitcast(value.ty()), value)
}

/// An `f64` as an `f32` that any narrower type rounds as it would the `f64`.
pub(crate) fn narrow_to_odd(value: Term<'_>) -> Term<'_> {
    let narrow = value.cast(F32);
    make_odd(narrow, value - narrow.cast(F64))
}

fn fused<'a>(a: Term<'a>, b: Term<'a>, c: Term<'a>) -> Term<'a> {
    if a.ty() == F64 {
        return fused_f64(a, b, c);
    }
    let (sum, error) = exact_sum(a.cast(F64) * b.cast(F64), c.cast(F64));
    make_odd(sum, error).cast(F32)
}

/// Works on the significands, so that nothing overflows or underflows before the last step.
fn fused_f64<'a>(a: Term<'a>, b: Term<'a>, c: Term<'a>) -> Term<'a> {
    let power = |exponent: Term<'a>| ((exponent + 1023) << 52).bitcast(F64);
    let parts = |x: Term<'a>| {
        let tiny = x.abs().lt(f64::MIN_POSITIVE);
        let bits = tiny.select(x * 2f64.powi(64), x).bitcast(I64);
        let exponent = ((bits >> 52) & 0x7ff) - tiny.select(1023 + 64, bits.lit(1023));
        (((bits & !(0x7ff << 52)) | (1023 << 52)).bitcast(F64), exponent)
    };
    let halves = |x: Term<'a>| {
        let scaled = x * 134_217_729.0;
        let high = scaled - (scaled - x);
        (high, x - high)
    };
    let ((x, x_exponent), (y, y_exponent), (z, z_exponent)) = (parts(a), parts(b), parts(c));
    let ((x_high, x_low), (y_high, y_low)) = (halves(x), halves(y));
    let product = x * y;
    let product_error = x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low;

    // Far below the product, the addend only breaks ties, so its true size does not matter.
    let (exponent, gap) = (x_exponent + y_exponent, z_exponent - x_exponent - y_exponent);
    let (sum, sum_error) = exact_sum(product, z * power(gap.max(-300).min(300)));
    let (low, low_error) = exact_sum(sum_error, product_error);
    let (nearest, error) = exact_sum(sum, make_odd(low, low_error));

    // A denormal result is rounded again by the scaling, from a value that keeps the error as a sticky bit.
    let scale = |value: Term<'a>, by: Term<'a>| {
        let by = by.max(-2000).min(2000);
        value
            * power(by.max(-900).min(900))
            * power((by - by.max(-900).min(900)).max(-1022).min(1023))
    };
    let result = scale(nearest, exponent);
    let back = scale(result, -exponent);
    let half_step = scale(a.lit(f64::from_bits(1)), -exponent) * 0.5;
    let missed = nearest - back;
    let tie_was_false = result.abs().le(f64::MIN_POSITIVE)
        & missed.abs().equals(half_step)
        & (missed * error).gt(0);
    let result = tie_was_false.select(result + with_sign(a.lit(f64::from_bits(1)), missed), result);
    let result = nearest.equals(0).select(nearest, with_sign(result.abs(), nearest));

    let ordinary = |x: Term<'a>| x.abs().gt(0) & x.abs().lt(f64::INFINITY);
    let addend_wins = gap.gt(200) | !c.abs().lt(f64::INFINITY);
    let with_product = c.equals(0).select(a * b, addend_wins.select(c, result));
    (ordinary(a) & ordinary(b)).select(with_product, a * b + c)
}

fn widen_half(half: Term<'_>) -> Term<'_> {
    let bits = half.bits().cast(U32);
    let shifted = (bits & 0x7fff) << 13;
    let finite = (shifted.bitcast(F32) * 2f64.powi(112)).bits();
    let magnitude = shifted.ge(0x7c00 << 13).select(shifted | 0x7f80_0000, finite);
    (magnitude | ((bits & 0x8000) << 16)).bitcast(F32)
}

fn narrow_to_half(value: Term<'_>) -> Term<'_> {
    let size = value.abs();
    // Next to 0.5, floats are spaced as denormal halves are.
    let denormal = (size + 0.5).bits() - i128::from(0.5f32.to_bits());
    let normal = (size.bits() - (112 << 23) + 0xfff + ((size.bits() >> 13) & 1)) >> 13;
    let magnitude = size.lt(2f64.powi(-14)).select(denormal, normal.min(0x7c00));
    (value.is_nan().select(0x7e00, magnitude) | ((value.bits() >> 16) & 0x8000))
        .cast(U16)
        .bitcast(F16)
}
