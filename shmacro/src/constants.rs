//! Vectors in `const` and `static` items.
//!
//! A vector's constructors take numbers of either stage through a trait, which no `const fn` can call.

use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprCall, Ident, ImplItemConst, ItemConst, ItemStatic, parse_quote_spanned};

/// Rewrites the constructors in the value of every such item to `from_host`.
pub struct Constants;

impl VisitMut for Constants {
    fn visit_item_const_mut(&mut self, item: &mut ItemConst) {
        Constructors.visit_expr_mut(&mut item.expr);
    }

    fn visit_item_static_mut(&mut self, item: &mut ItemStatic) {
        Constructors.visit_expr_mut(&mut item.expr);
    }

    fn visit_impl_item_const_mut(&mut self, item: &mut ImplItemConst) {
        Constructors.visit_expr_mut(&mut item.expr);
    }
}

struct Constructors;

impl VisitMut for Constructors {
    fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
        visit_mut::visit_expr_call_mut(self, call);
        if let Some(rewritten) = from_host(call) {
            *call = rewritten;
        }
    }

    /// A closure runs later, and may be given pixel values.
    fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}
}

fn from_host(call: &ExprCall) -> Option<ExprCall> {
    let Expr::Path(path) = &*call.func else { return None };
    let (span, arguments) = (call.span(), &call.args);
    let names: Vec<_> = path.path.segments.iter().map(|segment| &segment.ident).collect();
    let (vector, components) = match names[..] {
        [function] => {
            let vector = vector_named(function).filter(|vector| vector != function)?;
            (quote!(::shpix::prelude::#vector), quote!([#arguments]))
        }
        [vector, function] if vector_named(vector).is_some_and(|known| known == *vector) => {
            let components = match &*function.to_string() {
                "new" => quote!([#arguments]),
                "splat" if arguments.len() == 1 => {
                    let value = &arguments[0];
                    quote!([#value; _])
                }
                "from_array" => quote!(#arguments),
                _ => return None,
            };
            (quote!(#vector), components)
        }
        _ => return None,
    };
    Some(parse_quote_spanned!(span=> #vector::from_host(#components)))
}

/// The vector type that has this name, or whose function has.
fn vector_named(name: &Ident) -> Option<Ident> {
    let text = name.to_string();
    (["", "D", "I", "U", "I16", "U16", "U8", "B"].iter())
        .flat_map(|element| (2..=4).map(move |len| format!("{element}Vec{len}")))
        .find(|vector| text == *vector || text == vector.to_lowercase())
        .map(|vector| format_ident!("{vector}", span = name.span()))
}
