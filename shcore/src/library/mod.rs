//! Operations that are written once, in terms of simpler ones.
//!
//! The interpreter evaluates these formulas and the compiler expands them, so they vectorise, need
//! no math library, and give the same bits everywhere.

mod coefficients;
mod emulate;
mod estimated;
mod exponential;
mod float;
mod logarithm;
mod powers;
mod trigonometry;

use crate::graph::Math;
use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::term::{Evaluator, Flow, Term};

use float::{Context, with_sign};

pub(crate) use emulate::narrow_to_odd;
pub use emulate::{Features, emulate};

/// The formula for `op`, if the library defines it and a target with `features` needs one.
pub fn expand<'a>(
    flow: &'a dyn Flow,
    op: Op,
    operands: &[Term<'a>],
    math: Math,
    features: Features,
) -> Option<Term<'a>> {
    if !op.is_library() {
        return None;
    }
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    if a.ty() == Scalar::F16 && op != Op::CopySign {
        let wide: Vec<Term<'a>> = operands.iter().map(|half| half.cast(Scalar::F32)).collect();
        return Some(expand(flow, op, &wide, math, features)?.cast(Scalar::F16));
    }
    let fast = matches!(math, Math::Fast) && a.ty() == Scalar::F32;
    let context = Context { flow, fast, estimates: fast && features.estimates };
    if let Some(formula) = context.estimates.then(|| estimated::expand(op, a, b)).flatten() {
        return Some(formula);
    }
    Some(match op {
        _ if context.estimates && op.is_estimate() => return None,
        Op::EstimateDiv => a / b,
        Op::EstimateSqrt => a.sqrt(),
        Op::EstimateRsqrt => a.lit(1) / a.sqrt(),
        Op::CopySign => copysign(a, b),
        Op::Exp => exponential::exp(context, a),
        Op::Exp2 | Op::EstimateExp2 => exponential::exp2(context, a),
        Op::ExpM1 => exponential::exp_m1(context, a),
        Op::Ln => logarithm::ln(context, a),
        Op::Log2 | Op::EstimateLog2 => logarithm::log2(context, a),
        Op::Log10 => logarithm::log10(context, a),
        Op::Ln1p => logarithm::ln_1p(context, a),
        Op::Powf => powers::powf(context, a, b),
        Op::Cbrt => powers::cbrt(a),
        Op::Hypot => powers::hypot(context, a, b),
        Op::Sin | Op::EstimateSin => trigonometry::sin(context, a),
        Op::Cos | Op::EstimateCos => trigonometry::cos(context, a),
        Op::Tan => trigonometry::tan(context, a),
        Op::Asin => trigonometry::asin(context, a),
        Op::Acos => trigonometry::acos(context, a),
        Op::Atan => trigonometry::atan(context, a),
        Op::Atan2 => trigonometry::atan2(context, a, b),
        Op::Sinh => exponential::sinh(context, a),
        Op::Cosh => exponential::cosh(context, a),
        Op::Tanh => exponential::tanh(context, a),
        Op::Asinh => logarithm::asinh(context, a),
        Op::Acosh => logarithm::acosh(context, a),
        Op::Atanh => logarithm::atanh(context, a),
        _ => return None,
    })
}

/// The exact result of an operation that the library defines.
pub(crate) fn evaluate(op: Op, operands: &[Constant]) -> Constant {
    let operands: Vec<Term<'_>> = operands.iter().map(|&value| Evaluator::term(value)).collect();
    Evaluator::value(
        expand(&Evaluator, op, &operands, Math::Exact, Features::NONE)
            .expect("the table says that it is here"),
    )
}

fn copysign<'a>(magnitude: Term<'a>, sign: Term<'a>) -> Term<'a> {
    with_sign(magnitude.abs(), sign.is_nan().select(0, sign))
}
