//! Finds the values that may move, working back from the outputs, and the form that each has.
//!
//! A value stays exact if anything needs it to be: a comparison, an address, an integer, a loop, or
//! any operation without a rule for its error.

use std::collections::{HashMap, HashSet};
use std::f64::consts::LOG2_E;

use slotmap::SecondaryMap;

use super::curve::Curves;
use super::enclosure::LARGEST;
use super::exponential::MOST_EXPONENT;
use super::linear::{Leaf, Linear};
use super::survey::{Survey, Weight};
use crate::op::Op;
use crate::plan::Home;
use crate::plan::draft::Drafts;
use crate::scalar::Scalar;
use crate::ssa::{Node, Value};
use crate::storage::Format;

pub enum Form {
    Linear(Linear),
    /// A function of one value.
    Curve {
        source: Value,
        profile: usize,
        family: usize,
    },
    /// Two to the power of a sum times a number.
    Exponential(Linear, f64),
    /// The first operand over the second.
    Quotient,
    /// One of these two, by an exact condition or as the lesser or greater.
    Either([Value; 2]),
    /// A fetch from a stage.
    Fetched(usize),
    /// A store to a stage.
    Stage(usize),
    /// A store to an output, with how far the sample may move.
    Output(f64),
}

impl Form {
    pub fn family(&self) -> Option<usize> {
        if let Self::Curve { family, .. } = *self { Some(family) } else { None }
    }
}

pub struct Pass {
    pub survey: Survey,
    /// The values that may move, in order.
    pub order: Vec<Value>,
    pub forms: SecondaryMap<Value, Form>,
    /// Those that are only clamped to whole limits, and then rounded to an integer sample.
    pub rounded: HashSet<Value>,
    /// Those by which others are divided.
    pub divisors: HashSet<Value>,
}

impl Pass {
    /// `(factor, [a, b])`, if `leaf` squares `factor * (a - b)`. Gaussian weights have such exponents.
    pub fn squared_difference(&self, leaf: &Leaf) -> Option<(f64, [Value; 2])> {
        let (function, is_whole) = (&self.survey.function, self.survey.is_whole(leaf.value));
        let [difference, again] = match (leaf.times, function[leaf.value].node) {
            (Some(times), _) => [leaf.value, times],
            (None, Node::Op(Op::Mul)) if is_whole => *function[leaf.value].args.first_chunk()?,
            _ => return None,
        };
        let instruction = (difference == again).then(|| &function[difference])?;
        match self.forms.get(difference) {
            Some(Form::Linear(linear)) if linear.constant() == 0.0 => {
                let [b, a] = linear.leaves[..] else { return None };
                (a.factor == -b.factor && a.times.or(b.times).is_none())
                    .then_some((a.factor, [a.value, b.value]))
            }
            None if instruction.node == Node::Op(Op::Sub) && self.survey.is_whole(difference) => {
                Some((1.0, [instruction.args[0], instruction.args[1]]))
            }
            _ => None,
        }
    }
}

pub struct Forms {
    pub passes: Vec<Pass>,
    pub curves: Curves,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Near,
    Exact,
}

impl Forms {
    pub fn new(drafts: &Drafts, outputs: &HashMap<usize, Format>, error: f64) -> Self {
        let (mut curves, mut stored) = (Curves::default(), HashMap::new());
        let mut survey = |function| {
            let survey = Survey::new(function, &mut stored, &mut curves);
            stored.retain(|&buffer, _| drafts.buffers[buffer].home == Home::Scratch);
            survey
        };
        let surveys: Vec<Survey> =
            drafts.passes.iter().map(|pass| survey(&pass.function)).collect();
        let mut finder = Finder { drafts, outputs, error, curves: &curves, stages: HashMap::new() };
        let mut passes: Vec<Pass> =
            surveys.into_iter().rev().map(|survey| finder.pass(survey)).collect();
        passes.reverse();
        Self { passes, curves }
    }

    pub fn all(&self) -> impl Iterator<Item = &Form> {
        self.passes.iter().flat_map(|pass| pass.forms.values())
    }

    /// Whether there is nothing to gain.
    pub fn is_empty(&self) -> bool {
        !self.all().any(|form| {
            matches!(form, Form::Linear(_) | Form::Curve { .. } | Form::Exponential(..))
        })
    }
}

struct Finder<'a> {
    drafts: &'a Drafts,
    outputs: &'a HashMap<usize, Format>,
    error: f64,
    curves: &'a Curves,
    /// What later passes need of each stage.
    stages: HashMap<usize, Need>,
}

impl Finder<'_> {
    fn pass(&mut self, survey: Survey) -> Pass {
        let function = &survey.function;
        let (mut order, mut forms, mut rounded) = (Vec::new(), SecondaryMap::new(), HashSet::new());
        let mut needs: SecondaryMap<Value, Need> = SecondaryMap::new();
        let scatters = function.iter().any(|(_, each)| each.node.scattered().is_some());
        for (value, instruction) in function.iter().rev() {
            let (node, args) = (instruction.node, &instruction.args);
            let form = match (node, needs.get(value)) {
                (Node::Store(channel), _) => self.store(&survey, channel.buffer, args[0]),
                // Unless there are effects in its arms, a branch matters only through its phis.
                (Node::If, _) if !scatters => continue,
                (_, None) if node.has_result() && node != Node::Carry => continue,
                (_, Some(Need::Near)) if survey.is_bounded(value) && !survey.is_cheap(value) => {
                    self.form(&survey, value)
                }
                _ => None,
            };
            let near: Vec<Value> = match &form {
                Some(Form::Linear(linear) | Form::Exponential(linear, _)) => {
                    linear.operands().collect()
                }
                Some(Form::Curve { source, .. }) => vec![*source],
                Some(Form::Either(choices)) => choices.to_vec(),
                Some(Form::Quotient | Form::Stage(_) | Form::Output(_)) => args.to_vec(),
                Some(Form::Fetched(_)) | None => Vec::new(),
            };
            let exact = match form {
                Some(Form::Either(_)) => &args[..args.len() - 2],
                Some(Form::Fetched(_)) | None => &args[..],
                _ => &[],
            };
            for (list, need) in [(&near[..], Need::Near), (exact, Need::Exact)] {
                list.iter().for_each(|&arg| {
                    _ = needs.insert(arg, needs.get(arg).map_or(need, |&old| old.max(need)))
                });
            }
            let next_rounded = match (node, &form) {
                (Node::Fetch(channel, _), _) => {
                    let need = if form.is_some() { Need::Near } else { Need::Exact };
                    self.stages
                        .entry(channel.buffer)
                        .and_modify(|old| *old = need.max(*old))
                        .or_insert(need);
                    None
                }
                (Node::Store(channel), Some(Form::Output(_))) => {
                    self.outputs[&channel.buffer].is_whole().then_some(args[0])
                }
                _ => survey
                    .clamped(value)
                    .filter(|clamp| rounded.contains(&value) && clamp.1.fract() == 0.0)
                    .map(|clamp| clamp.0),
            };
            rounded.extend(next_rounded.filter(|&operand| survey.is_used_once(operand)));
            order.extend(form.is_some().then_some(value));
            forms.extend(form.map(|form| (value, form)));
        }
        order.reverse();
        let quotients = forms.iter().filter(|(_, form)| matches!(form, Form::Quotient));
        let divisors = quotients.map(|(value, _)| function[value].args[1]).collect();
        Pass { survey, order, forms, rounded, divisors }
    }

    fn store(&self, survey: &Survey, buffer: usize, value: Value) -> Option<Form> {
        // A costly function of one byte is looked up, which is exact and faster than any fit.
        let is_looked_up = survey.is_of_one_byte(value) && survey.weight(value) > Weight::Light;
        match self.outputs.get(&buffer) {
            _ if is_looked_up || !survey.is_bounded(value) => None,
            Some(format) => Some(Form::Output(self.error * format.unit())),
            None => (self.stages.get(&buffer) == Some(&Need::Near)).then_some(Form::Stage(buffer)),
        }
    }

    fn form(&self, survey: &Survey, value: Value) -> Option<Form> {
        let (node, args) = (survey.function[value].node, &survey.function[value].args);
        let are_bounded = |args: &[Value]| args.iter().all(|&arg| survey.is_bounded(arg));
        if survey.weight(value) == Weight::Heavy && survey.clamped(value).is_none() {
            let profile = survey.profile(value)?;
            return Some(Form::Curve {
                source: survey.source(value),
                profile,
                family: self.curves.profiles[profile].family,
            });
        }
        match node {
            Node::Fetch(channel, _) => (self.drafts.buffers[channel.buffer].home == Home::Scratch)
                .then_some(Form::Fetched(channel.buffer)),
            Node::Phi | Node::Op(Op::Select | Op::Min | Op::Max | Op::Lesser | Op::Greater) => {
                let choices = *args.last_chunk()?;
                are_bounded(&choices).then_some(Form::Either(choices))
            }
            Node::Op(op @ (Op::Exp | Op::Exp2)) => {
                let (base, exponent) =
                    (if op == Op::Exp { LOG2_E } else { 1.0 }, survey.range(args[0]));
                (!exponent.nan && exponent.high * base < MOST_EXPONENT).then_some(())?;
                Some(Form::Exponential(Linear::of_operand(survey, value)?, base))
            }
            Node::Op(Op::Div) if survey.function.as_constant(args[1]).is_none() => {
                let least = survey.range(args[1]).least();
                (are_bounded(args) && least >= LARGEST.recip()).then_some(Form::Quotient)
            }
            _ => (survey.function[value].ty == Scalar::F32)
                .then(|| Linear::of_result(survey, value))?
                .map(Form::Linear),
        }
    }
}
