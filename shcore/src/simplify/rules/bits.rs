//! Logic, masks and shifts.

use super::vocabulary::*;

#[rustfmt::skip]
pub fn rules() -> Vec<Rule> {
    vec![
        rule("not-not", Bits, not(not(X)), X),
        rule("and-self", Bits, and(X, X), X),
        rule("and-ones", Bits, and(X, -1), X),
        rule("and-opposite", Bits, and(X, not(X)), 0),
        rule("and-constants", Bits, and(and(X, A), B), and(X, and(A, B))),
        rule("and-again", Bits, and(and(X, Y), Y), and(X, Y)),
        rule("and-absorbs-or", Bits, and(or(X, Y), Y), Y),
        rule("and-nots", Bits, and(not(X), not(Y)), not(or(X, Y))),
        rule("and-keeps-all", Int, and(X, A), X).when(|m| m.int(X).low >= 0 && m.int(X).high < 1 << m.constant(A).bits().trailing_ones()),
        rule("or-self", Bits, or(X, X), X),
        rule("or-zero", Bits, or(X, 0), X),
        rule("or-ones", Bits, or(X, -1), -1),
        rule("or-opposite", Bits, or(X, not(X)), -1),
        rule("or-constants", Bits, or(or(X, A), B), or(X, or(A, B))),
        rule("or-again", Bits, or(or(X, Y), Y), or(X, Y)),
        rule("or-absorbs-and", Bits, or(and(X, Y), Y), Y),
        rule("or-rest", Bits, or(and(not(X), Y), X), or(X, Y)),
        rule("or-nots", Bits, or(not(X), not(Y)), not(and(X, Y))),
        rule("xor-self", Bits, xor(X, X), 0),
        rule("xor-zero", Bits, xor(X, 0), X),
        rule("xor-ones", Bits, xor(X, -1), not(X)),
        rule("xor-twice", Bits, xor(xor(X, Y), Y), X),
        rule("xor-constants", Bits, xor(xor(X, A), B), xor(X, xor(A, B))),

        // Counts are masked, so they add up only while they stay below the width.
        rule("shl-constant", Int, shl(X, A), mul(X, shl(1, A))),
        rule("shr-zero", Int, shr(X, 0), X),
        rule("shr-shr", Int, shr(shr(X, A), B), shr(X, add(A, B))).when(|m| m.value(A) >= 0 && m.value(B) >= 0 && m.value(A) + m.value(B) < m.ty(T).bits().into()),
        rule("shr-undoes-mul", Int, shr(mul(X, A), B), mul(X, shr(A, B))).when(|m| (0..m.int(A).trailing_zeros().min(m.ty(T).bits() - 1) as i128 + 1).contains(&m.value(B)) && m.holds(m.int(X).times(m.int(A)))),
    ]
}
