//! `#[derive(Pixel)]`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Result, parse_quote};

use crate::tokens::support;
use crate::types;

pub fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        let message = "only a struct can be a pixel type; tell cases apart by an integer field";
        return Err(Error::new_spanned(&input.ident, message));
    };
    if let Some(scalar) = data.fields.iter().find_map(|field| types::scalar(&field.ty)) {
        let message =
            format!("write `Val<{scalar}>`, or declare this struct inside `pixel_program!`");
        return Err(Error::new_spanned(scalar, message));
    }

    let support = support(Span::call_site());
    let members: Vec<_> = data.fields.members().collect();
    let names = members.iter().map(|member| member.to_token_stream().to_string().replace("r#", ""));
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    // The impls assume their bounds, so a field that is no pixel type is reported once, by its check.
    let generic = !input.generics.params.is_empty();
    let checks = types.iter().filter(|_| !generic).map(|ty| {
        let support = crate::tokens::support(ty.span());
        quote_spanned!(ty.span()=> const _: () = #support::check_field::<#ty>();)
    });
    let clause = &mut input.generics.make_where_clause().predicates;
    clause.extend(
        types
            .iter()
            .map(|ty| -> syn::WherePredicate { parse_quote!(for<'lazy> #ty: #support::Pixel) }),
    );
    if generic {
        clause.push(parse_quote!(Self: ::core::marker::Copy + 'static));
    }
    let name = &input.ident;
    let (parameters, arguments, clause) = input.generics.split_for_impl();
    Ok(quote! {
        #(#checks)*

        impl #parameters #support::State for #name #arguments #clause {
            fn runs<'state>(&'state mut self, runs: &mut #support::Runs<'state>) {
                #(<#types as #support::State>::runs(&mut self.#members, runs);)*
            }
        }

        impl #parameters #support::IntoPixel for #name #arguments #clause {
            type Pixel = Self;

            fn into_pixel(self) -> Self {
                self
            }
        }

        impl #parameters #support::Pixel for #name #arguments #clause {
            fn zeroed() -> Self {
                Self { #(#members: <#types as #support::Pixel>::zeroed(),)* }
            }

            fn ports(name: &str, ports: &mut ::std::vec::Vec<(::std::string::String, #support::Type)>) {
                #(<#types as #support::Pixel>::ports(&::std::format!("{name}.{}", #names), ports);)*
            }
        }
    })
}
