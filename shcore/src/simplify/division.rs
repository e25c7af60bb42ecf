//! Replaces `x / c` by multiplications where trying every possible `x` shows the same bits.
//!
//! Reading an 8- or 16-bit sample as a float is such a division.

use std::collections::HashMap;

use super::Simplified;
use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::ssa::{Function, Node, Writer};

/// The most values that are tried.
const MAX_CASES: f64 = 140_000.0;

/// `x * high`, or `fma(x, high, x * low)`.
#[derive(Clone, Copy)]
struct Reciprocal {
    high: f32,
    low: Option<f32>,
}

/// `simplified` with cheaper divisions. `fma` if a fused multiply-add is one instruction.
pub fn replace_divisions(Simplified { function, facts }: &Simplified, fma: bool) -> Function {
    let mut tried = HashMap::new();
    Writer::rewrite(function, |_, value, operands| {
        let instruction = &function[value];
        (instruction.node == Node::Op(Op::Div) && instruction.ty == Scalar::F32).then_some(())?;
        let (x, divisor) =
            (facts[instruction.args[0]].float(), function.as_constant(instruction.args[1])?);
        let step = 2f64.powi(x.grain);
        (x.is_finite() && x.grain.abs() < 100 && x.magnitude() / step < MAX_CASES).then_some(())?;
        let signed_zero = x.minus_zero;
        let range = (x.grain, (x.low / step).floor() as i32, (x.high / step).ceil() as i32);
        let Reciprocal { high, low } = (*tried
            .entry((divisor, range, signed_zero))
            .or_insert_with(|| find(divisor, range, signed_zero, fma)))?;
        let x = operands[0];
        Some(low.map_or_else(
            || x * f64::from(high),
            |low| x.mul_add(f64::from(high), x * f64::from(low)),
        ))
    })
}

fn find(
    divisor: Constant,
    (grain, first, last): (i32, i32, i32),
    minus_zero: bool,
    fma: bool,
) -> Option<Reciprocal> {
    let (exact, step) = (1.0 / divisor.as_float(), 2f32.powi(grain));
    let (divisor, high) = (divisor.as_float() as f32, exact as f32);
    let cases =
        || (first..=last).map(|multiple| multiple as f32 * step).chain(minus_zero.then_some(-0.0));
    let agrees = |product: &dyn Fn(f32) -> f32| {
        cases().all(|x| product(x).to_bits() == (x / divisor).to_bits())
    };
    if agrees(&|x| x * high) {
        return Some(Reciprocal { high, low: None });
    }
    let low = (exact - f64::from(high)) as f32;
    (fma && agrees(&|x| x.mul_add(high, x * low))).then_some(Reciprocal { high, low: Some(low) })
}
