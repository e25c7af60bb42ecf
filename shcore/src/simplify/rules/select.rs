//! Selects.

use super::vocabulary::*;

#[rustfmt::skip]
pub fn rules() -> Vec<Rule> {
    vec![
        rule("select-true", Any, select(1, X, Y), X),
        rule("select-false", Any, select(0, X, Y), Y),
        rule("select-same", Any, select(P, X, X), X),
        rule("select-not", Any, select(not(P), X, Y), select(P, Y, X)),
        rule("select-again-then", Any, select(P, select(P, X, Y), Z), select(P, X, Z)),
        rule("select-again-else", Any, select(P, X, select(P, Y, Z)), select(P, X, Z)),
        rule("select-both", Any, select(P, select(Q, X, Y), Y), select(and(P, Q), X, Y)),
        rule("select-either", Any, select(P, X, select(Q, X, Y)), select(or(P, Q), X, Y)),

        rule("select-and", Any, select(P, Q, 0), and(P, Q)),
        rule("select-or", Any, select(P, 1, Q), or(P, Q)),
        rule("select-and-not", Any, select(P, 0, Q), and(not(P), Q)),
        rule("select-or-not", Any, select(P, Q, 1), or(not(P), Q)),
        rule("select-own-condition", Any, select(P, Q, P), and(P, Q)),
        rule("select-own-condition-first", Any, select(P, P, Q), or(P, Q)),

        rule("select-min", Int, select(lt(X, Y), X, Y), min(X, Y)),
        rule("select-max", Int, select(lt(X, Y), Y, X), max(X, Y)),
        rule("select-min-or-equal", Int, select(le(X, Y), X, Y), min(X, Y)),
        rule("select-max-or-equal", Int, select(le(X, Y), Y, X), max(X, Y)),
        rule("select-equal", Int, select(eq(X, Y), X, Y), Y),
        rule("select-abs", Int, select(lt(X, 0), neg(X), X), abs(X)),
        rule("select-lesser", Float, select(lt(X, Y), X, Y), lesser(X, Y)),
        rule("select-greater", Float, select(lt(Y, X), X, Y), greater(X, Y)),
    ]
}
