//! Intervals and congruences. They are computed in `i128`, and then wrapped as the type would be.

use super::Fact;
use crate::op::Op;
use crate::scalar::{Constant, Scalar};

/// The integers in `low..=high` that differ from `low` by a multiple of `modulus`.
///
/// Both ends are among them, so each half of the fact tightens the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IntFact {
    /// The least.
    pub low: i128,
    /// The greatest.
    pub high: i128,
    /// The step between them; 0 if there is only one.
    pub modulus: i128,
}

pub(crate) fn gcd(a: i128, b: i128) -> i128 {
    let (mut a, mut b) = (a.abs(), b.abs());
    while b != 0 && a != 1 {
        (a, b) = (b, a % b);
    }
    a
}

impl IntFact {
    pub(crate) fn any(ty: Scalar) -> Self {
        let (low, high) = ty.int_range();
        Self::between(low, high)
    }

    pub(crate) fn of(value: i128) -> Self {
        Self::between(value, value)
    }

    pub(crate) fn between(low: i128, high: i128) -> Self {
        Self { low, high, modulus: (low != high).into() }
    }

    /// The numbers in `low..=high` that are congruent to `member`; `None` if there are none.
    pub(crate) fn congruent(low: i128, high: i128, modulus: i128, member: i128) -> Option<Self> {
        let (low, high) = match modulus {
            0 => (low.max(member), high.min(member)),
            1 => (low, high),
            _ => (
                low + (member - low).rem_euclid(modulus),
                high - (high - member).rem_euclid(modulus),
            ),
        };
        (low <= high).then_some(Self { low, high, modulus: if low == high { 0 } else { modulus } })
    }

    pub(super) fn contains(self, value: i128) -> bool {
        Self::congruent(value.max(self.low), value.min(self.high), self.modulus, self.low).is_some()
    }

    /// Those in `low..=high`. If there are none, the code cannot run, and any fact will do.
    pub(super) fn within(self, low: i128, high: i128) -> Self {
        Self::congruent(low.max(self.low), high.min(self.high), self.modulus, self.low)
            .unwrap_or(self)
    }

    pub(super) fn union(self, other: Self) -> Self {
        let modulus = gcd(gcd(self.modulus, other.modulus), self.low - other.low);
        Self { low: self.low.min(other.low), high: self.high.max(other.high), modulus }
    }

    pub(super) fn never_congruent(self, other: Self) -> bool {
        (self.low - other.low)
            .checked_rem(gcd(self.modulus, other.modulus))
            .is_some_and(|rest| rest != 0)
    }

    /// Whether `ty` holds them all.
    pub fn fits(self, ty: Scalar) -> bool {
        let (min, max) = ty.int_range();
        min <= self.low && self.high <= max
    }

    /// Whether all are multiples of `factor`.
    pub fn is_multiple_of(self, factor: i128) -> bool {
        factor != 0 && self.low % factor == 0 && self.modulus % factor == 0
    }

    /// The number of low bits that are clear in all.
    pub fn trailing_zeros(self) -> u32 {
        (self.low | self.modulus).trailing_zeros().min(64)
    }

    /// The true sums.
    pub fn plus(self, other: Self) -> Self {
        Self {
            low: self.low + other.low,
            high: self.high + other.high,
            modulus: gcd(self.modulus, other.modulus),
        }
    }

    /// The true negations.
    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    /// The true products, unless they are too large to work with.
    pub fn times(self, other: Self) -> Option<Self> {
        let product =
            |a: i128, b: i128| a.checked_mul(b).filter(|product| product.unsigned_abs() < 1 << 120);
        let corners = [
            product(self.low, other.low)?,
            product(self.low, other.high)?,
            product(self.high, other.low)?,
            product(self.high, other.high)?,
        ];
        let modulus = gcd(
            gcd(product(self.modulus, other.low)?, product(other.modulus, self.low)?),
            product(self.modulus, other.modulus)?,
        );
        Self::congruent(*corners.iter().min()?, *corners.iter().max()?, modulus, corners[0])
    }

    fn wrapped(self, ty: Scalar) -> Self {
        if self.fits(ty) {
            return self;
        }
        let low = Constant::int(ty, self.low).as_int();
        let moved = Self { low, high: low + (self.high - self.low), ..self };
        let (min, max) = ty.int_range();
        if moved.fits(ty) {
            moved
        } else {
            Self::congruent(min, max, gcd(self.modulus, max - min + 1), low)
                .unwrap_or(Self::any(ty))
        }
    }

    fn magnitude(self) -> i128 {
        self.high.max(-self.low)
    }

    /// The results of a function that never decreases.
    fn through(self, function: impl Fn(i128) -> i128) -> Self {
        Self::between(function(self.low), function(self.high))
    }
}

/// The fact of an operation whose result is an integer.
pub(super) fn apply(op: Op, ty: Scalar, operands: &[Fact], twice: bool) -> IntFact {
    exact(op, ty, operands, twice).map_or(IntFact::any(ty), |fact| fact.wrapped(ty))
}

/// The results before they wrap.
fn exact(op: Op, ty: Scalar, operands: &[Fact], twice: bool) -> Option<IntFact> {
    let (a, b) = (operands[0].int(), operands[operands.len() - 1].int());
    let (min, max) = ty.int_range();
    let count = (b.modulus == 0).then(|| b.low as u32 & (ty.bits() - 1));
    let all_ones = |value: i128| (1 << (128 - value.leading_zeros())) - 1;
    let aligned = |low, high, zeros: u32| IntFact::congruent(low, high, 1 << zeros, 0);
    match (op, operands[0]) {
        (Op::Cast(_) | Op::CastInRange(_), Fact::Float(float)) => {
            let fact = IntFact::between(
                Constant::float(ty, float.low).as_int(),
                Constant::float(ty, float.high).as_int(),
            );
            Some(if float.nan { fact.union(IntFact::of(0)) } else { fact })
        }
        (_, Fact::Float(_)) => None,
        (Op::Cast(_) | Op::Bitcast(_), _) => Some(a),
        (Op::Add, _) => Some(a.plus(b)),
        (Op::Sub, _) => Some(a.plus(b.negated())),
        (Op::Mul, _) if twice => a.times(a).map(|square| square.within(0, square.high)),
        (Op::Mul, _) => a.times(b),
        (Op::Neg, _) => Some(a.negated()),
        (Op::Not, _) => Some(a.negated().plus(IntFact::of(-1))),
        (Op::Abs, _) => Some(IntFact::between(a.low.max(-a.high).max(0), a.magnitude())),
        (Op::Min, _) => Some(a.union(b).within(min, a.high.min(b.high))),
        (Op::Max, _) => Some(a.union(b).within(a.low.max(b.low), max)),
        (Op::SaturatingAdd, _) => Some(a.plus(b).through(|sum| sum.clamp(min, max))),
        (Op::SaturatingSub, _) => Some(a.plus(b.negated()).through(|sum| sum.clamp(min, max))),
        (Op::Div, _) if b.low > 0 => {
            Some(a.through(|a| a / b.low).union(a.through(|a| a / b.high)))
                .map(|fact| IntFact::between(fact.low, fact.high))
        }
        (Op::Div, _) => Some(IntFact::between(
            if a.low < 0 || b.low < 0 { -a.magnitude() } else { 0 },
            a.magnitude(),
        )),
        (Op::Rem, _) => {
            let largest = (b.magnitude() - 1).max(0);
            let (low, high) = (a.low.clamp(-largest, 0), a.high.clamp(0, largest));
            // A remainder differs from its dividend by a multiple of the divisor.
            let modulus = if b.contains(0) { 1 } else { gcd(a.modulus, gcd(b.low, b.modulus)) };
            IntFact::congruent(low, high, modulus, a.low)
        }
        (Op::Shl, _) => a.times(IntFact::of(1 << count?)),
        (Op::Shr, _) => {
            Some(count.map_or(IntFact::between(a.low.min(0), a.high.max(0)), |count| {
                a.through(|a| a >> count)
            }))
        }
        (Op::And, _) => {
            let limits = [a, b].into_iter().filter(|fact| fact.low >= 0).map(|fact| fact.high);
            let (low, high) = limits.min().map_or((min, max), |high| (0, high));
            aligned(low, high, a.trailing_zeros().max(b.trailing_zeros()))
        }
        (Op::Or | Op::Xor, _) if a.low >= 0 && b.low >= 0 => {
            let low = if op == Op::Or { a.low.max(b.low) } else { 0 };
            aligned(low, all_ones(a.high | b.high), a.trailing_zeros().min(b.trailing_zeros()))
        }
        (Op::CountOnes | Op::LeadingZeros, _) => Some(IntFact::between(0, ty.bits().into())),
        _ => None,
    }
}
