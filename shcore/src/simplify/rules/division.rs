//! Division and remainder, which truncate.

use super::arithmetic::is_ordinary;
use super::vocabulary::*;

#[rustfmt::skip]
pub fn rules() -> Vec<Rule> {
    vec![
        rule("div-one", Number, div(X, 1), X),
        rule("div-zero", Int, div(X, 0), 0),
        rule("div-minus-one", Number, div(X, -1), neg(X)).when(|m| m.ty(T).is_signed() || m.ty(T).is_float()),
        rule("rem-zero", Int, rem(X, 0), 0),
        rule("rem-self", Int, rem(X, X), 0),
        rule("rem-smaller", Int, rem(X, Y), X).when(|m| m.int(X).low >= 0 && m.knows(X, Lt, Y, true)),
        rule("rem-multiple", Int, rem(X, A), 0).when(|m| m.int(X).is_multiple_of(m.value(A))),
        rule("rem-rem", Int, rem(rem(X, A), A), rem(X, A)),

        // A product must not have wrapped.
        rule("div-undoes-mul", Int, div(mul(X, A), B), mul(X, div(A, B))).when(|m| m.int(A).is_multiple_of(m.value(B)) && m.value(B) > 0 && m.holds(m.int(X).times(m.int(A)))),
        rule("div-div", Int, div(div(X, A), B), div(X, mul(A, B))).when(|m| m.value(A) > 0 && m.value(B) > 0 && m.holds(m.int(A).times(m.int(B)))),

        // Truncating is rounding down only where nothing is negative, or nothing is left over.
        rule("div-power-of-two", Int, div(X, A), shr(X, LOG_A)).when(|m| power_of_two(m) && (m.int(X).low >= 0 || m.int(X).is_multiple_of(m.value(A)))),
        rule("rem-power-of-two", Int, rem(X, A), and(X, sub(A, 1))).when(|m| power_of_two(m) && m.int(X).low >= 0),

        // A float is multiplied by the reciprocal only where that gives the same.
        rule("div-by-exact-reciprocal", Float, div(X, A), mul(X, div(1, A))).when(has_exact_reciprocal),
        rule("round-even-odd-divisor", Float, round_even(div(X, A)), round_even(mul(X, div(1, A)))).when(never_near_a_half),

        rule("fast-div-constant", Float, div(X, A), mul(X, div(1, A))).when(|m| is_ordinary(m, m.float(A).low)).fast(),
    ]
}

/// Whether `A` and its reciprocal are both powers of two that the type holds.
fn has_exact_reciprocal(m: &Match) -> bool {
    let (divisor, grain) = (m.constant(A).as_float(), m.float(A).grain);
    grain.abs() < 1000
        && divisor.abs() == 2f64.powi(grain)
        && Constant::float(m.ty(T), 1.0 / divisor).as_float() * divisor == 1.0
}

/// A whole `X` over an odd `A` is at least `1 / 2A` from a half, which two roundings cannot bridge.
fn never_near_a_half(m: &Match) -> bool {
    let (x, divisor) = (m.float(X), m.float(A));
    let limit = 2f64.powi(m.ty(T).precision() as i32 - 3);
    x.grain >= 0 && x.magnitude() < limit && divisor.grain == 0 && divisor.magnitude() < limit
}
