//! Exponentials and the hyperbolic functions.
//!
//! Each writes its result as `2^n` times a polynomial in a small remainder.

use std::f64::consts::LOG2_E;

use super::coefficients::{COSH, EXP, EXP_M1, EXP2, SINH, TANH};
use super::float::*;
use crate::op::Op;
use crate::term::{Term, unless};

/// The natural logarithm of 2, and what the `f64` lacks.
pub const LN_2: (f64, f64) = (std::f64::consts::LN_2, 2.3190468138462996e-17);

/// `x = n ln 2 + high + low`, where `high` is exact.
struct Reduced<'a> {
    shifted: Term<'a>,
    n: Term<'a>,
    high: Term<'a>,
    low: Term<'a>,
    /// `high + low`.
    rest: Term<'a>,
}

fn reduce(x: Term<'_>) -> Reduced<'_> {
    let (ln_2, ln_2_low) = split(x, LN_2);
    let shifted = x.mul_add(LOG2_E, shifter(x));
    let n = shifted - shifter(x);
    let high = n.mul_add(-ln_2, x);
    Reduced { shifted, n, high, low: n * -ln_2_low, rest: n.mul_add(-ln_2_low, high) }
}

/// The greatest `n` for which `2^n` and `2^-n` are normal.
fn normal_exponents(x: Term<'_>) -> f64 {
    (bias(x) - 1) as f64
}

/// `value * 2^n` for a `value` near 1 and any whole `n`. Far out of range, `value` is ignored.
pub fn scale<'a>(value: Term<'a>, n: Term<'a>) -> Term<'a> {
    let limit = bias(n) + fraction_bits(n) + 2;
    let (vanishes, overflows) = (n.lt(-limit), n.gt(limit));
    let value = vanishes.select(0, overflows.select(f64::INFINITY, value));
    let n = (vanishes | overflows).select(0, n);
    let half = (n * 0.5).floor();
    value * power(half) * power(n - half)
}

/// `e^x`, where that is a normal number.
fn exp_in_range<'a>(context: Context<'a>, x: Term<'a>) -> (Term<'a>, Term<'a>, Term<'a>) {
    let Reduced { shifted, n, high, rest, .. } = reduce(x);
    let rest = if context.fast { high } else { rest };
    let value = EXP.at(context, rest).mul_add(rest, 1);
    (value * shifted_power(shifted), value, n)
}

/// Limits `x` to where the exponent field runs from that of zero to that of infinity.
fn limit_exponent(x: Term<'_>, unit: f64) -> Term<'_> {
    let bias = bias(x) as f64;
    x.lit((bias + 1.0) * unit).lesser(x.lit(-bias * unit).greater(x))
}

pub fn exp<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    if context.fast {
        return exp_in_range(context, limit_exponent(x, LN_2.0)).0;
    }
    let (usual, value, n) = exp_in_range(context, x);
    let extreme = x.abs().gt(normal_exponents(x) * LN_2.0);
    unless(context.flow, extreme, || [scale(value, n)], [usual])[0]
}

/// `2^x`, for `x` from -0.5 to 0.5.
pub fn exp2_near_zero<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    EXP2.at(context, x).mul_add(x, 1)
}

pub fn exp2<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let x = if context.fast { limit_exponent(x, 1.0) } else { x };
    let shifted = x + shifter(x);
    let n = shifted - shifter(x);
    let value = exp2_near_zero(context, x - n);
    let usual = value * shifted_power(shifted);
    if context.fast {
        return usual;
    }
    unless(context.flow, x.abs().gt(normal_exponents(x)), || [scale(value, n)], [usual])[0]
}

/// `e^(x + low)` for a tiny `low`, as a value near 1 and the `n` to [`scale`] it by.
pub fn precise_exp<'a>(context: Context<'a>, x: Term<'a>, low: Term<'a>) -> (Term<'a>, Term<'a>) {
    let reduced = reduce(x);
    let rest = reduced.high + (reduced.low + low);
    ((rest * rest).mul_add(EXP_M1.at(context, rest), rest) + 1, reduced.n)
}

pub fn exp_m1<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    // Below this, the result rounds to -1.
    let Reduced { shifted, n, high, low, rest } = reduce(x.lit(-40).greater(x));
    let tail = (rest * rest).mul_add(EXP_M1.at(context, rest), low);
    let power = shifted_power(shifted);
    let (lead, lead_error) = ordered_sum(power, x.lit(-1));
    let tail_part = tail.mul_add(power, n.gt(0).select(lead_error, x.lit(0)));
    let usual = x.equals(0).select(x, high.mul_add(power, lead) + tail_part);
    let extreme = n.gt(normal_exponents(x));
    unless(context.flow, extreme, || [scale(high + tail + 1, n)], [usual])[0]
}

/// `(e^|x| + sign e^-|x|) / 2`, by the addition theorem, which needs no division.
fn half_sum<'a>(context: Context<'a>, x: Term<'a>, sign: f64) -> Term<'a> {
    let overflowing = (bias(x) + 3) as f64 * LN_2.0;
    let Reduced { n, high, low, rest, .. } = reduce(x.lit(overflowing).lesser(x.abs()));
    // Past this, the falling half adds nothing, and the rest of the exponent can come last.
    let near = n.lesser(40);
    let (rising, falling) = (power(near - 1), power(-near - 1) * sign);
    let ((even, even_error), odd) = (ordered_sum(rising, falling), rising - falling);
    let square = rest * rest;
    let sinh_tail = (square * rest).mul_add(SINH.at(context, square), low);
    let cosh_tail = square * COSH.at(context, square);
    let tail = even.mul_add(cosh_tail, odd.mul_add(sinh_tail, even_error));
    (odd.mul_add(high, even) + tail) * power(n - near)
}

pub fn sinh<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    with_sign(half_sum(context, x, -1.0), x)
}

pub fn cosh<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    half_sum(context, x, 1.0)
}

pub fn tanh<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let size = x.lit(20).lesser(x.abs());
    let square = size * size;
    let small = (square * size).mul_add(TANH.at(context, square), size);
    let grown = match context.estimates {
        true => Term::apply(Op::Exp, &[size + size]),
        false => exp_in_range(context, size + size).0,
    };
    let large = x.lit(1) - context.quotient(x.lit(2), grown + 1);
    with_sign(size.lt(1).select(small, large), x)
}
