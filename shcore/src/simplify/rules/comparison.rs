//! Comparisons. Those whose outcome follows from ranges are folded by the facts, and need no rule.

use super::vocabulary::*;

#[rustfmt::skip]
pub fn rules() -> Vec<Rule> {
    let number: fn(&Match) -> bool = |m| m.fact(X).is_number();
    vec![
        rule("lt-self", Any, lt(X, X), 0),
        rule("le-self", Any, le(X, X), 1).when(number),
        rule("eq-self", Any, eq(X, X), 1).when(number),
        rule("ne-self", Any, ne(X, X), 0).when(number),
        rule("eq-true", Any, eq(P, 1), P),
        rule("eq-false", Any, eq(P, 0), not(P)),
        rule("ne-false", Any, ne(P, 0), P),
        rule("ne-true", Any, ne(P, 1), not(P)),
        rule("ne-widened-bool", Any, ne(cast(U, P), 0), P),
        rule("eq-choice", Int, eq(select(P, A, B), A), P).when(|m| m.value(A) != m.value(B)),
        rule("ne-choice", Int, ne(select(P, A, B), B), P).when(|m| m.value(A) != m.value(B)),
        rule("lt-choice", Number, lt(0, select(P, 1, 0)), P),

        // Equality survives wrapping, but order does not.
        rule("eq-offset", Int, eq(add(X, A), B), eq(X, sub(B, A))),
        rule("ne-offset", Int, ne(add(X, A), B), ne(X, sub(B, A))),
        rule("eq-difference", Int, eq(sub(X, Y), 0), eq(X, Y)),
        rule("ne-difference", Int, ne(sub(X, Y), 0), ne(X, Y)),
        rule("lt-offset", Int, lt(add(X, A), B), lt(X, sub(B, A))).when(offsets_fit),
        rule("gt-offset", Int, lt(B, add(X, A)), lt(sub(B, A), X)).when(offsets_fit),
        rule("lt-own-offset", Int, lt(X, add(X, A)), lt(0, A)).when(|m| m.holds(m.int(X).plus(m.int(A)))),
        rule("le-constant", Int, le(X, A), lt(X, add(A, 1))).when(|m| m.value(A) < m.ty(T).int_range().1),
        rule("ge-constant", Int, le(A, X), lt(sub(A, 1), X)).when(|m| m.value(A) > m.ty(T).int_range().0),
        rule("le-own-max", Int, le(X, max(X, Y)), 1),
        rule("ge-own-min", Int, le(min(X, Y), X), 1),

        // A conversion that loses nothing keeps the order.
        rule("lt-widened", Number, lt(cast(U, X), cast(U, Y)), lt(X, Y)).when(widens_both),
        rule("le-widened", Number, le(cast(U, X), cast(U, Y)), le(X, Y)).when(widens_both),
        rule("eq-widened", Number, eq(cast(U, X), cast(U, Y)), eq(X, Y)).when(widens_both),
        rule("ne-widened", Number, ne(cast(U, X), cast(U, Y)), ne(X, Y)).when(widens_both),
        rule("lt-widened-constant", Int, lt(cast(U, X), K), lt(X, cast(T, K))).when(constant_fits),
        rule("gt-widened-constant", Int, lt(K, cast(U, X)), lt(cast(T, K), X)).when(constant_fits),
        rule("eq-widened-constant", Int, eq(cast(U, X), K), eq(X, cast(T, K))).when(constant_fits),

        // With a NaN, both a comparison and its opposite fail.
        rule("not-lt", Any, not(lt(X, Y)), le(Y, X)).when(|m| m.fact(X).is_number() && m.fact(Y).is_number()),
        rule("not-le", Any, not(le(X, Y)), lt(Y, X)).when(|m| m.fact(X).is_number() && m.fact(Y).is_number()),
        rule("not-eq", Any, not(eq(X, Y)), ne(X, Y)),
        rule("not-ne", Any, not(ne(X, Y)), eq(X, Y)),
    ]
}

fn offsets_fit(m: &Match) -> bool {
    m.holds(m.int(X).plus(m.int(A))) && m.holds(m.int(B).plus(m.int(A).negated()))
}

fn constant_fits(m: &Match) -> bool {
    m.ty(U).is_int()
        && m.ty(U).bits() > m.ty(T).bits()
        && m.int(X).fits(m.ty(U))
        && m.holds(m.int(K))
}

fn widens_both(m: &Match) -> bool {
    // Arithmetic on `f16` is done in `f32`, so a comparison is not moved back.
    m.ty(T) != Scalar::F16 && super::casts::is_lossless(m, X) && super::casts::is_lossless(m, Y)
}
