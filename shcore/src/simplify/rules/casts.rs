//! Conversions.

use super::vocabulary::*;

#[rustfmt::skip]
pub fn rules() -> Vec<Rule> {
    vec![
        rule("cast-to-own-type", Any, cast(T, X), X),
        rule("cast-through-lossless", Any, cast(V, cast(U, X)), cast(V, X)).when(passes_through),
        rule("cast-through-wider", Int, cast(V, cast(U, X)), cast(V, X)).when(|m| m.ty(U).is_int() && m.ty(V).is_int() && m.ty(U).bits() >= m.ty(V).bits()),
        rule("cast-that-fits", Float, cast(U, X), cast_in_range(U, X)).when(|m| m.ty(U).is_int() && m.ty(U).bits() >= 32 && fits_int(m, m.ty(U))),
        rule("cast-in-range-of-int", Int, cast_in_range(V, cast(U, X)), cast(V, X)).when(|m| is_lossless(m, X) && m.int(X).fits(m.ty(V))),
        rule("cast-in-range-truncates", Float, cast_in_range(U, trunc(X)), cast_in_range(U, X)),
        rule("cast-in-range-floors", Float, cast_in_range(U, floor(X)), cast_in_range(U, X)).when(|m| m.float(X).low >= 0.0),
        rule("cast-of-choice", Number, cast(U, select(P, A, B)), select(P, cast(U, A), cast(U, B))),
        // These stay in the narrow lanes, where each is one instruction or three.
        rule("saturated-sum", Int, cast(T, min(add(cast(U, X), cast(U, Y)), K)), saturating_add(X, Y)).when(|m| has_headroom(m) && m.value(K) == m.ty(T).int_range().1),
        rule("saturated-offset", Int, cast(T, min(add(cast(U, X), L), K)), saturating_add(X, cast(T, L))).when(|m| has_headroom(m) && m.value(K) == m.ty(T).int_range().1 && m.holds(m.int(L))),
        rule("saturated-difference", Int, cast(T, max(sub(cast(U, X), cast(U, Y)), 0)), saturating_sub(X, Y)).when(|m| has_headroom(m) && m.ty(U).is_signed()),
        rule("saturated-decrease", Int, cast(T, max(add(cast(U, X), L), 0)), saturating_sub(X, cast(T, neg(L)))).when(|m| has_headroom(m) && m.ty(U).is_signed() && m.holds(m.int(L).negated())),
        rule("absolute-difference", Int, abs(sub(cast(U, X), cast(U, Y))), cast(U, sub(max(X, Y), min(X, Y)))).when(|m| has_headroom(m) && m.ty(U).is_signed()),

        rule("bitcast-to-own-type", Number, bitcast(T, X), X),
        rule("bitcast-twice", Number, bitcast(V, bitcast(U, X)), bitcast(V, X)),
        rule("bitcast-between-ints", Int, bitcast(U, X), cast(U, X)).when(|m| m.ty(U).is_int()),
    ]
}

/// Whether `U` holds every value of `wildcard` exactly.
pub(super) fn is_lossless(m: &Match, wildcard: Wildcard) -> bool {
    let (from, to) = (m.ty(T), m.ty(U));
    match (from.is_float(), to.is_float()) {
        (false, false) => m.int(wildcard).fits(to),
        (false, true) => m.int(wildcard).high.max(-m.int(wildcard).low) <= 1 << to.precision(),
        (true, true) => to >= from,
        (true, false) => false,
    }
}

/// Whether the rule's type is unsigned, and `U` is a wider integer.
fn has_headroom(m: &Match) -> bool {
    !m.ty(T).is_signed() && m.ty(U).is_int() && m.ty(U).bits() > m.ty(T).bits()
}

/// A float saturates on its way to an integer, where an integer would wrap.
fn passes_through(m: &Match) -> bool {
    let saturates = !m.ty(T).is_float() && m.ty(U).is_float() && m.ty(V).is_int();
    // `f16` is converted by way of `f32`, so that step is not taken out.
    let emulated = [T, V].iter().any(|&name| m.ty(name) == Scalar::F16) && m.ty(T) != m.ty(V);
    is_lossless(m, X) && !emulated && (!saturates || m.int(X).fits(m.ty(V)))
}

fn fits_int(m: &Match, ty: Scalar) -> bool {
    let (x, (min, max)) = (m.float(X), ty.int_range());
    x.is_finite() && x.low as i128 >= min && x.high as i128 <= max
}
