//! Splits an integer sum, minimum or maximum of a rectangle into a stage down its columns and a
//! pass along them, so that it costs its width plus its height and not their product.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use slotmap::SecondaryMap;

use super::draft::{Draft, Drafts};
use super::offsets::{fetch_offset, with_constant};
use super::{Area, Buffer};
use crate::graph::Axis;
use crate::op::Op;
use crate::sampling::Wrap;
use crate::scalar::{Constant, Scalar};
use crate::simplify::{IntFact, gcd};
use crate::ssa::{Channel, Function, Node, Value, Writer};
use crate::term::Term;

/// A smaller window is cheaper in one pass.
const LEAST_TAPS: usize = 20;
/// Keeps all sums of weights and samples well within an `i128`.
const MAX_WEIGHT: i128 = 1 << 32;

/// Samples of one channel at fixed offsets, all combined in one way. A sum wraps in its value's type.
#[derive(Clone)]
struct Window {
    channel: Channel,
    wrap: Wrap,
    sample: Scalar,
    /// `Add`, `Min` or `Max`, or `None` for one sample as it is.
    op: Option<Op>,
    /// The weight at each `[dx, dy]`.
    taps: BTreeMap<[i64; 2], i128>,
    /// What a sum adds.
    bias: i128,
}

/// Offsets along one axis, each with its weight.
type Line = Vec<(i64, i128)>;

pub(super) fn separate(drafts: &mut Drafts, tidy: &mut dyn FnMut(&Function) -> Function) {
    for mut draft in std::mem::take(&mut drafts.passes) {
        let windows = find(&draft, &drafts.buffers);
        let (columns, mut split) = (Writer::new(Function::default()), HashMap::new());
        for (value, window) in
            draft.function.order().iter().filter_map(|&at| Some((at, windows.get(at)?)))
        {
            let Some((across, down)) = window.factors() else { continue };
            let range = window.range(down.iter().map(|tap| tap.1), 0);
            let ty = draft.function[value].ty;
            let narrower = [Scalar::U8, Scalar::I16, Scalar::U16, Scalar::I32]
                .into_iter()
                .find(|&narrow| narrow.bits() < ty.bits() && range.fits(narrow));
            let sample = narrower.unwrap_or(ty);
            let stage = Buffer::add_plane(&mut drafts.buffers, sample, draft.size);
            let column =
                window.along(&columns, Axis::Y, &down, window.channel, window.sample, sample);
            columns.push(Node::Store(stage), Scalar::Bool, &[column]);
            split.insert(value, (window, across, stage, sample));
        }
        if !split.is_empty() {
            drafts.passes.push(Draft { function: tidy(&columns.finish()), size: draft.size });
            let function = &draft.function;
            draft.function = tidy(&Writer::rewrite(function, |writer, value, _| {
                let (window, across, stage, sample) = split.get(&value)?;
                let all =
                    window.along(writer, Axis::X, across, *stage, *sample, function[value].ty);
                Some(if window.bias == 0 { all } else { all + window.bias })
            }));
        }
        drafts.passes.push(draft);
    }
}

/// The windows that are not just part of a larger one.
fn find(draft: &Draft, buffers: &[Buffer]) -> SecondaryMap<Value, Window> {
    let function = &draft.function;
    let (mut uses, mut windows) = (HashMap::new(), SecondaryMap::<Value, Window>::new());
    for &arg in function.iter().flat_map(|(_, each)| &each.args) {
        *uses.entry(arg).or_insert(0) += 1;
    }
    for (value, each) in function.iter().filter(|(_, each)| each.ty.is_int()) {
        // A part that something else needs too would be computed twice.
        let whole = |arg: &Value| {
            windows.get(*arg).filter(|window| window.taps.len() == 1 || uses[arg] == 1)
        };
        let part = |arg: &Value| whole(arg).cloned();
        let window = match (each.node, &each.args[..]) {
            (Node::Fetch(channel, wrap), _) => {
                let in_step = matches!(draft.size, Area::Whole(_))
                    && buffers[channel.buffer].size == draft.size;
                let at = fetch_offset(function, value);
                at.filter(|_| in_step).map(|at| {
                    let taps = BTreeMap::from([(at, 1)]);
                    Window { channel, wrap, sample: each.ty, op: None, taps, bias: 0 }
                })
            }
            (Node::Op(Op::Cast(to)), [from]) => {
                part(from).filter(|window| window.fits(function[*from].ty) && window.fits(to))
            }
            (Node::Op(Op::Neg), [a]) => part(a).and_then(|a| a.with_constant(Op::Mul, -1, each.ty)),
            (Node::Op(Op::Sub), [a, b]) if let Some(first) = function.as_constant(*a) => part(b)
                .and_then(|b| b.with_constant(Op::Mul, -1, each.ty))
                .and_then(|b| b.with_constant(Op::Add, first.as_int() as i64, each.ty)),
            (Node::Op(op), [a, b]) => match with_constant(function, value) {
                Some((_, other, constant)) => {
                    part(&other).and_then(|window| window.with_constant(op, constant, each.ty))
                }
                None if whole(a).zip(whole(b)).is_some_and(|(a, b)| a.can_join(op, b)) => {
                    // Copying a growing window at each tap would take quadratic time.
                    let [a, b] = [a, b].map(|arg| match uses[arg] {
                        1 => windows.remove(*arg),
                        _ => windows.get(*arg).cloned(),
                    });
                    a.zip(b).and_then(|(a, b)| a.with(op, b))
                }
                None => None,
            },
            _ => None,
        };
        if let Some(window) = window {
            for arg in each.args.iter().filter(|arg| uses[arg] == 1) {
                windows.remove(*arg);
            }
            windows.insert(value, window);
        }
    }
    windows
}

impl Window {
    /// What samples with these weights come to, if nothing wraps.
    fn range(&self, weights: impl Iterator<Item = i128>, bias: i128) -> IntFact {
        let (low, high) = self.sample.int_range();
        if self.op != Some(Op::Add) {
            return IntFact::between(low, high);
        }
        let term = |weight: i128| {
            IntFact::between((low * weight).min(high * weight), (low * weight).max(high * weight))
        };
        weights.map(term).fold(IntFact::of(bias), IntFact::plus)
    }

    fn fits(&self, ty: Scalar) -> bool {
        self.range(self.taps.values().copied(), self.bias).fits(ty)
    }

    fn joining(self, op: Op) -> Option<Self> {
        self.op.is_none_or(|own| own == op).then_some(Self { op: Some(op), ..self })
    }

    fn with_constant(self, op: Op, constant: i64, ty: Scalar) -> Option<Self> {
        let (sum, constant) = (self.joining(Op::Add)?, i128::from(constant));
        match op {
            Op::Add => Some(Self { bias: sum.bias + constant, ..sum }),
            Op::Sub => Some(Self { bias: sum.bias - constant, ..sum }),
            Op::Mul => sum.times(constant),
            Op::Shl => sum.times(1 << (constant & i128::from(ty.bits() - 1))),
            _ => None,
        }
    }

    fn times(mut self, factor: i128) -> Option<Self> {
        for weight in self.taps.values_mut().chain([&mut self.bias]) {
            *weight = weight.checked_mul(factor).filter(|product| product.abs() <= MAX_WEIGHT)?;
        }
        Some(self)
    }

    fn can_join(&self, op: Op, other: &Self) -> bool {
        let op = if op == Op::Sub { Op::Add } else { op };
        matches!(op, Op::Add | Op::Min | Op::Max)
            && [self.op, other.op].into_iter().flatten().all(|own| own == op)
            && (self.channel, self.wrap) == (other.channel, other.wrap)
    }

    /// `self op other`, for windows that [can join](Self::can_join).
    fn with(self, op: Op, other: Self) -> Option<Self> {
        let (op, other) = if op == Op::Sub { (Op::Add, other.times(-1)?) } else { (op, other) };
        let (larger, other) =
            if self.taps.len() < other.taps.len() { (other, self) } else { (self, other) };
        let mut this = larger.joining(op)?;
        for (at, weight) in other.taps {
            let total = this.taps.entry(at).or_insert(0);
            *total = if op == Op::Add { *total + weight } else { 1 };
            (total.abs() <= MAX_WEIGHT).then_some(())?;
        }
        this.bias += other.bias;
        Some(this)
    }

    /// The lines across and down of which the taps are the product, if that pays.
    fn factors(&self) -> Option<(Line, Line)> {
        let [columns, rows] =
            [0, 1].map(|axis| self.taps.keys().map(|at| at[axis]).collect::<BTreeSet<_>>());
        let pays = self.taps.len() >= LEAST_TAPS && columns.len().min(rows.len()) >= 3;
        (pays && self.taps.len() == columns.len() * rows.len()).then_some(())?;
        let (left, top) = (*columns.first()?, *rows.first()?);
        let common = rows.iter().fold(0, |common, &dy| gcd(common, self.taps[&[left, dy]]));
        let down = rows.iter().map(|&dy| Some((dy, self.taps[&[left, dy]].checked_div(common)?)));
        let down: Line = down.collect::<Option<_>>()?;
        let across =
            columns.iter().map(|&dx| Some((dx, self.taps[&[dx, top]].checked_div(down[0].1)?)));
        let across: Line = across.collect::<Option<_>>()?;
        let is_product =
            across.iter().all(|&(dx, a)| down.iter().all(|&(dy, b)| self.taps[&[dx, dy]] == a * b));
        is_product.then_some((across, down))
    }

    /// Combines one line of the `sample`s in `channel`, as `ty`.
    fn along<'w>(
        &self,
        writer: &'w Writer,
        axis: Axis,
        line: &Line,
        channel: Channel,
        sample: Scalar,
        ty: Scalar,
    ) -> Term<'w> {
        let here = Axis::BOTH.map(|axis| writer.push(Node::Coord(axis), Scalar::I32, &[]));
        let tap = |&(offset, weight): &(i64, i128)| {
            let mut at = here;
            at[axis as usize] = here[axis as usize] + i128::from(offset);
            let value = writer.push(Node::Fetch(channel, self.wrap), sample, &at).cast(ty);
            value * value.constant(Constant::int(ty, weight))
        };
        let combine = |a, b| Term::apply(self.op.unwrap_or(Op::Add), &[a, b]);
        line.iter().map(tap).reduce(combine).expect("a line has taps")
    }
}
