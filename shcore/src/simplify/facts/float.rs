//! Ranges of floats. Rounding never reorders results, so an operation's extremes are at its operands'.

use super::Fact;
use crate::op::Op;
use crate::scalar::{Constant, Scalar};

/// A set of floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatFact {
    /// No number is less. It may be infinite.
    pub low: f64,
    /// No number is greater. It may be infinite.
    pub high: f64,
    /// Whether NaN is among them.
    pub nan: bool,
    /// Whether `-0.0` is among them.
    pub minus_zero: bool,
    /// Every finite one is a whole multiple of two to this power.
    pub grain: i32,
}

const FINEST: i32 = -1074;
/// The grain of zero, which is a multiple of anything.
const COARSEST: i32 = 1024;

fn grain(value: f64) -> i32 {
    if value == 0.0 || !value.is_finite() {
        return COARSEST;
    }
    let bits = value.abs().to_bits();
    ((bits >> 52) as i32).max(1) - 1075 + (bits | 1 << 52).trailing_zeros() as i32
}

impl FloatFact {
    pub(super) const ANY: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        nan: true,
        minus_zero: true,
        grain: FINEST,
    };

    pub(super) fn of(value: f64) -> Self {
        let (nan, minus_zero) = (value.is_nan(), value == 0.0 && value.is_sign_negative());
        let number = if nan { 0.0 } else { value };
        Self { low: number, high: number, nan, minus_zero, grain: grain(value) }
    }

    pub(super) fn contains(self, value: f64) -> bool {
        let one = Self::of(value);
        if one.nan {
            self.nan
        } else {
            self.low <= value
                && value <= self.high
                && one.grain >= self.grain
                && (self.minus_zero || !one.minus_zero)
        }
    }

    pub(super) fn only(self) -> Option<f64> {
        (self.low == self.high && !self.nan && !self.minus_zero).then_some(self.low + 0.0)
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            nan: self.nan || other.nan,
            minus_zero: self.minus_zero || other.minus_zero,
            grain: self.grain.min(other.grain),
        }
    }

    /// The numbers in `low..=high`. If there are none, any fact will do for them.
    pub(super) fn within(self, low: f64, high: f64) -> Self {
        let narrowed =
            Self { low: self.low.max(low), high: self.high.min(high), nan: false, ..self };
        if narrowed.low <= narrowed.high { narrowed.tidied() } else { Self { nan: false, ..self } }
    }

    fn tidied(self) -> Self {
        Self {
            minus_zero: self.minus_zero && self.has_zero(),
            grain: self.grain.clamp(FINEST, COARSEST),
            ..self
        }
    }

    /// Whether a zero of either sign may be among them.
    pub fn has_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    fn has_infinity(self) -> bool {
        self.magnitude().is_infinite()
    }

    /// Whether none is NaN or infinite.
    pub fn is_finite(self) -> bool {
        !self.nan && !self.has_infinity()
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The least absolute value.
    pub fn least(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    /// Whether the sign bit of a number may be set.
    fn may_be_negative(self) -> bool {
        self.low < 0.0 || self.minus_zero
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, minus_zero: self.has_zero(), ..self }
    }
}

/// The fact of an operation whose result is a float. `from` is the type of its first operand.
pub(super) fn apply(op: Op, ty: Scalar, operands: &[Fact], from: Scalar, twice: bool) -> FloatFact {
    let (a, b) = (operands[0].float(), operands[operands.len().min(2) - 1].float());
    let at = |op: Op, values: &[f64]| {
        op.evaluate(
            &values
                .iter()
                .map(|&value| Constant::float(from, value))
                .collect::<smallvec::SmallVec<[_; 3]>>(),
        )
        .as_float()
    };
    let monotonic = |fact: FloatFact| FloatFact {
        low: at(op, &[fact.low]),
        high: at(op, &[fact.high]),
        ..fact
    };
    let corners = |op, a: FloatFact, b: FloatFact| {
        span([a.low, a.high].into_iter().flat_map(|a| [b.low, b.high].map(|b| at(op, &[a, b]))))
    };
    let product = |corners: FloatFact| FloatFact {
        low: if twice { corners.low.max(0.0) } else { corners.low },
        nan: a.nan
            || b.nan
            || (!twice
                && ((a.has_zero() && b.has_infinity()) || (b.has_zero() && a.has_infinity()))),
        minus_zero: !twice
            && (a.may_be_negative() || b.may_be_negative())
            && !keeps_plus_zero(a, b, ty)
            && !keeps_plus_zero(b, a, ty),
        grain: a.grain + b.grain,
        ..corners
    };
    let sum = |a: FloatFact, b: FloatFact, corners| FloatFact {
        nan: a.nan
            || b.nan
            || (a.high == f64::INFINITY && b.low == f64::NEG_INFINITY)
            || (b.high == f64::INFINITY && a.low == f64::NEG_INFINITY),
        minus_zero: a.minus_zero && b.minus_zero,
        grain: a.grain.min(b.grain),
        ..corners
    };
    let fact = match (op, operands[0]) {
        (Op::Cast(_), Fact::Int(int)) => {
            let [low, high] = [int.low, int.high].map(|end| Constant::int(ty, end).as_float());
            FloatFact {
                low,
                high,
                nan: false,
                minus_zero: false,
                grain: int.trailing_zeros() as i32,
            }
        }
        (_, Fact::Int(_)) => FloatFact::ANY,
        (Op::Cast(_), _) => FloatFact {
            minus_zero: if ty >= from { a.minus_zero } else { a.may_be_negative() },
            ..monotonic(a)
        },
        (Op::Add, _) => sum(a, b, corners(Op::Add, a, b)),
        (Op::Sub, _) => sum(a, b.negated(), corners(Op::Sub, a, b)),
        (Op::Mul, _) => product(corners(Op::Mul, a, b)),
        (Op::Fma, _) if a.is_finite() && b.is_finite() => {
            let c = operands[2].float();
            let ends = [a.low, a.high].into_iter().flat_map(|a| {
                [b.low, b.high]
                    .into_iter()
                    .flat_map(move |b| [c.low, c.high].map(|c| at(op, &[a, b, c])))
            });
            let minus_zero = a.may_be_negative() || b.may_be_negative() || c.may_be_negative();
            FloatFact {
                nan: c.nan,
                minus_zero,
                grain: c.grain.min(a.grain + b.grain),
                ..span(ends)
            }
        }
        (Op::Div, _) if !b.has_zero() => {
            let nan = a.nan || b.nan || (a.has_infinity() && b.has_infinity());
            FloatFact {
                nan,
                minus_zero: a.may_be_negative() || b.may_be_negative(),
                ..corners(Op::Div, a, b)
            }
        }
        (Op::Div, _) if !a.may_be_negative() && !b.may_be_negative() => {
            FloatFact { low: 0.0, minus_zero: false, ..FloatFact::ANY }
        }
        (Op::Neg, _) => a.negated(),
        (Op::Abs, _) => FloatFact { low: a.least(), high: a.magnitude(), minus_zero: false, ..a },
        (Op::Sqrt, _) => FloatFact {
            nan: a.nan || a.low < 0.0,
            grain: FINEST,
            ..monotonic(FloatFact { low: a.low.max(0.0), high: a.high.max(0.0), ..a })
        },
        (Op::Floor, _) => FloatFact { grain: a.grain.max(0), ..monotonic(a) },
        (Op::Ceil | Op::Trunc | Op::Round | Op::RoundEven, _) => FloatFact {
            grain: a.grain.max(0),
            minus_zero: a.minus_zero || (a.low < 0.0 && a.grain < 0),
            ..monotonic(a)
        },
        (Op::Min | Op::Lesser | Op::Max | Op::Greater, _) => extreme(op, a, b),
        _ => FloatFact::ANY,
    };
    fact.tidied()
}

/// Whether `value * factor` is `-0.0` only if `value` is: the factor is positive and cannot make it underflow.
fn keeps_plus_zero(value: FloatFact, factor: FloatFact, ty: Scalar) -> bool {
    let least_grain = match ty {
        Scalar::F16 => -24,
        Scalar::F32 => -149,
        _ => FINEST,
    };
    !value.minus_zero && factor.low > 0.0 && value.grain + factor.grain >= least_grain
}

/// The least range that holds `ends`. A NaN among them leaves it unbounded.
fn span(ends: impl Iterator<Item = f64>) -> FloatFact {
    let range =
        |end: f64| if end.is_nan() { (f64::NEG_INFINITY, f64::INFINITY) } else { (end, end) };
    let (low, high) =
        ends.map(range).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    FloatFact { low, high, ..FloatFact::ANY }
}

fn extreme(op: Op, a: FloatFact, b: FloatFact) -> FloatFact {
    let (both, ignores_nan) = (a.union(b), matches!(op, Op::Min | Op::Max));
    // Where one operand is NaN, the result may be any value of the other.
    let limits = [(a, !a.nan), (b, !(b.nan && ignores_nan))]
        .into_iter()
        .filter(|limit| limit.1)
        .map(|limit| limit.0);
    let limited = limits.fold(both, |result, limit| match op {
        Op::Min | Op::Lesser => FloatFact { high: result.high.min(limit.high), ..result },
        _ => FloatFact { low: result.low.max(limit.low), ..result },
    });
    // A tie gives `b`, so `a` shows only when it wins outright.
    let a_wins_at_zero = (b.nan && ignores_nan)
        || if matches!(op, Op::Min | Op::Lesser) { b.high > 0.0 } else { b.low < 0.0 };
    FloatFact {
        nan: b.nan && (a.nan || !ignores_nan),
        minus_zero: b.minus_zero || (a.minus_zero && a_wins_at_zero),
        ..limited
    }
}
