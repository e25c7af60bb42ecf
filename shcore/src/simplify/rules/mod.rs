//! The rewrite rules, grouped by their root operation.
//!
//! A rule is exact for wrapping integers and IEEE floats unless it is marked `fast`; a test checks
//! each. Operands that commute match in either order, and stand with any constant last.
//!
//! Rewriting ends because every rule lowers, in this order: the number of divisions and of
//! operations that need emulation; the number of operations on values that are not constant; the
//! widths of the types; the number of multiplications, subtractions, `le`s and negated conditions; the depth of constants.

mod arithmetic;
mod bits;
mod casts;
mod comparison;
mod division;
mod extremes;
mod select;

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::sync::LazyLock;

use super::pattern::{Pattern, Rule};
use crate::op::Op;
use crate::scalar::Scalar;

/// What the files of rules are written with.
mod vocabulary {
    pub use super::super::pattern::Pattern::Computed;
    pub use super::super::pattern::TypeName::*;
    pub use super::super::pattern::Wildcard::*;
    pub use super::super::pattern::*;
    pub use crate::op::Class::*;
    pub use crate::op::Op::{Le, Lt};
    pub use crate::scalar::{Constant, Scalar};

    /// Whether `A` is a positive power of two.
    pub fn power_of_two(m: &Match) -> bool {
        m.value(A) > 0 && m.value(A).count_ones() == 1
    }

    /// The exponent of that power.
    pub const LOG_A: Pattern =
        Computed(|m| Constant::int(m.ty(T), m.value(A).trailing_zeros().into()));
}

pub fn all() -> Vec<Rule> {
    [
        arithmetic::rules(),
        division::rules(),
        extremes::rules(),
        comparison::rules(),
        select::rules(),
        casts::rules(),
        bits::rules(),
    ]
    .concat()
}

/// The rules whose root is `op`, in the order that they are tried.
pub fn rooted_at(op: Op) -> &'static [Rule] {
    static BY_ROOT: LazyLock<HashMap<Discriminant<Op>, Vec<Rule>>> = LazyLock::new(|| {
        let mut rules: HashMap<_, Vec<Rule>> = HashMap::new();
        for rule in all() {
            let root = match rule.from {
                Pattern::Apply(op, _) => op,
                Pattern::Convert(op, ..) => op(Scalar::I32),
                _ => unreachable!("a rule's root is an operation"),
            };
            rules.entry(discriminant(&root)).or_default().push(rule);
        }
        rules
    });
    BY_ROOT.get(&discriminant(&op)).map_or(&[], Vec::as_slice)
}
