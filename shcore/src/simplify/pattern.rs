//! The form of a rewrite rule.

use super::{Fact, FloatFact, IntFact};
use crate::op::{Class, Op};
use crate::scalar::{Constant, Scalar};

/// Stands for any value, or for any constant. The same one must match the same each time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wildcard {
    /// Values of the rule's type.
    X,
    Y,
    Z,
    /// Constants of the rule's type.
    A,
    B,
    /// `bool`s.
    P,
    Q,
    /// Constants of the type `U`.
    K,
    L,
}

impl Wildcard {
    pub const COUNT: usize = 9;

    pub fn is_constant(self) -> bool {
        matches!(self, Self::A | Self::B | Self::K | Self::L)
    }

    /// `None` for `bool`.
    pub fn ty(self) -> Option<TypeName> {
        match self {
            Self::P | Self::Q => None,
            Self::K | Self::L => Some(TypeName::U),
            _ => Some(TypeName::T),
        }
    }
}

/// The rule's own type, and those that its casts go to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TypeName {
    T,
    U,
    V,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Wildcard(Wildcard),
    /// This number, in the type of the operands beside it.
    Literal(f64),
    Apply(Op, Vec<Pattern>),
    Convert(fn(Scalar) -> Op, TypeName, Box<Pattern>),
    /// A constant of the rule's type, worked out from the match. Only a result can have one.
    Computed(fn(&Match) -> Constant),
}

impl From<Wildcard> for Pattern {
    fn from(wildcard: Wildcard) -> Self {
        Self::Wildcard(wildcard)
    }
}

impl From<i32> for Pattern {
    fn from(number: i32) -> Self {
        Self::Literal(number.into())
    }
}

impl From<f64> for Pattern {
    fn from(number: f64) -> Self {
        Self::Literal(number)
    }
}

impl Pattern {
    /// The constant that a literal stands for. Integers wrap, so -1 is all ones.
    pub fn literal(number: f64, ty: Scalar) -> Constant {
        if ty.is_float() { Constant::float(ty, number) } else { Constant::int(ty, number as i128) }
    }

    /// The type of its result, unless that is for its context to say.
    pub fn ty(&self, matched: &Match) -> Option<Scalar> {
        match self {
            Self::Wildcard(wildcard) => {
                Some(wildcard.ty().map_or(Scalar::Bool, |name| matched.ty(name)))
            }
            Self::Literal(_) => None,
            Self::Apply(op, _) if op.is_comparison() => Some(Scalar::Bool),
            Self::Apply(op, operands) => Self::operand_type(*op, operands, matched),
            Self::Convert(_, to, _) => Some(matched.ty(*to)),
            Self::Computed(_) => Some(matched.ty(TypeName::T)),
        }
    }

    /// The type that the literals among `operands` take.
    pub fn operand_type(op: Op, operands: &[Self], matched: &Match) -> Option<Scalar> {
        operands[usize::from(op == Op::Select)..].iter().find_map(|operand| operand.ty(matched))
    }
}

/// `from` may be replaced by `to` wherever `condition` holds.
#[derive(Clone)]
pub struct Rule {
    pub name: &'static str,
    /// The types that `T` can be.
    pub class: Class,
    pub from: Pattern,
    pub to: Pattern,
    /// If it holds for some facts, it must hold for any that say more.
    pub condition: fn(&Match) -> bool,
    /// Whether it can change the result, and so needs `Math::Fast`.
    pub fast: bool,
}

pub fn rule(name: &'static str, class: Class, from: Pattern, to: impl Into<Pattern>) -> Rule {
    Rule { name, class, from, to: to.into(), condition: |_| true, fast: false }
}

impl Rule {
    pub fn when(self, condition: fn(&Match) -> bool) -> Self {
        Self { condition, ..self }
    }

    pub fn fast(self) -> Self {
        Self { fast: true, ..self }
    }
}

/// What a side condition can ask.
#[derive(Clone, Copy)]
pub struct Match {
    pub types: [Scalar; 3],
    pub facts: [Fact; Wildcard::COUNT],
    pub constants: [Constant; Wildcard::COUNT],
    /// Whether a fused multiply-add is one instruction.
    pub fma: bool,
}

impl Match {
    pub fn new(types: [Scalar; 3], fma: bool) -> Self {
        Self {
            types,
            facts: [Fact::any(Scalar::Bool); Wildcard::COUNT],
            constants: [Constant::bool(false); Wildcard::COUNT],
            fma,
        }
    }

    pub fn ty(&self, name: TypeName) -> Scalar {
        self.types[name as usize]
    }

    pub fn fact(&self, wildcard: Wildcard) -> Fact {
        self.facts[wildcard as usize]
    }

    pub fn int(&self, wildcard: Wildcard) -> IntFact {
        self.fact(wildcard).int()
    }

    pub fn float(&self, wildcard: Wildcard) -> FloatFact {
        self.fact(wildcard).float()
    }

    pub fn constant(&self, wildcard: Wildcard) -> Constant {
        self.constants[wildcard as usize]
    }

    /// The value of an integer constant.
    pub fn value(&self, wildcard: Wildcard) -> i128 {
        self.constant(wildcard).as_int()
    }

    /// Whether the comparison is known to come out as `outcome`.
    pub fn knows(&self, a: Wildcard, op: Op, b: Wildcard, outcome: bool) -> bool {
        self.fact(a).compare(op, self.fact(b)) == Some(outcome)
    }

    /// Whether the rule's type holds all of these true results, so that none wraps.
    pub fn holds(&self, results: impl Into<Option<IntFact>>) -> bool {
        results.into().is_some_and(|results| results.fits(self.ty(TypeName::T)))
    }
}

macro_rules! constructors {
    ($($name:ident($($operand:ident),*) $op:ident)*) => {$(
        pub fn $name($($operand: impl Into<Pattern>),*) -> Pattern {
            Pattern::Apply(Op::$op, vec![$($operand.into()),*])
        }
    )*};
}

constructors! {
    add(a, b) Add sub(a, b) Sub mul(a, b) Mul div(a, b) Div rem(a, b) Rem neg(a) Neg abs(a) Abs fma(a, b, c) Fma
    min(a, b) Min max(a, b) Max lesser(a, b) Lesser greater(a, b) Greater sqrt(a) Sqrt
    floor(a) Floor ceil(a) Ceil trunc(a) Trunc round(a) Round round_even(a) RoundEven
    not(a) Not and(a, b) And or(a, b) Or xor(a, b) Xor shl(a, b) Shl shr(a, b) Shr
    saturating_add(a, b) SaturatingAdd saturating_sub(a, b) SaturatingSub
    lt(a, b) Lt le(a, b) Le eq(a, b) Eq ne(a, b) Ne select(a, b, c) Select
}

pub fn cast(to: TypeName, operand: impl Into<Pattern>) -> Pattern {
    Pattern::Convert(Op::Cast, to, Box::new(operand.into()))
}

pub fn cast_in_range(to: TypeName, operand: impl Into<Pattern>) -> Pattern {
    Pattern::Convert(Op::CastInRange, to, Box::new(operand.into()))
}

pub fn bitcast(to: TypeName, operand: impl Into<Pattern>) -> Pattern {
    Pattern::Convert(Op::Bitcast, to, Box::new(operand.into()))
}

/// Whether swapping the two operands changes nothing but a NaN's payload.
pub fn commutes(op: Op, ty: Scalar) -> bool {
    use Op::*;
    matches!(op, Add | Mul | And | Or | Xor | Eq | Ne | SaturatingAdd)
        || (matches!(op, Min | Max) && !ty.is_float())
}
