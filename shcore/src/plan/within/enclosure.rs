//! Bounds on what `f32` code computes while its one input runs through a short interval.

use crate::op::Op;

/// The most that rounding moves an `f32`, as a share of it.
pub const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// The distance between the smallest `f32`s.
pub const TINIEST: f64 = f32::MIN_POSITIVE as f64 * f32::EPSILON as f64;
/// No value that may move is larger, so none overflows.
pub const LARGEST: f64 = 1e30;

/// As `t` runs from -1 to 1, the value stays within `rest` of `centre + slope * t`, and in `low..=high`.
///
/// A `bool` is 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct Enclosure {
    pub centre: f64,
    pub slope: f64,
    pub rest: f64,
    pub low: f64,
    pub high: f64,
}

/// Whether [`Enclosure::apply`] knows `op`.
pub fn is_known(op: Op) -> bool {
    use Op::*;
    op.is_comparison()
        || curved(op).is_some()
        || matches!(op, Add | Sub | Mul | Div | Fma | Neg | Abs | Min | Max | Lesser | Greater)
        || matches!(op, Powf | CopySign | Select | Not | And | Or)
}

type Smooth = fn(f64) -> f64;

/// A function of one number, and whether it only rises and bends one way. If not, it bends by at most 1.
fn curved(op: Op) -> Option<(Smooth, bool)> {
    Some(match op {
        Op::Sqrt => (f64::sqrt, true),
        Op::Exp => (f64::exp, true),
        Op::Exp2 => (f64::exp2, true),
        Op::ExpM1 => (f64::exp_m1, true),
        Op::Ln => (f64::ln, true),
        Op::Log2 => (f64::log2, true),
        Op::Log10 => (f64::log10, true),
        Op::Ln1p => (f64::ln_1p, true),
        // It bends the other way below zero.
        Op::Cbrt => (|x| if x < 0.0 { f64::NAN } else { x.cbrt() }, true),
        Op::Sin => (f64::sin, false),
        Op::Cos => (f64::cos, false),
        Op::Atan => (f64::atan, false),
        Op::Tanh => (f64::tanh, false),
        _ => return None,
    })
}

/// The distance between neighbouring `f32`s of this size.
fn unit(size: f64) -> f64 {
    let power = f64::from_bits(size.abs().to_bits() >> 52 << 52);
    if size == 0.0 { 0.0 } else { (power * 2.0 * ROUNDING).max(TINIEST) }
}

fn span(values: [f64; 4]) -> (f64, f64) {
    (
        values.into_iter().fold(f64::INFINITY, f64::min),
        values.into_iter().fold(f64::NEG_INFINITY, f64::max),
    )
}

impl Enclosure {
    /// The input.
    pub fn rising(low: f64, high: f64) -> Self {
        Self { centre: (low + high) / 2.0, slope: (high - low) / 2.0, rest: 0.0, low, high }
    }

    /// Anything from `low` to `high`.
    pub fn between(low: f64, high: f64) -> Self {
        Self { centre: (low + high) / 2.0, slope: 0.0, rest: (high - low) / 2.0, low, high }
    }

    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The least absolute value.
    pub fn least(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    /// The result of `op`. `None` if it may be NaN or huge, as an operand may.
    pub fn apply(op: Op, operands: &[Option<Self>]) -> Option<Self> {
        let a = operands[0]?;
        if op == Op::Select {
            return match (a.low > 0.0, a.high > 0.0) {
                (true, _) => operands[1],
                (_, false) => operands[2],
                _ => Some(operands[1]?.either(operands[2]?)),
            };
        }
        let b = operands[operands.len().min(2) - 1]?;
        let truth = |always: bool, never: bool| Self::between(always.into(), (!never).into());
        let gap = || a.plus(b.negated());
        let result = match op {
            Op::Add => a.plus(b).rounded(),
            Op::Sub => gap().rounded(),
            Op::Mul => a.times(b).rounded(),
            Op::Fma => a.times(b).plus(operands[2]?).rounded(),
            Op::Div if b.least() > 0.0 => {
                let (low, high) =
                    span([a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high]);
                Self { low, high, ..a.times(b.through(f64::recip, true)?) }.rounded()
            }
            Op::Neg => a.negated(),
            Op::Abs => a.greater(a.negated()),
            Op::Max | Op::Greater => a.greater(b),
            Op::Min | Op::Lesser => a.negated().greater(b.negated()).negated(),
            Op::CopySign => {
                let size = a.greater(a.negated());
                let is_negative = truth(b.high < 0.0, b.low > 0.0);
                Self::apply(Op::Select, &[Some(is_negative), Some(size.negated()), Some(size)])?
            }
            Op::Lt => truth(gap().high < 0.0, gap().low >= 0.0),
            Op::Le => truth(gap().high <= 0.0, gap().low > 0.0),
            Op::Eq => truth(gap().magnitude() == 0.0, gap().least() > 0.0),
            Op::Ne => truth(gap().least() > 0.0, gap().magnitude() == 0.0),
            Op::Not => Self::between(1.0 - a.high, 1.0 - a.low),
            Op::And => Self::between(a.low.min(b.low), a.high.min(b.high)),
            Op::Or => Self::between(a.low.max(b.low), a.high.max(b.high)),
            Op::Powf if b.low == b.high && a.low >= 0.0 => {
                a.through(|x| x.powf(b.low), true)?.within_units(4.0)
            }
            Op::Powf if a.low == a.high && a.low > 0.0 => {
                b.through(|x| a.low.powf(x), true)?.within_units(4.0)
            }
            Op::Sqrt => a.through(f64::sqrt, true)?.rounded(),
            _ => curved(op)
                .and_then(|(function, plain)| a.through(function, plain))?
                .within_units(2.0),
        };
        (result.magnitude() <= LARGEST && result.rest <= LARGEST).then(|| result.tightened())
    }

    /// Each of the two bounds may improve the other.
    fn tightened(self) -> Self {
        let reach = (self.slope.abs() + self.rest) * (1.0 + 1e-12) + self.centre.abs() * 1e-12;
        let (low, high) = (self.low.max(self.centre - reach), self.high.min(self.centre + reach));
        if self.rest > (high - low) / 2.0 {
            Self::between(low.min(high), high.max(low))
        } else {
            Self { low, high, ..self }
        }
    }

    fn negated(self) -> Self {
        Self { centre: -self.centre, slope: -self.slope, low: -self.high, high: -self.low, ..self }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            centre: self.centre + other.centre,
            slope: self.slope + other.slope,
            rest: self.rest + other.rest,
            low: self.low + other.low,
            high: self.high + other.high,
        }
    }

    fn times(self, other: Self) -> Self {
        let square = self.slope * other.slope / 2.0;
        let (low, high) = span([
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        ]);
        Self {
            centre: self.centre * other.centre + square,
            slope: self.centre * other.slope + self.slope * other.centre,
            rest: square.abs()
                + self.rest * other.magnitude()
                + other.rest * (self.centre.abs() + self.slope.abs()),
            low,
            high,
        }
    }

    fn either(self, other: Self) -> Self {
        let apart = (self.centre - other.centre).abs() + (self.slope - other.slope).abs();
        Self {
            centre: (self.centre + other.centre) / 2.0,
            slope: (self.slope + other.slope) / 2.0,
            rest: self.rest.max(other.rest) + apart / 2.0,
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    fn greater(self, other: Self) -> Self {
        let gap = self.plus(other.negated()).tightened();
        let line = match (gap.low >= 0.0, gap.high <= 0.0) {
            (true, _) => self,
            (_, true) => other,
            _ => self.either(other),
        };
        Self { low: self.low.max(other.low), high: self.high.max(other.high), ..line }
    }

    /// A smooth function of it, by the chord; see [`curved`]. A plain one may also only fall.
    fn through(self, function: impl Fn(f64) -> f64, plain: bool) -> Option<Self> {
        let (middle, width) = ((self.low + self.high) / 2.0, self.high - self.low);
        let [first, last] = [self.low, self.high].map(&function);
        let (mean, rise) =
            ((first + last) / 2.0, if width > 0.0 { (last - first) / width } else { 0.0 });
        // A curve that bends one way is on one side of its chord, by at most twice what it is in the middle.
        let sag = if plain { function(middle) - mean } else { 0.0 };
        let bend = if plain { 0.0 } else { width * width / 8.0 };
        (mean + sag + rise).is_finite().then(|| Self {
            centre: mean + sag + rise * (self.centre - middle),
            slope: rise * self.slope,
            rest: sag.abs() + bend + rise.abs() * self.rest,
            low: first.min(last) - bend,
            high: first.max(last) + bend,
        })
    }

    /// After rounding to the nearest `f32`, which keeps the order.
    fn rounded(self) -> Self {
        let [low, high] = [self.low, self.high].map(|end| f64::from(end as f32));
        Self { rest: self.rest + unit(self.magnitude()) / 2.0, low, high, ..self }
    }

    /// After the library's error, which is at most `units` in the last place and keeps the sign.
    fn within_units(self, units: f64) -> Self {
        let moved = |end: f64, by: f64| {
            let moved = end + by * unit(end) * if by * end > 0.0 { 1.0 } else { 2.0 };
            if moved * end > 0.0 { moved } else { 0.0 }
        };
        let rest = self.rest + units * unit(self.magnitude());
        Self { rest, low: moved(self.low, -units), high: moved(self.high, units), ..self }
    }
}
