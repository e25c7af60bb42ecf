//! Weighted sums, whatever order the program adds them in.

use slotmap::SecondaryMap;

use super::bound::Error;
use super::enclosure::{LARGEST, ROUNDING, TINIEST};
use super::survey::{Survey, Weight};
use crate::op::Op;
use crate::simplify::FloatFact;
use crate::ssa::{Function, Node, Value};

/// How often a sum looks into values that others use too. Those only scale or shift one value.
const MOST_SHARED: usize = 3;

/// `factor * value`, or `factor * value * times`.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub factor: f64,
    pub value: Value,
    pub times: Option<Value>,
    /// The instruction at which the program adds it in.
    pub at: Value,
}

#[derive(Default)]
pub struct Linear {
    pub leaves: Vec<Leaf>,
    /// The sums of the negative constants and of the positive ones.
    constants: [f64; 2],
    /// The operations that the program spends on it.
    operations: usize,
    /// The sum of the factors by which their results count.
    leverage: f64,
}

/// An operation as a sum: the factor of each operand, or of the product of two.
type Parts = Vec<(f64, Value, Option<Value>)>;

fn parts(function: &Function, value: Value) -> Option<Parts> {
    let constant = |value| function.as_constant(value).map(|constant| constant.as_float());
    let product = |a, b| match (constant(a), constant(b)) {
        (_, Some(factor)) => (factor, a, None),
        (Some(factor), _) => (factor, b, None),
        _ => (1.0, a, Some(b)),
    };
    let Node::Op(op) = function[value].node else { return None };
    Some(match (op, &function[value].args[..]) {
        (Op::Add, &[a, b]) => vec![(1.0, a, None), (1.0, b, None)],
        (Op::Sub, &[a, b]) => vec![(1.0, a, None), (-1.0, b, None)],
        (Op::Neg, &[a]) => vec![(-1.0, a, None)],
        (Op::Mul, &[a, b]) => vec![product(a, b)],
        (Op::Fma, &[a, b, c]) => vec![product(a, b), (1.0, c, None)],
        (Op::Div, &[a, b]) => vec![(constant(b)?.recip(), a, None)],
        _ => return None,
    })
}

/// The one value that `value` only scales or shifts.
pub fn scaled_value(function: &Function, value: Value) -> Option<Value> {
    let operands =
        parts(function, value)?.into_iter().flat_map(|part| [part.1].into_iter().chain(part.2));
    let mut varying = operands.filter(|&operand| function.as_constant(operand).is_none());
    varying.next().filter(|_| varying.next().is_none())
}

impl Linear {
    /// The sum that `root` is, if it is one of bounded values.
    pub fn of_result(survey: &Survey, root: Value) -> Option<Self> {
        Self::gather(survey, root, parts(&survey.function, root)?)
    }

    /// The first operand of `root`, as a sum.
    pub fn of_operand(survey: &Survey, root: Value) -> Option<Self> {
        Self::gather(survey, root, vec![(1.0, survey.function[root].args[0], None)])
    }

    fn gather(survey: &Survey, root: Value, first: Parts) -> Option<Self> {
        let function = &survey.function;
        let mut this = Self { operations: 1, leverage: 1.0, ..Self::default() };
        let mut work: Vec<_> = first
            .into_iter()
            .map(|(factor, value, times)| (Leaf { factor, value, times, at: root }, 0))
            .collect();
        while let Some((leaf @ Leaf { factor, value, times, at }, shared)) = work.pop() {
            let is_ordinary = factor == 0.0 || (1e-20..1e20).contains(&factor.abs());
            (is_ordinary && [value].into_iter().chain(times).all(|part| survey.is_bounded(part)))
                .then_some(())?;
            if let (Some(constant), None) = (function.as_constant(value), times) {
                let term = factor * constant.as_float();
                this.constants[usize::from(term > 0.0)] += term;
                continue;
            }
            let is_private = shared == 0 && survey.is_used_once(value);
            let only_scales = shared < MOST_SHARED && scaled_value(function, value).is_some();
            let may_open =
                times.is_none() && !survey.is_cheap(value) && survey.weight(value) != Weight::Heavy;
            match parts(function, value).filter(|_| may_open && (is_private || only_scales)) {
                Some(inner) => {
                    (this.operations, this.leverage) =
                        (this.operations + 1, this.leverage + factor.abs());
                    let (at, shared) = if is_private { (value, 0) } else { (at, shared + 1) };
                    work.extend(inner.into_iter().map(|(inner, value, times)| {
                        (Leaf { factor: factor * inner, value, times, at }, shared)
                    }));
                }
                None => this.leaves.push(leaf),
            }
        }
        this.leaves.sort_by_key(|leaf| survey.position(leaf.at));
        let is_safe = |leaf: &Leaf| {
            leaf.size(survey) <= LARGEST && Leaf { factor: 1.0, ..*leaf }.size(survey) <= LARGEST
        };
        (!this.leaves.is_empty() && this.leaves.iter().all(is_safe) && this.size(survey) <= LARGEST)
            .then_some(this)
    }

    pub fn constant(&self) -> f64 {
        self.constants[0] + self.constants[1]
    }

    /// Whether no constant is negative.
    pub fn adds_only(&self) -> bool {
        self.constants[0] == 0.0
    }

    /// The values that it is made of.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        self.leaves.iter().flat_map(|leaf| [leaf.value].into_iter().chain(leaf.times))
    }

    /// No partial sum is larger, in any order.
    fn size(&self, survey: &Survey) -> f64 {
        self.leaves.iter().map(|leaf| leaf.size(survey)).sum::<f64>() + self.constants[1]
            - self.constants[0]
    }

    /// How far rounding can part the program's order from any other, as a share of the terms' sizes.
    pub fn rounding(&self) -> Error {
        let count = (self.operations + 2 * self.leaves.len() + 3) as f64;
        Error {
            absolute: (self.leverage + count) * 2.0 * TINIEST,
            relative: (count * ROUNDING).exp_m1(),
        }
    }

    /// The error of the sum in any order, given those of its operands.
    pub fn error(&self, survey: &Survey, errors: &SecondaryMap<Value, Error>) -> Error {
        let error = |value| Error::of(errors, value);
        let mut signs = self.constants.map(|sum| sum != 0.0);
        let (mut total, mut alike) = (0.0, Error::NONE);
        for leaf in &self.leaves {
            let size = |value| survey.range(value).magnitude();
            let own = leaf.times.map_or(error(leaf.value), |times| {
                Error::of_product([leaf.value, times].map(|part| (error(part), size(part))))
            });
            let own = Error { absolute: own.absolute * leaf.factor.abs(), ..own };
            total += own.at(leaf.size(survey));
            alike = Error {
                absolute: alike.absolute + own.absolute,
                relative: alike.relative.max(own.relative),
            };
            signs = [0, 1].map(|sign| signs[sign] || leaf.signs(survey)[sign]);
        }
        // Terms of one sign cannot cancel, so their relative errors carry over to the sum.
        if signs == [true; 2] {
            Error::absolute(total + self.rounding().at(self.size(survey) + total))
        } else {
            alike.then(self.rounding())
        }
    }

    /// The leaves in groups that share the size of `weight`, and can be added before they are multiplied.
    pub fn groups(
        &self,
        weight: impl Fn(&Leaf) -> f64,
        fits: impl Fn(&[Leaf]) -> bool,
    ) -> Vec<Vec<Leaf>> {
        let mut groups: Vec<Vec<Leaf>> = Vec::new();
        let mut open = std::collections::HashMap::new();
        for &leaf in &self.leaves {
            let key = weight(&leaf).abs().to_bits();
            if let Some(group) = open.get(&key).map(|&index: &usize| &mut groups[index]) {
                group.push(leaf);
                if fits(group) {
                    continue;
                }
                group.pop();
            }
            open.insert(key, groups.len());
            groups.push(vec![leaf]);
        }
        groups
    }
}

impl Leaf {
    fn size(&self, survey: &Survey) -> f64 {
        [self.value]
            .into_iter()
            .chain(self.times)
            .map(|part| survey.range(part).magnitude())
            .product::<f64>()
            * self.factor.abs()
    }

    /// Whether it can be negative, and whether it can be positive.
    fn signs(&self, survey: &Survey) -> [bool; 2] {
        let signs = |FloatFact { low, high, .. }| [low < 0.0, high > 0.0];
        let product = |a: [bool; 2], b: [bool; 2]| {
            [(a[0] && b[1]) || (a[1] && b[0]), (a[0] && b[0]) || (a[1] && b[1])]
        };
        let unscaled = match self.times {
            Some(times) if times == self.value => [false, true],
            Some(times) => product(signs(survey.range(self.value)), signs(survey.range(times))),
            None => signs(survey.range(self.value)),
        };
        product(unscaled, [self.factor < 0.0, self.factor > 0.0])
    }
}
