//! Powers and roots.

use super::coefficients::LOG2;
use super::exponential::{exp2, exp2_near_zero, precise_exp, scale};
use super::float::*;
use super::logarithm::{log2_in_two_parts, normal_parts, parts, precise_ln};
use crate::term::{Term, unless};

/// Up to this exponent, a logarithm in working precision is accurate enough. It covers gamma curves.
const SMALL_EXPONENT: f64 = 2.875;

pub fn powf<'a>(context: Context<'a>, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    if context.fast {
        let [f, e] = normal_parts(x.abs());
        let power = exp2(context, y * f.mul_add(LOG2.at(context, f), e));
        return (x.equals(0) & y.gt(0)).select(0, power);
    }
    let [f, e] = normal_parts(x);
    let fraction = f * LOG2.at(context, f);
    let shifted = y.mul_add(e + fraction, shifter(x));
    // The whole part cancels before anything is rounded, so a large `e` costs no accuracy.
    let rest = y.mul_add(fraction, y.mul_add(e, x.lit(shifter(x)) - shifted));
    let [rest, shifted, holds] = unless(
        context.flow,
        y.abs().gt(SMALL_EXPONENT),
        || steep_exponent(context, f, e, y),
        [rest, shifted, y.abs().le(SMALL_EXPONENT)],
    );
    let usual = exp2_near_zero(context, rest) * shifted_power(shifted);

    let reach = 2f64.powi(42);
    let unusual = !(x.ge(reach.recip()) & x.le(reach) & holds);
    let rare = || {
        // Black pixels and colours out of gamut are common, and skip the long way.
        let vanishes = x.equals(0) & y.gt(0);
        let undefined = x.lt(0) & x.gt(f64::NEG_INFINITY) & y.differs(y.trunc());
        let plain = undefined.select(f64::NAN, is_odd(y).select(x, x.lit(0)));
        let hard = unusual & !(vanishes | undefined);
        unless(context.flow, hard, || [any_power(context, x, y)], [plain])
    };
    unless(context.flow, unusual, rare, [usual])[0]
}

/// `y log2((1 + f) 2^e)` as a fraction and a shifted whole number, and whether they can be used.
fn steep_exponent<'a>(
    context: Context<'a>,
    f: Term<'a>,
    e: Term<'a>,
    y: Term<'a>,
) -> [Term<'a>; 3] {
    let (log, tail) = log2_in_two_parts(context, f, e);
    let shifted = y.mul_add(log + tail, shifter(y));
    let minus_whole = y.lit(shifter(y)) - shifted;
    // The tail is only as accurate as any float, so it must add little.
    let holds = minus_whole.abs().lt(bias(y) - 2) & (y * tail).abs().le(0.125);
    [y.mul_add(tail, y.mul_add(log, minus_whole)), shifted, holds]
}

fn is_odd(y: Term<'_>) -> Term<'_> {
    (y * 0.5).floor().mul_add(-2, y).equals(1) & y.equals(y.trunc())
}

/// `x^y`, unless `x` is finite and negative and `y` is not whole.
fn any_power<'a>(context: Context<'a>, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let [f, e] = parts(context, x.abs());
    let (ln, ln_low) = precise_ln(context, f, e);
    let (product, product_low) = exact_product(y, e.abs().lt(f64::INFINITY).select(ln, e));
    let (value, n) = precise_exp(context, product, y.mul_add(ln_low, product_low));
    let is_one = y.equals(0) | (x.abs().equals(1) & (x.gt(0) | !y.is_nan()));
    let size = is_one.select(1, scale(value, n));
    is_odd(y).select(with_sign(size, x), size)
}

pub fn cbrt(x: Term<'_>) -> Term<'_> {
    // Scaling keeps denormals, and the overflow of a cube, out of the iteration.
    let small = x.abs().lt(1);
    let size = x.abs() * small.select(1 << 60, x.lit(0.125));

    // A float's bits are nearly its logarithm, so this is within 4% of the inverse cube root.
    let bits = signed_bits(size);
    let offset = 4.0 / 3.0 * (bias(x) as f64 - 0.05) * (1u64 << fraction_bits(x)) as f64;
    let guess = bits.cast(x.ty()).mul_add(-1.0 / 3.0, offset).greater(0);
    let mut inverse = guess.lesser(offset).cast_in_range(bits.ty()).bitcast(x.ty());
    for _ in 0..2 {
        let miss = (-(size * inverse)).mul_add(inverse * inverse, 1);
        inverse = (inverse * miss).mul_add(miss.mul_add(2.0 / 9.0, 1.0 / 3.0), inverse);
    }
    let square = inverse * inverse;
    let root = size * square;
    let root = (-(root * root)).mul_add(root, size).mul_add(square * (1.0 / 3.0), root);

    let root = with_sign(root * small.select(2f64.powi(-20), x.lit(2)), x);
    (size.gt(0) & size.lt(f64::INFINITY)).select(root, x)
}

pub fn hypot<'a>(context: Context<'a>, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let length = |x: Term<'a>, y: Term<'a>| context.root(x.mul_add(x, y * y));
    if context.fast {
        return length(x, y);
    }
    let (reach, factor) = (2f64.powi(by_type(x, 40, 400)), 2f64.powi(by_type(x, 90, 600)));
    let sum = x.abs() + y.abs();
    let rescaled = || {
        let by = |large: f64| sum.gt(1).select(large, x.lit(large.recip()));
        let result = length(x * by(factor.recip()), y * by(factor.recip())) * by(factor);
        let infinite = x.abs().equals(f64::INFINITY) | y.abs().equals(f64::INFINITY);
        [infinite.select(f64::INFINITY, result)]
    };
    let extreme = !sum.lt(reach) | (sum.lt(reach.recip()) & sum.gt(0));
    unless(context.flow, extreme, rescaled, [length(x, y)])[0]
}
