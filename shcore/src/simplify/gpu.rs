//! Rewrites for the costs of a GPU, which converts numbers at an eighth of the rate at which it adds.

use super::Simplified;
use crate::op::Op;
use crate::scalar::Scalar::{F32, I32, U8, U16, U32};
use crate::ssa::{Function, Node, Writer};
use crate::term::Term;

/// Floats near this have whole numbers in the low bits of their representation.
const SHIFTER: f32 = 12_582_912.0;
/// How far from it that holds.
const REACH: f64 = (1 << 22) as f64;

/// Whether so much of `function` is minima and maxima that pairing them repays unpacking the rest.
pub fn is_mostly_extremes(function: &Function) -> bool {
    let operations = function.iter().filter_map(|(_, each)| match each.node {
        Node::Op(Op::Cast(_)) => None,
        Node::Op(op) => Some(matches!(op, Op::Min | Op::Max | Op::Lesser | Op::Greater)),
        _ => None,
    });
    operations.map(|is_extreme| if is_extreme { 1 } else { -1 }).sum::<i64>() > 0
}

/// `function` with the minima and maxima of bytes in 16 bits, of which one instruction takes two.
pub fn widen_extremes(function: &Function) -> Function {
    Writer::rewrite(function, |_, value, operands| {
        match (function[value].node, function[value].ty) {
            (Node::Op(op @ (Op::Min | Op::Max)), U8) => {
                Some(Term::apply(op, &[operands[0].cast(U16), operands[1].cast(U16)]).cast(U8))
            }
            _ => None,
        }
    })
}

/// `simplified` with additions in place of the conversions between `f32` and small integers.
pub fn convert_by_adding(Simplified { function, facts }: &Simplified) -> Function {
    let (shifter, bits) = (f64::from(SHIFTER), i128::from(SHIFTER.to_bits()));
    let mut unrounded = slotmap::SecondaryMap::new();
    Writer::rewrite(function, |writer, value, operands| {
        let (Node::Op(op), &operand) = (function[value].node, operands.first()?) else {
            return None;
        };
        let (from, source) = (operand.ty(), function[value].args[0]);
        match op {
            Op::Cast(F32) if from.is_int() && from.bits() <= 16 => {
                let placed = if from.is_signed() {
                    operand.cast(I32) + bits
                } else {
                    operand.cast(U32) | bits
                };
                Some(placed.bitcast(F32) - shifter)
            }
            Op::RoundEven if from == F32 && facts[source].float().magnitude() < REACH => {
                unrounded.insert(value, operand.raw());
                None
            }
            Op::CastInRange(to) => {
                let float = Term::new(writer, *unrounded.get(source)?);
                Some(((float + shifter).bitcast(I32) - bits).cast(to))
            }
            _ => None,
        }
    })
}
