//! Writes `name::program(..)` for a function whose parameters can be ports.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{GenericParam, ItemFn, ReturnType, Type};

use crate::function::{Parameter, Role};
use crate::tokens::{any_token, code, support};
use crate::types;

pub fn expand(function: &ItemFn, parameters: &[Parameter]) -> Option<TokenStream> {
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let (span, support) = (name.span(), support(name.span()));
    let (mut hosts, mut bounds, mut declarations, mut arguments, mut writes) =
        (vec![], vec![], vec![], vec![], vec![]);
    for (position, Parameter { name, ty, role }) in parameters.iter().enumerate() {
        let (text, local) =
            (name.unraw().to_string(), format_ident!("port{position}", span = Span::mixed_site()));
        let (ty, bound, value, argument) = match (role, ty) {
            (Role::Host, _) => {
                hosts.push(quote!(#name: #ty));
                arguments.push(quote!(#name));
                continue;
            }
            (Role::Uniform { default: None }, _) => {
                (ty, quote!(Pixel), code!(span => ports.uniform::<#ty>(#text)), quote!(#local))
            }
            (Role::Uniform { default: Some(default) }, _) => (
                ty,
                quote!(Pixel),
                code!(default.span() => ports.uniform_or::<#ty, _>(#text, || #default)),
                quote!(#local),
            ),
            (Role::Pixel, Type::Reference(reference)) if reference.mutability.is_some() => {
                let ty = &*reference.elem;
                writes.push(code!(span => ports.write(#local);));
                (
                    ty,
                    quote!(Pixel),
                    code!(span => ports.in_out::<#ty>(#text)),
                    quote!(&mut #local.0),
                )
            }
            (Role::Pixel, _) => {
                let (ty, argument) = match ty {
                    Type::Reference(to) if types::is_image(&to.elem) => {
                        (&*to.elem, quote!(&#local))
                    }
                    _ => (ty, quote!(#local)),
                };
                let value = code!(span => <#ty as #support::Input>::input(#text));
                (ty, quote!(Input<'lazy>), value, argument)
            }
        };
        bounds.push(lazy_bound(ty, quote!(#support::#bound))?);
        declarations.push(code!(span => let mut #local = #value;));
        arguments.push(argument);
    }
    match &function.sig.output {
        ReturnType::Type(_, ty) => bounds.push(lazy_bound(ty, quote!(#support::Output<'lazy>))?),
        ReturnType::Default if writes.is_empty() && !parameters.iter().any(scatters) => {
            return None;
        }
        ReturnType::Default => {}
    }

    let generics = &function.sig.generics;
    let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let explicit = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        _ => None,
    });
    let conditions: Vec<_> =
        function.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect();
    let text = name.unraw().to_string();
    let about = format!("Builds the `{text}` function as a program.");

    Some(code! {Span::call_site() =>
        #(#conditions)*
        #[doc = #about]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #name {}

        #(#conditions)*
        #[allow(dead_code, private_bounds, unused_mut, clippy::all)]
        impl #name {
            #[doc = #about]
            #[track_caller]
            #visibility fn program #generics (#(#hosts),*) -> ::shpix::Program where #(#clauses,)* #(#bounds,)* {
                #support::build(#text, |ports| {
                    #(#declarations)*
                    let result = #name::<#(#explicit),*>(#(#arguments),*);
                    #(#writes)*
                    #support::Output::output(result, ports);
                })
            }
        }
    })
}

fn scatters(parameter: &Parameter) -> bool {
    crate::tokens::any_word(&parameter.ty, |word| word == "Scatter")
}

/// `ty: bound`, checked only where `program` is called. `None` if `ty` plainly cannot be a port.
fn lazy_bound(ty: &Type, bound: TokenStream) -> Option<TokenStream> {
    let borrows_or_hides = any_token(ty, &mut |token| match token {
        TokenTree::Punct(mark) => matches!(mark.as_char(), '&' | '\'' | '!'),
        TokenTree::Ident(word) => word == "impl" || word == "dyn",
        _ => false,
    });
    (!borrows_or_hides && !matches!(ty, Type::Slice(_))).then(|| quote!(for<'lazy> #ty: #bound))
}
