//! How far each value can be from the exact program's.

use std::collections::HashMap;
use std::f64::consts::LN_2;

use slotmap::SecondaryMap;

use super::Choices;
use super::enclosure::{LARGEST, ROUNDING, TINIEST};
use super::exponential::MOST_EXPONENT;
use super::forms::{Form, Forms, Pass};
use super::linear::{Leaf, Linear};
use crate::ssa::Value;

/// A value is within `absolute + relative * |exact|` of the exact one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Error {
    pub absolute: f64,
    pub relative: f64,
}

impl Error {
    pub const NONE: Self = Self::absolute(0.0);
    pub const UNKNOWN: Self = Self::absolute(f64::INFINITY);
    /// What rounding a quotient adds, once in the exact program and twice by way of a reciprocal.
    const OF_DIVIDING: Self = Self { absolute: TINIEST, relative: 3.01 * ROUNDING };

    pub const fn absolute(absolute: f64) -> Self {
        Self { absolute, relative: 0.0 }
    }

    /// That of `value`, which is exact unless it is among `errors`.
    pub fn of(errors: &Errors, value: Value) -> Self {
        errors.get(value).copied().unwrap_or(Self::NONE)
    }

    /// The distance, for an exact value of this size.
    pub fn at(self, size: f64) -> f64 {
        self.absolute + self.relative * size
    }

    pub fn times(self, factor: f64) -> Self {
        Self { absolute: self.absolute * factor, relative: self.relative * factor }
    }

    /// After a further error, which is measured against the value that has this one.
    pub fn then(self, next: Self) -> Self {
        let grown = self.times(1.0 + next.relative);
        Self { absolute: grown.absolute + next.absolute, relative: grown.relative + next.relative }
    }

    /// Before any rounding, given each factor's error and size.
    pub fn of_product([(a, a_size), (b, b_size)]: [(Self, f64); 2]) -> Self {
        Self {
            absolute: a.absolute * (b_size + b.at(b_size))
                + b.absolute * a_size * (1.0 + a.relative),
            relative: a.relative + b.relative + a.relative * b.relative,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            absolute: self.absolute.max(other.absolute),
            relative: self.relative.max(other.relative),
        }
    }
}

type Errors = SecondaryMap<Value, Error>;

impl Forms {
    /// The largest share of its budget that any output needs with `choices`. It may be infinite.
    pub fn spent(&self, choices: &Choices) -> f64 {
        self.errors(choices).1
    }

    /// The error of each value that may move, for each pass, and the share that is spent.
    pub fn errors(&self, choices: &Choices) -> (Vec<Errors>, f64) {
        let (mut all, mut stages, mut spent) = (Vec::new(), HashMap::new(), 0f64);
        // The channels of a colour tend to have the same curve and the same error.
        let mut moved = HashMap::new();
        for (number, pass @ Pass { survey, order, forms, .. }) in self.passes.iter().enumerate() {
            let errors = all.push_mut(Errors::new());
            for &value in order {
                let of = |value| Error::of(errors, value);
                let (args, size) =
                    (&survey.function[value].args, |value| survey.range(value).magnitude());
                let error = match &forms[value] {
                    Form::Linear(linear) => choices.fixed_point.error(
                        number,
                        value,
                        linear.error(survey, errors),
                        size(value),
                    ),
                    &Form::Curve { source, profile, family } => {
                        let key =
                            (profile, of(source).absolute.to_bits(), of(source).relative.to_bits());
                        let moves = *moved
                            .entry(key)
                            .or_insert_with(|| self.curves.profiles[profile].moves(of(source)));
                        Error::absolute(moves)
                            .then(choices.curve_errors.get(&family).copied().unwrap_or(Error::NONE))
                    }
                    Form::Exponential(linear, base) => {
                        // The two sides of a squared difference are scaled before they are subtracted.
                        let scaled = |leaf: &Leaf| {
                            let (factor, sides) = pass.squared_difference(leaf)?;
                            let reach = sides
                                .iter()
                                .map(|&side| size(side) + of(side).at(size(side)))
                                .sum::<f64>()
                                * factor.abs();
                            Some(leaf.factor.abs() * reach * reach * 8.0 * ROUNDING)
                        };
                        let scaled: f64 = linear.leaves.iter().filter_map(scaled).sum();
                        let exponent =
                            (linear.error(survey, errors).at(size(args[0])) + scaled) * base;
                        // A cheap form adds the exponent up beside its bias, which is below 2^8.
                        let biased = if choices.exponential_error > 0.0 {
                            (2 * linear.leaves.len() + 1) as f64 * 256.0 * ROUNDING
                        } else {
                            0.0
                        };
                        let library = Error {
                            absolute: (1.0 - MOST_EXPONENT).exp2(),
                            relative: 8.1 * ROUNDING,
                        };
                        let shifted = Error {
                            absolute: 0.0,
                            relative: ((exponent + biased) * LN_2).exp_m1(),
                        };
                        shifted
                            .then(library)
                            .then(Error { absolute: 0.0, relative: choices.exponential_error })
                    }
                    Form::Quotient => {
                        let (plain, mean) = (
                            quotient(pass, [args[0], args[1]], errors),
                            weighted_mean(pass, [args[0], args[1]], errors),
                        );
                        mean.filter(|mean| mean.absolute < plain.at(size(value))).unwrap_or(plain)
                    }
                    Form::Either([a, b]) => of(*a).or(of(*b)),
                    Form::Fetched(buffer) => stages.get(buffer).copied().unwrap_or(Error::NONE),
                    Form::Stage(buffer) => *stages.entry(*buffer).or_insert(of(args[0])),
                    Form::Output(budget) => {
                        let distance = of(args[0]).at(size(args[0]));
                        spent = spent.max(if distance > 0.0 { distance / budget } else { 0.0 });
                        Error::NONE
                    }
                };
                // The rules hold only while errors are small beside the values' range.
                if !(error.relative < 0.5 && error.absolute < LARGEST) {
                    return (all, f64::INFINITY);
                }
                errors.insert(value, error);
            }
        }
        (all, spent)
    }
}

fn quotient(Pass { survey, .. }: &Pass, [top, bottom]: [Value; 2], errors: &Errors) -> Error {
    let of = |value| Error::of(errors, value);
    let least = survey.range(bottom).least();
    let shrinks = of(bottom).at(least) / least;
    let exact = Error { absolute: of(top).absolute / least, relative: of(top).relative + shrinks };
    if shrinks < 0.5 {
        exact.times(1.0 / (1.0 - shrinks)).then(Error::OF_DIVIDING)
    } else {
        Error::UNKNOWN
    }
}

/// The error of `sum(weight * sample) / sum(weight)`, if that is what the quotient is.
///
/// A weight's error moves the mean only by that share of its sample's distance from the mean.
fn weighted_mean(
    Pass { survey, forms, .. }: &Pass,
    [top, bottom]: [Value; 2],
    errors: &Errors,
) -> Option<Error> {
    let of = |value| Error::of(errors, value);
    let [Some(Form::Linear(total)), Some(Form::Linear(weights))] =
        [top, bottom].map(|value| forms.get(value))
    else {
        return None;
    };
    (total.leaves.len() >= weights.leaves.len()).then_some(())?;
    let is_weight = |leaf: &Leaf| {
        leaf.times.is_none() && leaf.factor > 0.0 && survey.range(leaf.value).low >= 0.0
    };
    (weights.leaves.iter().all(is_weight)
        && weights.adds_only()
        && total.adds_only()
        && total.constant() == 0.0)
        .then_some(())?;
    let mut unmatched: HashMap<Value, f64> =
        weights.leaves.iter().map(|leaf| (leaf.value, leaf.factor)).collect();
    (unmatched.len() == weights.leaves.len()).then_some(())?;

    let (mut low, mut high, mut sample_error, mut fixed_weights) =
        (f64::INFINITY, f64::NEG_INFINITY, 0f64, 0.0);
    for leaf in &total.leaves {
        let sample = match leaf.times {
            Some(times) => {
                let mut orders = [(leaf.value, times), (times, leaf.value)].into_iter();
                let (weight, sample) =
                    orders.find(|order| unmatched.get(&order.0) == Some(&leaf.factor))?;
                unmatched.remove(&weight).and(Some(sample))?
            }
            None => {
                fixed_weights += leaf.factor;
                Some(leaf.value).filter(|_| leaf.factor > 0.0)?
            }
        };
        let range = survey.range(sample);
        (low, high, sample_error) = (
            low.min(range.low),
            high.max(range.high),
            sample_error.max(of(sample).at(range.magnitude())),
        );
    }
    (unmatched.is_empty() && fixed_weights == weights.constant()).then_some(())?;

    // The exact sum of weights is the rounded one, but for a share that `rounding` covers.
    let least = survey.range(bottom).low * (1.0 - weights.rounding().relative);
    let relative = weights.leaves.iter().map(|leaf| of(leaf.value).relative).fold(0.0, f64::max);
    let absolute =
        weights.leaves.iter().map(|leaf| of(leaf.value).absolute * leaf.factor).sum::<f64>()
            / least;
    let rounding = |linear: &Linear| linear.rounding().at(least) / least;
    let size = high.max(-low) + sample_error;
    // The mean distance from the mean is at most half the range.
    let moved = (relative / 2.0 + absolute) * (high - low)
        + sample_error * (1.0 + relative + 2.0 * absolute);
    let rounded = 4.0 * (rounding(total) * size.max(1.0) + rounding(weights) * size);
    (least > 0.0 && relative + absolute < 0.25)
        .then(|| Error::absolute(moved / (1.0 - relative - absolute) + rounded))
}
