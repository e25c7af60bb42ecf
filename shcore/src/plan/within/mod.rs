//! Spends the budget of `Math::Within` on cheaper forms, wherever an error bound shows that they fit.
//!
//! The bound is on the distance from what the exact program computes in `f32`, for every input that
//! its formats and clamps allow. [`survey`] finds the range of each value, [`forms`] the values that
//! may move, and [`bound`] how far they do. This module shares the budget out, and [`rewrite`] writes
//! the result. A value is NaN in the result exactly where it is in the exact program.

mod arithmetic;
mod bound;
mod curve;
mod enclosure;
mod exponential;
mod fit;
mod fixed_point;
mod forms;
mod linear;
mod rewrite;
mod survey;

use std::collections::HashMap;

use super::Target;
use super::draft::Drafts;
use crate::storage::Format;
use bound::Error;
use exponential::Exponential;
use fit::Fit;
use fixed_point::FixedPoint;
use forms::{Form, Forms};

/// The share of the budget that is spent, which leaves room for the rounding of the analysis itself.
const SPENT: f64 = 0.98;
/// Each fit takes a few milliseconds, so only this many curves are tried.
const MOST_CURVES: usize = 16;

/// The cheaper forms that are used.
#[derive(Default)]
struct Choices {
    fixed_point: FixedPoint,
    /// For each family of curves, how far its stand-in may be from it.
    curve_errors: HashMap<usize, Error>,
    fits: HashMap<usize, Fit>,
    exponential_error: f64,
    exponential: Option<Exponential>,
}

/// Rewrites `drafts` so that no value that is stored in one of `outputs` moves by more than `error`.
///
/// Those values are `f32`s in the units of their samples, which have not been rounded yet.
pub(super) fn approximate(
    drafts: &mut Drafts,
    outputs: &HashMap<usize, Format>,
    error: f64,
    target: Target,
) {
    let forms = Forms::new(drafts, outputs, error * SPENT);
    let mut choices = Choices::default();
    if forms.is_empty() || forms.spent(&choices) > 1.0 {
        return;
    }
    let mut families: Vec<usize> = forms.all().filter_map(Form::family).collect();
    families.sort_unstable();
    families.dedup();
    families.truncate(MOST_CURVES);
    let has_exponentials = forms.all().any(|form| matches!(form, Form::Exponential(..)));

    // Each choice takes an equal share of what the earlier ones have left.
    let mut waiting = families.len() + usize::from(has_exponentials) + 1;
    let mut next_limit = |choices: &Choices| {
        let spent = forms.spent(choices);
        waiting -= 1;
        spent + (1.0 - spent) / (waiting + 1) as f64
    };
    let limit = next_limit(&choices);
    if target.by_rows {
        choose_fixed_point(&forms, &mut choices, limit);
    }
    if has_exponentials {
        let limit = next_limit(&choices);
        let allowed = largest(|error| {
            choices.exponential_error = error;
            forms.spent(&choices) <= limit
        });
        choices.exponential = Exponential::cheapest(allowed.min(0.1), target);
        choices.exponential_error = choices.exponential.map_or(0.0, Exponential::error);
    }
    for family in families {
        let limit = next_limit(&choices);
        choose_fit(&forms, &mut choices, family, limit, target);
    }
    if forms.spent(&choices) <= 1.0 {
        rewrite::apply(drafts, &forms, &choices, target);
    }
}

fn choose_fixed_point(forms: &Forms, choices: &mut Choices, limit: f64) {
    for slack in [8.0, 2.0, 0.5] {
        choices.fixed_point = FixedPoint::plan(forms, slack);
        if forms.spent(choices) <= limit {
            return;
        }
    }
    choices.fixed_point = FixedPoint::default();
}

fn choose_fit(forms: &Forms, choices: &mut Choices, family: usize, limit: f64, target: Target) {
    let mut stretched = |shape: Error| {
        shape.times(largest(|factor| {
            choices.curve_errors.insert(family, shape.times(factor));
            forms.spent(choices) <= limit
        }))
    };
    let absolute = stretched(Error::absolute(1.0));
    let relative = stretched(Error { absolute: 0.0, relative: 1.0 }).relative;
    // What follows the curve decides which of these is the easiest to meet.
    let mixed = stretched(Error { absolute: absolute.absolute / 16.0, relative });
    let fit = Fit::cheapest(&forms.curves.families[family], &[absolute, mixed], target);
    choices.curve_errors.insert(family, fit.as_ref().map_or(Error::NONE, |fit| fit.error));
    choices.fits.extend(fit.map(|fit| (family, fit)));
}

/// About the largest positive number that `fits`, or 0.
fn largest(mut fits: impl FnMut(f64) -> bool) -> f64 {
    let (mut low, mut high, mut best) = (-44.0, 20.0, 0.0);
    for _ in 0..10 {
        let middle: f64 = (low + high) / 2.0;
        if fits(middle.exp2()) {
            (low, best) = (middle, middle.exp2());
        } else {
            high = middle;
        }
    }
    best
}
