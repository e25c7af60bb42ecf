//! Macro calls inside a pixel function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Expr, Macro, Pat, Token, parse_quote_spanned};

use super::Rewriter;
use super::panics::panics;
use super::scope::Access;
use crate::tokens::{any_word, hidden, listed};

/// Macros that run at build time and only read their arguments.
const REPORTING: &str = "print println eprint eprintln format dbg assert assert_eq assert_ne debug_assert \
    debug_assert_eq debug_assert_ne stringify concat line file cfg include_str include_bytes";

impl Rewriter {
    /// Rewrites the arguments of `call`, or returns what replaces it.
    pub(super) fn macro_call(&mut self, call: &mut Macro) -> Option<TokenStream> {
        let name = call.path.segments.last()?.ident.clone();
        if panics(call) || listed(&name, REPORTING) {
            let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
            let mut arguments = arguments.ok()?.into_iter();
            let test = listed(&name, "assert debug_assert").then(|| arguments.next()).flatten();
            let rest: Vec<_> = arguments.map(|argument| self.reported(&argument)).collect();
            if let Some(test) = test {
                let text = test.to_token_stream().to_string();
                let message = if rest.is_empty() {
                    quote!("assertion failed: {}", #text)
                } else {
                    quote!(#(#rest),*)
                };
                let test = self.at_build_time(&test);
                call.tokens = quote!(#test, #message);
            }
            return None;
        }
        if name == "matches" {
            return matches_as_match.parse2(call.tokens.clone()).ok().map(|each| self.expr(&each));
        }

        if name != "vec" {
            // The macro may do anything to a variable that it is given.
            let mut given = Vec::new();
            any_word(&call.tokens, |word| {
                given.extend(self.find(word).map(|_| word.clone()));
                false
            });
            for word in given {
                let changes =
                    name != "debug" && self.find(&word).is_some_and(|at| self.bindings[at].mutable);
                self.place(
                    &syn::parse_quote!(#word),
                    if changes { Access::Write } else { Access::Value },
                );
            }
        }
        if let Ok(mut arguments) =
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        {
            arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            call.tokens = arguments.into_token_stream();
        } else if let Ok(mut pair) =
            call.parse_body_with(Punctuated::<Expr, Token![;]>::parse_separated_nonempty)
        {
            pair.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            call.tokens = pair.into_token_stream();
        }
        None
    }

    /// An argument that is only borrowed, though computing it may change a variable.
    fn reported(&mut self, argument: &Expr) -> TokenStream {
        let value = if let Expr::Assign(named) = argument { &named.right } else { argument };
        self.plain_rust(&syn::parse_quote!(&(#value)));
        argument.to_token_stream()
    }
}

fn matches_as_match(input: ParseStream<'_>) -> syn::Result<Expr> {
    let span = hidden(input.span());
    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse::<Expr>())
        .transpose()?
        .map(|guard| quote!(if #guard));
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote_spanned!(span=> match (#value) { #pattern #guard => true, _ => false }))
}
