//! The methods that scalars and tuples share. The traits also serve as bounds in generic functions.

use std::ops::*;

use bytemuck::TransparentWrapper;

use super::*;
use crate::op::Op;
use crate::record::Handle;
use crate::scalar::{Constant, Element, Scalar};
use crate::staging::{PerPixel, Staged};

/// Declares methods that record one operation on each component.
macro_rules! componentwise {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) -> $result:ty = $op:ident;)*) => {$(
        $(#[$doc])*
        fn $name(self $(, $arg: impl Arg<Self, E>)*) -> $result {
            map(Op::$op, &[self.run() $(, $arg.value().run())*])
        }
    )*};
}

/// A [`Val`] or a [`Tuple`] of `E`s.
pub trait Vector<E: Element>:
    Pixel + Operand<E, Value = Self> + Fits<Self> + Staged<Stage = PerPixel>
{
    /// The same shape, with elements of type `U`.
    type With<U: Element>: Vector<U, With<E> = Self>;

    #[doc(hidden)]
    fn run(&self) -> (Scalar, &[Handle]);

    #[doc(hidden)]
    fn handles_mut(&mut self) -> &mut [Handle];

    /// Converts each component as `as` does. To `bool`, it compares with zero.
    fn cast<U: Element>(self) -> Self::With<U> {
        let zero = Val::<E>::ZERO;
        match U::SCALAR {
            Scalar::Bool => map(Op::Ne, &[self.run(), zero.run()]),
            to => map(Op::Cast(to), &[self.run()]),
        }
    }

    componentwise! {
        /// `==` on each component.
        cmpeq(other) -> Self::With<bool> = Eq;
        /// `!=` on each component.
        cmpne(other) -> Self::With<bool> = Ne;
        /// `<` on each component.
        cmplt(other) -> Self::With<bool> = Lt;
        /// `<=` on each component.
        cmple(other) -> Self::With<bool> = Le;
    }

    /// `>` on each component.
    fn cmpgt(self, other: impl Arg<Self, E>) -> Self::With<bool> {
        map(Op::Lt, &[other.value().run(), self.run()])
    }

    /// `>=` on each component.
    fn cmpge(self, other: impl Arg<Self, E>) -> Self::With<bool> {
        map(Op::Le, &[other.value().run(), self.run()])
    }

    /// Each component of `then` where `mask` is true, else this one's.
    fn replace_where(self, mask: Self::With<bool>, then: impl Arg<Self, E>) -> Self {
        map(Op::Select, &[mask.run(), then.value().run(), self.run()])
    }
}

impl<E: Element> Vector<E> for Val<E> {
    type With<U: Element> = Val<U>;

    fn run(&self) -> (Scalar, &[Handle]) {
        (E::SCALAR, std::slice::from_ref(&self.0))
    }

    fn handles_mut(&mut self) -> &mut [Handle] {
        std::slice::from_mut(&mut self.0)
    }
}

impl<E: Element, const N: usize> Vector<E> for Tuple<E, N> {
    type With<U: Element> = Tuple<U, N>;

    fn run(&self) -> (Scalar, &[Handle]) {
        (E::SCALAR, Val::peel_slice(&self.0))
    }

    fn handles_mut(&mut self) -> &mut [Handle] {
        Val::peel_slice_mut(&mut self.0)
    }
}

/// Has `+`, `-`, `*`, `/` and `%` with an `R` on the right, and their assigning forms.
pub trait Arithmetic<R>:
    Add<R, Output = Self>
    + Sub<R, Output = Self>
    + Mul<R, Output = Self>
    + Div<R, Output = Self>
    + Rem<R, Output = Self>
    + AddAssign<R>
    + SubAssign<R>
    + MulAssign<R>
    + DivAssign<R>
    + RemAssign<R>
{
}

impl<E: Number, R: Operand<E, Value = Self>> Arithmetic<R> for Val<E> {}
impl<E: Number, const N: usize, R: Arg<Self, E>> Arithmetic<R> for Tuple<E, N> {}

/// A number of the element type, for formulas that serve several types.
pub(crate) fn number<E: Element>(value: f64) -> E {
    E::from_constant(Constant::float(E::SCALAR, value))
}

/// `base` to the power `exponent`, by repeated squaring.
pub(super) fn raise<E: Number, V: Numeric<E>>(base: V, exponent: Val<u32>) -> V {
    let bits = exponent.to_host().map_or(32, |known| 32 - known.leading_zeros());
    let (mut square, mut product) = (base, None::<V>);
    let one: V = Val::<E>::ONE.spread();
    for bit in 0..bits {
        let wanted = (exponent & (1u32 << bit)).cmpne(0);
        let with = || product.map_or(square, |product| product * square);
        product = match wanted.to_host() {
            Some(false) => product,
            Some(true) => Some(with()),
            None => Some(wanted.select(with(), product.unwrap_or(one))),
        };
        square = square * square;
    }
    product.unwrap_or(one)
}

/// A [`Val`] or a [`Tuple`] of integers or floats.
pub trait Numeric<E: Number = f32>:
    Vector<E> + Arithmetic<Self> + Arithmetic<Val<E>> + Arithmetic<E> + Neg<Output = Self>
{
    componentwise! {
        /// The magnitude. The least value of a signed integer stays as it is.
        abs() -> Self = Abs;
        /// The lesser value, ignoring a NaN. Of two that compare equal, it is `other`.
        min(other) -> Self = Min;
        /// The greater value, ignoring a NaN. Of two that compare equal, it is `other`.
        max(other) -> Self = Max;
    }

    /// Limits the value to `lo..=hi`. NaN stays NaN, and `lo` wins if it is above `hi`.
    fn clamp(self, lo: impl Arg<Self, E>, hi: impl Arg<Self, E>) -> Self {
        let (below, above) =
            if E::SCALAR.is_float() { (Op::Lesser, Op::Greater) } else { (Op::Min, Op::Max) };
        let capped: Self = map(below, &[hi.value().run(), self.run()]);
        map(above, &[lo.value().run(), capped.run()])
    }

    /// -1 or 1 by the sign. An integer zero gives 0, and NaN gives NaN.
    fn signum(self) -> Self {
        let one = Val::<E>::ONE;
        if E::SCALAR.is_float() {
            map::<E, Self>(Op::CopySign, &[one.run(), self.run()])
                .replace_where(self.cmpne(self), self)
        } else {
            self.clamp(number::<E>(-1.0), one)
        }
    }

    /// The remainder that is never negative.
    fn rem_euclid(self, divisor: impl Arg<Self, E>) -> Self {
        let divisor: Self = divisor.spread();
        let rest = self % divisor;
        rest.replace_where(rest.cmplt(Val::ZERO), rest + divisor.abs())
    }

    /// The quotient that goes with [`rem_euclid`](Self::rem_euclid).
    fn div_euclid(self, divisor: impl Arg<Self, E>) -> Self {
        let divisor: Self = divisor.spread();
        let quotient = self / divisor;
        let quotient: Self =
            if E::SCALAR.is_float() { map(Op::Trunc, &[quotient.run()]) } else { quotient };
        quotient.replace_where((self % divisor).cmplt(Val::ZERO), quotient - divisor.signum())
    }

    /// The sum of the components, from left to right.
    fn element_sum(self) -> Val<E> {
        fold(Op::Add, self)
    }

    /// The product of the components, from left to right.
    fn element_product(self) -> Val<E> {
        fold(Op::Mul, self)
    }

    /// The least component.
    fn min_element(self) -> Val<E> {
        fold(Op::Min, self)
    }

    /// The greatest component.
    fn max_element(self) -> Val<E> {
        fold(Op::Max, self)
    }

    /// The dot product, summed from left to right.
    fn dot(self, other: impl Arg<Self, E>) -> Val<E> {
        (self * Arg::<Self, E>::spread(other)).element_sum()
    }

    /// The square of the length.
    fn length_squared(self) -> Val<E> {
        self.dot(self)
    }

    /// The square of the distance to `other`.
    fn distance_squared(self, other: impl Arg<Self, E>) -> Val<E> {
        (self - Arg::<Self, E>::spread(other)).length_squared()
    }
}

impl<E: Number> Numeric<E> for Val<E> {}
impl<E: Number, const N: usize> Numeric<E> for Tuple<E, N> {}

/// A [`Val`] or a [`Tuple`] of floats.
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
        let one: Self = Val::<E>::ONE.spread();
        match exponent.to_host() {
            // These round once, so they need no wider type.
            Some(-1) => self.recip(),
            Some(small @ 0..=2) => raise(self, Val::from(small as u32)),
            _ => {
                let mut result = one;
                for (place, &base) in result.handles_mut().iter_mut().zip(self.run().1) {
                    let base = Val::<E>::from_handle(base).cast::<f64>();
                    let power = raise(base, exponent.abs().cast());
                    *place = exponent.cmplt(0).select(power.recip(), power).cast::<E>().0;
                }
                result
            }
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

impl<E: FloatElement> Real<E> for Val<E> {}
impl<E: FloatElement, const N: usize> Real<E> for Tuple<E, N> {}

/// A [`Val`] or a [`Tuple`] of integers. Their operators wrap.
pub trait Integral<E: IntElement = i32>: Numeric<E> {
    componentwise! {
        /// The same as `+`.
        wrapping_add(other) -> Self = Add;
        /// The same as `-`.
        wrapping_sub(other) -> Self = Sub;
        /// The same as `*`.
        wrapping_mul(other) -> Self = Mul;
        /// The same as `/`.
        wrapping_div(other) -> Self = Div;
        /// The same as `%`.
        wrapping_rem(other) -> Self = Rem;
        /// The same as unary `-`.
        wrapping_neg() -> Self = Neg;
        /// The same as `abs`.
        wrapping_abs() -> Self = Abs;
        /// The sum, limited to the type's range.
        saturating_add(other) -> Self = SaturatingAdd;
        /// The difference, limited to the type's range.
        saturating_sub(other) -> Self = SaturatingSub;
    }

    /// The distance to `other`.
    fn abs_diff(self, other: impl Arg<Self, E>) -> Self::With<E::Unsigned> {
        (self.max(other) - self.min(other)).cast()
    }

    /// The number of set bits.
    fn count_ones(self) -> Self::With<u32> {
        map(Op::Cast(Scalar::U32), &[map::<E, Self>(Op::CountOnes, &[self.run()]).run()])
    }

    /// The number of clear bits above the highest set one.
    fn leading_zeros(self) -> Self::With<u32> {
        map(Op::Cast(Scalar::U32), &[map::<E, Self>(Op::LeadingZeros, &[self.run()]).run()])
    }
}

impl<E: IntElement> Integral<E> for Val<E> {}
impl<E: IntElement, const N: usize> Integral<E> for Tuple<E, N> {}
