//! Computes in the narrowest integer lanes that give the same bits.
//!
//! A float that is provably a small integer times a power of two, and whose operation rounded
//! nothing, gets an integer twin; so does an integer that is wider than its range needs. Whatever
//! else reads such a value converts the twin back, and what nothing reads any more is dead code.
//! LLVM then finds the saturating, averaging and absolute-difference instructions in the result.

use slotmap::SecondaryMap;

use super::{Fact, IntFact, Simplified};
use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::ssa::{Function, Node, Value, Writer};
use crate::term::{Raw, Term};

/// A value as `int * 2^exponent`, where `int` lies in `range`. The sign of a zero is lost.
#[derive(Clone, Copy)]
struct Fixed {
    /// `None` for a constant.
    int: Option<Raw>,
    exponent: i32,
    range: IntFact,
}

/// Exponents stay well inside the normal range of `f32`.
const MAX_EXPONENT: i32 = 30;

/// `simplified` in narrower lanes. It leaves dead code behind.
pub fn narrow(Simplified { function, facts }: &Simplified) -> Function {
    let mut twins = SecondaryMap::new();
    // How many float operations each twin stands in for.
    let mut saved: SecondaryMap<Value, usize> = SecondaryMap::new();
    Writer::rewrite(function, |writer, value, operands| {
        let narrower = Narrower { function, facts, writer, twins: &twins };
        let (Node::Op(op), ty) = (function[value].node, function[value].ty) else { return None };
        let skipped = usize::from(op == Op::Select);
        let fixed = function[value]
            .args
            .iter()
            .zip(operands)
            .skip(skipped)
            .map(|(&arg, &new)| narrower.operand(arg, new));
        let fixed: Vec<Option<Fixed>> = fixed.collect();
        if op.is_comparison() {
            return narrower.compare(op, &function[value].args, &fixed);
        }
        let (twin, replaced) = match fixed.into_iter().collect::<Option<Vec<Fixed>>>() {
            Some(fixed) => (
                narrower.operation(op, value, operands[0], &fixed)?,
                usize::from(!matches!(op, Op::Cast(_))),
            ),
            None => (narrower.sum_of_products(value)?, 3),
        };
        (twin.exponent.abs() <= MAX_EXPONENT).then_some(())?;
        let int = narrower.term(twin, twin.int?.ty);
        twins.insert(value, twin);
        let before = function[value]
            .args
            .iter()
            .filter_map(|&arg| saved.get(arg))
            .fold(0, |a: usize, &b| a.saturating_add(b));
        saved.insert(value, before.saturating_add(replaced));
        match facts[value] {
            // Converting back costs as much as one operation.
            Fact::Float(fact) if fact.minus_zero || saved[value] < 2 => None,
            Fact::Float(_) => Some(int.cast(Scalar::I32).cast(ty) * 2f64.powi(twin.exponent)),
            Fact::Int(_) => Some(int.cast(ty)),
        }
    })
}

struct Narrower<'a, 'f> {
    function: &'f Function,
    facts: &'f SecondaryMap<Value, Fact>,
    writer: &'a Writer,
    twins: &'f SecondaryMap<Value, Fixed>,
}

/// The narrowest type that holds `ranges` and is no narrower than the twins among `operands`.
fn lane_type(ranges: &[IntFact], operands: &[Fixed]) -> Option<Scalar> {
    let least = operands
        .iter()
        .filter_map(|fixed| fixed.int)
        .map(|int| int.ty.bits().min(32))
        .max()
        .unwrap_or(8);
    let holds = |ty: &Scalar| ty.bits() >= least && ranges.iter().all(|range| range.fits(*ty));
    [Scalar::U8, Scalar::I8, Scalar::I16, Scalar::U16, Scalar::I32].into_iter().find(holds)
}

impl<'a> Narrower<'a, '_> {
    /// The twin of `old`, whose copy is `new`. An integer can be its own.
    fn operand(&self, old: Value, new: Term<'a>) -> Option<Fixed> {
        if let Some(&twin) = self.twins.get(old) {
            return Some(twin);
        }
        let is_constant = self.function.as_constant(old).is_some();
        match self.facts[old] {
            Fact::Int(range) if new.ty().is_int() && range.fits(Scalar::I32) => {
                Some(Fixed { int: (!is_constant).then(|| new.raw()), exponent: 0, range })
            }
            Fact::Float(fact) if is_constant && fact.is_finite() && fact.grain >= -MAX_EXPONENT => {
                let exponent = if fact.low == 0.0 { 0 } else { fact.grain.min(0) };
                let range = IntFact::of((fact.low * 2f64.powi(-exponent)) as i128);
                range.fits(Scalar::I32).then_some(Fixed { int: None, exponent, range })
            }
            _ => None,
        }
    }

    /// The integer of `fixed`, wrapped to `ty`.
    fn term(&self, fixed: Fixed, ty: Scalar) -> Term<'a> {
        fixed.int.map_or_else(
            || Term::from_constant(self.writer, Constant::int(ty, fixed.range.low)),
            |int| Term::new(self.writer, int).cast(ty),
        )
    }

    /// The operands at their finest exponent, in a type that also holds `result` of their ranges.
    fn aligned(
        &self,
        operands: &[Fixed],
        result: impl Fn(&[IntFact]) -> Vec<IntFact>,
    ) -> Option<(Vec<Term<'a>>, i32, Vec<IntFact>)> {
        let exponent = operands.iter().map(|fixed| fixed.exponent).min()?;
        let factor = |fixed: &Fixed| 1i128 << (fixed.exponent - exponent);
        let ranges: Vec<IntFact> = operands
            .iter()
            .map(|fixed| fixed.range.times(IntFact::of(factor(fixed))))
            .collect::<Option<_>>()?;
        let results = result(&ranges);
        let ty = lane_type(&results, operands)?;
        Some((
            operands.iter().map(|fixed| self.term(*fixed, ty) * factor(fixed)).collect(),
            exponent,
            results,
        ))
    }

    fn compare(&self, op: Op, args: &[Value], operands: &[Option<Fixed>]) -> Option<Term<'a>> {
        // Against a grid of values, any constant acts like its neighbour on the grid.
        let side = |side: usize| {
            let on_grid = self
                .function
                .as_constant(args[side])
                .zip(operands[1 - side])
                .filter(|(limit, _)| limit.ty().is_float() && matches!(op, Op::Lt | Op::Le));
            let Some((limit, other)) = on_grid else { return operands[side] };
            let scaled = limit.as_float() * 2f64.powi(-other.exponent);
            let whole = if (op == Op::Lt) == (side == 1) { scaled.ceil() } else { scaled.floor() };
            (1.0..1e9)
                .contains(&(whole.abs() + 1.0))
                .then_some(Fixed {
                    int: None,
                    exponent: other.exponent,
                    range: IntFact::of(whole as i128),
                })
                .filter(|_| scaled != 0.0 || limit.as_float() == 0.0)
        };
        let (terms, ..) = self.aligned(&[side(0)?, side(1)?], <[_]>::to_vec)?;
        let original = self.function[args[0]].ty;
        (original.is_float() || terms[0].ty().bits() < original.bits())
            .then(|| Term::apply(op, &terms))
    }

    /// The twin of the result, if it is exact and worth having. `first` is the copy of the first operand.
    fn operation(
        &self,
        op: Op,
        value: Value,
        first: Term<'a>,
        operands: &[Fixed],
    ) -> Option<Fixed> {
        let (ty, a) = (self.function[value].ty, operands[0]);
        let mut twin = match op {
            Op::Cast(_) | Op::CastInRange(_) if ty.is_float() => a,
            Op::Cast(_) | Op::CastInRange(_) => self.rounded(Op::Trunc, a)?,
            Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::RoundEven => self.rounded(op, a)?,
            Op::Mul => self.product(a, operands[1])?,
            Op::Fma => {
                self.combine(Op::Add, first, &[self.product(a, operands[1])?, operands[2]])?
            }
            Op::Shr => self.rounded(
                Op::Floor,
                Fixed {
                    exponent: -(self.constant(operands[1])? as i32 & (ty.bits() as i32 - 1)),
                    ..a
                },
            )?,
            Op::Div | Op::Rem if ty.is_int() => self
                .constant(operands[1])
                .filter(|&divisor| divisor > 0)
                .and_then(|_| self.combine(op, first, operands))?,
            Op::Add
            | Op::Sub
            | Op::Neg
            | Op::Abs
            | Op::Min
            | Op::Max
            | Op::Lesser
            | Op::Greater
            | Op::Select
            | Op::And
            | Op::Or
            | Op::Xor => self.combine(op, first, operands)?,
            _ => return None,
        };
        let lane = twin.int?.ty;
        let is_cast = matches!(op, Op::Cast(_) | Op::CastInRange(_));
        let worthwhile = match ty {
            Scalar::F32 | Scalar::F64 => {
                twin.range.high.max(-twin.range.low) <= 1 << ty.precision().min(31)
            }
            _ => ty.is_int() && twin.range.fits(ty) && (lane.bits() < ty.bits() || is_cast),
        };
        // The facts may know more, from a condition or from the operands being one value.
        let (low, high) = match self.facts[value] {
            Fact::Int(fact) => (fact.low, fact.high),
            Fact::Float(fact) => (
                (fact.low * 2f64.powi(-twin.exponent)).floor() as i128,
                (fact.high * 2f64.powi(-twin.exponent)).ceil() as i128,
            ),
        };
        twin.range = IntFact::between(twin.range.low.max(low), twin.range.high.min(high));
        (worthwhile && twin.range.low <= twin.range.high).then_some(twin)
    }

    fn constant(&self, fixed: Fixed) -> Option<i128> {
        fixed.int.is_none().then_some(fixed.range.low)
    }

    /// An operation on operands at one exponent. `condition` is for a select.
    fn combine(&self, op: Op, condition: Term<'a>, operands: &[Fixed]) -> Option<Fixed> {
        let op = match op {
            Op::Lesser => Op::Min,
            Op::Greater => Op::Max,
            other => other,
        };
        let (mut terms, exponent, ranges) = self.aligned(operands, |ranges| {
            let facts: Vec<Fact> = (op == Op::Select)
                .then_some(Fact::any(Scalar::Bool))
                .into_iter()
                .chain(ranges.iter().map(|&range| Fact::Int(range)))
                .collect();
            let result = Fact::of_instruction(
                self.function,
                Node::Op(op),
                Scalar::I64,
                &facts,
                Scalar::I64,
                false,
            )
            .int();
            // Sums come out right even if their operands wrap; the other operations look at theirs.
            [result]
                .into_iter()
                .chain(
                    ranges.iter().copied().filter(|_| !matches!(op, Op::Add | Op::Sub | Op::Neg)),
                )
                .collect()
        })?;
        terms.splice(..0, (op == Op::Select).then_some(condition));
        Some(Fixed { int: Some(Term::apply(op, &terms).raw()), exponent, range: ranges[0] })
    }

    fn product(&self, a: Fixed, b: Fixed) -> Option<Fixed> {
        let range = a.range.times(b.range)?;
        let ty = lane_type(&[range], &[a, b])?;
        // A 32-bit integer multiplication is slower than a float one.
        let shifts = [a, b]
            .iter()
            .any(|&factor| self.constant(factor).is_some_and(|factor| factor.count_ones() == 1));
        let int = (ty.bits() < 32 || shifts).then(|| self.term(a, ty) * self.term(b, ty))?;
        Some(Fixed { int: Some(int.raw()), exponent: a.exponent + b.exponent, range })
    }

    /// The twin of a float `a * b + c * d` with 16-bit factors, which vector units have instructions for.
    fn sum_of_products(&self, sum: Value) -> Option<Fixed> {
        let function = self.function;
        let operands = |value: Value, op| {
            let args = (function[value].node == Node::Op(op)).then_some(&function[value].args)?;
            Some([args[0], args[1]])
        };
        let is_exact = |range: &IntFact| range.high.max(-range.low) <= 1 << Scalar::F32.precision();
        let product = |value: Value| {
            let [a, b] = operands(value, Op::Mul)?.map(|factor| {
                let short = |twin: &&Fixed| {
                    twin.range.fits(Scalar::I16) && twin.int.is_some_and(|int| int.ty.bits() <= 16)
                };
                self.twins.get(factor).filter(short).copied()
            });
            let (a, b) = (a?, b?);
            Some(([a, b], a.exponent + b.exponent, a.range.times(b.range).filter(is_exact)?))
        };
        let [first, second] =
            operands(sum, Op::Add).filter(|_| function[sum].ty == Scalar::F32)?.map(product);
        let ((first, exponent, range), second) = (first?, second?);
        let range =
            Some(range.plus(second.2)).filter(|sum| is_exact(sum) && exponent == second.1)?;
        let [first, second] =
            [first, second.0].map(|[a, b]| self.term(a, Scalar::I32) * self.term(b, Scalar::I32));
        Some(Fixed { int: Some((first + second).raw()), exponent, range })
    }

    fn rounded(&self, op: Op, fixed: Fixed) -> Option<Fixed> {
        if fixed.exponent >= 0 {
            return Some(fixed);
        }
        let (shift, range) = (i128::from(-fixed.exponent), fixed.range);
        let half = 1 << (shift - 1);
        let bias = match op {
            Op::Floor => 0,
            Op::Ceil => 2 * half - 1,
            Op::RoundEven => half,
            Op::Trunc if range.low >= 0 => 0,
            Op::Round if range.low >= 0 => half,
            _ => return None,
        };
        let ty = lane_type(&[range, range.plus(IntFact::of(bias))], &[fixed])
            .filter(|ty| shift < ty.bits().into())?;
        let int = self.term(fixed, ty);
        let biased =
            if op == Op::RoundEven { int + ((int >> shift) & 1) + (half - 1) } else { int + bias };
        let lowest = range.low + bias - i128::from(op == Op::RoundEven);
        Some(Fixed {
            int: Some((biased >> shift).raw()),
            exponent: 0,
            range: IntFact::between(lowest >> shift, (range.high + bias) >> shift),
        })
    }
}
