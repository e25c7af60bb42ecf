//! Logarithms and the inverse hyperbolic functions.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_2, LOG10_E};

use super::coefficients::{ATANH, LN, LOG2};
use super::exponential::LN_2;
use super::float::*;
use crate::scalar::Constant;
use crate::term::{Term, unless};

/// `[f, e]` such that `x = (1 + f) 2^e`, with `1 + f` within a factor of `sqrt 2` of 1.
/// `x` is positive and normal; any other gives finite numbers.
pub fn normal_parts(x: Term<'_>) -> [Term<'_>; 2] {
    let bits = signed_bits(x);
    let least = i128::from(Constant::float(x.ty(), FRAC_1_SQRT_2).bits());
    let exponent = (bits - least) >> fraction_bits(x);
    let significand = (bits - (exponent << fraction_bits(x))).bitcast(x.ty());
    [significand - 1, exponent.cast(x.ty())]
}

/// [`normal_parts`] of any `x`. Where the logarithm is not finite, `e` is that logarithm.
pub fn parts<'a>(context: Context<'a>, x: Term<'a>) -> [Term<'a>; 2] {
    let least_normal = by_type(x, f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE);
    let finite = x.lt(f64::INFINITY);
    let unusual = || {
        let [f, e] = normal_parts(x * (1 << 60));
        let special = x.equals(0).select(f64::NEG_INFINITY, x.lt(0).select(f64::NAN, x));
        [f, (x.gt(0) & finite).select(e - 60, special)]
    };
    unless(context.flow, !(x.ge(least_normal) & finite), unusual, normal_parts(x))
}

pub fn ln<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let [f, e] = parts(context, x);
    e.mul_add(LN_2.0, (f * f).mul_add(LN.at(context, f), f))
}

pub fn log2<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let [f, e] = parts(context, x);
    f.mul_add(LOG2.at(context, f), e)
}

pub fn log10<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let [f, e] = parts(context, x);
    let (per_e, per_e_low) = split(x, (LOG10_E, 1.098319650216765e-17));
    let (per_two, per_two_low) = split(x, (LOG10_2, -2.8037281277851704e-18));
    // An infinite `e` must not meet its own negative.
    let low = f.mul_add(per_e_low, e.greater(-2000).lesser(2000) * per_two_low);
    let tail = (f * f * LN.at(context, f)).mul_add(per_e, low);
    e.mul_add(per_two, f.mul_add(per_e, tail))
}

pub fn ln_1p<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let sum = x + 1;
    let [f, e] = parts(context, sum);
    // What the sum lost, times the slope. It is NaN only where `e` decides the result.
    let lost = context.quotient(x - (sum - 1), sum).greater(-1);
    let result = e.mul_add(LN_2.0, f + (f * f).mul_add(LN.at(context, f), lost));
    x.equals(0).select(x, result)
}

/// `log2((1 + f) 2^e)` as a leading part, and a tail below 0.006 in which all the error lies.
pub fn log2_in_two_parts<'a>(
    context: Context<'a>,
    f: Term<'a>,
    e: Term<'a>,
) -> (Term<'a>, Term<'a>) {
    // The series is that of `precise_ln`. What the quotient misses adds `missed / (1 + s)`.
    let s = f / (f + 2);
    let (square, missed) = (s * s, (-s).mul_add(f, s.mul_add(-2, f)));
    let cubic = square.mul_add(ATANH.at(context, square), 1.0 / 3.0) * (square * s);
    let (factor, factor_low) = split(f, (2.0 * LOG2_E, 4.0710547481862066e-17));
    let (linear, linear_low) = exact_product(s, f.lit(factor));
    let (sum, sum_low) = ordered_sum(e, linear);
    let beyond = missed.mul_add((square - s).mul_add(0.5, 0.5), cubic);
    (sum, beyond.mul_add(factor, s.mul_add(factor_low, linear_low) + sum_low))
}

/// `ln((1 + f) 2^e)` as a sum of two floats, with about 10 bits more than one holds.
pub fn precise_ln<'a>(context: Context<'a>, f: Term<'a>, e: Term<'a>) -> (Term<'a>, Term<'a>) {
    // ln(1 + f) = 2 atanh(s), where s = f / (2 + f).
    let (divisor, divisor_low) = ordered_sum(f.lit(2), f);
    let inverse = f.lit(1) / divisor;
    let s = f * inverse;
    let s_low = (-s).mul_add(divisor_low, (-s).mul_add(divisor, f)) * inverse;

    let (square, square_low) = exact_product(s, s);
    let (cube, cube_low) = exact_product(square, s);
    let (third, third_low) = split(f, (1.0 / 3.0, 1.850371707708594e-17));
    let (cubic, cubic_low) = exact_product(cube, f.lit(third));
    let cubic_low = square_low.mul_add(s, cube_low).mul_add(third, cubic_low);
    let low = s_low.mul_add(square, s_low) + cubic_low;
    let low = cube.mul_add(square.mul_add(ATANH.at(context, square), third_low), low);
    let (atanh, atanh_low) = ordered_sum(s, cubic);

    let (ln_2, ln_2_low) = split(f, LN_2);
    let (whole, whole_low) = exact_product(e, f.lit(ln_2));
    let (sum, sum_low) = ordered_sum(whole, atanh + atanh);
    ordered_sum(sum, (atanh_low + low).mul_add(2, e.mul_add(ln_2_low, whole_low) + sum_low))
}

/// `ln(1 + excess)`, which is `ln(2 x)` where `x` is so large that `excess` may have overflowed.
fn ln_1p_or_doubled<'a>(context: Context<'a>, excess: Term<'a>, x: Term<'a>) -> Term<'a> {
    let huge = x.gt(1 << 60);
    ln_1p(context, huge.select(x, excess)) + huge.select(LN_2.0, x.lit(0))
}

pub fn asinh<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let size = x.abs();
    let excess =
        size.mul_add(context.quotient(size, context.root(size.mul_add(size, 1)) + 1), size);
    with_sign(ln_1p_or_doubled(context, excess, size), x)
}

pub fn acosh<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let above = x.lt(1).select(f64::NAN, x - 1);
    ln_1p_or_doubled(context, above + context.root(above.mul_add(above, above + above)), x)
}

pub fn atanh<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let size = x.abs();
    with_sign(ln_1p(context, context.quotient(size + size, x.lit(1) - size)) * 0.5, x)
}
