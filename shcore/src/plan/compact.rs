//! Stores a stage in narrow integers where its values are known to fit, and tells its readers their range.

use std::collections::{HashMap, HashSet};

use super::draft::Drafts;
use super::{Area, Home};
use crate::op::Op;
use crate::scalar::Scalar;
use crate::simplify::{Fact, IntFact, Simplified};
use crate::ssa::{Function, Instruction, Node, Writer};

/// A buffer's values as `int * 2^exponent`, with an `int` of type `sample` that lies in `range`.
#[derive(Clone, Copy)]
struct Packing {
    sample: Scalar,
    exponent: i32,
    range: IntFact,
}

/// Finer fractions leave no room for their sums in 16 bits.
const FINEST: i32 = -8;

/// Goes along with the passes as they are simplified, in order.
pub(super) struct Compactor {
    /// The stages whose readers would gain from narrow samples.
    wanted: HashSet<usize>,
    packed: HashMap<usize, Packing>,
}

impl Compactor {
    /// It changes nothing unless it is `enabled`.
    pub fn new(drafts: &Drafts, enabled: bool) -> Self {
        let is_stage = |&buffer: &usize| {
            let buffer = &drafts.buffers[buffer];
            enabled && buffer.home == Home::Scratch && matches!(buffer.size, Area::Whole(_))
        };
        let mut wanted: HashSet<usize> = (0..drafts.buffers.len()).filter(is_stage).collect();
        for function in drafts.passes.iter().map(|pass| &pass.function) {
            for (_, each) in function.iter() {
                each.node.scattered().map(|buffer| wanted.remove(&buffer));
                let is_coarse = |&arg| {
                    function
                        .as_constant(arg)
                        .is_some_and(|factor| Fact::of(factor).float().grain >= FINEST)
                };
                // Each such use would have to convert its sample back.
                let needs_floats = match each.node {
                    Node::Op(Op::Mul) => !each.args.iter().any(is_coarse),
                    Node::Op(op) => matches!(op, Op::Div | Op::Fma | Op::Sqrt),
                    _ => false,
                };
                for &arg in each.args.iter().filter(|_| needs_floats && each.ty.is_float()) {
                    if let Node::Fetch(channel, _) = function[arg].node {
                        wanted.remove(&channel.buffer);
                    }
                }
            }
        }
        Self { wanted, packed: HashMap::new() }
    }

    /// `function` with its fetches unpacked, and clamped so that the simplifier learns their range.
    pub fn unpack(&self, function: &Function) -> Function {
        Writer::rewrite(function, |writer, value, operands| {
            let (node @ Node::Fetch(channel, _), ty) = (function[value].node, function[value].ty)
            else {
                return None;
            };
            let &Packing { sample, exponent, range } = self.packed.get(&channel.buffer)?;
            let int = writer.push(node, sample, operands).min(range.high).max(range.low).cast(ty);
            Some(if exponent == 0 { int } else { int * 2f64.powi(exponent) })
        })
    }

    /// The function with those stores packed that can be, if any can.
    pub fn pack(&mut self, Simplified { function, facts }: &Simplified) -> Option<Function> {
        let packing = |(_, each): (_, &Instruction)| match each.node {
            Node::Store(channel) if self.wanted.contains(&channel.buffer) => {
                let stored = each.args[0];
                Some((channel.buffer, Packing::of(facts[stored], function[stored].ty)?))
            }
            _ => None,
        };
        let packed: HashMap<usize, Packing> = function.iter().filter_map(packing).collect();
        self.packed.extend(&packed);
        (!packed.is_empty()).then(|| {
            Writer::rewrite(function, |writer, value, operands| {
                let node @ Node::Store(channel) = function[value].node else { return None };
                let &Packing { sample, exponent, .. } = packed.get(&channel.buffer)?;
                let whole = match operands[0].ty().is_float() {
                    true => (operands[0] * 2f64.powi(-exponent)).cast_in_range(Scalar::I32),
                    false => operands[0],
                };
                Some(writer.push(node, Scalar::Bool, &[whole.cast(sample)]))
            })
        })
    }

    /// Gives the buffers their new types, and removes the clamps, which change no sample.
    pub fn finish(self, drafts: &mut Drafts) {
        if self.packed.is_empty() {
            return;
        }
        for (&buffer, packing) in &self.packed {
            drafts.buffers[buffer].sample = packing.sample;
        }
        drafts.rewrite(|function| {
            let mut ranges = HashMap::new();
            Writer::rewrite(function, |_, value, operands| {
                let (range, kept) = match (function[value].node, &function[value].args[..]) {
                    (Node::Fetch(channel, _), _) => (self.packed.get(&channel.buffer)?.range, None),
                    (Node::Op(op @ (Op::Min | Op::Max)), &[sample, limit]) => {
                        let range: IntFact = *ranges.get(&sample)?;
                        let limit = function.as_constant(limit)?.as_int();
                        let idle =
                            if op == Op::Min { limit >= range.high } else { limit <= range.low };
                        (range, Some(idle.then_some(operands[0])?))
                    }
                    _ => return None,
                };
                ranges.insert(value, range);
                kept
            })
        });
    }
}

impl Packing {
    fn of(fact: Fact, ty: Scalar) -> Option<Self> {
        let (exponent, range) = match fact {
            Fact::Int(fact) => (0, fact),
            Fact::Float(fact) if fact.is_finite() && !fact.minus_zero && fact.grain >= FINEST => {
                let exponent = fact.grain.min(0);
                let scaled = |limit: f64| limit * 2f64.powi(-exponent);
                let (low, high) = (scaled(fact.low).floor(), scaled(fact.high).ceil());
                (exponent, IntFact::between(low as i128, high as i128))
            }
            Fact::Float(_) => return None,
        };
        let holds =
            |sample: &Scalar| ty != Scalar::F16 && sample.bits() < ty.bits() && range.fits(*sample);
        let sample = [Scalar::U8, Scalar::I16, Scalar::U16].into_iter().find(holds)?;
        Some(Self { sample, exponent, range })
    }
}
