//! What is known of each value of the exact program: its range, and what it depends on.

use std::collections::HashMap;

use slotmap::SecondaryMap;

use super::curve::{Curves, Formula};
use super::enclosure::{self, Enclosure, LARGEST};
use super::linear::scaled_value;
use crate::op::Op;
use crate::scalar::Scalar;
use crate::simplify::{Fact, FloatFact};
use crate::ssa::{Function, Node, Value};

/// The longest path through a curve.
const MOST_DEPTH: usize = 100;
/// What looking a byte up in a table of floats costs.
const TABLE_COST: usize = 12;
/// The finest fractions for which integer lanes are likely to be exact.
const FINEST_GRAIN: i32 = -8;

/// How costly the operations between a value and its source are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Light,
    /// Only by exponentials of cheap functions, which have a cheap form of their own.
    Exponential,
    Heavy,
}

/// Says that a value is a function of one other.
#[derive(Clone, Copy)]
struct Chain {
    source: Value,
    /// The last early clamp that every path from there passes, or else the source.
    gate: Value,
    weight: Weight,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Nothing,
    Byte(Value),
    More,
}

#[derive(Clone, Copy)]
struct Known {
    fact: Fact,
    chain: Option<Chain>,
    origin: Origin,
    /// Whether it changes along each axis.
    varies: [bool; 2],
    /// Whether it is made of small integers with no rounding, so that narrowing can compute it.
    is_whole: bool,
    position: usize,
}

pub struct Survey {
    pub function: Function,
    known: SecondaryMap<Value, Known>,
    uses: SecondaryMap<Value, usize>,
    /// The profile of each value that has been looked at as the end of a curve.
    profiles: SecondaryMap<Value, Option<usize>>,
}

fn bounded([low, high]: [f64; 2], nan: bool) -> Fact {
    let outward = |end: f64, step: fn(f32) -> f32| {
        f64::from(if f64::from(end as f32) == end { end as f32 } else { step(end as f32) })
    };
    let (low, high) = (outward(low, f32::next_down), outward(high, f32::next_up));
    Fact::Float(FloatFact { low, high, nan, minus_zero: true, grain: -149 })
}

impl Survey {
    /// `stored` has the facts of the stages that earlier passes store, and is given those of this one.
    pub fn new(
        function: &Function,
        stored: &mut HashMap<usize, Fact>,
        curves: &mut Curves,
    ) -> Self {
        let mut uses: SecondaryMap<Value, usize> =
            function.order().iter().map(|&value| (value, 0)).collect();
        function.iter().flat_map(|(_, each)| &each.args).for_each(|&arg| uses[arg] += 1);
        let mut this = Self {
            uses,
            function: function.clone(),
            known: SecondaryMap::new(),
            profiles: SecondaryMap::new(),
        };
        for (position, (value, instruction)) in function.iter().enumerate() {
            let (node, args) = (instruction.node, &instruction.args);
            let chain = this.chain(value);
            for &arg in args {
                if chain.is_none() {
                    this.settle(arg, curves);
                }
            }
            let fact = match node {
                Node::Fetch(channel, _) if instruction.ty == Scalar::F32 => {
                    stored.get(&channel.buffer).copied()
                }
                Node::Store(channel) => {
                    stored.insert(channel.buffer, this.known[args[0]].fact).and(None)
                }
                _ => None,
            };
            let fact = fact.unwrap_or_else(|| this.derive(value));
            let operands = || args.iter().map(|&arg| &this.known[arg]);
            let origin = match node {
                Node::Fetch(..) if instruction.ty == Scalar::U8 => Origin::Byte(value),
                Node::Const(_) | Node::Uniform { .. } | Node::Size(..) => Origin::Nothing,
                Node::Op(_) | Node::Phi => {
                    operands().fold(Origin::Nothing, |so_far, each| match (so_far, each.origin) {
                        (Origin::Nothing, only) | (only, Origin::Nothing) => only,
                        (a, b) => {
                            if a == b {
                                a
                            } else {
                                Origin::More
                            }
                        }
                    })
                }
                _ => Origin::More,
            };
            let varies = [0, 1].map(|axis| {
                matches!(node, Node::Coord(own) if own as usize == axis)
                    || operands().any(|each| each.varies[axis])
            });
            let float = fact.float();
            let is_whole = match node {
                Node::Const(_) => true,
                Node::Op(Op::Cast(Scalar::F32)) => !function[args[0]].ty.is_float(),
                Node::Op(op) => {
                    !op.is_library()
                        && args.iter().all(|&arg| {
                            this.known[arg].is_whole || function[arg].ty == Scalar::Bool
                        })
                }
                _ => false,
            } && !float.nan
                && float.grain >= FINEST_GRAIN
                && float.magnitude() <= 2f64.powi(24 + float.grain.min(0));
            this.known.insert(value, Known { fact, chain, origin, varies, is_whole, position });
        }
        this
    }

    /// The fact that follows from those of the operands.
    fn derive(&self, value: Value) -> Fact {
        let (function, instruction) = (&self.function, &self.function[value]);
        let (node, args) = (instruction.node, &instruction.args);
        let facts: Vec<Fact> = args.iter().map(|&arg| self.known[arg].fact).collect();
        if let (Node::Op(op @ (Op::Exp | Op::Exp2)), Scalar::F32) = (node, instruction.ty) {
            let FloatFact { low, high, nan, .. } = facts[0].float();
            if let Some(result) =
                Enclosure::apply(op, &[Some(Enclosure::between(low.max(-LARGEST), high))])
            {
                return bounded([result.low, result.high], nan);
            }
        }
        let from = args.first().map_or(instruction.ty, |&arg| function[arg].ty);
        Fact::of_instruction(
            function,
            node,
            instruction.ty,
            &facts,
            from,
            args.len() > 1 && args[0] == args[1],
        )
    }

    fn chain(&self, value: Value) -> Option<Chain> {
        let (function, instruction) = (&self.function, &self.function[value]);
        let op = match instruction.node {
            Node::Op(op) if enclosure::is_known(op) => op,
            Node::Phi => Op::Select,
            _ => return None,
        };
        let is_plain = |&arg: &Value| matches!(function[arg].ty, Scalar::F32 | Scalar::Bool);
        instruction.args.iter().all(is_plain).then_some(())?;
        let varying = instruction.args.iter().filter(|&&arg| function.as_constant(arg).is_none());
        let start = |source| Chain { source, gate: source, weight: Weight::Light, depth: 0 };
        let mut chains = varying.map(|&arg| self.known[arg].chain.unwrap_or(start(arg)));
        let first = chains.next()?;
        let Chain { source, gate, weight, depth } = chains.try_fold(first, |a, b| {
            let (weight, depth) = (a.weight.max(b.weight), a.depth.max(b.depth));
            (a.source == b.source).then(|| Chain {
                gate: self.common_gate(a, b),
                weight,
                depth,
                ..a
            })
        })?;
        let weight = match op {
            Op::Exp | Op::Exp2 if weight == Weight::Light => Weight::Exponential,
            Op::Div if function.as_constant(instruction.args[1]).is_none() => Weight::Heavy,
            _ if op == Op::Sqrt || op.is_library() => Weight::Heavy,
            _ => weight,
        };
        let gate =
            if weight == Weight::Light && self.clamped(value).is_some() { value } else { gate };
        (self.is_bounded(source) && depth < MOST_DEPTH).then_some(Chain {
            source,
            gate,
            weight,
            depth: depth + 1,
        })
    }

    fn common_gate(&self, a: Chain, b: Chain) -> Value {
        let earlier = |&gate: &Value| {
            let (operand, _) = self.clamped(gate).filter(|_| gate != a.source)?;
            Some(self.source(operand))
        };
        let gates = |chain: Chain| std::iter::successors(Some(chain.gate), earlier);
        gates(a).find(|&gate| gates(b).any(|other| other == gate)).unwrap_or(a.source)
    }

    /// The operand and the limit, if `value` is the lesser or greater of it and a constant.
    pub fn clamped(&self, value: Value) -> Option<(Value, f64)> {
        let (Node::Op(Op::Min | Op::Max | Op::Lesser | Op::Greater), &[a, b]) =
            (self.function[value].node, &self.function[value].args[..])
        else {
            return None;
        };
        [(a, b), (b, a)].into_iter().find_map(|(operand, limit)| {
            Some((operand, self.function.as_constant(limit)?.as_float()))
        })
    }

    /// Finds the range of `value`, if it ends a curve or clamps one.
    fn settle(&mut self, value: Value, curves: &mut Curves) {
        if self.weight(value) != Weight::Heavy
            || self.function[value].ty != Scalar::F32
            || self.profiles.contains_key(value)
        {
            return;
        }
        self.profiles.insert(value, None);
        // Several multiples of one curve are cheaper than a curve for each.
        let scaled = std::iter::successors(scaled_value(&self.function, value), |&each| {
            scaled_value(&self.function, each)
        });
        let shares = scaled.take(3).any(|operand| !self.is_used_once(operand));
        let multiplied = scaled_value(&self.function, value).filter(|_| shares);
        if let Some(operand) = self.clamped(value).map(|clamp| clamp.0).or(multiplied) {
            self.settle(operand, curves);
            self.known[value].chain.take_if(|_| shares);
            self.known[value].fact = self.derive(value);
            return;
        }
        let (source, is_of_byte) = (self.source(value), self.is_of_one_byte(value));
        let Some(formula) = Formula::extract(&self.function, source, value) else { return };
        let (FloatFact { low, high, nan, .. }, of_nan) = (self.range(source), formula.of_nan());
        let cost = if is_of_byte { formula.cost().min(TABLE_COST) } else { formula.cost() };
        if let Some(profile) = curves.profile(formula, [low, high], cost) {
            let [low, high] = curves.profiles[profile].range;
            let range = of_nan
                .filter(|_| nan)
                .map_or([low, high], |number| [low.min(number), high.max(number)]);
            self.known[value].fact = bounded(range, nan && of_nan.is_none());
            self.profiles.insert(value, Some(profile));
        }
    }

    pub fn range(&self, value: Value) -> FloatFact {
        self.known[value].fact.float()
    }

    /// Whether it is an `f32` that is far from overflowing.
    pub fn is_bounded(&self, value: Value) -> bool {
        self.function[value].ty == Scalar::F32 && self.range(value).magnitude() <= LARGEST
    }

    /// Whether exact code is cheap already, because it is narrowed or hoisted.
    pub fn is_cheap(&self, value: Value) -> bool {
        self.is_whole(value) || self.known[value].varies != [true; 2]
    }

    pub fn is_whole(&self, value: Value) -> bool {
        self.known[value].is_whole
    }

    pub fn is_of_one_byte(&self, value: Value) -> bool {
        matches!(self.known[value].origin, Origin::Byte(_))
    }

    pub fn weight(&self, value: Value) -> Weight {
        self.known[value].chain.map_or(Weight::Light, |chain| chain.weight)
    }

    /// The value of which it is a function. Starting after a clamp gives a curve less domain, and no corner.
    pub fn source(&self, value: Value) -> Value {
        self.known[value].chain.map_or(value, |chain| chain.gate)
    }

    /// The profile of the curve that it ends.
    pub fn profile(&self, value: Value) -> Option<usize> {
        *self.profiles.get(value)?
    }

    pub fn uses(&self, value: Value) -> usize {
        self.uses[value]
    }

    pub fn is_used_once(&self, value: Value) -> bool {
        self.uses[value] == 1
    }

    pub fn position(&self, value: Value) -> usize {
        self.known[value].position
    }
}
