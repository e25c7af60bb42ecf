//! Scalar formulas that are written once and built anywhere.
//!
//! A formula over [`Term`]s computes a number when its [`Builder`] is the [`Evaluator`], and
//! emits code when it is a graph or a backend. Sampling, storage conversion and the library are
//! written this way, which is why every device agrees on them.

use std::ops;

use smallvec::SmallVec;

use crate::op::Op;
use crate::scalar::{Constant, Scalar};

/// A value as its [`Builder`] knows it.
#[derive(Clone, Copy, Debug)]
pub struct Raw {
    /// The value's type.
    pub ty: Scalar,
    /// Whatever identifies the value to its builder.
    pub id: u64,
}

/// Something that scalar operations can be applied in.
pub trait Builder {
    /// The id of a constant.
    fn constant(&self, value: Constant) -> u64;

    /// The id of an operation's result, which has type `result`.
    fn apply(&self, op: Op, operands: &[Raw], result: Scalar) -> u64;
}

/// One iteration of a loop: the next state, and whether to go on.
pub type Step<'a> = &'a dyn Fn(&[Raw]) -> (Vec<Raw>, Raw);

/// A [`Builder`] that also has control flow.
pub trait Flow: Builder {
    /// `if condition { rare() } else { usual }`, where `rare` is skipped if no pixel needs it.
    fn unless(&self, condition: Raw, rare: &dyn Fn() -> Vec<Raw>, usual: &[Raw]) -> Vec<Raw>;

    /// Replaces `state` by `step`'s first result, and does so again while its second holds.
    fn repeat(&self, state: &[Raw], step: Step<'_>) -> Vec<Raw>;
}

/// A scalar value with operators. A Rust number on the right takes the type of the left.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    builder: &'a dyn Builder,
    raw: Raw,
}

/// A [`Term`], or a number that can stand for one.
pub trait IntoTerm<'a> {
    /// The term; a number takes the builder and type of `like`.
    fn like(self, like: Term<'a>) -> Term<'a>;
}

impl<'a> IntoTerm<'a> for Term<'a> {
    fn like(self, _: Term<'a>) -> Term<'a> {
        self
    }
}

impl<'a> IntoTerm<'a> for f64 {
    fn like(self, like: Term<'a>) -> Term<'a> {
        like.constant(Constant::float(like.ty(), self))
    }
}

impl<'a> IntoTerm<'a> for i128 {
    fn like(self, like: Term<'a>) -> Term<'a> {
        like.constant(Constant::int(like.ty(), self))
    }
}

macro_rules! methods {
    ($($method:ident($($arg:ident),*) $op:ident)*) => {$(
        #[doc = concat!("[`Op::", stringify!($op), "`].")]
        pub fn $method(self $(, $arg: impl IntoTerm<'a>)*) -> Self {
            Self::apply(Op::$op, &[self $(, $arg.like(self))*])
        }
    )*};
}

impl<'a> Term<'a> {
    /// The value that `builder` knows as `raw`.
    pub fn new(builder: &'a dyn Builder, raw: Raw) -> Self {
        Self { builder, raw }
    }

    /// A constant in `builder`.
    pub fn from_constant(builder: &'a dyn Builder, value: Constant) -> Self {
        Self::new(builder, Raw { ty: value.ty(), id: builder.constant(value) })
    }

    /// Applies `op`. Operands of the wrong types are a bug in the formula, and panic.
    pub fn apply(op: Op, operands: &[Self]) -> Self {
        let raws: SmallVec<[Raw; 3]> = operands.iter().map(|term| term.raw).collect();
        let types: SmallVec<[Scalar; 3]> = raws.iter().map(|raw| raw.ty).collect();
        let ty = op.result(&types).unwrap_or_else(|| panic!("{op:?} does not take {types:?}"));
        let builder = operands[0].builder;
        Self::new(builder, Raw { ty, id: builder.apply(op, &raws, ty) })
    }

    /// The value as its builder knows it.
    pub fn raw(self) -> Raw {
        self.raw
    }

    /// The type.
    pub fn ty(self) -> Scalar {
        self.raw.ty
    }

    /// A constant in this term's builder.
    pub fn constant(self, value: Constant) -> Self {
        Self::from_constant(self.builder, value)
    }

    /// `value` with this term's type.
    pub fn lit(self, value: impl IntoTerm<'a>) -> Self {
        value.like(self)
    }

    methods! {
        abs() Abs sqrt() Sqrt floor() Floor ceil() Ceil trunc() Trunc round_even() RoundEven
        min(b) Min max(b) Max lesser(b) Lesser greater(b) Greater copysign(b) CopySign
        lt(b) Lt le(b) Le equals(b) Eq differs(b) Ne mul_add(b, c) Fma
    }

    /// `self > b`.
    pub fn gt(self, b: impl IntoTerm<'a>) -> Self {
        b.like(self).lt(self)
    }

    /// `self >= b`.
    pub fn ge(self, b: impl IntoTerm<'a>) -> Self {
        b.like(self).le(self)
    }

    /// Whether this is NaN.
    pub fn is_nan(self) -> Self {
        self.differs(self)
    }

    /// `if self { then } else { otherwise }`.
    pub fn select(self, then: impl IntoTerm<'a>, otherwise: Self) -> Self {
        Self::apply(Op::Select, &[self, then.like(otherwise), otherwise])
    }

    /// `self + (to - self) * t`, with one fused step.
    pub fn lerp(self, to: Self, t: Self) -> Self {
        (to - self).mul_add(t, self)
    }

    /// Rust's `as`.
    pub fn cast(self, to: Scalar) -> Self {
        if to == self.ty() { self } else { Self::apply(Op::Cast(to), &[self]) }
    }

    /// [`Op::CastInRange`].
    pub fn cast_in_range(self, to: Scalar) -> Self {
        Self::apply(Op::CastInRange(to), &[self])
    }

    /// [`Op::Bitcast`].
    pub fn bitcast(self, to: Scalar) -> Self {
        Self::apply(Op::Bitcast(to), &[self])
    }

    /// The representation, as an unsigned integer.
    pub fn bits(self) -> Self {
        self.bitcast(self.ty().unsigned())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident)*) => {$(
        impl<'a, B: IntoTerm<'a>> ops::$trait<B> for Term<'a> {
            type Output = Self;

            fn $method(self, b: B) -> Self {
                Self::apply(Op::$op, &[self, b.like(self)])
            }
        }
    )*};
}

operators! {
    Add add Add  Sub sub Sub  Mul mul Mul  Div div Div  Rem rem Rem
    BitAnd bitand And  BitOr bitor Or  BitXor bitxor Xor  Shl shl Shl  Shr shr Shr
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::apply(Op::Neg, &[self])
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self::apply(Op::Not, &[self])
    }
}

/// [`Flow::unless`] on terms.
pub fn unless<'a, const N: usize>(
    flow: &'a dyn Flow,
    condition: Term<'a>,
    rare: impl Fn() -> [Term<'a>; N],
    usual: [Term<'a>; N],
) -> [Term<'a>; N] {
    let rare = || rare().map(Term::raw).to_vec();
    terms(flow, &flow.unless(condition.raw, &rare, &usual.map(Term::raw)))
}

/// [`Flow::repeat`] on terms.
pub fn repeat<'a, const N: usize>(
    flow: &'a dyn Flow,
    state: [Term<'a>; N],
    step: impl Fn([Term<'a>; N]) -> ([Term<'a>; N], Term<'a>),
) -> [Term<'a>; N] {
    let step = |state: &[Raw]| {
        let (next, again) = step(terms(flow, state));
        (next.map(Term::raw).to_vec(), again.raw)
    };
    terms(flow, &flow.repeat(&state.map(Term::raw), &step))
}

fn terms<'a, const N: usize>(flow: &'a dyn Flow, raws: &[Raw]) -> [Term<'a>; N] {
    std::array::from_fn(|i| Term::new(flow, raws[i]))
}

/// The builder that computes at once. Its ids are the values' bits.
pub struct Evaluator;

impl Evaluator {
    /// A term that holds `value`.
    pub fn term(value: Constant) -> Term<'static> {
        Term::from_constant(&Self, value)
    }

    /// The value of a term that was built here.
    pub fn value(term: Term<'_>) -> Constant {
        Constant::from_bits(term.raw.ty, term.raw.id)
    }
}

impl Builder for Evaluator {
    fn constant(&self, value: Constant) -> u64 {
        value.bits()
    }

    fn apply(&self, op: Op, operands: &[Raw], _: Scalar) -> u64 {
        let values: SmallVec<[Constant; 3]> =
            operands.iter().map(|raw| Constant::from_bits(raw.ty, raw.id)).collect();
        op.evaluate(&values).bits()
    }
}

impl Flow for Evaluator {
    fn unless(&self, condition: Raw, rare: &dyn Fn() -> Vec<Raw>, usual: &[Raw]) -> Vec<Raw> {
        if condition.id != 0 { rare() } else { usual.to_vec() }
    }

    fn repeat(&self, state: &[Raw], step: Step<'_>) -> Vec<Raw> {
        let mut state = state.to_vec();
        loop {
            let (next, again) = step(&state);
            if again.id == 0 {
                return next;
            }
            state = next;
        }
    }
}
