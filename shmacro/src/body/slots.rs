//! Lists the outer variables that a region may change, for the region to make them follow it.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Member;

use super::scope::{Access, Alias, Behind, Captures, Use};
use super::{Mark, Rewriter};
use crate::tokens::{code, listed, support};

/// The scaffolding for one region's variables.
pub struct Slots {
    /// Goes before the region.
    pub declare: TokenStream,
    /// Runs before the region, if it is per pixel.
    pub checks: TokenStream,
    /// The elements of the list to hand to the region.
    pub list: TokenStream,
    /// Goes after the region, by when the variables' types are known.
    pub decide: TokenStream,
}

impl Rewriter {
    /// The variables that the code since `mark` may change. Those from position `private_from` in
    /// the scope are never seen again by a pixel that skips the region.
    pub(super) fn slots(&self, mark: Mark, private_from: usize) -> Slots {
        let mut slots =
            Slots { declare: quote!(), checks: quote!(), list: quote!(), decide: quote!() };
        for (number, each) in outermost(self.outer_uses(mark)).iter().enumerate() {
            let (name, fields, span) = (&each.name, &each.fields, each.name.span());
            let (place, text, support) =
                (quote!(#name #(.#fields)*), name.to_string(), support(span));
            let owned =
                each.binding.mutable && matches!(each.binding.alias, Alias::No | Alias::Unknown);
            let private = owned
                && each.index >= private_from
                && each.behind != Behind::Pointer
                && each.binding.closure.is_none();
            let access = access(each, &place).filter(|_| !private);
            slots.checks.extend(check(each, &place, access.is_some()));
            let Some(access) = access else { continue };
            let kind = format_ident!("kind{number}", span = Span::mixed_site());
            slots.declare.extend(code!(span => let #kind = #support::Kind::UNDECIDED;));
            // This call has the user's own span, so that an error names the user's line.
            slots.list.extend(quote_spanned!(span=> #support::slot(&#kind, #access, #text),));
            slots
                .decide
                .extend(code!(span => if false { #support::Probe(#access).decide(&#kind); }));
        }
        slots
    }

    /// The uses since `mark` of the variables that were in scope then.
    pub(super) fn outer_uses(&self, mark: Mark) -> impl Iterator<Item = &Use> {
        self.uses[mark.uses..].iter().filter(move |each| each.index < mark.bindings)
    }

    /// Whether the code since `mark` may change an outer variable.
    pub(super) fn changes_outer(&self, mark: Mark) -> bool {
        self.outer_uses(mark).any(|each| {
            access(each, &quote!()).is_some()
                && (each.access > Access::Value || each.binding.alias != Alias::Unknown)
        })
    }
}

/// A statement that refuses `each` if it can make a change that no slot sees.
fn check(each: &Use, place: &TokenStream, has_slot: bool) -> Option<TokenStream> {
    let (binding, span) = (&each.binding, each.name.span());
    let borrowed = match each.access {
        Access::Write => {
            binding.mutable || each.behind == Behind::Pointer || !each.fields.is_empty()
        }
        Access::Receiver => binding.mutable,
        _ => false,
    };
    if (has_slot && (borrowed || binding.alias == Alias::Yes)) || binding.alias == Alias::No {
        return None;
    }
    let (text, support) = (each.name.to_string(), support(span));
    // Rust settles a closure's traits only at the end of the function, so a probe cannot fall back.
    let holds = match binding.closure {
        Some(Captures::Read) => return None,
        Some(Captures::Changed) => quote_spanned!(span=> #support::Holds::Unknown),
        Some(Captures::Unsure) | None => quote_spanned!(span=> #support::Probe(&#place).holds()),
    };
    Some(quote_spanned!(span=> #holds.check(#text, #has_slot);))
}

/// An expression that borrows what `each` may change, if syntax allows one.
fn access(each: &Use, place: &TokenStream) -> Option<TokenStream> {
    let (binding, name, span) = (&each.binding, &each.name, each.name.span());
    let through_binding = each.fields.is_empty() && !binding.mutable;
    let may_be_alias = matches!(binding.alias, Alias::Likely | Alias::Yes);
    Some(match (each.access, each.behind) {
        (Access::Write, Behind::Pointer) => code!(span => &mut *#place),
        (Access::Write, _) if through_binding && binding.alias == Alias::No => return None,
        (Access::Write, Behind::Nothing) if through_binding && !may_be_alias => return None,
        (Access::Write, _) if through_binding => code!(span => #place.shpix_reborrow()),
        (Access::Write, _) if !binding.mutable && binding.alias == Alias::No => return None,
        (Access::Write, _) => code!(span => &mut #place),
        (Access::Receiver, _) if binding.mutable || binding.alias == Alias::Yes => {
            code!(span => #place.shpix_receiver())
        }
        _ if binding.alias == Alias::Yes => code!(span => #place.shpix_reborrow()),
        _ if may_be_alias => code!(span => #name.shpix_reborrow()),
        _ => return None,
    })
}

/// One use for each place that is not inside another, with the strongest access of those it stands for.
fn outermost<'a>(uses: impl Iterator<Item = &'a Use>) -> Vec<Use> {
    let mut uses: Vec<Use> = uses.cloned().collect();
    for each in &mut uses {
        // A vector or matrix lends its fields through `DerefMut`, so two of them cannot be borrowed at once.
        let is_component = |field: &mut Member| matches!(field, Member::Named(name) if listed(name, "x y z w x_axis y_axis z_axis w_axis"));
        while each.behind != Behind::Pointer && each.fields.pop_if(is_component).is_some() {
            each.behind = Behind::Index;
        }
        if each.binding.alias == Alias::Likely
            && each.access < Access::Write
            && !each.binding.mutable
        {
            each.fields.clear();
        }
    }
    uses.sort_by_key(|each| each.fields.len());
    let mut kept: Vec<Use> = Vec::new();
    for each in uses {
        match kept
            .iter_mut()
            .find(|outer| outer.index == each.index && each.fields.starts_with(&outer.fields))
        {
            Some(outer) if each.access > outer.access => {
                let behind = if each.fields.len() > outer.fields.len() {
                    Behind::Index
                } else {
                    each.behind
                };
                *outer = Use { fields: std::mem::take(&mut outer.fields), behind, ..each };
            }
            // `r = other` needs all of `r`, which covers `*r`.
            Some(outer)
                if each.access == Access::Write
                    && each.behind == Behind::Nothing
                    && each.fields == outer.fields =>
            {
                *outer = each
            }
            Some(_) => {}
            None => kept.push(each),
        }
    }
    kept
}
