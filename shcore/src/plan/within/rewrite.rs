//! Writes each value that may move in the form that was chosen for it.

use std::collections::HashMap;

use slotmap::SecondaryMap;

use super::Choices;
use super::arithmetic::Arithmetic;
use super::bound::Error;
use super::exponential::MOST_EXPONENT;
use super::forms::{Form, Forms, Pass};
use super::linear::{Leaf, Linear};
use crate::op::Op;
use crate::plan::Target;
use crate::plan::draft::Drafts;
use crate::scalar::Scalar;
use crate::simplify::remove_dead_code;
use crate::ssa::{Node, Value, Writer};
use crate::term::Term;

pub fn apply(drafts: &mut Drafts, forms: &Forms, choices: &Choices, target: Target) {
    let errors = forms.errors(choices).0;
    for (number, (pass, errors)) in forms.passes.iter().zip(&errors).enumerate() {
        let writer = Writer::new(pass.survey.function.successor());
        let arithmetic = Arithmetic { writer: &writer, fused: target.features.fma };
        let (values, integers, totals) = Default::default();
        Rewriter { forms, choices, number, pass, errors, arithmetic, values, integers, totals }
            .run();
        drafts.passes[number].function = remove_dead_code(writer.finish());
    }
    for &buffer in choices.fixed_point.stages.keys() {
        drafts.buffers[buffer].sample = Scalar::I16;
    }
}

struct Rewriter<'a> {
    forms: &'a Forms,
    choices: &'a Choices,
    number: usize,
    pass: &'a Pass,
    errors: &'a SecondaryMap<Value, Error>,
    arithmetic: Arithmetic<'a>,
    values: SecondaryMap<Value, Term<'a>>,
    /// The values that are in fixed point, as integers.
    integers: SecondaryMap<Value, Term<'a>>,
    /// What has been added up so far of each sum.
    totals: SecondaryMap<Value, Term<'a>>,
}

impl<'a> Rewriter<'a> {
    fn run(mut self) {
        // A term is added where the program adds it, so that no more values are live than before.
        let mut due: HashMap<Value, Vec<(Value, usize, Vec<Leaf>)>> = HashMap::new();
        for &root in &self.pass.order {
            let groups = match (
                &self.pass.forms[root],
                self.choices.fixed_point.sums.get(&(self.number, root)),
            ) {
                (_, Some(sum)) => {
                    sum.products.iter().map(|product| product.leaves.clone()).collect()
                }
                (Form::Linear(linear) | Form::Exponential(linear, _), _) => {
                    let shares = |group: &[Leaf]| {
                        group[0].factor.abs() != 1.0
                            && group[0].times.or(group[group.len() - 1].times).is_none()
                    };
                    linear.groups(|leaf| leaf.factor, shares)
                }
                _ => Vec::new(),
            };
            for (index, leaves) in groups.into_iter().enumerate() {
                due.entry(leaves[leaves.len() - 1].at).or_default().push((root, index, leaves));
            }
        }
        let mut phis = Vec::new();
        for (value, instruction) in self.pass.survey.function.iter() {
            // Nothing may stand between the phis of a branch, so their curves follow the last.
            for phi in phis.extract_if(.., |_| instruction.node != Node::Phi) {
                let curve = self.replace(phi, &[]);
                self.values.extend(curve.map(|curve| (phi, curve)));
            }
            for (root, index, leaves) in due.remove(&value).unwrap_or_default() {
                self.add(root, index, &leaves);
            }
            let operands: Vec<Term<'a>> =
                instruction.args.iter().map(|&arg| self.values[arg]).collect();
            phis.extend((instruction.node == Node::Phi).then_some(value));
            let new = if phis.is_empty() { self.replace(value, &operands) } else { None };
            let copy = || self.arithmetic.writer.push(instruction.node, instruction.ty, &operands);
            self.values.insert(value, new.unwrap_or_else(copy));
        }
    }

    /// The sum behind `root`, what it is multiplied by, and what is then added.
    fn linear(&self, root: Value) -> (&'a Linear, f64, f64) {
        match (&self.pass.forms[root], self.choices.exponential) {
            (Form::Exponential(linear, base), Some(form)) => {
                (linear, base * form.scaling().0, form.scaling().1)
            }
            (Form::Exponential(linear, _) | Form::Linear(linear), _) => (linear, 1.0, 0.0),
            _ => unreachable!("nothing else has terms"),
        }
    }

    /// Adds a group of leaves to the total of `root`.
    fn add(&mut self, root: Value, index: usize, leaves: &[Leaf]) {
        let (so_far, first) = (self.totals.get(root).copied(), leaves[0]);
        let together = |term: &dyn Fn(&Leaf) -> Term<'a>| {
            let signed = |sum: Term<'a>, leaf: &Leaf| {
                if leaf.factor * first.factor < 0.0 { sum - term(leaf) } else { sum + term(leaf) }
            };
            leaves[1..].iter().fold(term(&first), signed)
        };
        let total = if let Some(sum) = self.choices.fixed_point.sums.get(&(self.number, root)) {
            let product = sum.products[index].build(together(&|leaf| self.integer(leaf.value)));
            so_far.map_or(product, |so_far| so_far + product)
        } else {
            let ((linear, scale, offset), value) =
                (self.linear(root), together(&|leaf| self.values[leaf.value]));
            let (constant, factor) = (linear.constant() * scale + offset, first.factor * scale);
            let is_exponent = matches!(self.pass.forms[root], Form::Exponential(..));
            let [a, b] = match first.times.map(|times| self.values[times]) {
                _ if let Some((inner, sides)) = self
                    .pass
                    .squared_difference(&first)
                    .filter(|_| is_exponent && leaves.len() == 1) =>
                {
                    // One side is the same for all taps, so its product is shared.
                    let root = factor.abs().sqrt() * inner;
                    let shared = usize::from(
                        self.pass.survey.uses(sides[1]) >= self.pass.survey.uses(sides[0]),
                    );
                    let scaled = self.arithmetic.mul_add(
                        self.values[sides[1 - shared]],
                        value.lit(root),
                        self.values[sides[shared]] * -root,
                    );
                    [scaled * factor.signum(), scaled]
                }
                Some(times) if factor.abs() == 1.0 => [value * factor, times],
                Some(times) => [value * times, value.lit(factor)],
                None => [value, value.lit(factor)],
            };
            so_far
                .or((constant != 0.0).then(|| value.lit(constant)))
                .map_or(a * b, |sum| self.arithmetic.mul_add(a, b, sum))
        };
        self.totals.insert(root, total);
    }

    fn integer(&self, value: Value) -> Term<'a> {
        self.integers.get(value).copied().unwrap_or_else(|| {
            let point = self
                .choices
                .fixed_point
                .integer(self.number, self.pass, value)
                .map_or(0, |own| own.0);
            (self.values[value] * 2f64.powi(point)).cast_in_range(Scalar::I32).cast(Scalar::I16)
        })
    }

    fn replace(&mut self, value: Value, operands: &[Term<'a>]) -> Option<Term<'a>> {
        let (survey, fixed, writer) =
            (&self.pass.survey, &self.choices.fixed_point, self.arithmetic.writer);
        let instruction = &survey.function[value];
        let mut from_integer = |integer: Term<'a>, point: i32| {
            self.integers.insert(value, integer);
            integer.cast(Scalar::F32) * 2f64.powi(-point)
        };
        Some(match self.pass.forms.get(value)? {
            Form::Linear(_) => match fixed.sums.get(&(self.number, value)) {
                Some(sum) if sum.rounds => {
                    ((self.totals[value] + sum.constant) >> i128::from(sum.point)).cast(Scalar::F32)
                }
                Some(sum) => from_integer(self.totals[value] + sum.constant, sum.point),
                None => self.totals[value],
            },
            Form::Fetched(buffer) => {
                let point = *fixed.stages.get(buffer)?;
                from_integer(writer.push(instruction.node, Scalar::I16, operands), point)
            }
            Form::Stage(buffer) if fixed.stages.contains_key(buffer) => {
                writer.push(instruction.node, instruction.ty, &[self.integers[instruction.args[0]]])
            }
            Form::Quotient if !survey.is_used_once(instruction.args[1]) => {
                operands[0] * (operands[1].lit(1) / operands[1])
            }
            &Form::Curve { source, profile, .. } => self.curve(source, profile),
            Form::Exponential(_, base) => {
                let (total, (_, scale, offset)) = (self.totals[value], self.linear(value));
                let Some(form) = self.choices.exponential else {
                    return Some(Term::apply(
                        if *base == 1.0 { Op::Exp2 } else { Op::Exp },
                        &[total],
                    ));
                };
                let least = -MOST_EXPONENT * scale / base + offset;
                let may_vanish = survey.range(instruction.args[0]).low * base < -MOST_EXPONENT;
                form.build(self.arithmetic, if may_vanish { total.greater(least) } else { total })
            }
            _ => return None,
        })
    }

    fn curve(&self, source: Value, profile: usize) -> Term<'a> {
        let profile = &self.forms.curves.profiles[profile];
        let (formula, [low, high]) =
            (&self.forms.curves.families[profile.family].formula, profile.domain);
        let mut x = self.values[source];
        if self.errors.get(source).is_some_and(|&error| error != Error::NONE) {
            // In this order, both keep a NaN.
            x = x.lit(high).lesser(x.lit(low).greater(x));
        }
        let Some(fit) = self.choices.fits.get(&profile.family) else { return formula.build(x) };
        let (result, of_nan) = (fit.build(self.arithmetic, x), formula.of_nan());
        of_nan
            .filter(|_| self.pass.survey.range(source).nan)
            .map_or(result, |number| x.is_nan().select(number, result))
    }
}
