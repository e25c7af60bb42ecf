//! Function and method calls.

use proc_macro2::{Span, TokenStream};
use quote::format_ident;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprCall, ExprMethodCall, GenericArgument, Ident};

use super::Rewriter;
use super::conversions::is_literal;
use super::scope::{Access, Alias};
use crate::tokens::{code, listed, peel, support};
use crate::types;

/// Methods of Rust's numbers that take other numbers, which may be pixel values.
const OF_NUMBERS: &str = "min max clamp powf powi pow log atan2 hypot mul_add copysign midpoint rem_euclid div_euclid abs_diff \
    wrapping_add wrapping_sub wrapping_mul wrapping_div wrapping_rem wrapping_shl wrapping_shr wrapping_pow \
    saturating_add saturating_sub saturating_mul rotate_left rotate_right";

/// Methods that take `&self`. The receiver is borrowed for them, so Rust checks that they do.
const READING: &str = "len is_empty iter get first last contains contains_key clone windows chunks chunks_exact \
    to_vec as_slice as_ref is_some is_none";

/// Methods that take `self`.
const CONSUMING: &str = "map filter zip rev enumerate chain skip step_by copied cloned fold for_each collect sum product \
    count unwrap expect unwrap_or";

/// Methods that take `&mut self`, as far as an element at an index is concerned.
const CHANGING: &str = "push pop insert remove clear extend next swap reverse fill sort truncate";

impl Rewriter {
    pub(super) fn call(&mut self, call: &mut ExprCall) -> Option<TokenStream> {
        if let Some((scalar, function)) = scalar_function(&call.func) {
            let (span, support) = (call.span(), support(call.span()));
            let first = call.args.first().filter(|_| !call.args.iter().all(is_literal));
            match first {
                Some(value) if function == "from" => {
                    return Some(self.cast(value, &syn::parse_quote!(#scalar)));
                }
                Some(value) if function == "from_bits" => {
                    let value = self.expr(value);
                    return Some(code!(span => #support::FromBits::<#scalar, _>::float(#value)));
                }
                _ => {}
            }
        }

        let callee = self.local(&call.func).cloned();
        let changes = callee.as_ref().is_some_and(|callee| callee.mutable);
        *call.func = self.place(&call.func, if changes { Access::Write } else { Access::Value });
        let lifts = callee.map(|callee| callee.lifted_parameters).unwrap_or_default();
        let replaces = matches!(&*call.func, Expr::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "replace"));
        for (position, argument) in call.args.iter_mut().enumerate() {
            *argument = Expr::Verbatim(match lifts.get(position) {
                Some(true) => self.lifted(argument),
                _ if replaces && position == 1 => self.coerced(argument),
                _ => self.expr(argument),
            });
        }
        None
    }

    pub(super) fn method_call(&mut self, call: &mut ExprMethodCall) -> Option<TokenStream> {
        let (span, support) = (call.method.span(), support(call.method.span()));
        let name = call.method.to_string();
        // Arrays rotate in place, and a `&mut` must not be moved.
        let never_host = self.local(&call.receiver).is_some_and(|local| {
            (local.mutable && name.starts_with("rotate"))
                || matches!(local.alias, Alias::Likely | Alias::Yes)
        });
        if listed(&call.method, OF_NUMBERS) && !call.args.iter().all(is_literal) && !never_host {
            return Some(self.number_method(call));
        }

        let changes =
            listed(&call.method, CHANGING) || name.ends_with("_mut") || name.ends_with("_assign");
        let reads = listed(&call.method, READING) && self.local(&call.receiver).is_some();
        let access = if reads {
            Access::Read
        } else if listed(&call.method, CONSUMING) || name.starts_with("into") {
            Access::Value
        } else if changes && matches!(peel(&call.receiver), Expr::Index(_)) {
            Access::Write
        } else {
            Access::Receiver
        };
        let receiver = self.place(&call.receiver, access);
        *call.receiver =
            if reads { Expr::Verbatim(code!(span => (*&#receiver))) } else { receiver };

        let folds = name == "fold" && matches!(call.args.last(), Some(Expr::Closure(_)));
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        if let (true, Some(start)) = (folds, call.args.first_mut()) {
            *start = Expr::Verbatim(code!(span => #support::Probe(#start).variable()));
        }
        let of_scalar = matches!(call.turbofish.as_ref().and_then(|given| given.args.first()), Some(GenericArgument::Type(ty)) if types::scalar(ty).is_some());
        if (of_scalar && listed(&call.method, "sum product"))
            || (name == "swap" && call.args.len() == 2)
        {
            call.method = format_ident!("shpix_{}", call.method);
        }
        None
    }

    /// A host number as the receiver takes the stage of the arguments.
    fn number_method(&mut self, call: &ExprMethodCall) -> TokenStream {
        let (span, support, method) =
            (call.method.span(), support(call.method.span()), &call.method);
        let receiver = self.place(&call.receiver, Access::Value);
        let arguments: Vec<_> = call.args.iter().map(|argument| self.expr(argument)).collect();
        let names: Vec<Ident> = (call.args.iter().enumerate())
            .map(|(position, argument)| {
                format_ident!(
                    "argument{position}",
                    span = Span::mixed_site().located_at(argument.span())
                )
            })
            .collect();
        let staged = names.iter().fold(
            code!(span => receiver),
            |receiver, name| code!(span => #support::Probe((#receiver, &#name)).beside()),
        );
        let turbofish = &call.turbofish;
        code!(span => match (#receiver, #(#arguments),*) { (receiver, #(#names),*) => #staged.#method #turbofish(#(#names),*) })
    }
}

/// The two names in a path such as `f32::from`.
fn scalar_function(function: &Expr) -> Option<(Ident, Ident)> {
    let Expr::Path(path) = function else { return None };
    match path.path.segments.iter().collect::<Vec<_>>()[..] {
        [scalar, function] if types::is_scalar(&scalar.ident) => {
            Some((scalar.ident.clone(), function.ident.clone()))
        }
        _ => None,
    }
}
