//! Function and method calls.

use proc_macro2::TokenStream;
use quote::format_ident;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprCall, ExprMethodCall, GenericArgument, ReturnType, parse_quote_spanned};

use super::Rewriter;
use super::conversions::{is_constant, is_literal};
use super::numbers::{OF_NUMBERS, as_closure};
use super::places::is_element;
use super::scope::{Access, Alias};
use crate::tokens::{code, hidden, listed, peel, support};
use crate::types;

/// Methods that take `&self`. The receiver is borrowed for them, so Rust checks that they do.
const READING: &str = "len is_empty iter get first last contains contains_key clone windows chunks chunks_exact \
    to_vec as_slice as_ref is_some is_none";

/// Methods that take `self`.
const CONSUMING: &str = "unwrap expect unwrap_or";

/// Methods that take `&mut self`, as far as an element at an index is concerned.
const CHANGING: &str =
    "push pop insert remove clear extend next swap reverse fill sort sort_unstable";

/// Methods whose closure decides which items there are, which cannot differ from pixel to pixel.
const SELECTING: &str = "filter take_while skip_while";

impl Rewriter {
    pub(super) fn call(&mut self, call: &mut ExprCall) -> Option<TokenStream> {
        if let Some(rewritten) = self.number_function(call).or_else(|| self.extreme(call)) {
            return Some(rewritten);
        }
        self.check_constructor(call);
        let builds_struct = matches!(&*call.func, Expr::Path(path) if path.path.get_ident().is_some_and(|name| {
            name.to_string().starts_with(char::is_uppercase) && !listed(name, "Some Ok Err Reverse Wrapping")
        }));

        let callee = self.local(&call.func).cloned();
        let changes = callee.as_ref().is_some_and(|callee| callee.mutable);
        *call.func = self.place(&call.func, if changes { Access::Write } else { Access::Value });
        // The parameters of a closure that is written here may have no type yet.
        let typed = callee.as_ref().is_some_and(|callee| callee.closure.is_none());
        let lifts = callee.map(|callee| callee.lifted_parameters).unwrap_or_default();
        let replaces = matches!(&*call.func, Expr::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "replace"));
        for (position, argument) in call.args.iter_mut().enumerate() {
            *argument = as_closure(argument).unwrap_or(argument.clone());
            *argument = Expr::Verbatim(match lifts.get(position) {
                Some(true) => self.lifted(argument),
                _ if typed && is_constant(argument) => self.coerced(argument),
                _ if builds_struct || (replaces && position == 1) => self.coerced(argument),
                _ => self.expr(argument),
            });
        }
        None
    }

    /// Shading languages build vectors from vectors and from one number, and Rust's cannot.
    fn check_constructor(&mut self, call: &ExprCall) {
        let Expr::Path(path) = &*call.func else { return };
        let Some(name) = path.path.get_ident().filter(|name| listed(name, "vec2 vec3 vec4")) else {
            return;
        };
        let count = &name.to_string()[3..];
        if count != call.args.len().to_string() && self.find(name).is_none() {
            let message = format!(
                "`{name}` takes {count} numbers; write `Vec{count}::splat(x)` to repeat one, or `v.extend(x)` to lengthen a vector"
            );
            self.error(call, &message);
        }
    }

    pub(super) fn method_call(&mut self, call: &mut ExprMethodCall) -> Option<TokenStream> {
        let (span, support) = (call.method.span(), support(call.method.span()));
        let name = call.method.to_string();
        if let (Expr::Range(range), "contains", Some(value)) =
            (peel(&call.receiver), &*name, call.args.first())
        {
            return Some(self.range_contains(range, value));
        }
        for argument in &mut call.args {
            *argument = as_closure(argument).unwrap_or(argument.clone());
        }
        // Arrays rotate in place, and a `&mut` must not be moved.
        let never_host = self.local(&call.receiver).is_some_and(|local| {
            (local.mutable && name.starts_with("rotate"))
                || matches!(local.alias, Alias::Likely | Alias::Yes)
        });
        let declared = self.changing_methods.contains(&call.method);
        // Many types have a `step` that changes them, which no constant can mean.
        let is_edge = name == "step" && is_constant(&call.receiver);
        if (is_edge || listed(&call.method, OF_NUMBERS))
            && !call.args.iter().all(is_literal)
            && !never_host
            && !declared
        {
            return Some(self.number_method(call));
        }

        let changes = declared
            || listed(&call.method, CHANGING)
            // A list's takes a length, and a vector's gives a shorter vector.
            || (name == "truncate" && !call.args.is_empty())
            || ["_mut", "_assign", "_from_slice"].iter().any(|ending| name.ends_with(ending));
        // An element at a pixel index is a copy, so a change that is not foreseen must not compile.
        let (element, named) = (is_element(&call.receiver), self.local(&call.receiver).is_some());
        let reads =
            if element { !changes } else { named && !declared && listed(&call.method, READING) };
        let access = if reads {
            Access::Read
        } else if listed(&call.method, CONSUMING) || name.starts_with("into") {
            Access::Value
        } else if element {
            Access::Write
        } else {
            Access::Receiver
        };
        let receiver = self.place(&call.receiver, access);
        *call.receiver =
            if reads { Expr::Verbatim(code!(span => (*&#receiver))) } else { receiver };

        let folds = name == "fold" && matches!(call.args.last(), Some(Expr::Closure(_)));
        if let Some(Expr::Closure(test)) = call.args.first_mut()
            && listed(&call.method, SELECTING)
            && matches!(test.output, ReturnType::Default)
        {
            let body = &test.body;
            *test.body = parse_quote_spanned!(hidden(body.span())=> #support::at_build_time(#body));
        }
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        if let (true, Some(start)) = (folds, call.args.first_mut()) {
            *start = Expr::Verbatim(code!(span => #support::Probe(#start).variable()));
        }
        let of_scalar = matches!(call.turbofish.as_ref().and_then(|given| given.args.first()), Some(GenericArgument::Type(ty)) if types::scalar(ty).is_some());
        let quantifies = listed(&call.method, "any all") && call.args.len() == 1 && !named;
        if quantifies
            || (of_scalar && listed(&call.method, "sum product"))
            || (name == "swap" && call.args.len() == 2)
        {
            call.method = format_ident!("shpix_{}", call.method);
        }
        None
    }
}
