//! The methods of integer scalars and tuples.

use super::methods::{componentwise, gaps, raise};
use super::*;
use crate::op::Op;
use crate::scalar::{Constant, Element, Scalar};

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
        gaps(self, other.spread()).cast()
    }

    /// The number of set bits.
    fn count_ones(self) -> Self::With<u32> {
        map(Op::Cast(Scalar::U32), &[map::<E, Self>(Op::CountOnes, &[self.run()]).run()])
    }

    /// The number of clear bits above the highest set one.
    fn leading_zeros(self) -> Self::With<u32> {
        map(Op::Cast(Scalar::U32), &[map::<E, Self>(Op::LeadingZeros, &[self.run()]).run()])
    }

    /// The number of clear bits.
    fn count_zeros(self) -> Self::With<u32> {
        inverted(self).count_ones()
    }

    /// The number of set bits above the highest clear one.
    fn leading_ones(self) -> Self::With<u32> {
        inverted(self).leading_zeros()
    }

    /// The number of clear bits below the lowest set one.
    fn trailing_zeros(self) -> Self::With<u32> {
        assemble(components(self).map(|x| (!x & (x - Val::ONE)).count_ones()))
    }

    /// The number of set bits below the lowest clear one.
    fn trailing_ones(self) -> Self::With<u32> {
        inverted(self).trailing_zeros()
    }

    /// The base 2 logarithm, rounded down. It is 0 where std's would panic.
    fn ilog2(self) -> Self::With<u32> {
        let top = E::SCALAR.bits() - 1;
        assemble(components(self.max(Val::ONE)).map(|x| top - x.leading_zeros()))
    }

    /// The magnitude, in a type that always holds it.
    fn unsigned_abs(self) -> Self::With<E::Unsigned> {
        self.abs().cast()
    }

    /// Whether each component is below zero.
    fn is_negative(self) -> Self::With<bool> {
        self.cmplt(Val::ZERO)
    }

    /// Whether each component is above zero.
    fn is_positive(self) -> Self::With<bool> {
        self.cmpgt(Val::ZERO)
    }

    /// Whether each component is 1, 2, 4, 8 and so on.
    fn is_power_of_two(self) -> Self::With<bool> {
        assemble(components(self).map(|x| x.is_positive() & (x & (x - Val::ONE)).cmpeq(Val::ZERO)))
    }

    /// Whether `divisor` goes into each component exactly. Only 0 is a multiple of 0.
    fn is_multiple_of(self, divisor: impl Arg<Self, E>) -> Self::With<bool> {
        let divisor: Self = divisor.spread();
        (self % divisor).replace_where(divisor.cmpeq(Val::ZERO), self).cmpeq(Val::ZERO)
    }

    /// The least power of two that is not below `self`. It wraps if the type cannot hold that.
    fn next_power_of_two(self) -> Self {
        assemble(components(self).map(|x| {
            x.cmple(Val::ONE).select(Val::ONE, Val::<E>::ONE << (x - Val::ONE).ilog2() << 1)
        }))
    }

    /// The quotient, rounded up. A zero divisor gives 0.
    fn div_ceil(self, divisor: impl Arg<Self, E>) -> Self {
        pairwise(self, Arg::<Self, E>::spread(divisor), |a, b: Val<E>| {
            let rest = a % b;
            let short = rest.cmpne(Val::ZERO) & !(rest ^ b).is_negative();
            a / b + short.cast::<E>()
        })
    }

    /// `self` to the power `exponent`, wrapping.
    fn pow(self, exponent: impl Arg<Self::With<u32>, u32>) -> Self {
        pairwise(self, Arg::<Self::With<u32>, u32>::spread(exponent), raise)
    }

    /// The same as [`pow`](Self::pow).
    fn wrapping_pow(self, exponent: impl Arg<Self::With<u32>, u32>) -> Self {
        self.pow(exponent)
    }

    /// The same as `<<`.
    fn wrapping_shl(self, count: impl Arg<Self::With<u32>, u32>) -> Self {
        pairwise(self, Arg::<Self::With<u32>, u32>::spread(count), |x, count: Val<u32>| x << count)
    }

    /// The same as `>>`.
    fn wrapping_shr(self, count: impl Arg<Self::With<u32>, u32>) -> Self {
        pairwise(self, Arg::<Self::With<u32>, u32>::spread(count), |x, count: Val<u32>| x >> count)
    }

    /// Shifts left, and brings the bits that fall off back in on the right.
    fn rotate_left(self, count: impl Arg<Self::With<u32>, u32>) -> Self {
        pairwise(self, Arg::<Self::With<u32>, u32>::spread(count), rotate_left)
    }

    /// Shifts right, and brings the bits that fall off back in on the left.
    fn rotate_right(self, count: impl Arg<Self::With<u32>, u32>) -> Self {
        pairwise(self, Arg::<Self::With<u32>, u32>::spread(count), |x, count: Val<u32>| {
            rotate_left(x, -count)
        })
    }

    /// The bytes in the opposite order.
    fn swap_bytes(self) -> Self {
        assemble(components(self).map(|x| reverse_groups(x, 8)))
    }

    /// The bits in the opposite order.
    fn reverse_bits(self) -> Self {
        assemble(components(self).map(|x| reverse_groups(x, 1)))
    }

    /// The product, limited to the type's range.
    fn saturating_mul(self, other: impl Arg<Self, E>) -> Self {
        let (least, greatest) = E::SCALAR.int_range();
        pairwise(self, Arg::<Self, E>::spread(other), |a, b: Val<E>| {
            match (E::SCALAR.bits(), least) {
                (..=16, ..0) => clamped_product::<E, i32>(a, b),
                (..=16, _) => clamped_product::<E, u32>(a, b),
                (32, ..0) => clamped_product::<E, i64>(a, b),
                (32, _) => clamped_product::<E, u64>(a, b),
                _ => {
                    let limit =
                        (a ^ b).is_negative().select(whole::<E>(least), whole::<E>(greatest));
                    let room = limit.unsigned_abs() / b.unsigned_abs().max(Val::ONE);
                    (b.cmpne(Val::ZERO) & a.unsigned_abs().cmpgt(room)).select(limit, a * b)
                }
            }
        })
    }
}

fn whole<E: IntElement>(value: i128) -> Val<E> {
    E::from_constant(Constant::int(E::SCALAR, value)).into()
}

fn inverted<E: IntElement, V: Integral<E>>(value: V) -> V {
    map(Op::Not, &[value.run()])
}

fn pairwise<E: Element, U: Element, V: Vector<E>>(
    a: V,
    b: impl Vector<U>,
    combine: impl Fn(Val<E>, Val<U>) -> Val<E>,
) -> V {
    assemble(components(a).zip(components(b)).map(|(a, b)| combine(a, b)))
}

fn clamped_product<E: IntElement, Wide: IntElement>(a: Val<E>, b: Val<E>) -> Val<E> {
    let (least, greatest) = E::SCALAR.int_range();
    (a.cast::<Wide>() * b.cast::<Wide>()).clamp(whole(least), whole(greatest)).cast()
}

fn rotate_left<E: IntElement>(value: Val<E>, count: Val<u32>) -> Val<E> {
    let bits = value.cast::<E::Unsigned>();
    ((bits << count) | (bits >> -count)).cast()
}

/// Reverses the order of the groups of `size` bits, by swapping ever larger neighbours.
fn reverse_groups<E: IntElement>(value: Val<E>, size: u32) -> Val<E> {
    let widths = (size.ilog2()..E::SCALAR.bits().ilog2()).map(|level| 1u32 << level);
    let swapped = widths.fold(value.cast::<E::Unsigned>(), |bits, width| {
        let lower = whole::<E::Unsigned>(i128::from(u64::MAX) / ((1 << width) + 1));
        ((bits & lower) << width) | ((bits >> width) & lower)
    });
    swapped.cast()
}

impl<E: IntElement> Integral<E> for Val<E> {}
impl<E: IntElement, const N: usize> Integral<E> for Tuple<E, N> {}
