//! Binary operators and assignment.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprAssign, ExprBinary, Ident, parse_quote_spanned};

use super::Rewriter;
use super::conversions::is_literal;
use super::scope::Access;
use crate::tokens::{code, hidden, peel, support};

impl Rewriter {
    pub(super) fn binary(&mut self, each: &ExprBinary) -> TokenStream {
        let (op, span, support) = (each.op, each.op.span(), support(each.op.span()));
        let constant = |value: bool| -> Expr { parse_quote_spanned!(hidden(span)=> #value) };
        let comparison = match op {
            BinOp::And(_) => {
                return self.branch(span, &each.left, &each.right, Some(&constant(false)));
            }
            BinOp::Or(_) => {
                return self.branch(span, &each.left, &constant(true), Some(&each.right));
            }
            BinOp::Eq(_) => Some(("Equality", "eq")),
            BinOp::Ne(_) => Some(("Equality", "ne")),
            BinOp::Lt(_) => Some(("Order", "lt")),
            BinOp::Le(_) => Some(("Order", "le")),
            BinOp::Gt(_) => Some(("Order", "gt")),
            BinOp::Ge(_) => Some(("Order", "ge")),
            _ if op.to_token_stream().to_string().ends_with('=') => {
                // As for Rust's own numbers, the right side is computed first.
                return self.store(&each.left, &each.right, quote!(#op), true, |this, value| {
                    this.place(value, Access::Read).into_token_stream()
                });
            }
            _ => None,
        };

        let mark = self.mark();
        let (left, right) =
            (self.place(&each.left, Access::Read), self.place(&each.right, Access::Read));
        self.refuse_change_after_exit(mark, each);
        if let Some((family, method)) = comparison {
            let (family, method) = (Ident::new(family, span), Ident::new(method, span));
            let (left, right) = (quote_spanned!(span=> &(#left)), quote_spanned!(span=> &(#right)));
            quote_spanned!(span=> #support::#family::#method(#left, #right))
        } else if is_literal(&each.left) && !is_literal(&each.right) {
            // An impl for each host type cannot be chosen while both sides are untyped numbers.
            code!(span => match (#left, #right) { (left, right) => #support::Probe((left, &right)).beside() #op right })
        } else {
            ExprBinary { left: Box::new(left), right: Box::new(right), ..each.clone() }
                .into_token_stream()
        }
    }

    pub(super) fn assign(&mut self, each: &ExprAssign) -> TokenStream {
        let op = each.eq_token;
        self.store(&each.left, &each.right, quote!(#op), false, |this, value| {
            this.assigned(&each.left, value)
        })
    }

    /// `value`, converted to the type of the place or pattern `target`.
    fn assigned(&mut self, target: &Expr, value: &Expr) -> TokenStream {
        match (peel(target), peel(value)) {
            (Expr::Tuple(targets), Expr::Tuple(values))
                if targets.elems.len() == values.elems.len() =>
            {
                let mark = self.mark();
                let parts: Vec<_> = targets
                    .elems
                    .iter()
                    .zip(&values.elems)
                    .map(|(target, value)| self.assigned(target, value))
                    .collect();
                self.refuse_change_after_exit(mark, value);
                code!(value.span() => (#(#parts,)*))
            }
            (
                Expr::Infer(_)
                | Expr::Range(_)
                | Expr::Tuple(_)
                | Expr::Array(_)
                | Expr::Struct(_)
                | Expr::Call(_),
                _,
            ) => self.expr(value),
            _ if self.local(target).is_some_and(|binding| binding.deferred) => self.lifted(value),
            _ => self.coerced(value),
        }
    }

    fn store(
        &mut self,
        target: &Expr,
        value: &Expr,
        op: TokenStream,
        value_first: bool,
        rewrite: impl FnOnce(&mut Self, &Expr) -> TokenStream,
    ) -> TokenStream {
        let (mark, span) = (self.mark(), op.span());
        let value = rewrite(self, value);
        if !self.leaves(mark) {
            let target = self.assignee(target);
            self.refuse_change_after_exit(mark, &target);
            return if value_first {
                code!(span => match #value { value => { #target #op value; } })
            } else {
                code!(span => { #target #op #value; })
            };
        }
        let guarded = self.guarded(mark, span, |this| {
            let target = this.assignee(target);
            code!(span => { #target #op stored; ::core::option::Option::Some(()) })
        });
        code!(span => { let stored = #value; let _ = #guarded; })
    }

    /// Rewrites the left side of an assignment, which may be a pattern of places.
    fn assignee(&mut self, target: &Expr) -> Expr {
        let mut target = target.clone();
        let parts: Vec<&mut Expr> = match &mut target {
            Expr::Tuple(each) => each.elems.iter_mut().collect(),
            Expr::Array(each) => each.elems.iter_mut().collect(),
            Expr::Call(each) => each.args.iter_mut().collect(),
            Expr::Struct(each) => each.fields.iter_mut().map(|field| &mut field.expr).collect(),
            Expr::Infer(_) | Expr::Range(_) => Vec::new(),
            place => return self.place(place, Access::Write),
        };
        parts.into_iter().for_each(|part| *part = self.assignee(part));
        target
    }
}
