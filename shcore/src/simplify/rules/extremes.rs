//! Minima and maxima. For floats, a tie gives the second operand.

use super::vocabulary::*;

#[rustfmt::skip]
pub fn rules() -> Vec<Rule> {
    vec![
        rule("min-self", Number, min(X, X), X),
        rule("max-self", Number, max(X, X), X),
        rule("min-known", Int, min(X, Y), X).when(|m| m.knows(X, Le, Y, true)),
        rule("max-known", Int, max(X, Y), Y).when(|m| m.knows(X, Le, Y, true)),
        rule("min-constants", Int, min(min(X, A), B), min(X, min(A, B))),
        rule("max-constants", Int, max(max(X, A), B), max(X, max(A, B))),
        rule("min-again", Int, min(min(X, Y), Y), min(X, Y)),
        rule("max-again", Int, max(max(X, Y), Y), max(X, Y)),
        rule("min-absorbs-max", Int, min(max(X, Y), Y), Y),
        rule("max-absorbs-min", Int, max(min(X, Y), Y), Y),

        // Ignoring a NaN costs nothing where the second operand is none, or the two can change places.
        rule("min-of-number", Float, min(X, Y), lesser(X, Y)).when(|m| !m.float(Y).nan),
        rule("max-of-number", Float, max(X, Y), greater(X, Y)).when(|m| !m.float(Y).nan),
        rule("min-swapped", Float, min(Y, X), lesser(X, Y)).when(|m| !m.float(Y).nan && ties_are_identical(m)),
        rule("max-swapped", Float, max(Y, X), greater(X, Y)).when(|m| !m.float(Y).nan && ties_are_identical(m)),

        rule("lesser-self", Float, lesser(X, X), X),
        rule("greater-self", Float, greater(X, X), X),
        rule("lesser-first", Float, lesser(X, Y), X).when(|m| m.knows(X, Le, Y, true) && ties_are_identical(m)),
        rule("lesser-second", Float, lesser(X, Y), Y).when(|m| m.knows(X, Lt, Y, false)),
        rule("greater-first", Float, greater(X, Y), X).when(|m| m.knows(Y, Le, X, true) && ties_are_identical(m)),
        rule("greater-second", Float, greater(X, Y), Y).when(|m| m.knows(Y, Lt, X, false)),
        // A clamp's result is often clamped again, to the same limits, for storing.
        rule("greater-after-clamp", Float, greater(greater(A, X), B), greater(X, B)).when(|m| m.constant(A) == m.constant(B) && !m.float(A).nan),
    ]
}

/// Whether `X` and `Y` have the same bits whenever they compare equal.
fn ties_are_identical(m: &Match) -> bool {
    let (x, y) = (m.float(X), m.float(Y));
    !(x.minus_zero || y.minus_zero) || !x.has_zero() || !y.has_zero()
}
