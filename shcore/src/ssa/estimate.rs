//! Replaces a program's own quotients and roots by the target's estimates.

use std::collections::HashSet;

use super::{Function, Node, Value, Writer};
use crate::op::Op;
use crate::scalar::Scalar;
use crate::term::Term;

/// `function` with estimates for its `f32` quotients and roots. It must not be expanded yet, since
/// the library's formulas depend on each rounding.
pub fn estimate(function: &Function) -> Function {
    // An estimate of `6 / 3` may be just below 2, and cutting off its fraction would give 1.
    let cuts = |node, ty: Scalar| match node {
        Node::Op(Op::Cast(_) | Op::CastInRange(_)) => ty.is_int(),
        _ => matches!(node, Node::Op(Op::Floor | Op::Ceil | Op::Trunc)),
    };
    let cut: HashSet<Value> = function
        .iter()
        .filter(|(_, each)| cuts(each.node, each.ty))
        .map(|(_, each)| each.args[0])
        .collect();
    Writer::rewrite(function, |writer, value, operands| {
        let instruction = &function[value];
        (instruction.ty == Scalar::F32 && !cut.contains(&value)).then_some(())?;
        match instruction.node {
            Node::Op(Op::Sqrt) => Some(Term::apply(Op::EstimateSqrt, operands)),
            Node::Op(Op::Div) => quotient(writer, operands[0], operands[1]),
            _ => None,
        }
    })
}

fn quotient<'w>(writer: &'w Writer, dividend: Term<'w>, divisor: Term<'w>) -> Option<Term<'w>> {
    let source = writer.function()[writer.value(divisor)].clone();
    match source.node {
        // Samples are scaled by such a division, and white must stay 1.
        Node::Const(_) => None,
        Node::Op(Op::EstimateSqrt) => {
            Some(dividend * Term::apply(Op::EstimateRsqrt, &[writer.term(source.args[0])]))
        }
        _ => Some(Term::apply(Op::EstimateDiv, &[dividend, divisor])),
    }
}
