//! Macro calls inside a pixel function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprArray, Macro, Pat, Token, parse_quote_spanned};

use super::Rewriter;
use super::conversions::mixes_literals;
use super::panics::panics;
use super::scope::Access;
use crate::tokens::{any_word, code, hidden, listed};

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

        if name == "vec"
            && let tokens = &call.tokens
            && let Ok(array) = syn::parse2::<ExprArray>(quote!([#tokens]))
            && mixes_literals(&array.elems)
        {
            let array = self.expr(&Expr::Array(array));
            return Some(code!(name.span() => ::std::vec::Vec::from(#array)));
        }
        if name != "vec" {
            // The macro may do anything to a variable that it is given.
            let (mut given, tokens) = (Vec::new(), &call.tokens);
            any_word(self.with_local_macros(&quote!(#name #tokens)), |word| {
                given.extend(self.find(word).map(|at| self.bindings[at].name.clone()));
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

    /// `tokens`, and the text of the body's own macros that they name.
    pub(super) fn with_local_macros(&self, tokens: &TokenStream) -> TokenStream {
        let named =
            self.local_macros.iter().filter(|(name, _)| any_word(tokens, |word| word == name));
        let texts = named.map(|(_, text)| text);
        quote!(#tokens #(#texts)*)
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
