//! What must simplify, and what must not.

use super::super::*;
use crate::op::Op;
use crate::scalar::Scalar::{self, *};
use crate::ssa::{Channel, Node, Writer};
use crate::term::{Term, unless};

/// The simplified instructions of `formula` on two inputs of `ty`, without the inputs and the store.
fn simplified(
    ty: Scalar,
    fast: bool,
    formula: impl for<'a> Fn(&'a Writer, Term<'a>, Term<'a>) -> Term<'a>,
) -> String {
    let writer = Writer::new(Function::default());
    let [x, y] = [0, 1].map(|component| writer.push(Node::Uniform { port: 0, component }, ty, &[]));
    writer.push(Node::Store(Channel { buffer: 0, index: 0 }), Bool, &[formula(&writer, x, y)]);
    let function =
        simplify(&writer.finish(), Liberties { fast, fma: true }, &mut Report::default()).function;
    let names = function
        .iter()
        .filter_map(|(_, each)| if let Node::Op(op) = each.node { Some(op.name()) } else { None });
    names.collect::<Vec<_>>().join(" ")
}

fn exact(ty: Scalar, formula: impl for<'a> Fn(Term<'a>, Term<'a>) -> Term<'a>) -> String {
    simplified(ty, false, |_, x, y| formula(x, y))
}

#[test]
fn what_may_wrap_stays_until_a_range_rules_it_out() {
    assert_eq!(exact(I32, |x, _| (x + 1).gt(x)), "add lt");
    assert_eq!(exact(I32, |x, _| x * 2 / 2), "mul shr");
    assert_eq!(exact(U8, |x, _| (x.cast(I32) + 1).gt(x.cast(I32))), "");
    assert_eq!(exact(U8, |x, _| x.cast(I32) * 2 / 2), "cast");
}

#[test]
fn division_truncates() {
    assert_eq!(exact(I32, |x, _| x / 2), "div");
    assert_eq!(exact(I32, |x, _| x % 2), "rem");
    assert_eq!(exact(I8, |x, y| (x.cast(I32) * 4 + y.cast(I32)) / 2), "cast mul cast add div");
    assert_eq!(exact(I32, |x, _| x.max(0) / 2), "max shr");
}

#[test]
fn congruences_decide_remainders_and_equalities() {
    assert_eq!(exact(U8, |x, _| (x.cast(I32) * 6 + 4) % 3), "");
    assert_eq!(exact(I32, |x, y| (x * 4 + 1).equals(y * 2)), "");
    // Three does not divide 2^32, so wrapping loses that remainder.
    assert_eq!(exact(I32, |x, _| (x * 3) % 3), "mul rem");
}

#[test]
fn floats_are_not_real_numbers() {
    assert_eq!(exact(F32, |x, _| x - x), "sub");
    assert_eq!(exact(F32, |x, _| x * 0.0), "mul");
    assert_eq!(exact(F32, |x, _| x + 0.0), "add");
    assert_eq!(exact(F32, |x, y| !x.lt(y)), "lt not");
    assert_eq!(exact(F32, |x, _| x + 1.0 - 1.0), "add add");
    assert_eq!(exact(F32, |x, _| x / 41.0), "div");
    assert_eq!(exact(F32, |x, y| x * y + x), "mul add");
    assert_eq!(exact(F32, |x, y| x.min(y)), "min");
    assert_eq!(exact(F32, |x, _| x.is_nan().select(f64::NAN, x.lit(1.0))), "ne select");
}

#[test]
fn floats_from_samples_are_known_well() {
    assert_eq!(
        exact(U8, |x, _| (x.cast(F32) + 0.0 + 1.0 - 1.0).floor().max(0.0).min(255.0)),
        "cast"
    );
    assert_eq!(exact(U8, |x, _| (x.cast(F32) / 255.0).is_nan()), "");
}

#[test]
fn fast_math_fuses_and_multiplies() {
    assert_eq!(simplified(F32, true, |_, x, y| x * y + x), "fma");
    assert_eq!(simplified(F32, true, |_, x, _| x / 41.0 * 3.0), "mul");
}

#[test]
fn a_branch_learns_its_condition_and_forgets_it() {
    let names = simplified(I32, false, |writer, t, n| {
        let costly = || [(0..6).fold(n, |quotient, _| quotient / t.max(10))];
        unless(writer, t.gt(10), costly, [n])[0] + t.max(10)
    });
    assert_eq!(names, "lt div div div div div div max add");
}

#[test]
fn the_simplifier_itself_never_traps() {
    let folded =
        |ty, op, a: i128, b: i128| exact(ty, move |x, _| Term::apply(op, &[x.lit(a), x.lit(b)]));
    assert_eq!(
        [
            folded(I32, Op::Rem, 7, 0),
            folded(I32, Op::Div, i32::MIN.into(), -1),
            folded(I32, Op::Shl, 1, 40)
        ],
        ["", "", ""]
    );
    assert_eq!(exact(U64, |x, y| x * y * x * y), "mul mul mul");
}
