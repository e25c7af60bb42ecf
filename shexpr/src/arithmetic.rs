//! The operators, which turn a fixed number of values into one.
//!
//! A value is a `bool`, an `i32` or an `f32` term. It is converted only when an operator needs
//! another type, so conditions and chains of bit operations never pass through floats.

use shcore::op::Op;
use shcore::term::Term;
use shcore::{Constant, Scalar};

use crate::writer::Writer;

/// The argument at which `exp` stops growing, a little below overflow.
const EXP_LIMIT: f64 = 88.376_26;
/// Whole powers up to this one are multiplied out.
const MULTIPLIED_POWER: f64 = 16.0;

#[derive(Clone, Copy)]
pub struct Operator {
    pub arity: usize,
    takes: Takes,
    formula: Formula,
}

/// What the operands are converted to.
#[derive(Clone, Copy)]
enum Takes {
    Floats,
    /// See [`alike`].
    Numbers,
    Integers,
    Truths,
    Anything,
}

#[derive(Clone, Copy)]
enum Formula {
    Plain(Op),
    Custom(for<'w> fn(&[Term<'w>]) -> Term<'w>),
    Power,
    Remainder,
}

pub fn operator(name: &str) -> Option<Operator> {
    use Takes::*;
    let plain = |takes, op: Op| Operator { arity: op.arity(), takes, formula: Formula::Plain(op) };
    let custom = |takes, arity, formula: for<'w> fn(&[Term<'w>]) -> Term<'w>| Operator {
        arity,
        takes,
        formula: Formula::Custom(formula),
    };
    Some(match name {
        "+" => plain(Numbers, Op::Add),
        "-" => plain(Numbers, Op::Sub),
        "*" => plain(Numbers, Op::Mul),
        "/" => plain(Floats, Op::Div),
        "%" => Operator { arity: 2, takes: Anything, formula: Formula::Remainder },
        "abs" => plain(Numbers, Op::Abs),
        "neg" => plain(Floats, Op::Neg),
        "fma" => plain(Floats, Op::Fma),
        "copysign" => plain(Floats, Op::CopySign),
        "sgn" => custom(Floats, 1, |v| v[0].lt(0).select(-1, float(v[0].gt(0)))),
        "min" => custom(Numbers, 2, |v| lesser(v[0], v[1])),
        "max" => custom(Numbers, 2, |v| greater(v[0], v[1])),
        "clip" | "clamp" => custom(Numbers, 3, |v| greater(lesser(v[0], v[2]), v[1])),

        "<" => plain(Numbers, Op::Lt),
        "<=" => plain(Numbers, Op::Le),
        "=" => plain(Numbers, Op::Eq),
        ">" => custom(Numbers, 2, |v| v[0].gt(v[1])),
        ">=" => custom(Numbers, 2, |v| v[0].ge(v[1])),
        "and" => plain(Truths, Op::And),
        "or" => plain(Truths, Op::Or),
        "xor" => plain(Truths, Op::Xor),
        "not" => custom(Anything, 1, |v| if is_bool(v[0]) { !v[0] } else { v[0].le(0) }),
        "bitand" => plain(Integers, Op::And),
        "bitor" => plain(Integers, Op::Or),
        "bitxor" => plain(Integers, Op::Xor),
        "bitnot" => plain(Integers, Op::Not),

        "floor" => plain(Floats, Op::Floor),
        "ceil" => plain(Floats, Op::Ceil),
        "trunc" => plain(Floats, Op::Trunc),
        "round" => plain(Floats, Op::RoundEven),

        "pow" | "**" => Operator { arity: 2, takes: Floats, formula: Formula::Power },
        "sqrt" => custom(Floats, 1, |v| root(v[0])),
        "exp" => custom(Floats, 1, |v| Term::apply(Op::Exp, &[v[0].lit(EXP_LIMIT).lesser(v[0])])),
        "log" => custom(Floats, 1, |v| {
            Term::apply(Op::Ln, &[v[0].greater(f64::from(f32::MIN_POSITIVE))])
        }),
        "exp2" => plain(Floats, Op::Exp2),
        "log2" => plain(Floats, Op::Log2),
        "log10" => plain(Floats, Op::Log10),
        "sin" => plain(Floats, Op::Sin),
        "cos" => plain(Floats, Op::Cos),
        "tan" => plain(Floats, Op::Tan),
        "asin" => plain(Floats, Op::Asin),
        "acos" => plain(Floats, Op::Acos),
        "atan" => plain(Floats, Op::Atan),
        "atan2" => plain(Floats, Op::Atan2),
        "sinh" => plain(Floats, Op::Sinh),
        "cosh" => plain(Floats, Op::Cosh),
        "tanh" => plain(Floats, Op::Tanh),
        _ => return None,
    })
}

impl Operator {
    pub fn apply<'w>(self, writer: &Writer, operands: &[Term<'w>], integers: bool) -> Term<'w> {
        let each =
            |convert: fn(Term<'w>) -> Term<'w>| operands.iter().copied().map(convert).collect();
        let operands: Vec<_> = match self.takes {
            Takes::Floats => each(float),
            Takes::Numbers => alike(operands, integers),
            Takes::Integers => each(integer),
            Takes::Truths => each(truth),
            Takes::Anything => operands.to_vec(),
        };
        match self.formula {
            Formula::Plain(op) => Term::apply(op, &operands),
            Formula::Custom(formula) => formula(&operands),
            Formula::Remainder => {
                let rest = remainder(operands[0], operands[1], writer.known(operands[1]));
                if integers { float(rest) } else { rest }
            }
            Formula::Power => power(operands[0], operands[1], writer.known(operands[1])),
        }
    }
}

pub fn is_bool(value: Term<'_>) -> bool {
    value.ty() == Scalar::Bool
}

fn convert(value: Term<'_>, to: Scalar) -> Term<'_> {
    if is_bool(value) {
        value.select(1, value.constant(Constant::zero(to)))
    } else {
        value.cast(to)
    }
}

pub fn float(value: Term<'_>) -> Term<'_> {
    convert(value, Scalar::F32)
}

/// The nearest `i32`, with halves to even.
pub fn integer(value: Term<'_>) -> Term<'_> {
    convert(if value.ty().is_float() { value.round_even() } else { value }, Scalar::I32)
}

/// An index as an `i32`, rounded toward zero. NaN becomes -1, which is outside everything.
pub fn truncated(value: Term<'_>) -> Term<'_> {
    convert(if value.ty().is_float() { value.greater(-1) } else { value }, Scalar::I32)
}

/// Like [`truncated`], but with halves rounded to even.
pub fn nearest(value: Term<'_>) -> Term<'_> {
    truncated(if value.ty().is_float() { value.round_even() } else { value })
}

pub fn truth(value: Term<'_>) -> Term<'_> {
    if is_bool(value) { value } else { value.gt(0) }
}

/// The values as `i32`s if `integers` are kept and none is a float, and otherwise as floats.
pub fn alike<'w>(values: &[Term<'w>], integers: bool) -> Vec<Term<'w>> {
    let whole = integers && values.iter().all(|value| !value.ty().is_float());
    values.iter().copied().map(if whole { integer } else { float }).collect()
}

/// `b` if either is NaN.
pub fn lesser<'w>(a: Term<'w>, b: Term<'w>) -> Term<'w> {
    if a.ty().is_float() { a.lesser(b) } else { a.min(b) }
}

/// `b` if either is NaN.
pub fn greater<'w>(a: Term<'w>, b: Term<'w>) -> Term<'w> {
    if a.ty().is_float() { a.greater(b) } else { a.max(b) }
}

fn root(value: Term<'_>) -> Term<'_> {
    value.greater(0).sqrt()
}

/// Grids and dither patterns take `X 8 %`, which is far cheaper on integers.
fn remainder<'w>(a: Term<'w>, b: Term<'w>, known: Option<Constant>) -> Term<'w> {
    let whole = a.ty().is_int() && b.ty().is_int() && known.is_some_and(|b| b.as_int() > 0);
    if whole { a % b } else { float(a) % float(b) }
}

/// A negative base gives 0 unless the exponent is whole.
fn power<'w>(base: Term<'w>, exponent: Term<'w>, known: Option<Constant>) -> Term<'w> {
    let general = |base| Term::apply(Op::Powf, &[base, exponent]);
    match known.map(Constant::as_float) {
        Some(0.5) => root(base),
        Some(n) if n.fract() == 0.0 && n.abs() <= MULTIPLIED_POWER => {
            let product = multiplied(base, n.abs() as u32);
            if n < 0.0 { base.lit(1) / product } else { product }
        }
        Some(n) if n.fract() > 0.0 => general(base.lit(0).greater(base)),
        _ => (base.lt(0) & exponent.trunc().differs(exponent)).select(0, general(base)),
    }
}

fn multiplied(base: Term<'_>, exponent: u32) -> Term<'_> {
    let Some(top) = exponent.checked_ilog2() else { return base.lit(1) };
    (0..top).rev().fold(base, |product, bit| match exponent >> bit & 1 {
        0 => product * product,
        _ => product * product * base,
    })
}
