//! `panic!` and its like, where only some pixels would come to them.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::{Expr, Macro, Stmt};

use super::exits::may_exit;
use crate::tokens::{listed, peel, support};

pub fn panics(call: &Macro) -> bool {
    call.path
        .segments
        .last()
        .is_some_and(|last| listed(&last.ident, "panic unreachable todo unimplemented"))
}

/// The `Panic` that `arm` is certain to come to, if any.
pub fn panic_of(arm: &Expr) -> Option<TokenStream> {
    match peel(arm) {
        Expr::Macro(each) => describe(&each.mac),
        Expr::Block(each) => panic_among(&each.block.stmts),
        _ => None,
    }
}

/// The same for statements, up to the first that may leave them.
pub fn panic_among<'a>(statements: impl IntoIterator<Item = &'a Stmt>) -> Option<TokenStream> {
    let stays = |statement: &&Stmt| !may_exit(statement);
    statements.into_iter().take_while(stays).find_map(|statement| match statement {
        Stmt::Macro(each) => describe(&each.mac),
        Stmt::Expr(expr, _) => panic_of(expr),
        _ => None,
    })
}

fn describe(call: &Macro) -> Option<TokenStream> {
    let (span, support) = (call.path.span(), support(call.path.span()));
    let unreachable = call.path.segments.last()?.ident == "unreachable";
    panics(call).then(|| quote_spanned!(span=> #support::Panic::here(#unreachable)))
}
