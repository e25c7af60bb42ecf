//! What the formulas for `f32` and `f64` share: polynomials, exponents and extra precision.

use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::term::{Flow, Term};

/// Where a formula is built, and how accurate it must be.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub flow: &'a dyn Flow,
    /// Whether the cheaper `f32` forms are wanted.
    pub fast: bool,
    /// Whether they may use the target's estimates.
    pub estimates: bool,
}

impl<'a> Context<'a> {
    /// `a / b`, where the fast form can bear an error of 2 ULP.
    pub fn quotient(self, a: Term<'a>, b: Term<'a>) -> Term<'a> {
        Term::apply(if self.estimates { Op::EstimateDiv } else { Op::Div }, &[a, b])
    }

    /// The square root, likewise.
    pub fn root(self, x: Term<'a>) -> Term<'a> {
        Term::apply(if self.estimates { Op::EstimateSqrt } else { Op::Sqrt }, &[x])
    }
}

/// One function's coefficients at each accuracy.
pub struct Polynomial {
    pub fast: &'static [f32],
    pub single: &'static [f32],
    pub double: &'static [f64],
}

impl Polynomial {
    /// The value at `x`, by Horner's rule.
    pub fn at<'a>(&self, context: Context<'a>, x: Term<'a>) -> Term<'a> {
        let single = if context.fast { self.fast } else { self.single };
        let coefficients =
            by_type(x, single.iter().map(|&c| f64::from(c)).collect(), self.double.to_vec());
        let terms = coefficients.into_iter().rev().map(|coefficient| x.lit(coefficient));
        terms.reduce(|sum, coefficient| sum.mul_add(x, coefficient)).expect("none is empty")
    }

    /// `x^3 P(x^2)`: what an odd function adds to `x`.
    pub fn odd_tail<'a>(&self, context: Context<'a>, x: Term<'a>) -> Term<'a> {
        x * x * x * self.at(context, x * x)
    }
}

/// `single` if `x` is an `f32`, else `double`.
pub fn by_type<T>(x: Term<'_>, single: T, double: T) -> T {
    if x.ty() == Scalar::F32 { single } else { double }
}

/// The number of stored significand bits.
pub fn fraction_bits(x: Term<'_>) -> i128 {
    i128::from(x.ty().precision()) - 1
}

/// The exponent field of 1.
pub fn bias(x: Term<'_>) -> i128 {
    by_type(x, 127, 1023)
}

/// The representation, as a signed integer.
pub fn signed_bits(x: Term<'_>) -> Term<'_> {
    x.bitcast(by_type(x, Scalar::I32, Scalar::I64))
}

/// Adding this rounds to a whole number, whose parity is then the sum's lowest bit.
pub fn rounder(x: Term<'_>) -> i128 {
    3 << (fraction_bits(x) - 1)
}

/// Adding this rounds a small number to a whole one, and leaves that plus the exponent bias in the
/// low bits of the sum.
pub fn shifter(x: Term<'_>) -> i128 {
    rounder(x) + bias(x)
}

/// `2^n`, from `n + shifter`, where `n` is the exponent of a normal number.
pub fn shifted_power(shifted: Term<'_>) -> Term<'_> {
    (shifted.bits() << fraction_bits(shifted)).bitcast(shifted.ty())
}

/// `2^n`, where the float `n` is the exponent of a normal number.
pub fn power(n: Term<'_>) -> Term<'_> {
    shifted_power(n + shifter(n))
}

/// A constant as the nearest float of `x`'s type, and the rest. `beyond` is what `value` lacks.
pub fn split(x: Term<'_>, (value, beyond): (f64, f64)) -> (f64, f64) {
    let high = Constant::float(x.ty(), value).as_float();
    (high, value - high + beyond)
}

/// A sum and its rounding error.
pub fn exact_sum<'a>(a: Term<'a>, b: Term<'a>) -> (Term<'a>, Term<'a>) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// [`exact_sum`], where `large` is zero or at least as large as `small`.
pub fn ordered_sum<'a>(large: Term<'a>, small: Term<'a>) -> (Term<'a>, Term<'a>) {
    let sum = large + small;
    (sum, small - (sum - large))
}

/// A product and its rounding error.
pub fn exact_product<'a>(a: Term<'a>, b: Term<'a>) -> (Term<'a>, Term<'a>) {
    let product = a * b;
    (product, a.mul_add(b, -product))
}

/// A non-negative `magnitude` with the sign bit of `sign`.
pub fn with_sign<'a>(magnitude: Term<'a>, sign: Term<'a>) -> Term<'a> {
    let top = 1 << (sign.ty().bits() - 1);
    (magnitude.bits() | (sign.bits() & top)).bitcast(sign.ty())
}
