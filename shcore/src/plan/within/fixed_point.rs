//! Weighted sums of small integers in 16-bit lanes, with a binary point.

use std::collections::HashMap;

use super::bound::Error;
use super::forms::{Form, Forms, Pass};
use super::linear::{Leaf, Linear};
use crate::op::Op;
use crate::scalar::Scalar;
use crate::simplify::FloatFact;
use crate::ssa::Value;
use crate::term::Term;

const MOST: f64 = i16::MAX as f64;
/// The steps by which an integer may leave the exact range. The error bound makes sure that it does not.
const MARGIN: f64 = 48.0;
/// The weight that [`Op::MulHigh`] takes as 1.
const HIGH: f64 = 65_536.0;

/// Leaves whose sum `a` counts as `a * whole + mul_high(a << shift, fraction)`.
pub struct Product {
    /// Each with the sign that it is added with.
    pub leaves: Vec<Leaf>,
    whole: i128,
    shift: i128,
    fraction: i128,
}

/// A sum, as an `i16` that is its value times `2^point`.
pub struct Sum {
    pub point: i32,
    pub products: Vec<Product>,
    pub constant: i128,
    /// Whether it is wanted only as the nearest whole number. `constant` then includes a half.
    pub rounds: bool,
    /// In steps of the integer.
    error: f64,
}

/// The sums that are in fixed point, by their pass and value.
#[derive(Default)]
pub struct FixedPoint {
    pub sums: HashMap<(usize, Value), Sum>,
    /// The point of each stage that is stored in that form.
    pub stages: HashMap<usize, i32>,
}

impl FixedPoint {
    /// Takes every sum that can be one. A plain product is used if it errs by no more than `slack` steps.
    pub fn plan(forms: &Forms, slack: f64) -> Self {
        let mut this = Self::default();
        for (number, pass) in forms.passes.iter().enumerate() {
            for &value in &pass.order {
                match &pass.forms[value] {
                    Form::Linear(linear) => {
                        let sum = this.sum(number, pass, value, linear, slack);
                        this.sums.extend(sum.map(|sum| ((number, value), sum)));
                    }
                    &Form::Stage(buffer) => {
                        let stored = this.sums.get(&(number, pass.survey.function[value].args[0]));
                        this.stages.extend(stored.map(|sum| (buffer, sum.point)));
                    }
                    _ => {}
                }
            }
        }
        this
    }

    /// The point at which `value` is at hand as an integer, and by how much that may leave its range.
    pub fn integer(&self, number: usize, pass: &Pass, value: Value) -> Option<(i32, f64)> {
        match pass.forms.get(value) {
            Some(Form::Fetched(buffer)) => Some((*self.stages.get(buffer)?, MARGIN)),
            Some(_) => Some((self.sums.get(&(number, value))?.point, MARGIN)),
            None => {
                pass.survey.is_whole(value).then(|| (-pass.survey.range(value).grain.min(0), 0.0))
            }
        }
    }

    fn sum(
        &self,
        number: usize,
        pass: &Pass,
        value: Value,
        linear: &Linear,
        slack: f64,
    ) -> Option<Sum> {
        let (survey, rounds) = (&pass.survey, pass.rounded.contains(&value));
        let integer =
            |leaf: &Leaf| self.integer(number, pass, leaf.value).filter(|_| leaf.times.is_none());
        let range = |leaves: &[Leaf]| {
            let each = |leaf: &Leaf| {
                let ((point, margin), FloatFact { low, high, .. }) =
                    (integer(leaf)?, survey.range(leaf.value));
                let [low, high] =
                    [low * 2f64.powi(point) - margin, high * 2f64.powi(point) + margin];
                Some(if leaf.factor * leaves[0].factor < 0.0 { [-high, -low] } else { [low, high] })
            };
            let sum = leaves.iter().try_fold([0.0; 2], |sum, leaf| {
                each(leaf).map(|[low, high]| [sum[0] + low, sum[1] + high])
            });
            sum.filter(|[low, high]| high.max(-low) <= MOST)
        };
        // The bound on a weighted mean takes its divisor to be a sum of floats.
        ((linear.leaves.len() > 1 || rounds) && !pass.divisors.contains(&value)).then_some(())?;
        // A sum that others read leaves room to add two of its kind.
        let (room, half) = if rounds { (MOST, 0.5) } else { (MOST / 2.0, 0.0) };
        let point = ((room - MARGIN) / (survey.range(value).magnitude() + half)).log2().floor();
        let point = (if rounds { 1.0..=14.0 } else { -8.0..=30.0 })
            .contains(&point)
            .then_some(point as i32)?;

        let weight =
            |leaf: &Leaf| leaf.factor * 2f64.powi(point - integer(leaf).map_or(0, |own| own.0));
        let (mut constant, mut error) = ((linear.constant() + half) * 2f64.powi(point), 0.5);
        let mut products = Vec::new();
        for leaves in linear.groups(weight, |group| range(group).is_some()) {
            let ([low, high], weight) = (range(&leaves)?, weight(&leaves[0]));
            let miss = |used: f64| (weight - used).abs() * (high - low) / 2.0;
            let is_small = |shift: &i32| (weight * HIGH / 2f64.powi(*shift)).abs().round() <= MOST;
            let shift = (0..15)
                .take_while(|&shift| high.max(-low) * 2f64.powi(shift) <= MOST)
                .find(is_small);
            let whole =
                if shift.is_none() || miss(weight.round()) <= slack { weight.round() } else { 0.0 };
            let shift = shift.filter(|_| whole == 0.0).unwrap_or(0);
            let fraction = if miss(whole) <= slack {
                0.0
            } else {
                ((weight - whole) * HIGH / 2f64.powi(shift)).round().clamp(-MOST, MOST)
            };
            let used = whole + fraction * 2f64.powi(shift) / HIGH;
            // The high half of a product is rounded down, and so loses half a step on average.
            let lost = if fraction == 0.0 { 0.0 } else { 0.5 };
            (constant, error) =
                (constant + (weight - used) * (low + high) / 2.0 + lost, error + miss(used) + lost);
            (whole.abs() < 1e9).then_some(())?;
            products.push(Product {
                leaves,
                whole: whole as i128,
                shift: shift.into(),
                fraction: fraction as i128,
            });
        }
        (constant.abs() < 1e12).then(|| Sum {
            point,
            products,
            constant: constant.round() as i128,
            rounds,
            error,
        })
    }

    /// The error of a sum of this size, which would be `in_floats` if it were not in fixed point.
    pub fn error(&self, number: usize, value: Value, in_floats: Error, size: f64) -> Error {
        let Some(sum) = self.sums.get(&(number, value)) else { return in_floats };
        let steps = in_floats.at(size) * 2f64.powi(sum.point) + sum.error;
        if steps <= MARGIN {
            Error::absolute(steps * 2f64.powi(-sum.point))
        } else {
            Error::UNKNOWN
        }
    }
}

impl Product {
    /// What it adds, given the sum of its leaves. Whatever overflows cancels in the total.
    pub fn build<'a>(&self, sum: Term<'a>) -> Term<'a> {
        debug_assert_eq!(sum.ty(), Scalar::I16);
        let high = || Term::apply(Op::MulHigh, &[sum << self.shift, sum.lit(self.fraction)]);
        if self.fraction == 0 { sum * self.whole } else { sum * self.whole + high() }
    }
}
