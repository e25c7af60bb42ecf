//! The methods of float scalars and tuples.

use super::methods::{componentwise, number, raise};
use super::*;
use crate::op::Op;
use crate::scalar::Element;

/// A [`Val`] or a [`Tuple`] of floats.
///
/// `docs/library.md` in the repository gives the errors of the elementary functions.
pub trait Real<E: FloatElement = f32>: Numeric<E> {
    componentwise! {
        /// The square root.
        sqrt() -> Self = Sqrt;
        /// Rounds down.
        floor() -> Self = Floor;
        /// Rounds up.
        ceil() -> Self = Ceil;
        /// Rounds toward zero.
        trunc() -> Self = Trunc;
        /// Rounds halves away from zero.
        round() -> Self = Round;
        /// Rounds halves to even.
        round_ties_even() -> Self = RoundEven;
        /// `self * a + b`, rounded once.
        mul_add(a, b) -> Self = Fma;
        /// This magnitude with the sign of `sign`, where a NaN counts as positive.
        copysign(sign) -> Self = CopySign;
        /// `e^self`.
        exp() -> Self = Exp;
        /// `2^self`.
        exp2() -> Self = Exp2;
        /// `e^self - 1`, accurate near zero.
        exp_m1() -> Self = ExpM1;
        /// The natural logarithm.
        ln() -> Self = Ln;
        /// The logarithm to base 2.
        log2() -> Self = Log2;
        /// The logarithm to base 10.
        log10() -> Self = Log10;
        /// `ln(1 + self)`, accurate near zero.
        ln_1p() -> Self = Ln1p;
        /// `self` to the power `other`.
        powf(other) -> Self = Powf;
        /// The cube root.
        cbrt() -> Self = Cbrt;
        /// `sqrt(self^2 + other^2)`, with no overflow on the way.
        hypot(other) -> Self = Hypot;
        /// The sine of an angle in radians.
        sin() -> Self = Sin;
        /// The cosine of an angle in radians.
        cos() -> Self = Cos;
        /// The tangent of an angle in radians.
        tan() -> Self = Tan;
        /// The arcsine, from -pi/2 to pi/2.
        asin() -> Self = Asin;
        /// The arccosine, from 0 to pi.
        acos() -> Self = Acos;
        /// The arctangent, from -pi/2 to pi/2.
        atan() -> Self = Atan;
        /// The angle of the point (`other`, `self`), from -pi to pi.
        atan2(other) -> Self = Atan2;
        /// The hyperbolic sine.
        sinh() -> Self = Sinh;
        /// The hyperbolic cosine.
        cosh() -> Self = Cosh;
        /// The hyperbolic tangent.
        tanh() -> Self = Tanh;
        /// The inverse hyperbolic sine.
        asinh() -> Self = Asinh;
        /// The inverse hyperbolic cosine.
        acosh() -> Self = Acosh;
        /// The inverse hyperbolic tangent.
        atanh() -> Self = Atanh;
    }

    /// The sine and the cosine.
    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// The logarithm to `base`: `self.ln() / base.ln()`.
    fn log(self, base: impl Arg<Self, E>) -> Self {
        self.ln() / Arg::<Self, E>::spread(base).ln()
    }

    /// `self` to a whole power, by repeated squaring in `f64`.
    fn powi(self, exponent: impl Arg<Val<i32>, i32>) -> Self {
        let exponent: Val<i32> = exponent.spread();
        match exponent.to_host() {
            // These round once, so they need no wider type.
            Some(-1) => self.recip(),
            Some(0..=2) => raise(self, exponent.cast()),
            _ => assemble(components(self).map(|base| {
                let power = raise(base.cast::<f64>(), exponent.unsigned_abs());
                exponent.cmplt(0).select(power.recip(), power).cast()
            })),
        }
    }

    /// Converts degrees to radians.
    fn to_radians(self) -> Self {
        self * number::<E>(1f64.to_radians())
    }

    /// Converts radians to degrees.
    fn to_degrees(self) -> Self {
        self * number::<E>(1f64.to_degrees())
    }

    /// Whether each component has a minus sign, as -0 does. A NaN counts as positive.
    fn is_sign_negative(self) -> Self::With<bool> {
        map::<E, Self>(Op::CopySign, &[Val::<E>::ONE.run(), self.run()]).cmplt(Val::ZERO)
    }

    /// The opposite of [`is_sign_negative`](Self::is_sign_negative).
    fn is_sign_positive(self) -> Self::With<bool> {
        map(Op::Not, &[self.is_sign_negative().run()])
    }

    /// `self - self.trunc()`.
    fn fract(self) -> Self {
        self - self.trunc()
    }

    /// `self - self.floor()`, as in GLSL.
    fn fract_gl(self) -> Self {
        self - self.floor()
    }

    /// `1 / self`.
    fn recip(self) -> Self {
        map(Op::Div, &[Val::<E>::ONE.run(), self.run()])
    }

    /// `self + (to - self) * t`, with one fused step.
    fn lerp(self, to: impl Arg<Self, E>, t: impl Arg<Self, E>) -> Self {
        (Arg::<Self, E>::spread(to) - self).mul_add(t, self)
    }

    /// The `t` for which `from.lerp(to, t)` is `self`.
    fn inverse_lerp(self, from: impl Arg<Self, E>, to: impl Arg<Self, E>) -> Self {
        let (from, to): (Self, Self) = (from.spread(), to.spread());
        (self - from) / (to - from)
    }

    /// Maps the range `in_start..in_end` to `out_start..out_end`, with no clamping.
    fn remap(
        self,
        in_start: impl Arg<Self, E>,
        in_end: impl Arg<Self, E>,
        out_start: impl Arg<Self, E>,
        out_end: impl Arg<Self, E>,
    ) -> Self {
        Arg::<Self, E>::spread(out_start).lerp(out_end, self.inverse_lerp(in_start, in_end))
    }

    /// `self.clamp(0.0, 1.0)`.
    fn saturate(self) -> Self {
        self.clamp(Val::ZERO, Val::ONE)
    }

    /// 0 where `x` is below `self`, else 1. GLSL's `step(edge, x)` is `edge.step(x)`.
    fn step(self, x: impl Arg<Self, E>) -> Self {
        Arg::<Self, E>::spread(Val::<E>::ONE).replace_where(self.cmpgt(x), Val::ZERO)
    }

    /// A straight ramp from 0 at `edge0` to 1 at `edge1`, which may be in either order.
    fn linstep(self, edge0: impl Arg<Self, E>, edge1: impl Arg<Self, E>) -> Self {
        self.inverse_lerp(edge0, edge1).saturate()
    }

    /// A cubic ramp from 0 at `edge0` to 1 at `edge1`: GLSL's `smoothstep(edge0, edge1, self)`.
    fn smoothstep(self, edge0: impl Arg<Self, E>, edge1: impl Arg<Self, E>) -> Self {
        let t = self.linstep(edge0, edge1);
        t * t * t.polynomial(&[3.0, -2.0].map(number::<E>))
    }

    /// A quintic [`smoothstep`](Self::smoothstep), whose curvature is zero at both edges too.
    fn smootherstep(self, edge0: impl Arg<Self, E>, edge1: impl Arg<Self, E>) -> Self {
        quintic_fade(self.linstep(edge0, edge1))
    }

    /// The polynomial with these `coefficients`, constant term first, by fused Horner steps.
    fn polynomial(self, coefficients: &[impl Arg<Self, E>]) -> Self {
        let terms = coefficients.iter().rev().map(|&term| Arg::<Self, E>::spread(term));
        terms.reduce(|sum, term| sum.mul_add(self, term)).unwrap_or(Self::zeroed())
    }

    /// Whether every component is within `tolerance` of `other`'s.
    fn abs_diff_eq(self, other: impl Arg<Self, E>, tolerance: impl Arg<Self, E>) -> Val<bool> {
        fold(Op::And, (self - Arg::<Self, E>::spread(other)).abs().cmple(tolerance))
    }

    /// The Euclidean length.
    fn length(self) -> Val<E> {
        self.length_squared().sqrt()
    }

    /// The Euclidean distance to `other`.
    fn distance(self, other: impl Arg<Self, E>) -> Val<E> {
        self.distance_squared(other).sqrt()
    }

    /// The vector of length 1 in this direction.
    fn normalize(self) -> Self {
        self * self.length().recip()
    }

    /// Whether any component is NaN.
    fn is_nan(self) -> Val<bool> {
        fold(Op::Or, self.cmpne(self))
    }

    /// Whether every component is finite.
    fn is_finite(self) -> Val<bool> {
        fold(Op::And, self.abs().cmplt(number::<E>(f64::INFINITY)))
    }

    /// Whether any component is infinite.
    fn is_infinite(self) -> Val<bool> {
        fold(Op::Or, self.abs().cmpeq(number::<E>(f64::INFINITY)))
    }

    /// The representation. Every NaN gives that of `NAN`.
    fn to_bits(self) -> Self::With<E::Bits> {
        let canonical = self.replace_where(self.cmpne(self), number::<E>(f64::NAN));
        map(Op::Bitcast(E::Bits::SCALAR), &[canonical.run()])
    }

    /// The value with this representation.
    fn from_bits(bits: Self::With<E::Bits>) -> Self {
        map(Op::Bitcast(E::SCALAR), &[bits.run()])
    }
}

/// `6 t^5 - 15 t^4 + 10 t^3`.
pub(super) fn quintic_fade<E: FloatElement, V: Real<E>>(t: V) -> V {
    t * t * t * t.polynomial(&[10.0, -15.0, 6.0].map(number::<E>))
}

impl<E: FloatElement> Real<E> for Val<E> {}
impl<E: FloatElement, const N: usize> Real<E> for Tuple<E, N> {}
