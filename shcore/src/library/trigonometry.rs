//! The circular functions and their inverses.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI};

use super::coefficients::{ASIN, ATAN, INVERSE_PI, PI_DOUBLE, PI_SINGLE, SIN, TAN};
use super::float::*;
use crate::scalar::Scalar::{F64, I32};
use crate::term::{Term, repeat, unless};

/// Pi, and what the `f64` lacks.
const PI: (f64, f64) = (std::f64::consts::PI, 1.2246467991473532e-16);

fn pi_parts(x: Term<'_>) -> [f64; 3] {
    by_type(x, PI_SINGLE.map(f64::from), PI_DOUBLE)
}

/// Whether three parts of pi are too few to reduce `x`.
fn is_far(x: Term<'_>) -> Term<'_> {
    x.abs().gt(by_type(x, 1 << 15, 1 << 30))
}

/// `[r, low, n + rounder]` such that `x = (n - phase) period + r + low`, for any `x` and a `period`
/// of `share` times pi. Only `n`'s parity is right.
///
/// It multiplies by 1 / pi one digit at a time. Each product is exact, so its whole turns can go.
fn reduce_far<'a>(context: Context<'a>, x: Term<'a>, share: f64, phase: f64) -> [Term<'a>; 3] {
    let digits = &INVERSE_PI[..by_type(x, 4, INVERSE_PI.len())];
    let wide = x.cast(F64);
    let zero = wide.lit(0);
    let start = [zero.cast(I32), wide, wide.lit(phase), zero, zero];
    let [_, _, high, low, n] =
        repeat(context.flow, start, |[place, x, mut high, mut low, mut n]| {
            let x = x * 2f64.powi(-52);
            let digit = (0..).zip(digits).fold(zero, |other, (at, &digit): (i128, _)| {
                place.equals(at).select(digit as f64 / share, other)
            });
            let (product, error) = exact_product(x, digit);
            for part in [product, error] {
                let (sum, lost) = exact_sum(high, part - (part * 0.5).round_even() * 2);
                (high, low, n) = (sum - sum.round_even(), low + lost, n + sum.round_even());
            }
            ([place + 1, x, high, low, n], place.lt(digits.len() as i128 - 1))
        });
    let (high, low) = exact_sum(high, low);
    let (rest, error) = exact_product(high, wide.lit(PI.0 * share));
    let (rest, error) = ordered_sum(rest, error + (low * PI.0 + high * PI.1) * share);
    let narrow = rest.cast(x.ty());
    [narrow, (rest - narrow.cast(F64) + error).cast(x.ty()), n.cast(x.ty()) + rounder(x)]
}

/// `sin(x + phase pi)`, for a `phase` of 0 or 0.5. One polynomial serves half a turn.
fn shifted_sine<'a>(context: Context<'a>, x: Term<'a>, phase: f64) -> Term<'a> {
    let (rounded, n) = if phase == 0.0 {
        let rounded = x.mul_add(FRAC_1_PI, rounder(x));
        (rounded, rounded - rounder(x))
    } else {
        let rounded = x.mul_add(FRAC_1_PI, phase) + rounder(x);
        (rounded, rounded - rounder(x) - phase)
    };
    let parts = pi_parts(x);
    let subtract = |parts: &[f64]| parts.iter().fold(x, |rest, part| n.mul_add(-part, rest));
    let [rest, rounded] = if context.fast {
        [subtract(&parts[..2]), rounded]
    } else {
        let far = || {
            let [rest, _, rounded] = reduce_far(context, x, 1.0, phase);
            [rest, rounded]
        };
        unless(context.flow, is_far(x), far, [subtract(&parts), rounded])
    };
    let square = rest * rest;
    // Adding zero makes the cube of -0 positive, which keeps the sign of sin(-0).
    let sine = square.mul_add(rest, 0).mul_add(SIN.at(context, square), rest);
    (sine.bits() ^ (rounded.bits() << i128::from(x.ty().bits() - 1))).bitcast(x.ty())
}

pub fn sin<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    shifted_sine(context, x, 0.0)
}

pub fn cos<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    shifted_sine(context, x.abs(), 0.5)
}

pub fn tan<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let is_odd = |rounded: Term<'a>| (rounded.bits() & 1).differs(0);
    let [first, second, third] = pi_parts(x).map(|part| part * -0.5);
    let rounded = x.mul_add(FRAC_2_PI, rounder(x));
    let n = rounded - rounder(x);
    if context.fast {
        let rest = n.mul_add(third, n.mul_add(second, n.mul_add(first, x)));
        let tangent = rest + TAN.odd_tail(context, rest);
        return is_odd(rounded).select(context.quotient(x.lit(-1), tangent), tangent);
    }
    let (product, product_low) = exact_product(n, x.lit(second));
    let (sum, sum_low) = exact_sum(n.mul_add(first, x), product);
    let (rest, low) = ordered_sum(sum, n.mul_add(third, sum_low + product_low));
    let far = || reduce_far(context, x, 0.5, 0.0);
    let [rest, low, rounded] = unless(context.flow, is_far(x), far, [rest, low, rounded]);

    let square = rest * rest;
    let tail = (square * rest).mul_add(TAN.at(context, square), low.mul_add(square, low));
    let (tangent, tangent_low) = ordered_sum(rest, tail);
    let inverse = x.lit(-1) / tangent;
    let miss = inverse.mul_add(tangent_low, inverse.mul_add(tangent, 1));
    is_odd(rounded).select(inverse.mul_add(miss, inverse), x.equals(0).select(x, tangent))
}

/// `quarters pi / 2 + factor (lead + tail)`, with the small parts added first.
fn from_axis<'a>(quarters: Term<'a>, factor: Term<'a>, lead: Term<'a>, tail: Term<'a>) -> Term<'a> {
    let (pi, pi_low) = split(lead, PI);
    factor.mul_add(lead, quarters * (pi / 2.0)) + factor.mul_add(tail, quarters * (pi_low / 2.0))
}

/// Whether `|x|` is above a half, and the arcsine of `|x|` or else of `sqrt((1 - |x|) / 2)`.
fn arcsine_parts<'a>(context: Context<'a>, x: Term<'a>) -> [Term<'a>; 3] {
    let steep = x.abs().gt(0.5);
    let square = steep.select(x.abs().mul_add(-0.5, 0.5), x * x);
    let lead = steep.select(context.root(square), x.abs());
    [steep, lead, lead * square * ASIN.at(context, square)]
}

pub fn asin<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let [steep, lead, tail] = arcsine_parts(context, x);
    // Taking 1.5 of the right angle first is exact wherever the result is below 1.
    let from_top = lead.mul_add(-2, 1.5) + tail.mul_add(-2, PI.0 / 2.0 - 1.5 + PI.1 / 2.0);
    with_sign(steep.select(from_top, lead + tail), x)
}

pub fn acos<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let [steep, lead, tail] = arcsine_parts(context, x);
    let quarters = steep.select(x.lt(0).select(2, x.lit(0)), x.lit(1));
    let factor = steep.select(with_sign(x.lit(2), x), with_sign(x.lit(1), -x));
    from_axis(quarters, factor, lead, tail)
}

pub fn atan<'a>(context: Context<'a>, x: Term<'a>) -> Term<'a> {
    let steep = x.abs().gt(1);
    let slope = steep.select(context.quotient(x.lit(1), x.abs()), x.abs());
    let tail = ATAN.odd_tail(context, slope);
    with_sign(steep.select(from_axis(x.lit(1), x.lit(-1), slope, tail), slope + tail), x)
}

pub fn atan2<'a>(context: Context<'a>, y: Term<'a>, x: Term<'a>) -> Term<'a> {
    let (rise, run) = (y.abs(), x.abs());
    let (steep, backward) = (rise.gt(run), signed_bits(x).lt(0));
    let slope = context.quotient(steep.select(run, rise), steep.select(rise, run));
    // Two zeros or two infinities have no quotient.
    let slope = rise.equals(run).select(run.equals(0).select(0, x.lit(1)), slope);
    let quarters = steep.select(1, backward.select(2, x.lit(0)));
    let factor = (steep ^ backward).select(-1, x.lit(1));
    with_sign(from_axis(quarters, factor, slope, ATAN.odd_tail(context, slope)), y)
}
