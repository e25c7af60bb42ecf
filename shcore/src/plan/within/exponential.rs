//! Powers of two that are only as accurate as they must be.

use std::f64::consts::{LN_2, PI};
use std::sync::Arc;

use super::arithmetic::{Arithmetic, through};
use super::enclosure::ROUNDING;
use crate::plan::Target;
use crate::scalar::{Constant, Scalar};
use crate::term::Term;

/// Exponents must stay below this, and lower ones than its negative are raised to that.
pub const MOST_EXPONENT: f64 = 124.0;
/// An exponent's step in the bits of an `f32`, and the exponent's bias.
const OCTAVE: f64 = (1 << 23) as f64;
const BIAS: f64 = 127.0;

#[derive(Clone, Copy)]
pub enum Exponential {
    /// The exponent is read as the bits of a float, and a table of this length bends the fraction.
    Corrected(usize),
    /// A polynomial of this degree in the fraction.
    Polynomial(usize),
}

impl Exponential {
    /// The cheapest form with at most this relative error.
    pub fn cheapest(allowed: f64, target: Target) -> Option<Self> {
        let corrected = (target.looked_up > 0).then_some(Self::Corrected(target.looked_up));
        corrected
            .into_iter()
            .chain((1..=5).map(Self::Polynomial))
            .find(|form| form.error() <= allowed)
    }

    /// A bound on the relative error.
    pub fn error(self) -> f64 {
        match self {
            // Against 2^f, what is corrected changes fastest at 0, by 1 - ln 2.
            Self::Corrected(entries) => (1.0 - LN_2) / (2 * entries) as f64 + 4.0 * ROUNDING,
            // The bound for interpolation at Chebyshev's points, over the least value.
            Self::Polynomial(degree) => {
                let terms = (1..=degree + 1).map(|order| LN_2 / 4.0 / order as f64);
                4.0 * terms.product::<f64>() + 24.0 * ROUNDING
            }
        }
    }

    /// What [`build`](Self::build) wants the exponent multiplied by, and then added to it.
    pub fn scaling(self) -> (f64, f64) {
        if matches!(self, Self::Corrected(_)) { (OCTAVE, BIAS * OCTAVE) } else { (1.0, 0.0) }
    }

    /// Two to the power that `scaled` stands for, which is a number.
    pub fn build<'a>(self, arithmetic: Arithmetic<'a>, scaled: Term<'a>) -> Term<'a> {
        match self {
            Self::Corrected(entries) => {
                let correction = |entry: usize| {
                    let fraction = (entry as f64 + 0.5) / entries as f64;
                    Constant::int(
                        Scalar::I32,
                        ((fraction.exp2() - 1.0 - fraction) * OCTAVE) as i128,
                    )
                };
                let table: Arc<[Constant]> = (0..entries).map(correction).collect();
                let bits = scaled.cast_in_range(Scalar::I32);
                let place = (bits >> i128::from(23 - entries.ilog2())) & (entries as i128 - 1);
                (bits + arithmetic.look_up(&table, place)).bitcast(Scalar::F32)
            }
            Self::Polynomial(degree) => {
                let node = |index| (PI * (index as f64 + 0.5) / (degree + 1) as f64).cos() / 2.0;
                let points: Vec<_> = (0..=degree).map(node).map(|x| (x, x.exp2())).collect();
                // Adding this rounds to a whole number, and leaves that plus the bias in the low bits.
                let shifter = 1.5 * OCTAVE + BIAS;
                let shifted = scaled + shifter;
                let fraction = scaled - (shifted - shifter);
                let terms = through(&points).into_iter().rev().map(|term| scaled.lit(term));
                let power = terms.reduce(|sum, term| arithmetic.mul_add(sum, fraction, term));
                power.unwrap_or(scaled) * (shifted.bits() << 23).bitcast(Scalar::F32)
            }
        }
    }
}
