//! The local variables in scope, and the uses that may change them.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Generics, Ident, Member, Pat, PatIdent, Receiver, ReceiverKind, Type};

use super::Rewriter;
use crate::tokens::{any_word, code, listed, peel, support};
use crate::types;

#[derive(Clone)]
pub struct Binding {
    pub name: Ident,
    pub mutable: bool,
    pub alias: Alias,
    /// Declared without a value.
    pub deferred: bool,
    /// Set if it is a closure that is written in its `let`.
    pub closure: Option<Captures>,
    /// Its value was made with a closure that changes a variable, as a lazy iterator may be.
    pub has_effect: bool,
    /// For a closure, which parameters are annotated as pixel scalars.
    pub lifted_parameters: Vec<bool>,
}

/// What a closure does to the variables around it, as far as syntax tells.
#[derive(Clone, Copy)]
pub enum Captures {
    Read,
    Unsure,
    Changed,
}

/// Whether a variable holds a `&mut`, as far as syntax tells.
#[derive(Clone, Copy, PartialEq)]
pub enum Alias {
    No,
    Unknown,
    Likely,
    /// Its declared type is `&mut`.
    Yes,
}

/// How a variable is used, from least to most likely to change it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    Read,
    /// Copied, moved or reborrowed.
    Value,
    /// A method that may take `&mut self` is called on it.
    Receiver,
    /// It is called, or is written or borrowed mutably.
    Write,
}

#[derive(Clone)]
pub struct Use {
    /// The position of `binding` in the scope.
    pub index: usize,
    pub binding: Binding,
    /// The variable's name at the use.
    pub name: Ident,
    pub fields: Vec<Member>,
    /// Whether what is used lies behind those fields: by `*` or by an index.
    pub behind: Behind,
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Behind {
    Nothing,
    Index,
    Pointer,
}

impl Alias {
    pub fn of_type(ty: &Type) -> Self {
        match ty {
            Type::Reference(reference) if reference.mutability.is_some() => Self::Yes,
            Type::Reference(_) => Self::No,
            _ if any_word(ty, |word| listed(word, "impl dyn")) => Self::of_bounds(ty),
            _ => Self::Unknown,
        }
    }

    /// For a type that is known only by its bounds, of which only some let it change anything.
    pub fn of_bounds(bounds: impl ToTokens) -> Self {
        let changes = |word: &Ident| listed(word, "mut FnMut FnOnce Iterator IntoIterator");
        if any_word(bounds, changes) { Self::Unknown } else { Self::No }
    }
}

impl Rewriter {
    pub(super) fn find(&self, name: &Ident) -> Option<usize> {
        self.bindings.iter().rposition(|binding| binding.name == *name)
    }

    /// The local variable that `expr` names.
    pub(super) fn local(&self, expr: &Expr) -> Option<&Binding> {
        let Expr::Path(path) = peel(expr) else { return None };
        Some(&self.bindings[self.find(path.path.get_ident()?)?])
    }

    /// Whether the parts of `value` may be `&mut`s.
    pub(super) fn alias_of(&self, value: &Expr) -> Alias {
        let is_alias = |word: &Ident| {
            self.find(word)
                .is_some_and(|at| matches!(self.bindings[at].alias, Alias::Likely | Alias::Yes))
        };
        match peel(value) {
            Expr::Lit(_) | Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_) | Expr::Range(_) => {
                Alias::No
            }
            Expr::Reference(reference) if reference.mutability.is_none() => Alias::No,
            Expr::Closure(_) | Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Loop(_) => {
                Alias::Unknown
            }
            Expr::Path(_) if any_word(value, is_alias) => Alias::Likely,
            _ if any_word(value, |word| word == "mut" || word.to_string().ends_with("_mut")) => {
                Alias::Likely
            }
            _ => Alias::Unknown,
        }
    }

    pub fn bind_self(&mut self, receiver: &Receiver) {
        let alias = match receiver.kind {
            ReceiverKind::Reference(_, _, Some(_)) => Alias::Yes,
            ReceiverKind::Reference(..) => Alias::No,
            _ => Alias::Unknown,
        };
        self.push_binding(
            Ident::new("self", receiver.self_token.span),
            receiver.mutability.is_some(),
            alias,
        );
    }

    pub fn bind_parameter(&mut self, pattern: &Pat, ty: &Type, generics: &Generics) {
        let alias = types::bounds_of(ty, generics).map_or(Alias::of_type(ty), Alias::of_bounds);
        self.bind_as_written(pattern, alias);
    }

    fn push_binding(&mut self, name: Ident, mutable: bool, alias: Alias) {
        self.bindings.push(Binding {
            name,
            mutable,
            alias,
            deferred: false,
            closure: None,
            has_effect: false,
            lifted_parameters: Vec::new(),
        });
    }

    /// Brings the variables of `pattern` into scope, leaving their types alone.
    pub(super) fn bind_as_written(&mut self, pattern: &Pat, alias: Alias) {
        self.bind(&mut pattern.clone(), alias);
    }

    /// Brings the variables of `pattern` into scope. Its `mut`s move to the returned statements,
    /// which make pixel variables of host numbers.
    pub(super) fn bind(&mut self, pattern: &mut Pat, alias: Alias) -> TokenStream {
        let whole = matches!(pattern, Pat::Ident(_));
        let alias = if alias == Alias::Yes && !whole { Alias::Likely } else { alias };
        let mut binder =
            Binder { rewriter: self, alias, statements: TokenStream::new(), seen: Vec::new() };
        binder.visit_pat_mut(pattern);
        binder.statements
    }
}

/// How matching `pattern` uses the value.
pub fn access_of(pattern: &impl ToTokens) -> Access {
    let mut after_ref = false;
    let is_ref_mut =
        |word: &Ident| std::mem::replace(&mut after_ref, word == "ref") && word == "mut";
    if any_word(pattern, is_ref_mut) { Access::Write } else { Access::Value }
}

struct Binder<'a> {
    rewriter: &'a mut Rewriter,
    alias: Alias,
    statements: TokenStream,
    /// The alternatives of a pattern repeat their names.
    seen: Vec<Ident>,
}

impl VisitMut for Binder<'_> {
    fn visit_pat_ident_mut(&mut self, pattern: &mut PatIdent) {
        let name = pattern.ident.clone();
        let borrows_mutably = pattern.by_ref.is_some() && pattern.mutability.is_some();
        let mutability = if pattern.by_ref.is_none() { pattern.mutability.take() } else { None };
        let is_constant = name.to_string().starts_with(char::is_uppercase) && mutability.is_none();
        if !is_constant && !self.seen.contains(&name) {
            self.rewriter.push_binding(
                name.clone(),
                mutability.is_some(),
                if borrows_mutably { Alias::Yes } else { self.alias },
            );
            if mutability.is_some() {
                let support = support(name.span());
                self.statements.extend(code!(name.span() => let #mutability #name = #support::Probe(#name).variable();));
            }
            self.seen.push(name);
        }
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, _: &mut Expr) {}
}
