//! Operations that are written once, in terms of simpler ones.
//!
//! The interpreter evaluates these formulas and the compiler expands them, so they vectorise, need
//! no math library, and give the same bits everywhere.

mod emulate;

use crate::graph::Math;
use crate::op::Op;
use crate::scalar::Constant;
use crate::term::{Evaluator, Flow, Term};

pub use emulate::{Features, emulate};

/// The formula for `op`, if the library defines it.
pub fn expand<'a>(
    _flow: &'a dyn Flow,
    op: Op,
    operands: &[Term<'a>],
    _math: Math,
) -> Option<Term<'a>> {
    match op {
        Op::CopySign => Some(copysign(operands[0], operands[1])),
        _ => None,
    }
}

/// The exact result of an operation that the library defines.
pub(crate) fn evaluate(op: Op, operands: &[Constant]) -> Constant {
    let operands: Vec<Term<'_>> = operands.iter().map(|&value| Evaluator::term(value)).collect();
    Evaluator::value(
        expand(&Evaluator, op, &operands, Math::Exact).expect("the table says that it is here"),
    )
}

fn copysign<'a>(magnitude: Term<'a>, sign: Term<'a>) -> Term<'a> {
    with_sign(magnitude.abs(), sign.is_nan().select(0, sign))
}

/// A non-negative `magnitude` with the sign bit of `sign`.
fn with_sign<'a>(magnitude: Term<'a>, sign: Term<'a>) -> Term<'a> {
    let top = 1 << (sign.ty().bits() - 1);
    (magnitude.bits() | (sign.bits() & top)).bitcast(sign.ty())
}
