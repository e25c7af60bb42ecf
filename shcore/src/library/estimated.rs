//! The fast functions of a target that has estimates.
//!
//! The errors are those of the PTX ISA: 2 ULP for `exp2`; 2^-22 for `log2`, which is absolute from
//! 0.5 to 2; and 2^-20.5, absolute, for sines and cosines within a turn of zero. Its `tanh` is off by
//! 2^-11, which is too much.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, TAU};

use super::float::{rounder, split};
use crate::op::Op;
use crate::term::Term;

/// The formula for `op` on `f32`, if estimates serve it.
pub fn expand<'a>(op: Op, x: Term<'a>, y: Term<'a>) -> Option<Term<'a>> {
    let estimate = |op, operand| Term::apply(op, &[operand]);
    Some(match op {
        Op::Exp => estimate(Op::EstimateExp2, x * LOG2_E),
        Op::Exp2 => estimate(Op::EstimateExp2, x),
        Op::Ln => logarithm(x, LN_2),
        Op::Log2 => logarithm(x, 1.0),
        Op::Log10 => logarithm(x, LOG10_2),
        Op::Powf => {
            // A finite logarithm of 0 keeps `0^0` at 1.
            let logarithm = x.lit(-150).greater(estimate(Op::EstimateLog2, x.abs()));
            (x.equals(0) & y.gt(0)).select(0, estimate(Op::EstimateExp2, y * logarithm))
        }
        // An absolute error would swamp a small sine, and with it `sin(x) / x`.
        Op::Sin => x.abs().lt(2f64.powi(-7)).select(x, estimate(Op::EstimateSin, within_turn(x))),
        Op::Cos => estimate(Op::EstimateCos, within_turn(x)),
        _ => return None,
    })
}

/// `log2(x) * scale`. Near 1, where the estimate's error would swamp it, it is a series.
fn logarithm(x: Term<'_>, scale: f64) -> Term<'_> {
    let (f, slope) = (x - 1, LOG2_E * scale);
    let series = f * f.mul_add(slope / 3.0, slope / -2.0).mul_add(f, slope);
    f.abs().lt(1.0 / 32.0).select(series, Term::apply(Op::EstimateLog2, &[x]) * scale)
}

/// `x` less the nearest whole number of turns.
fn within_turn(x: Term<'_>) -> Term<'_> {
    let (turn, turn_low) = split(x, (TAU, 0.0));
    let turns = x.mul_add(TAU.recip(), rounder(x)) - rounder(x);
    turns.mul_add(-turn_low, turns.mul_add(-turn, x))
}
