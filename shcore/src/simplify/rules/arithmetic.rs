//! Sums, products, signs and rounding.

use super::vocabulary::*;

#[rustfmt::skip]
pub fn rules() -> Vec<Rule> {
    let whole: fn(&Match) -> bool = |m| m.float(X).grain >= 0;
    vec![
        // Wrapping integers form a ring.
        rule("add-zero", Int, add(X, 0), X),
        rule("add-constants", Int, add(add(X, A), B), add(X, add(A, B))),
        rule("add-constant-to-difference", Int, add(sub(A, X), B), sub(add(A, B), X)),
        rule("add-undoes-sub", Int, add(sub(X, Y), Y), X),
        rule("add-negation", Number, add(X, neg(Y)), sub(X, Y)),
        rule("add-multiples", Int, add(mul(X, A), mul(X, B)), mul(X, add(A, B))),
        rule("sub-self", Int, sub(X, X), 0),
        rule("sub-constant", Int, sub(X, A), add(X, neg(A))),
        rule("sub-from-zero", Int, sub(0, X), neg(X)),
        rule("sub-undoes-add", Int, sub(add(X, Y), Y), X),
        rule("sub-sum-with-self", Int, sub(X, add(X, Y)), neg(Y)),
        rule("sub-difference-with-self", Int, sub(X, sub(X, Y)), Y),
        rule("sub-sum-from-constant", Int, sub(A, add(X, B)), sub(sub(A, B), X)),
        rule("sub-negation", Number, sub(X, neg(Y)), add(X, Y)),
        rule("mul-one", Number, mul(X, 1), X),
        rule("mul-minus-one", Number, mul(X, -1), neg(X)),
        rule("mul-constants", Int, mul(mul(X, A), B), mul(X, mul(A, B))),
        rule("mul-distributes", Int, mul(add(X, A), B), add(mul(X, B), mul(A, B))),
        rule("mul-negations", Number, mul(neg(X), neg(Y)), mul(X, Y)),
        rule("mul-negation-by-constant", Number, mul(neg(X), A), mul(X, neg(A))),
        rule("mul-magnitudes", Number, mul(abs(X), abs(X)), mul(X, X)),
        rule("neg-neg", Number, neg(neg(X)), X),
        rule("neg-difference", Int, neg(sub(X, Y)), sub(Y, X)),
        rule("abs-positive", Number, abs(X), X).when(|m| m.fact(X).is_positive_or_zero()),
        rule("abs-abs", Number, abs(abs(X)), abs(X)),
        rule("abs-neg", Float, abs(neg(X)), abs(X)),
        rule("saturating-add-fits", Int, saturating_add(X, Y), add(X, Y)).when(|m| m.holds(m.int(X).plus(m.int(Y)))),
        rule("saturating-sub-fits", Int, saturating_sub(X, Y), sub(X, Y)).when(|m| m.holds(m.int(X).plus(m.int(Y).negated()))),

        // Floats: zeros have signs, and NaN and the infinities do not cancel.
        rule("add-minus-zero", Float, add(X, -0.0), X),
        rule("add-plus-zero", Float, add(X, 0), X).when(|m| !m.float(X).minus_zero),
        rule("add-after-zero", Float, add(add(X, 0), Y), add(X, Y)).when(|m| !m.float(Y).minus_zero),
        rule("square-after-zero", Float, mul(add(X, 0), add(X, 0)), mul(X, X)),
        rule("add-float-constants", Float, add(add(X, A), B), add(X, add(A, B))).when(sums_are_exact),
        rule("sub-float-constant", Float, sub(X, A), add(X, neg(A))),
        rule("sub-finite-self", Float, sub(X, X), 0).when(|m| m.float(X).is_finite()),
        rule("mul-zero", Float, mul(X, 0), 0).when(|m| m.float(X).is_finite() && m.fact(X).is_positive_or_zero()),
        rule("fma-by-one", Float, fma(X, 1, Y), add(X, Y)).when(|m| m.ty(T) != Scalar::F16),
        rule("fma-minus-zero", Float, fma(X, Y, -0.0), mul(X, Y)),
        rule("floor-whole", Float, floor(X), X).when(whole),
        rule("ceil-whole", Float, ceil(X), X).when(whole),
        rule("trunc-whole", Float, trunc(X), X).when(whole),
        rule("round-whole", Float, round(X), X).when(whole),
        rule("round-even-whole", Float, round_even(X), X).when(whole),

        // These treat floats as real numbers.
        rule("fast-add-zero", Float, add(X, 0), X).fast(),
        rule("fast-add-constants", Float, add(add(X, A), B), add(X, add(A, B))).when(|m| m.ty(T) != Scalar::F16).fast(),
        rule("fast-mul-constants", Float, mul(mul(X, A), B), mul(X, mul(A, B))).when(|m| is_ordinary(m, m.float(A).low * m.float(B).low)).fast(),
        rule("fast-fuse-add", Float, add(mul(X, Y), Z), fma(X, Y, Z)).when(|m| m.fma && m.ty(T) != Scalar::F16).fast(),
        rule("fast-fuse-sub", Float, sub(Z, mul(X, Y)), fma(neg(X), Y, Z)).when(|m| m.fma && m.ty(T) != Scalar::F16).fast(),
        rule("fast-fuse-sub-from", Float, sub(mul(X, Y), Z), fma(X, Y, neg(Z))).when(|m| m.fma && m.ty(T) != Scalar::F16).fast(),
        rule("fast-square-of-root", Float, mul(sqrt(X), sqrt(X)), X).when(|m| m.fact(X).is_positive_or_zero()).fast(),
    ]
}

/// Whether no sum of `X`, `A` and `B` is rounded or is `-0.0`.
fn sums_are_exact(m: &Match) -> bool {
    let terms = [X, A, B].map(|term| m.float(term));
    let grain = terms.iter().map(|term| term.grain).min().unwrap_or(0).min(0);
    let total: f64 = terms.iter().map(|term| term.magnitude()).sum();
    !m.float(X).minus_zero
        && terms.iter().all(|term| term.is_finite())
        && total < 2f64.powi(grain + m.ty(T).precision() as i32)
}

/// Whether `value` is far from underflowing and overflowing the rule's type.
pub(super) fn is_ordinary(m: &Match, value: f64) -> bool {
    m.ty(T) != Scalar::F16 && (1e-30..1e30).contains(&value.abs())
}
