//! Writes glam's swizzle and write-mask methods for `shcore`, whose names a declarative macro cannot form.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub fn expand() -> TokenStream {
    let impls = (2..=4usize).map(|len| {
        let methods = (1..=4)
            .flat_map(|count| (0..len.pow(count)).map(move |code| methods(len, count, code)));
        quote!(impl<T: Element> Tuple<T, #len> { #(#methods)* })
    });
    quote!(#(#impls)*)
}

/// The methods for the `count` components that are the digits of `code` in base `len`.
fn methods(len: usize, count: u32, code: usize) -> TokenStream {
    let indices: Vec<usize> = (0..count).map(|place| code / len.pow(place) % len).collect();
    let name: String = indices.iter().map(|&index| &"xyzw"[index..=index]).collect();
    let (count, read, write) =
        (indices.len(), format_ident!("{name}"), format_ident!("with_{name}"));
    let hidden = (!"xyzw".contains(&name)).then(|| quote!(#[doc(hidden)]));
    let distinct = (1..count).all(|at| !indices[..at].contains(&indices[at]));
    let reader = (count > 1).then(|| {
        quote! {
            /// These components. Any two to four, in any order, have such a method.
            #hidden
            pub fn #read(self) -> Tuple<T, #count> {
                self.swizzle([#(#indices),*])
            }
        }
    });
    let writer = (distinct && count < len).then(|| {
        quote! {
            /// A copy with these components replaced. Any order of them has such a method.
            #hidden
            pub fn #write(self, values: impl Arg<Tuple<T, #count>, T>) -> Self {
                self.with([#(#indices),*], values)
            }
        }
    });
    quote!(#reader #writer)
}
