//! What is known of a value: a set that holds everything it can be.

mod float;
mod int;

use slotmap::SecondaryMap;

use crate::graph::Axis;
use crate::limits::MAX_SIDE;
use crate::op::Op;
use crate::scalar::{Constant, Scalar};
use crate::ssa::{Function, Node, Value};

pub use float::FloatFact;
pub use int::IntFact;
pub(crate) use int::gcd;

/// The values that an instruction can have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact {
    /// For an integer or `bool`.
    Int(IntFact),
    /// For a float.
    Float(FloatFact),
}

impl Fact {
    /// Every value of `ty`.
    pub fn any(ty: Scalar) -> Self {
        if ty.is_float() { Self::Float(FloatFact::ANY) } else { Self::Int(IntFact::any(ty)) }
    }

    /// Just `value`.
    pub fn of(value: Constant) -> Self {
        if value.ty().is_float() {
            Self::Float(FloatFact::of(value.as_float()))
        } else {
            Self::Int(IntFact::of(value.as_int()))
        }
    }

    /// The fact of an integer; for a float it says nothing.
    pub fn int(self) -> IntFact {
        match self {
            Self::Int(fact) => fact,
            Self::Float(_) => IntFact::between(i64::MIN.into(), u64::MAX.into()),
        }
    }

    /// The fact of a float; for an integer it says nothing.
    pub fn float(self) -> FloatFact {
        match self {
            Self::Float(fact) => fact,
            Self::Int(_) => FloatFact::ANY,
        }
    }

    /// Whether `value` is among them.
    pub fn contains(self, value: Constant) -> bool {
        match self {
            Self::Int(fact) => fact.contains(value.as_int()),
            Self::Float(fact) => fact.contains(value.as_float()),
        }
    }

    /// The one value of `ty` that is among them, if there is only one.
    pub fn only(self, ty: Scalar) -> Option<Constant> {
        match self {
            Self::Int(IntFact { low, high, .. }) => (low == high).then(|| Constant::int(ty, low)),
            Self::Float(fact) => fact.only().map(|value| Constant::float(ty, value)),
        }
    }

    /// The values of both.
    pub fn union(self, other: Self) -> Self {
        match self {
            Self::Int(fact) => Self::Int(fact.union(other.int())),
            Self::Float(fact) => Self::Float(fact.union(other.float())),
        }
    }

    /// Whether none is NaN.
    pub fn is_number(self) -> bool {
        !matches!(self, Self::Float(FloatFact { nan: true, .. }))
    }

    /// Whether none is negative, `-0.0` or NaN.
    pub fn is_positive_or_zero(self) -> bool {
        match self {
            Self::Int(fact) => fact.low >= 0,
            Self::Float(fact) => fact.low >= 0.0 && !fact.minus_zero && !fact.nan,
        }
    }

    /// The result of a comparison, if it is the same for all values of the two.
    pub fn compare(self, op: Op, other: Self) -> Option<bool> {
        fn ordered<T: PartialOrd>(
            op: Op,
            (a_low, a_high): (T, T),
            (b_low, b_high): (T, T),
        ) -> Option<bool> {
            let (holds, fails) = match op {
                Op::Lt => (a_high < b_low, a_low >= b_high),
                Op::Le => (a_high <= b_low, a_low > b_high),
                _ => (a_high <= b_low && a_low >= b_high, a_high < b_low || a_low > b_high),
            };
            (holds || fails).then_some(holds)
        }
        match (op, self, other) {
            (Op::Ne, ..) => self.compare(Op::Eq, other).map(|equal| !equal),
            (Op::Eq, Self::Int(a), Self::Int(b)) if a.never_congruent(b) => Some(false),
            (_, Self::Int(a), Self::Int(b)) => ordered(op, (a.low, a.high), (b.low, b.high)),
            _ => {
                let (a, b) = (self.float(), other.float());
                ordered(op, (a.low, a.high), (b.low, b.high))
                    .filter(|&holds| !holds || !(a.nan || b.nan))
            }
        }
    }

    /// What is left of the two operands of a comparison that turned out to be `outcome`.
    pub fn assuming(self, op: Op, other: Self, outcome: bool) -> (Self, Self) {
        let (op, outcome) = if op == Op::Ne { (Op::Eq, !outcome) } else { (op, outcome) };
        match (op, outcome) {
            (Op::Eq, true) => (
                self.up_to(other, false).down_to(other, false),
                other.up_to(self, false).down_to(self, false),
            ),
            (Op::Eq, false) => (self.without(other), other.without(self)),
            (_, true) => (self.up_to(other, op == Op::Lt), other.down_to(self, op == Op::Lt)),
            // A comparison also fails if an operand is NaN, which says nothing of the other.
            (_, false) => {
                let keep_nan = |new: Self, old: Self| match new {
                    Self::Float(fact) => Self::Float(FloatFact { nan: old.float().nan, ..fact }),
                    int => int,
                };
                let first = if other.is_number() {
                    keep_nan(self.down_to(other, op == Op::Le), self)
                } else {
                    self
                };
                (
                    first,
                    if self.is_number() {
                        keep_nan(other.up_to(self, op == Op::Le), other)
                    } else {
                        other
                    },
                )
            }
        }
    }

    fn up_to(self, limit: Self, strict: bool) -> Self {
        match self {
            Self::Int(fact) => {
                Self::Int(fact.within(fact.low, limit.int().high - i128::from(strict)))
            }
            Self::Float(fact) => Self::Float(fact.within(fact.low, limit.float().high)),
        }
    }

    fn down_to(self, limit: Self, strict: bool) -> Self {
        match self {
            Self::Int(fact) => {
                Self::Int(fact.within(limit.int().low + i128::from(strict), fact.high))
            }
            Self::Float(fact) => {
                let positive = strict && limit.float().low >= 0.0;
                let fact = fact.within(limit.float().low, fact.high);
                Self::Float(FloatFact { minus_zero: fact.minus_zero && !positive, ..fact })
            }
        }
    }

    fn without(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(fact), Self::Int(IntFact { low, high, .. })) if low == high => {
                Self::Int(fact.within(
                    fact.low + i128::from(fact.low == low),
                    fact.high - i128::from(fact.high == low),
                ))
            }
            _ => self,
        }
    }

    /// What follows for each value from its operands alone, with nothing learned from conditions.
    pub fn of_all(function: &Function) -> SecondaryMap<Value, Self> {
        let mut facts: SecondaryMap<Value, Self> = SecondaryMap::new();
        for (value, instruction) in function.iter() {
            let (ty, args) = (instruction.ty, &instruction.args);
            let operands: Vec<Self> = args.iter().map(|&arg| facts[arg]).collect();
            let from = args.first().map_or(ty, |&arg| function[arg].ty);
            let twice = args.len() > 1 && args[0] == args[1];
            let fact = Self::of_instruction(function, instruction.node, ty, &operands, from, twice);
            facts.insert(value, fact);
        }
        facts
    }

    /// The fact of an instruction that is not a `Carry`. `twice` if its first two operands are one value.
    pub fn of_instruction(
        function: &Function,
        node: Node,
        ty: Scalar,
        operands: &[Self],
        from: Scalar,
        twice: bool,
    ) -> Self {
        let side = MAX_SIDE as i128;
        match node {
            Node::Const(bits) => Self::of(Constant::from_bits(ty, bits)),
            Node::Coord(Axis::X | Axis::Y) => Self::Int(IntFact::between(0, side - 1)),
            Node::Size(..) => Self::Int(IntFact::between(1, side)),
            Node::Table(table) => function
                .table(table)
                .iter()
                .map(|&entry| Self::of(entry))
                .reduce(Self::union)
                .unwrap_or(Self::any(ty)),
            Node::Phi | Node::Op(Op::Select) => operands[1].union(operands[2]),
            Node::Exit => operands[0],
            Node::Op(op) if op.is_comparison() => operands[0]
                .compare(op, operands[1])
                .map_or(Self::any(ty), |outcome| Self::of(Constant::bool(outcome))),
            Node::Op(op) if ty.is_float() => {
                Self::Float(float::apply(op, ty, operands, from, twice))
            }
            Node::Op(op) => Self::Int(int::apply(op, ty, operands, twice)),
            _ => Self::any(ty),
        }
    }
}
