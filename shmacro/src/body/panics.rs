//! `panic!` and its like. They run at build time, except an `unreachable!()` that depends on the pixel.

use syn::{Expr, Macro, Stmt};

use super::exits::may_exit;
use crate::tokens::{listed, peel};

pub fn panics(call: &Macro) -> bool {
    is_among(call, "panic unreachable todo unimplemented")
}

/// Whether `arm` is certain to come to `unreachable!()`.
pub fn is_unreachable(arm: &Expr) -> bool {
    match peel(arm) {
        Expr::Macro(each) => is_among(&each.mac, "unreachable"),
        Expr::Block(each) => are_unreachable(&each.block.stmts),
        _ => false,
    }
}

/// The same for statements, up to the first that may leave them.
pub fn are_unreachable<'a>(statements: impl IntoIterator<Item = &'a Stmt>) -> bool {
    statements.into_iter().take_while(|each| !may_exit(each)).any(|statement| match statement {
        Stmt::Macro(each) => is_among(&each.mac, "unreachable"),
        Stmt::Expr(expr, _) => is_unreachable(expr),
        _ => false,
    })
}

fn is_among(call: &Macro, names: &str) -> bool {
    call.path.segments.last().is_some_and(|last| listed(&last.ident, names))
}
